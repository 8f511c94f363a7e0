"""Maps with symbolic parameters, for programs that ask only for the signs of polynomials."""

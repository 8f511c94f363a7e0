"""Fixed points, orbits and limits of a two-language model whose parameters have values."""

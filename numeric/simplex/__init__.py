"""Maps on any number of grammars, in floats."""

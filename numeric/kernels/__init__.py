"""The maps of two grammars in floats, one module for each structure."""

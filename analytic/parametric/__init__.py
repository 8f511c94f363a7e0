"""How the fixed points change with the parameters, and the cycles of a map."""

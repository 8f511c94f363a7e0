"""Maps of the shares of any number of grammars."""

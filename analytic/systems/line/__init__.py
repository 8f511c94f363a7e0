"""Maps of one share, which are curves on [0, 1]."""

"""Pictures that are ready for a paper.

Each function takes a model or a result, draws on `ax` and returns it. Without `ax` it opens a new
pyplot figure. The function of the same name in `data` gives the numbers, without Matplotlib.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

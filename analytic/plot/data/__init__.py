"""The numbers behind each picture, as NumPy arrays. Nothing here imports Matplotlib.

Each function takes the arguments of the picture of the same name, and that picture accepts what
it returns.
"""

from analytic.plot.data.branches import Branch, Diagram, bifurcations
from analytic.plot.data.chances import Bars, Matrix, chain, shares
from analytic.plot.data.fits import FitPicture, fit
from analytic.plot.data.paths import Cobweb, Paths, cobweb, orbits
from analytic.plot.data.phase_plane import PhasePlane, phase
from analytic.plot.data.planes import BasinMap, RegimeMap, Triangle, basins, regimes

__all__ = [
    "Bars",
    "BasinMap",
    "Branch",
    "Cobweb",
    "Diagram",
    "FitPicture",
    "Matrix",
    "Paths",
    "PhasePlane",
    "RegimeMap",
    "Triangle",
    "basins",
    "bifurcations",
    "chain",
    "cobweb",
    "fit",
    "orbits",
    "phase",
    "regimes",
    "shares",
]

"""The one place where a model is given its kind of `System`."""

from analytic.models.description import Description
from analytic.systems.line.curves import curve_of
from analytic.systems.system import System


def system_of(model: Description) -> System:
    """The map of a model in which every parameter has a rational value."""
    if len(model.grammars) == 2:
        return curve_of(model)
    # Loading the maps of many grammars would slow every command for two.
    from analytic.systems.simplex.building import map_of

    return map_of(model)

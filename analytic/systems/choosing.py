"""The one place where a model is given its kind of `System`."""

from analytic.forms.form import PopulationForm
from analytic.models.description import Description
from analytic.models.population import Population
from analytic.models.typed_map import Map
from analytic.systems.line.curves import curve_of
from analytic.systems.system import System


def system_of(model: Description) -> System:
    """The map of a model in which every parameter has a rational value."""
    if model.dimension == 1:
        return curve_of(model)
    # Loading the maps of several variables would slow every command for one.
    from analytic.systems.population import PopulationSystem
    from analytic.systems.typed import TypedSystem

    model.require_numbers()
    if isinstance(model, Population):
        return PopulationSystem.of(PopulationForm(model, model.values), system_of)
    if isinstance(model, Map):
        formulas = tuple(map(model.resolve, model.formulas))
        return TypedSystem(model.variables, formulas, model.simplex, model.is_exchangeable)
    from analytic.systems.simplex.building import map_of

    return map_of(model)

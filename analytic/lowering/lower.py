"""From a model and arrays of parameter values to `numeric`'s own description of its maps.

Whatever turns on a tie, a zero or a sign is decided exactly here.
"""

from collections.abc import Mapping
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from analytic.errors import InputError, LangdynError, quoted
from analytic.forms.form import (
    AutomatonForm,
    FormulasForm,
    PopulationForm,
    TallyForm,
    TypedForm,
)
from analytic.forms.reading import form_of
from analytic.lowering.formula import lower_formula
from analytic.lowering.grid import ModelGrid, in_domain
from analytic.lowering.line import lower_online, lower_tally
from analytic.models.description import Description
from analytic.models.expression import Power, Symbol
from analytic.models.model import Model
from analytic.models.parse import exact, shown
from analytic.models.states import state
from numeric.doubled import as_meant
from numeric.family import Family, Piece, broadcast_shape
from numeric.line.kernel import LineKernel
from numeric.protocols import Ints
from numeric.shares import StateLayout

Arrays = Mapping[str, NDArray[Any]]


def lower(model: Description, arrays: Mapping[str, Any]) -> Family:
    """The maps on the grid to which `arrays` broadcast. Single values are taken exactly.

    A point at which there is no model is marked, and the family can say why.
    """
    given = {name: _array(name, value) for name, value in arrays.items()}
    if single := {name: arrays[name] for name, array in given.items() if not array.ndim}:
        freed = {name: name for name in given if name not in single and name not in _options(model)}
        scalars = {n: v[()] if isinstance(v, np.ndarray) else v for n, v in single.items()}
        model = model.subs(**scalars, **freed)
    shaping = model.remembered("shaping", partial(shaping_names, model))
    given = {n: a if n in shaping else _numbers(n, a) for n, a in given.items() if a.ndim}
    shape = broadcast_shape({name: array.shape for name, array in given.items()})
    flat = {name: np.broadcast_to(array, shape).ravel() for name, array in given.items()}
    smooth = {name: array for name, array in flat.items() if name not in shaping}
    pieces: list[Piece] = []
    refusals: list[tuple[Ints, str]] = []
    for points in _groups({n: a for n, a in flat.items() if n in shaping}, int(np.prod(shape))):
        settings = {n: n if n in smooth else a.item(points[0]) for n, a in flat.items()}
        try:
            pieces += _pieces(model, settings, smooth, points)
        except LangdynError as error:
            if not given:
                raise
            refusals.append((points, str(error)))

    def fault(point: int) -> str:
        values = {name: array.item(point) for name, array in flat.items()}
        try:
            _pieces(model, values, {}, np.zeros(1, int))
        except LangdynError as error:
            return str(error)
        where = " ".join([str(model), *(f"{name}={shown(v)}" for name, v in values.items())])
        return next(
            (reason for points, reason in refusals if point in points),
            f"{where} has no map: its chances are no probabilities, or have no limit in K. "
            "Use other values.",
        )

    return Family(layout_of(model), shape, pieces, fault)


def layout_of(model: Description) -> StateLayout:
    """How `numeric` arranges the shares of this model."""
    names: tuple[str, ...] = getattr(model, "names", ())
    sizes = getattr(model, "sizes", ()) if names and "sizes" in model.settings else ()
    reader, has_parts = partial(state, model), len(model.simplices) > 1
    if has_parts and not names:
        return StateLayout(Description.grammars, (), model.share_names[::2], reader=reader)
    return StateLayout(model.grammars, names if has_parts else (), (), sizes, reader)


def _array(name: str, value: Any) -> NDArray[Any]:
    """Lists of anything but plain numbers stay as they are, so that none is rounded or misread."""
    try:
        array = np.asarray(value)
        is_plain = hasattr(value, "__array__") or array.dtype.kind in "fiu"
        array = array if is_plain else np.asarray(value, object)
    except ValueError:
        raise InputError(
            f"{name}={quoted(value)} is not an array. Use rows of one length."
        ) from None
    is_narrow = array.dtype.kind == "f" and array.itemsize < 8
    return as_meant(array) if is_narrow and array.ndim else array


def _numbers(name: str, array: NDArray[Any]) -> NDArray[Any]:
    """Floats, each of which means what it did in `array`, or else fractions."""
    if array.dtype.kind in "fiu":
        return np.asarray(array, float)
    values = [v if isinstance(v, Fraction) else _fraction(name, v) for v in array.ravel().tolist()]
    return np.array(values, object).reshape(array.shape)


def _fraction(name: str, value: Any) -> Fraction:
    is_irrational = getattr(value, "rational", 0) is None
    return exact(value.decimal(60) if is_irrational else value, name)


def _options(model: Description) -> set[str]:
    return {name for each in (model, *getattr(model, "kinds", ())) for name in each.options}


def shaping_names(model: Description) -> set[str]:
    """The settings that change the structure of the map: options, and symbols in exponents."""
    entries = [*model.entries(), *model.values.values()]
    learners = (name for each in getattr(model, "kinds", ()) for name in shaping_names(each))
    powers = (node for entry in entries for node in entry.nodes() if isinstance(node, Power))
    exponents = {name for node in powers for name in node.exponent.names}
    if isinstance(model, Model):
        exponents.update(*(power.names for power in model.learner.powers))
    aliases = {n for name in exponents for n in model.resolve(Symbol(name)).names}
    return {*model.options, *exponents, *aliases, *learners}


def _groups(arrays: Arrays, size: int) -> list[Ints]:
    """The points at which all these arrays agree."""
    if size and not arrays:
        return [np.arange(size)]
    groups: dict[tuple[Any, ...], list[int]] = {}
    for point, key in enumerate(zip(*(array.tolist() for array in arrays.values()), strict=True)):
        groups.setdefault(key, []).append(point)
    return [np.array(points) for points in groups.values()]


def _pieces(
    family: Description, settings: Mapping[str, Any], arrays: Arrays, points: Ints
) -> list[Piece]:
    if arrays and settings.keys() == arrays.keys():  # An optimiser asks for this again and again.
        model = family.remembered(("freed", *settings), partial(family.subs, **settings))
    else:
        model = family.subs(**settings) if settings else family
    if model.grammars != family.grammars:
        raise InputError(f"{model} has other grammars than {family}. Give it a call of its own.")
    if getattr(model, "names", ()) != getattr(family, "names", ()):
        raise InputError(
            f"{quoted(model)} has other communities than {quoted(family)}. "
            "Use sweep, or give it a call of its own."
        )
    lacking = model.free.keys() - arrays.keys()
    if isinstance(model, Model) and model.K is None:
        lacking.add("K")
    if lacking:
        model.missing(lacking)
    for array in arrays.values():
        if array.dtype == float:
            points = points[np.isfinite(array[points])]
    if arrays:
        points = points[in_domain(ModelGrid(model, {n: a[points] for n, a in arrays.items()}))]
    if not len(points):
        return []
    pieces = _by_form(model, {name: array[points] for name, array in arrays.items()})
    if not arrays:  # One map then serves every point.
        return [p._replace(points=points, at=points * 0) for p in pieces if len(p.points)]
    return [piece._replace(points=points[piece.points]) for piece in pieces if len(piece.points)]


def _by_form(model: Description, arrays: Arrays) -> list[Piece]:
    """The pieces at these points, all of which meet the model's conditions."""
    form = model.remembered("form", partial(form_of, model)) if arrays else form_of(model)
    grid = ModelGrid[Any](model, arrays)
    pieces, points = [], np.arange(grid.size)
    if isinstance(form, PopulationForm | FormulasForm):
        from analytic.lowering.several import lower_formulas, lower_population

        if isinstance(form, FormulasForm):
            return lower_formulas(grid, form)
        return lower_population(grid, form, lower)
    if isinstance(form, TypedForm):
        return lower_formula(grid, form.f)
    if isinstance(form, AutomatonForm) and len(model.grammars) == 2:
        return lower_online(grid, form)
    if isinstance(form, TallyForm):
        pieces = lower_tally(grid, form)
        if form.counted is None or not isinstance(form.K, int):
            return pieces
        # A posterior that is restated as a tally can be 0/0 at points where the model is defined.
        points = np.setdiff1d(points, np.concatenate([piece.points for piece in pieces]))
        if not len(points):
            return pieces
    from analytic.lowering.simplex import lower_simplex
    from numeric.simplex.kernel import Counted

    kernel = lower_simplex(model, {name: array[points] for name, array in arrays.items()})
    own = LineKernel(Counted(kernel)) if len(model.grammars) == 2 else kernel
    return [*pieces, Piece(points, np.arange(len(points)), own, kernel.learners)]

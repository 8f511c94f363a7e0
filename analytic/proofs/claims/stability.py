"""The condition on symbolic parameters under which a share is a stable fixed point."""

from __future__ import annotations

from typing import Any

from analytic.errors import InputError
from analytic.models.description import Description
from analytic.models.expression import ONE, ZERO, Expr
from analytic.models.model import Model
from analytic.proofs.claims.cases import Cases, Proposer
from analytic.proofs.claims.exclusions import Exclusion
from analytic.proofs.claims.prover import EXPANDED_K
from analytic.proofs.claims.quantities import Quantities
from analytic.signs.families import Shapes
from analytic.signs.sign_oracle import Probe
from analytic.signs.symbolic_maps import Shape, Smooth, bernstein, is_share
from analytic.signs.syntax import Unsettled
from analytic.signs.terms import Unknown


def stable_when(
    model: Description, share: Expr, propose: Proposer
) -> tuple[Any, Any, tuple[Exclusion, ...]]:
    """The SymPy conditions for `share` to be stable and to be fixed, and what they leave out."""

    def program(probe: Probe, shape: Shape) -> bool | None:
        """Whether it is stable, or None if it is not fixed."""
        if _hangs_on_unknown(probe, shape, share):
            raise Unsettled("the map has no closed form in K there")
        return shape.has(probe, "stable", share) if shape.has(probe, "fixed", share) else None

    K = getattr(model, "K", None)
    # Away from the ends of [0, 1], a small K gives the plainer condition when multiplied out.
    is_short = isinstance(K, int) and (model.resolve(share) in (ZERO, ONE) or K > EXPANDED_K)
    for closed in (True, False) if is_short else (False,):
        try:
            cases = Cases(Shapes(model, closed), Quantities(model), program, propose)
            fixed_when = cases.condition(lambda stable: stable is not None)
            return cases.condition(lambda stable: stable), fixed_when, cases.excluded
        except Unsettled as error:
            reason = str(error)
    remedy = "K a value, as in K=10" if isinstance(model, Model) and K is None else "more values"
    raise InputError(
        f"no condition can be written for {model} at {share}: {reason}. Give {remedy}."
    )


def _hangs_on_unknown(probe: Probe, shape: Shape, share: Expr) -> bool:
    """Whether chances that have no closed form in K decide if `share` is fixed.

    They are the map's value, or its Bernstein coefficients, and the map rises with each.
    """
    if not is_share(probe, share) or share in (ZERO, ONE):
        return False
    chances = shape.arguments if isinstance(shape, Smooth) else (shape.value(probe, share),)
    if not any(isinstance(chance, Unknown) for chance in chances):
        return False
    low, high = (
        bernstein([end if isinstance(c, Unknown) else c for c in chances]).value(probe, share)
        for end in (ZERO, ONE)
    )
    return probe.sign(share - low) > 0 and probe.sign(high - share) > 0

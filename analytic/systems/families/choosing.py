"""From the form of a family to its bounds on rectangles."""

from analytic.algebra.intervals import Interval
from analytic.forms.reading import community_of, form_of
from analytic.models.description import Description
from analytic.systems.families.enclosures import CommunityFamily, FamilyBounds, TypedFamily, Varied
from analytic.systems.families.tallies import Sliding, tally_enclosure


def enclosure_of(
    model: Description, span: Interval, sliding: Sliding | None = None
) -> FamilyBounds | None:
    """The bounds on an open range of the only free parameter, if this form has them."""
    (name,), low, high = model.free, span.low.rational, span.high.rational
    if low is None or high is None:
        return None
    parameter, community = Varied(name, low, high), community_of(model)
    form = community.learner if community else form_of(model)
    own: FamilyBounds | None = (
        tally_enclosure(form.tally, parameter, sliding) if form.tally else None
    )
    if form.typed is not None:
        own = TypedFamily(form.typed, parameter)
    return CommunityFamily(own, community) if own and community else own

"""From the form of a family to its bounds on rectangles."""

from analytic.algebra.intervals import Interval
from analytic.forms.reading import community_of, form_of
from analytic.models.description import Description
from analytic.systems.families.automata import MAX_STATES, AutomatonFamily
from analytic.systems.families.enclosures import CommunityFamily, FamilyBounds, TypedFamily, Varied
from analytic.systems.families.long_moves import LongTally
from analytic.systems.families.responses import Sliding
from analytic.systems.families.tallies import table_enclosure, tally_enclosure


def enclosure_of(
    model: Description, span: Interval, sliding: Sliding | None = None
) -> FamilyBounds | None:
    """The bounds on an open range of the only free parameter, if this form has them."""
    (name,), low, high = model.free, span.low.rational, span.high.rational
    if low is None or high is None:
        return None
    return family_bounds(model, Varied(name, low, high), sliding)


def family_bounds(
    model: Description, parameter: Varied, sliding: Sliding | None
) -> FamilyBounds | None:
    """The bounds on a map of one variable. A cut that moves has them only as `sliding`."""
    community = community_of(model)
    form = community.learner if community else form_of(model)
    own: FamilyBounds | None = None
    if tally := form.tally:
        long = LongTally if LongTally.fits(tally) else None
        if tally.rule.is_monotone:
            own = tally_enclosure(tally, parameter, sliding, long)
        else:
            own = table_enclosure(tally, parameter, long)
    elif (online := form.automaton) and len(online.speaks) <= MAX_STATES:
        own = AutomatonFamily(online, parameter)
    elif form.typed is not None:
        own = TypedFamily(form.typed, parameter)
    return CommunityFamily(own, community, community.turnover) if own and community else own

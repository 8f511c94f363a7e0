"""The named models, by their names on the command line."""

from analytic.models.description import Description
from analytic.models.niyogi import TLA, Batch, Cue
from analytic.models.smith import Bayes, Regularity
from analytic.models.triggers import GibsonWexler, Triggers
from analytic.models.typed_map import Map
from analytic.models.variational import Nowak, Variational

MODELS: dict[str, type[Description]] = {
    kind.name: kind
    for kind in (
        TLA,
        Batch,
        Cue,
        Bayes,
        Regularity,
        Triggers,
        GibsonWexler,
        Variational,
        Nowak,
        Map,
    )
}

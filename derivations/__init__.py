"""The results of two sources, and a sequel to them, derived and checked by running code.

Each module is one chapter, and its `derive` raises `CheckFailed` at the first step that is wrong.
"""

import analytic as an
from derivations import (
    batch,
    bayes,
    bistability,
    contact,
    cue,
    front,
    regularity,
    tla,
    tla_dynamics,
)

CHAPTERS = {
    "tla": tla.derive,
    "tla-dynamics": tla_dynamics.derive,
    "batch": batch.derive,
    "cue": cue.derive,
    "bayes": bayes.derive,
    "bistability": bistability.derive,
    "regularity": regularity.derive,
    "contact": contact.derive,
}


def collection() -> an.Collection:
    """Run every chapter."""
    return an.Collection(front.derive(), {name: derive() for name, derive in CHAPTERS.items()})

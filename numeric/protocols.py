"""The array types and the status codes that all of `numeric` shares."""

from enum import IntEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]


class Status(IntEnum):
    """What is known of one entry of a result."""

    #: The value was computed. For a limit: the orbit converges to it.
    OK = 0
    #: The orbit approaches a cycle, and has no limit.
    CYCLE = 1
    #: Neither a limit nor a short cycle was found, as in chaos.
    UNSETTLED = 2
    #: The answer turns on a difference that floats cannot see.
    UNRESOLVED = 3
    #: The parameters or the start are outside the model's domain.
    INVALID = 4

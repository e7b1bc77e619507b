"""The arrays that parts pass to each other.

A population is two matrices with a row per individual: `genomes`, and `scores` with the columns below.
"""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Floats = NDArray[np.float64]
Indices = NDArray[np.int64]
Stream = NDArray[np.uint64]

KEY = 0  # the one order: lower is better, whatever the direction, violation or failure
VIOLATION = 1
STEP = 2  # the inherited step size of self-adaptive mutation; 0 until first used
DIGEST = 3  # a hash of the genome, where duplicates are removed
FITNESS = 4  # in the problem's own sign; further objectives follow

# Feasible keys lie below INFEASIBLE, infeasible ones above it, and a failure's key is infinite.
# A key of NaN marks a child that must not enter the population.
INFEASIBLE = 1e110

# The rows of a space's `bounds` table, and the values in its NATURE row.
LOW, HIGH, NATURE = 0, 1, 2
CONTINUOUS, WHOLE, CATEGORY = 0, 1, 2


def blank_scores(count: int, objectives: int) -> Floats:
    return _blank_row(objectives).repeat(count, axis=0)


@cache
def _blank_row(objectives: int) -> Floats:
    scores = np.zeros((1, FITNESS + objectives))
    scores[:, KEY] = np.inf
    scores[:, FITNESS:] = np.nan
    return scores

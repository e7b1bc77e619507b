"""A model of the cost near the latest evaluations: linear at first, and in the end quadratic.

It follows Hansen, "A global surrogate assisted CMA-ES" (2019).
"""

import numpy as np

from islands.algorithms.quadratic import Model, term_counts
from islands.arrays import Floats
from islands.search.state import Stateful, saved

_POINTS_A_TERM = 1.1  # that a model needs
_MOST_POINTS_A_TERM = 2  # older ones are forgotten
_WORST_LEFT_OUT = 0.25  # of the points, as far as enough remain
_WEIGHT_OF_THE_BEST = 20  # that of the worst is 1


class Surrogate(Stateful):
    points: Floats = saved("points")  # the oldest first
    costs: Floats = saved("costs")

    def __init__(self, genes: int) -> None:
        self.points = np.empty((0, genes))
        self.costs = np.empty(0)
        self.capacity = _MOST_POINTS_A_TERM * term_counts(genes)[-1]

    def add(self, points: Floats, costs: Floats) -> None:
        self.points = np.concatenate([self.points, points])[-self.capacity :]
        self.costs = np.concatenate([self.costs, costs])[-self.capacity :]

    def fit(self, centre: Floats, whitening: Floats) -> Model | None:
        """None if it has too few points."""
        count = len(self.costs)
        sizes = [size for size in term_counts(len(centre)) if _POINTS_A_TERM * size < count]
        if not sizes:
            return None
        kept = max(int((1 - _WORST_LEFT_OUT) * count), int(_POINTS_A_TERM * sizes[-1]) + 1)
        rows = np.argsort(self.costs, kind="stable")[:kept]
        model = Model(centre, whitening, sizes[-1])
        weights = np.linspace(_WEIGHT_OF_THE_BEST, 1, kept)
        return model if model.fit(self.points[rows], self.costs[rows], weights) else None

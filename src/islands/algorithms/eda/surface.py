"""A response surface: a model of the cost through the best points so far, to sample near its low.

It is a trust-region method on a regression. The region is the ellipsoid that those points fill.
"""

from typing import NamedTuple

import numpy as np

from islands.algorithms.quadratic import Model, term_counts
from islands.arrays import Floats
from islands.search.state import Stateful, saved

_MOST_GENES_WITH_PRODUCTS = 20  # a fit of those takes time in the genes' sixth power

# These were tuned on BBOB in 10 dimensions, with 35 genomes out at once.
_LEAST_POINTS_A_TERM = 1.3
_MOST_POINTS_A_TERM = 2
_EQUALLY_WEIGHTED = 0.3  # the share of the points, the best, whose weights hardly differ
_TEMPERATURE = 1.5  # a sample's expected excess over the model's low, in halves of its error
_WIDEST_DEVIATION = 0.8  # of samples, over that of the points
_RADIUS_SCATTER = 0.5  # in its logarithm, so that no one size has to be right

_THINNEST = 1e-15  # variance of the points, over their largest
_DAMPINGS = np.logspace(-4, 0, 25)  # to try, as shares of one that is sure to be enough


class Surface(Stateful):
    points: Floats = saved("points")  # the best first
    costs: Floats = saved("costs")

    def __init__(self, genes: int) -> None:
        self.sizes = term_counts(genes)[: 3 if genes <= _MOST_GENES_WITH_PRODUCTS else 2]
        self.points = np.empty((0, genes))
        self.costs = np.empty(0)

    def add(self, points: Floats, costs: Floats) -> None:
        points = np.concatenate([points, self.points])
        costs = np.concatenate([costs, self.costs])
        kept = np.argsort(costs, kind="stable")[: _MOST_POINTS_A_TERM * self.sizes[-1]]
        self.points = points[kept]
        self.costs = costs[kept]

    def fit(self, centre: Floats) -> Bowl | None:
        """None if it has too few points, or they tell nothing."""
        sizes = [size for size in self.sizes if _LEAST_POINTS_A_TERM * size < len(self.costs)]
        if not sizes:
            return None
        size = sizes[-1]
        points = self.points[: _MOST_POINTS_A_TERM * size]
        excesses = self.costs[: len(points)] - self.costs[0]
        usual_excess = max(excesses[int(_EQUALLY_WEIGHTED * len(points))], 1e-9 * excesses[-1])
        has_products = size == term_counts(len(centre))[-1]
        axes, lengths = _ellipsoid(points - centre, has_products)
        if not (usual_excess > 0 and lengths.all()):
            return None

        # A model's error grows with the height above its low, so the relative one is minimised.
        weights = usual_excess / (usual_excess + excesses)
        model = Model(centre, axes / lengths, size)
        if not model.fit(points, excesses, weights):
            return None
        residuals = weights * (model.predict(points) - excesses)
        error = np.sqrt(residuals @ residuals / (len(points) - size))
        curvatures, turn = np.linalg.eigh(model.hessian)
        return Bowl(centre, (axes * lengths) @ turn, model.gradient @ turn, curvatures, error)


def _ellipsoid(offsets: Floats, is_turned: bool) -> tuple[Floats, Floats]:
    """Its axes as columns, and the offsets' deviation along each."""
    if is_turned:
        variances, axes = np.linalg.eigh(offsets.T @ offsets / len(offsets))
    else:
        variances, axes = (offsets**2).mean(axis=0), np.eye(offsets.shape[1])
    return axes, np.sqrt(np.maximum(variances, _THINNEST * variances.max()))


class Bowl(NamedTuple):
    """A model along its principal axes, on each of which the points have a deviation of 1."""

    centre: Floats
    axes: Floats  # as columns
    slopes: Floats
    curvatures: Floats  # the lowest first
    error: float

    def sample(self, count: int, rng: np.random.Generator) -> Floats:
        """Around its low, as far as the model cannot tell the samples from that."""
        genes = len(self.centre)
        radii = np.sqrt(genes) * rng.lognormal(0, _RADIUS_SCATTER, count)
        temperatures = _TEMPERATURE * self.error / genes * rng.lognormal(0, 1, (count, 1))
        variances = temperatures / (abs(self.curvatures) + temperatures / _WIDEST_DEVIATION**2)
        scatter = np.sqrt(variances) * rng.standard_normal((count, genes))
        return self.centre + (self._lows_within(radii) + scatter) @ self.axes.T

    def _lows_within(self, radii: Floats) -> Floats:
        """Newton's step for each, with the least damping that keeps it inside."""
        enough = np.linalg.norm(self.slopes) / radii
        dampings = max(-self.curvatures[0], 0) + np.outer(enough, _DAMPINGS)
        steps = -self.slopes / (self.curvatures + dampings[..., None])
        are_outside = np.linalg.norm(steps[:, :-1], axis=2) > radii[:, None]
        return steps[np.arange(len(radii)), are_outside.sum(axis=1)]

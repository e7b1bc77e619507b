"""An estimation-of-distribution algorithm for runs of few rounds, whose results come in late.

CMA-ES moves to the best of its latest batch, so a stale batch pulls it back. Here the distribution
is fitted to the best genomes so far, among which a stale one counts only if it is still good.
"""

from typing import Annotated

import numpy as np
from pydantic import Field

from islands.algorithms.base import Algorithm, Population, Search
from islands.arrays import Floats, Stream
from islands.operators.base import NUMBERS
from islands.search.batch import Batch
from islands.search.problem import BaseProblem
from islands.search.scores import KEY
from islands.search.state import saved
from islands.spaces.bounds import CONTINUOUS, HIGH, LOW, NATURE

# These were tuned on ten functions of BBOB in 3 to 30 dimensions, with 8 batches out at once.
_BATCHES_A_POPULATION = 4
_FIRST_DEVIATION = 0.2  # of each range
_TRAIL_RATE = 0.125  # by which the trail closes on the mean, with each batch
_VARIANCE_RATE = 0.3
_CORRELATED_SHARE = 0.3  # of a sample's variance; so few members cannot be trusted with more
_NARROWING = 0.9  # since the variance is taken about the trail, which overstates it
_LONGEST_SHIFT = 2.0  # times the mean's lead over the trail

_LEAST_WHOLE_DEVIATION = 0.25  # in steps, so that one sample in twenty still rounds to a neighbour
_COLLAPSED_DEVIATION = 1e-9  # of each range


class EDA(Algorithm, kind="eda"):
    """Samples a normal distribution that is fitted to the best genomes so far.

    A batch is a quarter of the population, and it loses little by a deep `window`. It converges in
    few rounds, but into the first basin that it finds, and then starts afresh.

    Samples are pushed ahead along the mean's path, like the anticipated mean shift of Bosman, Grahl
    and Thierens. Unlike in their AMaLGaM, all samples are, members are weighted by rank, and the
    spread is measured from a trail that follows the mean, so that it is wide while that moves.

    Attributes:
        population: How many of the best it keeps.
    """

    fits = NUMBERS

    population: Annotated[Population, Field(ge=4)] = 16

    def batch_size(self) -> int:
        return self.population // _BATCHES_A_POPULATION

    def start(self, problem: BaseProblem, stream: Stream) -> EdaSearch:
        return EdaSearch(self, problem, stream)


class EdaSearch(Search[EDA]):
    """A point's coordinates are its genes' shares of their ranges."""

    trail: Floats = saved("trail")  # a point that follows the mean
    variances: Floats = saved("variances")

    def __init__(self, algorithm: EDA, problem: BaseProblem, stream: Stream) -> None:
        super().__init__(algorithm, problem, stream)
        bounds = self.space.bounds
        self.is_whole = bounds[NATURE] != CONTINUOUS
        self.widths = np.where(bounds[HIGH] > bounds[LOW], bounds[HIGH] - bounds[LOW], 1)
        self.least_variances = (self.is_whole * _LEAST_WHOLE_DEVIATION / self.widths) ** 2
        size = algorithm.population
        weights = np.log(size + 0.5) - np.log(np.arange(1, size + 1))
        self.weights = weights / weights.sum()  # the best first
        self.trail = np.zeros(self.space.genes)
        self.variances = np.zeros(self.space.genes)

    def _points_of(self, genomes: Floats) -> Floats:
        return (genomes - self.space.bounds[LOW]) / self.widths

    def _points(self) -> Floats:
        """The members, the best first."""
        return self._points_of(self.genomes[np.argsort(self.keys, kind="stable")])

    def begin(self, batch: Batch) -> None:
        super().begin(batch)
        self.trail = self.weights @ self._points()
        self.variances = np.full(self.space.genes, min(_FIRST_DEVIATION, batch.spread) ** 2)

    def ask(self) -> Batch:
        generator = self.rng
        count = self.algorithm.batch_size()
        points = self._points()
        mean = self.weights @ points

        deviations = np.sqrt(np.maximum(self.variances, self.least_variances))
        independent = deviations * generator.standard_normal((count, len(mean)))
        # A random sum of the members' offsets has their covariance, with no matrix to factorise.
        factors = np.sqrt(self.weights) * generator.standard_normal((count, len(points)))
        correlated = factors @ (points - self.trail)
        steps = (1 - _CORRELATED_SHARE) ** 0.5 * independent + _CORRELATED_SHARE**0.5 * correlated
        shifts = generator.uniform(0, _LONGEST_SHIFT, (count, 1)) * (mean - self.trail)
        return self.propose(self._genomes(mean + shifts + _NARROWING * steps))

    def _genomes(self, points: Floats) -> Floats:
        bounds = self.space.bounds
        genomes = np.clip(bounds[LOW] + points * self.widths, bounds[LOW], bounds[HIGH])
        return np.where(self.is_whole, np.rint(genomes), genomes)

    def tell(self, batch: Batch) -> None:
        # A newcomer wins a tie, so that the population drifts across a plateau.
        genomes = np.concatenate([batch.genomes, self.genomes])
        scores = np.concatenate([batch.scores, self.scores])
        kept = np.argsort(scores[:, KEY], kind="stable")[: len(self.genomes)]
        self.genomes = genomes[kept]
        self.scores = scores[kept]

        points = self._points()
        self.trail += _TRAIL_RATE * (self.weights @ points - self.trail)
        variances = self.weights @ (points - self.trail) ** 2
        self.variances += _VARIANCE_RATE * (variances - self.variances)

    def converged(self) -> bool:
        return bool(self.variances.max() < _COLLAPSED_DEVIATION**2)

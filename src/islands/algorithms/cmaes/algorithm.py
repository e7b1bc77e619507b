"""CMA-ES with restarts (Auger and Hansen, 2005; Hansen, 2009)."""

import math
from typing import Annotated, Self

import numpy as np
from pydantic import Field

from islands.algorithms.base import Algorithm, Population, Search
from islands.algorithms.cmaes.box import to_genomes, to_point
from islands.algorithms.cmaes.distribution import Distribution
from islands.algorithms.cmaes.margin import MarginDistribution, needs_margin
from islands.algorithms.cmaes.stalling import StallTest
from islands.arrays import Array, Floats, Indices, Stream
from islands.errors import InputError
from islands.operators.base import NUMBERS
from islands.search.batch import Batch
from islands.search.problem import BaseProblem, Budget
from islands.search.scores import KEY
from islands.search.state import saved

# A full covariance takes about n^2 evaluations to learn, and n^2 floats to hold.
_FULL_BY_DEFAULT_UP_TO = 100
_FULL_AT_MOST = 5000

_MOST_GROWTH = 64
# Of a gene's range. Wider samples land in the mirror images of the box, and blur what is learnt.
_WIDEST_DEVIATION = 0.15

# As BIPOP's restarts do, a new mean keeps to the inner part of each range, and a search of the
# usual size tries a sigma up to a hundred times smaller.
_MARGIN = 0.1
_INNER_PART = 0.8
_SIGMA_RANGE = 100
_NARROWER_AT_A_MIGRANT = 10  # so as to stay in its basin


def usual_population(genes: int) -> int:
    """Hansen's default."""
    return 4 + int(3 * math.log(genes))


class CMAES(Algorithm, kind="cmaes"):
    """CMA-ES: adapts a normal distribution, and starts again when that has converged.

    The update is that of Hansen's tutorial, with active weights, and pycma's rate and stall test
    for the paths. It departs from the published restart strategies in four ways. The first mean is
    the best of a random population. The deviation stays under 0.15 of the range, or under sigma.
    Samples are mirrored into the bounds, and whole numbers are rounded. And a search also ends when
    it stops gaining, or varies by under 3% of its lag behind the best that the island knows.

    Whole and stepped genes have a margin: their deviation stays wide enough to try the next value.
    From 300 genes, sigma follows two-point adaptation, as it does in pycma.

    Attributes:
        population: The samples of a step. By default 4 + 3 ln(genes).
        sigma: The first deviation, as a share of each range.
        growth: Of the population at each restart, up to 64 times the first. If 1, it restarts with
            a randomly smaller sigma, and from a migrant that beat all that it knew.
        diagonal: Whether to learn no correlations. By default true above 100 genes.
    """

    fits = NUMBERS

    population: Annotated[Population, Field(ge=4)] = None  # type: ignore[assignment]
    sigma: Annotated[float, Field(gt=0, le=1)] = 0.2
    growth: Annotated[float, Field(ge=1)] = 2.0
    diagonal: bool | None = None

    def fitted(self, problem: BaseProblem, budget: Budget) -> Self:
        genes = problem.space.genes
        if self.diagonal is False and genes > _FULL_AT_MOST:
            raise InputError(f"must be true above {_FULL_AT_MOST} genes", "diagonal")
        diagonal = genes > _FULL_BY_DEFAULT_UP_TO if self.diagonal is None else self.diagonal
        population = self.population or usual_population(genes)
        whole = self.changed(population=population, diagonal=diagonal)
        return super(CMAES, whole).fitted(problem, budget)

    def step_cost(self) -> int:
        return self.population * (_MOST_GROWTH if self.growth > 1 else 1)

    def start(self, problem: BaseProblem, stream: Stream) -> CmaSearch:
        return CmaSearch(self, problem, stream)


class CmaSearch(Search[CMAES]):
    """Its population is only the latest sample."""

    has_survivors = False

    distribution: Distribution = saved("distribution")
    stall_test: StallTest = saved("stall")
    sample_size: int = saved("samples")
    has_stalled: bool = saved("done")
    best_known: float = saved("known")  # the lowest key that it has seen or heard of
    migrant: Floats = saved("migrant")  # a point to restart from, or empty

    def __init__(self, algorithm: CMAES, problem: BaseProblem, stream: Stream) -> None:
        super().__init__(algorithm, problem, stream)
        self.sample_size = algorithm.population
        self.best_known = np.inf
        self.migrant = np.empty(0)
        self._centre_on(np.zeros(self.space.genes), algorithm.sigma)

    def _centre_on(self, mean: Floats, sigma: float) -> None:
        widest = max(self.algorithm.sigma, _WIDEST_DEVIATION)
        is_diagonal = bool(self.algorithm.diagonal)
        if needs_margin(self.space):
            self.distribution = MarginDistribution(mean, sigma, widest, is_diagonal, self.space)
        else:
            self.distribution = Distribution(mean, sigma, widest, is_diagonal)
        self.stall_test = StallTest(len(mean), self.sample_size)
        self.has_stalled = False

    def begin(self, batch: Batch) -> None:
        super().begin(batch)
        best = batch.genomes[batch.keys.argmin()]
        self._centre_on(to_point(best, self.space.bounds), min(self.algorithm.sigma, batch.spread))

    def ask(self) -> Batch:
        distribution = self.distribution
        draws, steps = distribution.sample(self.sample_size, self.stream)
        points = distribution.mean + distribution.sigma * steps
        genomes = to_genomes(points, self.space.bounds)
        return self.propose(
            genomes, draws=draws, steps=steps, points=points, updates=distribution.updates
        )

    def tell(self, batch: Batch) -> None:
        if not batch.is_whole:
            return
        self.genomes = batch.genomes
        self.scores = batch.scores
        distribution = self.distribution
        if batch.notes["updates"] == distribution.updates:
            draws, steps = batch.notes["draws"], batch.notes["steps"]
        else:
            draws, steps = distribution.inject(batch.notes["points"])
        self.adapt(draws, steps, batch.keys.copy())

    def adapt(self, draws: Floats, steps: Floats, keys: Floats) -> None:
        distribution = self.distribution
        order = keys.argsort(kind="stable")
        distribution.update(draws, steps, order)

        best = keys.item(order[0])
        median = keys.item(order[len(order) // 2])
        self.best_known = min(self.best_known, best)
        is_stuck = self.stall_test.is_met(distribution.updates, best, median, self.best_known)
        self.has_stalled = is_stuck or distribution.is_degenerate

    def converged(self) -> bool:
        return self.has_stalled

    def restart(self) -> None:
        cma = self.algorithm
        self.sample_size = min(math.ceil(self.sample_size * cma.growth), cma.step_cost())
        mean = _MARGIN + _INNER_PART * self.rng.random(self.space.genes)
        sigma = cma.sigma
        if cma.growth == 1:
            sigma *= _SIGMA_RANGE ** -self.rng.random()
        if self.migrant.size:
            mean = self.migrant
            sigma /= _NARROWER_AT_A_MIGRANT
            self.migrant = np.empty(0)
        self._centre_on(mean, sigma)

    def accept(self, slots: Indices, genomes: Array, scores: Floats) -> Array:
        """A migrant would pull the distribution off its own basin, so it waits for a restart."""
        kept = np.zeros(len(slots), bool)
        best = scores[:, KEY].argmin()
        if scores[best, KEY] < self.best_known:
            self.best_known = float(scores[best, KEY])
            if self.algorithm.growth == 1:
                self.migrant = to_point(genomes[best], self.space.bounds)
                kept[best] = True
        return kept

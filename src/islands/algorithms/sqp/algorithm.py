"""Descents, one after another: from the start, from better migrants, and else from anywhere."""

from typing import Self

import numpy as np

from islands.algorithms.base import Algorithm, Population, Search
from islands.algorithms.neighbours import neighbours
from islands.algorithms.sqp.descent import Descent
from islands.arrays import Array, Floats, Indices, Stream
from islands.catalogue import Count
from islands.errors import InputError
from islands.operators.base import NUMBERS
from islands.search.batch import Batch
from islands.search.problem import BaseProblem, Budget
from islands.search.scores import FITNESS, KEY
from islands.search.state import saved
from islands.spaces import Space
from islands.spaces.bounds import CONTINUOUS, HIGH, LOW, NATURE

# A step takes time in the cube of the genes.
_MOST_GENES = 500
_MOST_GENES_BY_DEFAULT = 100

# Where there are whole genes, most descents start from the best with some of those changed.
_RANDOM_STARTS = 0.25
_JUMPS = (0.005, 0.03)  # the least and the most deviation of a change, as a share of each range


def free_genes(space: Space) -> Indices:
    """Those that a descent can move."""
    bounds = space.bounds
    return np.flatnonzero((bounds[NATURE] == CONTINUOUS) & (bounds[LOW] < bounds[HIGH]))


def can_descend(problem: BaseProblem) -> bool:
    """Whether a default set-up should have an island of SQP."""
    space = problem.space
    fits = space.nature in NUMBERS and not problem.is_noisy
    return fits and 0 < len(free_genes(space)) <= _MOST_GENES_BY_DEFAULT


class SQP(Algorithm, kind="sqp"):
    """Sequential quadratic programming on finite differences, which is BFGS if nothing constrains.

    It moves only the real genes, and reads each constraint's value. It descends from the best of
    its first population, and then from any migrant that beats all that it has found, or else from a
    random genome or the best with other whole genes. It suits smooth functions, and refuses noisy
    ones. Unlike in Han and Powell's method, an equality is two inequalities, at its tolerance.

    Attributes:
        population: The genomes from whose best it first descends.
        genes: The number of real genes, which it fills in itself.
    """

    fits = NUMBERS

    population: Population = 2
    genes: Count | None = None

    def fitted(self, problem: BaseProblem, budget: Budget) -> Self:
        fitted = super().fitted(problem, budget)
        genes = len(free_genes(problem.space))
        if not 0 < genes <= _MOST_GENES:
            raise InputError(f"'{self.kind}' needs 1 to {_MOST_GENES} real genes, not {genes}")
        if problem.is_noisy:
            raise InputError(f"'{self.kind}' cannot take differences of a noisy fitness")
        return fitted.changed(genes=genes)

    def batch_size(self) -> int:
        return self.genes or 1

    def step_cost(self) -> int:
        return max(2 * self.batch_size() + 1, self.population)

    def start(self, problem: BaseProblem, stream: Stream) -> SqpSearch:
        return SqpSearch(self, problem, stream)


class SqpSearch(Search[SQP]):
    """Its members are the best genomes that it has evaluated or been sent."""

    descent: Descent = saved("descent")
    origin: Array = saved("origin")  # the genome that the descent began at
    migrant: Array = saved("migrant")  # to descend from next, or empty
    is_waiting: bool = saved("is_waiting")  # for a batch, without which it can go no further

    def __init__(self, algorithm: SQP, problem: BaseProblem, stream: Stream) -> None:
        super().__init__(algorithm, problem, stream)
        self.free = free_genes(self.space)
        self.low = self.space.bounds[LOW, self.free]
        self.high = self.space.bounds[HIGH, self.free]
        self.migrant = np.empty(0)
        self._descend_from(self.space.bounds[LOW].copy())

    def _descend_from(self, genome: Array, spread: float = np.inf) -> None:
        self.origin = genome.copy()
        self.descent = Descent((genome[self.free] - self.low) / (self.high - self.low), spread)
        self.is_waiting = False

    def begin(self, batch: Batch) -> None:
        super().begin(batch)
        best = batch.keys.argmin()
        self._descend_from(batch.genomes[best], batch.spread)
        values = self._values_of(batch)[best]
        # Scores that came from earlier evaluations may lack their constraints.
        if np.isfinite(values).all() and batch.evaluations == len(batch.genomes):
            self.descent.values = values

    def ask(self) -> Batch:
        if self.is_waiting:
            return self.propose(self.genomes[:0].copy())
        self.is_waiting = True
        points = self.descent.next_points()
        genomes = np.tile(self.origin, (len(points), 1))
        genes = self.low + points * (self.high - self.low)
        genomes[:, self.free] = np.clip(genes, self.low, self.high)
        return self.propose(genomes)

    def tell(self, batch: Batch) -> None:
        if not len(batch.genomes):
            return
        self.is_waiting = False
        self.keep_best(batch.genomes, batch.scores)
        if batch.is_whole:
            with np.errstate(all="ignore"):  # the descent looks for what is not finite
                self.descent.take(self._values_of(batch))

    def _values_of(self, batch: Batch) -> Floats:
        cost = self.problem.signs[0] * batch.scores[:, FITNESS]
        values = np.column_stack([cost, batch.limits(self.problem.tolerance)])
        known = self.descent.values
        if known.size and known.size != values.shape[1]:  # all failed, so none says how many
            return np.full((len(values), known.size), np.nan)
        return values

    def converged(self) -> bool:
        return self.descent.has_ended

    def restart(self) -> None:
        genome = self.migrant if self.migrant.size else self._fresh_start()
        self.migrant = np.empty(0)
        self._descend_from(genome)

    def _fresh_start(self) -> Array:
        """Another whole number may be better only once the real genes have followed it."""
        bounds = self.space.bounds
        whole = np.flatnonzero(bounds[NATURE] != CONTINUOUS)
        if not whole.size or self.rng.random() < _RANDOM_STARTS:
            return self.space.random(1, self.rng)[0]
        best = self.genomes[[self.keys.argmin()]]
        genes = best.take(whole, axis=1)
        best[:, whole] = neighbours(genes, 1, *_JUMPS, bounds.take(whole, axis=1), self.stream)
        return best[0]

    def accept(self, slots: Indices, genomes: Array, scores: Floats) -> Array:
        kept = np.zeros(len(slots), bool)
        best = scores[:, KEY].argmin()
        if scores[best, KEY] < self.keys.min():
            kept[best] = True
            self.migrant = genomes[best].copy()
            self.keep_best(genomes[kept], scores[kept])
        return kept

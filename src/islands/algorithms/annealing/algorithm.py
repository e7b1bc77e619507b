"""Simulated annealing (Kirkpatrick, Gelatt and Vecchi, 1983), on batches of neighbours."""

from typing import Self

import numpy as np

from islands.algorithms.annealing.neighbours import Neighbours
from islands.algorithms.annealing.thermostat import Thermostat
from islands.algorithms.base import Algorithm, Population, Search
from islands.arrays import Array, Floats, Indices, Stream
from islands.catalogue import Count
from islands.compiled.kernels import kernel
from islands.compiled.random import uniform
from islands.operators.base import ORDERS, SUBSETS
from islands.search.batch import Batch
from islands.search.problem import BaseProblem, Budget
from islands.search.scores import INFEASIBLE, KEY
from islands.search.state import saved

# While many neighbours are better, all but one of a large batch would be wasted. So batches start
# small, and gain a genome with each so many evaluations a gene.
_EVALUATIONS_A_GENE_TO_GROW = 10


class Annealing(Algorithm, kind="annealing"):
    """Simulated annealing of a permutation or a subset, with no temperature or length to set.

    One chain tries a batch of neighbours at once, and moves to at most one of them. It inserts,
    swaps, reverses or exchanges items, near or far, by what has lately succeeded.

    It departs from Kirkpatrick's in three more ways. The temperature follows a wanted rate of
    acceptance, in cycles that grow. A learned model screens the moves. And recent genomes are not
    proposed again.

    Attributes:
        population: The most neighbours in a batch.
        first_batch: The size from which batches grow: 1, unless `concurrency` needs them full.
    """

    fits = ORDERS | SUBSETS

    population: Population = 8
    first_batch: Count | None = None

    def fitted(self, problem: BaseProblem, budget: Budget) -> Self:
        usual = self.population if budget.genomes_out > 1 else 1
        return super().fitted(problem, budget).changed(first_batch=self.first_batch or usual)

    def start(self, problem: BaseProblem, stream: Stream) -> AnnealingSearch:
        return AnnealingSearch(self, problem, stream)


class AnnealingSearch(Search[Annealing]):
    """Its first member is where the chain stands. Any others are where it stood before."""

    neighbours: Neighbours = saved("neighbours")
    thermostat: Thermostat = saved("thermostat")
    best_key: float = saved("best_key")  # of the chain since it began

    def __init__(self, algorithm: Annealing, problem: BaseProblem, stream: Stream) -> None:
        super().__init__(algorithm, problem, stream)
        self.neighbours = Neighbours(self.space)
        self.thermostat = Thermostat()
        self.best_key = np.inf

    def begin(self, batch: Batch) -> None:
        rows = np.argsort(batch.keys, kind="stable")[: self.fewest_members]
        self.genomes = batch.genomes[rows]
        self.scores = batch.scores[rows]
        self.thermostat = Thermostat()
        self.best_key = self.scores.item(0, KEY)

    def ask(self) -> Batch:
        parent = self.genomes[0].copy()
        genomes, moves = self.neighbours.draw(parent, self._batch_size(), self.stream)
        return self.propose(genomes, moves=moves, parent=parent, parent_key=self.scores[0, KEY])

    def _batch_size(self) -> int:
        grown = self.evaluations // (_EVALUATIONS_A_GENE_TO_GROW * self.space.genes)
        return min((self.algorithm.first_batch or 1) + grown, self.algorithm.population)

    def tell(self, batch: Batch) -> None:
        notes = batch.notes
        rises = np.empty(len(batch.genomes))
        _fill_rises(batch.scores, float(notes["parent_key"]), rises)
        self.thermostat.observe(rises)
        temperature = self.thermostat.temperature
        self.neighbours.learn(notes["parent"], notes["moves"], rises, temperature)

        # The chain may have left their parent, so they are judged from where it stands now.
        row = _successor(batch.scores, self.scores.item(0, KEY), temperature, self.stream)
        if row >= 0:
            self._move_to(batch.genomes[row], batch.scores[row])

    def _move_to(self, genome: Array, scores: Floats) -> None:
        key = scores.item(KEY)
        if key < INFEASIBLE <= self.scores.item(0, KEY):  # violations had a scale of their own
            self.thermostat = Thermostat()
        if len(self.genomes) > 1:
            self.genomes[1:] = self.genomes[:-1]
            self.scores[1:] = self.scores[:-1]
        self.genomes[0] = genome
        self.scores[0] = scores
        self.best_key = min(self.best_key, key)

    def accept(self, slots: Indices, genomes: Array, scores: Floats) -> Array:
        """Only a migrant that beats its own best, or a warm chain would keep being pulled back."""
        kept = np.zeros(len(slots), bool)
        best = scores[:, KEY].argmin()
        if scores[best, KEY] < self.best_key:
            self._move_to(genomes[best], scores[best])
            kept[best] = True
        return kept


@kernel(borrows=True)
def _fill_rises(scores: Floats, parent_key: float, rises: Floats) -> None:
    """A step into or out of the feasible region is infinite, as is one to or from a failure."""
    for row in range(len(scores)):
        key = scores[row, KEY]
        if key == parent_key:
            rises[row] = 0.0
        elif (key < INFEASIBLE) == (parent_key < INFEASIBLE):
            rises[row] = key - parent_key
        else:
            rises[row] = np.inf if key > parent_key else -np.inf


@kernel(borrows=True)
def _successor(scores: Floats, key: float, temperature: float, stream: Stream) -> int:
    """The row that passes Metropolis's test by the widest margin, or -1 if none passes."""
    chosen = -1
    lowest = key
    for row in range(len(scores)):
        handicapped = scores[row, KEY] + temperature * np.log(1 - uniform(stream))
        if handicapped <= lowest:
            lowest = handicapped
            chosen = row
    return chosen

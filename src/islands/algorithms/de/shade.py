"""L-SHADE (Tanabe and Fukunaga, 2014)."""

from typing import Annotated

import numpy as np
from pydantic import Field

from islands.algorithms.base import Algorithm, Population
from islands.algorithms.de import epsilon
from islands.algorithms.de.trials import SMALLEST_POPULATION, DifferentialSearch, cross_in
from islands.arrays import Array, Floats, Indices, Stream
from islands.catalogue import Count
from islands.compiled.kernels import kernel
from islands.compiled.random import below, normal, other_than, uniform
from islands.operators.base import NUMBERS
from islands.search.batch import Batch
from islands.search.problem import BaseProblem
from islands.search.scores import KEY
from islands.search.state import saved

# The paper's values.
_MEMORY_SLOTS = 6
_FIRST_MEMORY = 0.5
_SPREAD = 0.1  # of the draws around a remembered value
_LEADERS_SHARE = 0.11
_ARCHIVE_SHARE = 2.6

_WEIGHT, _RATE = range(2)  # the columns of the memory, and of a batch's draws


class SHADE(Algorithm, kind="shade"):
    """Differential evolution that learns its weight and crossover rate from successful trials.

    It departs from Tanabe and Fukunaga's in four ways. The population does not default to 18
    members a gene. A remembered crossover rate of 0 can rise again, where theirs is final. A
    collapsed population starts afresh. And a migrant that leads by more than the population's own
    range is turned away.

    Attributes:
        shrink_over: Evaluations over which the population falls to 4 (L-SHADE).
        relax_over: Evaluations over which an epsilon level falls to 0. A violation under it counts
            as none, but for the run's own best.
    """

    fits = NUMBERS

    population: Annotated[Population, Field(ge=SMALLEST_POPULATION)] = 100
    shrink_over: Count | None = None
    relax_over: Count | None = None

    def start(self, problem: BaseProblem, stream: Stream) -> ShadeSearch:
        return ShadeSearch(self, problem, stream)


class ShadeSearch(DifferentialSearch[SHADE]):
    memory: Floats = saved("memory")
    next_slot: int = saved("next_memory")
    archive: Floats = saved("archive")  # beaten members, which keep the differences varied
    first_level: float = saved("first_level")

    def __init__(self, algorithm: SHADE, problem: BaseProblem, stream: Stream) -> None:
        super().__init__(algorithm, problem, stream)
        self.first_level = 0.0

    def begin(self, batch: Batch) -> None:
        super().begin(batch)
        self.memory = np.full((_MEMORY_SLOTS, 2), _FIRST_MEMORY)
        self.next_slot = 0
        self.archive = batch.genomes[:0].copy()
        self.first_level = epsilon.first_level(batch.scores)

    def contest_keys(self, scores: Floats) -> Floats:
        horizon = self.algorithm.relax_over
        level = epsilon.level_at(self.first_level, self.evaluations / horizon) if horizon else 0
        return epsilon.relaxed_keys(scores, level, self.problem.signs[0])

    def _best_first(self) -> Indices:
        return self.contest_keys(self.scores).argsort(kind="stable")

    def ask(self) -> Batch:
        best_first = self._best_first()
        trials, draws = _trials(
            self.genomes, best_first, self.archive, self.memory, self.space.bounds, self.stream
        )
        return self.propose_trials(trials, draws=draws)

    def tell(self, batch: Batch) -> None:
        gains, beaten = self.compete(batch)
        if len(beaten):
            _remember(self.memory[self.next_slot], batch.notes["draws"], gains)
            self.next_slot = (self.next_slot + 1) % _MEMORY_SLOTS
        if self.algorithm.shrink_over:
            self._shrink(self.algorithm.shrink_over)
        self._add_to_archive(beaten)

    def _shrink(self, horizon: int) -> None:
        share_left = max(0, 1 - self.evaluations / horizon)
        fewest = max(SMALLEST_POPULATION, self.fewest_members)
        size = round(fewest + share_left * (self.algorithm.population - fewest))
        if size < len(self.genomes):
            kept = self._best_first()[:size]
            self.genomes = self.genomes[kept]
            self.scores = self.scores[kept]

    def _add_to_archive(self, beaten: Floats) -> None:
        self.archive = np.concatenate([self.archive, beaten])
        room = round(_ARCHIVE_SHARE * len(self.genomes))
        if len(self.archive) > room:
            self.archive = self.archive[self.rng.permutation(len(self.archive))[:room]]

    def accept(self, slots: Indices, genomes: Array, scores: Floats) -> Array:
        """A migrant that leads by more than the population's range would end its search early."""
        keys = self.keys
        if not np.isfinite(keys).all():
            return super().accept(slots, genomes, scores)
        kept = scores[:, KEY] >= 2 * keys.min() - keys.max()
        super().accept(slots[kept], genomes[kept], scores[kept])
        return kept


@kernel
def _trials(
    genomes: Floats,
    best_first: Indices,
    archive: Floats,
    memory: Floats,
    bounds: Floats,
    stream: Stream,
) -> tuple[Floats, Floats]:
    """current-to-pbest/1: each member moves towards a leader, and along a random difference.

    Returns the trials, and the weight and crossover rate that each drew.
    """
    count = len(genomes)
    leaders = max(2, int(_LEADERS_SHARE * count + 0.5))
    trials = genomes.copy()
    mutant = np.empty(genomes.shape[1])
    draws = np.empty((count, 2))
    for i in range(count):
        slot = below(len(memory), stream)
        weight = 0.0
        while weight <= 0:
            cauchy = np.tan(np.pi * (uniform(stream) - 0.5))
            weight = min(memory[slot, _WEIGHT] + _SPREAD * cauchy, 1.0)
        rate = min(max(memory[slot, _RATE] + _SPREAD * normal(stream), 0.0), 1.0)
        draws[i, _WEIGHT] = weight
        draws[i, _RATE] = rate

        leader = best_first[below(leaders, stream)]
        a = b = other_than(i, count, stream)
        while b == a:
            b = other_than(i, count + len(archive), stream)
        second = genomes[b] if b < count else archive[b - count]
        for j in range(mutant.size):
            direction = genomes[leader, j] - genomes[i, j] + genomes[a, j] - second[j]
            mutant[j] = genomes[i, j] + weight * direction
        cross_in(trials[i], mutant, rate, bounds, stream)
    return trials, draws


@kernel
def _remember(slot: Floats, draws: Floats, gains: Floats) -> None:
    """Fills a slot of the memory with the draws' Lehmer means, weighted by the gains."""
    for column in (_WEIGHT, _RATE):
        squares = 0.0
        total = 0.0
        for i in range(gains.size):
            squares += gains[i] * draws[i, column] ** 2
            total += gains[i] * draws[i, column]
        slot[column] = squares / total if total > 0 else 0.0

"""The running GA."""

from functools import cached_property
from typing import Any, NamedTuple

import numba
import numpy as np
from numba.extending import is_jitted

from islands.algorithms.base import Algorithm, FusedLoop, Search
from islands.algorithms.ga.breeding import Offspring, Step, StepSettings, screen
from islands.algorithms.ga.compiling import (
    Stages,
    StepTypes,
    compiled_loop,
    compiled_step,
    plain_step,
)
from islands.algorithms.ga.duplicates import new_among, write_digests
from islands.arrays import Array, Floats, Indices, Stream
from islands.operators.base import (
    Crossover,
    LocalSearch,
    Mutation,
    Replacement,
    Selection,
    tiled_bounds,
)
from islands.operators.schedules import rate_at
from islands.search.batch import Batch
from islands.search.pareto import pareto_keys
from islands.search.problem import BaseProblem
from islands.search.scores import KEY
from islands.search.tally import Fitness, Tally

_CACHE_LINE = 64  # bytes


class Operators(NamedTuple):
    selection: Selection
    crossover: Crossover
    mutation: Mutation
    replacement: Replacement
    local_search: LocalSearch | None


class GeneticSearch(Search[Algorithm]):
    skips_rejected = True

    def __init__(
        self,
        algorithm: Algorithm,
        problem: BaseProblem,
        stream: Stream,
        operators: Operators,
        unique: bool,
    ) -> None:
        super().__init__(algorithm, problem, stream)
        self.operators = operators
        self.unique = unique
        self.batches_a_step = operators.replacement.steps(algorithm.population)
        self.bounds = tiled_bounds(self.space)
        self.improve = operators.local_search.improver(problem) if operators.local_search else None
        self.is_scheduled = any(operator.scheduled for operator in operators if operator)
        self._bind_operators()
        # Fresh memory for large genomes costs as much as breeding, so a told batch's is used again.
        self._spare: Offspring | None = None
        self._latest: tuple[Batch, Offspring] | None = None

    def _bind_operators(self) -> None:
        """To the problem, and to the generation where a rate follows a schedule."""
        operators = self.operators
        self.selection = operators.selection.bind(self.problem, self.generation)
        self.crossover = operators.crossover.bind(self.problem, self.generation)
        self.mutation = operators.mutation.bind(self.problem, self.generation)
        self.replacement = operators.replacement.bind(self.problem, self.generation)
        self.stages = Stages(
            select=self.selection.apply,
            cross=self.crossover.apply,
            mutate=self.mutation.apply,
            replace=self.replacement.apply,
        )
        self.settings = StepSettings(
            selection=self.selection.settings,
            crossover=self.crossover.settings,
            mutation=self.mutation.settings,
            replacement=self.replacement.settings,
            bounds=self.bounds,
            crossover_rate=rate_at(operators.crossover.rate, self.generation),
            children=operators.replacement.brood(self.algorithm.population),
            steps=self.batches_a_step,
            unique=self.unique,
            noisy=self.problem.is_noisy,
        )
        self.bound_at = self.generation

    @cached_property
    def _step(self) -> Step:
        """Made on first use, since a fused loop never needs it."""
        if self._can_compile():
            return compiled_step(self.stages, self._types(self._new_offspring()))
        return plain_step(self.stages)

    def _can_compile(self) -> bool:
        return not self.is_scheduled and all(map(is_jitted, self.stages))

    def _types(self, offspring: Offspring) -> StepTypes:
        arguments = self.settings, self.genomes, self.scores, offspring, self.stream
        return StepTypes(*map(numba.typeof, arguments))

    def prepare(self, genomes: Array) -> None:
        if self.improve:
            self.improve(genomes, self.stream)

    def begin(self, batch: Batch) -> None:
        super().begin(batch)
        if self.unique:
            write_digests(self.genomes, self.scores)

    def ask(self) -> Batch:
        if self.is_scheduled and self.bound_at != self.generation:
            self._bind_operators()
            self._step = plain_step(self.stages)
        offspring = self._spare or self._new_offspring()
        self._spare = None
        count = self.settings.children
        children = offspring.genomes[:count]

        self._step.breed(self.settings, self.genomes, self.scores, offspring, self.stream)
        if self.improve:
            self.improve(children, self.stream)
        if self.repair:
            self.repair(children)
        unscored = screen(self.settings, self.genomes, self.scores, offspring)

        batch = Batch(children, offspring.scores[:count], offspring.unscored[:unscored])
        self._latest = batch, offspring
        return batch

    def tell(self, batch: Batch) -> None:
        self._step.survive(
            self.settings, self.genomes, self.scores, batch.genomes, batch.scores, self.stream
        )
        if self._latest and self._latest[0] is batch:
            self._spare = self._latest[1]

    def _new_offspring(self) -> Offspring:
        rows = self.settings.children + self.settings.children % 2
        return Offspring(
            parents=np.empty(rows, np.int64),
            genomes=_aligned_matrix(rows, self.genomes.shape[1], self.genomes.dtype),
            scores=np.empty((rows, self.scores.shape[1])),
            unscored=np.empty(rows, np.int64),
        )

    def accept(self, slots: Indices, genomes: Array, scores: Floats) -> Array:
        if not self.unique:
            return super().accept(slots, genomes, scores)
        is_new = new_among(genomes, scores, self.scores)
        super().accept(slots[is_new], genomes[is_new], scores[is_new])
        return is_new

    def fused(self, fitness: Fitness, data: Any, tally: Tally) -> FusedLoop | None:
        if self.improve or self.repair or not (self._can_compile() and is_jitted(fitness)):
            return None
        offspring = self._new_offspring()
        loop = compiled_loop(
            self.stages,
            self._types(offspring),
            fitness,
            numba.typeof(data),
            self.diversity,
            numba.typeof(tally),
        )

        def run(history: Floats) -> None:
            population = self.genomes, self.scores
            loop(self.settings, *population, offspring, self.stream, data, tally, history)

        return run


def _aligned_matrix(rows: int, columns: int, dtype: np.dtype) -> Array:
    """It starts on a cache line. Otherwise each of the widest vectors would straddle two."""
    size = rows * columns * dtype.itemsize
    memory = np.empty(size + _CACHE_LINE, np.uint8)
    start = -memory.ctypes.data % _CACHE_LINE
    return memory[start : start + size].view(dtype).reshape(rows, columns)


class ParetoSearch(GeneticSearch):
    """With several objectives, keys are ranks in the population, so they follow every change."""

    def begin(self, batch: Batch) -> None:
        super().begin(batch)
        self._rank()

    def rescore(self, rows: Indices, scores: Floats) -> None:
        super().rescore(rows, scores)
        self._rank()

    def accept(self, slots: Indices, genomes: Array, scores: Floats) -> Array:
        kept = super().accept(slots, genomes, scores)
        self._rank()
        return kept

    def _rank(self) -> None:
        self.scores[:, KEY] = pareto_keys(self.scores, np.array(self.problem.signs, float))

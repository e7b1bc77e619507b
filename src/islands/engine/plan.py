"""Everything that decides the result of a run. Workers get this and nothing else."""

from functools import cached_property
from typing import Annotated, Any

import numpy as np
import psutil
from pydantic import BeforeValidator, Field

from islands.algorithms.base import Algorithm
from islands.arrays import Array
from islands.catalogue import Count, Positive, Settings, Whole, setting
from islands.engine.initial import FirstPopulation, Initial, RandomStart, Turn
from islands.engine.known import Known, with_known
from islands.engine.migration import Migration
from islands.engine.stopping import Stop
from islands.errors import InputError
from islands.evaluation.settings import Constraints, Evaluation, FeasibleFirst, Penalty
from islands.search.known import KnownEvaluations
from islands.search.problem import BaseProblem
from islands.search.quality import Quality
from islands.search.scores import order_key

MAX_ISLANDS = 100_000
_SCORE_BYTES = 64  # about those of one genome


def listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]


type OneOrMore[T] = Annotated[list[T], BeforeValidator(listed), Field(min_length=1)]


class Plan(Settings):
    """The top-level keys of a config, which decide its result.

    Attributes:
        islands: The number of populations. By default 8, or as suits the budget and the
            `concurrency`.
        seed: Decides every random draw. By default a fresh one, which the file records.
        problem: What is searched; "rastrigin" by default.
        algorithm: What each island runs. A list is dealt out in turn. By default a set-up that fits
            the problem.
        migration: Which members move between the islands, and when.
        stop: When the run ends. By default the set-up decides.
        initial: Where the first populations come from. A list is dealt out in turn.
        known: Earlier evaluations, which cost nothing.
        constraints: How infeasible genomes rank.
        evaluation: How the fitness is called, and what happens if it fails.
        concurrency: The evaluations that the set-up is sized to keep going at once. Under MPI, the
            ranks by default.
        snapshots: The file keeps the populations after every so many generations.
        front: With several objectives, the most points of the front that are kept.
        save_seconds: The time between saves, unless they would take over 2% of the run.
    """

    islands: Annotated[Count, Field(le=MAX_ISLANDS)]
    seed: Whole
    problem: BaseProblem
    algorithm: OneOrMore[Algorithm]
    migration: Migration
    stop: Stop
    initial: OneOrMore[Initial] = setting((RandomStart(),))
    known: Known | None = None
    constraints: Constraints = FeasibleFirst()
    evaluation: Evaluation = Evaluation()
    concurrency: Count | None = None
    snapshots: Count | None = None
    front: Annotated[Count, Field(ge=2)] = 1000
    save_seconds: Positive = 20.0

    def algorithm_of(self, island: int) -> Algorithm:
        return self.algorithm[island % len(self.algorithm)]

    def initial_of(self, island: int) -> Initial:
        return self.initial[island % len(self.initial)]

    def first_population(self, island: int, rng: np.random.Generator) -> FirstPopulation:
        count = self.algorithm_of(island).population
        initial = self.initial_of(island)
        place, entry = divmod(island, len(self.initial))
        turn = Turn(place, islands=len(range(entry, self.islands, len(self.initial))))
        first = initial.first_population(self.problem.space, count, island, rng, turn)
        if not self.known_evaluations:
            return first
        return with_known(first, self._known_best_first, self.problem.space)

    @property
    def known_evaluations(self) -> KnownEvaluations | None:
        return self.known.evaluations if self.known else None

    @cached_property
    def _known_best_first(self) -> Array:
        known = self.known_evaluations
        assert known
        keys = self.quality().joint_keys(known.measured.scores)
        return known.genomes[np.argsort(keys, kind="stable")]

    @property
    def algorithms(self) -> list[Algorithm]:
        return [self.algorithm_of(island) for island in range(self.islands)]

    @cached_property
    def first_sizes(self) -> list[int]:
        """Of each island's generation 0. One that starts late has only the members it must send."""
        fewest = self.migration.migrants if self.migration.happens(self.islands) else 1
        return [fewest if each.start_after else each.population for each in self.algorithms]

    @cached_property
    def has_late_starts(self) -> bool:
        return any(each.start_after for each in self.algorithms)

    @cached_property
    def efforts(self) -> Array:
        """About the evaluations of each island in a generation."""
        return np.array([each.effort or each.population for each in self.algorithms])

    def code(self) -> dict[str, Any]:
        return self._code

    @cached_property
    def _code(self) -> dict[str, Any]:
        """A run asks for it several times."""
        return super().code()

    def quality(self) -> Quality:
        return self.constraints.quality(self.problem.signs)

    def generation_cost(self, has_started: Array) -> int:
        """The most evaluations that one generation can take, while only those islands search."""
        rounds = 2 if self.problem.is_noisy else 1  # survivors are evaluated again
        return int(rounds * self._step_costs[has_started].sum() + self._given_effort)

    @cached_property
    def _step_costs(self) -> Array:
        return np.array([each.step_cost() for each in self.algorithms])

    @cached_property
    def _given_effort(self) -> int:
        return sum(each.effort or 0 for each in self.algorithms)

    def evaluations_at_once(self) -> float:
        """The most calls of the fitness that can be under way at once, from the start."""
        budget = self.stop.evaluations or np.inf
        if self.problem.fitness:  # a kernel is called where its island lives
            return self.islands
        if self.evaluation.order == "arrival":  # islands are asked for as long as workers are free
            return budget
        early = [algorithm for algorithm in self.algorithms if not algorithm.start_after]
        if self.problem.is_batched:
            return sum(algorithm.window or 1 for algorithm in early)
        return min(sum(algorithm.genomes_out() for algorithm in early), budget)

    def target_quality(self) -> float:
        assert self.stop.target is not None
        signs = self.problem.signs
        sign = signs[0] if len(signs) == 1 else -1  # a hypervolume is maximised
        return order_key.py_func(sign * self.stop.target, 0.0)

    def check(self) -> None:
        self.migration.topology.check_fit(self.islands)
        sizes = [algorithm.population for algorithm in self.algorithms]
        migrants = self.migration.migrants
        if self.migration.happens(self.islands) and migrants > min(sizes):
            cause = f"{migrants} migrants are more than a population of {min(sizes)}"
            raise InputError(cause, "migration.migrants")
        budget = self.stop.evaluations
        if self.algorithm[0].start_after:
            raise InputError("the first island must start at once", "algorithm.start_after")
        needed = sum(self.first_sizes)
        if budget and budget < needed:
            cause = f"{budget} is less than the {needed} that the first populations need"
            raise InputError(cause, "stop.evaluations")
        if self.evaluation.cache and self.problem.is_noisy:
            cause = "a cache would freeze the noise of a noisy problem"
            raise InputError(cause, "evaluation.cache")
        if self.evaluation.timeout and self.problem.fitness:
            cause = "applies only to a function or program of your own"
            raise InputError(cause, "evaluation.timeout")
        if self.evaluation.ranks > 1 and (self.problem.fitness or self.problem.starts_programs):
            cause = "applies only to a function of your own. A program may start its own ranks"
            raise InputError(cause, "evaluation.ranks")
        if self.evaluation.order == "arrival" and self.problem.fitness:
            cause = "applies only to a function or program of your own"
            raise InputError(cause, "evaluation.order")
        if isinstance(self.constraints, Penalty) and len(self.problem.signs) > 1:
            raise InputError("a penalty needs a single objective", "constraints")

    def check_memory(self) -> None:
        """Worker 0 holds a copy of every population when it saves."""
        space = self.problem.space
        rows = sum(algorithm.population + algorithm.step_cost() for algorithm in self.algorithms)
        row_bytes = space.genes * np.dtype(space.dtype).itemsize + _SCORE_BYTES
        needed = 2 * rows * row_bytes / 1e9
        total = psutil.virtual_memory().total / 1e9
        if needed > total:
            cause = f"the populations need {needed:,.0f} GB, and this machine has {total:,.0f} GB"
            raise InputError(cause, "algorithm.population")

    def check_initial(self) -> None:
        """Tries each pairing of a start with an algorithm."""
        for island in range(min(self.islands, len(self.initial) * len(self.algorithm))):
            if isinstance(self.initial_of(island), RandomStart):
                continue
            try:
                self.first_population(island, np.random.default_rng(0))
            except InputError as error:
                raise error.under("initial") from None

    def to_config(self) -> dict[str, Any]:
        config = super().to_config()
        for name in ("algorithm", "initial"):
            if len(config[name]) == 1:
                config[name] = config[name][0]
        return config

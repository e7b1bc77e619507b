"""A crossover or a mutation that shares its rows out among several others."""

from collections.abc import Sequence
from dataclasses import field
from itertools import pairwise
from typing import TYPE_CHECKING, Annotated

import numpy as np
from pydantic import Field

from islands.arrays import Array, Floats, Indices, Stream
from islands.catalogue import Given, Positive, setting
from islands.compiled.kernels import kernel
from islands.compiled.random import uniform
from islands.errors import InputError
from islands.operators.base import Crossover, Mutation, Operator, Stage
from islands.operators.schedules import Rate, RateForm, rate_at
from islands.search.problem import BaseProblem


class _Mix(Operator):
    if TYPE_CHECKING:  # each subclass declares these as fields, with its own family's type

        @property
        def operators(self) -> Sequence[Operator]: ...

        @property
        def weights(self) -> list[float] | None: ...

    def check(self) -> None:
        if self.weights and len(self.weights) != len(self.operators):
            cause = f"has {len(self.weights)} values for {len(self.operators)} operators"
            raise InputError(cause, "weights")

    def check_fit(self, problem: BaseProblem) -> None:
        for operator in self.operators:
            operator.check_fit(problem)

    @property
    def scheduled(self) -> bool:
        return super().scheduled or any(operator.scheduled for operator in self.operators)

    def _shares(self) -> Floats:
        weights = np.array(self.weights or [1.0] * len(self.operators))
        return weights / weights.sum()

    def _share_out(self, chances: Floats, problem: BaseProblem, generation: int) -> Stage:
        """Each row goes to one operator by `chances`, or to none if they add up to less than 1."""
        stages = [operator.bind(problem, generation) for operator in self.operators]
        edges = chances.cumsum()

        # `first` and `second` are mothers and fathers, or genomes and their scores.
        def apply(
            first: Array, second: Array, settings: Floats, bounds: Floats, rng: Stream
        ) -> None:
            rows, starts = _dealt(edges, len(first), rng)
            dealt_first = first.take(rows, axis=0)
            dealt_second = second.take(rows, axis=0)
            for stage, (start, end) in zip(stages, pairwise(starts.tolist()), strict=True):
                own = slice(start, end)
                stage.apply(dealt_first[own], dealt_second[own], stage.settings, bounds, rng)
            first[rows] = dealt_first
            second[rows] = dealt_second

        return Stage(apply)


@kernel
def _dealt(edges: Floats, count: int, rng: Stream) -> tuple[Indices, Indices]:
    """The rows of one operator after another's, and where each operator's start and end."""
    draws = np.empty(count)
    for row in range(count):
        draws[row] = uniform(rng)
    rows = np.empty(count, np.int64)
    starts = np.zeros(edges.size + 1, np.int64)
    filled = 0
    low = 0.0
    for number, high in enumerate(edges):
        for row in range(count):
            if low <= draws[row] < high:
                rows[filled] = row
                filled += 1
        starts[number + 1] = filled
        low = high
    return rows[:filled], starts


class CrossoverMix(_Mix, Crossover, kind="mix"):
    """Each pair gets one of several operators, which then acts at its own rate.

    Attributes:
        operators: Those to draw from.
        weights: How often each is drawn. By default equally.
    """

    rate: Given[Rate, RateForm] = field(default=setting(1.0), kw_only=True)
    operators: Annotated[list[Crossover], Field(min_length=1)] = field(kw_only=True)
    weights: list[Positive] | None = None

    def bind(self, problem: BaseProblem, generation: int = 0) -> Stage:
        # The GA applies a crossover's rate, so it knows of this mix's but not of its members'.
        rates = [rate_at(operator.rate, generation) for operator in self.operators]
        return self._share_out(self._shares() * rates, problem, generation)


class MutationMix(_Mix, Mutation, kind="mix"):
    """Each child gets one of several operators, which then acts at its own rate.

    Attributes:
        operators: Those to draw from.
        weights: How often each is drawn. By default equally.
    """

    operators: Annotated[list[Mutation], Field(min_length=1)] = field(kw_only=True)
    weights: list[Positive] | None = None

    def bind(self, problem: BaseProblem, generation: int = 0) -> Stage:
        # A mutation applies its own rate, so only this mix's is left to apply.
        return self._share_out(self._shares() * self._rate_in(generation), problem, generation)

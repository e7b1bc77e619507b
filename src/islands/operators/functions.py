"""Users' own functions as operators. Each class passes its family's method on to the function."""

from collections.abc import Sequence
from dataclasses import field
from typing import Any

import numpy as np
from numba.extending import is_jitted
from numpy.typing import ArrayLike

from islands.arrays import Array, Floats
from islands.catalogue import Given
from islands.operators.base import (
    Crossover,
    LocalSearch,
    Mutation,
    Operator,
    Replacement,
    Selection,
    Stage,
)
from islands.operators.compiled_functions import compiled_apply
from islands.search.problem import BaseProblem
from islands.spaces import Space
from islands.usercode.code import Code


class _Function(Operator):
    """An operator that is a function of your own.

    Attributes:
        function: The function, or its name as "file.py:name".
        keywords: Its further arguments.
    """

    function: Given[Code] = field(kw_only=True)
    keywords: dict[str, Any] | None = None

    def check_fit(self, problem: BaseProblem) -> None:
        _ = self.function.function  # imports it, so that a wrong name shows before the run starts

    def bind(self, problem: BaseProblem, generation: int = 0) -> Stage:
        function = self.function.function
        if is_jitted(function) and not (self.keywords or isinstance(self, LocalSearch)):
            apply = compiled_apply(self.family, function, self._title, problem.space)
            if apply:
                return Stage(apply, np.array(self.settings(problem, generation), float))
        return super().bind(problem, generation)

    @property
    def _title(self) -> str:
        return f"the {self.family} {self.function}"

    def _call(self, *arguments: object) -> Any:
        return self.function.function(*arguments, **(self.keywords or {}))


class SelectionFunction(_Function, Selection, kind="function", implied_by="function"):
    """Your `function(keys, count, rng, **keywords)` returns `count` row numbers.

    Lower keys are better.
    """

    def select(self, keys: Floats, count: int, rng: np.random.Generator) -> ArrayLike:
        return self._call(keys, count, rng)


class CrossoverFunction(_Function, Crossover, kind="function", implied_by="function"):
    """Your `function(mothers, fathers, rng, **keywords)` returns two matrices of children."""

    def cross(
        self, mothers: Array, fathers: Array, space: Space, rng: np.random.Generator
    ) -> tuple[ArrayLike, ArrayLike]:
        return self._call(mothers, fathers, rng)


class MutationFunction(_Function, Mutation, kind="function", implied_by="function"):
    """Your `function(genomes, rng, **keywords)` returns the mutated matrix."""

    def settings(self, problem: BaseProblem, generation: int) -> Sequence[float]:
        return (self._rate_in(generation),)

    def mutate(self, genomes: Array, space: Space, rng: np.random.Generator) -> ArrayLike:
        return self._call(genomes, rng)


class ReplacementFunction(_Function, Replacement, kind="function", implied_by="function"):
    """Your `function(keys, count, rng, **keywords)` returns the rows that survive.

    The first `count` keys are the parents', and the others the children's.
    """

    def survivors(self, keys: Floats, count: int, rng: np.random.Generator) -> ArrayLike:
        return self._call(keys, count, rng)


class LocalSearchFunction(_Function, LocalSearch, kind="function", implied_by="function"):
    """Your `function(genomes, rng, **keywords)` returns the improved matrix."""

    def improve(self, genomes: Array, space: Space, rng: np.random.Generator) -> ArrayLike:
        return self._call(genomes, rng)

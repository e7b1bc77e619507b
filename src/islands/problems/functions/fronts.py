"""Test functions with several objectives and known fronts, all minimised on the unit cube."""

from functools import cached_property
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from islands.arrays import Array, Floats, Indices
from islands.compiled.kernels import kernel
from islands.errors import InputError
from islands.search.problem import MOST_OBJECTIVES, BaseProblem
from islands.search.scores import FITNESS
from islands.spaces import Real, Size


class _Front(BaseProblem):
    """A function with several objectives.

    Attributes:
        size: The number of genes.
    """

    size: Annotated[Size, Field(ge=2)] = 30

    @cached_property
    def space(self) -> Real:
        return Real(self.size)

    def reference_point(self) -> list[float]:
        """The customary one: just beyond the front, so that its ends count too."""
        return [1.1] * len(self.signs)


class ZDT(_Front, kind="zdt"):
    """Zitzler, Deb and Thiele's functions of two objectives.

    Attributes:
        number: Which one: 1 has a convex front, 2 a concave one, and 3 a broken one.
    """

    number: Annotated[int, Field(ge=1, le=3)] = 1

    @property
    def signs(self) -> tuple[int, ...]:
        return (1, 1)

    @cached_property
    def data(self) -> int:
        return self.number

    @staticmethod
    @kernel(reorder=True)
    def fitness(number: int, genomes: Array, rows: Indices, scores: Floats) -> None:
        """The objectives are the first gene and g * shape. On the front, the other genes are 0."""
        for row in rows:
            first = genomes[row, 0]
            rest = 0.0
            for j in range(1, genomes.shape[1]):
                rest += genomes[row, j]
            g = 1 + 9 * rest / (genomes.shape[1] - 1)
            shape = 1 - (first / g) ** 2 if number == 2 else 1 - np.sqrt(first / g)
            if number == 3:
                shape -= first / g * np.sin(10 * np.pi * first)
            scores[row, FITNESS] = first
            scores[row, FITNESS + 1] = g * shape


class DTLZ2(_Front, kind="dtlz2"):
    """Its front is a part of the unit sphere.

    Attributes:
        objectives: Their number.
    """

    size: Size = 12
    objectives: Annotated[int, Field(ge=2, le=MOST_OBJECTIVES)] = 3

    def check(self) -> None:
        if self.size < self.objectives:
            raise InputError(
                f"{self.size} genes are too few for {self.objectives} objectives", "size"
            )

    @property
    def signs(self) -> tuple[int, ...]:
        return (1,) * self.objectives

    @staticmethod
    @kernel
    def fitness(data: Any, genomes: Array, rows: Indices, scores: Floats) -> None:
        """The first genes are the angles of a point in polar form, and the rest set its radius."""
        angles = scores.shape[1] - FITNESS - 1
        for row in rows:
            radius = 1.0
            for value in genomes[row, angles:]:
                radius += (value - 0.5) ** 2
            for k in range(angles):
                scores[row, FITNESS + angles - k] = radius * np.sin(genomes[row, k] * np.pi / 2)
                radius *= np.cos(genomes[row, k] * np.pi / 2)
            scores[row, FITNESS] = radius

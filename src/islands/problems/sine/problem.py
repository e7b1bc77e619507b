"""Fitting a polynomial to the sine."""

from functools import cached_property
from typing import Annotated, NamedTuple

import numpy as np
from pydantic import Field

from islands.arrays import Array, Floats, Indices
from islands.compiled.kernels import kernel
from islands.search.problem import BaseProblem
from islands.search.scores import FITNESS
from islands.spaces import Real


class Samples(NamedTuple):
    x: Floats  # angles, in radians
    y: Floats  # their sines


class SineSeries(BaseProblem, kind="sine_series"):
    """A polynomial's squared error against the sine at 0, 5, ... 90 degrees.

    Attributes:
        size: The number of coefficients, each in [-2, 2], the constant first.
    """

    size: Annotated[int, Field(ge=1, le=100)] = 8

    @cached_property
    def space(self) -> Real:
        return Real(self.size, -2, 2)

    @cached_property
    def data(self) -> Samples:
        x = np.radians(np.arange(0, 91, 5))
        return Samples(x, np.sin(x))

    @staticmethod
    @kernel
    def fitness(samples: Samples, genomes: Array, rows: Indices, scores: Floats) -> None:
        """Evaluates the polynomial by Horner's rule."""
        for row in rows:
            total = 0.0
            for k in range(samples.x.size):
                value = 0.0
                for j in range(genomes.shape[1] - 1, -1, -1):
                    value = value * samples.x[k] + genomes[row, j]
                total += (value - samples.y[k]) ** 2
            scores[row, FITNESS] = total

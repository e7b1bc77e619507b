"""The usual continuous test functions.

Each has its minimum of 0 inside the bounds, unless it says otherwise.
"""

import math
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np

from islands.arrays import Array, Floats, Indices
from islands.catalogue import Whole
from islands.compiled.kernels import helper, kernel
from islands.errors import InputError
from islands.search.problem import BaseProblem, Budget
from islands.search.scores import FITNESS
from islands.spaces import Real, Size

_MAX_ROTATED = 5000  # genes; the rotation then takes 200 MB
_MOST_SHIFT = 0.8  # of the half width, so that a shifted optimum is never near a bound
_EXTRA_TERMS = 1024  # Rastrigin's buffer holds a row and this many more, within the fastest cache
_SCHWEFEL_DEPTH = 418.9828872724338  # the highest value of x sin(sqrt |x|) in [-500, 500]

# Taylor's series of sin(pi r) / r, in powers of r^2 from the highest down. Ten terms reach a
# float's precision for r up to 1/2.
_SINE_SERIES = tuple(
    (-1) ** k * math.pi ** (2 * k + 1) / math.factorial(2 * k + 1) for k in reversed(range(10))
)


class Placement(NamedTuple):
    """How a function is shifted and rotated."""

    optimum: Floats  # empty if it is neither
    rotation: Floats  # empty if it is not rotated
    usual_optimum: float  # every gene's value at the optimum of the plain function


@kernel(reorder=True)
def _placed(placement: Placement, genomes: Floats, rows: Indices) -> Floats:
    """Where the plain function is taken: usual_optimum + rotation @ (genome - optimum).

    Only the given rows are set.
    """
    optimum, rotation, usual_optimum = placement
    if not optimum.size:
        return genomes
    points = np.empty_like(genomes)
    for row in rows:
        for i in range(optimum.size):
            offset = genomes[row, i] - optimum[i]
            if rotation.size:
                offset = 0.0
                for j in range(optimum.size):
                    offset += rotation[i, j] * (genomes[row, j] - optimum[j])
            points[row, i] = usual_optimum + offset
    return points


@helper(reorder=True)
def _sine_squared(x: float) -> float:
    """sin(pi x)^2, which is (1 - cos(2 pi x)) / 2.

    It sums a series, because the C library's cosine does not vectorise.
    """
    r = x - np.rint(x)
    square = r * r
    series = 0.0
    for coefficient in _SINE_SERIES:
        series = series * square + coefficient
    return square * series * series


def _random_rotation(size: int, generator: np.random.Generator) -> Floats:
    """An orthogonal matrix, drawn evenly: Q of a normal matrix's QR, with R's diagonal positive."""
    q, r = np.linalg.qr(generator.normal(size=(size, size)))
    rotation = q * np.sign(np.diag(r))
    # Single precision drops the last digits, in which BLAS libraries differ.
    return np.ascontiguousarray(rotation, np.float32).astype(float)


class Continuous(BaseProblem):
    """A function of real numbers.

    Attributes:
        size: The number of genes.
        shift: Moves the optimum to a random place.
        rotate: Turns the axes at random.
        seed: Draws the shift and the rotation.
    """

    half_width: ClassVar[float]  # every gene lies within this of 0
    usual_optimum: ClassVar[float] = 0.0

    size: Size = 30
    shift: bool = False
    rotate: bool = False
    seed: Whole = 0

    def check(self) -> None:
        if self.rotate and self.size > _MAX_ROTATED:
            raise InputError(f"is limited to {_MAX_ROTATED} genes", "rotate")

    @cached_property
    def space(self) -> Real:
        return Real(self.size, -self.half_width, self.half_width)

    @cached_property
    def data(self) -> Placement:
        generator = np.random.default_rng(self.seed)
        optimum = np.full(self.size if self.rotate else 0, self.usual_optimum)
        if self.shift:
            optimum = generator.uniform(-_MOST_SHIFT, _MOST_SHIFT, self.size) * self.half_width
        rotation = np.empty((0, 0))
        if self.rotate:
            rotation = _random_rotation(self.size, generator)
        return Placement(optimum, rotation, self.usual_optimum)


class _Separable(Continuous):
    def setup(self, budget: Budget) -> dict[str, Any]:
        """A GA, whose crossover mends one gene at a time. A plain sum of terms needs no more."""
        if self.rotate:
            return {}
        # A generation takes microseconds here. So it can be large, there can be many, and frequent
        # migrations would cost more than they gain.
        return {
            "algorithm": {"kind": "ga", "population": budget.population(256)},
            "migration": {"interval": 25},
            "stop": {"generations": 2000},
        }


class Sphere(Continuous, kind="sphere"):
    """The sum of squares, on [-5.12, 5.12]."""

    half_width = 5.12

    @staticmethod
    @kernel(reorder=True)
    def fitness(placement: Placement, genomes: Array, rows: Indices, scores: Floats) -> None:
        x = _placed(placement, genomes, rows)
        for row in rows:
            total = 0.0
            for j in range(x.shape[1]):
                total += x[row, j] ** 2
            scores[row, FITNESS] = total


class Rastrigin(_Separable, kind="rastrigin", default=True):
    """A bowl with a local minimum at every whole-numbered point, on [-5.12, 5.12]."""

    half_width = 5.12

    @staticmethod
    @kernel(reorder=True)
    def fitness(placement: Placement, genomes: Array, rows: Indices, scores: Floats) -> None:
        """The sum of x^2 + 10 (1 - cos 2 pi x).

        One short row would leave vector lanes empty. So the terms are computed in one loop for a
        stretch of several rows, from `first` to before `last`, and then summed row by row.
        """
        x = _placed(placement, genomes, rows).reshape(-1)
        size = genomes.shape[1]
        terms = np.empty(size + _EXTRA_TERMS)
        first = last = 0
        for row in rows:
            if not first <= row < last:
                first = row
                last = min(row + terms.size // size, len(genomes))
                stretch = x[first * size : last * size]
                for k in range(stretch.size):
                    terms[k] = stretch[k] * stretch[k] + 20 * _sine_squared(stretch[k])
            start = (row - first) * size
            total = 0.0
            # Unsigned indices spare Numba's check for negative ones.
            for k in range(np.uint64(start), np.uint64(start + size)):
                total += terms[k]
            scores[row, FITNESS] = total


class Rosenbrock(Continuous, kind="rosenbrock"):
    """A narrow curved valley, on [-5, 5], with its minimum where every gene is 1."""

    half_width = 5.0
    usual_optimum = 1.0

    @staticmethod
    @kernel(reorder=True)
    def fitness(placement: Placement, genomes: Array, rows: Indices, scores: Floats) -> None:
        x = _placed(placement, genomes, rows)
        for row in rows:
            total = 0.0
            for j in range(x.shape[1] - 1):
                total += 100 * (x[row, j + 1] - x[row, j] ** 2) ** 2 + (1 - x[row, j]) ** 2
            scores[row, FITNESS] = total


class Ackley(Continuous, kind="ackley"):
    """A rippled plain with one funnel, on [-32.768, 32.768]."""

    half_width = 32.768

    @staticmethod
    @kernel(reorder=True)
    def fitness(placement: Placement, genomes: Array, rows: Indices, scores: Floats) -> None:
        """The usual formula, rearranged with expm1 so that it stays exact near the minimum."""
        x = _placed(placement, genomes, rows)
        size = genomes.shape[1]
        for row in rows:
            squares = 0.0
            waves = 0.0
            for j in range(size):
                squares += x[row, j] ** 2
                waves += _sine_squared(x[row, j])
            funnel = np.expm1(-0.2 * np.sqrt(squares / size))
            scores[row, FITNESS] = -20 * funnel - np.e * np.expm1(-2 * waves / size)


class Griewank(Continuous, kind="griewank"):
    """A wide bowl less a product of cosines, on [-600, 600]."""

    half_width = 600.0

    @staticmethod
    @kernel(reorder=True)
    def fitness(placement: Placement, genomes: Array, rows: Indices, scores: Floats) -> None:
        """1 + sum(x^2) / 4000 - product(cos(x / sqrt(j))), where gene j counts from 1."""
        x = _placed(placement, genomes, rows)
        turns = 1 / (2 * np.pi * np.sqrt(np.arange(1.0, x.shape[1] + 1)))
        for row in rows:
            squares = 0.0
            product = 1.0
            for j in range(x.shape[1]):
                squares += x[row, j] ** 2
                product *= 1 - 2 * _sine_squared(x[row, j] * turns[j])
            scores[row, FITNESS] = squares / 4000 + (1 - product)


class Schwefel(_Separable, kind="schwefel"):
    """Deceptive, on [-500, 500], with its minimum near a corner.

    What a shift brings in from outside is penalised.
    """

    half_width = 500.0
    usual_optimum = 420.9687462275036

    @staticmethod
    @kernel
    def fitness(placement: Placement, genomes: Array, rows: Indices, scores: Floats) -> None:
        x = _placed(placement, genomes, rows)
        for row in rows:
            total = 0.0
            for value in x[row]:
                inside = min(max(value, -500.0), 500.0)
                wave = inside * np.sin(np.sqrt(abs(inside)))
                penalty = (value - inside) ** 2 / 1e4
                total += _SCHWEFEL_DEPTH - wave + penalty
            scores[row, FITNESS] = total


class Ripple(Continuous, kind="ripple"):
    """-(1 + cos 15r) exp(-r^2) at the distance r from the origin, on [-10, 10].

    The minimum is -2.
    """

    half_width = 10.0
    size: Size = 2

    @staticmethod
    @kernel
    def fitness(placement: Placement, genomes: Array, rows: Indices, scores: Floats) -> None:
        x = _placed(placement, genomes, rows)
        for row in rows:
            square = 0.0
            for value in x[row]:
                square += value * value
            scores[row, FITNESS] = -(1 + np.cos(15 * np.sqrt(square))) * np.exp(-square)

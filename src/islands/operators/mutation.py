"""Mutations of bits and numbers.

The published forms are for real numbers. Here a whole number moves by at least 1, and a category
becomes another.
"""

from collections.abc import Sequence

import numpy as np

from islands.arrays import Array, Floats, Stream
from islands.catalogue import NonNegative, Positive
from islands.compiled.kernels import helper, kernel
from islands.compiled.random import fill_bits, normal, other_than, uniform
from islands.compiled.series import f32, i32, power, unit
from islands.operators.base import NUMBERS, STRINGS, Mutation, confine
from islands.operators.gene_mutation import STRENGTH, GeneMutation, sites
from islands.search.scores import STEP
from islands.spaces import Space, per_gene
from islands.spaces.bounds import CATEGORY, CONTINUOUS, HIGH, LOW, NATURE, WHOLE

_SMALLEST_RANGE = 1e-300  # divides in place of 0, for a gene whose bounds are equal
_SMALLEST_STEP = 1e-200  # a step size of 0 would mean that it has not been set


@helper
def _another(value: float, bounds: Floats, gene: int, rng: Stream) -> float:
    """Uniform over the other values of a whole number or a category."""
    low = bounds[LOW, gene]
    options = int(bounds[HIGH, gene] - low) + 1
    return low + other_than(int(value - low), options, rng)


@helper
def _range_of(bounds: Floats, gene: int) -> float:
    return bounds[HIGH, gene] - bounds[LOW, gene]


@helper
def _shift(genomes: Array, row: int, gene: int, step: float, bounds: Floats, rng: Stream) -> None:
    """Adds `step` to a gene, as far as its nature and its bounds allow."""
    if bounds[NATURE, gene] == CATEGORY:
        genomes[row, gene] = _another(genomes[row, gene], bounds, gene, rng)
        return
    if bounds[NATURE, gene] == WHOLE and 0 < abs(step) < 1:
        step = np.sign(step)
    genomes[row, gene] = confine(genomes[row, gene] + step, bounds, gene)


class NoMutation(Mutation, kind="none"):
    """Leaves the children as they are."""

    @staticmethod
    @kernel
    def apply(
        genomes: Array, scores: Floats, settings: Floats, bounds: Floats, rng: Stream
    ) -> None:
        pass


class BitFlip(GeneMutation, kind="bit_flip"):
    """Flips the bit."""

    fits = frozenset({"binary"})

    @staticmethod
    @kernel
    def apply(
        genomes: Array, scores: Floats, settings: Floats, bounds: Floats, rng: Stream
    ) -> None:
        for row, gene in zip(*sites(genomes, settings, rng)):
            genomes[row, gene] ^= 1


class RandomReset(GeneMutation, kind="random_reset"):
    """Gives the gene another value, uniform over its range."""

    fits = STRINGS

    @staticmethod
    @kernel
    def apply(
        genomes: Array, scores: Floats, settings: Floats, bounds: Floats, rng: Stream
    ) -> None:
        for row, gene in zip(*sites(genomes, settings, rng)):
            low, high = bounds[LOW, gene], bounds[HIGH, gene]
            if bounds[NATURE, gene] == CONTINUOUS:
                genomes[row, gene] = min(low + uniform(rng) * (high - low), high)
            else:
                genomes[row, gene] = _another(genomes[row, gene], bounds, gene, rng)


class Gaussian(GeneMutation, kind="gaussian"):
    """Adds normal noise.

    Attributes:
        sigma: Its deviation: one number, or a list. By default a tenth of the range.
    """

    fits = NUMBERS
    sigma: NonNegative | list[NonNegative] | None = None

    def strength(self, space: Space) -> Sequence[float]:
        if self.sigma is None:
            return list((space.bounds[HIGH] - space.bounds[LOW]) / 10)
        return list(per_gene("sigma", self.sigma, space.genes))

    @staticmethod
    @kernel
    def apply(
        genomes: Array, scores: Floats, settings: Floats, bounds: Floats, rng: Stream
    ) -> None:
        for row, gene in zip(*sites(genomes, settings, rng)):
            sigma = settings[STRENGTH + gene]
            _shift(genomes, row, gene, sigma * normal(rng), bounds, rng)


class Polynomial(GeneMutation, kind="polynomial"):
    """Deb's polynomial mutation, in the bounded form of NSGA-II.

    Attributes:
        eta: Away from the bounds, the mean step is 1 / (eta + 2) of the range.
    """

    fits = NUMBERS
    eta: NonNegative = 20.0

    def strength(self, space: Space) -> Sequence[float]:
        return (self.eta + 1,)

    @staticmethod
    @kernel
    def apply(
        genomes: Array, scores: Floats, settings: Floats, bounds: Floats, rng: Stream
    ) -> None:
        """Inverts the steps' distribution, which is cut off at the bound that lies ahead.

        A negative draw steps down. There are three loops so that the costly one vectorises.
        """
        rows, genes = sites(genomes, settings, rng)
        words = np.empty(rows.size // 2 + 1, np.uint64)
        fill_bits(words, rng)
        draws = words.view(i32)

        # Each gene's distance from the bound behind it, as a share of its range.
        shares = np.empty(rows.size, f32)
        for k in range(shares.size):
            row, gene = np.uint64(rows[k]), np.uint64(genes[k])
            behind = bounds[HIGH if draws[k] < 0 else LOW, gene]
            distance = abs(genomes[row, gene] - behind)
            shares[k] = distance / max(_range_of(bounds, gene), _SMALLEST_RANGE)

        # Each step, also as a share of the range.
        order = f32(settings[STRENGTH])
        for k in range(shares.size):
            chance_to_overshoot = power(shares[k], order)
            quantile = chance_to_overshoot + (f32(1) - chance_to_overshoot) * unit(draws[k])
            length = f32(1) - power(quantile, f32(1) / order)
            shares[k] = np.copysign(length, f32(draws[k]))

        for k in range(shares.size):
            row, gene = np.uint64(rows[k]), np.uint64(genes[k])
            step = shares[k] * _range_of(bounds, gene)
            _shift(genomes, row, gene, step, bounds, rng)


class Step(GeneMutation, kind="step"):
    """Adds or subtracts a fixed amount.

    Attributes:
        step: That amount: one number, or a list with one for each gene.
    """

    fits = NUMBERS
    step: NonNegative | list[NonNegative] = 1.0

    def strength(self, space: Space) -> Sequence[float]:
        return list(per_gene("step", self.step, space.genes))

    @staticmethod
    @kernel
    def apply(
        genomes: Array, scores: Floats, settings: Floats, bounds: Floats, rng: Stream
    ) -> None:
        for row, gene in zip(*sites(genomes, settings, rng)):
            step = np.copysign(settings[STRENGTH + gene], uniform(rng) - 0.5)
            _shift(genomes, row, gene, step, bounds, rng)


class SelfAdaptive(GeneMutation, kind="self_adaptive"):
    """Gaussian noise whose size each individual inherits and mutates, as in an evolution strategy.

    Every gene is struck unless told otherwise.

    Attributes:
        start: The first size, as a share of each gene's range.
    """

    fits = NUMBERS
    start: Positive = 0.1

    def check(self) -> None:
        if self.gene_rate is None and self.times is None:
            object.__setattr__(self, "gene_rate", 1.0)
        super().check()

    def strength(self, space: Space) -> Sequence[float]:
        learning_rate = 1 / np.sqrt(space.genes)  # the usual one for a single step size
        return self.start, learning_rate

    @staticmethod
    @kernel
    def apply(
        genomes: Array, scores: Floats, settings: Floats, bounds: Floats, rng: Stream
    ) -> None:
        """A row's step size changes first, by a log-normal factor, and then moves its genes."""
        start = settings[STRENGTH]
        learning_rate = settings[STRENGTH + 1]
        adapted_row = -1
        for row, gene in zip(*sites(genomes, settings, rng)):
            if row != adapted_row:
                size = scores[row, STEP] if scores[row, STEP] else start
                size *= np.exp(learning_rate * normal(rng))
                scores[row, STEP] = min(max(size, _SMALLEST_STEP), 1.0)
                adapted_row = row
            step = scores[row, STEP] * _range_of(bounds, gene) * normal(rng)
            _shift(genomes, row, gene, step, bounds, rng)

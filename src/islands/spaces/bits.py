"""Strings of bits, bare or read as numbers."""

from functools import cached_property
from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field

from islands.arrays import Array, Floats, Indices
from islands.catalogue import Given, setting
from islands.errors import InputError
from islands.spaces.base import Space
from islands.spaces.bounds import CATEGORY, MAX_GENES, Size, bounds_table, per_gene
from islands.spaces.intervals import PerGene

_MOST_BITS = 52  # of one number, which a float must hold exactly


class Binary(Space, kind="binary"):
    """Zeros and ones.

    Attributes:
        size: How many.
    """

    nature = "binary"
    dtype = np.uint8
    usual_crossover = "uniform"
    usual_mutation = "bit_flip"

    size: Size

    @cached_property
    def bounds(self) -> Floats:
        return bounds_table(self.size, 0, 1, CATEGORY)

    def random(self, count: int, generator: np.random.Generator) -> Array:
        return generator.integers(2, size=(count, self.genes), dtype=np.uint8)


class _Grid(NamedTuple):
    """The values that each coded number can take."""

    low: Floats
    high: Floats
    step: Floats


class Coded(Binary, kind="coded"):
    """Numbers that are coded in bits, the highest bit first.

    Attributes:
        size: How many numbers.
        bits: Those of each number.
        low: The lowest value.
        high: The highest value. The others are spaced evenly, and without it in steps of 1.
        gray: Whether the code is Gray's, and not plain binary.
    """

    bits: Annotated[int, Field(ge=1, le=_MOST_BITS)] = 16
    low: Given[PerGene, ArrayLike] = setting(0.0)
    high: Given[PerGene | None, ArrayLike] = setting(None)
    gray: bool = False

    @cached_property
    def bounds(self) -> Floats:
        genes = self.size * self.bits
        if genes > MAX_GENES or (self._grid.high <= self._grid.low).any():
            raise InputError(f"needs low below high, and at most {MAX_GENES:,} bits in all")
        return bounds_table(genes, 0, 1, CATEGORY)

    @cached_property
    def _grid(self) -> _Grid:
        levels = 2**self.bits
        low = per_gene("low", self.low, self.size)
        high = low + levels - 1 if self.high is None else per_gene("high", self.high, self.size)
        return _Grid(low, high, (high - low) / (levels - 1))

    @property
    def _places(self) -> Indices:
        """The power of 2 that each of a number's bits stands for."""
        return np.arange(self.bits)[::-1]

    def decode(self, genomes: Array) -> Array:
        digits = genomes.reshape(len(genomes), self.size, self.bits)
        if self.gray:
            digits = np.bitwise_xor.accumulate(digits, axis=2)
        low, high, step = self._grid
        levels = digits @ 2.0**self._places
        return np.minimum(low + step * levels, high)

    def near(self, genomes: Array, spread: float, generator: np.random.Generator) -> Array:
        """Near in its numbers, since one changed bit may move a number across its range."""
        low, high, _ = self._grid
        values = Coded.decode(self, genomes)  # a subclass may decode further
        values += spread * (high - low) * generator.standard_normal(values.shape)
        return Coded.to_genes(self, values.clip(low, high)).astype(self.dtype)

    def to_genes(self, values: Floats) -> Array:
        low, high, step = self._grid
        if not ((values >= low) & (values <= high)).all():
            raise InputError("a value lies outside low to high")
        levels = np.rint((values - low) / step).astype(np.int64)
        if self.gray:
            levels ^= levels >> 1
        digits = (levels[..., None] >> self._places) & 1
        return digits.reshape(len(values), -1)

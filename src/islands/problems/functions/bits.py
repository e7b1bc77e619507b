"""Test functions on bit strings, all maximised."""

from functools import cached_property
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from islands.arrays import Array, Floats, Indices
from islands.catalogue import Count, Whole
from islands.compiled.kernels import kernel
from islands.errors import InputError
from islands.search.problem import BaseProblem
from islands.search.scores import FITNESS
from islands.spaces import Binary, Size

_MOST_SQUARED_BITS = 26  # the square then fits exactly in a float's 53 bits
_MOST_NK_ENTRIES = 2**26  # counted as size * 2**k; the tables then take 1 GB


class _Bits(BaseProblem):
    """A function of bits.

    Attributes:
        size: The number of bits.
    """

    size: Size = 100

    @cached_property
    def space(self) -> Binary:
        return Binary(self.size)

    @property
    def signs(self) -> tuple[int, ...]:
        return (-1,)


class OneMax(_Bits, kind="onemax"):
    """The number of ones."""

    @staticmethod
    @kernel
    def fitness(data: Any, genomes: Array, rows: Indices, scores: Floats) -> None:
        for row in rows:
            ones = np.uint32(0)  # a vector register holds twice as many 32-bit sums as 64-bit
            for j in range(genomes.shape[1]):
                ones = np.uint32(ones + genomes[row, j])
            scores[row, FITNESS] = ones


class Square(_Bits, kind="square"):
    """The square of the number that the bits spell, the highest bit first."""

    size: Annotated[int, Field(ge=1, le=_MOST_SQUARED_BITS)] = 5

    @staticmethod
    @kernel
    def fitness(data: Any, genomes: Array, rows: Indices, scores: Floats) -> None:
        for row in rows:
            number = 0
            for bit in genomes[row]:
                number = 2 * number + bit
            scores[row, FITNESS] = number * number


class Trap(_Bits, kind="trap"):
    """Deceptive blocks.

    One of all ones scores `order`. Any other, with u ones, scores `order` - 1 - u.

    Attributes:
        order: The bits in a block.
    """

    order: Count = 5

    def check(self) -> None:
        if self.size % self.order:
            raise InputError(f"{self.size} bits do not make whole blocks of {self.order}", "size")

    @cached_property
    def data(self) -> int:
        return self.order

    @staticmethod
    @kernel
    def fitness(order: int, genomes: Array, rows: Indices, scores: Floats) -> None:
        for row in rows:
            total = 0
            for start in range(0, genomes.shape[1], order):
                ones = 0
                for j in range(start, start + order):
                    ones += genomes[row, j]
                total += order if ones == order else order - 1 - ones
            scores[row, FITNESS] = total


class NK(_Bits, kind="nk"):
    """Kauffman's NK landscape on a ring.

    Each bit and its neighbours pick a number from that bit's table. The fitness is their mean.

    Attributes:
        k: How many of the following bits are a bit's neighbours.
        seed: Draws the tables.
    """

    k: Annotated[int, Field(ge=0, le=20)] = 4
    seed: Whole = 0

    def check(self) -> None:
        if self.k >= self.size or self.size * 2**self.k > _MOST_NK_ENTRIES:
            raise InputError("must be below size, with size * 2**k at most 2**26", "k")

    @cached_property
    def data(self) -> Floats:
        return np.random.default_rng(self.seed).random((self.size, 2 ** (self.k + 1)))

    @staticmethod
    @kernel
    def fitness(tables: Floats, genomes: Array, rows: Indices, scores: Floats) -> None:
        """Slides a window of k + 1 bits round the ring. As a number, it indexes a table."""
        size = len(tables)
        mask = tables.shape[1] - 1
        k = int(np.log2(tables.shape[1])) - 1
        for row in rows:
            window = 0
            total = 0.0
            for j in range(size + k):
                bit = genomes[row, j if j < size else j - size]
                window = (2 * window + bit) & mask
                if j >= k:  # the window is full
                    total += tables[j - k, window]
            scores[row, FITNESS] = total / size

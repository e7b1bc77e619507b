"""Crossovers that exchange genes between two strings."""

from collections.abc import Sequence
from typing import Annotated

import numpy as np
from pydantic import Field

from islands.arrays import Array, Floats, Stream
from islands.catalogue import Count, Probability
from islands.compiled.kernels import kernel
from islands.compiled.random import distinct, fill_bits
from islands.operators.base import STRINGS, Crossover
from islands.search.problem import BaseProblem

_BYTE_VALUES = 256  # uniform crossover spends one random byte on each gene
_BLOCK_WORDS = 512  # 4 KiB of random bytes at a time, which stay in the L1 cache


class NoCrossover(Crossover, kind="none"):
    """Children start as copies of their parents."""

    @staticmethod
    @kernel
    def apply(
        mothers: Array, fathers: Array, settings: Floats, bounds: Floats, rng: Stream
    ) -> None:
        pass


class NPoint(Crossover, kind="n_point"):
    """Cuts both parents at some places, and exchanges every other piece.

    Attributes:
        points: The number of cuts.
    """

    fits = STRINGS
    points: Count = 3

    def settings(self, problem: BaseProblem, generation: int) -> Sequence[float]:
        return (min(self.points, problem.space.genes - 1),)

    @staticmethod
    @kernel
    def apply(
        mothers: Array, fathers: Array, settings: Floats, bounds: Floats, rng: Stream
    ) -> None:
        size = mothers.shape[1]
        cuts = np.empty(int(settings[0]), np.int64)  # each lies after the gene of that number
        for pair in range(len(mothers)):
            distinct(cuts, size - 1, rng)
            for k in range(1, cuts.size):  # insertion sort, which is the quickest for a handful
                while k and cuts[k - 1] > cuts[k]:
                    cuts[k - 1], cuts[k] = cuts[k], cuts[k - 1]
                    k -= 1
            for k in range(0, cuts.size, 2):
                start = cuts[k] + 1
                end = cuts[k + 1] + 1 if k + 1 < cuts.size else size
                for j in range(np.uint64(start), np.uint64(end)):
                    mothers[pair, j], fathers[pair, j] = fathers[pair, j], mothers[pair, j]


class OnePoint(NPoint, kind="one_point"):
    """Exchanges the tails after one cut."""

    points: Annotated[int, Field(ge=1, le=1)] = 1


class TwoPoint(NPoint, kind="two_point"):
    """Exchanges the piece between two cuts."""

    points: Annotated[int, Field(ge=2, le=2)] = 2


class Uniform(Crossover, kind="uniform"):
    """Exchanges each gene by chance.

    Attributes:
        swap: That chance, which is rounded to a multiple of 1/256.
    """

    fits = STRINGS
    swap: Probability = 0.5

    def settings(self, problem: BaseProblem, generation: int) -> Sequence[float]:
        return (round(self.swap * _BYTE_VALUES),)

    @staticmethod
    @kernel
    def apply(
        mothers: Array, fathers: Array, settings: Floats, bounds: Floats, rng: Stream
    ) -> None:
        """Takes all the rows as one long string, and has no branch, so that the loop vectorises."""
        swapping_values = settings[0]
        if not swapping_values:
            return
        highest_swapping = np.uint8(swapping_values - 1)
        words = np.empty(_BLOCK_WORDS, np.uint64)
        draws = words.view(np.uint8)
        for start in range(0, mothers.size, draws.size):
            first = mothers.reshape(-1)[start : start + draws.size]
            second = fathers.reshape(-1)[start : start + draws.size]
            fill_bits(words[: (first.size + 7) // 8], rng)
            for k in range(first.size):
                x, y = first[k], second[k]
                is_swapped = draws[k] <= highest_swapping
                first[k] = y if is_swapped else x
                second[k] = x if is_swapped else y

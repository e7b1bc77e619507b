"""Sets of a fixed size."""

from functools import cached_property
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from islands.arrays import Array, Floats
from islands.catalogue import Count
from islands.errors import InputError
from islands.spaces.base import Space
from islands.spaces.bounds import CATEGORY, Size, bounds_table

_MOST_ITEMS = 2**31 - 1  # genes are int32


class Subset(Space, kind="subset"):
    """Some different numbers from 0 up, in rising order.

    Attributes:
        size: How many are chosen.
        of: How many there are to choose from.
    """

    nature = "subset"
    dtype = np.int32
    usual_crossover = "deal"
    usual_mutation = "exchange"
    usual_setup = "orders"

    size: Size
    of: Annotated[Count, Field(le=_MOST_ITEMS)]

    @cached_property
    def bounds(self) -> Floats:
        if self.size > self.of:
            raise InputError(f"cannot choose {self.size} different items of {self.of}", "size")
        return bounds_table(self.size, 0, self.of - 1, CATEGORY)

    def from_unit(self, points: Floats) -> Array:
        """By Floyd's sampling, whose cost does not grow with `of`.

        Each draw is from a range that is one longer than the last. An item that is already taken
        gives way to the top of the range, which cannot be.
        """
        tops = np.arange(self.of - self.size, self.of)
        draws = np.minimum(points * (tops + 1), tops).astype(np.int64)
        genomes = np.empty(points.shape, np.int32)
        for genome, row in zip(genomes, draws, strict=True):
            chosen: set[int] = set()
            for drawn, top in zip(row.tolist(), tops.tolist(), strict=True):
                chosen.add(top if drawn in chosen else drawn)
            genome[:] = sorted(chosen)
        return genomes

    def near(self, genomes: Array, spread: float, generator: np.random.Generator) -> Array:
        """Each item gives way with the chance `spread` to a random one, unless that is taken."""
        neighbours = genomes.copy()
        for row, place in np.argwhere(generator.random(genomes.shape) < spread):
            item = generator.integers(self.of)
            if item not in neighbours[row]:
                neighbours[row, place] = item
        return np.sort(neighbours, axis=1)

    def numbers(self, presented: Any) -> Floats:
        """A user's subset may be in any order, or a `set`."""
        return np.sort(super().numbers([list(subset) for subset in presented]))

    def admit(self, genes: Array) -> Array:
        """Sorted, so that equal sets are one genome."""
        subsets = np.sort(super().admit(genes), axis=1)
        if (subsets[:, 1:] == subsets[:, :-1]).any():
            raise InputError(f"a genome is not {self.size} different numbers below {self.of}")
        return subsets

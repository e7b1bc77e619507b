"""Orders of things."""

from functools import cached_property
from typing import Any

import numpy as np

from islands.arrays import Array, Floats
from islands.errors import InputError
from islands.spaces.base import Space
from islands.spaces.bounds import CATEGORY, Size, bounds_table


class Permutation(Space, kind="permutation"):
    """The numbers from 0 up, each once, in any order.

    Attributes:
        size: How many.
    """

    nature = "permutation"
    dtype = np.int32
    # These two keep most items in their positions.
    usual_crossover = "pmx"
    usual_mutation = "swap"
    usual_setup = "orders"

    size: Size

    @cached_property
    def bounds(self) -> Floats:
        return bounds_table(self.size, 0, self.size - 1, CATEGORY)

    def usual_operators(self, cyclic: bool = False) -> tuple[Any, Any]:
        if cyclic:  # in a tour it is the neighbours that matter, which these two mostly keep
            return "order", "inversion"
        return super().usual_operators()

    def random(self, count: int, generator: np.random.Generator) -> Array:
        in_order = np.tile(np.arange(self.size, dtype=np.int32), (count, 1))
        return generator.permuted(in_order, axis=1)

    def near(self, genomes: Array, spread: float, generator: np.random.Generator) -> Array:
        """Each item is chosen with the chance `spread`, and those are shuffled among themselves."""
        neighbours = genomes.copy()
        for order in neighbours:
            places = np.flatnonzero(generator.random(self.size) < spread)
            order[places] = generator.permutation(order[places])
        return neighbours

    def from_unit(self, points: Floats) -> Array:
        return np.argsort(points, axis=1).astype(np.int32)

    def admit(self, genes: Array) -> Array:
        if (np.sort(genes, axis=1) != np.arange(self.size)).any():
            raise InputError(f"a genome is not a permutation of 0 to {self.size - 1}")
        return np.ascontiguousarray(genes, np.int32)

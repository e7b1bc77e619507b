"""The quadratic assignment problem."""

from functools import cached_property
from typing import Annotated, Any, NamedTuple

import numpy as np
from pydantic import Field

from islands.arrays import Array, Floats, Indices
from islands.catalogue import Whole
from islands.compiled.kernels import kernel
from islands.problems.reading.instance import FileProblem
from islands.problems.reading.text import Text
from islands.search.problem import Budget
from islands.search.scores import FITNESS
from islands.spaces import Permutation

_USUAL_SIZE = 20  # of a random instance


class Matrices(NamedTuple):
    """The flows and the distances, in either order, as in QAPLIB."""

    a: Floats
    b: Floats


def read_qaplib(text: Text) -> Matrices:
    """The file has the size, then both matrices row by row."""
    numbers = text.numbers(text.lines)
    size = text.count(numbers[0], "facilities", text.lines[0][0])
    entries = numbers[1:]
    needed = 2 * size * size
    if len(entries) != needed:
        raise text.error(
            f"has {len(entries)} numbers, but two matrices of size {size} need {needed}"
        )
    return Matrices(*entries.reshape(2, size, size))


def _random_matrices(size: int, seed: int) -> Matrices:
    """Symmetric, with whole numbers below 100 and zeros on the diagonal."""
    entries = np.random.default_rng(seed).integers(100, size=(2, size, size))
    upper = np.triu(entries, 1)
    return Matrices(*(upper + upper.swapaxes(1, 2)).astype(float, order="C"))


class QAP(FileProblem, kind="qap"):
    """The permutation p with the least sum of a[i, j] * b[p[i], p[j]].

    The matrices come from a QAPLIB file, or are random.

    Attributes:
        size: That of random matrices.
        seed: Draws them.
    """

    size: Annotated[int, Field(ge=2, le=5000)] | None = None
    seed: Whole = 0

    def check(self) -> None:
        self.one_source("size")

    @cached_property
    def data(self) -> Matrices:
        if self.path:
            return read_qaplib(Text(self.path))
        return _random_matrices(self.size or _USUAL_SIZE, self.seed)

    @cached_property
    def space(self) -> Permutation:
        return Permutation(len(self.data.a))

    def description(self) -> str:
        return f"{self.space.size:,} facilities"

    def setup(self, budget: Budget) -> dict[str, Any]:
        """Short tabu searches from distant children, on islands that restart when they stall."""
        size = self.space.size
        algorithm = {
            "kind": "ga",
            "population": budget.population(16),  # few, since each child costs a whole search
            "unique": True,
            "restart": 30,
            "selection": "random",  # replacement alone favours the better, which keeps variety
            "crossover": {"kind": "cycle", "rate": 1},  # each item stays where a parent had it
            # Enough swaps that the search does not just lead back to a parent.
            "mutation": {"kind": "swap", "times": max(size // 5, 1)},
            "local_search": {"kind": "swap", "patience": size},
        }
        return {
            "algorithm": algorithm,
            "migration": {"topology": "none"},  # or a restarted island would return to the old best
            "stop": {"stall": 100},  # which allows three restarts
        }

    @staticmethod
    @kernel(reorder=True)
    def fitness(matrices: Matrices, genomes: Array, rows: Indices, scores: Floats) -> None:
        """Unsigned indices spare Numba's check for negative ones."""
        a, b = matrices
        for row in rows:
            total = 0.0
            for i in range(len(a)):
                for j in range(len(a)):
                    total += a[i, j] * b[np.uint64(genomes[row, i]), np.uint64(genomes[row, j])]
            scores[row, FITNESS] = total

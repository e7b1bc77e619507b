"""The mean distance between two members, from 0 for clones to 1."""

from collections.abc import Callable

import numpy as np

from islands.arrays import Array, Floats
from islands.compiled.kernels import helper, kernel
from islands.search.problem import BaseProblem
from islands.spaces import Mixed, Space, Subset
from islands.spaces.bounds import CATEGORY, HIGH, LOW, NATURE

Diversity = Callable[[Array, Floats], float]  # of genomes within bounds

# It is estimated from this many pairs of neighbouring rows, to cost little beside a generation.
_PAIRS = 32
_PAIRS_OF_TOURS = 8


def diversity_kernel(problem: BaseProblem) -> Diversity:
    if problem.cyclic:
        return _edge_diversity
    return _diversity_in(problem.space)


def _diversity_in(space: Space) -> Diversity:
    if isinstance(space, Mixed) and space.nature == "composite":
        return _block_diversity(space)
    if isinstance(space, Subset):
        return _subset_diversity
    if space.dtype is np.float64:
        return _number_diversity
    return _symbol_diversity


def _block_diversity(space: Mixed) -> Diversity:
    """The mean of the blocks' own diversities, weighted by their numbers of genes."""
    blocks = [(block, _diversity_in(block.space)) for block in space.blocks()]

    def diversity(genomes: Array, bounds: Floats) -> float:
        total = 0.0
        for block, measure in blocks:
            own: Array = np.ascontiguousarray(genomes[:, block.genes], block.space.dtype)
            total += len(block.genes) * measure(own, block.space.bounds)
        return total / space.genes

    return diversity


@helper
def _first_of(pair: int, pairs: int, genomes: Array) -> int:
    """The pairs are neighbouring rows, spread evenly over the population."""
    return pair * (len(genomes) - 1) // pairs


@kernel(reorder=True)
def _number_diversity(genomes: Array, bounds: Floats) -> float:
    """Each gene's difference, as a share of its range. Two different options are 1 apart."""
    pairs = min(_PAIRS, len(genomes) - 1)
    size = genomes.shape[1]
    scale = np.empty(size)
    for j in range(size):
        span = bounds[HIGH, j] - bounds[LOW, j]
        scale[j] = 1.0 if bounds[NATURE, j] == CATEGORY or span < 1e-300 else 1 / span
    total = 0.0
    for pair in range(pairs):
        i = _first_of(pair, pairs, genomes)
        for j in range(size):
            distance = abs(genomes[i, j] - genomes[i + 1, j]) * scale[j]
            total += distance if distance < 1.0 else 1.0
    return total / max(pairs * size, 1)


@kernel
def _symbol_diversity(genomes: Array, bounds: Floats) -> float:
    """The share of genes that differ."""
    pairs = min(_PAIRS, len(genomes) - 1)
    size = genomes.shape[1]
    total = 0
    for pair in range(pairs):
        i = _first_of(pair, pairs, genomes)
        for j in range(size):
            total += genomes[i, j] != genomes[i + 1, j]
    return total / max(pairs * size, 1)


@kernel
def _subset_diversity(genomes: Array, bounds: Floats) -> float:
    """The share of one subset's items that the other lacks. Both are sorted."""
    pairs = min(_PAIRS, len(genomes) - 1)
    size = genomes.shape[1]
    total = 0
    for pair in range(pairs):
        i = _first_of(pair, pairs, genomes)
        k = 0
        for item in genomes[i]:
            while k < size - 1 and genomes[i + 1, k] < item:
                k += 1
            total += genomes[i + 1, k] != item
    return total / max(pairs * size, 1)


@kernel
def _edge_diversity(genomes: Array, bounds: Floats) -> float:
    """The share of one cycle's edges that the other has in neither direction."""
    pairs = min(_PAIRS_OF_TOURS, len(genomes) - 1)
    size = genomes.shape[1]
    following = np.empty(size, np.int32)
    total = 0
    for pair in range(pairs):
        i = _first_of(pair, pairs, genomes)
        for j in range(size):
            following[genomes[i, j - 1]] = genomes[i, j]
        for j in range(size):
            start = genomes[i + 1, j - 1]
            end = genomes[i + 1, j]
            total += (following[start] != end) & (following[end] != start)
    return total / max(pairs * size, 1)

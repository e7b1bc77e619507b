"""What the built-in mutations share: the choice of the genes to strike."""

from collections.abc import Sequence

import numpy as np

from islands.arrays import Array, Floats, Indices, Stream
from islands.catalogue import Count, Given, setting
from islands.compiled.kernels import helper, kernel
from islands.compiled.random import distinct, fill_bits, uniform
from islands.compiled.series import i32, log2, unit
from islands.errors import InputError
from islands.operators.base import ORDERS, Mutation
from islands.operators.schedules import Rate, RateForm, rate_at
from islands.search.problem import BaseProblem
from islands.spaces import Space

# The places in a kernel's `settings`. A mutation's own numbers start at STRENGTH.
RATE, GENE_RATE, TIMES, STRENGTH = range(4)

# The list of sites has room for this many more than are expected, which chance all but never fills.
_SPARE_DEVIATIONS = 12
_SPARE_SITES = 40  # where so few are expected that their count is far from normal

# Gaps are drawn a block at a time. A small block wastes less where few are needed.
_SMALL_BLOCK = 32
_LARGE_BLOCK = 128
_LONGEST_GAP = 2.0**52  # beyond any batch, but no overflow for an int64


class GeneMutation(Mutation):
    """A mutation that strikes single genes.

    Attributes:
        gene_rate: The chance that a gene is struck, or a schedule. By default 1 / genes.
        times: Or exactly how many are struck. By default 1 in a permutation.
    """

    gene_rate: Given[Rate | None, RateForm] = setting(None)
    times: Count | None = None

    def check(self) -> None:
        if self.gene_rate is not None and self.times is not None:
            raise InputError("give gene_rate or times, not both")

    def strength(self, space: Space) -> Sequence[float]:
        """Its own numbers, which its kernel finds from `settings[STRENGTH]` on."""
        return ()

    def settings(self, problem: BaseProblem, generation: int) -> Sequence[float]:
        space = problem.space
        times = self.times or 0
        if self.gene_rate is None:
            gene_rate = 1 / space.genes
            if not times and space.nature in ORDERS:
                times = 1
        else:
            gene_rate = rate_at(self.gene_rate, generation)
        if times > space.genes:
            raise InputError(f"is {times}, but a genome has only {space.genes} genes", "times")
        return self._rate_in(generation), gene_rate, times, *self.strength(space)


@kernel
def sites(genomes: Array, settings: Floats, rng: Stream) -> tuple[Indices, Indices]:
    """The row and the gene of each site to strike. The rows are in rising order."""
    count, size = genomes.shape
    times = int(settings[TIMES])
    gene_rate = settings[GENE_RATE]
    expected = count * size * gene_rate
    if times:
        room = count * times
    else:
        room = int(expected + _SPARE_DEVIATIONS * np.sqrt(expected)) + _SPARE_SITES
        room = min(count * size, room)
    rows = np.empty(room, np.int64)
    genes = np.empty(room, np.int64)

    filled = 0
    if times:
        chosen = np.empty(times, np.int64)
        filled = _fill_equally(rows, genes, count, size, chosen, rng)
    elif gene_rate > 0:
        block = _SMALL_BLOCK if expected < _SMALL_BLOCK else _LARGE_BLOCK
        words = np.empty(block // 2, np.uint64)
        gaps = np.empty(block, np.int64)
        filled = _fill_by_chance(rows, genes, count, size, gene_rate, words, gaps, rng)
    if settings[RATE] < 1:
        filled = _keep_some_rows(rows, genes, filled, settings[RATE], rng)
    return rows[:filled], genes[:filled]


@helper
def _fill_equally(
    rows: Indices, genes: Indices, count: int, size: int, chosen: Indices, rng: Stream
) -> int:
    """Lists `chosen.size` different genes of each row, and returns the length of the list."""
    filled = 0
    for row in range(count):
        distinct(chosen, size, rng)
        for gene in chosen:
            rows[filled], genes[filled] = row, gene
            filled += 1
    return filled


@helper
def _fill_by_chance(
    rows: Indices,
    genes: Indices,
    count: int,
    size: int,
    gene_rate: float,
    words: Stream,
    gaps: Indices,
    rng: Stream,
) -> int:
    """Lists each gene of `count` rows with the chance `gene_rate`, and returns the list's length.

    With the rows laid end to end, the gaps between struck genes are geometric. Drawing the gaps
    makes the cost follow the number of mutations, not the number of genes. `words` and `gaps` are
    scratch space for one block.
    """
    draws = words.view(i32)
    scale = np.log(2) / np.log1p(-gene_rate)
    inverse_size = 1 / size  # a multiplication is quicker than a division
    place = -1
    filled = 0
    while place < count * size:
        fill_bits(words, rng)
        for k in range(gaps.size):
            gap = log2(unit(draws[k])) * scale
            gaps[k] = 1 + int(gap if gap < _LONGEST_GAP else _LONGEST_GAP)
        for k in range(gaps.size):
            place += gaps[k]
            if place >= count * size or filled == rows.size:
                break
            row = int((place + 0.5) * inverse_size)
            rows[np.uint64(filled)] = row
            genes[np.uint64(filled)] = place - row * size
            filled += 1
    return filled


@helper
def _keep_some_rows(rows: Indices, genes: Indices, filled: int, rate: float, rng: Stream) -> int:
    """Keeps all the sites of a row with the chance `rate`, and returns how many are left."""
    kept = 0
    row = -1
    is_kept = False
    for k in range(filled):
        if rows[k] != row:
            row = rows[k]
            is_kept = uniform(rng) < rate
        rows[kept], genes[kept] = row, genes[k]
        kept += is_kept  # a site that is not kept is overwritten by the next
    return kept

"""Problems on bits with known optima, whose linked bits lie scattered over the genome.

It does not import `islands`, since `gomea` needs an older Python. As a script, it prints the
evaluations that `gomea` takes: `python linked_bits.py FAMILY BITS SEED OPTIMUM BUDGET`.
"""

import math
import sys
from typing import NamedTuple

import numba
import numpy as np

TRAP_ORDER = 5
NK_NEIGHBOURS = 4
CLAUSES_A_BIT = 4.27  # where random 3-SAT is hardest
GRID_WIDTHS = {100: 10, 200: 10, 400: 16}  # the exact optimum takes twice as long for each column


class Terms(NamedTuple):
    """A sum to maximise. Each term reads a few bits as a number, and looks that up in its table."""

    bits: np.ndarray
    tables: np.ndarray


def traps(size, rng):
    ones = np.bitwise_count(np.arange(2**TRAP_ORDER)).astype(int)
    table = np.where(ones == TRAP_ORDER, TRAP_ORDER, TRAP_ORDER - 1 - ones)
    blocks = np.arange(size).reshape(-1, TRAP_ORDER)
    return Terms(blocks, np.tile(table, (len(blocks), 1)))


def nk(size, rng):
    """Each bit is linked with the next few on a ring."""
    windows = (np.arange(size)[:, None] + np.arange(NK_NEIGHBOURS + 1)) % size
    return Terms(windows, rng.integers(1_000_000, size=(size, 2 ** (NK_NEIGHBOURS + 1))))


def spin_glass(size, rng):
    """A grid with open edges, and couplings of 1 or -1."""
    grid = np.arange(size).reshape(-1, GRID_WIDTHS[size])
    across = np.stack([grid[:, :-1].ravel(), grid[:, 1:].ravel()], axis=1)
    down = np.stack([grid[:-1].ravel(), grid[1:].ravel()], axis=1)
    pairs = np.concatenate([across, down])
    return Terms(pairs, rng.choice([-1, 1], (len(pairs), 1)) * np.array([1, -1, -1, 1]))


def max_cut(size, rng):
    """Of the same grid, with edges of unequal weights and either sign."""
    pairs, signs = spin_glass(size, rng)
    return Terms(pairs, (signs - signs[:, :1]) * rng.integers(1, 6, (len(pairs), 1)))


def max_sat(size, rng):
    """Random clauses of three bits, all of which one hidden genome satisfies."""
    count = round(CLAUSES_A_BIT * size)
    clauses = np.array([rng.choice(size, 3, replace=False) for _ in range(count)])
    hidden = rng.integers(2, size=size)[clauses] @ [4, 2, 1]
    tables = np.ones((count, 8), int)
    tables[np.arange(count), hidden ^ rng.integers(1, 8, count)] = 0
    return Terms(clauses, tables)


FAMILIES = {family.__name__: family for family in (traps, nk, spin_glass, max_sat, max_cut)}


def instance(family, size, seed):
    """With its bits shuffled, and half of them inverted."""
    rng = np.random.default_rng(seed)
    bits, tables = FAMILIES[family](size, rng)
    inverted = rng.integers(2, size=size)[bits] @ 2 ** np.arange(bits.shape[1])[::-1]
    columns = np.arange(tables.shape[1]) ^ inverted[:, None]
    return Terms(rng.permutation(size)[bits], np.take_along_axis(tables, columns, axis=1))


def optimum(family, size, seed):
    """Exact, by dynamic programming over the bits in their unshuffled order."""
    bits, tables = FAMILIES[family](size, np.random.default_rng(seed))
    if family in ("traps", "max_sat"):  # every term can be at its best at once
        return int(tables.max(axis=1).sum())

    completed_at = bits.max(axis=1)
    needed_until = [completed_at[(bits == bit).any(axis=1)].max() for bit in range(size)]
    whole = np.min_scalar_type(-2 * np.abs(tables).max(axis=1).sum())
    best = np.zeros((), whole)  # with an axis for each open bit
    open_bits = []
    for bit in range(size):
        open_bits.insert(0, bit)
        gain = np.zeros([2] + [1] * best.ndim, whole)
        values = dict(zip(open_bits, np.indices([2] * len(open_bits), sparse=True), strict=True))
        for term in np.flatnonzero(completed_at == bit):
            table = tables[term].astype(whole).reshape([2] * bits.shape[1])
            gain = gain + table[tuple(values[each] for each in bits[term])]
        best = best + gain
        for closed in [each for each in open_bits if needed_until[each] == bit]:
            best = np.maximum(*np.moveaxis(best, open_bits.index(closed), 0))
            open_bits.remove(closed)
    return int(best)


@numba.njit(cache=True)
def total(genome, bits, tables):
    value = 0
    for term in range(len(bits)):
        number = 0
        for place in range(bits.shape[1]):
            number = 2 * number + genome[bits[term, place]]
        value += tables[term, number]
    return value


@numba.njit(cache=True)
def totals(genomes, bits, tables):
    return np.array([total(genome, bits, tables) for genome in genomes])


def evaluations_of_gomea(family, size, seed, target, budget):
    """Until it first meets the target, with its defaults and a learned linkage tree."""
    import gomea

    bits, tables = instance(family, size, seed)
    values = []

    class Fitness(gomea.fitness.BBOFitnessFunctionDiscrete):
        def objective_function(self, objective, genome):
            values.append(total(genome, bits, tables))
            return values[-1]

    # These need names, since `gomea` does not keep them alive.
    fitness = Fitness(size, value_to_reach=target)
    tree = gomea.linkage.LinkageTree()
    gomea.DiscreteGOMEA(
        fitness=fitness, linkage_model=tree, max_number_of_evaluations=budget, random_seed=seed
    ).run()
    return values.index(target) + 1 if target in values[:budget] else math.inf


if __name__ == "__main__":
    print(evaluations_of_gomea(sys.argv[1], *map(int, sys.argv[2:])))

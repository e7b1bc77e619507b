"""Crossovers that make new numbers from the parents' numbers.

Blend and SBX take all the rows as one long string, a tile of `bounds` at a time, so that their
loops vectorise however short a genome is.
"""

from collections.abc import Sequence

import numpy as np

from islands.arrays import Array, Floats, Stream
from islands.catalogue import NonNegative, Positive, Probability
from islands.compiled.kernels import helper, kernel
from islands.compiled.random import below, fill_bits, other_than, uniform
from islands.compiled.series import f32, i32, power, unit
from islands.operators.base import NUMBERS, Crossover, clip, confine
from islands.search.problem import BaseProblem
from islands.spaces.bounds import CATEGORY, CONTINUOUS, HIGH, LOW, NATURE

# SBX takes a gene's spread from the lowest 24 bits of a draw, and three coin tosses from the next.
_NARROWS = 1 << 24
_EXCHANGES = 1 << 25
_TAKES_PART = 1 << 26
_SBX_BLOCK = 32  # draws come in whole blocks, which leave no remainder for a scalar loop


@helper
def _move(a: Array, b: Array, k: int, toward_b: float, toward_a: float, bounds: Floats) -> None:
    """Moves a[k] and b[k] by shares of the way to each other. A category goes all or none of it."""
    x, y = a[k], b[k]
    if bounds[NATURE, k] == CATEGORY:
        toward_b = 1.0 if toward_b > 0.5 else 0.0
        toward_a = 1.0 if toward_a > 0.5 else 0.0
    new_x = confine(x + toward_b * (y - x), bounds, k)
    new_y = confine(y + toward_a * (x - y), bounds, k)
    a[k], b[k] = new_x, new_y


class Arithmetic(Crossover, kind="arithmetic"):
    """Two mirrored points on the line between the parents, at a random weight."""

    fits = NUMBERS

    @staticmethod
    @kernel
    def apply(
        mothers: Array, fathers: Array, settings: Floats, bounds: Floats, rng: Stream
    ) -> None:
        for pair in range(len(mothers)):
            a, b = mothers[pair], fathers[pair]
            weight = uniform(rng)
            for k in range(a.size):
                _move(a, b, k, weight, weight, bounds)


class Blend(Crossover, kind="blend"):
    """BLX: each gene is uniform over the parents' interval, widened each way.

    Attributes:
        alpha: By how much, as a share of its length.
    """

    fits = NUMBERS
    alpha: NonNegative = 0.5

    def settings(self, problem: BaseProblem, generation: int) -> Sequence[float]:
        return (self.alpha,)

    @staticmethod
    @kernel
    def apply(
        mothers: Array, fathers: Array, settings: Floats, bounds: Floats, rng: Stream
    ) -> None:
        alpha = settings[0]
        tile = bounds.shape[1]
        words = np.empty(min(tile, mothers.size), np.uint64)
        draws = words.view(np.uint32)  # two for each gene, one for each child
        scale = (1 + 2 * alpha) * 2.0**-32  # from a draw to the widened interval
        for start in range(0, mothers.size, tile):
            a = mothers.reshape(-1)[start : start + tile]
            b = fathers.reshape(-1)[start : start + tile]
            fill_bits(words, rng)
            for k in range(a.size):
                toward_b = draws[2 * k] * scale - alpha
                toward_a = draws[2 * k + 1] * scale - alpha
                _move(a, b, k, toward_b, toward_a, bounds)


class Differential(Crossover, kind="differential"):
    """The step of differential evolution.

    Each child takes genes from its other parent, moved by the difference between two random parents
    of the same batch. A category is taken unmoved. A step past a bound goes halfway to it, or
    members would pile up there.

    Attributes:
        scale: A factor on the difference.
        gene_rate: The chance of each gene, beyond the one that is always taken.
    """

    fits = NUMBERS
    scale: Positive = 0.5
    gene_rate: Probability = 0.1

    def settings(self, problem: BaseProblem, generation: int) -> Sequence[float]:
        return (self.scale, self.gene_rate)

    @staticmethod
    @kernel
    def apply(
        mothers: Array, fathers: Array, settings: Floats, bounds: Floats, rng: Stream
    ) -> None:
        scale = settings[0]
        gene_rate = settings[1]
        pairs, genes = mothers.shape
        parents = np.concatenate((mothers, fathers))
        for row in range(len(parents)):
            child = mothers[row] if row < pairs else fathers[row - pairs]
            mate = parents[(row + pairs) % len(parents)]
            head = below(len(parents), rng)
            tail = other_than(head, len(parents), rng)
            sure_gene = below(genes, rng)
            for k in range(genes):
                if k != sure_gene and uniform(rng) >= gene_rate:
                    continue
                step = scale * (parents[head, k] - parents[tail, k])
                if bounds[NATURE, k] == CATEGORY:
                    step = 0.0
                value = mate[k] + step
                if not bounds[LOW, k] <= value <= bounds[HIGH, k]:
                    value = mate[k] / 2 + confine(value, bounds, k) / 2
                child[k] = confine(value, bounds, k)


class SimulatedBinary(Crossover, kind="sbx"):
    """Simulated binary crossover (Deb and Agrawal, 1995) on half of the genes.

    As in NSGA-II, the two new values change places half of the time. Unlike there, the spread does
    not shrink near a bound: a value beyond it is cut off.

    Attributes:
        eta: A larger one keeps the children nearer to their parents.
    """

    fits = NUMBERS
    eta: NonNegative = 15.0

    def settings(self, problem: BaseProblem, generation: int) -> Sequence[float]:
        return (1 / (self.eta + 1),)

    @staticmethod
    @kernel
    def apply(
        mothers: Array, fathers: Array, settings: Floats, bounds: Floats, rng: Stream
    ) -> None:
        """Each draw moves a gene in one tile or the next, so none of the costly powers is lost."""
        exponent = f32(settings[0])
        tile = bounds.shape[1]
        blocks = (min(tile, mothers.size) + _SBX_BLOCK - 1) // _SBX_BLOCK
        shares = np.empty((2, blocks * _SBX_BLOCK), f32)
        words = np.empty(shares.shape[1] // 2, np.uint64)
        is_continuous = _is_continuous(bounds, mothers.shape[1])
        for start in range(0, mothers.size, tile):
            a = mothers.reshape(-1)[start : start + tile]
            b = fathers.reshape(-1)[start : start + tile]
            turn = start // tile % 2
            if turn == 0:
                fill_bits(words, rng)
                _sbx_shares(words.view(i32), exponent, shares[0], shares[1])
            _move_all(a, b, shares[turn], bounds, is_continuous)


@helper
def _is_continuous(bounds: Floats, genes: int) -> bool:
    others = 0
    for gene in range(genes):
        others += bounds[NATURE, gene] != CONTINUOUS
    return others == 0


@helper
def _move_all(a: Array, b: Array, shares: Array, bounds: Floats, is_continuous: bool) -> None:
    """Without categories and whole numbers, a gene takes half the work."""
    if is_continuous:
        for k in range(a.size):
            x, y = a[k], b[k]
            step = shares[k] * (y - x)
            a[k], b[k] = clip(x + step, bounds, k), clip(y - step, bounds, k)
    else:
        for k in range(a.size):
            share = np.float64(shares[k])
            _move(a, b, k, share, share, bounds)


@kernel(reorder=True)
def _sbx_shares(draws: Array, exponent: np.float32, first: Array, second: Array) -> None:
    """For each draw, the share of the way to the other parent that a gene moves, and 0 for another.

    The spread is the children's distance over the parents', and their midpoint stays where it is.
    """
    for k in range(draws.size):
        draw = draws[k]
        spread = power(unit(draw), exponent if draw & _NARROWS else -exponent)
        side = f32(0.5) if draw & _EXCHANGES else f32(-0.5)
        share = f32(0.5) + side * spread
        first[k] = share if draw & _TAKES_PART else f32(0)
        second[k] = f32(0) if draw & _TAKES_PART else share

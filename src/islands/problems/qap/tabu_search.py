"""Swap search for the QAP, after Taillard (1991), "Robust taboo search for the QAP".

A table holds what each swap of two positions would add to the cost. After a swap, most entries
are mended in constant time, so a step takes n^2 operations and not n^3.

In general a swap's cost has one term from the matrices' rows and one from their columns. Here `a`
and `b` are stacks of matrices, a layer for each term, so that every loop runs along a row.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from islands.arrays import Array, Floats, Indices, Stream
from islands.catalogue import Whole
from islands.compiled.kernels import helper, kernel
from islands.compiled.random import uniform
from islands.compiled.rows import copy_span
from islands.errors import InputError
from islands.operators.base import LocalSearch
from islands.problems.qap.problem import QAP
from islands.search.problem import BaseProblem

_ROUNDING = 1e-12  # a gain below this share of the largest sum of a row's terms may be no gain
_BLOCK = 32  # of entries in the table, which the compiled loop updates with whole vectors


class SwapSearch(LocalSearch, kind="swap"):
    """For the QAP: makes the best swap that is not tabu, again and again.

    A swap is tabu if it undoes recent ones. Unlike in Taillard's robust search, that lasts a random
    time of up to twice the size, mostly short, and no long-unused swap is forced.

    Attributes:
        patience: Swaps without a new best, after which it ends. With none it is plain descent.
    """

    patience: Whole = 0

    def improver(self, problem: BaseProblem) -> Callable[[Array, Stream], None]:
        if not isinstance(problem, QAP):
            raise InputError(f"'{self.kind}' needs the qap problem")
        a, b = map(np.ascontiguousarray, _layers(*problem.data))
        return partial(_tabu_search, a, b, self.patience)


def _layers(a: Floats, b: Floats) -> tuple[Floats, Floats]:
    """If either matrix is symmetric, one layer serves for both the rows and the columns."""
    if np.array_equal(a, a.T):
        return a[None], (b + b.T)[None]
    if np.array_equal(b, b.T):
        return (a + a.T)[None], b[None]
    return np.array([a, a.T]), np.array([b, b.T])


@kernel(reorder=True)
def _tabu_search(a: Floats, unpermuted: Floats, patience: int, genomes: Array, rng: Stream) -> None:
    """Replaces each genome by the best permutation on a walk that starts from it."""
    size = genomes.shape[1]
    b = np.empty_like(unpermuted)  # kept in the order of the current permutation
    costs = np.zeros((size, size))  # of swapping positions u and v, for v < u
    tabu_until = np.empty((size, size), np.int64)  # when an item may return, by position and item
    a_change = np.empty(size)
    b_change = np.empty(size)
    noise = _ROUNDING * np.abs(a).max() * np.abs(unpermuted).max() * size
    for row in range(len(genomes)):
        order = genomes[row].copy()
        tabu_until[:] = 0
        _permute(unpermuted, order, b)
        for u in range(size):
            for v in range(u):
                costs[u, v] = _swap_cost(a, b, u, v)

        above_best = 0.0  # the current cost less the best one
        step = 0
        best_step = 0
        while step - best_step <= patience:
            step += 1
            cost, r, s = _best_allowed_swap(costs, tabu_until, order, step, above_best, noise)
            if r < 0:
                continue
            tabu_until[r, order[r]] = step + _tenure(size, rng)
            tabu_until[s, order[s]] = step + _tenure(size, rng)
            order[r], order[s] = order[s], order[r]
            above_best += cost
            if above_best < -noise:
                above_best = 0.0
                best_step = step
                copy_span(order, 0, genomes, row * size, size)
            _swap_rows_and_columns(b, r, s)
            _update_costs(a, b, r, s, costs, a_change, b_change)


@helper(reorder=True)
def _best_allowed_swap(
    costs: Floats, tabu_until: Indices, order: Array, step: int, above_best: float, noise: float
) -> tuple[float, int, int]:
    """The cost and the two positions, which are -1 if every swap is tabu.

    A swap is tabu if it takes both items back to where they lately were. It is allowed all the
    same if it leads to a new best.
    """
    lowest = np.inf
    r = s = -1
    for u in range(len(order)):
        for v in range(u):
            if costs[u, v] < lowest:
                is_tabu = min(tabu_until[u, order[v]], tabu_until[v, order[u]]) > step
                if not is_tabu or above_best + costs[u, v] < -noise:
                    lowest = costs[u, v]
                    r, s = u, v
    return lowest, r, s


@helper(reorder=True)
def _tenure(size: int, rng: Stream) -> int:
    """The steps until a return is allowed: 2 or more, so that the very next cannot undo a swap."""
    return 2 + int(uniform(rng) ** 2 * 2 * size)


@kernel(reorder=True, borrows=True)
def _swap_cost(a: Floats, b: Floats, r: int, s: int) -> float:
    """What swapping positions r and s adds to the cost, from scratch. `b` is already permuted."""
    total = 0.0
    for layer in range(len(a)):
        for k in range(a.shape[1]):
            total += (a[layer, r, k] - a[layer, s, k]) * (b[layer, s, k] - b[layer, r, k])
        # The sum took the four entries where r and s cross as if only their rows had moved.
        a_corners = a[layer, r, r] + a[layer, s, s] - a[layer, r, s] - a[layer, s, r]
        b_corners = b[layer, r, r] + b[layer, s, s] - b[layer, r, s] - b[layer, s, r]
        total += a_corners * b_corners / 2
    return total


@helper(reorder=True)
def _update_costs(
    a: Floats, b: Floats, r: int, s: int, costs: Floats, a_change: Floats, b_change: Floats
) -> None:
    """Mends the table after positions r and s were swapped. The last two arrays are scratch."""
    size = len(costs)
    for layer in range(len(b)):
        for k in range(size):
            a_change[k] = a[layer, r, k] - a[layer, s, k]
            b_change[k] = b[layer, s, k] - b[layer, r, k]
        for u in range(size):
            own_a = a_change[u]
            own_b = b_change[u]
            # Only v < u is ever read, but running on to a whole block is faster.
            end = min((u + (_BLOCK - 1)) // _BLOCK * _BLOCK, size)
            for v in range(end):
                costs[u, v] += (own_a - a_change[v]) * (own_b - b_change[v])

    # That rule does not hold for the swaps that involve r or s.
    for k in range(size):
        costs[max(k, r), min(k, r)] = _swap_cost(a, b, k, r)
        costs[max(k, s), min(k, s)] = _swap_cost(a, b, k, s)


@helper
def _permute(source: Floats, order: Array, target: Floats) -> None:
    """Puts the rows and the columns of each layer in that order."""
    for layer in range(len(source)):
        for u in range(len(order)):
            for v in range(len(order)):
                target[layer, u, v] = source[layer, order[u], order[v]]


@helper
def _swap_rows_and_columns(b: Floats, r: int, s: int) -> None:
    for layer in range(len(b)):
        for k in range(b.shape[1]):
            b[layer, r, k], b[layer, s, k] = b[layer, s, k], b[layer, r, k]
        for k in range(b.shape[1]):
            b[layer, k, r], b[layer, k, s] = b[layer, k, s], b[layer, k, r]

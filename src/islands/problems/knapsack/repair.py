"""Repair and fill by utility ratio (Chu and Beasley, 1998).

An item's *rank* is its place in the order of utility, the most useful first. The *room* is what a
load leaves of each limit, and is negative where the load is too heavy.
"""

from functools import partial

import numpy as np

from islands.arrays import Array, Floats, Indices, Stream
from islands.catalogue import Whole
from islands.compiled.kernels import helper, kernel
from islands.compiled.random import uniform
from islands.errors import InputError
from islands.operators.base import Improver, LocalSearch
from islands.problems.knapsack.problem import Items, Knapsack
from islands.search.problem import BaseProblem


class RepairAndFill(LocalSearch, kind="repair_and_fill"):
    """For knapsacks: drops the least useful items until the load fits, then adds the most useful.

    Usefulness is value over weight, with several constraints priced by the linear relaxation. If
    weight is an objective, it only drops.

    Attributes:
        exchanges: How many exchanges of two items it then tries, mostly near the edge of the greedy
            load.
    """

    exchanges: Whole = 0

    def improver(self, problem: BaseProblem) -> Improver:
        if not isinstance(problem, Knapsack):
            raise InputError(f"'{self.kind}' needs a knapsack problem")
        items = problem.data
        order = problem.by_utility
        weights = items.weights.T[order].copy()
        fits_greedily = (weights.cumsum(axis=0) <= items.limits).all(axis=1)
        edge = int(fits_greedily.sum())
        fill = not problem.tradeoff
        room = np.empty(items.limits.size)
        candidates = np.empty(order.size + 1, np.int64)
        return partial(_repair, items, order, weights, fill, self.exchanges, edge, room, candidates)


@kernel(reorder=True, borrows=True)
def _repair(
    items: Items,
    order: Indices,
    weights: Floats,
    fill: bool,
    exchanges: int,
    edge: int,
    room: Floats,
    candidates: Indices,
    genomes: Array,
    rng: Stream,
) -> None:
    """`order` has the item of each rank, and `weights` a row for each rank.

    `edge` is the first rank that the greedy load has no room for. `room` and `candidates` are
    scratch space.
    """
    for row in range(len(genomes)):
        genome = genomes[row]
        is_over = _measure_room(items, genome, room)
        if is_over:
            _drop_until_it_fits(order, weights, genome, room)
        if not fill:
            continue
        _add_what_fits(order, weights, genome, room, room.argmin(), candidates)
        for _ in range(exchanges):
            old = _rank_near(edge, order.size, rng)
            new = _rank_near(edge, order.size, rng)
            _exchange_if_better(items.values, order, weights, genome, room, old, new)


@helper(reorder=True)
def _measure_room(items: Items, genome: Array, room: Floats) -> bool:
    """Writes the room, and returns whether the load is over any limit."""
    is_over = False
    for k in range(room.size):
        load = 0.0
        for item in range(genome.size):
            load += items.weights[k, item] if genome[item] else 0.0
        room[k] = items.limits[k] - load
        is_over |= room[k] < 0
    return is_over


@helper(reorder=True)
def _drop_until_it_fits(order: Indices, weights: Floats, genome: Array, room: Floats) -> None:
    is_over = True
    rank = order.size
    while is_over and rank:
        rank -= 1
        item = np.uint64(order[np.uint64(rank)])  # which spares Numba's check for a negative index
        if genome[item]:
            genome[item] = 0
            is_over = False
            for k in range(room.size):
                room[k] += weights[rank, k]
                is_over |= room[k] < 0


@helper(reorder=True)
def _add_what_fits(
    order: Indices, weights: Floats, genome: Array, room: Floats, tightest: int, candidates: Indices
) -> None:
    """Few items fit even the `tightest` constraint, so those are listed first, with no branch."""
    least_room = room[tightest]
    count = 0
    for rank in range(order.size):
        candidates[np.uint64(count)] = rank
        is_left_out = not genome[np.uint64(order[rank])]
        count += is_left_out & (weights[rank, tightest] <= least_room)

    for rank in candidates[:count]:
        fits = True
        for k in range(room.size):
            fits &= weights[rank, k] <= room[k]
        if fits:
            genome[order[rank]] = 1
            for k in range(room.size):
                room[k] -= weights[rank, k]


@helper(reorder=True)
def _exchange_if_better(
    values: Floats, order: Indices, weights: Floats, genome: Array, room: Floats, old: int, new: int
) -> None:
    """Puts the item of rank `new` in place of that of rank `old`, if it fits and is worth more."""
    old_item, new_item = order[old], order[new]
    has_only_the_old = genome[old_item] > genome[new_item]
    if not (has_only_the_old and values[new_item] > values[old_item]):
        return
    fits = True
    for k in range(room.size):
        fits &= weights[new, k] - weights[old, k] <= room[k]
    if fits:
        genome[old_item] = 0
        genome[new_item] = 1
        for k in range(room.size):
            room[k] -= weights[new, k] - weights[old, k]


@helper
def _rank_near(edge: int, size: int, rng: Stream) -> int:
    """A rank on either side of the edge, at a distance that is uniform on a log scale."""
    distance = int(size ** uniform(rng))
    rank = edge - distance if uniform(rng) < 0.5 else edge + distance - 1
    return min(max(rank, 0), size - 1)

"""Crossovers for permutations."""

import numpy as np

from islands.arrays import Array, Floats, Stream
from islands.compiled.kernels import helper, kernel
from islands.compiled.random import below, other_than
from islands.compiled.rows import copy_span
from islands.operators.base import ORDERS, Crossover

u64 = np.uint64  # an unsigned index spares Numba's check for negative ones

_MOST_NEIGHBOURS = 4  # two in each parent
_KEPT, _EXCHANGED = -1, -2  # the fates of a cycle
_EVERY_ROTATION = 12  # a multiple of each possible number of neighbours, so that none is favoured


@helper
def _segment(size: int, rng: Stream) -> tuple[int, int]:
    """Two different cuts, never the two ends."""
    while True:
        first = below(size + 1, rng)
        second = other_than(first, size + 1, rng)
        if abs(first - second) < size or size == 1:
            return min(first, second), max(first, second)


@kernel
def order_child(
    child: Array, donor: Array, start: int, end: int, is_kept: Array, queue: Array
) -> None:
    """Keeps child[start:end], and fills the rest with the other items in the donor's order.

    Both the reading and the filling begin at `end` and wrap round. `is_kept` and `queue` are
    scratch space, and `queue` needs one place more than there are items.
    """
    size = child.size
    is_kept[:] = 0
    for j in range(u64(start), u64(end)):
        is_kept[u64(child[j])] = 1
    count = u64(0)
    for first, last in ((end, size), (0, end)):
        for j in range(u64(first), u64(last)):
            item = donor[j]
            queue[count] = item
            count += u64(is_kept[u64(item)] ^ 1)  # no branch: the next item overwrites a kept one
    copy_span(queue, 0, child, end, size - end)
    copy_span(queue, size - end, child, 0, start)


class Order(Crossover, kind="order"):
    """OX: keeps a segment of one parent, and takes the other items in the order of the other
    parent."""

    fits = ORDERS

    @staticmethod
    @kernel
    def apply(
        mothers: Array, fathers: Array, settings: Floats, bounds: Floats, rng: Stream
    ) -> None:
        size = mothers.shape[1]
        mother = np.empty(size, np.int32)  # as she was, since her row becomes the first child
        queue = np.empty(size + 1, np.int32)
        is_kept = np.empty(size, np.uint8)
        for pair in range(len(mothers)):
            start, end = _segment(size, rng)
            copy_span(mothers, pair * size, mother, 0, size)
            order_child(mothers[pair], fathers[pair], start, end, is_kept, queue)
            order_child(fathers[pair], mother, start, end, is_kept, queue)


@helper
def _locate(items: Array, places: Array) -> None:
    """Writes where each item stands."""
    for j in range(items.size):
        places[u64(items[j])] = j


@kernel
def mapped_child(child: Array, donor: Array, start: int, end: int, places: Array) -> None:
    """Takes donor[start:end], each item changing places with the one that stood there."""
    _locate(child, places)
    for j in range(u64(start), u64(end)):
        incoming, outgoing = donor[j], child[j]
        origin = places[u64(incoming)]
        child[u64(origin)] = outgoing
        places[u64(outgoing)] = origin
        child[j] = incoming


class PartiallyMapped(Crossover, kind="pmx"):
    """PMX: exchanges a segment, and mends the rest by the mapping between the two segments."""

    fits = ORDERS

    @staticmethod
    @kernel
    def apply(
        mothers: Array, fathers: Array, settings: Floats, bounds: Floats, rng: Stream
    ) -> None:
        size = mothers.shape[1]
        mother = np.empty(size, np.int32)  # as she was, since her row becomes the first child
        places = np.empty(size, np.int32)
        for pair in range(len(mothers)):
            start, end = _segment(size, rng)
            copy_span(mothers, pair * size, mother, 0, size)
            mapped_child(mothers[pair], fathers[pair], start, end, places)
            mapped_child(fathers[pair], mother, start, end, places)


class Cycle(Crossover, kind="cycle"):
    """CX: exchanges every second cycle of differing places, so each item stands where a parent had
    it."""

    fits = ORDERS

    @staticmethod
    @kernel
    def apply(
        mothers: Array, fathers: Array, settings: Floats, bounds: Floats, rng: Stream
    ) -> None:
        """A cycle leads from each place to where the mother has the father's item of that place."""
        size = mothers.shape[1]
        places = np.empty(size, np.int32)
        links = np.empty(size, np.int32)  # to the next place, until it is marked with its fate
        for pair in range(len(mothers)):
            mother, father = mothers[pair], fathers[pair]
            _locate(mother, places)
            for j in range(size):
                links[j] = places[np.uint32(father[j])]
            fate = _KEPT
            for start in range(size):
                following = links[start]
                if following < 0 or following == start:
                    continue
                links[start] = fate
                while following != start:
                    place = np.uint32(following)
                    following = links[place]
                    links[place] = fate
                fate = _KEPT + _EXCHANGED - fate
            for j in range(size):
                own, other = mother[j], father[j]
                is_exchanged = links[j] == _EXCHANGED
                mother[j] = other if is_exchanged else own
                father[j] = own if is_exchanged else other


class EdgeRecombination(Crossover, kind="edge"):
    """ERX: follows the parents' edges, always to the neighbour that has the fewest neighbours
    left."""

    fits = ORDERS

    @staticmethod
    @kernel
    def apply(
        mothers: Array, fathers: Array, settings: Floats, bounds: Floats, rng: Stream
    ) -> None:
        size = mothers.shape[1]
        neighbours = np.empty((size, _MOST_NEIGHBOURS), np.int32)
        degree = np.empty(size, np.int32)  # how many neighbours each item has
        for pair in range(len(mothers)):
            degree[:] = 0
            _add_edges(mothers[pair], neighbours, degree)
            _add_edges(fathers[pair], neighbours, degree)
            _follow_edges(mothers[pair], neighbours, degree, rng)
            _follow_edges(fathers[pair], neighbours, degree, rng)


@helper
def _add_edges(parent: Array, neighbours: Array, degree: Array) -> None:
    """Lists the items that stand side by side in the parent, read as a ring, each pair once."""
    for j in range(parent.size):
        a, b = parent[j - 1], parent[j]
        is_known = a == b
        for k in range(degree[a]):
            is_known |= neighbours[a, k] == b
        if not is_known:
            neighbours[a, degree[a]] = b
            neighbours[b, degree[b]] = a
            degree[a] += 1
            degree[b] += 1


@kernel
def _follow_edges(child: Array, neighbours: Array, degree: Array, rng: Stream) -> None:
    """Reorders the child in place, from its first item on. Items after place j are still free."""
    free_neighbours = degree.copy()
    places = np.empty(child.size, np.int32)
    _locate(child, places)
    for j in range(child.size - 1):
        item = child[j]
        chosen = j + 1 + below(child.size - j - 1, rng)  # any free item, if no neighbour is free
        fewest = _MOST_NEIGHBOURS + 1
        rotation = below(_EVERY_ROTATION, rng)  # breaks ties at random
        for k in range(degree[item]):
            neighbour = neighbours[item, (k + rotation) % degree[item]]
            free_neighbours[neighbour] -= 1
            if places[neighbour] > j and free_neighbours[neighbour] < fewest:
                chosen = places[neighbour]
                fewest = free_neighbours[neighbour]
        child[j + 1], child[chosen] = child[chosen], child[j + 1]
        places[child[j + 1]] = j + 1
        places[child[chosen]] = chosen

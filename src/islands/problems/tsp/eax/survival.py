"""One generation of edge assembly: a member's best child with the next one takes its place.

The best is the one that saves most length for the entropy of edges that the population loses.
"""

import numpy as np

from islands.arrays import Array, Floats, Indices, Stream
from islands.compiled.kernels import helper, kernel
from islands.compiled.random import shuffle
from islands.compiled.rows import copy_span
from islands.problems.tsp.cities import Cities
from islands.problems.tsp.eax.assembly import Draft, assemble, new_draft, revert
from islands.problems.tsp.eax.cycles import ab_cycles
from islands.problems.tsp.links import has_edge, links_of, write_tour

_ROUNDING = 1e-12  # of a tour's length
_LEAST_LOSS = 1e-9  # so that children which lose no entropy still rank by their gain


@kernel
def breed(
    cities: Cities,
    near: Array,
    directed: bool,
    tours: Array,
    lengths: Floats,
    children: int,
    stream: Stream,
) -> Indices:
    """Puts children in the place of their parents' tours and lengths, and lists those rows."""
    count, size = tours.shape
    links = links_of(tours)
    entropy = np.zeros(count + 2)  # of an edge, by how many tours have it
    for having in range(1, count + 2):
        entropy[having] = -having / count * np.log(having / count)
    draft = new_draft(size)
    places = np.empty(size, np.int32)
    changed = np.empty(count, np.int64)
    changed_count = 0

    order = np.arange(count)
    shuffle(order, stream)
    for turn in range(count if size > 2 else 0):
        a = order[turn - 1]
        b = order[turn]
        tour = tours[a]
        parent = links[a]
        cycles, starts = ab_cycles(parent, links[b], directed, stream)
        if starts.size == 1:  # the tours are the same
            continue
        copy_span(parent, 0, draft.links, 0, parent.size)
        for j in range(size):
            places[tour[j]] = j

        choices = np.arange(starts.size - 1)
        shuffle(choices, stream)
        rounding = _ROUNDING * abs(lengths[a])
        best = -1
        best_merit = 0.0
        for k in choices[:children]:
            cycle = cycles[starts[k] : starts[k + 1]]
            gain = assemble(cities, near, directed, tour, places, cycle, draft)
            is_copy_of_b = abs(lengths[a] - gain - lengths[b]) <= rounding
            if gain > rounding and not is_copy_of_b:
                loss = _entropy_lost(links, a, draft, directed, entropy)
                merit = gain / max(loss, _LEAST_LOSS)
                if merit > best_merit:
                    best = k
                    best_merit = merit
            revert(draft, parent)

        if best >= 0:
            cycle = cycles[starts[best] : starts[best + 1]]
            lengths[a] -= assemble(cities, near, directed, tour, places, cycle, draft)
            copy_span(draft.links, 0, parent, 0, parent.size)
            revert(draft, parent)  # which now only clears its marks
            write_tour(parent, directed, tour)
            changed[changed_count] = a
            changed_count += 1
    return changed[:changed_count]


@helper
def _frequency(links: Array, city: int, side: int, other: int, directed: bool) -> int:
    """How many tours have an edge. An island is small, so counting beats keeping a table."""
    total = 0
    for i in range(len(links)):
        is_forward = links[i, city, side] == other
        is_backward = links[i, city, 1 - side] == other
        total += is_forward | (is_backward & (not directed))
    return total


@kernel(borrows=True)
def _entropy_lost(links: Array, a: int, draft: Draft, directed: bool, entropy: Floats) -> float:
    """If the draft replaced tour `a`. Each edge is counted from its lower city."""
    parent = links[a]
    lost = 0.0
    for k in range(draft.touched[-1]):
        city = draft.touched[k]
        for side in range(2):
            old = parent[city, side]
            new = draft.links[city, side]
            if city < old and not has_edge(draft.links, city, side, old, directed):
                count = _frequency(links, city, side, old, directed)
                lost += entropy[count] - entropy[count - 1]
            if city < new and not has_edge(parent, city, side, new, directed):
                count = _frequency(links, city, side, new, directed)
                lost += entropy[count] - entropy[count + 1]
    return lost

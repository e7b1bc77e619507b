"""Copying, comparing and ordering the rows of a population.

Arrays are contiguous. Several loops add a comparison to a counter where an `if` would read better:
on random keys, the processor would guess that branch wrong half the time.
"""

import numpy as np

from islands.arrays import Array, Floats, Indices
from islands.compiled.kernels import helper, kernel
from islands.compiled.numba_internals.memory import compare_items, copy_items


@helper
def copy_span(source: Array, start: int, target: Array, to: int, count: int) -> None:
    """Copies `count` items from flat position `start` to flat position `to`. They may overlap.

    Numba's own slice assignment takes several times as long.
    """
    copy_items(source, start, target, to, count)


@helper
def copy_row(source: Array, row: int, target: Array, to: int) -> None:
    """`target[to] = source[row]`."""
    width = source.shape[1]
    copy_span(source, row * width, target, to * width, width)


@helper
def same_row(first: Array, row: int, second: Array, other: int) -> bool:
    """Whether `first[row]` and `second[other]` hold the same bytes.

    `memcmp` both runs on vectors and stops at the first difference, which a plain loop cannot.
    """
    width = first.shape[1]
    return compare_items(first, row * width, second, other * width, width) == 0


@helper
def _median_of_three(a: float, b: float, c: float) -> float:
    return max(min(a, b), min(max(a, b), c))


@kernel
def nth_lowest(values: Floats, rank: int) -> float:
    """The value that sorting would put at `rank`, by quickselect. It reorders `values`.

    Each round moves the values below a pivot to the front, and goes on in the part that holds
    `rank`. If none is below, it moves those equal to the pivot instead. Unsigned indices spare
    Numba's check for negative ones.
    """
    start = 0
    end = values.size
    while True:
        pivot = _median_of_three(values[start], values[(start + end) // 2], values[end - 1])
        split = np.uint64(start)
        for k in range(np.uint64(start), np.uint64(end)):
            value = values[k]
            values[k], values[split] = values[split], value
            split += np.uint64(value < pivot)
        if rank < np.int64(split):
            end = int(np.int64(split))
            continue
        if np.int64(split) > start:
            start = int(np.int64(split))
            continue
        for k in range(split, np.uint64(end)):
            value = values[k]
            values[k], values[split] = values[split], value
            split += np.uint64(value == pivot)
        start = int(np.int64(split))
        if rank < start:
            return pivot


@kernel
def split_lowest(keys: Floats, count: int) -> Indices:
    """All indices, with those of the `count` lowest keys first. It needs no sort.

    The first `count` indices rise, and the others fall. Of equal keys, the earlier count as lower.
    """
    threshold = nth_lowest(keys.copy(), count - 1) if count else -np.inf
    places_for_ties = count
    for k in range(keys.size):
        places_for_ties -= keys[k] < threshold

    order = np.empty(keys.size, np.int64)
    front = 0
    back = keys.size - 1
    for k in range(keys.size):
        is_tied = keys[k] == threshold
        is_low = (keys[k] < threshold) | (is_tied & (places_for_ties > 0))
        places_for_ties -= is_tied
        # The index goes to both ends. The end that does not move on is written again.
        order[np.uint64(front)] = k
        order[np.uint64(back)] = k
        front += is_low
        back -= not is_low
    return order

"""2-opt and Or-opt over neighbour lists, looking only near what last changed (Bentley, 1992).

A tour is an array of cities, and `places` says where in it each city stands. A `direction` is 1 or
-1, a step along that array.
"""

from functools import partial

import numpy as np

from islands.arrays import Array, Stream
from islands.catalogue import Count
from islands.compiled.kernels import helper, kernel
from islands.errors import InputError
from islands.operators.base import Improver, LocalSearch
from islands.problems.tsp.cities import Cities, distance, nearest
from islands.problems.tsp.demands import (
    Demands,
    as_genomes,
    is_fixed,
    meet_demands,
    neighbours_in_round_trips,
    round_trips,
)
from islands.search.problem import BaseProblem

_NOISE = 1e-10  # a smaller share of an edge is rounding, and accepting it could loop for ever
_LONGEST_PATH = 3  # the cities that Or-opt moves at once, as Or defined it
_MOST_TOUCHED = 6  # a move changes up to three edges


def cities_of(problem: BaseProblem, part: str) -> Cities:
    """The problem's cities, or an error that names the `part` which needs them."""
    if not isinstance(problem.data, Cities):
        raise InputError(f"'{part}' needs the tsp problem")
    return problem.data


class TourSearch(LocalSearch, kind="two_opt"):
    """For tours: 2-opt and Or-opt.

    On an asymmetric instance it makes only the moves that reverse nothing.

    Attributes:
        neighbours: How many of a city's nearest it tries to join that city to.
        or_opt: Whether it also moves paths of up to three cities.
    """

    neighbours: Count = 10
    or_opt: bool = True

    def improver(self, problem: BaseProblem) -> Improver:
        cities = cities_of(problem, self.kind)
        symmetric = cities.symmetric
        longest = _LONGEST_PATH if self.or_opt or not symmetric else 0
        demands = cities.demands
        near = neighbours_in_round_trips(demands, nearest(cities, self.neighbours))
        improve = partial(improve_tours, cities, near, symmetric, longest)
        return improve if demands is None else partial(_improve_routes, demands, improve)


def _improve_routes(demands: Demands, improve: Improver, genomes: Array, rng: Stream) -> None:
    """The moves keep a fixed edge but do not seek one, so the demands are met first."""
    meet_demands(demands, genomes)
    tours = round_trips(demands, genomes)
    improve(tours, rng)
    genomes[:] = as_genomes(demands, tours)


@kernel
def improve_tours(
    cities: Cities, near: Array, symmetric: bool, longest: int, tours: Array, rng: Stream
) -> None:
    """Tries the moves around each city in a queue, and queues again the cities that a move touches.

    Or-opt moves paths of up to `longest` cities.
    """
    size = tours.shape[1]
    if size <= 3:  # every move needs four cities
        return
    places = np.empty(size, np.int64)
    queue = np.empty(size, np.int64)  # a ring, with `waiting` cities from `head` on
    is_queued = np.empty(size, np.bool_)
    touched = np.empty(_MOST_TOUCHED, np.int64)
    for row in range(len(tours)):
        tour = tours[row]
        for j in range(size):
            places[tour[j]] = j
            queue[j] = tour[j]
            is_queued[j] = True
        head = 0
        waiting = size
        # A reversal may mirror the whole array, which matters if the distances are asymmetric.
        backward = -1

        while waiting:
            city = queue[head]
            head = (head + 1) % size
            waiting -= 1
            is_queued[city] = False
            for side in range(1 + symmetric):
                direction = -backward if side else backward
                moved = symmetric and _two_opt(cities, near, tour, places, city, direction, touched)
                if not moved:
                    moved = _or_opt(
                        cities, near, tour, places, city, direction, longest, symmetric, touched
                    )
                if not moved:
                    continue
                # Or-opt lists first the two cities that it joined, in the backward direction.
                backward = 1 if _beside(tour, places, touched[0], 1) == touched[1] else -1
                for other in touched:
                    if not is_queued[other]:
                        is_queued[other] = True
                        queue[(head + waiting) % size] = other
                        waiting += 1
                break

        if backward == 1:
            for j in range(size // 2):
                tour[j], tour[size - 1 - j] = tour[size - 1 - j], tour[j]


@kernel(borrows=True)
def _two_opt(
    cities: Cities, near: Array, tour: Array, places: Array, a: int, direction: int, touched: Array
) -> bool:
    """Replaces the edges a-b and c-d by a-c and b-d, for the first c near `a` where that helps."""
    b = _beside(tour, places, a, direction)
    from_a = distance(cities, a, b)
    for k in range(near.shape[1]):
        c = near[a, k]
        gain = from_a - distance(cities, a, c)
        if gain <= 0:  # the other neighbours are farther still
            break
        d = _beside(tour, places, c, direction)
        from_c = distance(cities, c, d)
        if gain + from_c - distance(cities, b, d) <= _NOISE * (abs(from_a) + abs(from_c)):
            continue
        if is_fixed(cities.demands, a, b) or is_fixed(cities.demands, c, d):
            continue
        _reverse(tour, places, a, b, c)
        _list_cities(touched, a, b, c, d, a, a)
        return True
    return False


@kernel(borrows=True)
def _or_opt(
    cities: Cities,
    near: Array,
    tour: Array,
    places: Array,
    first: int,
    direction: int,
    longest: int,
    may_turn: bool,
    touched: Array,
) -> bool:
    """Moves the path from `first` to `last` into an edge c-d, where c is near `first`.

    The path runs in `direction`, and its edges are priced against that direction. The city d
    follows c, or may also precede it if the path `may_turn` round.
    """
    before = _beside(tour, places, first, -direction)
    if is_fixed(cities.demands, first, before):
        return False
    last = first
    length = 0
    for _ in range(longest):
        after = _beside(tour, places, last, direction)
        length += 1
        while is_fixed(cities.demands, after, last):  # such a chain moves as if it were one city
            last = after
            after = _beside(tour, places, last, direction)
            length += 1
        if length > tour.size - 3:
            break
        freed = distance(cities, first, before) + distance(cities, after, last)
        gain_from_removal = freed - distance(cities, after, before)
        for k in range(near.shape[1]):
            c = near[first, k]
            gain = gain_from_removal - distance(cities, first, c)
            if gain <= 0:  # the other neighbours are farther still
                break
            for turns in range(1 + may_turn):
                d = _beside(tour, places, c, -direction if turns else direction)
                opened = distance(cities, d, c)
                if gain + opened - distance(cities, d, last) <= _NOISE * (abs(freed) + abs(opened)):
                    continue
                steps_to_c = (places[c] - places[first]) * direction % tour.size
                steps_to_d = (places[d] - places[first]) * direction % tour.size
                if min(steps_to_c, steps_to_d) < length:  # the edge touches the path itself
                    continue
                if is_fixed(cities.demands, d, c):
                    continue
                # Two reversals move the path and leave it turned round, and a third turns it back.
                nearer_end = d if turns else c
                _reverse(tour, places, before, first, nearer_end)
                _reverse(tour, places, before, nearer_end, after)
                if not turns:
                    _reverse(tour, places, c, last, first)
                _list_cities(touched, before, after, first, last, c, d)
                return True
        last = after
    return False


@kernel(borrows=True)
def _reverse(tour: Array, places: Array, before: int, first: int, last: int) -> None:
    """Reverses the path from `first`, which follows `before`, to `last`.

    If the rest of the tour is shorter it reverses that instead, which gives the mirror image.
    """
    size = tour.size
    i, j = places[first], places[last]
    if _beside(tour, places, before, 1) != first:
        i, j = j, i
    length = (j - i) % size + 1
    if 2 * length > size:
        i, j = (j + 1) % size, (i - 1) % size
        length = size - length
    for _ in range(length // 2):
        a, b = tour[i], tour[j]
        tour[i], tour[j] = b, a
        places[a], places[b] = j, i
        i = i + 1 if i + 1 < size else 0
        j = j - 1 if j else size - 1


@helper
def _beside(tour: Array, places: Array, city: int, direction: int) -> int:
    place = places[city] + direction
    return tour[place if place < tour.size else 0]  # a place of -1 wraps round by itself


@helper
def _list_cities(touched: Array, a: int, b: int, c: int, d: int, e: int, f: int) -> None:
    touched[0], touched[1], touched[2], touched[3], touched[4], touched[5] = a, b, c, d, e, f

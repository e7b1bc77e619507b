"""The travelling salesman."""

from collections.abc import Callable
from functools import cached_property, partial
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from islands.arrays import Array, Floats, Indices
from islands.catalogue import Number, Whole
from islands.compiled.kernels import kernel
from islands.errors import InputError
from islands.problems.reading.instance import FileProblem, text_labels
from islands.problems.reading.text import MAX_NUMBER, Text
from islands.problems.tsp.cities import (
    EXACT,
    EXACT_3D,
    EXPLICIT,
    GLOBE,
    METRICS,
    Cities,
    tabulated,
    tour_length,
)
from islands.problems.tsp.demand_checks import CityLabels, Edge, checked_demands
from islands.problems.tsp.demands import Demands, meet_demands, missing_edges
from islands.problems.tsp.formats.city_tables import CityList, read_city_table
from islands.problems.tsp.formats.distance_tables import Zeros, has_one_triangle
from islands.problems.tsp.formats.tsplib import is_tsplib, read_tsplib
from islands.problems.tsp.links import NO_CITY
from islands.search.problem import Budget
from islands.search.scores import FITNESS, VIOLATION
from islands.spaces import Permutation

MAX_CITIES = 200_000
_DISTANCES = {
    EXACT: "in the plane",
    EXACT_3D: "in space",
    GLOBE: "on the globe",
    EXPLICIT: "from a matrix",
}
_USUAL_SIZE = 100

# The default set-up. The numbers of members are for all the islands together.
_USUAL_MEMBERS = 256
_MOST_MEMBERS = 1200  # however long the time allowed
_FEWEST_ON_AN_ISLAND = 6
# On two ordinary cores, a run converges in about this many seconds for each member, times the
# number of cities to this power.
_SECONDS_A_MEMBER = 1.2e-7
_GROWTH_WITH_SIZE = 1.7
_MIGRATION_INTERVAL = 2  # so often that the islands act as one population
_STALL = 50  # edge assembly improves almost every generation until it has converged


def _fault_of(cities: Cities) -> str | None:
    """What would make a tour's length wrong, whatever the source."""
    if not 2 <= cities.size <= MAX_CITIES:
        return f"{cities.size:,} cities, but a tour needs 2 to {MAX_CITIES:,}"
    matrix, points = cities.matrix, cities.points
    roads = matrix[matrix != np.inf]
    if not (np.abs(roads) <= MAX_NUMBER).all() or (np.abs(points) > MAX_NUMBER).any():
        return "NaN, or a number beyond the limit of 1e100"
    if not len(matrix) and 0 < np.ptp(points, axis=0).max() < 1 / MAX_NUMBER:
        return "all its cities within 1e-100 of each other. Use a smaller unit."
    if len(matrix) > 2 and has_one_triangle(matrix != 0):
        return (
            "only zeros on one side of its diagonal. "
            "They could be free roads, or a triangle left out. Fill it in."
        )
    negative = np.unique(roads[roads < 0])
    if len(negative) == 1 and roads.max() > 0:
        return (
            f"distances of {negative[0]:g}, which could mean that there is no road. "
            "Use inf, or a large number."
        )
    return None


class TSP(FileProblem, kind="tsp"):
    """The shortest round trip or path.

    The cities come from a TSPLIB or CSV file, from lists, or are random. A setting gives a city by
    its name, or by the file's number for it. Where there are no numbers, they count from 0.

    Attributes:
        points: The x and y of each city.
        distances: A square matrix, with inf for a road that does not exist.
        size: The number of random cities in the unit square.
        seed: Draws them.
        zeros: In a CSV table, whether a 0 between two places is "free" or "no_road".
        open: Whether the route need not return to its start.
        start: The first city.
        end: The last city, which makes the route open.
        fixed_edges: Pairs of cities that it must join, in that direction if the distances are
            asymmetric.
    """

    cyclic = True
    points: list[tuple[Number, Number]] | None = None
    distances: list[list[float]] | None = None
    size: Annotated[int, Field(ge=2, le=MAX_CITIES)] | None = None
    seed: Whole = 0
    zeros: Zeros = None
    open: bool | None = None
    start: Whole | str | None = None
    end: Whole | str | None = None
    fixed_edges: list[tuple[Whole | str, Whole | str]] | None = None

    def check(self) -> None:
        self.one_source("points", "distances", "size")
        if self.distances and any(len(row) != len(self.distances) for row in self.distances):
            raise InputError("should be a square matrix", "distances")

    def _read_cities(self) -> CityList:
        if self.path:
            text = Text(self.path)
            return read_tsplib(text) if is_tsplib(text) else read_city_table(text, self.zeros)
        if self.distances is not None:
            matrix = np.array(self.distances, ndmin=2)
            np.fill_diagonal(matrix, 0)
            return CityList(Cities.from_matrix(matrix))
        if self.points is not None:
            return CityList(Cities.from_points(EXACT, np.array(self.points)))
        points = np.random.default_rng(self.seed).random((self.size or _USUAL_SIZE, 2))
        return CityList(Cities.from_points(EXACT, points))

    @cached_property
    def _source(self) -> CityList:
        found = self._read_cities()
        if fault := _fault_of(found.cities):
            raise InputError(f"{self.path or 'this instance'} has {fault}")
        return found

    @cached_property
    def space(self) -> Permutation:
        return Permutation(self._source.cities.size)

    @cached_property
    def _labels(self) -> CityLabels:
        return CityLabels(self._source)

    @cached_property
    def _edges(self) -> list[Edge]:
        """The fixed edges of the file and of the config."""
        find = partial(self._labels.find, key="fixed_edges")
        given = [(find(a), find(b)) for a, b in self.fixed_edges or ()]
        return list(dict.fromkeys([*self._source.fixed_edges, *given]))

    @cached_property
    def _demands(self) -> Demands | None:
        start = self._labels.find(self.start, "start")
        end = self._labels.find(self.end, "end")
        is_open = bool(self.open)
        if end != NO_CITY and end == start:
            if self.open:
                raise InputError("is the start, so the route cannot be open", "end")
            end = NO_CITY
        elif end != NO_CITY:
            if self.open is False:
                raise InputError("must be the start, since the route is not open", "end")
            is_open = True
        return checked_demands(self._source, self._edges, is_open, start, end)

    @cached_property
    def data(self) -> Cities:
        cities = self._source.cities._replace(demands=self._demands)
        missing = np.isinf(cities.matrix)
        if not missing.any():
            return tabulated(cities)
        # Over twice any tour of real roads, so that `fitness` can count these by rounding.
        no_road = 2 * cities.size * np.abs(cities.matrix[~missing]).max() + 1
        return cities._replace(matrix=np.where(missing, no_road, cities.matrix), no_road=no_road)

    def arrays(self) -> dict[str, Array]:
        cities = self._source.cities
        demands = self._demands
        return {
            "metric": np.array(cities.metric),
            "points": cities.points,
            "matrix": cities.matrix,
            "open": np.array(int(demands.is_open) if demands else 0),
            "ends": np.array([demands.start, demands.end] if demands else [NO_CITY, NO_CITY]),
            "fixed_edges": np.array(self._edges, np.int64).reshape(-1, 2),
        }

    def repairer(self) -> Callable[[Array], None] | None:
        return None if self._demands is None else partial(meet_demands, self._demands)

    def labels(self) -> dict[str, Array]:
        cities, names, nodes, *_ = self._source
        is_renumbered = list(nodes) != list(range(1, cities.size + 1)) and min(nodes, default=0) > 0
        if not is_renumbered:
            return text_labels(names)
        # An exported tour must have the file's own numbers.
        return text_labels(names or list(map(str, nodes))) | {"nodes": np.array(nodes, float)}

    def description(self) -> str:
        cities, names, _, remarks, _ = self._source
        facts = [
            f"{cities.size:,} cities",
            "symmetric" if cities.symmetric else "asymmetric",
            "named" if names else "no names",
            _DISTANCES.get(cities.metric, METRICS[cities.metric]),
        ]
        if missing := np.isinf(cities.matrix).sum():
            facts.append(f"{missing:,} cells with no road")
        return ", ".join([*facts, *remarks, *self._route_facts()])

    def _route_facts(self) -> list[str]:
        demands = self._demands
        if demands is None:
            return []
        words = ["an open path" if demands.is_open else "a round trip"]
        for word, city in ("from", demands.start), ("to", demands.end):
            if city != NO_CITY:
                words.append(f"{word} {self._labels.text(city)} ({city} in a genome)")
        facts = [" ".join(words)] if demands.is_open or len(words) > 1 else []
        if self._edges:
            facts.append(f"{len(self._edges):,} fixed edge(s)")
        return facts

    def setup(self, budget: Budget) -> dict[str, Any]:
        """Edge assembly needs diversity, so islands trade members and do not copy their best."""
        population = self._population(budget)
        return {
            "algorithm": {"kind": "eax", "population": population},
            "migration": {
                "topology": "random",
                "interval": _MIGRATION_INTERVAL,
                "migrants": population // 2,
                "emigrants": "random",
                "replace": "emigrants",
            },
            "stop": {"stall": _STALL},
        }

    def _population(self, budget: Budget) -> int:
        """An island's members: no more than can converge within the budget."""
        size = self.space.size
        members: float = _USUAL_MEMBERS
        if budget.seconds:
            seconds_a_member = _SECONDS_A_MEMBER * size**_GROWTH_WITH_SIZE
            members = min(budget.seconds / seconds_a_member, _MOST_MEMBERS)
        usual = max(round(members / budget.islands), _FEWEST_ON_AN_ISLAND)
        generations_to_converge = size // 10 + 10  # a child differs from its parent in a few edges
        return budget.population(usual, generations=generations_to_converge)

    @staticmethod
    @kernel
    def fitness(cities: Cities, genomes: Array, rows: Indices, scores: Floats) -> None:
        """A tour's violation is its number of missing roads, and of the fixed edges it lacks."""
        for row in rows:
            length = tour_length(cities, genomes[row])
            scores[row, FITNESS] = length
            missing_roads = np.floor(length / cities.no_road + 0.5)
            scores[row, VIOLATION] = missing_roads + missing_edges(cities.demands, genomes[row])

"""Choosing the cluster heads of a sensor network."""

import random
from functools import cached_property
from typing import Annotated, Any, NamedTuple

import numpy as np
from pydantic import Field

from islands.arrays import Array, Floats, Indices
from islands.catalogue import Number, Whole
from islands.compiled.kernels import kernel
from islands.problems.reading.coordinates import check_one_unit, refuse_heights
from islands.problems.reading.headerless import headerless_coordinates
from islands.problems.reading.instance import FileProblem
from islands.problems.reading.table import Table
from islands.problems.reading.text import Text
from islands.search.problem import Budget
from islands.search.scores import FITNESS
from islands.spaces import Binary

MAX_STATIONS = 10_000  # the distances between that many take 800 MB

# The classic instance, which the defaults give.
_USUAL_SIZE = 80
_FIELD_WIDTH = 250


class Network(NamedTuple):
    """The distances."""

    to_base: Floats  # (station,)
    between: Floats  # (station, station)


class _Stations(NamedTuple):
    points: Floats  # (station, axis)
    remarks: list[str]  # on how their file was read


def _read_stations(text: Text) -> _Stations:
    table = Table.find(text, "x", "y") or headerless_coordinates(text)
    if not table:
        raise text.error("has neither the columns x and y, nor two numbers in each row")
    if len(table.rows) > MAX_STATIONS:
        raise text.error(f"has {len(table.rows):,} stations, and the limit is {MAX_STATIONS:,}")
    refuse_heights(table, "Stations lie in a plane, so remove it.")
    check_one_unit(table)
    return _Stations(table.numbers().T, table.remarks())


def _random_stations(size: int, seed: int) -> _Stations:
    """By Python's generator and not NumPy's, so that seed 1 gives the classic instance."""
    draw = random.Random(seed).randint
    points = [(draw(0, _FIELD_WIDTH), draw(0, _FIELD_WIDTH)) for _ in range(size)]
    return _Stations(np.array(points, float), [])


class Sensors(FileProblem, kind="sensors"):
    """A bit for each station of a sensor network, 1 for a cluster head.

    Heads send to the base, and the others to their nearest head. The fitness is the distance that
    this saves, plus 1 for each station that is no head; with no head at all it is 0. The stations
    come from a CSV file with the columns x and y, or are random.

    Attributes:
        size: The number of random stations, at whole-numbered points in [0, 250].
        seed: Draws them.
        base: Where the base stands.
    """

    size: Annotated[int, Field(ge=1, le=MAX_STATIONS)] | None = None
    seed: Whole = 1
    base: tuple[Number, Number] = (125.0, 125.0)

    def check(self) -> None:
        self.one_source("size")

    @cached_property
    def _stations(self) -> _Stations:
        if self.path:
            return _read_stations(Text(self.path))
        return _random_stations(self.size or _USUAL_SIZE, self.seed)

    def description(self) -> str:
        points, remarks = self._stations
        return ", ".join([f"sensor network of {len(points):,} stations", *remarks])

    @cached_property
    def data(self) -> Network:
        x, y = self._stations.points.T
        to_base = np.hypot(x - self.base[0], y - self.base[1])
        between = np.hypot(x[:, None] - x, y[:, None] - y)
        return Network(to_base, between)

    @cached_property
    def space(self) -> Binary:
        return Binary(len(self._stations.points))

    @property
    def signs(self) -> tuple[int, ...]:
        return (-1,)

    def arrays(self) -> dict[str, Array]:
        return {"stations": self._stations.points, "base": np.array(self.base)}

    def setup(self, budget: Budget) -> dict[str, Any]:
        """Local search does most of the work, so few members and few generations are enough."""
        algorithm = {
            "kind": "ga",
            "population": budget.population(12),
            "local_search": "flip",
            "unique": True,  # or the search would fill the island with copies of one optimum
            "mutation": {"kind": "bit_flip", "times": 1},
        }
        return {"algorithm": algorithm, "stop": {"stall": 50}}

    @staticmethod
    @kernel(reorder=True)
    def fitness(network: Network, genomes: Array, rows: Indices, scores: Floats) -> None:
        """Finds each station's `nearest` distance to a head, then adds up what that saves.

        The inner loops choose a value where an `if` would read better, so that they vectorise.
        """
        to_base, between = network
        nearest = np.empty(to_base.size)
        for row in rows:
            nearest[:] = np.inf
            for head in range(to_base.size):
                if genomes[row, head]:
                    for j in range(to_base.size):
                        distance = between[head, j]
                        nearest[j] = distance if distance < nearest[j] else nearest[j]
            saved = 0.0
            for j in range(to_base.size):
                saved += 0.0 if genomes[row, j] else to_base[j] - nearest[j] + 1
            has_head = nearest[0] < np.inf
            scores[row, FITNESS] = saved if has_head else 0.0

"""The travelling salesman."""

from functools import cached_property
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from islands.core.arrays import FITNESS, Array, Floats, Indices
from islands.core.catalogue import Number, Whole
from islands.core.cities import EXACT, EXPLICIT, Cities, tabulated, tour_length
from islands.core.errors import InputError
from islands.core.kernels import kernel
from islands.core.problem import Budget
from islands.core.spaces import Permutation
from islands.problems.formats.city_tables import read_city_table
from islands.problems.formats.text import Text
from islands.problems.formats.tsplib import is_tsplib, read_tsplib
from islands.problems.instance import FileProblem

MAX_CITIES = 200_000


class TSP(FileProblem, kind="tsp"):
    """The shortest round trip.

    The cities come from a TSPLIB or CSV file at `path`, from `points`, from a matrix of `distances`, or are
    `size` random points in the unit square, drawn from `seed`.
    """

    cyclic = True
    points: list[tuple[Number, Number]] | None = None
    distances: list[list[Number]] | None = None
    size: Annotated[int, Field(ge=2, le=MAX_CITIES)] | None = None
    seed: Whole = 0

    def check(self) -> None:
        self.one_source("points", "distances", "size")
        if self.distances and any(len(row) != len(self.distances) for row in self.distances):
            raise InputError("should be a square matrix", "distances")

    @cached_property
    def _source(self) -> tuple[Cities, list[str]]:
        if self.path:
            text = Text(self.path)
            return (read_tsplib(text), []) if is_tsplib(text) else read_city_table(text)
        if self.distances is not None:
            matrix = np.array(self.distances, ndmin=2)
            np.fill_diagonal(matrix, 0)
            return Cities(EXPLICIT, np.empty((0, 2)), matrix), []
        points = np.random.default_rng(self.seed).random((self.size or 100, 2)) if self.points is None else self.points
        return Cities(EXACT, np.array(points), np.empty((0, 0))), []

    @cached_property
    def space(self) -> Permutation:
        if not 2 <= (size := self._source[0].size) <= MAX_CITIES:
            raise InputError(f"a tour needs 2 to {MAX_CITIES:,} cities, and {self.path or 'this'} has {size:,}")
        return Permutation(size)

    @cached_property
    def data(self) -> Cities:
        _ = self.space
        return tabulated(self._source[0])

    def arrays(self) -> dict[str, Array]:
        cities, names = self._source
        return cities._asdict() | {"names": np.char.encode(np.array(names, str))}

    def setup(self, budget: Budget) -> dict[str, Any]:
        """Edge assembly lives on diversity, so the islands trade members instead of copying their best."""
        size = self.space.size
        members = 256.0
        if budget.seconds:  # as many as converge in that time on two ordinary cores
            members = min(budget.seconds / (1.2e-7 * size**1.7), 1200)
        population = budget.population(max(round(members / budget.islands), 6), generations=size // 10 + 10)
        migration = {"topology": "random", "interval": 2, "migrants": population // 2}
        return {
            "algorithm": {"kind": "eax", "population": population},
            "migration": migration | {"emigrants": "random", "replace": "emigrants"},
            "stop": {"stall": 50},
        }

    @staticmethod
    @kernel
    def fitness(cities: Cities, genomes: Array, rows: Indices, scores: Floats) -> None:
        for row in rows:
            scores[row, FITNESS] = tour_length(cities, genomes[row])

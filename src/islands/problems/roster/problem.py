"""Rostering crews to planes."""

from functools import cached_property
from typing import Annotated, Any, NamedTuple

import numpy as np
from pydantic import Field

from islands.arrays import Array, Floats, Indices
from islands.compiled.kernels import kernel
from islands.search.problem import BaseProblem, Budget
from islands.search.scores import FITNESS, VIOLATION
from islands.spaces import Integer, Size

_MOST_DAYS_IN_A_ROW = 2
_NEVER = -2  # as the last day that a crew flew: not even the day before day 0


class Fleet(NamedTuple):
    planes: int
    crews: int


class Roster(BaseProblem, kind="roster"):
    """A crew for each plane on each day, day by day.

    The fitness counts broken rules: a second plane on one day, or a third working day in a row.

    Attributes:
        days: The length of the roster.
        planes: How many fly each day.
        crews: How many there are to choose from.
    """

    days: Size = 28
    planes: Size = 3
    crews: Annotated[int, Field(ge=1, le=100_000)] = 5

    @cached_property
    def space(self) -> Integer:
        return Integer(self.days * self.planes, 0, self.crews - 1)

    @cached_property
    def data(self) -> Fleet:
        return Fleet(self.planes, self.crews)

    def setup(self, budget: Budget) -> dict[str, Any]:
        """A GA that keeps stretches of days together, and stops at a roster without faults."""
        algorithm = {
            "kind": "ga",
            "population": budget.population(32),
            "crossover": "two_point",
            # In a tight roster, one change alone usually breaks another rule.
            "mutation": {"kind": "random_reset", "times": 2},
        }
        # The count of broken rules has long plateaus, so a stall must be long too.
        return {"algorithm": algorithm, "stop": {"target": 0, "stall": 5000}}

    @staticmethod
    @kernel
    def fitness(fleet: Fleet, genomes: Array, rows: Indices, scores: Floats) -> None:
        """Goes through the days, with each crew's last working day and its days in a row."""
        days = genomes.shape[1] // fleet.planes
        last_day = np.empty(fleet.crews, np.int64)
        streak = np.empty(fleet.crews, np.int64)
        for row in rows:
            last_day[:] = _NEVER
            broken = 0
            for day in range(days):
                for plane in range(fleet.planes):
                    crew = int(genomes[row, day * fleet.planes + plane])
                    if last_day[crew] == day:  # its second plane today
                        broken += 1
                        continue
                    streak[crew] = streak[crew] + 1 if last_day[crew] == day - 1 else 1
                    last_day[crew] = day
                    broken += streak[crew] > _MOST_DAYS_IN_A_ROW
            scores[row, FITNESS] = broken
            scores[row, VIOLATION] = broken

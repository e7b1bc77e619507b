"""The `[known]` table, and how the evaluations that it names shape a first population."""

import os
from collections.abc import Mapping
from typing import Any, Self

import numpy as np

from islands.arrays import Array, Floats
from islands.catalogue import File, Settings, Whole
from islands.engine.initial import USUAL_SPREAD, FirstPopulation, centred_members
from islands.errors import InputError
from islands.search.known import KnownEvaluations
from islands.spaces import Space
from islands.spaces.bounds import HIGH, LOW

_LEAST_SPREAD = 1e-9  # so that a search can still move, even from a collapsed population


class Known(Settings):
    """Earlier evaluations, which cost nothing.

    Attributes:
        path: A run's file, or a CSV table.
        data: From Python: a `Result`, a DataFrame, or a dict of "genomes", "fitness" and perhaps
            "violation".
        columns: A table's titles for the "genome", the "fitness" and the "violation".
        verify: How many of a table's best rows are evaluated again first. The others are trusted.
    """

    path: File | None = None
    data: Any = None
    columns: dict[str, str | list[str]] | None = None
    verify: Whole = 0

    @classmethod
    def build(cls, value: Any) -> Self:
        """A path or the data alone will do."""
        if isinstance(value, str | os.PathLike):
            value = {"path": value}
        elif isinstance(value, Mapping) and "genomes" in value:
            settings = {key: value[key] for key in value.keys() & cls.fields().keys()}
            value = settings | {"data": {key: value[key] for key in value.keys() - settings.keys()}}
        elif not isinstance(value, Mapping | Known):
            value = {"data": value}
        return super().build(value)

    def check(self) -> None:
        if self.path and self.data is not None and not self.evaluations:
            raise InputError("give path or data, not both")

    @property
    def evaluations(self) -> KnownEvaluations | None:
        """Once they are read, they take the place of the `data`."""
        return self.data if isinstance(self.data, KnownEvaluations) else None

    def to_config(self) -> dict[str, Any]:
        """The run's file has the data in a group of its own."""
        return Settings.to_config(self.changed(data=None))


def with_known(first: FirstPopulation, best_first: Array, space: Space) -> FirstPopulation:
    """The best known genomes take the places after the user's own guesses."""
    count = len(first.genomes)
    known = best_first[: max(centred_members(count) - first.given, 0)]
    if not len(known):
        return first
    rows = slice(first.given, first.given + len(known))
    genomes = first.genomes.copy()
    genomes[rows] = known
    spreads = np.full(count, np.inf) if first.spreads is None else first.spreads.copy()
    spreads[rows] = _spread_of(known, space.bounds)
    return FirstPopulation(genomes, first.given, spreads, is_guessed=False)


def _spread_of(best_first: Array, bounds: Floats) -> float:
    """How far the others usually lie from the best, as a share of each range."""
    if len(best_first) == 1:
        return USUAL_SPREAD
    ranges = np.where(bounds[HIGH] > bounds[LOW], bounds[HIGH] - bounds[LOW], 1)
    offsets = (best_first[1:] - best_first[0].astype(float)) / ranges
    distances = np.sqrt((offsets**2).mean(axis=1))
    return max(float(np.median(distances)), _LEAST_SPREAD)

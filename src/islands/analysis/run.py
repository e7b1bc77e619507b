"""The data of one run, and its tables."""

# Or inspect.signature would fail on the types that are imported only for checking.
from __future__ import annotations

import tomllib
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from islands.analysis.best import Best
from islands.analysis.calls import Calls
from islands.analysis.details import Details
from islands.analysis.frames import frame
from islands.analysis.problem_views import view_of
from islands.arrays import Array, Floats
from islands.errors import InputError
from islands.search.details import read_outputs
from islands.search.hypervolume import hypervolume
from islands.spaces import Space, present_saved
from islands.storage.layout import HISTORY
from islands.storage.reader import StoredRun
from islands.views.solution import SolutionView

if TYPE_CHECKING:
    import pandas as pd
    import xarray as xr

_JOURNAL_COLUMNS = ("generation", "island", "fitness", "violation", "genome")


class RunData:
    """What a run saved, in memory or in a file. A table is read when it is first asked for."""

    def __init__(self, stored: StoredRun, space: Space | None = None) -> None:
        attributes = stored.attributes
        self._space = space  # with the options themselves, where the file may have only labels
        self.stored = stored
        self.path: Path | None = stored.path
        self.status: str = attributes["status"]
        self.stop_reason: str = attributes["stop_reason"]
        self.problem: str = attributes["problem"]
        self.config: str = attributes["config"]
        self.seed: int = attributes["seed"]
        self.generations: int = attributes["generations"]
        self.evaluations: int = attributes["total_evaluations"]
        self.failures: int = attributes["failures"]
        self.seconds: float = attributes["seconds"]
        self.maximize: list[bool] = [bool(flag) for flag in attributes["maximize"]]
        self.objectives: int = len(self.maximize)
        self.calls = Calls(stored)

    def __getstate__(self) -> dict[str, Any]:
        """A copy is like a loaded run, since a user's space may be beyond pickle."""
        state = vars(self) | {"_space": None}
        state.pop("best", None)
        return state

    @cached_property
    def settings(self) -> dict[str, Any]:
        """The resolved config, as tables."""
        return tomllib.loads(self.config)

    @property
    def is_noisy(self) -> bool:
        return self.settings["problem"].get("noisy", False)

    @property
    def objective_names(self) -> list[str]:
        """As the problem gave them, or else "fitness", or "objective 0" and so on."""
        if given := self.settings["problem"].get("objective_names"):
            return given
        if self.objectives == 1:
            return ["fitness"]
        return [f"objective {place}" for place in range(self.objectives)]

    @property
    def constraint_names(self) -> list[str]:
        """One for each of `best.constraints`. Those that were given none are "constraint 0"..."""
        return self.details.full_names("constraints")

    @property
    def equality_names(self) -> list[str]:
        """One for each of `best.equalities`. Those that were given none are "equality 0"..."""
        return self.details.full_names("equalities")

    @cached_property
    def details(self) -> Details:
        return Details(self.stored, self.settings["problem"])

    @property
    def has_best(self) -> bool:
        """False if the run ended before any genome was evaluated."""
        return "best/genome" in self.stored

    @property
    def has_history(self) -> bool:
        """False if the run ended within its first populations."""
        return self.has_best and "population/genome" in self.stored

    @cached_property
    def best(self) -> Best:
        """The best genome ever evaluated."""
        if not self.has_best:
            raise lacking(self, "evaluated genome")
        genome = self.present(self.stored["best/genome"][None])[0]
        fitness = self.stored["best/fitness"]
        error = None
        if "best/standard_error" in self.stored:
            error = _number_or_array(self.stored["best/standard_error"])
        elif self.is_noisy:
            error = _number_or_array(np.full_like(fitness, np.nan))
        details = self.details.of("best")
        return Best(
            genome=genome,
            fitness=_number_or_array(fitness),
            violation=float(self.stored["best/violation"]),
            standard_error=error,
            constraints=details.constraints.values[0],
            equalities=details.equalities.values[0],
            outputs=read_outputs(details.outputs[0]),
        )

    def present(self, genomes: Array) -> Any:
        """Saved genomes as the fitness takes them: dicts in a mixed space, and otherwise rows.

        Args:
            genomes: Rows of a `genome` dataset.
        """
        if self._space:
            return self._space.present(genomes)
        return as_saved(self, genomes)

    @cached_property
    def names(self) -> list[str]:
        """Of the cities or items, if the problem's file gave any."""
        if "problem/names" not in self.stored:
            return []
        return [name.decode() for name in self.stored["problem/names"]]

    @cached_property
    def history(self) -> pd.DataFrame:
        """A row for each generation and island."""
        import pandas as pd

        arrays = self._history_arrays()
        generation, island = np.indices(arrays["elapsed"].shape).reshape(2, -1)
        columns = {name: array.ravel() for name, array in arrays.items()}
        return pd.DataFrame({"generation": generation, "island": island} | columns, copy=False)

    @cached_property
    def migrations(self) -> pd.DataFrame:
        """A row for each migrant that arrived."""
        return self._table("migrations", "it is damaged")

    @cached_property
    def population(self) -> pd.DataFrame:
        """The last populations: a row for each member, each island's best first."""
        return self._table("population", "it has saved no generation yet")

    @cached_property
    def snapshots(self) -> pd.DataFrame:
        """A row for each member of each population that was kept along the way."""
        return self._table("snapshots", "run with snapshots = N")

    @cached_property
    def evaluated(self) -> pd.DataFrame:
        """A row for each evaluation, by generation and island.

        A costly fitness adds `worker`, `started`, `seconds` and `error`. With `evaluation.record`,
        they are missing in a row for which the journal holds no call.
        """
        if not self.calls:
            return self._table("evaluated", "run with evaluation.record = true")
        recorded = self.stored.group("evaluated")
        if not recorded:
            table = self.journal.drop(columns="counted")
            return table.sort_values(["generation", "island", "started"], ignore_index=True)
        details = self._call_details().astype({"worker": "Int64"})
        details = details.reindex(self.calls.rows_of(recorded)).reset_index(drop=True)
        return self.details.added_to(self._frame(recorded).join(details), "evaluated")

    @cached_property
    def journal(self) -> pd.DataFrame:
        """A row for each call of a costly fitness, in the order in which they finished.

        `counted` is false for a failure that stopped the run, which a resume tries again.
        """
        if not self.calls:
            raise lacking(self, "journal: only a costly fitness keeps one")
        table = self._frame({name: self.calls[name] for name in _JOURNAL_COLUMNS})
        table = table.join(self._call_details()).assign(counted=self.calls.is_counted)
        return self.details.added_to(table, "journal")

    @cached_property
    def known(self) -> pd.DataFrame:
        """A row for each earlier evaluation that the run was given."""
        return self._table("known", "it was given no earlier evaluations")

    @property
    def is_best_known(self) -> bool:
        """Whether the best has scores that the run was given, and not those of its own call."""
        if not (self.has_best and "known/genome" in self.stored):
            return False
        stored = self.stored
        is_best = (stored["known/genome"] == stored["best/genome"]).all(axis=1)
        return any(
            np.array_equal(row, self.best.fitness) for row in stored["known/fitness"][is_best]
        )

    @cached_property
    def front(self) -> pd.DataFrame:
        """The feasible genomes that no other one dominates."""
        return self._table("front", "it needs several objectives")

    @cached_property
    def hypervolume(self) -> float:
        """Of the front. With 6 objectives or more it is an estimate, unless the front is small."""
        return hypervolume(*front_as_costs(self))

    def progress(self) -> tuple[Array, Floats]:
        """For each generation, the evaluations so far and the best feasible fitness so far.

        The fitness is NaN until a genome is feasible. With several objectives it is the highest
        hypervolume of an island's population. If the fitness is noisy it is the latest estimate
        of the best, which may rise as well as fall.

        Until the first generation is whole, there is a point for each evaluation instead.
        """
        if not self.has_history:
            return self._progress_by_call()
        spent = self.stored["evaluations"].sum(axis=1)
        if self.objectives > 1:
            return spent, np.fmax.reduce(self.stored["hypervolume"], axis=1)

        better = np.fmax if self.maximize[0] else np.fmin
        values = better.reduce(self.stored["best_so_far"], axis=1)
        if self.is_noisy and self.best.feasible:
            # The best was confirmed after the last generation.
            spent[-1] = self.evaluations
            values[-1] = self.best.fitness
        return spent, values

    @property
    def has_progress(self) -> bool:
        return self.has_history or (self.has_best and self.objectives == 1 and bool(self.calls))

    def _progress_by_call(self) -> tuple[Array, Floats]:
        if not self.has_progress:
            return np.empty(0, np.int64), np.empty(0)
        calls = self.calls
        feasible = np.where(calls["violation"] == 0, calls["fitness"], np.nan)[calls.is_counted]
        better = np.fmax if self.maximize[0] else np.fmin
        return np.arange(1, len(feasible) + 1), better.accumulate(feasible)

    def to_xarray(self) -> xr.Dataset:
        """The history, on the axes `generation` and `island`."""
        import xarray as xr

        arrays = self._history_arrays()
        variables = {name: (("generation", "island"), array) for name, array in arrays.items()}
        generations, islands = arrays["elapsed"].shape
        coordinates = {"generation": np.arange(generations), "island": np.arange(islands)}
        return xr.Dataset(variables, coordinates, self.stored.attributes)

    def _history_arrays(self) -> dict[str, Array]:
        names = (*HISTORY, "hypervolume")
        return {name: self.stored[name] for name in names if name in self.stored}

    def _call_details(self) -> pd.DataFrame:
        import pandas as pd

        columns = {name: self.calls[name] for name in ("worker", "started", "seconds")}
        return pd.DataFrame(columns | {"error": self.calls.errors})

    def _table(self, group: str, remedy: str) -> pd.DataFrame:
        arrays = self.stored.group(group)
        if not arrays:
            raise lacking(self, f"{group}: {remedy}")
        return self.details.added_to(self._frame(arrays), group)

    def _frame(self, arrays: dict[str, Array]) -> pd.DataFrame:
        labels = self.settings["problem"].get("objective_names") or range(self.objectives)
        return frame(arrays, labels, partial(as_saved, self))


def as_saved(run: RunData, genomes: Array) -> Any:
    """Like `present`, but always with labels for the options that are not plain data."""
    return present_saved(run.settings["problem"].get("space", {}), genomes)


def saved_best_genome(run: RunData) -> Any:
    """The same for the best genome, as tables, texts and pictures show it."""
    return as_saved(run, run.stored["best/genome"][None])[0]


def lacking(run: RunData, what: str) -> InputError:
    """The error for something that a run does not hold."""
    return InputError(f"{run.path or 'the run'} holds no {what}")


def front_as_costs(run: RunData) -> tuple[Floats, Floats]:
    """The front and its reference point, with signs that make lower better in every objective."""
    if "front/fitness" not in run.stored:
        raise lacking(run, "front: it needs several objectives")
    signs = np.where(run.maximize, -1, 1)
    return run.stored["front/fitness"] * signs, run.stored["reference/point"] * signs


def solution_view(run: RunData) -> SolutionView:
    """The best solution, as its problem shows it."""
    problem = run.settings["problem"]
    view = view_of(problem["kind"])
    fitness = run.best.fitness
    return view(run.problem, problem, run.stored, run.names, saved_best_genome(run), fitness)


def _number_or_array(values: Array) -> float | Array:
    return values if values.ndim else float(values)

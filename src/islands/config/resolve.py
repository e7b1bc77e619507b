"""Fills in what the user left out, and checks the whole before any work starts."""

import contextlib
import itertools
import math
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import islands.config.parts  # noqa: F401
from islands.algorithms.base import Algorithm
from islands.catalogue import checked
from islands.config.defaults import DEFAULT_GENERATIONS, default_islands
from islands.config.setups import opening, setup_for, short_run
from islands.config.sizing import Sizing
from islands.config.tables import as_table, with_setting
from islands.engine.initial import Given, Initial
from islands.engine.migration import Migration
from islands.engine.plan import Plan, listed
from islands.engine.stopping import Stop
from islands.errors import InputError, unknown
from islands.evaluation.settings import Evaluation
from islands.problems.detect import kind_of
from islands.search.problem import BaseProblem, Budget
from islands.usercode.code import locate

# Keys that say how a run is carried out. They never change its result.
OPTIONS = ("output", "overwrite", "resume", "backend", "workers", "comm", "callback", "quiet")

type AnyProblem = BaseProblem | str | os.PathLike[str] | Mapping[str, Any] | Callable[..., Any]


def resolve(
    config: Mapping[str, Any],
    seed: int,
    ranks: int | None = None,
    windows: Sequence[int] | None = None,
) -> Plan:
    """The plan that a config means.

    Args:
        config: The user's tables and keys.
        seed: Stands in for one that the config leaves out.
        ranks: Under MPI, the concurrency of a config that gives neither that nor the islands.
        windows: Of an earlier run's algorithms. They stand in for those that the budget suggests.
    """
    given = _search_keys(config)
    with _within("stop"):
        stop = Stop.build(given.get("stop", {}))
    given_islands = _count(given, "islands")
    concurrency = _count(given, "concurrency")
    problem = make_problem(given.get("problem", {}))
    with _within("evaluation"):
        evaluation = Evaluation.build(given.get("evaluation", {}))

    if ranks and not (given_islands or concurrency):
        if problem.fitness:  # a kernel is called where its island lives, so this is all it needs
            given_islands = ranks
        else:
            concurrency = ranks
    sizing = None
    if concurrency:
        sizing = Sizing(problem, stop, concurrency, evaluation.order == "arrival")

    budget, setup = _usual_setup(problem, stop, given_islands, sizing)
    chosen = given.get("algorithm", {})
    if _only_adjusts(chosen, setup["algorithm"]):
        chosen = _adjusted(setup["algorithm"], chosen)
    else:
        setup = {}  # its other tables were meant for its own algorithm
        if sizing and not given_islands:
            budget = budget._replace(islands=sizing.islands_for(_fitted(chosen, problem, budget)))
    algorithms = _fitted(chosen, problem, budget)
    if "algorithm" not in given and "initial" in given:
        algorithms[0] = _with_room_for(given["initial"], algorithms[0])
    if sizing:
        algorithms = _with_windows(
            algorithms, windows or sizing.windows(algorithms, budget.islands)
        )

    with _within("migration"):
        migration = _migration(given.get("migration", {}), setup.get("migration", {}), algorithms)
    if not stop.names_a_rule:
        stop = stop.changed(**setup.get("stop", {"generations": DEFAULT_GENERATIONS}))

    defaults = {"seed": seed, "initial": setup.get("initial", "random")}
    resolved = {
        "islands": budget.islands,
        "concurrency": concurrency,
        "problem": problem,
        "algorithm": algorithms,
        "migration": migration,
        "stop": stop,
    }
    plan = Plan.build(defaults | given | resolved)
    plan.check_memory()
    return plan


def _count(given: Mapping[str, Any], key: str) -> int | None:
    """Checked before the rest of the plan, which is sized by it."""
    if key not in given:
        return None
    return checked(key, Plan.fields()[key].type, given[key])


def _usual_setup(
    problem: BaseProblem, stop: Stop, islands: int | None, sizing: Sizing | None
) -> tuple[Budget, dict[str, Any]]:
    """The default tables, and the islands that go with them unless the user gave a number."""
    usual_islands = sizing.usual_islands() if sizing else default_islands(stop.evaluations)
    budget = Budget(islands or usual_islands, stop.evaluations, stop.seconds)
    if sizing and sizing.concurrency > 1:  # a batch keeps only one worker busy
        budget = budget._replace(genomes_out=math.inf if problem.is_batched else sizing.genomes_out)
    if not sizing or problem.setup(budget):
        return budget, setup_for(problem, budget)
    if sizing.is_short:
        budget = budget._replace(islands=islands or short_run.usual_islands(problem))
        return budget, short_run.setup(sizing, budget)
    setup = setup_for(problem, budget)
    if sizing.shares_workers and budget.islands > 1:
        return budget, opening.opened(setup, sizing, budget)
    return budget, setup


def _fitted(chosen: object, problem: BaseProblem, budget: Budget) -> list[Algorithm]:
    with _within("algorithm"):
        return [Algorithm.build(each).fitted(problem, budget) for each in listed(chosen)]


def _with_room_for(initial: object, algorithm: Algorithm) -> Algorithm:
    """Guesses join the first island, whose size the user has not chosen."""
    with _within("initial"):
        starts = [Initial.build(each) for each in listed(initial)]
    if not (starts and isinstance(starts[0], Given)):
        return algorithm
    return algorithm.changed(population=max(algorithm.population, len(starts[0].members)))


def _with_windows(algorithms: list[Algorithm], windows: Sequence[int]) -> list[Algorithm]:
    """A window that the user gave stands."""
    return [
        each.changed(window=window) if window > 1 and not each.window else each
        for each, window in zip(algorithms, itertools.cycle(windows))
    ]


def make_problem(problem: AnyProblem) -> BaseProblem:
    """The problem that `run` would search, with its files read and its code imported.

    Args:
        problem: A built-in kind such as "rastrigin", the path of an instance file, or a table
            such as `{"kind": "tsp", "size": 50}`.

    Returns:
        The problem. It has a `space`, and scores one genome with `evaluate` and `violation`.

    Raises:
        InputError: A setting or a file is wrong.
    """
    with _within("problem"):
        if not isinstance(problem, BaseProblem):
            problem = BaseProblem.build(_with_kind(as_table(problem, "problem")))
        problem.load()
    return problem


def _with_kind(table: dict[str, Any]) -> dict[str, Any]:
    """Adds the kind of a problem where only a look into a file can tell it."""
    if "kind" in table:
        return table
    if "path" in table:
        table["kind"] = kind_of(locate(table["path"]))
    elif BaseProblem.class_named(table.get("function")):  # "file.py:name" may be either
        table["kind"] = table.pop("function")
    return table


@contextlib.contextmanager
def _within(table: str) -> Iterator[None]:
    """Puts the table's name before the key of any `InputError`."""
    try:
        yield
    except InputError as error:
        raise error.under(table) from None


def _search_keys(config: Mapping[str, Any]) -> dict[str, Any]:
    """The config without its options, and without the keys that are None."""
    given = {}
    for key, value in config.items():
        if value is None or key in OPTIONS:
            continue
        if key not in Plan.fields():
            raise unknown("key", key, [*Plan.fields(), *OPTIONS])
        given[key] = value
    return given


def _only_adjusts(chosen: object, usual: object) -> bool:
    """A table with no kind adjusts the set-up's algorithms, if they all have its keys."""
    if not isinstance(chosen, Mapping) or "kind" in chosen:
        return False
    return all(chosen.keys() <= Algorithm.build(each).fields().keys() for each in listed(usual))


def _adjusted(usual: Any, changes: Mapping[str, Any]) -> Any:
    """A nested table with no kind adjusts an operator in the same way."""
    for key, value in changes.items():
        if isinstance(value, Mapping) and "kind" not in value:
            for inner_key, inner_value in value.items():
                usual = with_setting(usual, f"{key}.{inner_key}", inner_value)
        else:
            usual = with_setting(usual, key, value)
    return usual


def _migration(given: object, usual: Mapping[str, Any], algorithms: list[Algorithm]) -> Migration:
    """A table, or the name of a topology, adjusts the set-up's migration."""
    if isinstance(given, str):
        given = {"topology": given}
    if not isinstance(given, Mapping):
        return Migration.build(given)
    table = dict(usual)
    if "migrants" in table:  # the user may have made the populations smaller
        smallest = min(algorithm.population for algorithm in algorithms)
        table["migrants"] = min(table["migrants"], smallest // 2)
    table.update(given)
    return Migration.build(table)

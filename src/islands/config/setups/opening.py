"""Lets a long run on many workers begin as a short one would.

Nobody may know what the fitness costs, or when the run will be stopped. If every worker's island
started at once, a slow fitness would leave each with a few steps and no answer.
"""

import dataclasses
import itertools
from typing import Any

from islands.algorithms.base import Algorithm
from islands.config.setups import short_run
from islands.config.sizing import USUAL_IN_A_SHORT_RUN, Sizing, window_for
from islands.engine.plan import listed
from islands.engine.stopping import Stop
from islands.search.problem import Budget

# One search gains little from more workers, and with a cheap fitness they would wait long for it.
_MOST_ISLANDS_AN_OPENER = 64


def opened(setup: dict[str, Any], sizing: Sizing, budget: Budget) -> dict[str, Any]:
    """The set-up behind a first island, which has all the workers until the others start."""
    group = min(budget.islands, _MOST_ISLANDS_AN_OPENER)
    evaluations = USUAL_IN_A_SHORT_RUN * sizing.concurrency
    followers = [
        member | {"start_after": evaluations + member.get("start_after", 0)}
        for member in _dealt(setup["algorithm"], group - 1)
    ]
    openers = len(range(0, budget.islands, group))
    short = dataclasses.replace(sizing, stop=Stop(evaluations=evaluations))
    opener = _opener(short, budget, openers)
    if setup.get("migration", {}).get("rebalance"):
        # It has the others' effort until they start. From then on its small batches would hold
        # them up, so it keeps only one step, and what it earns.
        opener["effort"] = _fitted(opener, sizing, budget).step_charge()
    starts = _dealt(setup.get("initial", "random"), group - 1)
    return setup | {"algorithm": [opener, *followers], "initial": ["random", *starts]}


def _dealt(one_or_more: Any, count: int) -> list[Any]:
    return list(itertools.islice(itertools.cycle(listed(one_or_more)), count))


def _opener(sizing: Sizing, budget: Budget, openers: int) -> dict[str, Any]:
    share = short_run.share_of(sizing, openers)
    table = short_run.paced_algorithm(sizing.problem, budget, share, share.genomes_out)
    if table["kind"] == "lq_eda":
        table["model_for"] = share.evaluations
    if sizing.in_order_of_arrival:
        return table
    return table | {"window": window_for(_fitted(table, sizing, budget), share.genomes_out)}


def _fitted(table: dict[str, Any], sizing: Sizing, budget: Budget) -> Algorithm:
    return Algorithm.build(table).fitted(sizing.problem, budget)

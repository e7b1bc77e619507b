"""The set-up for a problem that brings none of its own, by its space and the budget."""

from typing import Any

from islands.core.problem import BaseProblem, Budget

DEFAULT_ISLANDS = 8
DEFAULT_STOP = {"generations": 1000}


def default_islands(evaluations: int | None) -> int:
    """Fewer where a tiny budget would be spent on the first populations."""
    return DEFAULT_ISLANDS if evaluations is None else min(DEFAULT_ISLANDS, max(evaluations // 50, 1))


def default_setup(problem: BaseProblem, budget: Budget) -> dict[str, Any]:
    return {"algorithm": {"kind": "ga", "population": budget.population(64)}}

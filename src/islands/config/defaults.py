"""The set-up for a problem that brings none of its own, by its space and the budget."""

from typing import Any

from islands.algorithms.cmaes import usual_population
from islands.core.problem import BaseProblem, Budget

DEFAULT_ISLANDS = 8
DEFAULT_STOP = {"generations": 1000}


def default_islands(evaluations: int | None) -> int:
    """Fewer where a tiny budget would be spent on the first populations."""
    return DEFAULT_ISLANDS if evaluations is None else min(DEFAULT_ISLANDS, max(evaluations // 100, 1))


def default_setup(problem: BaseProblem, budget: Budget) -> dict[str, Any]:
    nature = problem.space.nature
    if len(problem.signs) > 1:
        return {"algorithm": {"kind": "nsga2", "population": budget.population(100)}}
    if nature == "real":
        return _mixed_islands(problem.space.genes, budget)
    ga = {"kind": "ga", "population": budget.population(64)}
    if nature in ("integer", "mixed"):
        ga |= {"unique": True}
        shade = {"kind": "shade", "population": ga["population"]}
        return {"algorithm": [ga, shade], "migration": {"interval": 10}}
    return {"algorithm": ga}


def _mixed_islands(genes: int, budget: Budget) -> dict[str, Any]:
    """CMA-ES learns valleys and sees through ripples; the others mend one gene at a time. The best come first."""
    per_generation = budget.islands * min(max(24, 3 * genes), 256)
    evaluations = budget.evaluations or per_generation * DEFAULT_STOP["generations"]
    per_generation = min(per_generation, max(evaluations / 200, 8 * budget.islands))
    # A small budget serves one search well, and a large one many.
    breadth = min(max(evaluations / (5000 * genes), 0.02), 1) ** 1.5
    usual = usual_population(genes)

    def size(wanted: float, share: float) -> int:
        return int(max(4, min(wanted, share * evaluations / 100)))

    members: list[tuple[float, dict[str, Any]]] = [
        (0.10 + 1 - breadth, {"kind": "cmaes"}),
        (0.22 * breadth, {"kind": "shade", "population": min(5 * genes + 10, 200)}),
        (0.10 * breadth, {"kind": "cmaes", "growth": 1}),
        (0.25 * breadth, {"kind": "cmaes", "population": 8 * usual}),
        (0.15 * breadth, {"kind": "de", "population": 20, "crossover_rate": 0.1, "weight": 0.5}),
        (0.08 * breadth, {"kind": "cmaes", "growth": 1}),
        (0.04 * breadth, {"kind": "ga", "population": 32}),
        (0.06 * breadth, {"kind": "cmaes", "growth": 1}),
    ]
    dealt = [members[island % len(members)][0] for island in range(budget.islands)]
    algorithms = []
    for weight, algorithm in members[: budget.islands]:
        share = weight / sum(dealt)
        population = size(algorithm["population"], share) if "population" in algorithm else usual
        population = min(population, max(evaluations // (2 * budget.islands), 4))
        algorithms.append(algorithm | {"population": population, "effort": max(1, round(share * per_generation))})
    return {"algorithm": algorithms, "migration": {"interval": 10, "migrants": 1, "rebalance": True}}

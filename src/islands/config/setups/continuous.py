"""The set-up for real numbers: unlike algorithms, from the quickest to the most thorough.

SQP descends smooth slopes, and follows constraints. CMA-ES learns valleys, and with many samples it
sees through ripples. SHADE and the GA mend one gene at a time. docs/defaults.md has a table.
"""

from typing import Any

from islands.algorithms.cmaes.algorithm import usual_population
from islands.algorithms.sqp.algorithm import can_descend
from islands.config.defaults import DEFAULT_ISLANDS
from islands.config.setups.portfolio import portfolio
from islands.search.problem import BaseProblem, Budget

# An average island's evaluations in one generation. They grow with the genes, as populations do.
_EFFORT_A_GENE = 3
_LEAST_EFFORT = 24
_MOST_EFFORT = 256

# A member starts once the run has made as many evaluations as this many of its steps take. With
# many genes every search needs more steps, and sharing too soon would let none of them converge.
_STEPS_BEFORE_A_START = 100
_STEPS_A_GENE = 5
_SHADE_STEPS = 200  # of its full population, over whose evaluations it shrinks

# Up to this many evaluations, restarts of one CMA-ES find more than many searches that share them.
_EARLY_A_GENE = 1000
_MOST_EARLY = 10_000

_MOST_GENES_SCREENED = 20  # beyond that, fitting a model takes milliseconds
_SCREENED_A_GENE = 50  # evaluations, in a run so long that the model's time counts
_DESCENT_HEAD_START = 30  # evaluations a gene

# Parts of the average effort, for members whose population says little of their worth.
_DESCENT_PART = 0.25
_VALLEYS_PART = 0.55
_GA_PART = 0.3
_GA_POPULATION = 32
_GA_START = 25_000  # evaluations. It seldom leads before, and takes seconds to compile.


def setup(problem: BaseProblem, budget: Budget) -> dict[str, Any]:
    """A member for each island."""
    genes = problem.space.genes
    effort = min(max(_EFFORT_A_GENE * genes, _LEAST_EFFORT), _MOST_EFFORT)
    openers = _openers(problem, budget, effort)
    followers = _followers(genes, effort)[: DEFAULT_ISLANDS - len(openers)]
    setup = portfolio(openers + followers, budget, effort)
    starts = ["central"] * len(openers) + ["random"] * len(followers)
    return setup | {"initial": starts[: budget.islands]}


def _early_evaluations(genes: int) -> int:
    return min(_EARLY_A_GENE * genes, _MOST_EARLY)


def _cmaes(genes: int, times_usual: int, **settings: Any) -> dict[str, Any]:
    return {"kind": "cmaes", "population": times_usual * usual_population(genes), **settings}


def _openers(problem: BaseProblem, budget: Budget, effort: int) -> list[dict[str, Any]]:
    genes = problem.space.genes
    valleys = _cmaes(genes, 1, effort=round(_VALLEYS_PART * effort))
    # Screening evaluates genome after genome, so it would keep other workers waiting.
    if genes <= _MOST_GENES_SCREENED and budget.genomes_out == 1 and not problem.is_noisy:
        early = _early_evaluations(genes)
        ends_early = budget.evaluations is not None and budget.evaluations <= early
        screened = early if ends_early else _SCREENED_A_GENE * genes
        valleys |= {"kind": "lq_cmaes", "screen_for": screened}
    if not can_descend(problem):
        return [valleys]
    return [
        {"kind": "sqp", "population": 2, "effort": round(_DESCENT_PART * effort)},
        valleys | {"start_after": _DESCENT_HEAD_START * genes},
    ]


def _followers(genes: int, effort: int) -> list[dict[str, Any]]:
    steps = max(_STEPS_BEFORE_A_START, _STEPS_A_GENE * genes)

    def late(member: dict[str, Any]) -> dict[str, Any]:
        start = max(steps * member["population"], _early_evaluations(genes))
        return member | {"start_after": start}

    members = min(10 * genes + 10, 400)
    horizon = _SHADE_STEPS * members
    shade = {"kind": "shade", "population": members, "shrink_over": horizon}
    ga = {"kind": "ga", "population": _GA_POPULATION, "effort": round(_GA_PART * effort)}
    return [
        late(shade | {"relax_over": horizon // 2}),
        late(_cmaes(genes, 20, sigma=0.05)),  # for coarse ripples
        late(_cmaes(genes, 6, sigma=0.005, growth=1.2)),  # for fine ripples
        late(_cmaes(genes, 1, growth=1)),  # quick restarts, for many separate basins
        late(_cmaes(genes, 5, sigma=0.02, growth=1.2)),  # for ripples in between
        ga | {"start_after": max(steps * _GA_POPULATION, _GA_START)},  # for plateaus and steps
        late(_cmaes(genes, 1, growth=1)),
    ]

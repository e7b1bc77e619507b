"""The set-ups for many workers and few evaluations each, which leave few rounds to learn in.

One small population with a deep `window` then does better than islands side by side, since every
result serves the same search. docs/defaults.md has the choices as a table.
"""

import math
from typing import Any, NamedTuple

from islands.algorithms.base import Algorithm
from islands.algorithms.cmaes.algorithm import usual_population
from islands.algorithms.eda import guided
from islands.algorithms.sqp.algorithm import can_descend
from islands.config.setups.discrete import MOST_GENES_TO_MODEL
from islands.config.setups.orders import suits_annealing
from islands.config.setups.several_objectives import usual_kind
from islands.config.sizing import Sizing
from islands.operators.base import NUMBERS
from islands.search.problem import BaseProblem, Budget
from islands.spaces.bounds import CONTINUOUS, NATURE

# A population grows with the root of its evaluations, by these factors.
_EDA_MEMBERS_A_ROOT = 0.4
_SHADE_MEMBERS_A_ROOT = 0.3

# The EDA leads up to about this many evaluations a worker and gene. More pay for a wider search.
_MOST_FOR_EDA = 120
_SMALLEST_EDA = 12
_EDA_POPULATIONS_OUT = 4  # at most, or it narrows faster than its results come in
_FEW_A_WORKER = 10  # evaluations, with which even the first round must fill the workers

# With fewer evaluations, a GA that breeds from its very best beats SHADE.
_FEWEST_A_WORKER_FOR_SHADE = 30
_FEWEST_FOR_SHADE = 400

# Beyond this many evaluations, the model would take seconds, and SHADE catches up with it.
_MOST_FOR_MODEL = 2000
_MODEL_BATCHES = 12  # out at once
_SMALLEST_DESIGN = 10  # its first population

_SMALLEST_GA = 16
_GA_PARTS = 4  # its tournaments and its batches are this part of the population

_WORKERS_A_NEIGHBOUR = 4  # in a batch of annealing; small ones let the chain move often

_CMAES_BATCHES = 3  # out at once, since it learns less from each stale one
_CMAES_SIGMA = 0.15

_SMALLEST_NSGA = 16  # fewer cannot cover a front
_NSGA_BATCHES = 3
_NSGA_TOURNAMENT = 4

_SMALLEST_POPULATION = 4
_FEWEST_ROUNDS = 3  # for which the budget should last, unless that leaves workers idle


class Share(NamedTuple):
    """What one island has."""

    evaluations: int
    workers: int
    genomes_out: int

    def affordable(self, population: int) -> int:
        most = min(max(self.evaluations // _FEWEST_ROUNDS, self.workers), self.evaluations)
        return max(min(population, most), _SMALLEST_POPULATION)


def share_of(sizing: Sizing, islands: int) -> Share:
    assert sizing.evaluations
    return Share(
        evaluations=sizing.evaluations // islands,
        workers=math.ceil(sizing.concurrency / islands),
        genomes_out=math.ceil(sizing.genomes_out / islands),
    )


def usual_islands(problem: BaseProblem) -> int:
    return 2 if _needs_descent(problem) else 1


def _needs_descent(problem: BaseProblem) -> bool:
    """So few rounds of sampling would hardly find a thin feasible region.

    Without constraints it is not worth the workers that wait for its line searches.
    """
    return problem.declares_constraints and len(problem.signs) == 1 and can_descend(problem)


def setup(sizing: Sizing, budget: Budget) -> dict[str, Any]:
    """The same algorithm on each island, but for SQP on the second where it is of use."""
    has_descent = budget.islands > 1 and _needs_descent(sizing.problem)
    samplers = budget.islands - has_descent
    share = share_of(sizing, samplers)

    # A generation is a round of all the genomes that are out, or else its part of the run.
    generations = sizing.stop.generations
    a_generation = max(share.genomes_out, share.evaluations // generations if generations else 0)
    table = paced_algorithm(sizing.problem, budget, share, a_generation)
    if not has_descent:
        return {"algorithm": table, "migration": {"migrants": 1}}

    # Its slopes and then a trial take two rounds. With more effort, the others would wait for it.
    rounds = a_generation / share.genomes_out
    effort = math.ceil(rounds * (sizing.problem.space.genes + 2) / 2)
    descent = {"kind": "sqp", "effort": min(effort, a_generation), "window": 1}
    algorithms = [table, descent] + [table] * (samplers - 1)
    starts = ["random", "central"] + ["random"] * (samplers - 1)
    return {"algorithm": algorithms, "initial": starts, "migration": {"migrants": 1}}


def paced_algorithm(
    problem: BaseProblem, budget: Budget, share: Share, a_generation: int
) -> dict[str, Any]:
    """The one that suits the share, with the effort for that many evaluations a generation."""
    table = _algorithm(problem, share)
    algorithm = Algorithm.build(table).fitted(problem, budget)
    steps = math.ceil(a_generation / algorithm.batch_size())
    return table | {"effort": steps * algorithm.step_charge()}


def _algorithm(problem: BaseProblem, share: Share) -> dict[str, Any]:
    if len(problem.signs) > 1:
        return _nsga(share, usual_kind(problem))
    if suits_annealing(problem) and share.evaluations > _FEW_A_WORKER * share.workers:
        return _annealing(share)
    space = problem.space
    if space.usual_setup not in ("continuous", "discrete") or space.nature not in NUMBERS:
        return _ga(share, problem.is_noisy)

    each = share.evaluations / share.workers
    if (space.bounds[NATURE] == CONTINUOUS).all():
        if problem.is_noisy:  # it has no survivors to evaluate again
            return _cmaes(share, space.genes)
        if each <= _MOST_FOR_EDA * space.genes:
            return _eda(share, space.genes)
        if share.genomes_out <= usual_population(space.genes):  # so that it needs no window
            return _cmaes(share, space.genes)
    elif share.evaluations <= _MOST_FOR_MODEL and space.genes <= MOST_GENES_TO_MODEL:
        return _bayes(share)
    if each >= _FEWEST_A_WORKER_FOR_SHADE and share.evaluations >= _FEWEST_FOR_SHADE:
        return _shade(share)
    return _ga(share, problem.is_noisy) | {"crossover": {"kind": "blend"}}


def _annealing(share: Share) -> dict[str, Any]:
    return {"kind": "annealing", "population": max(share.workers // _WORKERS_A_NEIGHBOUR, 2)}


def _eda(share: Share, genes: int) -> dict[str, Any]:
    population = max(
        round(_EDA_MEMBERS_A_ROOT * math.sqrt(share.evaluations)),
        share.genomes_out // _EDA_POPULATIONS_OUT,
        _SMALLEST_EDA,
    )
    if share.evaluations <= _FEW_A_WORKER * share.workers:
        population = max(population, share.workers)
    kind = "lq_eda" if genes <= guided.MOST_GENES else "eda"
    return {"kind": kind, "population": share.affordable(population)}


def _bayes(share: Share) -> dict[str, Any]:
    return {
        "kind": "bayes",
        "population": share.affordable(max(share.workers, _SMALLEST_DESIGN)),
        "samples": math.ceil(share.genomes_out / _MODEL_BATCHES),
        "modelled": _MOST_FOR_MODEL,
    }


def _cmaes(share: Share, genes: int) -> dict[str, Any]:
    population = max(share.genomes_out // _CMAES_BATCHES, usual_population(genes))
    return {"kind": "cmaes", "population": share.affordable(population), "sigma": _CMAES_SIGMA}


def _shade(share: Share) -> dict[str, Any]:
    population = round(_SHADE_MEMBERS_A_ROOT * math.sqrt(share.evaluations))
    return {"kind": "shade", "population": population}


def _nsga(share: Share, kind: str) -> dict[str, Any]:
    population = max(share.genomes_out // _NSGA_BATCHES, _SMALLEST_NSGA)
    selection = {"kind": "tournament", "size": _NSGA_TOURNAMENT}
    return {"kind": kind, "population": share.affordable(population), "selection": selection}


def _ga(share: Share, is_noisy: bool) -> dict[str, Any]:
    population = share.affordable(max(share.workers, _SMALLEST_GA))
    part = max(population // _GA_PARTS, 2)
    ga = {"kind": "ga", "population": population, "selection": {"kind": "tournament", "size": part}}
    if is_noisy:  # every batch then costs the evaluation of all the survivors too
        return ga
    return ga | {"replacement": {"kind": "plus", "children": part}, "unique": True}

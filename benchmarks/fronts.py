"""Default settings on ZDT, DTLZ and WFG, beside pymoo's NSGA-II and NSGA-III.

All use pymoo's definitions of the problems, and return fronts of the same size. The measure is
IGD+ (Ishibuchi and others, 2015), with each objective scaled to the true front's range.
"""

from functools import cache, partial
from typing import NamedTuple

from common import header, main, row  # isort: skip

import moocore
import numpy as np
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.algorithms.moo.nsga3 import NSGA3
from pymoo.optimize import minimize
from pymoo.problems import get_problem
from pymoo.util.ref_dirs import get_reference_directions

import islands

SEEDS = range(1, 6)
TRUE_POINTS = 5000

# The divisions of each layer of directions, by objectives. From 3 on they are Deb and Jain's.
LAYERS = {2: [99], 3: [12], 5: [6], 8: [3, 2]}


class Case(NamedTuple):
    name: str
    objectives: int
    evaluations: int


TUNED_ON = [
    Case("zdt1", 2, 25_000),
    Case("zdt4", 2, 25_000),
    Case("wfg9", 2, 25_000),
    Case("dtlz1", 3, 30_000),
    Case("dtlz2", 3, 25_000),
    Case("dtlz7", 3, 25_000),
    Case("dtlz2", 5, 30_000),
    Case("dtlz1", 8, 50_000),
]
HELD_OUT = [
    Case("wfg2", 2, 25_000),
    Case("wfg1", 3, 25_000),
    Case("wfg6", 3, 25_000),
    Case("wfg4", 5, 30_000),
    Case("wfg7", 8, 30_000),
]


@cache
def problem_of(case):
    if case.name.startswith("zdt"):
        return get_problem(case.name)
    distance_genes = {"dtlz1": 5, "dtlz7": 20}.get(case.name, 10)
    genes = case.objectives - 1 + distance_genes
    if case.name.startswith("wfg"):
        genes = max(2 * (case.objectives - 1), 4) + 20
    return get_problem(case.name, n_var=genes, n_obj=case.objectives)


@cache
def directions(objectives):
    layers = [
        get_reference_directions("das-dennis", objectives, n_partitions=divisions, scaling=0.5**k)
        for k, divisions in enumerate(LAYERS[objectives])
    ]
    return np.concatenate(layers)


@cache
def true_front(case):
    """Random points, since a lattice would favour the solver whose directions lie on it."""
    problem = problem_of(case)
    rng = np.random.default_rng(0)
    if case.name.startswith("zdt"):
        return problem.pareto_front(TRUE_POINTS)
    if case.name in ("dtlz7", "wfg1", "wfg2"):
        points = _irregular_surface(case, rng.random((TRUE_POINTS, case.objectives - 1)))
        return points[moocore.is_nondominated(points)]

    simplex = rng.dirichlet(np.ones(case.objectives), TRUE_POINTS)
    if case.name == "dtlz1":
        return simplex / 2
    sphere = simplex / np.linalg.norm(simplex, axis=1, keepdims=True)
    return sphere * problem.S if case.name.startswith("wfg") else sphere


def _irregular_surface(case, positions):
    """The objectives at those positions along the front, with no distance from it."""
    from pymoo.problems.many import wfg

    problem = problem_of(case)
    if case.name == "dtlz7":
        distances = np.zeros((len(positions), problem.k))
        return problem.evaluate(np.hstack([positions, distances]))
    shapes = [wfg._shape_convex(positions, k) for k in range(1, case.objectives)]
    if case.name == "wfg1":
        shapes.append(wfg._shape_mixed(positions[:, 0], alpha=1.0, A=5.0))
    else:
        shapes.append(wfg._shape_disconnected(positions[:, 0], alpha=1.0, beta=1.0, A=5.0))
    return np.column_stack(shapes) * problem.S


def igd_plus(case, front):
    truth = true_front(case)
    ranges = np.ptp(truth, axis=0)
    return moocore.igd_plus(front / ranges, ref=truth / ranges)


def our_front(case, seed, evaluations, **settings):
    definition = problem_of(case)
    space = islands.Real(definition.n_var, definition.xl, definition.xu)
    problem = islands.Problem(
        definition.evaluate, space, batch=True, maximize=[False] * case.objectives
    )
    size = len(directions(case.objectives))
    stop = {"evaluations": evaluations}
    result = islands.run(problem, seed=seed, stop=stop, front=size, backend="serial", **settings)
    return result.stored["front/fitness"]


def pymoo_front(case, seed, name):
    """Its whole last population, which is never worse than the part that it returns."""
    rays = directions(case.objectives)
    algorithm = NSGA2(len(rays)) if name == "nsga2" else NSGA3(rays)
    return minimize(problem_of(case), algorithm, ("n_eval", case.evaluations), seed=seed).pop.get(
        "F"
    )


def _median(case, solver, setting):
    return np.median([igd_plus(case, solver(case, seed, setting)) for seed in SEEDS])


def _table(cases):
    header("Problem", "Objectives", "Evaluations", "islands", "pymoo", "Ratio", "With half")
    all_ratios = []
    for case in cases:
        ours = _median(case, our_front, case.evaluations)
        with_half = _median(case, our_front, case.evaluations // 2)
        # With more objectives, NSGA-II is far behind on each of these problems.
        peers = ("nsga2", "nsga3") if case.objectives <= 3 else ("nsga3",)
        theirs = min(_median(case, pymoo_front, name) for name in peers)
        ratios = np.array([ours, with_half]) / theirs
        all_ratios.append(ratios)
        row(
            case.name.upper(),
            case.objectives,
            f"{case.evaluations:,}",
            *(f"{distance:.3g}" for distance in (ours, theirs)),
            *(f"{ratio:.2f}" for ratio in ratios),
        )
    means = np.exp(np.log(all_ratios).mean(axis=0))
    row("Geometric mean", *[""] * 4, *(f"{mean:.2f}" for mean in means))


def half_budget():
    """The default's IGD+ over that of our better algorithm alone, with half the evaluations."""
    header("Problem", "Objectives", "Ratio")
    for case in HELD_OUT:
        kinds = ("nsga2", "nsga3") if case.objectives <= 3 else ("nsga3",)
        singles = [partial(our_front, algorithm=kind, islands=1) for kind in kinds]
        best = min(_median(case, single, case.evaluations // 2) for single in singles)
        ratio = _median(case, our_front, case.evaluations) / best
        row(case.name.upper(), case.objectives, f"{ratio:.2f}")


def tuned_on():
    _table(TUNED_ON)


def held_out():
    _table(HELD_OUT)


if __name__ == "__main__":
    main(__doc__, tuned_on, held_out, half_budget)

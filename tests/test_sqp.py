"""SQP finds published optima, and lets the default set-ups follow constraints."""

import numpy as np
import pytest
from scipy.optimize import LinearConstraint, minimize, rosen

import islands
from islands import Problem, Real
from islands.algorithms.sqp.subproblem import quadratic_step

K = np.arange(1, 8)
SHARES = Problem(lambda x: K @ x**2, Real(7), equalities=lambda x: [x.sum() - 1])

# Problems g06 and g13 of CEC 2006, with their published optima.
G06 = Problem(
    lambda x: (x[0] - 10) ** 3 + (x[1] - 20) ** 3,
    Real(2, [13, 0], 100),
    constraints=lambda x: [100 - ((x - 5) ** 2).sum(), ((x - [6, 5]) ** 2).sum() - 82.81],
)
G13 = Problem(
    lambda x: {
        "fitness": np.exp(x.prod()),
        "equalities": [x @ x - 10, x[1] * x[2] - 5 * x[3] * x[4], x[0] ** 3 + x[1] ** 3 + 1],
    },
    Real(5, [-2.3] * 2 + [-3.2] * 3, [2.3] * 2 + [3.2] * 3),
)
OPTIMA = {
    "g06": (G06, -6961.813876),
    "g13": (G13, 0.0539415),
    "rosenbrock": (Problem(lambda x: 1 - rosen(x), Real(3, -5, 5), maximize=True), 1),
    "a corner": (Problem(np.sum, Real(4, 1, 2)), 4),
    "a log scale": (Problem(lambda x: 1 + (np.log(x) ** 2).sum(), Real(2, 1e-9, 9, log=True)), 1),
    "failures": (Problem(lambda x: 1 + x @ x if x[0] < 1 else np.nan, Real(3, -5, 5)), 1),
}


@pytest.mark.parametrize("name", OPTIMA)
def test_it_finds_known_optima_in_few_evaluations(name):
    problem, optimum = OPTIMA[name]
    best = islands.run(problem, algorithm="sqp", islands=1, seed=1, stop={"evaluations": 1500}).best
    assert best.feasible
    assert best.fitness == pytest.approx(optimum, rel=1e-6)


@pytest.mark.parametrize("seed", range(10))
def test_the_defaults_find_seven_shares_that_sum_to_one(seed):
    best = islands.run(SHARES, seed=seed, stop={"evaluations": 2000}).best
    assert best.feasible
    assert best.fitness == pytest.approx(1 / (1 / K).sum(), abs=1e-3)


@pytest.mark.parametrize("order", ["fixed", "arrival"])
def test_so_does_a_short_run_on_many_workers(order):
    settings = {"concurrency": 16, "evaluation": {"order": order}, "stop": {"evaluations": 960}}
    best = islands.run(SHARES, seed=1, **settings).best
    assert best.feasible
    assert best.fitness == pytest.approx(1 / (1 / K).sum(), abs=1e-3)


def test_it_polishes_the_real_genes_of_a_migrant_and_leaves_the_others():
    def cost(genome):
        return (genome["n"] - 77) ** 2 + ((genome["x"] - genome["n"] / 99) ** 2).sum()

    space = islands.Mixed({"n": islands.Integer(1, 0, 9999), "x": Real(3)})
    settings = {"islands": 2, "seed": 1, "stop": {"generations": 80}}
    alone = islands.run(Problem(cost, space), algorithm="ga", **settings)
    polished = islands.run(Problem(cost, space), algorithm=["ga", "sqp"], **settings)
    assert polished.best.fitness < 1e-14 < alone.best.fitness


@pytest.mark.parametrize("seed", range(10))
def test_a_step_is_the_optimum_of_its_quadratic_programme(seed):
    rng = np.random.default_rng(seed)
    point = rng.random(4)
    root = rng.normal(size=(4, 4))
    hessian = root @ root.T + np.eye(4)
    gradient = 3 * rng.normal(size=4)
    jacobian = rng.normal(size=(3, 4))
    values = -jacobian @ (rng.random(4) - point)  # so that some step meets them all

    truth = minimize(
        lambda step: step @ (gradient + hessian @ step / 2),
        np.zeros(4),
        bounds=list(zip(-point, 1 - point, strict=True)),
        constraints=LinearConstraint(jacobian, ub=-values),
        tol=1e-13,
    )
    step = quadratic_step(point, hessian, gradient, jacobian, values)
    assert step.direction == pytest.approx(truth.x, abs=1e-5)


@pytest.mark.parametrize(
    ("problem", "message"),
    [
        (Problem(np.sum, islands.Integer(3)), "real genes, not 0"),
        (Problem(np.sum, Real(3), noisy=True), "noisy"),
    ],
)
def test_what_it_cannot_descend_is_refused(problem, message):
    with pytest.raises(islands.InputError, match=message):
        islands.run(problem, algorithm="sqp")


def test_named_real_numbers_are_searched_as_unnamed_ones_are():
    space = islands.Mixed({"a": Real(1, -5, 5), "b": Real(1, -5, 5)})
    settings = {"seed": 1, "stop": {"evaluations": 900}}
    named = islands.run(Problem(lambda p: rosen([p["a"], p["b"]]), space), **settings)
    unnamed = islands.run(Problem(rosen, Real(2, -5, 5)), **settings)
    assert named.best.fitness == unnamed.best.fitness


def test_descents_step_through_whole_genes_whose_gain_shows_only_after_a_descent():
    def cost(p):
        return 100 * (p["x"] - p["counts"].sum()) ** 2 + abs(p["counts"] - 7).sum()

    space = islands.Mixed({"x": Real(1, 0, 100), "counts": islands.Integer(5, 0, 14)})
    stop = {"target": 1e-6, "evaluations": 6000}  # of 759,375 combinations
    result = islands.run(Problem(cost, space), algorithm="sqp", islands=1, seed=1, stop=stop)
    assert result.stop_reason == "target"


@pytest.mark.parametrize("seed", range(3))
def test_a_round_bowl_takes_a_few_gradients_even_far_above_zero(seed):
    centre = np.random.default_rng(seed).uniform(-4, 4, 10)
    problem = islands.Problem(lambda x: 500 + (x - centre) @ (x - centre), islands.Real(10, -5, 5))
    stop = {"evaluations": 60}
    result = islands.run(problem, algorithm="sqp", islands=1, stop=stop, seed=seed)
    assert result.best.fitness - 500 < 1e-8


def test_it_reaches_the_floor_of_a_sharp_and_lopsided_valley():
    turn = np.linalg.qr(np.random.default_rng(0).normal(size=(4, 4))).Q

    def valley(x):
        across, *along = (x - 1) @ turn
        return (1e6 if across > 0 else 2e6) * across**2 + np.dot(along, along)

    problem = islands.Problem(valley, islands.Real(4, -5, 5))
    result = islands.run(problem, algorithm="sqp", islands=1, stop={"evaluations": 500}, seed=1)
    assert result.best.fitness < 1e-7

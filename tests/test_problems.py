"""Built-in problems against their definitions, and their own searches against exact answers."""

import itertools

import moocore
import numpy as np
import pytest
from hypothesis import given, settings, strategies
from scipy.optimize import rosen
from support import SEEDS

import islands
from islands.compiled.random import new_stream
from islands.operators.base import LocalSearch

TAU = 2 * np.pi
FORMULAS = {
    "sphere": lambda x: x @ x,
    "rastrigin": lambda x: 10 * len(x) + (x**2 - 10 * np.cos(TAU * x)).sum(),
    "rosenbrock": rosen,
    "ackley": lambda x: (
        20 + np.e - 20 * np.exp(-0.2 * (x**2).mean() ** 0.5) - np.exp(np.cos(TAU * x).mean())
    ),
    "griewank": lambda x: 1 + x @ x / 4000 - np.cos(x / np.arange(1, len(x) + 1) ** 0.5).prod(),
    "schwefel": lambda x: 418.9828872724338 * len(x) - x @ np.sin(np.abs(x) ** 0.5),
    "onemax": sum,
    "trap": lambda x: sum(5 if ones == 5 else 4 - ones for ones in x.reshape(-1, 5).sum(axis=1)),
}


@pytest.mark.parametrize("kind", FORMULAS)
@given(seed=SEEDS)
def test_kernels_agree_with_the_formula(kind, seed):
    problem = islands.make_problem({"kind": kind, "size": 35})
    genomes = problem.space.random(40, np.random.default_rng(seed))
    expected = [FORMULAS[kind](genome) for genome in problem.space.decode(genomes)]
    np.testing.assert_allclose(problem.measure(genomes)[:, -1], expected, rtol=1e-11)


def test_the_ripple_agrees_with_the_formula_where_it_is_not_flat():
    genomes = np.random.default_rng(1).uniform(-1, 1, (200, 3))
    r = np.linalg.norm(genomes, axis=1)
    values = islands.make_problem({"kind": "ripple", "size": 3}).measure(genomes)[:, -1]
    np.testing.assert_allclose(values, -(1 + np.cos(15 * r)) * np.exp(-(r**2)), atol=1e-13)


@pytest.mark.parametrize(
    ("crews", "broken"),
    [
        ([0, 1, 2, 3, 0, 1, 2, 3], 0),
        ([0, 0, 2, 3, 0, 1, 2, 3], 1),
        ([0, 1, 0, 2, 3, 1, 0, 2], 0),
        ([0, 1, 0, 2, 0, 1, 3, 2], 1),
        ([0, 1, 0, 2, 0, 1, 0, 0], 3),
    ],
)
def test_a_roster_counts_second_planes_and_third_days(crews, broken):
    problem = islands.make_problem({"kind": "roster", "days": 4, "planes": 2, "crews": 4})
    assert problem.evaluate(crews) == problem.violation(crews) == broken


@pytest.mark.parametrize(
    "kind", ["sphere", "rastrigin", "rosenbrock", "ackley", "griewank", "schwefel"]
)
def test_shift_and_rotation_move_the_minimum_of_zero(kind):
    problem = islands.make_problem({"kind": kind, "size": 6, "shift": True, "rotate": True})
    optimum, rotation, usual_optimum = problem.data
    assert abs(problem.evaluate(optimum)) < 1e-9
    assert problem.evaluate([usual_optimum] * 6) > 1
    np.testing.assert_allclose(rotation @ rotation.T, np.eye(6), atol=1e-6)

    plain = islands.make_problem({"kind": kind, "size": 6})
    step = np.linspace(0.1, 0.2, 6)
    expected = plain.evaluate(usual_optimum + rotation @ step)
    assert problem.evaluate(optimum + step) == pytest.approx(expected)


def test_nk_is_the_mean_of_its_tables():
    problem = islands.make_problem({"kind": "nk", "size": 5, "k": 2})
    bits = "10110"
    entries = [problem.data[j, int((bits * 2)[j : j + 3], 2)] for j in range(5)]
    assert problem.evaluate(list(map(int, bits))) == pytest.approx(np.mean(entries))


@settings(max_examples=12)
@given(seed=SEEDS, size=strategies.integers(2, 8), symmetric=strategies.booleans())
def test_small_tours_equal_the_best_of_all_orders(seed, size, symmetric):
    distances = np.random.default_rng(seed).integers(0, 50, (size, size))
    distances = (distances + symmetric * distances.T) * (1 - np.eye(size))
    tours = np.array([(0, *rest) for rest in itertools.permutations(range(1, size))])
    result = islands.run({"kind": "tsp", "distances": distances}, seed=seed, islands=2)
    assert result.best.fitness == distances[tours, np.roll(tours, -1, axis=1)].sum(axis=1).min()


def test_edge_assembly_finds_the_unit_steps_of_a_grid_with_duplicate_cities():
    grid = list(itertools.product(range(16), repeat=2))
    points = np.random.default_rng(1).permutation(grid + [(3, 3)] * 20)
    assert islands.run({"kind": "tsp", "points": points}, seed=1).best.fitness == 256


@pytest.mark.parametrize("symmetric", [True, False])
def test_edge_assembly_only_ever_shortens_valid_tours(symmetric):
    distances = np.random.default_rng(1).random((60, 60))
    problem = {"kind": "tsp", "distances": distances + symmetric * distances.T}
    result = islands.run(
        problem, islands=1, seed=1, algorithm="eax", snapshots=1, stop={"generations": 15}
    )
    assert (np.sort(result.stored["snapshots/genome"]) == np.arange(60)).all()
    changes = np.diff(result.stored["snapshots/fitness"].reshape(16, -1), axis=0)
    assert changes.max() <= 0 and changes.sum() < 0


def flips(genome):
    return genome ^ np.eye(len(genome), dtype=genome.dtype)


def swaps(genome):
    neighbours = []
    for a, b in itertools.combinations(range(len(genome)), 2):
        swapped = genome.copy()
        swapped[[a, b]] = genome[[b, a]]
        neighbours.append(swapped)
    return np.array(neighbours)


def unsymmetric_qap():
    numbers = np.random.default_rng(1).integers(0, 20, 2 * 81)
    with open("qap.dat", "w") as file:
        print(9, "\n", *numbers, file=file)
    return "qap.dat"


@pytest.mark.parametrize(
    ("problem", "search", "neighbours"),
    [
        (lambda: "sensors", "flip", flips),
        (lambda: "qap", "swap", swaps),
        (unsymmetric_qap, "swap", swaps),
    ],
)
def test_incremental_searches_end_where_no_move_helps_by_the_plain_fitness(
    problem, search, neighbours
):
    problem = islands.make_problem(problem())
    genomes = problem.space.random(5, np.random.default_rng(1))
    LocalSearch.build(search).improver(problem)(genomes, new_stream(1))
    for genome in genomes:
        costs = problem.signs[0] * problem.measure(neighbours(genome))[:, -1]
        assert costs.min() >= problem.signs[0] * problem.evaluate(genome) - 1e-6


def test_tabu_search_climbs_out_of_the_local_optima_in_which_descent_ends():
    problem = islands.make_problem(unsymmetric_qap())
    orders = np.array(list(itertools.permutations(range(9))), problem.space.dtype)
    optimum = problem.measure(orders)[:, -1].min()

    def worst_end(patience):
        genomes = problem.space.random(5, np.random.default_rng(1))
        search = LocalSearch.build({"kind": "swap", "patience": patience})
        search.improver(problem)(genomes, new_stream(1))
        return problem.measure(genomes)[:, -1].max()

    assert worst_end(2000) == optimum < worst_end(0)


def test_two_opt_puts_points_on_a_circle_in_order():
    angles = np.linspace(0, TAU, 40, endpoint=False)
    points = np.column_stack([np.cos(angles), np.sin(angles)])
    problem = islands.make_problem({"kind": "tsp", "points": points})
    tours = problem.space.random(9, np.random.default_rng(1))
    LocalSearch.build({"kind": "two_opt", "neighbours": 39}).improver(problem)(tours, new_stream(1))
    assert problem.measure(tours)[:, -1] == pytest.approx(80 * np.sin(np.pi / 40))


@pytest.mark.parametrize("constraints", [1, 4])
def test_knapsack_defaults_equal_the_best_of_all_loads(constraints):
    weights = np.random.default_rng(constraints).integers(1, 1000, (constraints, 19))
    values = weights.mean(axis=0).round() + 100
    limits = weights.sum(axis=1) // 3
    loads = np.arange(2**19)[:, None] >> np.arange(19) & 1
    result = islands.run(
        {"kind": "knapsack", "values": values, "weights": weights, "capacity": limits}, seed=1
    )
    assert result.best.fitness == (loads @ values)[(loads @ weights.T <= limits).all(axis=1)].max()
    assert not result.population["violation"].any()


@pytest.mark.parametrize(
    ("name", "optimum"),
    [
        ("tsplib/berlin52.tsp", 7542),
        ("tsplib/a280.tsp", 2579),
        ("tsplib/ftv33.atsp", 1286),
        ("knapsack/BankProblem.txt", 4528),
        ("qaplib/nug12.dat", 578),
        ("mknap/mknap1.txt", 3800),
    ],
)
def test_a_file_alone_is_solved(data, name, optimum):
    assert islands.run(data / name, seed=1).best.fitness == optimum


@pytest.mark.parametrize(
    "algorithm", ["cmaes", {"kind": "cmaes", "diagonal": True}, "de", "shade", "eda"]
)
def test_each_continuous_algorithm_solves_an_ellipsoid_with_its_optimum_on_a_bound(algorithm):
    scales = 1e4 ** np.linspace(0, 1, 6)
    problem = islands.Problem(
        lambda x: x**2 @ scales, islands.Real(6, [0] + [-5] * 5, 5), batch=True
    )
    stop = {"target": 1e-9, "evaluations": 40_000}
    result = islands.run(problem, islands=1, seed=1, algorithm=algorithm, stop=stop)
    assert result.stop_reason == "target"


def test_cmaes_restarts_with_a_growing_population_and_keeps_its_best():
    result = islands.run(
        {"kind": "rastrigin", "size": 4},
        islands=1,
        seed=1,
        algorithm="cmaes",
        stop={"generations": 600},
    )
    assert {8, 16, 32} <= set(np.diff(result.history["evaluations"]))
    by_generation = result.history["best_fitness"]
    assert result.best.fitness == by_generation.min()
    # Only a restart can have left the best behind.
    assert by_generation.loc[by_generation.idxmin() :].max() > result.best.fitness + 1


@pytest.mark.parametrize(
    ("problem", "exact"),
    [
        ({"kind": "zdt"}, 1.21 - 1 / 3),
        ({"kind": "zdt", "number": 2}, 1.21 - 2 / 3),
        ("dtlz2", 1.331 - np.pi / 6),
    ],
)
def test_fronts_come_near_the_exact_hypervolume(problem, exact):
    result = islands.run(problem, islands=2, seed=1, front=300, stop={"generations": 300})
    front = result.stored["front/fitness"]
    assert 0.93 * exact < result.hypervolume < exact
    assert len(front) == 300 and moocore.is_nondominated(front).all()


@pytest.mark.parametrize(
    "space", [islands.Binary(6), islands.Integer(3, 0, 3), islands.Permutation(5)]
)
def test_the_front_is_that_of_all_feasible_evaluations_in_any_space_and_direction(space):
    weights = np.arange(1, space.genes + 1)
    problem = islands.Problem(
        lambda x: (x @ weights, x @ weights**2),
        space,
        maximize=[True, False],
        constraints=lambda x: 1 - x[0],
    )
    result = islands.run(
        problem, islands=2, seed=1, evaluation={"record": True}, stop={"generations": 5}
    )
    feasible = result.evaluated.query("violation == 0")[["fitness_0", "fitness_1"]].to_numpy()
    expected = moocore.filter_dominated(feasible, maximise=[True, False])
    assert len(expected) > 1
    assert set(map(tuple, result.stored["front/fitness"])) == set(map(tuple, expected))

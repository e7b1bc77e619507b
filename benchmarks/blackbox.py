"""Default settings on BBOB and CEC 2022, and CMA-ES alone, beside pycma and SciPy.

The default set-up was tuned on BBOB's 24 functions, on their instances 1 to 5. This reports on
instances 6 to 10, and on CEC 2022, which had no part in the tuning.
"""

import contextlib
import itertools
from functools import partial

from common import arrays_of, cpu_timed, data_folder, header, main, row, timed  # isort: skip

import cma
import ioh
import numpy as np
import scipy.optimize

import islands

TARGETS = np.logspace(2, -8, 51)  # BBOB's distances from the optimum
FUNCTIONS = range(1, 25)
INSTANCES = range(6, 11)
SINGLE_ALGORITHMS = ("sqp", "lq_cmaes", "lq_eda", "cmaes", "ga")
ELEVEN_SEEDS = range(1, 12)  # an odd number, so that a median is one of the runs


class Spent(Exception):
    """Ends a solver, whatever its own rules for stopping."""


class Counted:
    """A function of ioh that refuses calls past the budget, or once every target is met."""

    def __init__(self, problem, budget):
        self.problem = problem
        self.optimum = problem.optimum.y
        self.size = problem.meta_data.n_variables
        self.edge = problem.bounds.ub[0]  # every box is centred on 0
        self.budget = budget
        self.values = []
        self.gap = np.inf

    def __call__(self, x):
        if len(self.values) >= self.budget or self.gap <= TARGETS[-1]:
            raise Spent
        value = self.problem(x)
        self.values.append(value)
        self.gap = min(self.gap, value - self.optimum)
        return value

    def share_of_targets(self, evaluations):
        return (min(self.values[:evaluations]) - self.optimum <= TARGETS).mean()


def ours(f, seed, **settings):
    problem = islands.Problem(f, islands.Real(f.size, -f.edge, f.edge))
    try:
        islands.run(
            problem, seed=seed, stop={"evaluations": f.budget}, backend="serial", **settings
        )
    except islands.RunError as error:
        if "Spent" not in str(error):
            raise


def ours_on_16(f, seed):
    ours(f, seed, concurrency=16)


def our_lshade(f, seed):
    algorithm = {"kind": "shade", "population": 18 * f.size, "shrink_over": f.budget}
    ours(f, seed, algorithm=algorithm, islands=1)


def _pycma(minimize, f, seed, **settings):
    generator = np.random.default_rng(seed)
    options = {"bounds": [-f.edge, f.edge], "verbose": -9, "seed": seed}

    def start():
        return generator.uniform(-0.8 * f.edge, 0.8 * f.edge, f.size)

    while True:
        minimize(f, start, 0.4 * f.edge, options, restarts=9, **settings)


def bipop(f, seed):
    _pycma(cma.fmin2, f, seed, bipop=True)


def lq_cmaes(f, seed):
    _pycma(cma.fmin_lq_surr2, f, seed)


def slsqp(f, seed):
    """From the centre, and then restarted."""
    generator = np.random.default_rng(seed)
    start = np.zeros(f.size)
    bounds = [(-f.edge, f.edge)] * f.size
    while True:
        scipy.optimize.minimize(
            f, start, method="SLSQP", bounds=bounds, tol=1e-12, options={"maxiter": 1000}
        )
        start = generator.uniform(-f.edge, f.edge, f.size)


def _bbob_cases():
    return [(ioh.get_problem(k, i, 10), 100 * k + i) for k in FUNCTIONS for i in INSTANCES]


def _cec_cases():
    return [
        (ioh.get_problem(1000 + k, 1, 10, ioh.ProblemClass.CEC2022), seed)
        for k in range(1, 13)
        for seed in range(1, 6)
    ]


def _shares(cases, solver, budgets):
    """Each run has the largest budget, and is looked at after the smaller ones too."""
    shares = []
    for problem, seed in cases():
        f = Counted(problem, budgets[-1])
        with contextlib.suppress(Spent):
            solver(f, seed)
        shares.append([f.share_of_targets(budget) for budget in budgets])
    return [f"{share:.3f}" for share in np.mean(shares, axis=0)]


def _table(cases, solvers, budgets):
    header("Evaluations", *(f"{budget:,}" for budget in budgets))
    for solver in solvers:
        row(solver.__name__, *_shares(cases, solver, budgets))


def bbob_short():
    _table(_bbob_cases, (ours, ours_on_16, slsqp, lq_cmaes), (100, 300, 1000))


def bbob_medium():
    _table(_bbob_cases, (ours, lq_cmaes, bipop), (10_000,))


def bbob_long():
    _table(_bbob_cases, (ours, bipop), (100_000,))


def cec_short():
    _table(_cec_cases, (ours, ours_on_16, slsqp, lq_cmaes, bipop, our_lshade), (1000,))


def cec_long():
    _table(_cec_cases, (ours, slsqp, bipop, our_lshade), (100_000,))


def half_budget():
    """Each of our algorithms alone, with half of the budgets above."""
    header("Algorithm", "BBOB, 500", "CEC 2022, 500", "BBOB, 50,000", "CEC 2022, 50,000")
    alone = {kind: partial(ours, algorithm=kind, islands=1) for kind in SINGLE_ALGORITHMS}
    for name, solver in (alone | {"L-SHADE": our_lshade}).items():
        cells = []
        for budget, cases in itertools.product((500, 50_000), (_bbob_cases, _cec_cases)):
            is_too_slow = budget > 500 and name.startswith("lq_")
            cells += [""] if is_too_slow else _shares(cases, solver, (budget,))
        row(name, *cells)


def own_time():
    """Microseconds of CPU time an evaluation, less the function's own, as medians of six."""
    header("Evaluations", "The defaults", "With a concurrency of 16")
    functions = [ioh.get_problem(k, 6, 10) for k in (1, 8, 10, 15, 20, 24)]
    for budget in (1000, 100_000):
        cells = [
            np.median([_own_seconds(function, budget, **settings) for function in functions])
            for settings in ({}, {"concurrency": 16})
        ]
        row(f"{budget:,}", *(f"{1e6 * seconds / budget:.1f}" for seconds in cells))


def _own_seconds(function, budget, **settings):
    space = islands.Real(10, -5, 5)
    problem = islands.Problem(lambda x: function(x), space)
    _, whole = cpu_timed(islands.run, problem, seed=1, stop={"evaluations": budget}, **settings)
    genomes = space.random(budget, np.random.default_rng(1))
    _, bare = cpu_timed(list, map(function, genomes))
    return whole - bare


def cmaes():
    """To 1e-8 from the same start and step size, as medians of 11 seeds.

    Rosenbrock's local minimum costs a restart.
    """
    header("Function", "Dimensions", "Our evaluations", "pycma's", "Ratio", "Our time over pycma's")
    for size in (10, 30):
        scales = 1e6 ** np.linspace(0, 1, size)
        functions = {
            "sphere": lambda x: x @ x,
            "ellipsoid": lambda x, scales=scales: scales @ (x * x),
            "rosenbrock": lambda x: (100 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2).sum(),
        }
        for name, function in functions.items():
            runs = [_both_cmaes(function, size, seed) for seed in ELEVEN_SEEDS]
            own, own_time, theirs, their_time = np.median(runs, axis=0)
            ratios = (f"{own / theirs:.2f}", f"{own_time / their_time:.2f}")
            row(name, size, f"{own:,.0f}", f"{theirs:,.0f}", *ratios)


def _both_cmaes(function, size, seed):
    """Our evaluations and seconds, and then pycma's."""
    start = np.random.default_rng(seed).uniform(-4, 4, size)
    result, seconds = timed(
        islands.run,
        islands.Problem(function, islands.Real(size, -5, 5)),
        islands=1,
        seed=seed,
        algorithm="cmaes",
        initial={"kind": "constant", "value": start},
        stop={"target": 1e-8},
    )
    options = {"bounds": [-5, 5], "verbose": -9, "seed": seed, "ftarget": 1e-8}
    (_, peer), their_seconds = timed(cma.fmin2, function, start, 2, options, restarts=9)
    return result.evaluations, seconds, peer.result.evaluations, their_seconds


def sine():
    errors = [islands.run("sine_series", seed=seed).best.fitness for seed in range(1, 11)]
    print("\nSine series, default settings, 10 seeds:", end=" ")
    print(f"median error {np.median(errors):.2g}, worst {max(errors):.2g}")


def bank_front():
    path = data_folder() / "knapsack/BankProblem.txt"
    values, (weights,), (capacity,) = arrays_of(path, "values", "weights", "capacities")

    # By dynamic programming, the greatest value for each load. Weights are whole tenths.
    best = np.zeros(round(10 * capacity) + 1)
    for value, weight in zip(values, np.rint(10 * weights).astype(int), strict=True):
        best[weight:] = np.maximum(best[weight:], best[:-weight] + value)
    exact = best[:-1].sum() / 10

    problem = {"path": path, "tradeoff": True}
    worst = min(islands.run(problem, seed=seed).hypervolume for seed in range(1, 11))
    print("\nThe bank knapsack's front, 10 seeds:", end=" ")
    print(f"at least {worst / exact:.3%} of the exact hypervolume")


if __name__ == "__main__":
    tables = (bbob_short, bbob_medium, bbob_long, cec_short, cec_long, half_budget)
    main(__doc__, *tables, own_time, cmaes, sine, bank_front)

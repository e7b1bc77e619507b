"""The default set-up on the constrained problems of CEC 2006, as pymoo defines them."""

import contextlib
import warnings
from functools import partial

from common import main  # isort: skip

import numpy as np
from pymoo.problems import get_problem
from scipy.optimize import Bounds, minimize

import islands

# No feasible point of g20 is known, and no peer solves g22.
NUMBERS = [number for number in range(1, 25) if number not in (20, 22)]
BUDGETS = (5000, 50_000)
SEEDS = 5
TOLERANCE = 1e-4  # the competition's, for the value and for each equality


class Over(Exception):
    pass


class Counted:
    """A problem that notes after how many evaluations it was first solved."""

    def __init__(self, number):
        self.problem = get_problem(f"g{number}")
        self.target = self.problem.pareto_front().item() + TOLERANCE
        self.evaluations = 0
        self.solved_after = np.inf

    def __call__(self, genomes):
        out = {}
        with np.errstate(all="ignore"):
            self.problem._evaluate(genomes, out)
        values = np.ravel(out["F"])
        constraints, equalities = (self._columns(out.get(key), len(genomes)) for key in "GH")
        is_feasible = (constraints <= 0).all(axis=1) & (abs(equalities) <= TOLERANCE).all(axis=1)
        hits = np.flatnonzero(is_feasible & (values <= self.target))
        if len(hits):
            self.solved_after = min(self.solved_after, self.evaluations + hits[0] + 1)
        self.evaluations += len(genomes)
        return {"fitness": values, "constraints": constraints, "equalities": equalities}

    @staticmethod
    def _columns(values, count):
        if values is None:
            return np.empty((count, 0))
        return np.column_stack(values) if isinstance(values, list) else values.reshape(count, -1)


def ours(f, seed, budget=BUDGETS[-1], **settings):
    space = islands.Real(f.problem.n_var, f.problem.xl.tolist(), f.problem.xu.tolist())
    problem = islands.Problem(f, space, batch=True)
    stop = {"evaluations": budget, "target": f.target}
    islands.run(
        problem,
        stop=stop,
        seed=seed,
        backend="serial",
        evaluation={"on_error": "last", "isolate": False},
        **settings,
    )


def restarted_slsqp(f, seed):
    """Only for the smaller budget. A point is paid for once, however often SciPy asks."""
    rng = np.random.default_rng(seed)
    known = {}

    def part(x, name):
        if f.solved_after < np.inf or f.evaluations >= BUDGETS[0]:
            raise Over
        if x.tobytes() not in known:
            known[x.tobytes()] = f(x[None])
        return known[x.tobytes()][name][0]

    rules = [
        {"type": "ineq", "fun": lambda x: -part(x, "constraints") - 1e-9},
        {"type": "eq", "fun": lambda x: part(x, "equalities")},
    ]
    low, high = f.problem.xl, f.problem.xu
    with contextlib.suppress(Over):
        while True:
            start = rng.uniform(low, high)
            minimize(
                part,
                start,
                ("fitness",),
                "SLSQP",
                bounds=Bounds(low, high),
                constraints=rules,
                tol=1e-10,
            )


def report(name, solver, budgets):
    counts = np.empty((len(NUMBERS), SEEDS))
    for row, number in enumerate(NUMBERS):
        for seed in range(SEEDS):
            f = Counted(number)
            solver(f, seed)
            counts[row, seed] = f.solved_after
    for budget in budgets:
        solved = counts <= budget
        missed = [
            f"g{n:02} ({SEEDS - k})"
            for n, k in zip(NUMBERS, solved.sum(axis=1), strict=True)
            if k < SEEDS
        ]
        print(f"{name} at {budget:,}: {solved.sum() / SEEDS:.1f} of {len(NUMBERS)}")
        print("  seeds that missed:", ", ".join(missed), flush=True)


def cec2006():
    warnings.simplefilter("ignore")
    report("The default", ours, BUDGETS)
    report("Restarted SLSQP", restarted_slsqp, BUDGETS[:1])


def half_budget():
    """Our two algorithms for constraints, each alone."""
    warnings.simplefilter("ignore")
    halves = [budget // 2 for budget in BUDGETS]
    shade = {"kind": "shade", "shrink_over": halves[-1], "relax_over": halves[-1] // 2}
    for name, algorithm in {"Our SQP": "sqp", "Our L-SHADE": shade}.items():
        report(name, partial(ours, budget=halves[-1], algorithm=algorithm, islands=1), halves)


if __name__ == "__main__":
    main(__doc__, cec2006, half_budget)

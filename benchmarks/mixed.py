"""Default settings on integers and mixed spaces, beside Optuna's TPE.

The model was tuned on the problems in TUNED. This reports on those in HELD_OUT.
"""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from common import header, main, row  # isort: skip

import ioh
import numpy as np

import islands
from islands import Choice, Integer, Mixed, Real

sys.path.append(str(Path(__file__).parents[1] / "examples"))
import pressure_vessel

SEEDS = range(1, 6)


class Task(NamedTuple):
    parameters: dict
    cost: Callable
    limits: Callable | None = None

    def problem(self, cost=None):
        return islands.Problem(cost or self.cost, Mixed(self.parameters), constraints=self.limits)

    def feasible_cost(self, values):
        is_feasible = not self.limits or max(self.limits(values).values()) <= 0
        return self.cost(values) if is_feasible else np.inf


def bbob(function, reals, integers, choices):
    """A BBOB function, with some coordinates in 16 steps, and some among 5 shuffled options."""
    problem = ioh.get_problem(function, 1, reals + integers + choices)
    generator = np.random.default_rng(function)
    parameters = {f"r{k}": Real(1, -5, 5) for k in range(reals)}
    parameters |= {f"i{k}": Integer(1, 0, 15) for k in range(integers)}
    for k in range(choices):
        parameters[f"c{k}"] = Choice(generator.permutation([-4.0, -2.0, 0.0, 2.0, 4.0]))

    def cost(values):
        x = [value / 1.5 - 5 if name[0] == "i" else value for name, value in values.items()]
        return problem(x) - problem.optimum.y

    return Task(parameters, cost)


def training_loss(values):
    """Imitates the tuning of a network: the best rate depends on the rest, and a high one fails."""
    best_rate, floor = {"sgd": (-1, 0.02), "adam": (-3, 0.04), "rms": (-3.5, 0.08)}[values["rule"]]
    miss = np.log10(values["rate"]) - best_rate - 0.5 * np.log10(values["batch"] / 64)
    if miss > 1.2:
        return 2.3
    size = np.log2(values["width"] * values["layers"])
    overfit = 0.03 * max(size - 8, 0) * (1 - values["dropout"]) ** 4 + 0.2 * values["dropout"] ** 2
    unit = {"tanh": 0.02 * values["layers"], "relu": 0.03, "gelu": 0.02, "sigmoid": 0.2}
    decay = 0.005 * (np.log10(values["decay"]) + 4) ** 2
    return floor + np.tanh(0.2 * miss**2) + 8 / size**2 + overfit + unit[values["unit"]] + decay


TRAINING = {
    "rate": Real(1, 1e-6, 1, log=True),
    "decay": Real(1, 1e-8, 0.1, log=True),
    "dropout": Real(1, 0, 0.8),
    "width": Integer(1, 8, 1024, log=True),
    "batch": Integer(1, 8, 512, log=True),
    "layers": Integer(1, 1, 8),
    "rule": Choice(["sgd", "adam", "rms"]),
    "unit": Choice(["tanh", "relu", "gelu", "sigmoid"]),
}


def reducer_weight(values):
    """Golinski's speed reducer."""
    face, module, teeth, length1, length2, shaft1, shaft2 = values.values()
    gears = 0.7854 * face * module**2 * (3.3333 * teeth**2 + 14.9334 * teeth - 43.0934)
    shafts = 7.4777 * (shaft1**3 + shaft2**3) + 0.7854 * (length1 * shaft1**2 + length2 * shaft2**2)
    return gears - 1.508 * face * (shaft1**2 + shaft2**2) + shafts


def reducer_limits(values):
    face, module, teeth, length1, length2, shaft1, shaft2 = values.values()
    pitch = module * teeth
    ratios = [
        27 / (face * module * pitch),
        397.5 / (face * pitch**2),
        1.93 * length1**3 / (pitch * shaft1**4),
        1.93 * length2**3 / (pitch * shaft2**4),
        np.sqrt((745 * length1 / pitch) ** 2 + 16.9e6) / (110 * shaft1**3),
        np.sqrt((745 * length2 / pitch) ** 2 + 157.5e6) / (85 * shaft2**3),
        pitch / 40,
        5 * module / face,
        face / (12 * module),
        (1.5 * shaft1 + 1.9) / length1,
        (1.1 * shaft2 + 1.9) / length2,
    ]
    return {f"g{k}": ratio - 1 for k, ratio in enumerate(ratios, 1)}


REDUCER_PARTS = {
    "face": Real(1, 2.6, 3.6),
    "module": Real(1, 0.7, 0.8),
    "teeth": Integer(1, 17, 28),
    "length1": Real(1, 7.3, 8.3),
    "length2": Real(1, 7.3, 8.3),
    "shaft1": Real(1, 2.9, 3.9),
    "shaft2": Real(1, 5.0, 5.5),
}
REDUCER = Task(REDUCER_PARTS, reducer_weight, reducer_limits)
VESSEL = Task(pressure_vessel.SPACE.parameters, pressure_vessel.cost, pressure_vessel.limits)

TUNED = {
    "f2, 4 + 3 + 3": bbob(2, 4, 3, 3),
    "f8, 3 + 2 + 1": bbob(8, 3, 2, 1),
    "f15, 4 + 3 + 3": bbob(15, 4, 3, 3),
    "f21, 2 + 2 + 2": bbob(21, 2, 2, 2),
    "Pressure vessel": VESSEL,
}
HELD_OUT = {
    "f3, 2 + 2 + 2": bbob(3, 2, 2, 2),
    "f7, 4 + 3 + 3": bbob(7, 4, 3, 3),
    "f10, 3 + 2 + 1": bbob(10, 3, 2, 1),
    "f13, 5 + 5 + 5": bbob(13, 5, 5, 5),
    "f17, 1 + 1 + 6": bbob(17, 1, 1, 6),
    "f20, 2 + 4 + 0": bbob(20, 2, 4, 0),
    "Network tuning": Task(TRAINING, training_loss),
    "Speed reducer": REDUCER,
}


def ours(task, seed, evaluations, **settings):
    best = islands.run(
        task.problem(), seed=seed, stop={"evaluations": evaluations}, backend="serial", **settings
    ).best
    return best.fitness if best.feasible else np.inf


def tpe(task, seed, evaluations):
    """The best feasible cost after each evaluation."""
    import optuna

    def suggest(trial, name, space):
        if isinstance(space, Choice):
            return trial.suggest_categorical(name, space.options)
        if isinstance(space, Integer):
            return trial.suggest_int(name, space.low, space.high, log=space.log)
        return trial.suggest_float(name, space.low, space.high, log=space.log, step=space.step)

    def objective(trial):
        values = {name: suggest(trial, name, space) for name, space in task.parameters.items()}
        costs.append(task.feasible_cost(values))
        return task.cost(values)

    def limits(trial):
        return list(task.limits(trial.params).values())

    costs = []
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    sampler = optuna.samplers.TPESampler(seed=seed, constraints_func=task.limits and limits)
    optuna.create_study(sampler=sampler).optimize(objective, n_trials=evaluations)
    return np.minimum.accumulate(costs)


def share_won(our_costs, their_costs):
    """Over all pairs of one run of each. A tie counts half."""
    ours_by_row = np.array(our_costs)[:, None]
    return np.mean((ours_by_row < their_costs) + 0.5 * (ours_by_row == their_costs))


def few_evaluations():
    """The share of pairs won against TPE, with as many evaluations and with half as many."""
    contests = [(100, 100), (300, 300), (50, 100), (150, 300)]
    header("Problem", *(f"{own} against {theirs}" for own, theirs in contests))
    table = []
    for name, task in HELD_OUT.items():
        curves = np.array([tpe(task, seed, 300) for seed in SEEDS])
        shares = [
            share_won([ours(task, seed, own) for seed in SEEDS], curves[:, theirs - 1])
            for own, theirs in contests
        ]
        table.append(shares)
        row(name, *(f"{share:.2f}" for share in shares))
    row("Mean", *(f"{share:.2f}" for share in np.mean(table, axis=0)))


def half_budget():
    """The share of pairs that the default wins against one algorithm with half the evaluations."""
    kinds = ("bayes", "lq_eda", "shade", "cmaes", "ga")
    header("Evaluations", *kinds)
    for budget in (300, 3000):
        table = []
        for task in HELD_OUT.values():
            default = [ours(task, seed, budget) for seed in SEEDS]
            singles = [
                [ours(task, seed, budget // 2, algorithm=kind, islands=1) for seed in SEEDS]
                for kind in kinds
            ]
            table.append([share_won(default, costs) for costs in singles])
        row(budget, *(f"{share:.2f}" for share in np.mean(table, axis=0)))


def integer_sphere():
    goal = np.random.default_rng(0).integers(-80, 81, 30)
    return islands.Problem(lambda x: ((x - goal) ** 2).sum(axis=1), Integer(30, -100, 100), True)


def optima():
    """The evaluations that five runs take to come within 1e-4 of the known optimum."""
    header("Problem", "Budget", "Solved", "Median evaluations", "Most")
    for name, problem, evaluations, optimum in [
        ("Integer sphere, 30 genes", integer_sphere(), 10_000, 0),
        ("Pressure vessel", VESSEL.problem(), 20_000, 6059.714335),
        ("Speed reducer", REDUCER.problem(), 20_000, 2994.471066),
    ]:
        stop = {"evaluations": evaluations, "target": optimum + 1e-4}
        runs = [islands.run(problem, seed=seed, stop=stop, backend="serial") for seed in SEEDS]
        solved = sum(result.stop_reason == "target" for result in runs)
        spent = [result.evaluations for result in runs]
        row(name, evaluations, solved, int(np.median(spent)), max(spent))


if __name__ == "__main__":
    main(__doc__, few_evaluations, half_budget, optima)

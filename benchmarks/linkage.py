"""The default on a user's function of bits, against the `gomea` package and our own GA.

`gomea` needs an older Python. Name one that has it and Numba in GOMEA_PYTHON, or it is left out.
"""

import math
import os
import statistics
import subprocess

from common import header, main, row

# isort: split
import linked_bits
import numpy as np

import islands

SEEDS = range(1, 6)  # each has an instance of its own
SIZES = (100, 200, 400)
BUDGET = 1_000_000
TUNED_ON = ("traps", "nk", "spin_glass", "max_sat")

SMALL_BUDGET = 2000
BITS = 100


def evaluations_of_ours(family, size, seed, target, **settings):
    """Up to the end of the batch that first meets the target."""
    bits, tables = linked_bits.instance(family, size, seed)
    spent = 0
    found_at = math.inf

    def fitness(genomes):
        nonlocal spent, found_at
        values = linked_bits.totals(genomes, bits, tables)
        spent += len(values)
        if values.max() >= target:
            found_at = min(found_at, spent)
        return values

    problem = islands.Problem(fitness, islands.Binary(size), batch=True, maximize=True)
    stop = {"evaluations": BUDGET, "target": target}
    islands.run(problem, seed=seed, stop=stop, backend="serial", **settings)
    return found_at


def evaluations_of_gomea(*instance):
    line = [os.environ["GOMEA_PYTHON"], linked_bits.__file__, *map(str, instance), str(BUDGET)]
    return float(subprocess.run(line, capture_output=True, check=True).stdout.split()[-1])


def summary(evaluations):
    solved = sum(map(math.isfinite, evaluations))
    return f"{statistics.median(evaluations):,.0f} ({solved})"


def _optima(families):
    """The median evaluations to the optimum, and how many instances were solved."""
    has_gomea = "GOMEA_PYTHON" in os.environ
    header("Problem", "Bits", "Ours", "Our P3 alone", "`gomea`")
    for family in families:
        for size in SIZES:
            cases = [
                (family, size, seed, linked_bits.optimum(family, size, seed)) for seed in SEEDS
            ]
            ours = summary([evaluations_of_ours(*case) for case in cases])
            p3 = {"algorithm": "p3", "islands": 1}
            alone = summary([evaluations_of_ours(*case, **p3) for case in cases])
            theirs = summary([evaluations_of_gomea(*case) for case in cases]) if has_gomea else ""
            row(family, size, ours, alone, theirs)


def tuned_on():
    _optima(TUNED_ON)


def held_out():
    _optima(family for family in linked_bits.FAMILIES if family not in TUNED_ON)


def features(rng):
    """Akaike's criterion of a regression on the chosen features, which are correlated."""
    samples = 150
    mixing = np.eye(BITS) + rng.normal(0, 0.15, (BITS, BITS))
    data = rng.normal(size=(samples, BITS)) @ mixing
    wanted = data[:, :15] @ rng.normal(size=15) + rng.normal(0, 2, samples)
    products = data.T @ data
    moments = data.T @ wanted

    def criterion(genome):
        chosen = np.flatnonzero(genome)
        weights = np.linalg.solve(products[np.ix_(chosen, chosen)], moments[chosen])
        error = wanted @ wanted - weights @ moments[chosen]
        return samples * np.log(error / samples) + 2 * len(chosen)

    return islands.Problem(criterion, islands.Binary(BITS))


def onemax(rng):
    return islands.Problem(lambda x: BITS - int(x.sum()), islands.Binary(BITS))


def leading_ones(rng):
    return islands.Problem(lambda x: BITS - int(x.cumprod().sum()), islands.Binary(BITS))


def knapsack(rng):
    """The value that is left behind."""
    weights, values = rng.uniform(1, 100, (2, BITS))
    return islands.Problem(
        lambda x: values @ (1 - x),
        islands.Binary(BITS),
        constraints=lambda x: [weights @ x - weights.sum() / 4],
    )


def few_evaluations():
    """The mean of the best cost."""
    header("Problem", "Default", "One GA", "One GA, half the budget")
    one_ga = {"algorithm": "ga", "islands": 1}
    for make in (features, onemax, leading_ones, knapsack):
        means = []
        for settings, budget in (
            ({}, SMALL_BUDGET),
            (one_ga, SMALL_BUDGET),
            (one_ga, SMALL_BUDGET // 2),
        ):
            costs = []
            for seed in SEEDS:
                problem = make(np.random.default_rng(seed))
                stop = {"evaluations": budget}
                result = islands.run(problem, seed=seed, stop=stop, backend="serial", **settings)
                costs.append(result.best.fitness)
            means.append(f"{np.mean(costs):.1f}")
        row(make.__name__, *means)


if __name__ == "__main__":
    main(__doc__, tuned_on, held_out, few_evaluations)

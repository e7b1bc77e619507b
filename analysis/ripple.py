"""Crossover and mutation rates at 0, typical and 1 on the ripple, and roulette against rank."""

from study import conduct, example

base = example("ripple") | {"islands": 1, "stop": {"evaluations": 5000}}
base["algorithm"]["replacement"] = "generational"  # so that selection alone drives the search
grid = {
    "algorithm.selection": ["roulette", "rank"],
    "algorithm.crossover.rate": [0, 0.9, 1],
    "algorithm.mutation.rate": [0, 0.2, 1],
}
study = {"base": base, "seeds": 30, "target": -1.999999, "grid": grid}
conduct("ripple", study, x="algorithm.crossover.rate", y="algorithm.mutation.rate")

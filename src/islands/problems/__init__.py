"""One module a problem: its data, its fitness and its best set-up. Importing this catalogues them all."""

from islands.problems import bits, continuous, custom, fronts, knapsack, program, qap, roster, sensors, sine, tsp

__all__ = ["bits", "continuous", "custom", "fronts", "knapsack", "program", "qap", "roster", "sensors", "sine", "tsp"]

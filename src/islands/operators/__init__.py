"""The operators from which a GA is assembled. Importing this package puts them all in the catalogue."""

from islands.operators import (
    crossover,
    custom,
    mutation,
    order_crossover,
    order_mutation,
    pareto,
    real_crossover,
    replacement,
    selection,
)

__all__ = [
    "crossover",
    "custom",
    "mutation",
    "order_crossover",
    "order_mutation",
    "pareto",
    "real_crossover",
    "replacement",
    "selection",
]

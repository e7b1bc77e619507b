"""The 0/1 knapsack, with one constraint or many."""

from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from islands.arrays import Array, Floats, Indices
from islands.catalogue import Count, NonNegative, Whole
from islands.compiled.kernels import kernel
from islands.errors import InputError, unknown
from islands.problems.knapsack.capacities import given_capacities
from islands.problems.knapsack.formats import read_knapsacks
from islands.problems.knapsack.instance import Instance
from islands.problems.knapsack.or_library import read_or_library
from islands.problems.reading.instance import FileProblem, text_labels
from islands.problems.reading.table import find_header
from islands.problems.reading.text import Text
from islands.search.problem import Budget
from islands.search.scores import FITNESS, VIOLATION
from islands.spaces import Binary, Size

_USUAL_SIZE = 100
# Decimal weights that add up to the capacity exactly may come out a rounding error above it.
_ROUNDING_SLACK = 1e-12
_LEAST_COST = 1e-100  # divides in place of 0, for an item that weighs nothing

# The default set-up. The first two numbers are Chu and Beasley's.
_POPULATION = 100
_FLIPS = 2
_ITEMS_AN_EXCHANGE = 50  # so that the exchanges cost little beside the repair itself
# An island restarts after this many generations without a new best, for each constraint up to a
# limit. More constraints make progress slower.
_PATIENCE_A_CONSTRAINT = 100
_MOST_PATIENCE = 1000
_RESTARTS_BEFORE_STOP = 3


class Items(NamedTuple):
    """A knapsack as its kernels read it."""

    values: Floats
    weights: Floats  # (constraint, item)
    limits: Floats


def _short_title(title: str) -> str:
    """`WEING1.DAT` may be asked for as `weing1`."""
    return title.lower().removesuffix(".dat")


class Knapsack(FileProblem, kind="knapsack"):
    """The most valuable load that fits.

    The items come from a file, from lists, or are random.

    Attributes:
        instance: Which one of a file with many, by its number from 1 or its title.
        values: That of each item.
        weights: That of each item, or such a list for each limit.
        capacity: The limit, which replaces the file's. Several take a list, or a table by the
            titles of the file's columns.
        size: The number of random items.
        seed: Draws them.
        tradeoff: Makes the first weight a second objective.
    """

    instance: Count | str | None = None
    values: list[NonNegative] | None = None
    weights: list[NonNegative] | list[list[NonNegative]] | None = None
    capacity: NonNegative | list[NonNegative] | dict[str, NonNegative] | None = None
    size: Size | None = None
    seed: Whole = 0
    tradeoff: bool = False

    def check(self) -> None:
        self.one_source("values", "size")
        weights = self.weights or []
        is_matrix = bool(weights) and isinstance(weights[0], list)
        lengths = set(map(np.size, weights)) if is_matrix else {len(weights)}
        if lengths != {len(self.values or [])} or self.values == []:
            raise InputError("needs one weight for each of the values", "weights")

    def _read(self, text: Text) -> list[Instance]:
        return read_knapsacks(text)

    def _from_file(self, path: Path) -> Instance:
        instances = self._read(Text(path))
        number = self._number_among(instances)
        if number > len(instances):
            raise InputError(f"is {number}, but {path} holds {len(instances)}", "instance")
        chosen = instances[number - 1]
        if len(instances) == 1:
            return chosen
        place = f"instance {number} of {len(instances)}"
        if chosen.title:
            place += f" ({chosen.title})"
        return chosen._replace(remarks=(place, *chosen.remarks))

    def _number_among(self, instances: list[Instance]) -> int:
        if not isinstance(self.instance, str):
            return self.instance or 1
        titles = [_short_title(instance.title) for instance in instances]
        wanted = _short_title(self.instance)
        if not wanted or wanted not in titles:
            raise unknown("title", self.instance, filter(None, titles)).under("instance")
        return titles.index(wanted) + 1

    def _random_bags(self) -> Instance:
        """Weights from 1 to 9.9 and values from 10 to 99, with room for half of the weight."""
        generator = np.random.default_rng(self.seed)
        size = self.size or _USUAL_SIZE
        weights = generator.integers(10, 100, (1, size)) / 10
        values = generator.integers(10, 100, size).astype(float)
        return Instance(values, weights, np.round(weights.sum(axis=1) / 2))

    @cached_property
    def _source(self) -> Instance:
        if self.values:
            weights = np.array(self.weights, ndmin=2)
            found = Instance(np.array(self.values), weights, np.full(len(weights), np.nan))
        elif self.path:
            found = self._from_file(self.path)
        else:
            found = self._random_bags()
        found = found._replace(capacities=given_capacities(found, self.capacity))

        is_negative = (found.values < 0) | (found.weights < 0).any(axis=0)
        if is_negative.any():
            item = is_negative.argmax() + 1
            raise InputError(f"item {item} of {self.path} has a negative value or weight")
        return found

    @cached_property
    def data(self) -> Items:
        source = self._source
        are_whole = np.array_equal(source.weights, np.round(source.weights))
        slack = 0 if are_whole else _ROUNDING_SLACK
        return Items(
            values=np.ascontiguousarray(source.values),
            weights=np.ascontiguousarray(source.weights),
            limits=source.capacities * (1 + slack),
        )

    @cached_property
    def space(self) -> Binary:
        return Binary(len(self.data.values))

    @property
    def signs(self) -> tuple[int, ...]:
        return (-1, 1) if self.tradeoff else (-1,)

    def reference_point(self) -> list[float]:
        return [0.0, self._source.capacities[0]]

    def arrays(self) -> dict[str, Array]:
        source = self._source
        return {"values": source.values, "weights": source.weights, "capacities": source.capacities}

    def labels(self) -> dict[str, Array]:
        return text_labels(self._source.names)

    def description(self) -> str:
        source = self._source
        if len(source.capacities) == 1:
            limits = f"capacity {source.capacities[0]:.10g}"
        else:
            limits = f"{len(source.capacities)} limits"
            if source.limit_titles:
                titled = zip(source.limit_titles, source.capacities, strict=True)
                limits += f" ({', '.join(f'{title} {amount:.10g}' for title, amount in titled)})"
        names = "named" if source.names else "no names"
        return ", ".join([f"{len(source.values):,} items", limits, names, *source.remarks])

    @cached_property
    def by_utility(self) -> Indices:
        """The items, the most valuable for their weight first.

        Several weights become one by the constraints' shadow prices in the linear relaxation.
        """
        values, weights, limits = self.data
        prices = np.ones(len(limits))
        if len(limits) > 1:
            from scipy.optimize import linprog

            relaxed = linprog(-values, weights, limits, bounds=(0, 1))
            if relaxed.success:
                prices = -relaxed.ineqlin.marginals
        utilities = values / np.maximum(prices @ weights, _LEAST_COST)
        return np.argsort(-utilities, kind="stable")

    def setup(self, budget: Budget) -> dict[str, Any]:
        """After Chu and Beasley (1998).

        Like theirs it has binary tournaments, uniform crossover, two flips, repair, and no
        duplicates. It departs from theirs in five ways:

        - A step makes a child for each member, where theirs makes one.
        - A tenth of the pairs do not cross.
        - First loads are random bits, repaired, and on every fourth island the greedy load.
        - One constraint gets `exchanges`, since two random bits seldom meet in a long genome.
        - An island that stalls starts afresh. Migrants would undo that, so there are none.
        """
        size = self.space.size
        constraints = len(self.data.limits)
        algorithm = {
            "kind": "ga",
            "population": budget.population(_POPULATION),
            "mutation": {"kind": "bit_flip", "times": min(_FLIPS, size)},
            "unique": True,
            "local_search": "repair_and_fill",
        }
        if self.tradeoff:
            return {"algorithm": algorithm | {"kind": "nsga2", "mutation": "bit_flip"}}
        if constraints == 1:
            exchanges = size // _ITEMS_AN_EXCHANGE
            algorithm["local_search"] = {"kind": "repair_and_fill", "exchanges": exchanges}
        patience = min(_PATIENCE_A_CONSTRAINT * constraints, _MOST_PATIENCE)
        return {
            # The constant is an empty load, which the repair fills to the greedy one.
            "initial": ["constant", "random", "random", "random"],
            "algorithm": algorithm | {"restart": patience},
            "migration": {"topology": "none"},
            "stop": {"stall": _RESTARTS_BEFORE_STOP * patience},
        }

    @staticmethod
    @kernel(reorder=True)
    def fitness(items: Items, genomes: Array, rows: Indices, scores: Floats) -> None:
        """The value, and in a trade-off the first weight. The violation sums each excess."""
        values, weights, limits = items
        is_tradeoff = scores.shape[1] > FITNESS + 1
        for row in rows:
            value = 0.0
            for item in range(values.size):
                value += values[item] if genomes[row, item] else 0.0
            excess = 0.0
            for k in range(limits.size):
                load = 0.0
                for item in range(values.size):
                    load += weights[k, item] if genomes[row, item] else 0.0
                if load > limits[k]:
                    excess += load - limits[k]
                if k == 0 and is_tradeoff:
                    scores[row, FITNESS + 1] = load
            scores[row, FITNESS] = value
            scores[row, VIOLATION] = excess


class MultiKnapsack(Knapsack, kind="mknap"):
    """The knapsack with several constraints, from OR-Library's mknap1, mknap2 or mknapcb."""

    def _read(self, text: Text) -> list[Instance]:
        is_table = find_header(text, "value", "weight")
        return read_knapsacks(text) if is_table else read_or_library(text)

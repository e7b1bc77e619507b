"""Edge assembly crossover, in its localised form (Nagata and Kobayashi, 2013)."""

from functools import partial
from typing import Self

import numpy as np

from islands.algorithms.base import Algorithm, Population, Search
from islands.arrays import Array, Floats, Indices, Stream
from islands.catalogue import Count, Given, setting
from islands.compiled.kernels import compile_ahead
from islands.operators.base import ORDERS, LocalSearch
from islands.problems.tsp.cities import nearest
from islands.problems.tsp.demands import as_genomes, neighbours_in_round_trips, round_trips
from islands.problems.tsp.eax.start import shorten_random_tours
from islands.problems.tsp.eax.survival import breed
from islands.problems.tsp.two_opt import TourSearch, cities_of
from islands.search.batch import Batch
from islands.search.problem import BaseProblem, Budget
from islands.search.scores import FITNESS

_NEIGHBOURS = 10  # among which subtours are joined, as in the paper


class EAX(Algorithm, kind="eax"):
    """Edge assembly crossover, for tours. Each member has children with the next one.

    Each child takes one cycle of edges. The one that gains most for the diversity that it costs
    replaces its parent, and only it counts as an evaluation. Of Nagata and Kobayashi's two stages
    this is the first alone, and it starts from noisy nearest-neighbour tours where they take random
    ones.

    Attributes:
        children: The most of each pair.
        local_search: Improves the first tours.
    """

    fits = ORDERS

    population: Population = 30
    children: Count = 30
    local_search: Given[LocalSearch] = setting(TourSearch())

    def fitted(self, problem: BaseProblem, budget: Budget) -> Self:
        cities_of(problem, self.kind)  # which refuses any other problem
        return super().fitted(problem, budget)

    def start(self, problem: BaseProblem, stream: Stream) -> AssemblySearch:
        return AssemblySearch(self, problem, stream)


class AssemblySearch(Search[EAX]):
    def __init__(self, algorithm: EAX, problem: BaseProblem, stream: Stream) -> None:
        super().__init__(algorithm, problem, stream)
        self.cities = problem.data
        self.demands = self.cities.demands
        self.near = nearest(self.cities, _NEIGHBOURS)
        self.near_in_round_trips = neighbours_in_round_trips(self.demands, self.near)
        nobody = self.genomes
        compile_ahead(partial(self._breed, nobody, np.empty(0)), partial(self.prepare, nobody))

    def prepare(self, genomes: Array) -> None:
        shorten_random_tours(self.cities, self.near, genomes, self.stream)
        improve = self.algorithm.local_search.improver(self.problem)
        improve(genomes, self.stream)

    def ask(self) -> Batch:
        children, parents = self._breed(self.genomes, self.scores[:, FITNESS].copy())
        return self.propose(children, parents=parents)

    def _breed(self, genomes: Array, lengths: Floats) -> tuple[Array, Indices]:
        """The children, and the row of each one's parent."""
        tours = round_trips(self.demands, genomes)
        directed = not self.cities.symmetric
        children = self.algorithm.children
        near = self.near_in_round_trips
        parents = breed(self.cities, near, directed, tours, lengths, children, self.stream)
        return as_genomes(self.demands, tours[parents]), parents

    def tell(self, batch: Batch) -> None:
        parents = batch.notes["parents"]
        wins = batch.keys <= self.keys[parents]
        self.genomes[parents[wins]] = batch.genomes[wins]
        self.scores[parents[wins]] = batch.scores[wins]

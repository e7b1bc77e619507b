"""Proposes what a model of the evaluations so far finds most promising, near the best."""

from typing import Annotated, Self

import numpy as np
from pydantic import Field

from islands.algorithms.base import Algorithm, Population, Search
from islands.algorithms.bayes.acquisition import most_promising
from islands.algorithms.bayes.observations import Observations
from islands.algorithms.bayes.process import Covariance, Process
from islands.algorithms.bayes.region import WIDEST_RADIUS, TrustRegion
from islands.algorithms.neighbours import neighbours
from islands.arrays import Array, Floats, Indices, Stream
from islands.catalogue import Count
from islands.errors import InputError
from islands.operators.base import NUMBERS
from islands.search.batch import Batch
from islands.search.problem import BaseProblem, Budget
from islands.search.state import saved

_MOST_GENES = 1000
_MOST_SAMPLES = 1000
_MOST_MODELLED = 100_000

# A model takes time in the cube of its genomes. With these, a step takes about a millisecond.
_MODEL_SIZE = 80
_MOST_EXPECTED = 48  # of the genomes that are out, the latest

_PLAIN_BATCH = 32  # without the model, a smaller one would spend its time in Python
_SHORTEST_PLAIN_STEP = 1e-4  # of each range


class Bayes(Algorithm, kind="bayes"):
    """Bayesian optimisation in a trust region, for few evaluations of numbers and categories.

    It proposes genomes by a Gaussian process of the cost and of each constraint, which takes about
    a millisecond.

    It follows TuRBO (Eriksson and others, 2019), with categories as in Casmopolitan (Wan and
    others, 2021), but departs from them in four ways. The model holds only the 80 nearest genomes.
    Proposals minimise a confidence bound of random width. The region is the reach of a mutation,
    not a box. And a restart keeps the evaluations.

    Attributes:
        population: The random genomes that it begins with.
        samples: The genomes that each step proposes.
        modelled: Evaluations after which it drops the model, and only mutates the best: 32 at a
            time, unless it has a window.
    """

    fits = NUMBERS

    population: Population = 10
    samples: Annotated[Count, Field(le=_MOST_SAMPLES)] = 1
    modelled: Annotated[Count, Field(le=_MOST_MODELLED)] = 300

    def fitted(self, problem: BaseProblem, budget: Budget) -> Self:
        fitted = super().fitted(problem, budget)
        genes = problem.space.genes
        if genes > _MOST_GENES:
            raise InputError(f"'{self.kind}' takes at most {_MOST_GENES} genes, not {genes}")
        return fitted

    def batch_size(self) -> int:
        return self.samples

    def step_charge(self) -> int:
        return self.samples

    def plain_batch_size(self) -> int:
        """Once it has dropped the model. A window was sized for batches of `samples`."""
        return self.samples if (self.window or 1) > 1 else max(self.samples, _PLAIN_BATCH)

    def step_cost(self) -> int:
        return max(self.population, self.plain_batch_size())

    def start(self, problem: BaseProblem, stream: Stream) -> BayesSearch:
        return BayesSearch(self, problem, stream)


class BayesSearch(Search[Bayes]):
    """Its members are the best genomes that it has evaluated or been sent."""

    has_survivors = False  # the model allows for noise

    covariance: Covariance = saved("covariance")
    seen: Observations = saved("seen")
    region: TrustRegion = saved("region")
    pending: Floats = saved("pending")  # genomes that were proposed, and are not told yet

    def __init__(self, algorithm: Bayes, problem: BaseProblem, stream: Stream) -> None:
        super().__init__(algorithm, problem, stream)
        self.covariance = Covariance(self.space.bounds)
        self.seen = Observations(problem)
        self.region = TrustRegion()

    @property
    def is_modelling(self) -> bool:
        return len(self.seen.genomes) < self.algorithm.modelled

    def begin(self, batch: Batch) -> None:
        if len(self.seen.genomes):
            self.keep_best(batch.genomes, batch.scores)
        else:
            super().begin(batch)
        if self.is_modelling:
            self.seen.add(batch)
            self.region.begin(batch.genomes, batch.keys, batch.spread)
            self.pending = batch.genomes[:0]

    def ask(self) -> Batch:
        if not self.is_modelling:
            return self.propose(self._mutants_of_best())
        process = self._local_process()
        slopes = self.covariance.likelihood_slopes(process)
        if len(self.pending):
            process.expect(self.pending[-_MOST_EXPECTED:])
        taken = np.concatenate([self.seen.genomes, self.pending])
        count = self.algorithm.samples
        genomes = most_promising(process, self.region, count, taken, self.space, self.stream)
        self.covariance.learn(slopes)  # only now, since the process rests on it
        batch = self.propose(genomes)
        self.pending = np.concatenate([self.pending, batch.genomes])
        return batch

    def _local_process(self) -> Process:
        distances = self.covariance.distances(self.region.centre, self.seen.genomes)[0]
        nearest = np.argsort(distances, kind="stable")[:_MODEL_SIZE]
        return Process(self.covariance, self.seen.genomes[nearest], self.seen.values(nearest))

    def _mutants_of_best(self) -> Floats:
        best = self.genomes[[self.keys.argmin()]]
        count = self.algorithm.plain_batch_size()
        bounds = self.space.bounds
        return neighbours(best, count, _SHORTEST_PLAIN_STEP, WIDEST_RADIUS, bounds, self.stream)

    def tell(self, batch: Batch) -> None:
        if self.is_modelling:
            self._observe(batch)
        elif self.problem.is_noisy and len(batch.genomes) >= self.fewest_members:
            self.genomes = self.genomes[:0]  # or a lucky draw would hold its place for ever
            self.scores = self.scores[:0]
        self.keep_best(batch.genomes, batch.scores)

    def _observe(self, batch: Batch) -> None:
        genomes_out = max(len(self.pending), len(batch.genomes))
        is_told = (self.pending[:, None] == batch.genomes).all(axis=2).any(axis=1)
        self.pending = self.pending[~is_told]
        if batch.is_whole:  # or those past the budget would pass for failures
            self.seen.add(batch)
            self.region.resize(batch.keys, self.seen.median_cost(), genomes_out)
        self.region.move_to_best(batch.genomes, batch.keys)

    def converged(self) -> bool:
        return self.is_modelling and self.region.has_collapsed

    def accept(self, slots: Indices, genomes: Array, scores: Floats) -> Array:
        if self.is_modelling:
            migrants = Batch(genomes, scores, unscored=slots[:0])
            self.seen.add(migrants)
            self.region.move_to_best(genomes, migrants.keys)
        return super().accept(slots, genomes, scores)

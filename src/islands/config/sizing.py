"""Sizes a run to its `concurrency`: how many islands it has, and how many genomes they have out.

Nothing here knows the workers or what the fitness costs, so neither can change a result.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from islands.algorithms.base import Algorithm
from islands.config.defaults import DEFAULT_ISLANDS, default_islands
from islands.engine.stopping import Stop
from islands.search.problem import BaseProblem

# Up to this many evaluations a worker, a run is short: it is over in moments if the fitness is
# cheap, so it is sized for a costly one. A longer run has an island for each worker, which is the
# fastest way with a cheap fitness.
MOST_IN_A_SHORT_RUN = 1000
_EVALUATIONS_A_GENERATION = 32  # for each worker, about as in the set-ups of a long run
USUAL_IN_A_SHORT_RUN = 300  # evaluations a worker

# Evaluations end unevenly and are told in order, so more genomes must be out than there are
# workers: for each doubling of those, some more a worker, since the slowest among more is slower.
# But each genome is then proposed knowing less, which a run of few rounds can least afford. With
# log-normal times of sigma 0.5, the last two keep about 85% and 95% of the workers busy.
_EVALUATIONS_A_WORKER = (2, 60, 300)
_SPARE_GENOMES_A_DOUBLING = (0.05, 0.3, 0.5)
_SPARE_BATCHES = 0.25  # since the oldest batch of a window is partly done

# An island of the user's own algorithm must be able to pay for this many generations.
_GENERATIONS_IN_A_SHORT_RUN = 50
_GENERATIONS_IN_A_LONG_RUN = 10  # fewer, since to give up an island slows a cheap fitness


@dataclass(frozen=True)
class Sizing:
    problem: BaseProblem
    stop: Stop
    concurrency: int
    in_order_of_arrival: bool

    @property
    def evaluations(self) -> int | None:
        """What the run is expected to take, or None if the config does not tell."""
        limits = [self.stop.evaluations] if self.stop.evaluations else []
        if self.stop.generations is not None:
            generations = max(self.stop.generations, 1)
            limits.append(generations * _EVALUATIONS_A_GENERATION * self.concurrency)
        if not limits and (self.problem.is_costly or self.in_order_of_arrival):
            return USUAL_IN_A_SHORT_RUN * self.concurrency
        return min(limits, default=None)

    @property
    def is_short(self) -> bool:
        """Whether a few islands share all workers. They cannot if batches are evaluated whole."""
        if self.problem.is_batched or self.evaluations is None:
            return False
        return self.evaluations <= MOST_IN_A_SHORT_RUN * self.concurrency

    @property
    def shares_workers(self) -> bool:
        """Whether one island can keep several workers busy."""
        return self.concurrency > 1 and not self.problem.is_batched

    @property
    def genomes_out(self) -> int:
        """Over all islands."""
        if self.in_order_of_arrival:
            return self.concurrency
        each = (self.evaluations or math.inf) / self.concurrency
        spare = np.interp(math.log(each), np.log(_EVALUATIONS_A_WORKER), _SPARE_GENOMES_A_DOUBLING)
        return round(self.concurrency * (1 + spare * math.log2(self.concurrency)))

    def usual_islands(self) -> int:
        """As many for each worker, and no fewer than a set-up has, if the budget pays for them."""
        if self.problem.fitness:
            return self.concurrency
        each = math.ceil(DEFAULT_ISLANDS / self.concurrency)
        return default_islands(self.stop.evaluations, most=each * self.concurrency)

    def islands_for(self, algorithms: Sequence[Algorithm]) -> int:
        """For algorithms that the user chose, whose sizes are therefore given."""
        budget = self.stop.evaluations
        if self.problem.fitness or budget is None:
            return self.concurrency
        population = np.mean([each.population for each in algorithms])
        if self.is_short:
            batch_size = np.mean([each.genomes_out() for each in algorithms])
            wanted = math.ceil(self.genomes_out / batch_size)
            affordable = budget // (population * _GENERATIONS_IN_A_SHORT_RUN)
        else:
            wanted = self.concurrency
            affordable = budget // (population * _GENERATIONS_IN_A_LONG_RUN)
        # Each algorithm of a list was meant to run.
        return max(int(min(wanted, affordable, self.concurrency)), len(algorithms))

    def windows(self, algorithms: Sequence[Algorithm], islands: int) -> list[int]:
        """For each algorithm, one that has out its island's share of the genomes."""
        if self.problem.is_batched or self.in_order_of_arrival or self.concurrency == 1:
            return [1] * len(algorithms)
        efforts = [each.effort or each.population for each in algorithms]
        total = sum(efforts[island % len(efforts)] for island in range(islands))
        return [
            window_for(algorithm, self.genomes_out * effort / total)
            for algorithm, effort in zip(algorithms, efforts, strict=True)
        ]


def window_for(algorithm: Algorithm, genomes_out: float) -> int:
    return math.ceil(genomes_out / algorithm.batch_size() + _SPARE_BATCHES)

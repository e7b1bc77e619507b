"""What the coordinator and the workers tell each other between blocks of generations."""

from typing import NamedTuple

import numpy as np

from islands.arrays import Array, Floats, Indices
from islands.evaluation.pooled import Activity
from islands.search.measurements import Measurements
from islands.search.scores import KEY
from islands.storage.log import Log


class Order(NamedTuple):
    """Islands run `until` a generation. In a pool they report sooner or later, as they get on."""

    until: int
    horizon: int  # after this generation, something must be decided that the result depends on
    outlook: int  # the budget and the islands' shares are sure to last through this one
    remaining: int | None  # the last evaluations of the budget, to share out
    shares: Floats  # of each island's usual effort


class Report(NamedTuple):
    worker: int
    history: Floats  # (island, generation, column)
    log: Log
    genomes: Array  # the best one, and perhaps candidates for the front
    measured: Measurements
    counts: Indices  # evaluations and failures, over the worker's islands
    was_cut_short: bool  # whether the end of the budget may have changed what an island did
    signalled: bool
    last_error: str = ""
    has_turned_costly: bool = False  # of a fitness that is called in place
    compile_seconds: float = 0.0  # since the worker took its islands
    activity: Activity | None = None  # of a pool

    @property
    def scores(self) -> Floats:
        return self.measured.scores

    def with_candidates(self, genomes: Array, measured: Measurements) -> Report:
        """The best comes first, as before."""
        genomes = np.concatenate([self.genomes, genomes])
        measured = Measurements.joined([self.measured, measured])
        best_first = np.argsort(measured.scores[:, KEY], kind="stable")
        return self._replace(genomes=genomes[best_first], measured=measured[best_first])


class Nominees(NamedTuple):
    """One island's candidates for the best of a noisy run."""

    genomes: Array
    scores: Floats
    luckiest_genome: Array  # one row: that of the best single evaluation
    luckiest_scores: Floats
    reference: Floats  # for a hypervolume

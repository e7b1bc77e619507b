"""Differential evolution in its classic form (Storn and Price, 1997)."""

from typing import Annotated

import numpy as np
from pydantic import Field

from islands.algorithms.base import Algorithm, Population
from islands.algorithms.de.trials import SMALLEST_POPULATION, DifferentialSearch, cross_in
from islands.arrays import Floats, Stream
from islands.catalogue import Probability
from islands.compiled.kernels import kernel
from islands.compiled.random import other_than
from islands.operators.base import NUMBERS
from islands.search.batch import Batch
from islands.search.problem import BaseProblem


class DE(Algorithm, kind="de"):
    """Differential evolution, rand/1/bin: a trial mixes a member with a + weight * (b - c).

    Those are three other members. The trial replaces its own unless it is worse. Unlike in Storn
    and Price's, a gene that would leave the bounds goes half way to them, and a collapsed
    population starts afresh.

    Attributes:
        weight: Of the difference.
        crossover_rate: The chance that a gene comes from that sum.
    """

    fits = NUMBERS

    population: Annotated[Population, Field(ge=SMALLEST_POPULATION)] = 40
    weight: Annotated[float, Field(gt=0, le=2)] = 0.6
    crossover_rate: Probability = 0.9

    def start(self, problem: BaseProblem, stream: Stream) -> ClassicSearch:
        return ClassicSearch(self, problem, stream)


class ClassicSearch(DifferentialSearch[DE]):
    def ask(self) -> Batch:
        de = self.algorithm
        trials = _trials(self.genomes, de.weight, de.crossover_rate, self.space.bounds, self.stream)
        return self.propose_trials(trials)

    def tell(self, batch: Batch) -> None:
        self.compete(batch)


@kernel
def _trials(genomes: Floats, weight: float, rate: float, bounds: Floats, stream: Stream) -> Floats:
    """Crosses each member with a mutant of three others, which all differ."""
    count = len(genomes)
    trials = genomes.copy()
    mutant = np.empty(genomes.shape[1])
    for i in range(count):
        a = b = c = i
        while a == b or b == c or c == a:
            a = other_than(i, count, stream)
            b = other_than(i, count, stream)
            c = other_than(i, count, stream)
        for j in range(mutant.size):
            mutant[j] = genomes[a, j] + weight * (genomes[b, j] - genomes[c, j])
        cross_in(trials[i], mutant, rate, bounds, stream)
    return trials

"""The EDA, with a quadratic model that proposes as many batches as it earns."""

from typing import Self

import numpy as np

from islands.algorithms.eda.algorithm import EDA, EdaSearch
from islands.algorithms.eda.surface import Surface
from islands.arrays import Array, Floats, Indices, Stream
from islands.catalogue import Count
from islands.errors import InputError
from islands.search.batch import Batch
from islands.search.problem import BaseProblem, Budget
from islands.search.scores import INFEASIBLE, KEY
from islands.search.state import saved

MOST_GENES = 100  # a fit then takes a few milliseconds

_FIRST_SUCCESS = 0.3
_LEAST_SUCCESS = 1e-3
_SUCCESS_RATE = 0.1  # of forgetting, with each batch
_MODEL_SHARES = (0.15, 0.9)  # the least and the most, so that each source is always on trial


class GuidedEDA(EDA, kind="lq_eda"):
    """The `eda`, but some batches lie around the low of a linear or quadratic model of the cost.

    Each of the two gets batches by how often its genomes have lately joined the population, so a
    rough function costs little. The model is fitted to the best feasible genomes so far, and never
    waits for a result. It takes up to 100 genes, and has their products for up to 20.

    Attributes:
        model_for: Evaluations after which it turns into `eda`, since a fit takes far longer than a
            step.
    """

    model_for: Count | None = None

    def fitted(self, problem: BaseProblem, budget: Budget) -> Self:
        if problem.space.genes > MOST_GENES:
            raise InputError(f"'{self.kind}' takes up to {MOST_GENES} genes")
        return super().fitted(problem, budget)

    def start(self, problem: BaseProblem, stream: Stream) -> GuidedSearch:
        return GuidedSearch(self, problem, stream)


class GuidedSearch(EdaSearch):
    algorithm: GuidedEDA

    surface: Surface = saved("surface")
    modelled: int = saved("modelled")  # evaluations, over all restarts
    successes: Floats = saved("successes")  # of the plain batches, and of the model's

    def __init__(self, algorithm: GuidedEDA, problem: BaseProblem, stream: Stream) -> None:
        super().__init__(algorithm, problem, stream)
        self.modelled = 0
        self._forget()

    @property
    def has_model(self) -> bool:
        return self.modelled < (self.algorithm.model_for or np.inf)

    def _forget(self) -> None:
        self.surface = Surface(self.space.genes)
        self.successes = np.full(2, _FIRST_SUCCESS)

    def begin(self, batch: Batch) -> None:
        super().begin(batch)
        self._forget()
        self._learn(batch.genomes, batch.scores)

    def ask(self) -> Batch:
        if not self.has_model:
            return super().ask()
        odds = self.successes**2
        is_models_turn = self.rng.random() < np.clip(odds[1] / odds.sum(), *_MODEL_SHARES)
        points = self._near_the_models_low() if is_models_turn else None
        if points is None:
            return super().ask()
        return self.propose(self._genomes(points), is_modelled=True)

    def _near_the_models_low(self) -> Floats | None:
        with np.errstate(all="ignore"):  # what is not finite is turned down
            bowl = self.surface.fit(self.weights @ self._points())
            if bowl is None:
                return None
            points = bowl.sample(self.algorithm.batch_size(), self.rng)
        return points if np.isfinite(points).all() else None

    def tell(self, batch: Batch) -> None:
        if self.has_model:
            self._judge_source(batch)
            self._learn(batch.genomes, batch.scores)
            self.modelled += len(batch.genomes)
        super().tell(batch)

    def _judge_source(self, batch: Batch) -> None:
        source = int("is_modelled" in batch.notes)
        success = max((batch.keys < self.keys.max()).mean(), _LEAST_SUCCESS)
        self.successes[source] += _SUCCESS_RATE * (success - self.successes[source])

    def accept(self, slots: Indices, genomes: Array, scores: Floats) -> Array:
        self._learn(genomes, scores)
        return super().accept(slots, genomes, scores)

    def _learn(self, genomes: Array, scores: Floats) -> None:
        keys = scores[:, KEY]
        is_usable = abs(keys) < INFEASIBLE
        self.surface.add(self._points_of(genomes[is_usable]), keys[is_usable])

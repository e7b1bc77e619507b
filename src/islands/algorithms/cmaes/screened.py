"""CMA-ES whose samples are screened by a surrogate (lq-CMA-ES; Hansen, 2019)."""

import math
from typing import Self

import numpy as np

from islands.algorithms.cmaes.algorithm import CMAES, CmaSearch
from islands.algorithms.cmaes.box import to_genomes, to_point
from islands.algorithms.cmaes.surrogate import Surrogate
from islands.algorithms.quadratic import Model
from islands.arrays import Floats, Indices, Stream
from islands.catalogue import Count
from islands.errors import InputError
from islands.search.batch import Batch
from islands.search.problem import BaseProblem, Budget
from islands.search.scores import INFEASIBLE
from islands.search.state import saved
from islands.spaces.bounds import HIGH, LOW

MOST_GENES = 40  # a fit takes time in their sixth power

# The paper's values.
_LEAST_AGREEMENT = 0.85  # Kendall's tau between the model and the latest evaluations
_FEWEST_COMPARED = 15
_GROWTH = 0.5  # of the samples evaluated, each time that the model disagrees


class ScreenedCMAES(CMAES, kind="lq_cmaes"):
    """CMA-ES that evaluates its samples only until a linear or quadratic model ranks them well.

    The model's optimum is one of the samples.

    Attributes:
        screen_for: Evaluations after which it turns into `cmaes`, since a fit takes far longer than
            a step.
    """

    screen_for: Count | None = None

    def fitted(self, problem: BaseProblem, budget: Budget) -> Self:
        if problem.space.genes > MOST_GENES:
            raise InputError(f"'{self.kind}' takes up to {MOST_GENES} genes")
        return super().fitted(problem, budget)

    def start(self, problem: BaseProblem, stream: Stream) -> ScreenedSearch:
        return ScreenedSearch(self, problem, stream)


class ScreenedSearch(CmaSearch):
    """A round is one sample of CMA-ES, of which each step evaluates a few more."""

    algorithm: ScreenedCMAES

    surrogate: Surrogate = saved("surrogate")
    samples: Floats = saved("round")  # empty between rounds
    sample_keys: Floats = saved("round_keys")  # NaN for those that are not evaluated
    screened: int = saved("screened")  # evaluations, over all restarts
    is_waiting: bool = saved("is_waiting")  # for a batch, without which it can go no further

    def __init__(self, algorithm: ScreenedCMAES, problem: BaseProblem, stream: Stream) -> None:
        super().__init__(algorithm, problem, stream)
        self.screened = 0

    def _centre_on(self, mean: Floats, sigma: float) -> None:
        super()._centre_on(mean, sigma)
        self.surrogate = Surrogate(len(mean))
        self.samples = np.empty((0, len(mean)))
        self.sample_keys = np.empty(0)
        self.is_waiting = False
        self._model: Model | None = None  # only ever the fit of the surrogate as it is now

    def begin(self, batch: Batch) -> None:
        super().begin(batch)
        self._learn(batch)

    def ask(self) -> Batch:
        if self.is_waiting:
            return self.propose(self.genomes[:0].copy())
        if not len(self.samples):
            if self.screened >= (self.algorithm.screen_for or math.inf):
                return super().ask()
            self._start_round()
        self.is_waiting = True
        rows = self._most_promising()
        return self.propose(self._genomes_at(self.samples[rows]), rows=rows)

    def _start_round(self) -> None:
        distribution = self.distribution
        _, steps = distribution.sample(self.sample_size, self.stream)
        self.samples = distribution.mean + distribution.sigma * steps
        self.sample_keys = np.full(self.sample_size, np.nan)
        model = self._fitted()
        if model and (optimum := model.optimum()) is not None:
            bounds = self.space.bounds
            point = to_point(np.clip(optimum, bounds[LOW], bounds[HIGH]), bounds)
            _, (step,) = distribution.inject(point[None])
            self.samples[0] = distribution.mean + distribution.sigma * step

    def _most_promising(self) -> Indices:
        rows = np.flatnonzero(np.isnan(self.sample_keys))
        model = self._fitted()
        if not model:
            return rows
        count = max(math.ceil(_GROWTH * (len(self.samples) - len(rows))), 1)
        return rows[
            np.argsort(model.predict(self._genomes_at(self.samples[rows])), kind="stable")[:count]
        ]

    def tell(self, batch: Batch) -> None:
        if not len(batch.genomes):
            return
        if "rows" not in batch.notes:
            super().tell(batch)
            return
        self.is_waiting = False
        if not batch.is_whole:
            return
        rows = batch.notes["rows"]
        self.screened += len(rows)
        self.sample_keys[rows] = batch.keys
        self.keep_best(batch.genomes, batch.scores)
        self._learn(batch)

        keys = self._ranking_keys()
        if keys is not None:
            self.adapt(*self.distribution.inject(self.samples), keys)
            self.samples = self.samples[:0]
            self._model = None

    def _ranking_keys(self) -> Floats | None:
        """The true keys of the round, or the model's if it can be trusted."""
        is_known = ~np.isnan(self.sample_keys)
        if is_known.all():
            return self.sample_keys
        known = self.sample_keys[is_known]
        model = self._fitted()
        if not model or known.max() >= INFEASIBLE or not self._agrees(model, len(known)):
            return None
        predicted = model.predict(self._genomes_at(self.samples))
        return predicted - predicted.min() + known.min()

    def _agrees(self, model: Model, evaluated: int) -> bool:
        count = max(_FEWEST_COMPARED, min(int(1.2 * evaluated), int(0.75 * len(self.samples))))
        predicted = model.predict(self.surrogate.points[-count:])
        return _kendall_tau(predicted, self.surrogate.costs[-count:]) >= _LEAST_AGREEMENT

    def _learn(self, batch: Batch) -> None:
        keys = batch.keys
        rows = np.flatnonzero(keys < INFEASIBLE)
        worst_first = rows[np.argsort(-keys[rows], kind="stable")]
        self.surrogate.add(batch.genomes[worst_first], keys[worst_first])
        self._model = None

    def _genomes_at(self, points: Floats) -> Floats:
        return to_genomes(points, self.space.bounds)

    def _fitted(self) -> Model | None:
        """It is a model of genomes, since mirroring would put kinks into one of points."""
        if self._model is None:
            bounds = self.space.bounds
            ranges = np.where(bounds[HIGH] > bounds[LOW], bounds[HIGH] - bounds[LOW], 1)
            (centre,) = self._genomes_at(self.distribution.mean[None])
            with np.errstate(all="ignore"):  # a fit that is not finite is turned down
                self._model = self.surrogate.fit(
                    centre, self.distribution.whitening / ranges[:, None]
                )
        return self._model


def _kendall_tau(a: Floats, b: Floats) -> float:
    """SciPy's takes longer than a fit."""
    agreements = np.sign(a[:, None] - a) * np.sign(b[:, None] - b)
    return float(agreements.sum()) / (len(a) * (len(a) - 1))

"""Runs generations in one compiled loop, where the search and the fitness both allow it."""

import time
from typing import Any

from islands.algorithms.base import Search
from islands.arrays import Floats
from islands.engine.sharing import Dealer
from islands.errors import RunError
from islands.evaluation.evaluator import Evaluator
from islands.search.problem import InlineFitness
from islands.search.scores import KEY
from islands.search.tally import Fitness
from islands.usercode.code import describe


class Fusion:
    def __init__(self, search: Search, evaluator: Evaluator, fitness: Fitness, data: Any) -> None:
        self.search = search
        self.evaluator = evaluator
        self.loop = search.fused(fitness, data, evaluator.tally)

    def run(self, history: Floats) -> bool:
        """Fills a row for each generation, or returns False and has changed nothing."""
        if not self.loop:
            return False
        before = self.evaluator.evaluations
        self.loop(history)
        self.search.evaluations += self.evaluator.evaluations - before
        return True

    def check_replay(self) -> None:
        """For when the generations that it gave up have been run step by step."""


class UsersFusion(Fusion):
    """A user's function may raise. The steps are then taken again, one by one, to handle that."""

    def __init__(
        self, search: Search, evaluator: Evaluator, inline: InlineFitness, dealer: Dealer
    ) -> None:
        super().__init__(search, evaluator, inline.kernel, inline.data)
        self.excusable = inline.excusable
        self.slowdown = dealer.slowdown
        self.error: Exception | None = None

    def run(self, history: Floats) -> bool:
        if not self.loop:
            return False
        search, evaluator = self.search, self.evaluator
        arrays = [search.genomes, search.scores, search.stream, *evaluator.tally]
        copies = [array.copy() for array in arrays]
        best_before = evaluator.tally.best_scores.item(0, KEY)
        spent_before = evaluator.evaluations
        began = time.monotonic()
        try:
            super().run(history)
        except Exception as error:
            for array, copy in zip(arrays, copies, strict=True):
                array[:] = copy
            history[:] = 0
            self.loop = None
            self.error = None if isinstance(error, self.excusable) else error
            return False

        self.slowdown.observe(time.monotonic() - began, evaluator.evaluations - spent_before)
        has_improved = evaluator.tally.best_scores.item(0, KEY) < best_before
        if has_improved and search.problem.declares_constraints:
            best = search.problem.measure_fully(evaluator.tally.best_genome)  # the loop keeps none
            (evaluator.best_details,) = best.all_details()
        return True

    def check_replay(self) -> None:
        if self.error:
            cause = "the fitness failed once, and not again on the same genomes"
            raise RunError(f"{cause}\n{describe(self.error)}") from self.error


def fusion_of(search: Search, evaluator: Evaluator, dealer: Dealer | None) -> Fusion | None:
    if evaluator.kernel:
        return Fusion(search, evaluator, evaluator.kernel, search.problem.data)
    if evaluator.keeps_evaluations or not (dealer and dealer.is_direct):
        return None
    inline = search.problem.inline()
    return UsersFusion(search, evaluator, inline, dealer) if inline else None

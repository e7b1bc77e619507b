"""Worker 0's extra job: takes in the history, decides how far to run and when to stop, and saves."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from islands.core import signals
from islands.core.arrays import FITNESS, KEY, VIOLATION
from islands.core.errors import RunError
from islands.core.state import attribute_arrays, restore_attributes
from islands.model.allocation import shares
from islands.model.archipelago import next_multiple
from islands.model.messages import Order, Report
from islands.model.plan import Plan
from islands.model.standing import Standing
from islands.storage.layout import Checkpoint, State
from islands.storage.recorder import Recorder

_BLOCK_SECONDS = 0.1  # how long a signal may wait, if generations are shorter
_DELAYED_BLOCK_SECONDS = 5.0  # all islands meet when a block ends, which a delay is meant to avoid
_SAVED_BYTES_A_SECOND = 2e8  # a guess, until a save has been timed
_BLOCK_ROWS = 20_000
_HOPELESS_GENERATIONS = 20


@dataclass(frozen=True)
class Progress:
    """What a callback sees after each generation. It stops the run by returning True."""

    generation: int
    evaluations: int
    elapsed: float
    best_fitness: Any
    best_genome: Any
    feasible: bool
    share_done: float | None


class Lead:
    def __init__(
        self,
        plan: Plan,
        recorder: Recorder,
        checkpoint: Checkpoint | None = None,
        uncut: Checkpoint | None = None,
        callback: Callable[[Progress], Any] | None = None,
        display: Callable[[Progress], None] | None = None,
    ) -> None:
        self.plan, self.recorder, self.callback, self.display = plan, recorder, callback, display
        self.standing = Standing(plan)
        self.efforts = np.array([algorithm.effort or 0 for algorithm in plan.algorithms], float)
        self.shares = np.ones(plan.islands)
        self.generation_cost = plan.generation_cost()
        self.latest = checkpoint
        # A budget cuts its last generations short. A longer run would not, so it must go on from before them.
        self.uncut = uncut
        self.origin = self.began = self.saved_at = self.ordered_at = time.monotonic()
        self.block, self.pace, self.save_cost = 0, np.inf, 0.0
        self.reason: str | None = None
        self.save_is_due = False
        if checkpoint:
            self.origin -= checkpoint.elapsed
            restore_attributes(self.standing, checkpoint.lead)
            self.shares = checkpoint.lead["shares"]

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self.origin

    def decide(self, reports: list[Report]) -> Order:
        stopped = bool(reports) and self._take_in(reports)
        signalled = signals.stop_requested() or any(report.signalled for report in reports)
        self.reason = self.standing.rule_met(self.elapsed)
        self.reason = self.reason or ("callback" if stopped else "signal" if signalled else None)
        hopeless = self.standing.generation == _HOPELESS_GENERATIONS or self.reason not in (None, "signal")
        if hopeless and self.standing.record == np.inf:
            cause = next((report.last_error for report in reports if report.last_error), "it was NaN each time")
            raise RunError(f"all {self.standing.evaluations} evaluations of the fitness failed: {cause}")
        if self.reason:
            return Order(None, send_state=True)

        budget = self.plan.stop.evaluations
        remaining = budget - self.standing.evaluations if budget else None
        whole_generations = np.inf if remaining is None else remaining // self.generation_cost
        self.block = self._next_block(whole_generations)
        may_be_first_cut = not whole_generations and not self.uncut
        self.save_is_due = self._save_is_due()
        send_state = self.recorder.keeps_state and (may_be_first_cut or self.latest is None or self.save_is_due)
        self.ordered_at = time.monotonic()
        until = self.standing.generation + self.block
        return Order(until, send_state, None if whole_generations else remaining, self.shares)

    def _take_in(self, reports: list[Report]) -> bool:
        """Returns whether the callback asks to stop."""
        plan, standing = self.plan, self.standing
        if self.block:
            self.pace = (time.monotonic() - self.ordered_at) / self.block
        if any(report.cramped for report in reports):
            self.uncut = self.uncut or self.latest
        rows = np.concatenate([report.rows for report in reports]).swapaxes(0, 1)
        standing.update(rows)
        self.recorder.append(rows, [report.log for report in reports])
        if plan.migration.rebalance and standing.generation % plan.migration.interval == 0:
            self.shares = shares(self.efforts, standing.led_at, standing.generation, plan.migration.interval)
        if not (self.callback or self.display):
            return False
        best = min(reports, key=lambda report: report.best_scores[0, KEY])
        space, scores = plan.problem.space, best.best_scores[0]
        progress = Progress(
            standing.generation, standing.evaluations, self.elapsed, scores[FITNESS:].squeeze().tolist(),
            space.present(space.decode(best.best_genome))[0], bool(scores[VIOLATION] == 0),
            standing.share_done(self.elapsed),
        )  # fmt: skip
        if self.display:
            self.display(progress)
        return bool(self.callback and self.callback(progress))

    def _next_block(self, whole_generations: float) -> int:
        plan, stop, generation = self.plan, self.plan.stop, self.standing.generation
        seconds = _DELAYED_BLOCK_SECONDS if plan.migration.delay else _BLOCK_SECONDS
        seconds = min(seconds, plan.save_seconds, (stop.seconds or np.inf) - self.elapsed)
        intervals = self.standing.intervals() + [plan.migration.interval] * plan.migration.rebalance
        limits = [
            seconds / self.pace,
            1 if self.callback else 32 * self.block,
            max(_BLOCK_ROWS / plan.islands, 25),
            whole_generations,
            (np.inf if stop.generations is None else stop.generations) - generation,
            _HOPELESS_GENERATIONS - generation if self.standing.record == np.inf else np.inf,
            *(next_multiple(generation, interval) - generation for interval in intervals),
        ]
        return max(1, int(min(limits)))

    def _save_is_due(self) -> bool:
        # A young run saves sooner, so that there is something to look at. Saving takes at most 2% of the time.
        period = max(min(self.plan.save_seconds, max(self.saved_at - self.began, 1.0)), 50 * self.save_cost)
        next_chance = time.monotonic() + (self.block * self.pace if self.pace < np.inf else 0)
        return next_chance - self.saved_at >= period

    def save(self, islands: list[State]) -> None:
        """Keeps the state, and writes it if a save is due."""
        began = time.monotonic()
        state = attribute_arrays(self.standing) | {"shares": self.shares}
        self.latest = Checkpoint(self.standing.generation, self.elapsed, state, islands, self.recorder.lengths())
        if not (self.reason or self.save_is_due):
            size = sum(array.nbytes for island in islands for array in island.values())
            self.save_cost = max(self.save_cost, size / _SAVED_BYTES_A_SECOND)
            return
        status = "running" if self.reason is None else "interrupted" if self.reason == "signal" else "finished"
        self.recorder.save(status, self.reason or "", self.latest, self.uncut)
        self.saved_at = self.ordered_at = time.monotonic()
        self.save_cost = self.saved_at - began

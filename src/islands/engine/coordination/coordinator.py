"""Takes in each block's history, and then orders the next block or ends the run."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from islands.arrays import Array, Floats
from islands.engine.coordination.allocation import Allocation
from islands.engine.coordination.clock import Clock
from islands.engine.coordination.confirmation import Confirmation, effort_for
from islands.engine.coordination.findings import findings_in_reports, findings_in_states
from islands.engine.coordination.pacing import Pacing
from islands.engine.coordination.progress import PopulationWatch, Progress
from islands.engine.coordination.saving import Saver
from islands.engine.coordination.stop_rules import StopRules
from islands.engine.coordination.totals import Totals
from islands.engine.host import Host
from islands.engine.messages import Order, Report
from islands.engine.plan import Plan
from islands.errors import RunError
from islands.search.measurements import Measurements
from islands.search.scores import FITNESS, KEY, VIOLATION
from islands.search.state import Stateful, saved
from islands.search.statistics import BEST_SO_FAR, COLUMNS
from islands.search.tally import EVALUATIONS, FAILURES, UNLIMITED
from islands.storage.checkpoint import Checkpoint
from islands.storage.layout import Findings
from islands.system import signals

_HOPELESS_GENERATION = 20  # a run that has had nothing but failures by then is a mistake


class Coordinator(Stateful):
    totals: Totals = saved("totals")
    allocation: Allocation = saved("allocation")
    clock: Clock = saved("clock")
    confirmation: Confirmation | None = saved("confirmation")

    def __init__(
        self,
        plan: Plan,
        saver: Saver,
        callback: Callable[[Progress], Any] | PopulationWatch | None,
        display: Callable[[Progress], None] | None,
        one_at_a_time: bool,
    ) -> None:
        self.plan = plan
        self.saver = saver
        self.callback = callback
        self.display = display
        self.totals = Totals(plan.islands)
        self.allocation = Allocation(plan, self.totals)
        self.confirmation = Confirmation(plan) if plan.problem.is_noisy else None
        stop = self.confirmation.search_stop() if self.confirmation else plan.stop
        self.rules = StopRules(plan, stop, self.totals)
        self.pacing = Pacing(plan, one_at_a_time or callback is not None)
        self.reports: list[Report] = []  # each worker's latest
        self.stop_reason: str | None = None
        self.called_back_at = -1  # a generation
        self.clock = Clock(saver.latest.elapsed if saver.latest else 0.0)
        if saver.latest:
            self.restore(saver.latest.coordinator)
            self.called_back_at = self.totals.generation

    def is_out_of_time(self) -> bool:
        return self.clock.searching >= (self.plan.stop.seconds or np.inf)

    def take_in(self, reports: list[Report]) -> None:
        self.pacing.stop_clock()
        self.clock.take_in(reports)
        self.reports = reports
        if any(report.was_cut_short for report in reports):
            self.saver.mark_rewind()
        history = np.concatenate([report.history for report in reports]).swapaxes(0, 1)
        self.totals.add(history)
        self.allocation.update()
        self._record(reports, history)

    def has_turned_costly(self) -> bool:
        return any(report.has_turned_costly for report in self.reports)

    def next_order(self, host: Host) -> Order | None:
        """Saves if that is due, and gives the next order, or None if the run is over."""
        generation = self.totals.generation
        if self.confirmation and generation >= self.confirmation.due_at:
            self._review(self.confirmation, host)
        if self.reports or generation >= 0:
            self.stop_reason = self._reason_to_stop(host)
        if self.stop_reason:
            self._finish(self.stop_reason, host)
            return None

        # Islands need not mind the budget while it lasts for whole generations at their dearest.
        remaining = self.rules.evaluations_left()
        affordable = self._last_affordable(remaining)
        may_be_cut_short = affordable == generation
        outlook = max(min(affordable, self._next_change()), generation + 1)
        horizon = max(min(outlook, self._next_check()), generation + 1)
        block = 1
        if generation >= 0:
            workers = max(len(self.reports), 1)
            block = self.pacing.plan_block(horizon - generation, self.clock.searching, workers)
        if self.reports or generation >= 0:
            self._save_if_due(host, may_be_cut_short)
        self.pacing.start_clock()
        return Order(
            until=generation + block,
            horizon=int(horizon),
            outlook=int(outlook),
            remaining=remaining if may_be_cut_short else None,
            shares=self.allocation.shares,
        )

    def _last_affordable(self, remaining: int | None) -> int:
        """The last generation that the budget is sure to pay for in full."""
        generation = self.totals.generation
        if remaining is None:
            return UNLIMITED
        cost = self.plan.generation_cost(has_started=self.allocation.shares > 0)
        if generation < 0:
            return (remaining - sum(self.plan.first_sizes)) // cost
        return generation + remaining // cost

    def _next_change(self) -> float:
        """The first generation after which the islands may get other work than they expect."""
        last = self.plan.stop.generations
        return min(
            np.inf if last is None else last,
            self.allocation.next_update(),
            self.confirmation.due_at if self.confirmation else np.inf,
        )

    def _next_check(self) -> float:
        """The first generation after which the run may be over, or all islands must meet."""
        totals = self.totals
        needs_reference = totals.generation < 0 and len(self.plan.problem.signs) > 1
        if self.callback or needs_reference:
            return totals.generation + 1
        hopeless = _HOPELESS_GENERATION if totals.has_only_failures else np.inf
        return min(self.rules.next_check(), hopeless)

    def _reason_to_stop(self, host: Host) -> str | None:
        callbacks_reason = self._show_progress(host)
        reason = self._rule_met() or callbacks_reason
        generation = self.totals.generation
        is_last_chance = reason or generation == _HOPELESS_GENERATION
        if is_last_chance and generation >= 0 and self.totals.has_only_failures:
            errors = (report.last_error for report in self.reports if report.last_error)
            cause = next(errors, "it was NaN each time")
            count = self.totals.evaluations
            raise RunError(f"all {count} evaluations of the fitness failed: {cause}")
        is_signalled = signals.stop_requested() or any(each.signalled for each in self.reports)
        return reason or ("signal" if is_signalled else None)

    def _rule_met(self) -> str | None:
        seconds = self.clock.searching
        if not self.confirmation:
            return self.rules.rule_met(seconds)
        spent = self.totals.evaluations
        after_confirming = seconds * (1 + effort_for(spent) / spent) if spent else seconds
        return self.confirmation.rule_met() or self.rules.rule_met(after_confirming)

    def _show_progress(self, host: Host) -> str | None:
        """Returns a reason to stop, if the callback has one."""
        if not self.reports or not (self.callback or self.display):
            return None
        best: Report | Confirmation = min(self.reports, key=lambda report: report.scores[0, KEY])
        if self.confirmation and len(self.confirmation.genomes):
            best = self.confirmation
        space = self.plan.problem.space
        counts = np.sum([report.counts for report in self.reports], axis=0)
        activity = self.reports[0].activity
        progress = Progress(
            generation=self.totals.generation,
            evaluations=int(counts[EVALUATIONS]),
            elapsed=self.clock.elapsed,
            compiling=self.clock.compiling,
            best_fitness=best.scores[0, FITNESS:].squeeze().tolist(),
            best_genome=space.present(space.decode(best.genomes[:1]))[0],
            feasible=bool(best.scores[0, VIOLATION] == 0),
            share_done=self.rules.share_done(self.clock.searching, int(counts[EVALUATIONS])),
            failures=int(counts[FAILURES]),
            **(activity._asdict() if activity else {}),
        )
        if self.display:
            self.display(progress)
        if not self.callback or self.called_back_at == progress.generation:
            return None
        self.called_back_at = progress.generation
        if not isinstance(self.callback, PopulationWatch):
            return "callback" if self.callback(progress) else None
        populations = host.nominees(UNLIMITED)
        genomes = np.concatenate([each.genomes for each in populations])
        scores = np.concatenate([each.scores for each in populations])
        return self.callback(progress, genomes, scores)

    def _review(self, confirmation: Confirmation, host: Host) -> None:
        totals = self.totals
        effort = confirmation.effort_due(totals.evaluations)
        remaining = self.rules.evaluations_left()
        if effort and remaining is not None and remaining < 2 * effort:
            if self.saver.lacks_rewind:  # a larger budget would have had room
                self._take_checkpoint(host)
                self.saver.mark_rewind()
            return
        if effort:
            nominees = host.nominees(effort)
            confirmation.review(totals.generation, nominees, effort, partial(self._draw, host))
            confirmation.searched_from = totals.evaluations
        confirmation.schedule_next(totals.generation, totals.evaluations)

    def _draw(self, host: Host, genomes: Array) -> Measurements:
        measured, self.reports = host.draw(genomes)
        self._record(self.reports)
        self.totals.evaluations += len(genomes)
        return measured

    def _finish(self, reason: str, host: Host) -> None:
        self._take_checkpoint(host)
        newer: list[Report] = []
        # After the checkpoint, since a run that is extended must go on as if it had never stopped.
        if self.confirmation and reason not in ("signal", "target") and self.totals.generation >= 0:
            effort = self.confirmation.last_effort(self.totals.evaluations, reason)
            nominees = host.nominees(max(effort, 1))
            self.confirmation.confirm(nominees, effort, partial(self._draw, host))
            newer = self.reports
        if last_reports := host.wind_down(is_sudden=reason in ("signal", "seconds")):
            self._record(last_reports)
            self.reports = newer = last_reports
        self._write("interrupted" if reason == "signal" else "finished", reason, newer)

    def give_up(self, status: str, reason: str, last_reports: list[Report]) -> None:
        """Writes all that is known of a run that ends within a block, and its last checkpoint."""
        history = None
        has_every_island = last_reports and len(last_reports[0].history) == self.plan.islands
        if has_every_island:
            history = last_reports[0].history.swapaxes(0, 1)
        self._record(last_reports, history)
        newest = {report.worker: report for report in self.reports + last_reports}
        self._write(status, reason, list(newest.values()))

    def save(self, host: Host, status: str, reason: str = "") -> None:
        """Writes the run as it is now, which may be within a generation."""
        reports = host.interim_reports()
        self._record(reports)
        self._take_checkpoint(host)
        self._write(status, reason, reports)

    def _save_if_due(self, host: Host, may_be_cut_short: bool) -> None:
        saver = self.saver
        seconds = self.pacing.expected_seconds
        if saver.write_is_due(seconds):
            self.save(host, "running")
        elif self.totals.generation < 0:
            return
        elif saver.checkpoint_is_due(seconds) or (may_be_cut_short and saver.lacks_rewind):
            self._take_checkpoint(host)

    def _record(self, reports: list[Report], history: Floats | None = None) -> None:
        if history is None:
            history = np.empty((0, self.plan.islands, len(COLUMNS)))
        if self.confirmation:
            history[..., BEST_SO_FAR] = self.confirmation.best_so_far
        self.saver.recorder.append(history, [report.log for report in reports])

    def catch_up_checkpoint(self, host: Host) -> None:
        """Takes one, unless no generation has closed since the latest."""
        latest = self.saver.latest
        if self.totals.generation > (latest.generation if latest else -1):
            self._take_checkpoint(host)

    def _take_checkpoint(self, host: Host) -> None:
        islands = host.states()
        checkpoint = Checkpoint(
            generation=self.totals.generation,
            elapsed=self.clock.elapsed,
            coordinator=self.state(),
            islands=islands,
            lengths=self.saver.recorder.lengths(),
        )
        self.saver.keep(checkpoint)

    def _write(self, status: str, reason: str, newer: list[Report]) -> None:
        """Shows what the latest checkpoint holds, and what any `newer` reports add to it."""
        findings: Findings | None = None
        if self.saver.latest:
            findings = findings_in_states(self.saver.latest.islands)
        if newer:
            findings = findings_in_reports(newer, findings)
        if findings and self.confirmation:
            findings = self.confirmation.corrected(findings)
        self.saver.write(status, reason, findings, self.clock.elapsed)

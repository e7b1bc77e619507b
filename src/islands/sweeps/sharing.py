"""Gives each trial to whichever worker is free. A trial is a serial run with a file of its own."""

import contextlib
import sys
import time
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any

from islands.backends import watchdog
from islands.backends.choice import full_team
from islands.backends.pool import Finished, Pool, serve, with_pool
from islands.backends.team import Team, portable
from islands.config.resolve import resolve
from islands.engine.agreement import disagreement
from islands.errors import InputError, Interrupted, RunError
from islands.evaluation.caller import Caller
from islands.evaluation.isolation.reuse import reusing_sandboxes
from islands.runner.execution import execute
from islands.sweeps.study import Variant
from islands.system import signals
from islands.system.threads import one_thread

_PROGRESS_SECONDS = 5.0  # between lines of progress, so that a short sweep prints none
_WAIT_SECONDS = 0.1  # between the dealer's looks for a signal

type Config = dict[str, Any]


def run_trials(
    trials: list[tuple[Variant, int]], folder: Path, present: Team, workers: int, quiet: bool
) -> None:
    """Runs each variant with its seed. Every worker of the `present` team must call this."""
    configs = [
        variant.config | {"seed": seed, "output": variant.file(folder, seed)}
        for variant, seed in trials
    ]
    # Ranks that were given different problems must still check the same trials: worker 0's.
    samples = present.broadcast(_one_for_each_problem(trials))
    variants = {variant.label: variant for variant, _ in trials}.values()
    code = [function for variant in variants for function in variant.code]
    workers = max(1, min(workers, len(trials)))

    job = partial(_work, configs, samples)
    with full_team(present, workers, job, code) as team, team.working():
        error = _work(configs, samples, team, quiet)
    if error:  # every rank knows, so none need be aborted
        raise error


def _one_for_each_problem(trials: list[tuple[Variant, int]]) -> list[int]:
    """Positions in `trials`."""
    by_variant = {variant.label: position for position, (variant, _) in enumerate(trials)}
    by_problem = {}
    for position in by_variant.values():
        variant, _ = trials[position]
        by_problem[repr(variant.problem)] = position
    return list(by_problem.values())


def _work(
    configs: list[Config], samples: list[int], team: Team, quiet: bool = True
) -> BaseException | None:
    """What each worker does. If the sweep cannot finish, they all return the reason."""
    with watchdog.watching(is_on_duty=team.rank == 0), reusing_sandboxes():
        if team.size > 1:
            for position in samples:
                if cause := _disagreement_on(configs[position], team):
                    return InputError(cause)

        perform = partial(_run_trial, configs)
        if team.rank:
            serve(team, perform)
            return team.broadcast(None)
        error = with_pool(team, perform, partial(_deal, len(configs), quiet))
        team.broadcast(error and portable(error))
        return error


def _disagreement_on(config: Config, team: Team) -> str | None:
    plan = resolve(config, 0)
    with one_thread(), contextlib.closing(Caller(plan.problem, plan.evaluation)) as caller:
        return disagreement(plan, team, caller)


def _deal(count: int, quiet: bool, pool: Pool[int]) -> BaseException | None:
    """Returns what stopped the sweep, if anything did. A task is a trial's position."""
    tally = _Tally(count, quiet)
    for position in range(count):
        pool.submit(position)
    try:
        while tally.done < count and not (tally.failure or pool.is_stopping):
            tally.add(pool.collect(_WAIT_SECONDS))
    finally:
        tally.add(pool.close())
    if tally.done == count:
        return None
    error = tally.failure or Interrupted()
    if pool.running.keys() - {0}:
        raise error  # a worker has not given way, and must be ended
    return error


class _Tally:
    """Counts the trials as they finish, and keeps the first failure."""

    def __init__(self, count: int, quiet: bool) -> None:
        self.count = count
        self.quiet = quiet
        self.done = 0
        self.failure: BaseException | None = None
        self.shown_at = time.monotonic()

    def add(self, trials: Iterable[Finished[int]]) -> None:
        for trial in trials:
            error = trial.outcome.error
            if error is None:
                self.done += 1
                self._show_progress()
            elif not isinstance(error, Interrupted):
                self.failure = self.failure or error

    def _show_progress(self) -> None:
        if not self.quiet and time.monotonic() - self.shown_at > _PROGRESS_SECONDS:
            print(f"{self.done:,} of {self.count:,} trials", file=sys.stderr, flush=True)
            self.shown_at = time.monotonic()


def _run_trial(configs: list[Config], position: int) -> None:
    if signals.stop_requested():
        raise Interrupted
    config = configs[position]
    try:
        execute(config | {"resume": True, "backend": "serial", "quiet": True})
    except RunError as error:
        raise RunError(f"the trial {config['output']} failed: {error}") from None
    except Interrupted:
        raise Interrupted from None  # it is the sweep that is to be started again, not this trial

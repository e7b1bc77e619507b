"""Runs a config to its end, on whichever backend."""

import contextlib
import os
import warnings
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from islands.analysis.result import Result
from islands.backends import watchdog
from islands.backends.choice import full_team, is_worker_zero, present_team
from islands.backends.team import Team
from islands.engine import head_start
from islands.engine.agreement import disagreement
from islands.engine.loop import caller_for, work, work_as_child
from islands.errors import InputError, Interrupted
from islands.evaluation.caller import Caller
from islands.evaluation.isolation.reuse import reusing_sandboxes
from islands.evaluation.together import with_followers
from islands.runner.display import announcing_compilation
from islands.runner.options import Options
from islands.runner.preparation import Job, prepared, worker_count
from islands.runner.recording import coordinating, leaving_a_result
from islands.runner.sharing import shared_run
from islands.storage.reader import StoredRun
from islands.system import signals
from islands.system.threads import one_thread


def execute(config: Mapping[str, Any], use_cores: bool = False) -> Result:
    options = Options.of(config)
    answers_signals = is_worker_zero(options.backend, options.workers, options.comm)
    with (
        signals.listening() as heard,
        announcing_compilation(config.get("quiet") if answers_signals else True),
        watchdog.watching(answers_signals),
        present_team(options.backend, options.workers, options.comm) as present,
        reusing_sandboxes(),
    ):
        result = _run_on(present, config, options, use_cores)
        present.share_signals()
    if result.status == "interrupted":
        raise Interrupted(result)
    signals.pass_on(heard, result)
    return result


def _run_on(present: Team, config: Mapping[str, Any], options: Options, use_cores: bool) -> Result:
    with contextlib.ExitStack() as held:
        job = prepared(config, options, present, held)
        if job.is_done:
            stored = job.earlier
        else:
            workers = worker_count(job, present, use_cores)
            with one_thread():
                stored = with_followers(
                    job.groups, job.plan.problem, partial(_carry_out, job, workers)
                )
    result = Result(shared_run(present, stored), job.plan.problem.space)
    known = job.plan.known_evaluations
    if known and known.is_unchecked and present.rank == 0 and result.is_best_known:
        warnings.warn(
            "The best is a row of the `known` table, and this run has not evaluated it. "
            "To have the table's best row checked at the start, set known.verify to 1.",
            skip_file_prefixes=(os.path.dirname(__file__),),
        )
    return result


def _carry_out(job: Job, workers: int, present: Team) -> StoredRun | None:
    """Only worker 0 gets the run back."""
    plan = job.plan
    is_our_choice = present.name != "mpi" and workers > 1 and not job.options.workers
    has_head_start = is_our_choice and head_start.suits(plan)
    childs_work = partial(head_start.join if has_head_start else work_as_child, plan)
    with (
        full_team(present, workers, childs_work, plan.code().values()) as team,
        team.working(),
        caller_for(plan, team) as caller,
    ):
        cause = disagreement(plan, team, caller)
        if not cause:
            return _work(job, team, caller, head_start.lead if has_head_start else work)
    raise InputError(cause)  # out here, since every rank knows, and none need be aborted


def _work(job: Job, team: Team, caller: Caller, lead: Callable[..., None]) -> StoredRun | None:
    if team.rank:
        work(job.plan, team, caller)
        return None
    with coordinating(job, team) as coordinator:
        with leaving_a_result(job, coordinator):
            lead(job.plan, team, caller, coordinator)
        return coordinator.saver.recorder.stored()

"""The one run loop, the same on every backend.

The coordinator, on worker 0, orders a block of generations and takes in its history. Where a block
ends never changes the result, and nor does where the islands live. With a cheap fitness they are
spread over the workers, and call it in place. With a costly one they live on worker 0, and a pool
evaluates. A user's fitness starts in the pool, which times it.
"""

import contextlib
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from islands.backends.pool import Pool, serve, with_pool
from islands.backends.team import Team
from islands.engine.agreement import disagreement
from islands.engine.archipelago import Archipelago
from islands.engine.coordination.coordinator import Coordinator
from islands.engine.host import Host
from islands.engine.plan import Plan
from islands.engine.pooled.arrival_order import ArrivalOrder
from islands.engine.pooled.base import PooledHost
from islands.engine.pooled.fixed_order import FixedOrder
from islands.engine.sharing import Dealer, help_out
from islands.engine.workers import Workers, follow
from islands.errors import Interrupted, salvage_of
from islands.evaluation.caller import Caller
from islands.evaluation.pooled import Label, PooledFitness, Task, perform

# No costly fitness has populations this large for each worker, and queueing them would take long.
_MOST_POOLED_MEMBERS = 20_000


class _Pooled(NamedTuple):
    is_costly: bool | None  # None for a fitness that has yet to be timed


class _InPlace(NamedTuple):
    known: dict[Label, bytes]  # what was evaluated in timing it


type _Stage = _Pooled | _InPlace


def work(plan: Plan, team: Team, caller: Caller, coordinator: Coordinator | None = None) -> None:
    """Every worker calls this, and worker 0 brings the coordinator."""
    stage = _first_stage(plan, team) if coordinator else None
    while stage := team.broadcast(stage):
        if isinstance(stage, _InPlace):
            stage = _work_in_place(plan, team, caller, coordinator, stage)
        elif coordinator:
            lead = partial(_coordinate_pool, coordinator, stage)
            stage = with_pool(team, partial(perform, caller), lead)
        else:
            serve(team, partial(perform, caller))


def _first_stage(plan: Plan, team: Team) -> _Stage:
    if plan.evaluation.order == "arrival":
        return _Pooled(is_costly=True)
    largest = max(algorithm.population for algorithm in plan.algorithm)
    if plan.problem.fitness or largest > _MOST_POOLED_MEMBERS * team.size:
        return _InPlace({})
    return _Pooled(is_costly=None)


def coordinate(coordinator: Coordinator, host: Host, should_move: Callable[[], bool]) -> bool:
    """Returns whether the run is over. If not, its islands go on from the latest checkpoint."""
    while order := coordinator.next_order(host):
        coordinator.take_in(host.run_block(order))
        if should_move():
            coordinator.catch_up_checkpoint(host)
            return False
    return True


def _work_in_place(
    plan: Plan, team: Team, caller: Caller, coordinator: Coordinator | None, stage: _InPlace
) -> _Stage | None:
    if team.rank >= plan.islands:
        help_out(team, plan.islands, caller)
        return None
    dealer = Dealer(team, plan.islands, caller, stage.known)
    archipelago = Archipelago(plan, team, dealer.measure, dealer)
    is_over = True
    with reporting_failure(archipelago):
        if coordinator:
            workers = Workers(archipelago, coordinator.saver.latest)
            is_over = coordinate(coordinator, workers, coordinator.has_turned_costly)
            workers.dismiss()
        else:
            follow(archipelago)
    dealer.dismiss()
    return None if is_over else _Pooled(is_costly=True)


def _coordinate_pool(coordinator: Coordinator, stage: _Pooled, pool: Pool[Task]) -> _Stage | None:
    plan = coordinator.plan
    journal = coordinator.saver.recorder.journal
    pool.is_out_of_time = coordinator.is_out_of_time
    fitness = PooledFitness(plan.problem, pool, journal, coordinator.clock.origin, stage.is_costly)
    checkpoint = coordinator.saver.latest
    host: PooledHost
    if plan.evaluation.order == "arrival":
        host = ArrivalOrder(plan, fitness, checkpoint, coordinator.rules.stop.evaluations)
    else:
        host = FixedOrder(plan, fitness, checkpoint)

    try:
        is_over = coordinate(coordinator, host, lambda: host.is_too_cheap)
    except BaseException as error:
        reports = host.wind_down(is_sudden=True)
        if not isinstance(error, Interrupted):
            salvage_of(error).reports += reports
            raise
        coordinator.give_up("interrupted", "signal", reports)
        is_over = True
    if not is_over:
        fitness.close(is_patient=True)
        journal.discard()
        return _InPlace(fitness.known)
    if pool.is_signalled and pool.running.keys() - {0}:
        raise Interrupted  # a worker has not given way, and must be ended
    return None


def work_as_child(plan: Plan, team: Team) -> None:
    """All that a worker process does. It lies here so that they need not import the runner."""
    with caller_for(plan, team) as caller:
        if not disagreement(plan, team, caller):
            work(plan, team, caller)


def caller_for(plan: Plan, team: Team) -> contextlib.closing[Caller]:
    return contextlib.closing(Caller(plan.problem, plan.evaluation, team.poll))


@contextlib.contextmanager
def reporting_failure(archipelago: Archipelago) -> Iterator[None]:
    """Whatever ends the run takes along what this worker has found since its last report."""
    try:
        yield
    except BaseException as error:
        salvage_of(error).reports.append(archipelago.unfinished_report())
        raise

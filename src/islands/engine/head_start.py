"""Worker 0 begins a small built-in problem alone, since it may be done before the others start."""

from collections.abc import Callable

import numpy as np

from islands.backends.team import Tag, Team
from islands.engine.archipelago import Archipelago
from islands.engine.coordination.coordinator import Coordinator
from islands.engine.island import Island
from islands.engine.loop import caller_for, coordinate, reporting_failure, work
from islands.engine.plan import Plan
from islands.engine.sharing import Dealer
from islands.engine.workers import Workers
from islands.evaluation.caller import Caller
from islands.search.statistics import COLUMNS
from islands.storage.log import Log

_MOST_GENES = 200_000  # of all members. With more, even the first generation is worth sharing.


def suits(plan: Plan) -> bool:
    """Users' code does not, since the workers must agree on it before anything is evaluated."""
    genes = plan.problem.space.genes * sum(plan.first_sizes)
    return plan.problem.fitness is not None and not plan.code() and genes <= _MOST_GENES


def lead(plan: Plan, team: Team, caller: Caller, coordinator: Coordinator) -> None:
    """Like `work`, for worker 0."""
    dealer = Dealer(Team(), plan.islands, caller, {})
    archipelago = Archipelago(plan, dealer.team, dealer.measure, dealer)
    with reporting_failure(archipelago):
        alone = Workers(archipelago, coordinator.saver.latest)
        if coordinate(coordinator, alone, _readiness(team)):
            return
    for worker in range(1, team.size):
        team.receive(worker)
    work(plan, team, caller, coordinator)


def _readiness(team: Team) -> Callable[[], bool]:
    def all_are_ready() -> bool:
        team.poll()
        return all(team.has_mail(worker, Tag.CONTROL) for worker in range(1, team.size))

    return all_are_ready


def join(plan: Plan, team: Team) -> None:
    """All that another process does. It first tries an island out, to load or compile kernels."""
    with caller_for(plan, team) as caller:
        dealer = Dealer(Team(), plan.islands, caller, {})
        island = Island(0, plan, dealer.measure, Log(), dealer)
        for _generation in range(2):
            island.run(np.zeros((1, len(COLUMNS))), share=1.0)
        team.send(0, "ready")
        work(plan, team, caller)

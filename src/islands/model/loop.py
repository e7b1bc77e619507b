"""The one run loop, the same on every backend.

Islands run a block of generations, with migrants going straight to their neighbours. Then worker 0's lead
takes the block's history, and orders the next block. Where a block ends never changes the result.
"""

import contextlib

from islands.backends.team import Team
from islands.evaluation.caller import Caller
from islands.model.archipelago import Archipelago
from islands.model.exchange import islands_of
from islands.model.lead import Lead
from islands.model.plan import Plan
from islands.model.sharing import Crew, help_out


def work(plan: Plan, team: Team, lead: Lead | None = None) -> None:
    with contextlib.closing(Caller(plan.problem, plan.evaluation, team.look_up)) as caller:
        if team.rank >= plan.islands:
            help_out(team, plan.islands, caller)
        else:
            crew = Crew(team, plan.islands, caller)
            _evolve(Archipelago(plan, team, crew), team, lead)
            crew.dismiss()


def _evolve(archipelago: Archipelago, team: Team, lead: Lead | None) -> None:
    workers = archipelago.workers
    reports = [] if _restored(archipelago, team, lead) else team.gather(archipelago.initialise(), workers)
    while True:
        order = team.broadcast(lead and lead.decide(reports), workers)
        if order.send_state:
            states = team.gather([island.state() for island in archipelago.islands], workers)
            if lead:
                lead.save([state for group in states for state in group])
        if order.until is None:
            return
        reports = team.gather(archipelago.carry_out(order), workers)


def _restored(archipelago: Archipelago, team: Team, lead: Lead | None) -> bool:
    saved = lead and lead.latest
    position = team.broadcast(saved and (saved.generation, saved.elapsed), archipelago.workers)
    if not position:
        return False
    if saved:
        spans = (islands_of(k, archipelago.workers, len(saved.islands)) for k in range(archipelago.workers))
        own, *others = (saved.islands[span.start : span.stop] for span in spans)
        for worker, states in enumerate(others, 1):
            team.send(worker, states)
    archipelago.restore(position[0], position[1], own if saved else team.receive(0))
    return True

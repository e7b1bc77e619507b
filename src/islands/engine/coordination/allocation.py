"""Which islands get the next generations' evaluations.

One rule serves every space. Islands start as evaluations are spent, and with `migration.rebalance`
much of the effort goes to those that have lately improved the overall best. It never looks at the
budget or the clock, so a run that stops early has spent its evaluations as a short one would.
"""

import numpy as np

from islands.arrays import Array, Floats, Indices
from islands.engine.archipelago import next_multiple
from islands.engine.coordination.totals import Totals
from islands.engine.plan import Plan
from islands.search.state import Stateful, saved

# Of the effort, to those that lead. The rest stays, since an island that lags may hold the best
# basin, and since one island alone cannot keep many workers busy.
_MOST_MOVED = 0.3
_MOST_MOVED_IF_YOUNG = 0.9
_LEAST_KEPT = 0.25  # of its effort, by an island that has long ceased to gain
_LEAD_MEMORY = 0.05
_GAIN_MEMORY = 0.1
_OUT_A_WORKER = 3  # about as many genomes wait in a pool, and a round is one turn of them all

# A young run has short generations, and reconsiders after each, since a few decide its result.
_GROWTH = 0.1  # of the evaluations so far, from one decision to the next
_SHORTEST_GENERATION = 20  # evaluations


class Allocation(Stateful):
    shares: Floats = saved("shares")  # a factor on each island's effort
    due_at: int = saved("due_at")  # the generation of the next decision

    def __init__(self, plan: Plan, totals: Totals) -> None:
        self.totals = totals
        has_effort = [algorithm.effort is not None for algorithm in plan.algorithms]
        self.efforts = np.where(has_effort, plan.efforts, 0.0)
        self.starts = np.array([algorithm.start_after or 0 for algorithm in plan.algorithms])
        self.rebalances = plan.migration.rebalance and bool(self.efforts.any())
        self.interval = plan.migration.interval
        # All workers wait for each decision, which only one can do for nothing.
        workers = plan.concurrency or 1
        self.is_eager = self.rebalances and plan.has_late_starts and workers == 1
        self.most_shares = self._most_shares(plan) if workers > 1 else np.inf
        self.shares = np.ones(plan.islands)
        self.due_at = 0
        self._decide()

    @staticmethod
    def _most_shares(plan: Plan) -> Floats:
        """With more, an island would still be taking step after step when the others are done."""
        assert plan.concurrency
        rounds = plan.efforts.sum() / (_OUT_A_WORKER * plan.concurrency)
        in_a_round = [(each.window or 1) * each.step_charge() for each in plan.algorithms]
        return np.maximum(rounds * np.array(in_a_round) / plan.efforts, 1)

    @property
    def is_active(self) -> bool:
        """Whether any decision is left. All workers must meet for each."""
        return self.rebalances or not self.shares.all()

    def next_update(self) -> float:
        return self.due_at if self.is_active else np.inf

    def update(self) -> None:
        if self.is_active and self.totals.generation >= self.due_at:
            self._decide()

    def _decide(self) -> None:
        generation = max(self.totals.generation, 0)
        has_started = self.starts <= self.totals.evaluations
        self.shares = has_started.astype(float)
        self.due_at = next_multiple(generation, self.interval)
        paced = has_started & (self.efforts > 0)
        if not (self.rebalances and paced.any()):
            return

        total = self.efforts.sum()
        most_moved = _MOST_MOVED
        if self.is_eager:
            stride = max(_GROWTH * self.totals.evaluations, _SHORTEST_GENERATION)
            if stride < total:
                most_moved = _MOST_MOVED_IF_YOUNG
            total = min(total, stride)
            self.due_at = min(self.due_at, generation + int(stride / total))
        self.shares[paced] = total * self._parts(paced, most_moved) / self.efforts[paced]
        self.shares = np.minimum(self.shares, self.most_shares)

    def _parts(self, paced: Array, most_moved: float) -> Floats:
        """Of the whole effort, for each of those islands."""
        totals = self.totals
        gaining = self._recency(totals.gained_at[paced], _GAIN_MEMORY)
        usual = self.efforts[paced] * np.maximum(gaining, _LEAST_KEPT)
        usual /= usual.sum()
        led_at = totals.led_at[paced]
        leading = np.where(led_at > 0, self._recency(led_at, _LEAD_MEMORY), 0)
        if not leading.any():
            return usual
        moved = most_moved * leading.max()
        return (1 - moved) * usual + moved * leading / leading.sum()

    def _recency(self, generations: Indices, memory: float) -> Floats:
        """1 for the latest one, and half of that once the run has grown by the share `memory`."""
        now = self.totals.generation
        return 0.5 ** ((now - generations) / max(memory * now, 1))

"""How many generations the next block holds. That follows the clock, and changes no result."""

import time

import numpy as np

from islands.engine.plan import Plan

_BLOCK_SECONDS = 0.1  # how long a signal may wait, if generations are shorter
_SECONDS_A_REPORT = 0.002  # twenty times what worker 0 takes over one, while all the others wait
_LONGEST_FOR_REPORTS = 2.0  # which leaves a signal time to end the run in good order
_DELAYED_BLOCK_SECONDS = 5.0  # all islands meet when a block ends, which a delay is meant to avoid
_MOST_GROWTH = 32  # from one block to the next, since a short one tells little of the pace
_MOST_ROWS = 20_000  # of history, so that a worker's report stays near a megabyte
_MOST_ROWS_IN_ALL = 1_000_000
_ALWAYS_ALLOWED = 25  # generations, however many islands there are


class Pacing:
    def __init__(self, plan: Plan, one_at_a_time: bool) -> None:
        self.plan = plan
        self.one_at_a_time = one_at_a_time
        self.block = 0  # the generations of the latest block
        self.seconds_each = np.inf
        self.ordered_at = time.monotonic()

    def plan_block(self, most: float, elapsed: float, workers: int) -> int:
        plan = self.plan
        usual = min(max(_BLOCK_SECONDS, _SECONDS_A_REPORT * workers), _LONGEST_FOR_REPORTS)
        if plan.migration.delay:
            usual = _DELAYED_BLOCK_SECONDS
        seconds_left = (plan.stop.seconds or np.inf) - elapsed
        seconds = min(usual, plan.save_seconds, seconds_left)
        rows = min(_MOST_ROWS * workers, _MOST_ROWS_IN_ALL)
        longest = 1 if self.one_at_a_time else max(rows / plan.islands, _ALWAYS_ALLOWED)
        limit = min(most, longest, _MOST_GROWTH * self.block, seconds / self.seconds_each)
        self.block = max(1, int(limit))
        return self.block

    @property
    def expected_seconds(self) -> float:
        """Of the planned block. Nothing, while the pace is unknown."""
        return self.block * self.seconds_each if self.seconds_each < np.inf else 0.0

    def start_clock(self) -> None:
        self.ordered_at = time.monotonic()

    def stop_clock(self) -> None:
        if self.block:
            self.seconds_each = (time.monotonic() - self.ordered_at) / self.block

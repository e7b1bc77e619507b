"""The seconds of a run, over all its starts."""

import time

from islands.compiled.clock import compile_seconds
from islands.engine.messages import Report
from islands.search.state import State, Stateful, saved


class Clock(Stateful):
    """A limit on time leaves compiling out, or a first run could be over before it has begun."""

    compiled_earlier: float = saved("compiling")  # before this start

    def __init__(self, elapsed: float) -> None:
        self.origin = time.monotonic() - elapsed
        self.compiled_earlier = 0.0
        self._own_before = compile_seconds()
        self._others = 0.0

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self.origin

    @property
    def compiling(self) -> float:
        """Workers compile at the same time, so the slowest counts."""
        return self.compiled_earlier + max(compile_seconds() - self._own_before, self._others)

    @property
    def searching(self) -> float:
        return max(self.elapsed - self.compiling, 0)

    def take_in(self, reports: list[Report]) -> None:
        self._others = max(self._others, *(report.compile_seconds for report in reports))

    def state(self) -> State:
        return super().state() | {"compiling": self._as_array("compiling", self.compiling)}

"""The `[evaluation]` and `[constraints]` tables."""

from collections.abc import Sequence
from typing import Literal

from islands.catalogue import Count, Part, Positive, Settings, Whole
from islands.errors import InputError
from islands.search.quality import Quality


class Evaluation(Settings):
    """How the fitness is called. An evaluation fails if it raises, crashes or returns None.

    Attributes:
        retries: Further tries of an evaluation that fails.
        timeout: Seconds after which an evaluation is killed, and has failed.
        on_error: If it still fails: "stop" the run, or rank the genome "last". By default "last"
            only with a `timeout`.
        cache: How many of its latest genomes each island remembers the scores of.
        record: Whether the file keeps every evaluation.
        order: Results reach an island in a "fixed" order, which a seed repeats, or on "arrival", so
            that no worker waits.
        ranks: Under MPI, how many ranks make each evaluation together.
        isolate: Whether a function runs in a process of its own. By default it does with `retries`,
            a `timeout` or "last".
    """

    retries: Whole = 0
    timeout: Positive | None = None
    on_error: Literal["stop", "last"] | None = None
    cache: Whole = 0
    record: bool = False
    order: Literal["fixed", "arrival"] = "fixed"
    ranks: Count = 1
    isolate: bool | None = None

    @property
    def outlives_failures(self) -> bool:
        return self.retries > 0 or self.on_error == "last"

    def check(self) -> None:
        if self.timeout and self.isolate is False:
            raise InputError("cannot be false with a timeout, which must kill a process", "isolate")
        if self.on_error is None:  # who sets a time limit expects the run to outlive it
            object.__setattr__(self, "on_error", "last" if self.timeout else "stop")
        if self.ranks > 1 and (self.timeout or self.isolate or self.outlives_failures):
            raise InputError(
                'cannot go with `timeout`, `retries`, `isolate` or on_error = "last": ranks that '
                "wait for one another cannot be stopped and started again. Return inf for a genome "
                "that fails.",
                "ranks",
            )


class Constraints(Part, family="constraints"):
    def quality(self, signs: Sequence[int]) -> Quality:
        return Quality(signs)


class FeasibleFirst(Constraints, kind="feasible_first"):
    """Every feasible genome ranks above every infeasible one, and those rank by violation."""


class Penalty(Constraints, kind="penalty"):
    """The search sees the fitness worsened by the violation. The best is still feasible first.

    Attributes:
        weight: A factor on the violation.
    """

    weight: Positive = 1000.0

    def quality(self, signs: Sequence[int]) -> Quality:
        return Quality(signs, penalty=self.weight)


class Discard(Constraints, kind="discard"):
    """An infeasible child never enters the population. It still counts as an evaluation."""

    def quality(self, signs: Sequence[int]) -> Quality:
        return Quality(signs, discard=True)

"""The `[stop]` table."""

from islands.catalogue import Count, Number, Positive, Settings, Whole


class Stop(Settings):
    """The run ends at whichever comes first. Limits count from the run's first start.

    Attributes:
        generations: Those after the first populations.
        evaluations: Over all islands. It is never exceeded.
        seconds: Of wall time, without that of compiling.
        target: A feasible fitness that is good enough, or a hypervolume with several objectives.
        stall: Generations without a new overall best.
        check_every: Generations between looks at `target` and `stall`: 1 with a single island or a
            fitness of your own, and otherwise 10.
    """

    generations: Whole | None = None
    evaluations: Count | None = None
    seconds: Positive | None = None
    target: Number | None = None
    stall: Count | None = None
    check_every: Count | None = None

    @property
    def names_a_rule(self) -> bool:
        return bool(self.to_config().keys() - {"check_every"})

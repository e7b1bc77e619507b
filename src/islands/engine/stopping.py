"""The `[stop]` table."""

from islands.catalogue import Count, Number, Positive, Settings, Whole


class Stop(Settings):
    """The run ends at whichever comes first.

    `generations`, `evaluations` (over all islands, and never exceeded) and `seconds` count from the
    run's first start, but compiling takes no seconds.
    `target` is a feasible fitness that is good enough, or a hypervolume with
    several objectives. `stall` is a number of generations without a new overall best. Those two are
    looked at every `check_every` generations: each one with a single island or a fitness of your
    own, and otherwise every tenth.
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

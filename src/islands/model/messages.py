"""What the lead and the workers tell each other between blocks of generations."""

from typing import NamedTuple

from islands.core.arrays import Array, Floats
from islands.storage.layout import Log


class Order(NamedTuple):
    until: int | None  # the generation to run to; None ends the run
    send_state: bool
    remaining: int | None = None  # the last evaluations of the budget, to share out
    shares: Floats | None = None  # of each island's usual effort


class Report(NamedTuple):
    rows: Floats  # (island, generation, column)
    log: Log
    best_genome: Array
    best_scores: Floats
    cramped: bool  # by the end of the budget
    last_error: str
    signalled: bool

"""What a run shows of itself while it goes on."""

from dataclasses import dataclass
from typing import Any

from islands.arrays import Array, Floats


@dataclass(frozen=True)
class Progress:
    """What a callback sees after each generation. It stops the run by returning True.

    Attributes:
        generation: The one that has just ended. The first populations are generation 0.
        evaluations: Over all islands, since the run first started.
        elapsed: Seconds, since the run first started.
        best_fitness: A number, or a list with several objectives.
        best_genome: As the fitness takes it.
        feasible: Whether that genome meets the constraints.
        share_done: Of the nearest limit on generations, evaluations or seconds, if there is one.
        failures: The evaluations that have failed.
        running: The evaluations under way. This and the next two are None for a cheap fitness.
        seconds_each: The mean of the evaluations since the run last started.
        busy_share: Of the workers' time since then, the part spent in the fitness.
        compiling: Of the `elapsed` seconds, those spent on that. `stop.seconds` leaves them out.
    """

    generation: int
    evaluations: int
    elapsed: float
    best_fitness: Any
    best_genome: Any
    feasible: bool
    share_done: float | None
    failures: int = 0
    running: int | None = None
    seconds_each: float | None = None
    busy_share: float | None = None
    compiling: float = 0.0


class PopulationWatch:
    """A callback that is also shown the members of all islands, which costs a gathering."""

    def __call__(self, progress: Progress, genomes: Array, scores: Floats) -> str | None:
        """Returns a reason to stop the run, or None."""
        raise NotImplementedError

"""The answer of a run."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from islands.arrays import Floats


@dataclass(frozen=True)
class Best:
    """The best genome ever evaluated. With several objectives, it is the best on the first.

    Attributes:
        genome: As the fitness took it: an array, or a dict in a mixed space.
        fitness: A float, or an array with one for each objective. If the fitness is noisy, the
            mean of fresh evaluations.
        violation: By how much it breaks the constraints; 0 if it is feasible.
        standard_error: Of a noisy fitness, and in its shape; otherwise None. It is NaN if the run
            ended before it could repeat an evaluation. The fitness is then the luckiest draw.
        constraints: The value of each, in the order of the result's `constraint_names`.
        equalities: The same, by `equality_names`. One is met within the problem's `tolerance`.
        outputs: What else its call returned, by name. If the fitness is noisy, these three are
            those of the last call that went into the mean.
    """

    # These types follow from the problem. A union would make every caller narrow them first.
    genome: Any
    fitness: Any
    violation: float
    standard_error: Any = None
    constraints: Floats = field(default_factory=lambda: np.empty(0))
    equalities: Floats = field(default_factory=lambda: np.empty(0))
    outputs: dict[str, Any] = field(default_factory=dict)

    @property
    def feasible(self) -> bool:
        return self.violation == 0

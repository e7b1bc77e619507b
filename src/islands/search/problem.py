"""What every problem gives the search."""

import sys
from collections.abc import Callable
from dataclasses import field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import numpy as np

from islands.arrays import Array, Floats
from islands.catalogue import Part, plain
from islands.search.measurements import Measurements
from islands.search.scores import FITNESS, VIOLATION, blank_scores
from islands.spaces import Space
from islands.spaces.options import spelled

_MOST_VALUES_SHOWN = 1000  # in a message. NumPy leaves out the middle of a longer array.

MOST_OBJECTIVES = 15  # the most for which NSGA-III was published

# No random point meets an equality exactly. This is the tolerance of the CEC 2006 problems.
USUAL_TOLERANCE = 1e-4


class Budget(NamedTuple):
    """What a set-up may scale itself to."""

    islands: int
    evaluations: int | None
    seconds: float | None
    genomes_out: float = 1  # how many must await their scores, to keep every worker busy

    def population(self, usual: int, generations: int = 50) -> int:
        """An island's usual size, or less if the budget would not last that many generations."""
        if self.evaluations is None:
            return usual
        return min(usual, max(self.evaluations // (generations * self.islands), 4))


class InlineFitness(NamedTuple):
    """A user's compiled functions as a kernel like a built-in problem's, which may raise."""

    kernel: Any
    data: Any
    excusable: type[Exception]  # errors that `measure` may be able to pass over


class BaseProblem(Part, family="problem"):
    """What is searched.

    Attributes:
        name: What results call it.
    """

    name: str | None = field(default=None, kw_only=True)

    # A built-in problem has a kernel, fitness(data, genomes, rows, scores). For each of the rows it
    # writes the FITNESS columns, and VIOLATION if there are constraints. Others override `measure`.
    fitness: ClassVar[Any] = None
    can_rescore: ClassVar[bool] = True  # outside the search, to see whether it is the same problem
    starts_programs: ClassVar[bool] = False  # so each evaluation must be cleaned up after
    cyclic: ClassVar[bool] = False  # a permutation whose neighbours matter, not its positions

    tolerance = USUAL_TOLERANCE  # within which an equality is met; a setting of users' problems

    if TYPE_CHECKING:  # a field in users' problems, and a property in the built-in ones

        @property
        def space(self) -> Space: ...

    @property
    def title(self) -> str:
        return self.name or self.kind

    @property
    def is_noisy(self) -> bool:
        return False

    @property
    def declares_constraints(self) -> bool:
        """Whether it is known before any call that it gives the values of some."""
        return False

    @property
    def is_costly(self) -> bool:
        """Whether it is known, without trying, that an evaluation far outweighs the search."""
        return self.starts_programs

    @property
    def is_batched(self) -> bool:
        """Whether `measure` must get a batch whole."""
        return True

    @property
    def signs(self) -> tuple[int, ...]:
        """For each objective, 1 to minimise it or -1 to maximise it."""
        return (1,)

    @cached_property
    def data(self) -> Any:
        """The arrays that the kernels read."""
        return ()

    def inline(self) -> InlineFitness | None:
        """For a problem with no `fitness` kernel, a stand-in that scores as `measure` does."""
        return None

    def arrays(self) -> dict[str, Array]:
        """What the file keeps of the problem, to draw a solution and to notice changed data."""
        return self.data._asdict() if hasattr(self.data, "_asdict") else {}

    def labels(self) -> dict[str, Array]:
        """What the file also keeps, but cannot change a score."""
        return {}

    def description(self) -> str:
        """What was read, so that a user can see that it is what they meant."""
        return ""

    def genome_text(self, genomes: Array) -> str:
        """The first of some rows of genes, for a message."""
        return f"{_genome_text(self.space.present(self.space.decode(genomes))[0]):.200}"

    def culprit_text(self, genomes: Array) -> str:
        """What the first call for these rows of genes is given, for a message."""
        if self.is_batched and len(genomes) > 1:
            return f"the genomes {_pastable(self.space.present(self.space.decode(genomes)))}"
        return f"the genome {_pastable(self.space.present(self.space.decode(genomes[:1]))[0])}"

    def remains(self, scratch: Path) -> str:
        """What to tell of a killed evaluation, from the temporary folder of its process."""
        return ""

    def reference_point(self) -> list[float] | None:
        """The corner from which hypervolume is measured, if the problem has a customary one."""
        return None

    def setup(self, budget: Budget) -> dict[str, Any]:
        """Any `algorithm`, `initial`, `migration` and `stop` that beat its space's defaults."""
        return {}

    def load(self) -> None:
        """Reads files and imports code, so that their faults show before the run starts."""
        _ = self.data, self.space

    def measure(self, genomes: Array, seeds: Array | None = None) -> Floats:
        """The scores of rows of genes, but for their keys. If noisy, it gets a seed for each."""
        scores = blank_scores(len(genomes), len(self.signs))
        self.fitness(self.data, genomes, np.arange(len(genomes)), scores)
        return scores

    def measure_fully(self, genomes: Array, seeds: Array | None = None) -> Measurements:
        """The same scores, with any constraints, equalities and outputs that the calls gave."""
        return Measurements(self.measure(genomes, seeds))

    def take_part(self, genomes: Array, seeds: Array | None) -> None:
        """Makes the calls of `measure`, on a rank whose answers do not count."""
        self.measure(genomes, seeds)

    def repairer(self) -> Callable[[Array], None] | None:
        """What every genome goes through, in place, before it is evaluated."""
        return self.space.snap if self.space.needs_snapping else None

    def evaluate(self, genome: Any) -> Any:
        """The fitness of one genome."""
        return self.measure(self.space.encode([genome]))[0, FITNESS:].squeeze()[()]

    def violation(self, genome: Any) -> float:
        """By how much one genome breaks the constraints; 0 if it is feasible."""
        return float(self.measure(self.space.encode([genome]))[0, VIOLATION])


def _genome_text(genome: Array | dict[str, Any]) -> str:
    """On one line, with arrays as lists."""
    if not isinstance(genome, dict):
        return repr(plain(genome))
    pairs = []
    for name, value in genome.items():
        is_short_array = isinstance(value, np.ndarray) and value.size <= _MOST_VALUES_SHOWN
        pairs.append(f"{name!r}: {value.tolist() if is_short_array else spelled(value)}")
    return f"{{{', '.join(pairs)}}}"


def _pastable(presented: Any) -> str:
    """With every digit. It is made before each costly call, and NumPy's own `repr` is slow."""
    if isinstance(presented, list):
        return f"[{', '.join(map(_genome_text, presented))}]"
    if isinstance(presented, dict):
        return _genome_text(presented)
    if presented.size <= _MOST_VALUES_SHOWN:
        return f"array({presented.tolist()})"
    with np.printoptions(floatmode="unique", linewidth=sys.maxsize):
        return repr(presented)

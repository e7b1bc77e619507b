"""What every search space gives the search.

Operators see *genes*. The fitness and the user see *values*, which `decode` makes of them.
"""

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from islands.arrays import Array, Floats
from islands.catalogue import Part, ShortForm
from islands.errors import InputError, unknown
from islands.spaces.bounds import CATEGORY, CONTINUOUS, HIGH, LOW, NATURE, WHOLE, bounds_table

EXTENDS = "extends"  # the key that names, in a saved table, the built-in base of a user's space
_GENE_NATURES = {"real": CONTINUOUS, "integer": WHOLE}  # of a space that is given by its limits
_LARGEST_BOUND = 1e300  # leaves room for sums and differences of genes below a float's 1.8e308


class Space(Part, family="space"):
    """The genomes that a search may propose.

    A subclass declares its settings as annotated attributes, and defines `limits`. It may also
    define `decode` with its inverse `to_genes`, and `random`. For bits or orders, start from
    `Binary` or `Permutation`.

    Class attributes:
        nature: "real" or "integer" in a direct subclass. Operators and algorithms list the natures
            that they fit.
        usual_crossover, usual_mutation: what a GA uses unless told otherwise, in any form that
            `GA` takes.
        usual_setup: what runs if no algorithm is named: "genetic" (a GA), "discrete" (a model,
            then SHADE, CMA-ES and a GA), "continuous" (SQP, CMA-ES and others) or "orders"
            (annealing and a GA).
    """

    nature: ClassVar[str] = "real"
    dtype: ClassVar[type] = np.float64  # of the genes
    usual_crossover: ClassVar[Part | ShortForm] = "sbx"
    usual_mutation: ClassVar[Part | ShortForm] = "polynomial"
    usual_setup: ClassVar[str] = "genetic"

    @classmethod
    def config_header(cls) -> dict[str, str]:
        """A user's subclass also names its built-in base, by which a result is read without it."""
        header = super().config_header()
        if cls.is_built_in():
            return header
        for base in cls.__mro__:
            if issubclass(base, Space) and base.is_built_in() and "kind" in vars(base):
                return header | {EXTENDS: base.kind}
        return header

    @classmethod
    def build(cls, value: Any) -> Self:
        if isinstance(value, Mapping):
            value = {key: item for key, item in value.items() if key != EXTENDS}
        return super().build(value)

    def limits(self) -> tuple[ArrayLike, ArrayLike]:
        """The lowest and the highest value of each gene, as two sequences."""
        raise InputError(f"{type(self).__name__} must define limits()")

    @cached_property
    def bounds(self) -> Floats:
        """A column for each gene, with the rows LOW, HIGH and NATURE."""
        if self.nature not in _GENE_NATURES:
            raise unknown("nature", self.nature, _GENE_NATURES)
        low, high = (np.ravel(limit).tolist() for limit in self.limits())
        if not low:
            raise InputError("a space needs at least one gene")
        table = bounds_table(len(low), low, high, _GENE_NATURES[self.nature])
        if self.nature == "integer" and (table != np.floor(table)).any():
            raise InputError("the limits of an integer space must be whole numbers")
        return table

    @property
    def title(self) -> str:
        """How a message names it, to say that something does not fit."""
        return f"a {self.nature} space"

    @property
    def genes(self) -> int:
        """The number of genes in a genome."""
        return self.bounds.shape[1]

    @cached_property
    def width(self) -> int:
        """The number of values in a decoded genome."""
        return self.decode(self.random(1, np.random.default_rng(0))).shape[1]

    def usual_operators(self, cyclic: bool = False) -> tuple[Any, Any]:
        """A GA's crossover and mutation. `cyclic` says that a genome is a closed tour."""
        cls = type(self)  # on the instance, a function would become a method
        return cls.usual_crossover, cls.usual_mutation

    def check(self) -> None:
        reversed_genes = np.flatnonzero(self.bounds[LOW] > self.bounds[HIGH])
        if reversed_genes.size:
            raise InputError(f"low is above high for gene {reversed_genes[0]}")
        if not np.abs(self.bounds).max() <= _LARGEST_BOUND:  # which NaN fails too
            raise InputError("bounds must lie within 1e300 of zero")
        if not self.is_built_in():
            self._try_out()

    def _try_out(self) -> None:
        """Kernels trust the shape and the type of their arrays, so a user's are checked here."""
        name = type(self).__name__
        shape = (2, self.genes)
        genomes = self.random(2, np.random.default_rng(0))
        if np.shape(genomes) != shape or getattr(genomes, "dtype", None) != self.dtype:
            expected = f"{np.dtype(self.dtype)} array of the shape {shape}"
            raise InputError(f"{name}.random(2, generator) should return a {expected}")
        values = self.decode(self.admit(genomes))
        is_numbers = isinstance(values, np.ndarray) and values.dtype.kind in "fiub"
        if not is_numbers or values.ndim != 2 or len(values) != len(genomes):
            raise InputError(f"{name}.decode should return a matrix of numbers, a genome a row")

    def random(self, count: int, generator: np.random.Generator) -> Array:
        """`count` rows of genes, of the space's `dtype`, drawn evenly."""
        return self.from_unit(generator.random((count, self.genes)))

    def examples(self) -> list[Any]:
        """Presented genomes for checks before a run. Between them, they have every option."""
        return list(self.present(self.decode(self.random(1, np.random.default_rng(0)))))

    def near(self, genomes: Array, spread: float, generator: np.random.Generator) -> Array:
        """A random neighbour of each row of genes, for a search that starts from a guess.

        A number moves by about the share `spread` of its range, and a category is drawn afresh
        with that chance.
        """
        fresh = self.random(len(genomes), generator)
        if is_overridden(type(self).random):  # it may keep a rule that the limits do not show
            return fresh
        low, high, nature = self.bounds
        moved = genomes + spread * (high - low) * generator.standard_normal(genomes.shape)
        moved = np.where(nature == WHOLE, np.rint(moved), moved).clip(low, high)
        redrawn = np.where(generator.random(genomes.shape) < spread, fresh, genomes)
        return np.where(nature == CATEGORY, redrawn, moved).astype(self.dtype)

    def from_unit(self, points: Floats) -> Array:
        """Maps the unit cube evenly onto the space."""
        low, high, nature = self.bounds
        is_whole = nature != CONTINUOUS
        # Whole numbers are rounded down, so `high` needs a stretch of its own above it.
        genes = points * (high - low + is_whole)
        genes += low  # in place, since fresh memory for a large population costs more than this
        if is_whole.any():
            np.floor(genes, out=genes, where=is_whole)
        return np.clip(genes, low, high, out=genes).astype(self.dtype, copy=False)

    def decode(self, genomes: Array) -> Array:
        """The values of rows of genes, in a new array.

        Whole numbers are int64, so that users' arithmetic does not overflow.
        """
        return genomes.astype(np.float64 if self.nature == "real" else np.int64)

    @property
    def has_plain_values(self) -> bool:
        """Whether the fitness takes a genome's genes as they are, but for their type."""
        cls = type(self)
        return cls.decode is Space.decode and cls.present is Space.present

    def to_genes(self, values: Floats) -> Floats:
        """The inverse of `decode`, for genomes that a user gives or repairs."""
        return values

    @property
    def needs_snapping(self) -> bool:
        """Whether many genes decode to one value, as whole numbers on a log scale do."""
        return False

    def snap(self, genomes: Array) -> None:
        """Gives equal values equal genes, in place, so that a search sees what it has repeated."""

    def steps_at(self, genome: Array) -> Floats:
        """How far each gene lies from that of its next value, or 0 if it has no steps."""
        return (self.bounds[NATURE] != CONTINUOUS).astype(float)

    def present(self, values: Array) -> Any:
        """Decoded rows as the fitness takes them."""
        return values

    def numbers(self, presented: Any) -> Floats:
        """The inverse of `present`."""
        return np.array(presented, float, ndmin=2)

    def encode(self, presented: Any) -> Array:
        """The genes of users' genomes, which must belong to the space."""
        cls = type(self)
        if is_overridden(cls.decode) and not is_overridden(cls.to_genes):
            raise InputError(f"{cls.__name__} must define to_genes, the inverse of its decode")
        try:
            values = self.numbers(presented)
        except InputError:
            raise
        except (TypeError, ValueError, KeyError, OverflowError) as error:
            raise InputError(f"these are not genomes of the space: {error!r}") from None
        if values.ndim != 2 or values.shape[1] != self.width:
            raise InputError(
                f"expected genomes of {self.width} values, got the shape {values.shape}"
            )
        with np.errstate(all="ignore"):  # the logarithm of a bad value is NaN, which is refused
            return self.admit(self.to_genes(values))

    def admit(self, genes: Array) -> Array:
        """The genes in the space's own type, or an error that names the first one outside it."""
        low, high, nature = self.bounds
        in_range = (genes >= low) & (genes <= high)
        on_grid = (nature == CONTINUOUS) | (genes == np.floor(genes))
        outside = np.argwhere(~(in_range & on_grid))
        if outside.size:
            row, gene = outside[0]
            raise InputError(f"gene {gene} is {genes[row, gene]}, which is outside the space")
        return np.ascontiguousarray(genes, self.dtype)


def is_overridden(method: Callable[..., Any]) -> bool:
    """Whether a user's subclass defines it."""
    return not method.__module__.startswith("islands.")

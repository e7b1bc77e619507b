"""Real and whole numbers between bounds, on a linear or a log scale."""

import numbers
from dataclasses import field
from functools import cached_property
from typing import TYPE_CHECKING, Annotated, Any, Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field

from islands.arrays import Array, Floats, Indices
from islands.catalogue import Count, Given, Number, setting
from islands.errors import InputError
from islands.spaces.base import Space, is_overridden
from islands.spaces.bounds import CONTINUOUS, NATURE, WHOLE, Size, bounds_table, per_gene
from islands.spaces.steps import Steps

PerGene = Number | list[Number]
_RealStep = Annotated[Number, Field(ge=0)]

_LARGEST_WHOLE = 2**52  # genes are floats, which hold any span between such bounds exactly


def looks_like_a_range(values: tuple) -> bool:
    """Whether they are two bare numbers."""
    return len(values) == 2 and all(map(_is_number, values))


def _is_number(value: object) -> bool:
    return isinstance(value, numbers.Real) and not isinstance(value, bool)


class _Interval(Space):
    if TYPE_CHECKING:  # each subclass declares these as fields, in its own order

        @property
        def size(self) -> int: ...

        @property
        def log(self) -> bool | list[bool]: ...

        @property
        def step(self) -> Any: ...

    def __new__(cls, /, *positional: Any, **named: Any) -> Self:
        if looks_like_a_range(positional) and "high" not in named:
            name = cls.__name__
            first, second = positional
            raise InputError(
                f"{name}({first}, {second}) looks like a range, but the first number is the count "
                f"of genes. Write {name}(1, {first}, {second}) for one gene, "
                f"or {name}(size, low, high)."
            )
        return super().__new__(cls)

    @cached_property
    def _value_bounds(self) -> Floats:
        """The table of bounds as the user gave it."""
        raise NotImplementedError

    def _given_steps(self, default: int) -> Floats:
        """A subclass with a `step` and a `decode` of its own applies the step itself."""
        cls = type(self)
        is_redeclared = not cls.fields()["step"].kw_only
        if self.step is None or (is_redeclared and is_overridden(cls.decode)):
            return per_gene("step", default, self.size)
        return per_gene("step", self.step, self.size)

    def _step_sizes(self) -> Floats:
        """The step of each gene, or 0 if it needs no `Steps`."""
        raise NotImplementedError

    @cached_property
    def _is_log(self) -> Array:
        return per_gene("log", self.log, self.size).astype(bool)

    @cached_property
    def _stepped_genes(self) -> Indices:
        return np.flatnonzero(self._step_sizes())

    @cached_property
    def _log_genes(self) -> Indices:
        """The genes that hold the logarithm of their value, with no steps."""
        return np.flatnonzero(self._is_log & (self._step_sizes() == 0))

    @cached_property
    def _steps(self) -> Steps:
        genes = self._stepped_genes
        low, high = self._value_bounds[:NATURE, genes]
        return Steps(low, high, self._step_sizes()[genes], self._is_log[genes])

    @cached_property
    def bounds(self) -> Floats:
        table = self._value_bounds.copy()
        if (table[:NATURE, self._is_log] <= 0).any():
            raise InputError("a log scale needs bounds above 0")
        table[:NATURE, self._log_genes] = np.log(table[:NATURE, self._log_genes])
        if self._stepped_genes.size:
            table[:, self._stepped_genes] = self._steps.bounds()
        return table

    def decode(self, genomes: Array) -> Array:
        values = super().decode(genomes)
        genes = self._log_genes
        if genes.size:
            low, high = self._value_bounds[:NATURE, genes]
            # Rounding may take exp(log(bound)) just past the bound.
            values[:, genes] = np.clip(np.exp(genomes[:, genes]), low, high)
        genes = self._stepped_genes
        if genes.size:
            values[:, genes] = self._steps.decode(genomes[:, genes])
        return values

    @property
    def has_plain_values(self) -> bool:
        is_scaled = self._log_genes.size or self._stepped_genes.size
        return self.is_built_in() and not is_scaled

    def to_genes(self, values: Floats) -> Floats:
        genes = values.copy()
        genes[:, self._log_genes] = np.log(values[:, self._log_genes])
        if self._stepped_genes.size:
            genes[:, self._stepped_genes] = self._steps.to_genes(values[:, self._stepped_genes])
        return genes

    @property
    def needs_snapping(self) -> bool:
        return bool(self._is_log[self._stepped_genes].any())

    def snap(self, genomes: Array) -> None:
        genes = self._stepped_genes
        genomes[:, genes] = self._steps.snapped(genomes[:, genes])

    def steps_at(self, genome: Array) -> Floats:
        steps = super().steps_at(genome)
        genes = self._stepped_genes
        if genes.size:
            steps[genes] = self._steps.stretches(genome[genes])
        return steps


class Real(_Interval, kind="real"):
    """Real numbers.

    Each setting but `size` may be a list, with a value for each gene.

    Attributes:
        size: How many.
        low: The lowest value.
        high: The highest value.
        log: Whether to search on a log scale.
        step: Unless it is 0, the values are low, low + step and so on.
    """

    nature = "real"

    size: Size = 1
    low: Given[PerGene, ArrayLike] = setting(0.0)
    high: Given[PerGene, ArrayLike] = setting(1.0)
    log: Given[bool | list[bool], ArrayLike] = setting(False)
    step: Given[_RealStep | list[_RealStep] | None, ArrayLike] = field(
        default=setting(None), kw_only=True
    )

    @cached_property
    def usual_setup(self) -> str:  # type: ignore[override]  # here it follows from the settings
        return "discrete" if self._stepped_genes.size else "continuous"

    @cached_property
    def _value_bounds(self) -> Floats:
        return bounds_table(self.size, self.low, self.high, CONTINUOUS)

    def _step_sizes(self) -> Floats:
        return self._given_steps(default=0)


class Integer(_Interval, kind="integer"):
    """Whole numbers.

    Each setting but `size` may be a list, with a value for each gene.

    Attributes:
        size: How many.
        low: The lowest value.
        high: The highest value, which is included.
        step: The values are low, low + step and so on.
        log: Whether to search on a log scale.
    """

    nature = "integer"
    usual_setup = "discrete"

    size: Size = 1
    low: Given[int | list[int], ArrayLike] = setting(0)
    high: Given[int | list[int], ArrayLike] = setting(9)
    step: Given[Count | list[Count] | None, ArrayLike] = field(default=setting(None), kw_only=True)
    log: Given[bool | list[bool], ArrayLike] = field(default=setting(False), kw_only=True)

    @cached_property
    def _value_bounds(self) -> Floats:
        table = bounds_table(self.size, self.low, self.high, WHOLE)
        if np.abs(table).max() > _LARGEST_WHOLE:
            raise InputError("bounds must lie within 2**52 of zero")
        return table

    def _step_sizes(self) -> Floats:
        steps = self._given_steps(default=1)
        is_its_own_value = (steps == 1) & ~self._is_log
        return np.where(is_its_own_value, 0, steps)

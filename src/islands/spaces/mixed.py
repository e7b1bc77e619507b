"""A space of named parameters: numbers, choices, bits, permutations and subsets."""

import contextlib
from collections.abc import Collection, Iterable, Iterator, Mapping, Set
from functools import cached_property
from typing import Annotated, Any, NamedTuple

import numpy as np
from pydantic import BeforeValidator, Field

from islands.arrays import Array, Floats, Indices
from islands.catalogue import Given
from islands.errors import InputError
from islands.spaces.base import Space
from islands.spaces.bits import Binary, Coded
from islands.spaces.choice import Choice
from islands.spaces.intervals import Integer, Real, looks_like_a_range
from islands.spaces.options import from_toml
from islands.spaces.permutation import Permutation
from islands.spaces.subset import Subset

_NUMBERS = (Real, Integer, Choice)  # which the same operators can vary together
_ARRANGEMENTS = (Permutation, Subset)  # whose genes cannot be changed one by one
PARAMETER_SPACES: tuple[type[Space], ...] = (*_NUMBERS, Binary, Coded, *_ARRANGEMENTS)


def _list_as_choice(value: object) -> object:
    if isinstance(value, tuple) and looks_like_a_range(value):
        low, high = value
        raise InputError(
            f"({low}, {high}) could be a range or two options. "
            f"Write Real(1, {low}, {high}), Integer(1, {low}, {high}) or [{low}, {high}]."
        )
    if isinstance(value, list | tuple | range | np.ndarray):
        return Choice(value)
    return value


_Parameters = Annotated[
    dict[str, Annotated[Space, BeforeValidator(_list_as_choice)]], Field(min_length=1)
]


class Block(NamedTuple):
    """Genes of a mixed space that one operator varies."""

    name: str | None  # of its parameter; None for the numbers and choices together
    space: Space
    genes: Indices


class _Parameter(NamedTuple):
    """One entry of a mixed space, and its columns. Those of genes and values differ if coded."""

    name: str
    space: Space
    genes: slice
    values: slice

    def own_genes(self, genomes: Array) -> Array:
        """As its own space would hold them."""
        return genomes[:, self.genes].astype(self.space.dtype, copy=False)

    def present(self, values: Array) -> Iterable[Any]:
        """Its value in each row: an option, a number, or an array."""
        own = values[:, self.values]
        if not isinstance(self.space, Real | Coded):
            own = own.astype(np.int64)
        if isinstance(self.space, Choice):
            return [self.space.options[index] for index in own[:, 0]]
        is_one_number = own.shape[1] == 1 and not isinstance(self.space, _ARRANGEMENTS)
        return own[:, 0].tolist() if is_one_number else own

    def numbers(self, genomes: Iterable[Mapping[str, Any]]) -> Floats:
        """The inverse of `present`."""
        own = [genome[self.name] for genome in genomes]
        if isinstance(self.space, Choice):
            own = [self.space.number_of(option) for option in own]
        values = self.space.numbers([_as_row(value) for value in own])
        if values.shape[1:] != (self.space.width,):
            raise InputError(f"expected {self.space.width} value(s), got {own[0]!r:.80}")
        return values


class Mixed(Space, kind="mixed"):
    """Named parameters, which the fitness gets as a dict.

    With a permutation or a subset among them, the space is called composite, and only algorithms
    and operators that keep those valid fit it.

    Attributes:
        parameters: For each name, a list of options or a space that is not mixed.
    """

    parameters: Given[_Parameters, Mapping[str, Any]]

    @cached_property
    def nature(self) -> str:  # type: ignore[override]  # here it follows from the settings
        return "composite" if self._arrangements else "mixed"

    @cached_property
    def usual_setup(self) -> str:  # type: ignore[override]  # as does this
        is_real = all(space.usual_setup == "continuous" for space in self.parameters.values())
        return "continuous" if is_real else "discrete"

    @property
    def title(self) -> str:
        if not self._arrangements:
            return super().title
        first = self._arrangements[0]
        return f"{super().title}, in which '{first.name}' must stay a {first.space.nature}"

    @cached_property
    def bounds(self) -> Floats:
        for name, space in self.parameters.items():
            if not isinstance(space, PARAMETER_SPACES):
                kinds = ", ".join(each.kind for each in PARAMETER_SPACES)
                raise InputError(f"should be one of these spaces: {kinds}", f"parameters.{name}")
            if not space.is_built_in() and space.width != _width_of(space):
                cause = f"its decode should give {_width_of(space)} value(s), like its base class's"
                raise InputError(cause, f"parameters.{name}")
        return np.hstack([space.bounds for space in self.parameters.values()])

    @cached_property
    def _layout(self) -> list[_Parameter]:
        layout = []
        genes = values = slice(0, 0)
        for name, space in self.parameters.items():
            genes = slice(genes.stop, genes.stop + space.genes)
            values = slice(values.stop, values.stop + _width_of(space))
            layout.append(_Parameter(name, space, genes, values))
        return layout

    @cached_property
    def _arrangements(self) -> list[_Parameter]:
        return [each for each in self._layout if isinstance(each.space, _ARRANGEMENTS)]

    def blocks(self, apart: Collection[str] = ()) -> list[Block]:
        """One for the numbers and choices that are not named in `apart`, and one for each other."""
        all_genes = np.arange(self.genes)
        blocks = []
        numbers = []
        for each in self._layout:
            if isinstance(each.space, _NUMBERS) and each.name not in apart:
                numbers.append(each)
            else:
                blocks.append(Block(each.name, each.space, all_genes[each.genes]))
        if numbers:
            space = Mixed({each.name: each.space for each in numbers})
            genes = np.concatenate([all_genes[each.genes] for each in numbers])
            blocks.append(Block(None, space, genes))
        return blocks

    def usual_operators(self, cyclic: bool = False) -> tuple[Any, Any]:
        """A subclass's own choice stands."""
        crossover, mutation = super().usual_operators()
        if all(isinstance(space, _NUMBERS) for space in self.parameters.values()):
            return crossover, mutation
        return (
            "by_block" if crossover is Space.usual_crossover else crossover,
            "by_block" if mutation is Space.usual_mutation else mutation,
        )

    def examples(self) -> list[Any]:
        (first,) = super().examples()
        examples = [first]
        for name, space in self.parameters.items():
            if isinstance(space, Choice):
                examples += [first | {name: option} for option in space.options]
        return examples

    def from_unit(self, points: Floats) -> Array:
        genomes = super().from_unit(points)
        for each in self._arrangements:
            genomes[:, each.genes] = each.space.from_unit(points[:, each.genes])
        return genomes

    def near(self, genomes: Array, spread: float, generator: np.random.Generator) -> Array:
        blocks = [
            each.space.near(each.own_genes(genomes), spread, generator) for each in self._layout
        ]
        return np.hstack(blocks, dtype=self.dtype)

    def decode(self, genomes: Array) -> Array:
        blocks = [each.space.decode(each.own_genes(genomes)) for each in self._layout]
        return np.hstack(blocks, dtype=float)

    def to_genes(self, values: Floats) -> Floats:
        blocks = []
        for each in self._layout:
            with _naming(each):
                blocks.append(each.space.to_genes(values[:, each.values]))
        return np.hstack(blocks, dtype=float)

    def admit(self, genes: Array) -> Array:
        genomes = super().admit(genes).copy()
        for each in self._arrangements:
            with _naming(each):
                genomes[:, each.genes] = each.space.admit(genomes[:, each.genes])
        return genomes

    @property
    def needs_snapping(self) -> bool:
        return any(space.needs_snapping for space in self.parameters.values())

    def snap(self, genomes: Array) -> None:
        for each in self._layout:
            if each.space.needs_snapping:
                each.space.snap(genomes[:, each.genes])

    def steps_at(self, genome: Array) -> Floats:
        return np.concatenate([each.space.steps_at(genome[each.genes]) for each in self._layout])

    def present(self, values: Array) -> list[dict[str, Any]]:
        columns = [each.present(values) for each in self._layout]
        return [dict(zip(self.parameters, row, strict=True)) for row in zip(*columns, strict=True)]

    def numbers(self, presented: Any) -> Floats:
        if not isinstance(presented[0], dict):
            return super().numbers(presented)
        blocks = []
        for each in self._layout:
            with _naming(each):
                blocks.append(each.numbers(presented))
        return np.hstack(blocks)


def _as_row(value: Any) -> Any:
    value = from_toml(value)  # a saved config spells a set or a range
    return value if isinstance(value, Set) else np.atleast_1d(value)


def _width_of(space: Space) -> int:
    """By its built-in class, since a result is read without a user's subclass."""
    return space.size if isinstance(space, Coded) else space.genes


@contextlib.contextmanager
def _naming(parameter: _Parameter) -> Iterator[None]:
    """Puts the parameter's name before any `InputError`."""
    try:
        yield
    except InputError as error:
        raise error.under(parameter.name) from None

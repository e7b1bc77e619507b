"""A crossover and a mutation that vary each block of a mixed space by an operator of its own."""

from collections.abc import Iterator, Mapping
from dataclasses import field
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from islands.arrays import Array, Floats, Indices, Stream
from islands.catalogue import Given, setting
from islands.compiled.random import generator
from islands.errors import InputError, unknown
from islands.operators.base import Crossover, Mutation, Operator, Stage, tiled_bounds
from islands.operators.schedules import Rate, RateForm, rate_at
from islands.search.problem import BaseProblem
from islands.spaces import Mixed, Space
from islands.spaces.mixed import Block


class _BlockProblem(BaseProblem):
    """What the operator of one block takes for the problem."""

    space: Given[Space] = field()  # without it, the base's property would be its default


class _BoundBlock(NamedTuple):
    """A block with its operator, ready to be called."""

    genes: Indices
    dtype: type
    bounds: Floats
    stage: Stage

    def take(self, genomes: Array, rows: Indices) -> Array:
        """A copy of its genes in those rows, as its own space would hold them."""
        return np.ascontiguousarray(genomes[rows[:, None], self.genes], self.dtype)

    def put(self, genomes: Array, rows: Indices, genes: Array) -> None:
        genomes[rows[:, None], self.genes] = genes

    def apply(self, first: Array, second: Array, rng: Stream) -> None:
        self.stage.apply(first, second, self.stage.settings, self.bounds, rng)


class _ByBlock(Operator):
    fits = frozenset({"mixed", "composite"})

    if TYPE_CHECKING:  # each subclass declares these as fields, with its own family's type

        @property
        def parameters(self) -> Mapping[str, Operator] | None: ...

        @property
        def numbers(self) -> Operator | None: ...

    @property
    def scheduled(self) -> bool:
        operators = [self.numbers, *(self.parameters or {}).values()]
        return super().scheduled or any(each.scheduled for each in operators if each)

    def _usual_operator(self, space: Space) -> Operator:
        raise NotImplementedError

    def _operators(self, problem: BaseProblem) -> Iterator[tuple[Block, Any]]:
        """Each block with its operator."""
        space = problem.space
        if not isinstance(space, Mixed):
            raise InputError(f"'{self.kind}' needs a space of named parameters")
        named = self.parameters or {}
        for name in named:
            if name not in space.parameters:
                raise unknown("parameter", name, space.parameters).under("parameters")
        for block in space.blocks(apart=named):
            given = self.numbers if block.name is None else named.get(block.name)
            yield block, given or self._usual_operator(block.space)

    def check_fit(self, problem: BaseProblem) -> None:
        for block, operator in self._operators(problem):
            try:
                operator.check_fit(_BlockProblem(block.space))
            except InputError as error:
                key = "numbers" if block.name is None else f"parameters.{block.name}"
                raise error.under(key) from None


def _bound(block: Block, operator: Operator, generation: int) -> _BoundBlock:
    stage = operator.bind(_BlockProblem(block.space), generation)
    return _BoundBlock(block.genes, block.space.dtype, tiled_bounds(block.space), stage)


class CrossoverByBlock(_ByBlock, Crossover, kind="by_block"):
    """Crosses each block of a mixed space by a crossover of its own, which acts at its own rate.

    Bits, a permutation and a subset are a block each, and all the numbers and choices together are
    one. A block that is left out gets its space's usual operator.

    Attributes:
        parameters: A crossover for each block, by its parameter's name.
        numbers: That for the numbers and choices.
    """

    rate: Given[Rate, RateForm] = field(default=setting(1.0), kw_only=True)
    parameters: Given[dict[str, Crossover] | None, Mapping[str, Any]] = setting(None)
    numbers: Given[Crossover | None] = setting(None)

    def _usual_operator(self, space: Space) -> Operator:
        crossover, _ = space.usual_operators()
        return Crossover.build(crossover)

    def bind(self, problem: BaseProblem, generation: int = 0) -> Stage:
        # The GA applies a crossover's rate, so it knows of this one's but not of the blocks'.
        blocks = [
            (_bound(block, crossover, generation), rate_at(crossover.rate, generation))
            for block, crossover in self._operators(problem)
        ]

        def apply(
            mothers: Array, fathers: Array, settings: Floats, bounds: Floats, rng: Stream
        ) -> None:
            chance = generator(rng)
            for block, rate in blocks:
                rows = np.flatnonzero(chance.random(len(mothers)) < rate)
                own_mothers = block.take(mothers, rows)
                own_fathers = block.take(fathers, rows)
                block.apply(own_mothers, own_fathers, rng)
                block.put(mothers, rows, own_mothers)
                block.put(fathers, rows, own_fathers)

        return Stage(apply)


class MutationByBlock(_ByBlock, Mutation, kind="by_block"):
    """Mutates each block of a mixed space by a mutation of its own, which acts at its own rate.

    Bits, a permutation and a subset are a block each, and all the numbers and choices together are
    one. A block that is left out gets its space's usual operator. Each of n blocks is picked in one
    child in n.

    Attributes:
        parameters: A mutation for each block, by its parameter's name.
        numbers: That for the numbers and choices.
    """

    parameters: Given[dict[str, Mutation] | None, Mapping[str, Any]] = setting(None)
    numbers: Given[Mutation | None] = setting(None)

    def _usual_operator(self, space: Space) -> Operator:
        _, mutation = space.usual_operators()
        return Mutation.build(mutation)

    def bind(self, problem: BaseProblem, generation: int = 0) -> Stage:
        blocks = [_bound(*pair, generation) for pair in self._operators(problem)]
        rate = self._rate_in(generation)
        # If every block changed in every child, a gain in one would be lost to harm in the others.
        share = 1 / len(blocks)

        def apply(
            genomes: Array, scores: Floats, settings: Floats, bounds: Floats, rng: Stream
        ) -> None:
            chance = generator(rng)
            mutants = np.flatnonzero(chance.random(len(genomes)) < rate)
            for block in blocks:
                rows = mutants[chance.random(len(mutants)) < share]
                own_genes = block.take(genomes, rows)
                own_scores = scores[rows]  # which hold a self-adaptive step size
                block.apply(own_genes, own_scores, rng)
                block.put(genomes, rows, own_genes)
                scores[rows] = own_scores

        return Stage(apply)

"""The five families of operators, and the two ways to write one.

A built-in operator has a kernel, `apply`, which changes a whole batch in place. Its numbers reach
it in one vector, `settings`. So a family has one signature, and the GA's compiled loop serves every
combination of operators:

    selection    apply(scores, parents, settings, rng)
    crossover    apply(mothers, fathers, settings, bounds, rng)
    mutation     apply(genomes, scores, settings, bounds, rng)
    replacement  apply(genomes, scores, children, child_scores, settings, rng)

A selection fills `parents` with row numbers, in random order. A replacement may get fewer children
than it asked for. The `bounds` are those of `tiled_bounds`.

A user's operator has a plain NumPy method instead, such as `Mutation.mutate`. Its family wraps that
in an `apply` of the same signature, which hands it copies and checks what it returns.
"""

import inspect
from collections.abc import Callable, Collection, Sequence
from dataclasses import field
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from islands.arrays import Array, Floats, Indices, Stream
from islands.catalogue import Given, Part, setting
from islands.compiled.kernels import helper
from islands.compiled.random import generator
from islands.errors import InputError
from islands.operators.schedules import Rate, RateForm, Schedule, rate_at
from islands.operators.user_arrays import checked_genomes, checked_rows, copy_for_user
from islands.search.problem import BaseProblem
from islands.search.scores import KEY
from islands.spaces import Space
from islands.spaces.bounds import CONTINUOUS, HIGH, LOW, NATURE

# The natures of the spaces that an operator may fit.
NUMBERS = frozenset({"real", "integer", "mixed"})
STRINGS = NUMBERS | {"binary"}
ORDERS = frozenset({"permutation"})
SUBSETS = frozenset({"subset"})
# A composite space is a mixed one that holds a permutation or a subset.
EVERY_NATURE = STRINGS | ORDERS | SUBSETS | {"composite"}

_TILE_GENES = 1024  # long enough to repay a vectorised loop's set-up, and still in the L1 cache
_VECTOR_LANES = 8  # a tile of whole vectors leaves no remainder for a scalar loop

Apply = Callable[..., None]
Improver = Callable[[Array, Stream], None]


class Stage(NamedTuple):
    """An operator that is ready to be called."""

    apply: Apply
    settings: Floats = np.empty(0)


class Operator(Part):
    """What the five families share."""

    fits: ClassVar[Collection[str]] = EVERY_NATURE
    apply: ClassVar[Any] = None  # the kernel, if it has one
    _user_method: ClassVar[Any]  # the family's own stand-in for the method that a user writes

    def settings(self, problem: BaseProblem, generation: int) -> Sequence[float]:
        """The numbers that its kernel reads."""
        return ()

    def bind(self, problem: BaseProblem, generation: int = 0) -> Stage:
        """Prepares it for a problem, and for the generation if a rate follows a schedule."""
        if self.apply is None or self._has_user_method():  # which overrides an inherited kernel
            self._check_user_method()
            return Stage(self._wrapped_method(problem, generation))
        return Stage(self.apply, np.array(self.settings(problem, generation), float))

    def check_fit(self, problem: BaseProblem) -> None:
        """Raises `InputError` if it cannot work on this problem."""
        nature = problem.space.nature
        if nature not in self.fits:
            fitting = sorted(kind for kind, part in self.kinds.items() if nature in part.fits)
            name = self.kind if self.is_built_in() else type(self).__name__
            raise InputError(
                f"'{name}' does not fit {problem.space.title}. These do: {', '.join(fitting)}."
            )
        self.bind(problem)

    @property
    def scheduled(self) -> bool:
        """Whether it must be bound anew in each generation."""
        return any(isinstance(getattr(self, name), Schedule) for name in self.fields())

    @property
    def _title(self) -> str:
        """How a message about its output names it."""
        return f"the {self.family} {type(self).__name__}"

    def _has_user_method(self) -> bool:
        stand_in = type(self)._user_method
        return getattr(type(self), stand_in.__name__) is not stand_in

    def _wrapped_method(self, problem: BaseProblem, generation: int) -> Apply:
        """The user's method, as an `apply` with the family's signature."""
        raise NotImplementedError

    def _check_user_method(self) -> None:
        """Refuses a method that is missing, misspelt or has the wrong number of parameters."""
        stand_in = type(self)._user_method
        parameters = list(inspect.signature(stand_in).parameters)
        wanted = f"{stand_in.__name__}({', '.join(parameters)})"
        error = InputError(f"{type(self).__name__} needs the method {wanted}")
        if not self._has_user_method():
            raise error
        try:
            inspect.signature(getattr(self, stand_in.__name__)).bind(*parameters[1:])
        except TypeError:
            raise error from None


class Selection(Operator, family="selection"):
    """Picks the parents. For one of your own, subclass it and write `select`."""

    def select(self, keys: Floats, count: int, rng: np.random.Generator) -> ArrayLike:
        """Returns `count` row numbers, which may repeat. They are shuffled and then paired.

        Args:
            keys: One for each member. Lower is better, whatever the direction or violation.
            count: How many parents are needed.
            rng: The only source of randomness that keeps a run reproducible.
        """
        raise NotImplementedError

    _user_method = select

    def _wrapped_method(self, problem: BaseProblem, generation: int) -> Apply:
        def apply(scores: Floats, parents: Indices, settings: Floats, rng: Stream) -> None:
            shuffler = generator(rng)
            rows = self.select(scores[:, KEY].copy(), len(parents), generator(rng))
            rows = checked_rows(rows, len(parents), len(scores), self._title)
            parents[:] = shuffler.permutation(rows)

        return apply


class Crossover(Operator, family="crossover"):
    """Mixes the genes of two parents. For one of your own, subclass it and write `cross`.

    Attributes:
        rate: The share of the pairs that cross, or a schedule.
    """

    # By keyword only, so that a subclass's own settings come first and may lack a default.
    rate: Given[Rate, RateForm] = field(default=setting(0.9), kw_only=True)

    def cross(
        self, mothers: Array, fathers: Array, space: Space, rng: np.random.Generator
    ) -> tuple[ArrayLike, ArrayLike]:
        """Returns two matrices of children, each shaped like `mothers`. Write this in a subclass.

        Args:
            mothers: A copy of the genes of the pairs that cross, with a genome in each row.
            fathers: Their mates, row for row.
            space: The space in which the children must lie.
            rng: The only source of randomness that keeps a run reproducible.
        """
        raise NotImplementedError

    _user_method = cross

    def _wrapped_method(self, problem: BaseProblem, generation: int) -> Apply:
        space = problem.space

        def apply(
            mothers: Array, fathers: Array, settings: Floats, bounds: Floats, rng: Stream
        ) -> None:
            if not len(mothers):
                return
            parents = copy_for_user(mothers), copy_for_user(fathers)
            children = self.cross(*parents, space, generator(rng))
            shape = (2, *mothers.shape)
            mothers[:], fathers[:] = checked_genomes(children, shape, space, self._title)

        return apply


class Mutation(Operator, family="mutation"):
    """Changes some genes of a child. For one of your own, subclass it and write `mutate`.

    Attributes:
        rate: The share of the children that mutate, or a schedule.
    """

    rate: Given[Rate, RateForm] = field(default=setting(1.0), kw_only=True)

    def mutate(self, genomes: Array, space: Space, rng: np.random.Generator) -> ArrayLike:
        """Returns the changed genomes, in the same shape. Write this in a subclass.

        Args:
            genomes: A copy of the genes of the children that mutate, with a genome in each row.
            space: The space in which they must stay.
            rng: The only source of randomness that keeps a run reproducible.
        """
        raise NotImplementedError

    _user_method = mutate

    def _rate_in(self, generation: int) -> float:
        return rate_at(self.rate, generation)

    def _wrapped_method(self, problem: BaseProblem, generation: int) -> Apply:
        space = problem.space
        rate = self._rate_in(generation)

        def apply(
            genomes: Array, scores: Floats, settings: Floats, bounds: Floats, rng: Stream
        ) -> None:
            is_chosen = generator(rng).random(len(genomes)) < rate
            chosen = genomes[is_chosen]
            if len(chosen):
                mutated = self.mutate(copy_for_user(chosen), space, generator(rng))
                genomes[is_chosen] = checked_genomes(mutated, chosen.shape, space, self._title)

        return apply


class Replacement(Operator, family="replacement"):
    """Picks the next population. For one of your own, subclass it and write `survivors`."""

    def survivors(self, keys: Floats, count: int, rng: np.random.Generator) -> ArrayLike:
        """Returns the `count` row numbers that make up the next population.

        Args:
            keys: Those of the `count` members, then those of the children. Lower is better.
            count: The size of the population.
            rng: The only source of randomness that keeps a run reproducible.
        """
        raise NotImplementedError

    _user_method = survivors

    def brood(self, population: int) -> int:
        """How many children one step breeds."""
        return population

    def steps(self, population: int) -> int:
        """How many steps make a generation."""
        return 1

    def _wrapped_method(self, problem: BaseProblem, generation: int) -> Apply:
        def apply(
            genomes: Array,
            scores: Floats,
            children: Array,
            child_scores: Floats,
            settings: Floats,
            rng: Stream,
        ) -> None:
            all_scores = np.concatenate([scores, child_scores])
            rows = self.survivors(all_scores[:, KEY].copy(), len(genomes), generator(rng))
            rows = checked_rows(rows, len(genomes), len(all_scores), self._title)
            genomes[:] = np.concatenate([genomes, children])[rows]
            scores[:] = all_scores[rows]

        return apply


class LocalSearch(Operator, family="local_search"):
    """Improves new genomes before they are evaluated. For one of your own, write `improve`."""

    def improve(self, genomes: Array, space: Space, rng: np.random.Generator) -> ArrayLike:
        """Returns the improved genomes, in the same shape.

        Args:
            genomes: A copy of the genes of the first members or of children, a genome in each row.
            space: The space in which they must stay.
            rng: The only source of randomness that keeps a run reproducible.
        """
        raise NotImplementedError

    _user_method = improve

    def improver(self, problem: BaseProblem) -> Improver:
        """A function of `(genomes, rng)` that works in place. A built-in search overrides this."""
        self._check_user_method()
        return self._wrapped_method(problem, generation=0)

    def bind(self, problem: BaseProblem, generation: int = 0) -> Stage:
        return Stage(self.improver(problem))

    def _wrapped_method(self, problem: BaseProblem, generation: int) -> Apply:
        space = problem.space

        def apply(genomes: Array, rng: Stream) -> None:
            improved = self.improve(copy_for_user(genomes), space, generator(rng))
            genomes[:] = checked_genomes(improved, genomes.shape, space, self._title)

        return apply


def tiled_bounds(space: Space) -> Floats:
    """The bounds of several genomes side by side, so that a loop over short genomes vectorises."""
    genomes = _TILE_GENES // space.genes // _VECTOR_LANES * _VECTOR_LANES
    return np.tile(space.bounds, max(1, genomes))


@helper
def clip(value: float, bounds: Floats, gene: int) -> float:
    """Into the gene's range. NaN becomes the lower bound."""
    low, high = bounds[LOW, gene], bounds[HIGH, gene]
    value = value if value > low else low
    return value if value < high else high


@helper
def confine(value: float, bounds: Floats, gene: int) -> float:
    """The nearest value that the gene can take."""
    value = clip(value, bounds, gene)
    return value if bounds[NATURE, gene] == CONTINUOUS else np.rint(value)

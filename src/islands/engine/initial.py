"""Where the first populations come from."""

import numbers
from functools import cached_property
from typing import Annotated, Any, NamedTuple

import numpy as np
from numpy.random import Generator
from pydantic import Field

from islands.arrays import Array, Floats
from islands.catalogue import File, Number, Part, Probability
from islands.errors import InputError
from islands.search.batch import IS_GUESSED, SPREADS
from islands.search.state import State
from islands.spaces import Space
from islands.spaces.options import genome_to_toml
from islands.storage.reader import open_run

USUAL_SPREAD = 0.03
# A guess may be a trap, so one in this many members ignores it, and one in this many islands.
_EXPLORING_MEMBERS = 8
_EXPLORING_ISLANDS = 4
_WIDENING = 1.2


def centred_members(count: int) -> int:
    """How many of a first population may come from guesses or earlier evaluations."""
    return count - count // _EXPLORING_MEMBERS


class Turn(NamedTuple):
    """An island's `place` among the `islands` that start in the same way."""

    place: int
    islands: int


class FirstPopulation(NamedTuple):
    genomes: Array
    given: int = 0  # the first rows, which are the user's own
    spreads: Floats | None = None  # see `Batch.spread`; infinite for a row that is not centred
    is_guessed: bool = False

    def notes(self) -> State:
        """For its batch."""
        if self.spreads is None:
            return {}
        return {SPREADS: self.spreads, IS_GUESSED: np.array(self.is_guessed)}


class Initial(Part, family="initial"):
    @classmethod
    def identify(cls, kind: Any, table: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
        if isinstance(kind, numbers.Real | list | np.ndarray):
            raise InputError("should name a kind. For a genome to start from, give { guess = ... }")
        if "guess" in table and "members" not in table:
            table["members"] = [table.pop("guess")]
        return super().identify(kind, table)

    def genomes(self, space: Space, count: int, island: int, rng: Generator) -> Array:
        raise NotImplementedError

    def first_population(
        self, space: Space, count: int, island: int, rng: Generator, turn: Turn
    ) -> FirstPopulation:
        return FirstPopulation(self.genomes(space, count, island, rng))


class RandomStart(Initial, kind="random"):
    """Uniform over the space."""

    def genomes(self, space: Space, count: int, island: int, rng: Generator) -> Array:
        return space.random(count, rng)


class Central(Initial, kind="central"):
    """Uniform over the middle of each range, which is nearest to an unknown optimum.

    Attributes:
        share: How much of the range that is.
    """

    share: Probability = 0.1

    def genomes(self, space: Space, count: int, island: int, rng: Generator) -> Array:
        points = 0.5 + self.share * (rng.random((count, space.genes)) - 0.5)
        return np.ascontiguousarray(space.from_unit(points))


class LatinHypercube(Initial, kind="latin_hypercube"):
    """On each island, every gene has one member in each of as many equal slices of its range."""

    def genomes(self, space: Space, count: int, island: int, rng: Generator) -> Array:
        slices = rng.permuted(np.tile(np.arange(count)[:, None], space.genes), axis=0)
        points = (slices + rng.random(slices.shape)) / count
        return np.ascontiguousarray(space.from_unit(points))


class Sobol(Initial, kind="sobol"):
    """A scrambled Sobol sequence, which is most even if the population is a power of 2."""

    def genomes(self, space: Space, count: int, island: int, rng: Generator) -> Array:
        from scipy.stats import qmc

        sequence = qmc.Sobol(space.genes, rng=rng.integers(2**63))
        return space.from_unit(sequence.random_base2((count - 1).bit_length())[:count])


class Halton(Initial, kind="halton"):
    """A scrambled Halton sequence, which is even at any size, but best with few genes."""

    def genomes(self, space: Space, count: int, island: int, rng: Generator) -> Array:
        from scipy.stats import qmc

        points = qmc.Halton(space.genes, rng=rng.integers(2**63)).random(count)
        return np.ascontiguousarray(space.from_unit(points))


class Constant(Initial, kind="constant"):
    """Every member is the same.

    Attributes:
        value: One number for all genes, or a whole genome.
    """

    value: Number | list[Number] = 0.0

    def genomes(self, space: Space, count: int, island: int, rng: Generator) -> Array:
        genome = self.value if isinstance(self.value, list) else [self.value] * space.width
        return space.encode([genome]).repeat(count, axis=0)


class Given(Initial, kind="given", implied_by="members"):
    """Guesses, on which the search centres. `{ guess = ... }` is short for one.

    Attributes:
        members: The guesses, which join one island. If they fill a population, they are all of it
            on every island.
        spread: How near to them most first members lie, as a share of each range. If 0, none do.
        others: How an eighth of the members and a quarter of the islands start.
    """

    members: Annotated[list[Any], Field(min_length=1)]
    spread: Probability = USUAL_SPREAD
    others: Initial = RandomStart()

    def genomes(self, space: Space, count: int, island: int, rng: Generator) -> Array:
        return self.first_population(space, count, island, rng, Turn(0, 1)).genomes

    def first_population(
        self, space: Space, count: int, island: int, rng: Generator, turn: Turn
    ) -> FirstPopulation:
        if len(self.members) > count and turn.place == 0:
            raise InputError(f"{len(self.members)} genomes do not fit in a population of {count}")
        guesses = space.encode(self.members)
        if len(guesses) == count:
            return FirstPopulation(guesses, given=count)

        if turn.place >= turn.islands - turn.islands // _EXPLORING_ISLANDS:
            return self.others.first_population(space, count, island, rng, turn)

        own = guesses if turn.place == 0 else guesses[:0]  # so that each is evaluated once
        wanted = max(centred_members(count) - len(own), 0) if self.spread else 0
        centred = np.concatenate([own, _neighbours(space, guesses, wanted, self.spread, rng)])
        others = self.others.genomes(space, count - len(centred), island, rng)
        spreads = np.full(count, np.inf)
        spreads[: len(centred)] = self.spread or np.inf
        genomes = np.concatenate([centred, others])
        return FirstPopulation(genomes, len(own), spreads, is_guessed=self.spread > 0)

    def to_config(self) -> dict[str, Any]:
        return super().to_config() | {"members": [genome_to_toml(each) for each in self.members]}


def _neighbours(space: Space, guesses: Array, count: int, spread: float, rng: Generator) -> Array:
    """Up to `count` new genomes near the guesses. Where genes take few values, it looks further."""
    taken = {values.tobytes() for values in space.decode(guesses)}
    found = guesses[:0]
    while len(found) < count and spread <= 1:
        centres = guesses[np.arange(len(found), count) % len(guesses)]
        drawn = space.near(centres, spread, rng)
        rows = {values.tobytes(): row for row, values in enumerate(space.decode(drawn))}
        new_rows = [row for key, row in rows.items() if key not in taken]
        found = np.concatenate([found, drawn[new_rows]])
        taken |= rows.keys()
        spread *= _WIDENING
    return found


class EarlierRun(Initial, kind="file"):
    """The final populations of an earlier run, island by island, with its best on island 0.

    They are evaluated again, so the problem may differ. The worst are dropped, or random members
    added, to fit.

    Attributes:
        path: That run's file.
    """

    path: File

    @cached_property
    def _earlier(self) -> tuple[Array, Array, Array]:
        run = open_run(self.path)
        if "population/genome" not in run or not run.shape("population/genome")[0]:
            raise InputError(f"{self.path} holds no population yet")
        return run["population/island"], run["population/genome"], run["best/genome"]

    def genomes(self, space: Space, count: int, island: int, rng: Generator) -> Array:
        homes, genomes, best = self._earlier
        chosen = genomes[homes == island % (homes.max() + 1)]
        if island == 0 and not (chosen == best).all(axis=1).any():
            chosen = np.vstack([best, chosen])
        kept = space.encode(chosen[:count])
        return np.concatenate([kept, space.random(count - len(kept), rng)])

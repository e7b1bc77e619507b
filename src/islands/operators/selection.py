"""Selections: which members become parents."""

from collections.abc import Sequence
from typing import Annotated

import numpy as np
from pydantic import Field

from islands.arrays import Floats, Indices, Stream
from islands.catalogue import Count
from islands.compiled.kernels import kernel
from islands.compiled.random import below, fill_below, other_than, shuffle, uniform
from islands.compiled.rows import split_lowest
from islands.operators.base import Selection
from islands.search.problem import BaseProblem
from islands.search.scores import INFEASIBLE, KEY


class Tournament(Selection, kind="tournament"):
    """The best of some members drawn with replacement. Ties fall at random.

    Attributes:
        size: How many are drawn.
    """

    size: Count = 2

    def settings(self, problem: BaseProblem, generation: int) -> Sequence[float]:
        return (self.size,)

    @staticmethod
    @kernel
    def apply(scores: Floats, parents: Indices, settings: Floats, rng: Stream) -> None:
        """Plays all the tournaments side by side, a round at a time."""
        size = int(settings[0])
        rivals = np.empty(parents.size, np.int64)
        fill_below(parents, len(scores), rng)
        for _ in range(size - 1):
            fill_below(rivals, len(scores), rng)
            for k in range(parents.size):
                holder = parents[k]
                rival = rivals[k]
                rival_wins = scores[np.uint64(rival), KEY] < scores[np.uint64(holder), KEY]
                parents[k] = holder + (rival - holder) * rival_wins  # a branch would be a coin toss


class RandomSelection(Tournament, kind="random"):
    """Any member, whatever its fitness: a tournament of one."""

    size: Annotated[int, Field(ge=1, le=1)] = 1


class Roulette(Selection, kind="roulette"):
    """In proportion to fitness: f / sum(f) when maximising values that are not negative.

    Otherwise in proportion to the lead over the worst, plus the range over the population size.
    Infeasible and failed members are drawn only if there is no other.
    """

    @staticmethod
    @kernel
    def apply(scores: Floats, parents: Indices, settings: Floats, rng: Stream) -> None:
        _spin(_fitness_shares(scores), parents, rng)


class UniversalSampling(Selection, kind="sus"):
    """Stochastic universal sampling: the roulette's shares, drawn with evenly spaced pointers."""

    @staticmethod
    @kernel
    def apply(scores: Floats, parents: Indices, settings: Floats, rng: Stream) -> None:
        shares = _fitness_shares(scores)
        spacing = shares.sum() / parents.size
        offset = uniform(rng)
        member = 0
        reached = shares[0]  # the sum of the shares up to that member's
        for k in range(parents.size):
            pointer = (k + offset) * spacing
            while reached <= pointer and member < shares.size - 1:
                member += 1
                reached += shares[member]
            parents[k] = member
        shuffle(parents, rng)


class Rank(Selection, kind="rank"):
    """Linear ranking. Equals share a rank.

    Attributes:
        pressure: How many times as often the best is drawn as the median, from 1 to 2.
    """

    pressure: Annotated[float, Field(ge=1, le=2)] = 2.0

    def settings(self, problem: BaseProblem, generation: int) -> Sequence[float]:
        return (self.pressure,)

    @staticmethod
    @kernel
    def apply(scores: Floats, parents: Indices, settings: Floats, rng: Stream) -> None:
        """A duel of two members, which the better wins by this chance, gives just those odds."""
        better_wins = settings[0] / 2
        for k in range(parents.size):
            first = below(len(scores), rng)
            second = other_than(first, len(scores), rng)
            is_first_better = scores[np.uint64(first), KEY] < scores[np.uint64(second), KEY]
            first_wins = is_first_better == (uniform(rng) < better_wins)
            parents[k] = second + (first - second) * first_wins


class Truncation(Selection, kind="truncation"):
    """The best members, who take equal turns.

    Attributes:
        share: Their part of the population.
    """

    share: Annotated[float, Field(gt=0, le=1)] = 0.5

    def settings(self, problem: BaseProblem, generation: int) -> Sequence[float]:
        return (self.share,)

    @staticmethod
    @kernel
    def apply(scores: Floats, parents: Indices, settings: Floats, rng: Stream) -> None:
        share = settings[0]
        count = max(1, int(share * len(scores) + 0.5))
        winners = split_lowest(scores[:, KEY].copy(), count)[:count]
        shuffle(winners, rng)
        for k in range(parents.size):
            parents[k] = winners[k % count]
        shuffle(parents, rng)


@kernel
def _fitness_shares(scores: Floats) -> Floats:
    """Each member's part of the roulette wheel, in no particular unit."""
    keys = scores[:, KEY]
    best = np.inf
    for key in keys:
        best = min(best, key)
    limit = INFEASIBLE if best < INFEASIBLE else np.inf  # keys from here on get no share
    worst = -np.inf
    for key in keys:
        worst = max(worst, key) if key < limit else worst

    shares = np.empty(keys.size)
    for i in range(keys.size):
        if best == worst or not np.isfinite(worst - best):
            shares[i] = keys[i] == best
        elif keys[i] >= limit:
            shares[i] = 0.0
        elif worst <= 0:  # the key of a maximised fitness is its negative
            shares[i] = keys[i] / best
        else:
            shares[i] = (worst - keys[i]) / (worst - best) + 1 / keys.size
    return shares


@kernel
def _spin(shares: Floats, parents: Indices, rng: Stream) -> None:
    """Draws each parent in proportion to `shares`, which it overwrites with their running sum."""
    for i in range(1, shares.size):
        shares[i] += shares[i - 1]
    for k in range(parents.size):
        pointer = uniform(rng) * shares[-1]
        start, length = 0, shares.size
        while length > 1:  # a binary search with no branch to mispredict
            half = length // 2
            start += half * (shares[start + half - 1] <= pointer)
            length -= half
        parents[k] = start

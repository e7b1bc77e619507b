"""Replacements: which of the members and their children make up the next population."""

import numpy as np

from islands.arrays import Array, Floats, Stream
from islands.catalogue import Count, Whole
from islands.compiled.kernels import helper, kernel
from islands.compiled.rows import copy_row, split_lowest
from islands.errors import InputError
from islands.operators.base import Replacement
from islands.search.scores import KEY


@helper
def _take_place(
    genomes: Array, scores: Floats, slot: int, children: Array, child_scores: Floats, child: int
) -> None:
    copy_row(children, child, genomes, slot)
    copy_row(child_scores, child, scores, slot)


@kernel
def keep_lowest(
    keys: Floats, genomes: Array, scores: Floats, children: Array, child_scores: Floats
) -> None:
    """Keeps those with the lowest `keys`, which list the children first and then the members.

    Members that survive stay in their rows, so only the children that enter are copied.
    """
    order = split_lowest(keys, len(genomes))
    # The survivors begin with the children that enter, and the rest with the members that leave.
    for k in range(min(len(genomes), len(children))):
        child = order[k]
        if child >= len(children):
            break
        slot = order[len(genomes) + k] - len(children)
        _take_place(genomes, scores, slot, children, child_scores, child)


class Plus(Replacement, kind="plus"):
    """The best of parents and children; a child wins a tie.

    Attributes:
        children: Those of a generation. By default one for each member.
    """

    children: Count | None = None

    def brood(self, population: int) -> int:
        return self.children or population

    @staticmethod
    @kernel
    def apply(
        genomes: Array,
        scores: Floats,
        children: Array,
        child_scores: Floats,
        settings: Floats,
        rng: Stream,
    ) -> None:
        keys = np.empty(len(children) + len(genomes))
        for k in range(len(children)):
            keys[k] = child_scores[k, KEY]
        for k in range(len(genomes)):
            keys[len(children) + k] = scores[k, KEY]
        keep_lowest(keys, genomes, scores, children, child_scores)


@kernel
def _children_first(
    genomes: Array,
    scores: Floats,
    children: Array,
    child_scores: Floats,
    settings: Floats,
    rng: Stream,
) -> None:
    """The best children enter, and the best parents keep the places that they leave."""
    entering = min(len(children), len(genomes))
    newcomers = split_lowest(child_scores[:, KEY].copy(), entering)
    staying = len(genomes) - entering
    slots = split_lowest(scores[:, KEY].copy(), staying)[staying:]
    for k in range(entering):
        _take_place(genomes, scores, slots[k], children, child_scores, newcomers[k])


class Generational(Replacement, kind="generational"):
    """Children replace all but the best parents.

    Attributes:
        elites: How many parents stay.
    """

    elites: Whole = 1
    apply = staticmethod(_children_first)

    def brood(self, population: int) -> int:
        if self.elites >= population:
            cause = f"{self.elites} elites leave no room in a population of {population}"
            raise InputError(cause, "elites")
        return population - self.elites


class Comma(Replacement, kind="comma"):
    """The best children become the population.

    Attributes:
        children: Those of each member.
    """

    children: Count = 7
    apply = staticmethod(_children_first)

    def brood(self, population: int) -> int:
        return population * self.children


class SteadyState(Replacement, kind="steady_state"):
    """Two children a step, each replacing the weakest if it is fitter.

    A generation is population / 2 steps.
    """

    def brood(self, population: int) -> int:
        return 2

    def steps(self, population: int) -> int:
        return (population + 1) // 2

    @staticmethod
    @kernel
    def apply(
        genomes: Array,
        scores: Floats,
        children: Array,
        child_scores: Floats,
        settings: Floats,
        rng: Stream,
    ) -> None:
        for child in range(len(children)):
            weakest, weakest_key = 0, scores[0, KEY]
            for member in range(1, len(scores)):
                if scores[member, KEY] > weakest_key:
                    weakest, weakest_key = member, scores[member, KEY]
            if child_scores[child, KEY] < weakest_key:
                _take_place(genomes, scores, weakest, children, child_scores, child)

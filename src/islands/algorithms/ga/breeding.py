"""The three parts of a step of the GA, and the loop that fuses them with the fitness.

They are written once, and run as Python or compiled: see compiling.py.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from islands.algorithms.ga.duplicates import reject_duplicates
from islands.arrays import Array, Floats, Indices, Stream
from islands.compiled.kernels import either_way, kernel
from islands.compiled.random import uniform
from islands.compiled.rows import copy_row, same_row
from islands.search.diversity import Diversity
from islands.search.scores import KEY, VIOLATION
from islands.search.statistics import summarise
from islands.search.tally import Fitness, Tally, evaluate_rows

Apply = Callable[..., None]  # an operator; operators/base.py gives each family's arguments


class Offspring(NamedTuple):
    """The arrays of one step, with an even number of rows. Row k mates with row k + half."""

    parents: Indices
    genomes: Array
    scores: Floats
    unscored: Indices


class StepSettings(NamedTuple):
    """The GA's settings as kernels read them. The first four are the operators' own."""

    selection: Floats
    crossover: Floats
    mutation: Floats
    replacement: Floats
    bounds: Floats
    crossover_rate: float
    children: int
    steps: int
    unique: bool
    noisy: bool


class Step(NamedTuple):
    """`breed` and `survive`, with their stages filled in."""

    breed: Callable[..., None]
    survive: Callable[..., None]


@either_way
def breed(
    select: Apply,
    cross: Apply,
    mutate: Apply,
    settings: StepSettings,
    genomes: Array,
    scores: Floats,
    offspring: Offspring,
    stream: Stream,
) -> None:
    """Fills `offspring` from the population."""
    select(scores, offspring.parents, settings.selection, stream)
    pairs = _copy_parents(genomes, scores, offspring, settings.crossover_rate, stream)

    half = len(offspring.parents) // 2
    mothers = offspring.genomes[:pairs]
    fathers = offspring.genomes[half : half + pairs]
    cross(mothers, fathers, settings.crossover, settings.bounds, stream)

    children = offspring.genomes[: settings.children]
    child_scores = offspring.scores[: settings.children]
    mutate(children, child_scores, settings.mutation, settings.bounds, stream)


@either_way
def screen(settings: StepSettings, genomes: Array, scores: Floats, offspring: Offspring) -> int:
    """Lists the children that need an evaluation, and returns their number."""
    if settings.unique:
        count = settings.children
        reject_duplicates(scores, offspring.genomes[:count], offspring.scores[:count])
    return _list_changed(genomes, scores, offspring, settings.children, settings.noisy)


@either_way
def survive(
    replace: Apply,
    settings: StepSettings,
    genomes: Array,
    scores: Floats,
    children: Array,
    child_scores: Floats,
    stream: Stream,
) -> None:
    """Lets scored children into the population."""
    count = _drop_rejected(children, child_scores)
    replace(genomes, scores, children[:count], child_scores[:count], settings.replacement, stream)


def evolve(
    select: Apply,
    cross: Apply,
    mutate: Apply,
    replace: Apply,
    fitness: Fitness,
    diversity: Diversity,
    settings: StepSettings,
    genomes: Array,
    scores: Floats,
    offspring: Offspring,
    stream: Stream,
    data: Any,
    tally: Tally,
    history: Floats,
) -> None:
    """Runs a generation for each row of `history`, with no Python between them."""
    children = offspring.genomes[: settings.children]
    child_scores = offspring.scores[: settings.children]
    for generation in range(len(history)):
        for _ in range(settings.steps):
            breed(select, cross, mutate, settings, genomes, scores, offspring, stream)
            count = screen(settings, genomes, scores, offspring)
            evaluate_rows(fitness, data, children, child_scores, offspring.unscored[:count], tally)
            survive(replace, settings, genomes, scores, children, child_scores, stream)
        summarise(scores, diversity(genomes, settings.bounds), tally, history[generation])


@kernel(borrows=True)
def _copy_parents(
    genomes: Array, scores: Floats, offspring: Offspring, rate: float, stream: Stream
) -> int:
    """Returns how many pairs are to cross. They are in random order, so the first ones do."""
    parents, children, child_scores, _ = offspring
    for k in range(parents.size):
        copy_row(genomes, parents[k], children, k)
        for column in range(scores.shape[1]):
            child_scores[k, column] = scores[np.uint64(parents[k]), column]
    pairs = 0
    for _pair in range(parents.size // 2):
        pairs += uniform(stream) < rate
    return pairs


@kernel(borrows=True)
def _list_changed(
    genomes: Array, scores: Floats, offspring: Offspring, child_count: int, noisy: bool
) -> int:
    """Lists the children to evaluate. One that equals a parent takes its scores instead."""
    parents, children, child_scores, unscored = offspring
    half = parents.size // 2
    count = 0
    for k in range(child_count):
        if np.isnan(child_scores[k, KEY]):
            continue
        if not noisy:
            if same_row(children, k, genomes, parents[k]):
                continue
            mate = parents[k - half if k >= half else k + half]
            if same_row(children, k, genomes, mate):
                copy_row(scores, mate, child_scores, k)
                continue
        child_scores[k, VIOLATION] = 0.0
        unscored[count] = k
        count += 1
    return count


@kernel(borrows=True)
def _drop_rejected(children: Array, scores: Floats) -> int:
    """Moves the children that may enter the population to the front, and counts them."""
    count = len(children)
    for k in range(len(children) - 1, -1, -1):
        if np.isnan(scores[k, KEY]):
            count -= 1
            copy_row(children, count, children, k)
            copy_row(scores, count, scores, k)
    return count

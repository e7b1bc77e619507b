"""Compiles the functions of breeding.py around stages that are kernels.

Stages are passed as pointers, so each function compiles once for all combinations of operators.
What is returned checks no types, since that would take as long as a small generation.
"""

from collections.abc import Callable
from functools import cache, partial
from typing import Any, NamedTuple

import numba

from islands.algorithms.ga.breeding import Apply, Step, breed, evolve, survive
from islands.compiled.kernels import (
    Kernel,
    Pointer,
    compile_ahead,
    compile_for_types,
    kernel,
    pointer_type,
)

_breed = kernel(breed, borrows=True)
_survive = kernel(survive, borrows=True)
_evolve = kernel(evolve, borrows=True)

_NUMBERS = numba.float64[::1]  # an operator's settings
_MATRIX = numba.float64[:, ::1]  # bounds or history
_ROWS = numba.int64[::1]


class Stages(NamedTuple):
    select: Apply
    cross: Apply
    mutate: Apply
    replace: Apply


class StepTypes(NamedTuple):
    """Numba's types of the arguments that `breed` takes after its stages."""

    settings: Any
    genomes: Any
    scores: Any
    offspring: Any
    stream: Any


def plain_step(stages: Stages) -> Step:
    """Calls the stages one by one from Python, so they may be any functions."""
    select, cross, mutate, replace = stages
    return Step(partial(breed, select, cross, mutate), partial(survive, replace))


class _Stage(NamedTuple):
    """A kernel that another calls by pointer."""

    function: Kernel
    arguments: tuple
    returned: Any = numba.none


class _Frame(NamedTuple):
    """A kernel whose first arguments are its stages."""

    function: Kernel
    stages: list[_Stage]
    other_types: tuple

    def compiled(self) -> Callable[..., Any]:
        pointers = [pointer_type(stage.returned, stage.arguments) for stage in self.stages]
        return compile_for_types(self.function, (*pointers, *self.other_types))


@cache
def compiled_step(stages: Stages, types: StepTypes) -> Step:
    settings, genomes, scores, _, stream = types
    select, cross, mutate, replace = _typed(stages, types)
    breeding = _Frame(_breed, [select, cross, mutate], types)
    surviving = _Frame(_survive, [replace], (settings, genomes, scores, genomes, scores, stream))
    return Step(_filled(breeding), _filled(surviving))


@cache
def compiled_loop(
    stages: Stages, types: StepTypes, fitness: Kernel, data: Any, diversity: Kernel, tally: Any
) -> Callable[..., None]:
    """`evolve` with its six stages filled in. `data` and `tally` are Numba's types of those."""
    typed = [
        *_typed(stages, types),
        _Stage(fitness, (data, types.genomes, _ROWS, types.scores)),
        _Stage(diversity, (types.genomes, _MATRIX), numba.float64),
    ]
    return _filled(_Frame(_evolve, typed, (*types, data, tally, _MATRIX)))


def _typed(stages: Stages, types: StepTypes) -> list[_Stage]:
    _, genomes, scores, _, stream = types
    return [
        _Stage(stages.select, (scores, _ROWS, _NUMBERS, stream)),
        _Stage(stages.cross, (genomes, genomes, _NUMBERS, _MATRIX, stream)),
        _Stage(stages.mutate, (genomes, scores, _NUMBERS, _MATRIX, stream)),
        _Stage(stages.replace, (genomes, scores, genomes, scores, _NUMBERS, stream)),
    ]


def _filled(frame: _Frame) -> Callable[..., Any]:
    makers = [partial(Pointer, stage.function, stage.arguments) for stage in frame.stages]
    compile_ahead(frame.compiled, *makers)
    return partial(frame.compiled(), *(make() for make in makers))

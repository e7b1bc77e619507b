"""Calls a user's `@numba.njit` functions on genomes without returning to Python."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.extending import overload

from islands.arrays import Array, Floats, Indices
from islands.compiled.kernels import Kernel, either_way, helper, kernel_around
from islands.problems.user.answers import violation
from islands.search.scores import FITNESS, VIOLATION

DONE, CONSTRAINTS, EQUALITIES = range(3)  # the places in `Work.counts`

_violation = either_way(violation)


class Irregular(Exception):
    """An answer has another length than expected. It may be one infinity for all objectives."""


class Work(NamedTuple):
    """What the loop needs beside genomes and scores."""

    genome: Array  # room for a copy, which a function may edit
    counts: Indices  # of the rows that are done, and of the next one's constraints and equalities
    constraints: Floats  # a row for each of the first genomes, whose values are wanted
    equalities: Floats
    tolerance: float
    worst: Floats  # objectives, for an infeasible genome whose own are NaN


def _numbers(answer: Any) -> Any:
    """An answer as a sequence. Only compiled code calls it."""
    raise NotImplementedError


def _amounts(answer: Any) -> Any:
    """Like `_numbers`, for constraints. True and False are left to Python, which refuses them."""
    raise NotImplementedError


@overload(_numbers, strict=False)  # strict would ask the lambdas for the same annotations
def _numbers_by_type(answer: Any) -> Callable[[Any], Any] | None:
    if isinstance(answer, types.Number | types.Boolean):
        return lambda answer: (answer,)
    if isinstance(answer, types.Array) and answer.ndim == 0:
        return lambda answer: (answer.item(),)
    if isinstance(answer, types.Array | types.UniTuple | types.List | types.ListType):
        return lambda answer: answer
    return None


@overload(_amounts, strict=False)
def _amounts_by_type(answer: Any) -> Callable[[Any], Any] | None:
    is_flag = isinstance(getattr(answer, "dtype", answer), types.Boolean)
    return None if is_flag else _numbers_by_type(answer)


@helper
def _fill(copy: Array, genomes: Array, row: int) -> None:
    for gene in range(copy.size):
        copy[gene] = genomes[row, gene]


@helper
def _record(values: Any, table: Floats, row: int) -> None:
    if row < len(table):
        if len(values) != table.shape[1]:
            raise Irregular
        for column in range(len(values)):
            table[row, column] = values[column]


@lru_cache(maxsize=16)
def compiled_loop(fitness: Kernel, constraints: Kernel | None, equalities: Kernel | None) -> Kernel:
    """A kernel like a built-in problem's `fitness`, whose data is a `Work`. It compiles on use."""

    def score(work: Work, genomes: Array, rows: Indices, scores: Floats) -> None:
        copy, counts, constraint_table, equality_table, tolerance, worst = work
        for k in range(rows.size):
            counts[DONE] = k
            row = rows[k]
            broken = 0.0
            if constraints is not None:
                _fill(copy, genomes, row)
                limits = _amounts(constraints(copy))
                counts[CONSTRAINTS] = len(limits)
                _record(limits, constraint_table, k)
                broken += _violation(limits, None)
            if equalities is not None:
                _fill(copy, genomes, row)
                errors = _amounts(equalities(copy))
                counts[EQUALITIES] = len(errors)
                _record(errors, equality_table, k)
                broken += _violation(errors, tolerance)

            _fill(copy, genomes, row)
            objectives = _numbers(fitness(copy))
            if len(objectives) != worst.size:
                raise Irregular
            scores[row, VIOLATION] = broken
            for place in range(len(objectives)):
                value = objectives[place]
                is_excused = broken > 0 and np.isnan(value)
                scores[row, FITNESS + place] = worst[place] if is_excused else value
        counts[DONE] = rows.size

    return kernel_around(score, fitness)

"""Makes a user's `@numba.njit` operator a kernel with its family's signature, for the GA's loop.

Each does what its family's `_wrapped_method` does: it hands out copies, and checks what comes back.
"""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numba
import numpy as np

from islands.arrays import Array, Floats, Indices, Stream
from islands.compiled import clock
from islands.compiled.kernels import Kernel, compile_for_types, either_way, kernel_around
from islands.compiled.random import generator_on, shuffle, uniform
from islands.errors import RunError
from islands.operators.base import confine
from islands.search.scores import KEY
from islands.spaces import Space

_NATURES = ("real", "integer", "binary", "permutation")  # whose genomes `_are_genomes` can judge
_VECTOR = numba.float64[::1]
_MATRIX = numba.float64[:, ::1]
_STREAM = numba.uint64[::1]


@either_way
def _are_genomes(genes: Array, like: Array, bounds: Floats, is_order: bool) -> bool:
    if genes.shape != like.shape:
        return False
    last_seen_in = np.full(genes.shape[1] if is_order else 0, -1)
    for row in range(genes.shape[0]):
        for place in range(genes.shape[1]):
            gene = np.float64(genes[row, place])
            if confine(gene, bounds, place) != gene:
                return False
            if is_order:
                if last_seen_in[int(gene)] == row:
                    return False
                last_seen_in[int(gene)] = row
    return True


@either_way
def _are_rows(rows: Indices, count: int, limit: int) -> bool:
    return rows.shape == (count,) and bool(rows.min() >= 0) and bool(rows.max() < limit)


def _selection(function: Kernel, title: str, wide: Any, is_order: bool) -> Callable[..., None]:
    complaint = f"{title} should return as many row numbers as it was asked for"

    def apply(scores: Floats, parents: Indices, settings: Floats, rng: Stream) -> None:
        rows = function(scores[:, KEY].copy(), len(parents), generator_on(rng))
        if not _are_rows(rows, len(parents), len(scores)):
            raise RunError(complaint)
        for k in range(len(parents)):
            parents[k] = rows[k] | 0  # which refuses to compile for floats
        shuffle(parents, rng)

    return apply


def _crossover(function: Kernel, title: str, wide: Any, is_order: bool) -> Callable[..., None]:
    complaint = f"{title} returned wrong genomes: of another shape, or outside the space"

    def apply(
        mothers: Array, fathers: Array, settings: Floats, bounds: Floats, rng: Stream
    ) -> None:
        if not len(mothers):
            return
        first, second = function(mothers.astype(wide), fathers.astype(wide), generator_on(rng))
        is_first_sound = _are_genomes(first, mothers, bounds, is_order)
        if not (is_first_sound and _are_genomes(second, fathers, bounds, is_order)):
            raise RunError(complaint)
        for row in range(len(mothers)):
            _put(first, row, mothers, row)
            _put(second, row, fathers, row)

    return apply


def _mutation(function: Kernel, title: str, wide: Any, is_order: bool) -> Callable[..., None]:
    complaint = f"{title} returned wrong genomes: of another shape, or outside the space"

    def apply(
        genomes: Array, scores: Floats, settings: Floats, bounds: Floats, rng: Stream
    ) -> None:
        rows = [row for row in range(len(genomes)) if uniform(rng) < settings[0]]
        if not rows:
            return
        chosen = np.empty((len(rows), genomes.shape[1]), wide)
        for k in range(len(rows)):
            _put(genomes, rows[k], chosen, k)
        mutated = function(chosen, generator_on(rng))
        if not _are_genomes(mutated, chosen, bounds, is_order):
            raise RunError(complaint)
        for k in range(len(rows)):
            _put(mutated, k, genomes, rows[k])

    return apply


def _replacement(function: Kernel, title: str, wide: Any, is_order: bool) -> Callable[..., None]:
    complaint = f"{title} should return as many row numbers as it was asked for"

    def apply(
        genomes: Array,
        scores: Floats,
        children: Array,
        child_scores: Floats,
        settings: Floats,
        rng: Stream,
    ) -> None:
        all_genomes = np.concatenate((genomes, children))
        all_scores = np.concatenate((scores, child_scores))
        rows = function(all_scores[:, KEY].copy(), len(genomes), generator_on(rng))
        if not _are_rows(rows, len(genomes), len(all_scores)):
            raise RunError(complaint)
        for k in range(len(genomes)):
            _put(all_genomes, rows[k], genomes, k)
            _put(all_scores, rows[k], scores, k)

    return apply


@either_way
def _put(source: Array, row: int, target: Array, to: int) -> None:
    """Unlike `copy_row`, from an array of any type and layout."""
    for column in range(target.shape[1]):
        target[to, column] = source[row, column]


def compiled_apply(family: str, function: Kernel, title: str, space: Space) -> Kernel | None:
    """None if it must be called from Python after all."""
    if not (space.is_built_in() and space.nature in _NATURES):
        return None
    return _compiled(family, function, title, np.dtype(space.dtype), space.nature == "permutation")


@lru_cache(maxsize=32)
def _compiled(
    family: str, function: Kernel, title: str, dtype: np.dtype, is_order: bool
) -> Kernel | None:
    genomes = numba.from_dtype(dtype)[:, ::1]
    forms = {
        "selection": (_selection, (_MATRIX, numba.int64[::1], _VECTOR)),
        "crossover": (_crossover, (genomes, genomes, _VECTOR, _MATRIX)),
        "mutation": (_mutation, (genomes, _MATRIX, _VECTOR, _MATRIX)),
        "replacement": (_replacement, (genomes, _MATRIX, genomes, _MATRIX, _VECTOR)),
    }
    wrap, argument_types = forms[family]
    wide = np.float64 if dtype.kind == "f" else np.int64
    apply = kernel_around(wrap(function, title, wide, is_order), function)
    try:
        with clock.timing():
            compile_for_types(apply, (*argument_types, _STREAM))
    except numba.NumbaError:  # as when it returns a list
        return None
    return apply

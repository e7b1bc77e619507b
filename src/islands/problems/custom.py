"""A problem whose fitness is the user's own Python function."""

import contextlib
from collections.abc import Callable
from dataclasses import field
from functools import cached_property
from typing import Annotated, Any

import numba
import numpy as np
from numba.extending import is_jitted
from pydantic import Field

from islands.core.arrays import FITNESS, VIOLATION, Array, Floats, blank_scores
from islands.core.catalogue import Number
from islands.core.code import Code, describe
from islands.core.errors import EvaluationError, InputError, Interrupted, RunError
from islands.core.problem import BaseProblem
from islands.core.spaces import Space


class OwnProblem(BaseProblem):
    """It is minimised unless `maximize`, which is a list if there are several objectives.

    Hypervolume is then measured from `reference`, or from just beyond the first populations. A `noisy` fitness
    is asked again about survivors and unchanged children. Every genome goes through `repair` first.
    """

    maximize: bool | Annotated[list[bool], Field(min_length=1, max_length=8)] = field(default=False, kw_only=True)
    reference: list[Number] | None = field(default=None, kw_only=True)
    noisy: bool = field(default=False, kw_only=True)
    repair: Code | None = field(default=None, kw_only=True)

    def check(self) -> None:
        if self.reference and len(self.reference) != len(self.signs):
            raise InputError(f"has {len(self.reference)} values for {len(self.signs)} objectives", "reference")

    @cached_property
    def signs(self) -> tuple[int, ...]:
        return tuple(-1 if up else 1 for up in np.atleast_1d(self.maximize))

    @property
    def is_noisy(self) -> bool:
        return self.noisy

    @property
    def is_batched(self) -> bool:
        return False

    def reference_point(self) -> list[float] | None:
        return self.reference

    def load(self) -> None:
        for name in self.fields():
            if isinstance(code := getattr(self, name), Code):
                _ = code.function

    def repairer(self) -> Callable[[Array], None] | None:
        return self._mend if self.repair else None

    def _mend(self, genomes: Array) -> None:
        assert self.repair
        try:
            genomes[:] = self.space.encode(self._call(self.repair, self.repair.function, genomes))
        except InputError as error:
            raise RunError(f"the repair {self.repair} must return a genome of the space: {error}") from None

    def _call(self, code: Code, function: Callable, genomes: Array) -> Any:
        """The function's answers, for the batch or one genome at a time. It gets copies."""
        answers: list[Any] = []
        try:
            if self.is_batched:
                return function(self.space.present(self.space.decode(genomes)))
            answers.extend(map(function, self.space.present(self.space.decode(genomes))))
            if len(answers) < len(genomes):
                raise StopIteration
            return answers
        except Interrupted:
            raise
        except (Exception, SystemExit) as error:
            shown = self.space.present(self.space.decode(genomes))
            with np.printoptions(floatmode="unique", linewidth=10**6):
                culprit = f"the genomes\n{shown}" if self.is_batched else f"the genome {shown[len(answers)]!r}"
            raise EvaluationError(f"{code} failed on {culprit}\n{describe(error)}") from error


class Problem(OwnProblem, kind="function"):
    """Your `function` of one genome of the `space`, or with `batch` of a matrix with a genome a row.

    `constraints` is a function like it whose values must all be 0 or less. If the problem is noisy and the
    function has a parameter `rng`, it gets a NumPy generator of its own for each call.
    """

    function: Code
    space: Space = field()
    batch: bool = False
    constraints: Code | None = field(default=None, kw_only=True)

    @property
    def title(self) -> str:
        return self.name or self.function.name.rpartition(":")[2]

    @property
    def is_batched(self) -> bool:
        return self.batch

    def measure(self, genomes: Array, seeds: Array | None = None) -> Floats:
        scores = blank_scores(len(genomes), len(self.signs))
        values = self._numbers(self.function, self._answers(genomes, seeds), len(genomes), len(self.signs))
        scores[:, FITNESS:] = values
        if self.constraints:
            answers = self._call(self.constraints, self.constraints.function, genomes)
            scores[:, VIOLATION] = np.maximum(self._numbers(self.constraints, answers, len(genomes)), 0).sum(axis=1)
        return scores

    def _answers(self, genomes: Array, seeds: Array | None) -> Any:
        function = self.function.function
        if self.noisy and self.function.takes("rng"):
            generators = (np.random.default_rng(seed) for seed in ([None] if seeds is None else seeds))
            return self._call(self.function, lambda genome: function(genome, rng=next(generators)), genomes)
        if self._compiled_loop:
            with contextlib.suppress(Exception):  # the plain loop below finds the genome at fault
                return self._compiled_loop(self.space.decode(genomes))
        return self._call(self.function, function, genomes)

    @cached_property
    def _compiled_loop(self) -> Callable | None:
        function, width = self.function.function, len(self.signs)
        if self.batch or not is_jitted(function) or self.space.nature == "mixed":
            return None

        @numba.njit
        def each_row(values: Array) -> Array:
            answers = np.empty((len(values), width))
            for row in range(len(values)):
                answers[row] = function(values[row])
            return answers

        with contextlib.suppress(Exception):
            each_row.compile((numba.typeof(self.space.decode(np.zeros((2, self.space.genes), self.space.dtype))),))
            returned = function.nopython_signatures[-1].return_type
            if width == 1 or not isinstance(returned, numba.types.Number):  # one number would fill every column
                return each_row
        return None

    def _numbers(self, code: Code, answers: Any, count: int, width: int | None = None) -> Array:
        """The answers as a matrix with a row for each genome."""
        with contextlib.suppress(ValueError):
            numbers = np.asarray(answers)
            if numbers.dtype == object and all(hasattr(item, "__float__") for item in numbers.flat):
                numbers = numbers.astype(float)
            if numbers.dtype.kind in "fiub" and numbers.shape[:1] == (count,):
                return numbers.reshape(count, width or -1)
        if not self.batch:
            for answer in answers if count > 1 else ():
                self._numbers(code, [answer], 1, width)
            answers = answers[0]
        expected = "a number" if width == 1 else f"{width or 'the same count of'} numbers"
        hint = " For several objectives, give `maximize` as a list." if width == 1 else ""
        shape = f" of shape {answers.shape}" if isinstance(answers, np.ndarray) else ""
        each = f" for each of {count} genomes" if self.batch else ""
        raise RunError(f"{code} should return {expected}{each}, but returned {answers!r:.80}{shape}.{hint}")

    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.fields()}

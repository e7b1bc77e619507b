"""Scores batches with the compiled loop, as far as it gets."""

import warnings
from typing import Self

import numba
import numpy as np
from numba.extending import is_jitted

from islands.arrays import Array
from islands.compiled import clock
from islands.compiled.kernels import Kernel, compile_for
from islands.errors import salvage_of
from islands.problems.user import failures
from islands.problems.user.calls import FunctionCalls
from islands.problems.user.compiled_loop import (
    CONSTRAINTS,
    DONE,
    EQUALITIES,
    Irregular,
    Work,
    compiled_loop,
)
from islands.search.details import Amounts, DetailTable, numbered
from islands.search.measurements import Measurements
from islands.search.problem import InlineFitness
from islands.search.scores import blank_scores


class CompiledCalls:
    def __init__(self, calls: FunctionCalls, loop: Kernel, sample: Array) -> None:
        self.calls = calls
        self.problem = calls.problem
        self.loop = loop
        self.sample = sample  # of what the functions take
        self.widths = np.zeros(2, np.int64)  # how many constraints and equalities they last gave
        with clock.timing():
            self.entry = compile_for(loop, self._work(0), sample, np.arange(1), blank_scores(1, 1))

    @classmethod
    def of(cls, calls: FunctionCalls) -> Self | None:
        """None unless every function is compiled, and takes nothing but an array."""
        codes = [calls.function, calls.constraints, calls.equalities]
        functions = [code.function if code else None for code in codes]
        takes_more = any(calls.keywords.values()) or calls.takes_rng
        if takes_more or not all(is_jitted(each) for each in functions if each):
            return None
        problem = calls.problem
        sample = problem.presented(problem.space.random(1, np.random.default_rng(0)))
        if not isinstance(sample, np.ndarray):
            return None
        try:
            return cls(calls, compiled_loop(*functions), sample)
        except numba.NumbaError:
            warnings.warn(
                f"{calls.function} is called from Python, which is slower, since Numba cannot "
                "compile a loop around it. Let it, and any constraints, take one array and return "
                "a number, an array or a tuple of floats.",
                RuntimeWarning,
                stacklevel=1,
            )
            return None

    def _work(self, recorded: int) -> Work:
        return Work(
            genome=np.empty_like(self.sample[0]),
            counts=np.array([0, *self.widths]),
            constraints=np.empty((recorded, self.widths[0])),
            equalities=np.empty((recorded, self.widths[1])),
            tolerance=float(self.problem.tolerance),
            worst=np.array(self.problem.objectives.worst()),
        )

    def inline(self) -> InlineFitness | None:
        if not self.problem.space.has_plain_values:
            return None
        excusable = Exception if self.calls.limit_functions else Irregular
        return InlineFitness(self.loop, self._work(0), excusable)

    def measure(self, genomes: Array, measured: Measurements) -> int:
        """Scores the rows up to the first that needs Python, and returns their number."""
        is_plain = self.problem.space.has_plain_values and genomes.dtype == self.sample.dtype
        values = np.ascontiguousarray(genomes if is_plain else self.problem.presented(genomes))
        work = self._work(len(genomes))
        while error := self._error_in(work, values, measured):  # the first row shows the widths
            widths = work.counts[[CONSTRAINTS, EQUALITIES]]
            if work.counts[DONE] or (widths == self.widths).all():
                break
            self.widths = widths
            work = self._work(len(genomes))

        done = work.counts.item(DONE)
        if self.calls.limit_functions:  # an error may be excused, which Python then sees to
            self._add_details(work, done, measured)
        elif error and not isinstance(error, Irregular):
            failure = failures.raised(self.problem, self.calls.function, genomes[[done]], error)
            salvage_of(failure).scored.append((genomes[:done], measured[:done]))
            raise failure from error
        return done

    def _error_in(self, work: Work, values: Array, measured: Measurements) -> Exception | None:
        try:
            self.entry(work, values, np.arange(len(values)), measured.scores)
        except Exception as error:
            return error
        return None

    def _add_details(self, work: Work, done: int, measured: Measurements) -> None:
        constraints, equalities = (
            Amounts(numbered(table.shape[1]), table[:done])
            for table in (work.constraints, work.equalities)
        )
        details = DetailTable(constraints, equalities, np.zeros(done, "S1")).packed()
        if details is not None:
            measured.details = measured.all_details()
            measured.details[:done] = details

"""Calls a user's functions on one genome at a time."""

import contextlib
from functools import cached_property
from typing import Any

import numpy as np

from islands.arrays import Array
from islands.errors import EvaluationError, Interrupted, RunError, salvage_of
from islands.problems.user import answers, failures
from islands.problems.user.answers import Answer, Named, NoAnswer, followed_by
from islands.problems.user.calls import FunctionCalls
from islands.problems.user.compiled_calls import CompiledCalls
from islands.search.measurements import Measurements
from islands.search.problem import InlineFitness
from islands.search.scores import FITNESS, VIOLATION
from islands.usercode.code import Code

type _Copies = dict[Code, Any]  # of the genomes for each function, which may edit its own


class SingleCalls(FunctionCalls):
    def measure(self, genomes: Array, seeds: Array | None) -> Measurements:
        measured = Measurements.blank(len(genomes), len(self.problem.signs))
        done = self._compiled.measure(genomes, measured) if self._compiled else 0
        if done < len(genomes):
            self._measure_each(genomes, seeds, measured, first=done)
        return measured

    def _measure_each(
        self, genomes: Array, seeds: Array | None, measured: Measurements, first: int
    ) -> None:
        """Fills the rows from `first` on.

        Each answer is read before the next call, since a function may reuse its array.
        """
        problem = self.problem
        objectives = len(problem.signs)
        keywords = self.keywords[self.function]
        values: list[float] = []
        details: dict[int, tuple[float, bytes]] = {}  # with the violation, by row

        def row() -> int:
            return first + len(values) // objectives

        def with_keywords(genome: Any) -> Any:
            return self.function.function(genome, **keywords, **self.rng(seeds, row()))

        # For a cheap fitness this loop is most of the run, so the usual case does nothing else.
        function = with_keywords if keywords or self.takes_rng else self.function.function
        is_usual = objectives == 1 and not self.limit_functions
        copies = {code: problem.presented(genomes) for code in self.limit_functions}
        try:
            for genome in problem.presented(genomes[first:]):
                try:
                    returned = function(genome)
                except Interrupted:
                    raise
                except (Exception, SystemExit) as error:
                    answer = self._despite(error, genomes, row())
                    if not answer:
                        culprit = genomes[[row()]]
                        raise failures.raised(problem, self.function, culprit, error) from error
                else:
                    if is_usual and isinstance(returned, float):
                        values.append(returned)
                        continue
                    answer = self._completed(returned, genomes, copies, row())
                if own := answer.details():
                    details[row()] = answer.violation(problem.tolerance), own
                values += answer.objectives
        except BaseException as error:
            _fill(measured, slice(first, row()), values, details)
            problem.excuse_nan(measured.scores)
            salvage_of(error).scored.append((genomes[: row()], measured[: row()]))
            raise
        _fill(measured, slice(first, None), values, details)

    def _completed(self, returned: Any, genomes: Array, copies: _Copies, row: int) -> Answer:
        """What the fitness has returned, with the amounts of the other functions."""
        try:
            answer = answers.read(self.function, returned, self.problem.objectives)
            if code := self.constraints:
                first = self._amounts(code, "constraints", copies[code][row], genomes, row)
                answer.constraints = followed_by(first, answer.constraints)
            if code := self.equalities:
                first = self._amounts(code, "equalities", copies[code][row], genomes, row)
                answer.equalities = followed_by(first, answer.equalities)
            return answer
        except NoAnswer as error:
            failure = failures.unanswered(self.problem, genomes[[row]], error)
        except EvaluationError as error:
            failure = error
        if excused := self._despite(failure.__cause__ or failure, genomes, row):
            return excused
        raise failure

    def _amounts(self, code: Code, key: str, genome: Any, genomes: Array, row: int) -> Named:
        genes = genomes[row : row + 1]
        returned = failures.call(self.problem, code, genome, genes, self.keywords[code])
        return answers.amounts(code, returned, key)

    def _despite(self, error: BaseException, genomes: Array, row: int) -> Answer | None:
        """The answer for a genome whose evaluation has failed, if it breaks a constraint."""
        if not self.may_excuse:
            return None
        genes = genomes[row : row + 1]
        answer = Answer(self.problem.objectives.worst(), outputs=self.excuse(error))
        with contextlib.suppress(RunError, NoAnswer):  # the first failure is the one to show
            if code := self.constraints:
                answer.constraints = answers.amounts(code, self.call(code, genes), "constraints")
            if code := self.equalities:
                answer.equalities = answers.amounts(code, self.call(code, genes), "equalities")
        return answer if answer.violation(self.problem.tolerance) > 0 else None

    def inline(self) -> InlineFitness | None:
        return self._compiled.inline() if self._compiled else None

    @cached_property
    def _compiled(self) -> CompiledCalls | None:
        return CompiledCalls.of(self)


def _fill(
    measured: Measurements,
    rows: slice,
    values: list[float],
    details: dict[int, tuple[float, bytes]],
) -> None:
    objectives = measured.scores[rows, FITNESS:]
    objectives[:] = np.fromiter(values, float).reshape(objectives.shape)
    if details:
        violations, packed = zip(*details.values(), strict=True)
        places = np.fromiter(details, int)
        measured.scores[places, VIOLATION] = violations
        measured.details = measured.all_details()
        measured.details[places] = np.array(packed, object)

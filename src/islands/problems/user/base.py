"""What a user's function and a user's program have in common."""

import copy
from collections.abc import Callable, Sequence
from dataclasses import field
from functools import cached_property
from typing import Annotated, Any

import numpy as np
from numpy.typing import ArrayLike
from pydantic import AfterValidator, Field

from islands.arrays import Array, Floats
from islands.catalogue import Given, NonNegative, Number, setting
from islands.errors import InputError, RunError
from islands.problems.user import failures
from islands.problems.user.answers import Objectives
from islands.search.details import DetailTable, numbered
from islands.search.measurements import Measurements
from islands.search.problem import MOST_OBJECTIVES, USUAL_TOLERANCE, BaseProblem
from islands.search.scores import FITNESS, VIOLATION
from islands.usercode.code import Code

_Directions = Annotated[list[bool], Field(min_length=1)]


def _different(names: list[str]) -> list[str]:
    if len(set(names)) < len(names) or not all(name and name.isprintable() for name in names):
        raise InputError(f"should be different, printable names, got {names!r:.80}")
    return names


_Names = Annotated[list[str], AfterValidator(_different)]


class UserProblem(BaseProblem):
    """A problem of your own.

    Attributes:
        maximize: Whether higher is better. With several objectives, a list of such flags.
        reference: The corner from which hypervolume is measured. By default just beyond the first
            populations.
        noisy: Whether a genome's fitness varies. Survivors are then evaluated again, and the best
            is confirmed.
        repair: A function that mends each genome before it is evaluated.
        tolerance: How near to 0 an equality must be.
        objective_names: What results call the objectives.
        constraint_names: What results call the constraints that come as a list.
        equality_names: The same for equalities.
    """

    maximize: Given[bool | _Directions, Sequence[bool]] = field(
        default=setting(False), kw_only=True
    )
    reference: Given[list[Number] | None, ArrayLike] = field(default=setting(None), kw_only=True)
    noisy: bool = field(default=False, kw_only=True)
    repair: Given[Code | None] = field(default=setting(None), kw_only=True)
    tolerance: NonNegative = field(default=USUAL_TOLERANCE, kw_only=True)
    objective_names: Given[_Names | None, Sequence[str]] = field(
        default=setting(None), kw_only=True
    )
    constraint_names: Given[_Names | None, Sequence[str]] = field(
        default=setting(None), kw_only=True
    )
    equality_names: Given[_Names | None, Sequence[str]] = field(default=setting(None), kw_only=True)

    def check(self) -> None:
        objectives = len(self.signs)
        if objectives > MOST_OBJECTIVES:
            cause = f"has {objectives} objectives, but the limit is {MOST_OBJECTIVES}"
            raise InputError(cause, "maximize")
        if self.reference and len(self.reference) != objectives:
            cause = f"has {len(self.reference)} values for {objectives} objectives"
            raise InputError(cause, "reference")
        if self.objective_names and len(self.objective_names) != objectives:
            cause = (
                f"has {len(self.objective_names)} names, but `maximize` has {objectives} flag(s)"
            )
            raise InputError(cause, "objective_names")

    @cached_property
    def signs(self) -> tuple[int, ...]:
        return tuple(-1 if maximize else 1 for maximize in np.atleast_1d(self.maximize))

    @cached_property
    def objectives(self) -> Objectives:
        return Objectives(self.signs, self.objective_names or ())

    @property
    def is_noisy(self) -> bool:
        return self.noisy

    @property
    def declares_constraints(self) -> bool:
        settings = ("constraints", "equalities", "constraint_names", "equality_names")
        return any(self.field_values().get(name) for name in settings)

    @property
    def is_batched(self) -> bool:
        return False

    def reference_point(self) -> list[float] | None:
        return self.reference

    def load(self) -> None:
        for value in self.field_values().values():
            if isinstance(value, Code):
                _ = value.function

    def measure(self, genomes: Array, seeds: Array | None = None) -> Floats:
        return self.measure_fully(genomes, seeds).scores

    def measure_fully(self, genomes: Array, seeds: Array | None = None) -> Measurements:
        return self.settled(self._measure(genomes, seeds))

    def _measure(self, genomes: Array, seeds: Array | None) -> Measurements:
        raise NotImplementedError

    def settled(self, measured: Measurements) -> Measurements:
        """Checks what the calls gave against the names, and excuses NaN where it is infeasible."""
        if self.constraint_names or self.equality_names:
            self._check_names(measured)
        if measured.details is not None:
            self.excuse_nan(measured.scores)
        return measured

    def excuse_nan(self, scores: Floats) -> None:
        """An objective need not exist where a constraint is broken, so that is no failure."""
        objectives = scores[:, FITNESS:]
        is_missing = np.isnan(objectives)
        if is_missing.any():
            is_infeasible = scores[:, [VIOLATION]] > 0
            np.copyto(objectives, self.objectives.worst(), where=is_missing & is_infeasible)

    def _check_names(self, measured: Measurements) -> None:
        """On a feasible genome, since a call may return early for any other."""
        scores = measured.scores
        is_whole = (scores[:, VIOLATION] == 0) & np.isfinite(scores[:, FITNESS:]).all(axis=1)
        if not is_whole.any():
            return
        table = DetailTable.of([measured.all_details()[is_whole.argmax()]])
        for key, names, found in (
            ("constraint_names", self.constraint_names, table.constraints.names),
            ("equality_names", self.equality_names, table.equalities.names),
        ):
            listed = len(set(found) & set(numbered(len(found))))
            if names and len(names) != listed:
                cause = f"has {len(names)} names, but a call gave a list of {listed} values"
                raise InputError(cause, f"problem.{key}")

    def repairer(self) -> Callable[[Array], None] | None:
        return self._repair_in_place if self.repair else super().repairer()

    def _repair_in_place(self, genomes: Array) -> None:
        assert self.repair
        try:
            genomes[:] = self.space.encode(self._repaired(self.repair, genomes))
        except InputError as error:
            cause = f"the repair {self.repair} must return a genome of the space: {error}"
            raise RunError(cause) from None

    def _repaired(self, repair: Code, genomes: Array) -> Any:
        presented = self.presented(genomes)
        if self.is_batched:
            return failures.call(self, repair, presented, genomes, {})
        repaired = []
        for row, genome in enumerate(presented):
            answer = failures.call(self, repair, genome, genomes[row : row + 1], {})
            repaired.append(copy.deepcopy(answer))  # the function may fill one array again
        return repaired

    def presented(self, genomes: Array) -> Any:
        """Fresh copies, as a user's function takes them."""
        return self.space.present(self.space.decode(genomes))

"""Rates that change with the generation."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import ValidatorFunctionWrapHandler, WrapValidator

from islands.catalogue import Count, Part, Probability
from islands.errors import InputError


class Schedule(Part, family="schedule"):
    """A rate that moves from one value to another, and then stays.

    Attributes:
        start: The first value.
        end: The last value.
        generations: How many it takes.
    """

    start: Probability
    end: Probability
    generations: Count

    def between(self, progress: float) -> float:
        """The rate when the share `progress` of the generations has passed."""
        raise NotImplementedError


class Linear(Schedule, kind="linear"):
    """Moves in equal steps."""

    def between(self, progress: float) -> float:
        return self.start * (1 - progress) + self.end * progress


class Exponential(Schedule, kind="exponential"):
    """Moves by a constant factor."""

    def check(self) -> None:
        if not self.start or not self.end:
            raise InputError("an exponential schedule cannot start or end at 0")

    def between(self, progress: float) -> float:
        return self.start * (self.end / self.start) ** progress


def _number_or_schedule(value: Any, as_number: ValidatorFunctionWrapHandler) -> Any:
    if isinstance(value, Mapping | Schedule):
        return Schedule.build(value)
    return as_number(value)


if TYPE_CHECKING:
    Rate = float | Schedule
else:  # pydantic would word the errors of a union for both of its members
    Rate = Annotated[Probability, WrapValidator(_number_or_schedule)]

RateForm = Mapping[str, Any]  # a schedule's table


def rate_at(rate: float | Schedule, generation: int) -> float:
    """The value of a fixed or scheduled rate in one generation."""
    if isinstance(rate, Schedule):
        return rate.between(min(generation / rate.generations, 1))
    return rate

"""A problem whose fitness is the user's own Python function."""

from dataclasses import field
from functools import cached_property
from typing import Any

from islands.arrays import Array
from islands.catalogue import Given, plain, setting
from islands.errors import InputError
from islands.problems.user.base import UserProblem
from islands.problems.user.batch_calls import BatchCalls
from islands.problems.user.calls import FunctionCalls
from islands.problems.user.keywords import as_config, check_given
from islands.problems.user.single_calls import SingleCalls
from islands.search.measurements import Measurements
from islands.search.problem import InlineFitness
from islands.spaces import Space
from islands.usercode.code import Code


class Problem(UserProblem, kind="function", implied_by="function"):
    """Your own function.

    If the problem is noisy and the function has a parameter `rng`, it gets a NumPy generator of its
    own for each call.

    Attributes:
        function: It takes a genome, and returns the fitness or a dict of "fitness", "constraints",
            "equalities" and any outputs.
        space: The genomes that it takes.
        batch: Whether the functions take a matrix, with a genome in each row.
        constraints: A function of a genome, whose values must all be 0 or less.
        equalities: One whose values must be 0.
        keywords: Further arguments. Each function gets those that it takes.
    """

    function: Given[Code]
    space: Given[Space] = field()  # without it, the base's property would be its default
    batch: bool = False
    constraints: Given[Code | None] = field(default=setting(None), kw_only=True)
    equalities: Given[Code | None] = field(default=setting(None), kw_only=True)
    keywords: dict[str, Any] | None = field(default=None, kw_only=True)

    @property
    def title(self) -> str:
        return self.name or self.function.name.rpartition(":")[2]

    @property
    def is_batched(self) -> bool:
        return self.batch

    def load(self) -> None:
        super().load()
        given = self.keywords or {}
        check_given(given)
        taken = {name for own in self._calls.keywords.values() for name in own}
        for name in given:
            if name not in taken:
                raise InputError(f"{self.function} has no such parameter", f"keywords.{name}")
        if "rng" in given and self._calls.takes_rng:
            raise InputError("a noisy function gets its own for each call", "keywords.rng")

    def to_config(self) -> dict[str, Any]:
        if not self.keywords:
            return super().to_config()
        without = self.changed(keywords=None).to_config()
        return without | {"keywords": plain(as_config(self.keywords))}

    def code(self) -> dict[str, Any]:
        """With the keywords, so that a fingerprint covers their objects and the files they name."""
        return super().code() | ({"keywords": self.keywords} if self.keywords else {})

    def inline(self) -> InlineFitness | None:
        return self._calls.inline()

    def take_part(self, genomes: Array, seeds: Array | None) -> None:
        self._calls.take_part(genomes, seeds)

    def _measure(self, genomes: Array, seeds: Array | None) -> Measurements:
        return self._calls.measure(genomes, seeds)

    @cached_property
    def _calls(self) -> FunctionCalls:
        calls = BatchCalls if self.batch else SingleCalls
        return calls(self, self.function, self.constraints, self.equalities, self.keywords or {})

    def __getstate__(self) -> dict[str, Any]:
        """Without what is cached, so that each worker compiles its own loop."""
        return self.field_values()

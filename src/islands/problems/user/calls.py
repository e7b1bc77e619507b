"""A `Problem`'s functions, and what each is given, whether for one genome or for a batch."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from islands.arrays import Array
from islands.problems.user import failures, outputs
from islands.problems.user.base import UserProblem
from islands.problems.user.keywords import taken_by
from islands.search.measurements import Measurements
from islands.search.problem import InlineFitness
from islands.system.worker import worker
from islands.usercode.code import Code

_LONGEST_EXCEPTION = 200  # characters that are kept of one which a broken constraint excuses


class FunctionCalls:
    """The fitness is called first, since the others may look up what it has just worked out."""

    def __init__(
        self,
        problem: UserProblem,
        function: Code,
        constraints: Code | None,
        equalities: Code | None,
        keywords: Mapping[str, Any],
    ) -> None:
        self.problem = problem
        self.function = function
        self.constraints = constraints
        self.equalities = equalities
        self.limit_functions = list(filter(None, [constraints, equalities]))
        self.keywords = {
            code: taken_by(code.function, keywords) if keywords else {}
            for code in [function, *self.limit_functions]
        }
        self.takes_rng = problem.noisy and function.takes("rng")

    def measure(self, genomes: Array, seeds: Array | None) -> Measurements:
        raise NotImplementedError

    def inline(self) -> InlineFitness | None:
        return None

    def take_part(self, genomes: Array, seeds: Array | None) -> None:
        count = len(genomes) if self.problem.is_batched else 1
        for first in range(0, len(genomes), count):
            genes = genomes[first : first + count]
            self.call(self.function, genes, **self.rng(seeds, first))
            for code in self.limit_functions:
                self.call(code, genes)

    def call(self, code: Code, genes: Array, **more: Any) -> Any:
        presented = self.problem.presented(genes)
        argument = presented if self.problem.is_batched else presented[0]
        return failures.call(self.problem, code, argument, genes, self.keywords[code] | more)

    def rng(self, seeds: Array | None, row: int) -> dict[str, np.random.Generator]:
        """As a keyword, if the fitness takes it."""
        if not self.takes_rng:
            return {}
        return {"rng": np.random.default_rng(None if seeds is None else seeds[row])}

    @property
    def may_excuse(self) -> bool:
        """Whether a failure is passed over if the genome proves infeasible.

        Not where several ranks make the call, since the others may be waiting inside it.
        """
        comm = worker().comm
        return bool(self.limit_functions) and (comm is None or comm.Get_size() == 1)

    def excuse(self, error: BaseException) -> bytes:
        """The outputs of a genome whose failure is passed over, so that a bug can still be seen."""
        text = f"{type(error).__name__}: {error}"[:_LONGEST_EXCEPTION]
        return outputs.as_json(self.function, {"exception": text})

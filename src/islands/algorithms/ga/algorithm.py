"""The genetic algorithm's settings: which operators it is assembled from."""

from typing import Any, Self

from islands.algorithms.base import Algorithm
from islands.algorithms.ga.search import GeneticSearch, Operators, ParetoSearch
from islands.arrays import Stream
from islands.catalogue import Given, setting
from islands.errors import InputError
from islands.operators.base import Crossover, LocalSearch, Mutation, Replacement, Selection
from islands.operators.pareto import Pareto, ReferenceDirections
from islands.operators.replacement import Comma
from islands.search.problem import BaseProblem, Budget


class GA(Algorithm, kind="ga", default=True):
    """The genetic algorithm. Operators that are left out are chosen to fit the space.

    Attributes:
        selection: Picks the parents.
        crossover: Mixes each pair's genes.
        mutation: Changes some of the children's genes.
        replacement: Picks the next population.
        local_search: Improves each child before it is evaluated.
        unique: Whether a child that repeats another genome is dropped unevaluated.
    """

    takes_several_objectives = True

    selection: Given[Selection | None] = setting(None)
    crossover: Given[Crossover | None] = setting(None)
    mutation: Given[Mutation | None] = setting(None)
    replacement: Given[Replacement | None] = setting(None)
    local_search: Given[LocalSearch | None] = setting(None)
    unique: bool = False

    def fitted(self, problem: BaseProblem, budget: Budget) -> Self:
        usual = self._usual_operators(problem)
        ga = self.changed(**{name: getattr(self, name) or kind for name, kind in usual.items()})
        if len(problem.signs) > 1 and not isinstance(ga.replacement, Pareto):
            cause = "several objectives need 'pareto' or 'reference_directions'"
            raise InputError(cause, "replacement")
        for name, operator in ga._operators()._asdict().items():
            try:
                if operator:
                    operator.check_fit(problem)
                if isinstance(operator, Replacement):
                    operator.brood(ga.population)
            except InputError as error:
                raise error.under(name) from None
        return ga

    def _usual_operators(self, problem: BaseProblem) -> dict[str, Any]:
        crossover, mutation = problem.space.usual_operators(problem.cyclic)
        every_member = {"kind": "truncation", "share": 1}
        return {
            "selection": every_member if isinstance(self.replacement, Comma) else "tournament",
            "crossover": crossover,
            "mutation": mutation,
            "replacement": "pareto" if len(problem.signs) > 1 else "plus",
        }

    def _operators(self) -> Operators:
        """Of a GA that has been fitted."""
        assert self.selection and self.crossover and self.mutation and self.replacement
        return Operators(
            self.selection, self.crossover, self.mutation, self.replacement, self.local_search
        )

    def step_cost(self) -> int:
        replacement = self._operators().replacement
        children = replacement.brood(self.population) * replacement.steps(self.population)
        return max(children, self.population)

    def batch_size(self) -> int:
        return self._operators().replacement.brood(self.population)

    def start(self, problem: BaseProblem, stream: Stream) -> GeneticSearch:
        search = ParetoSearch if len(problem.signs) > 1 else GeneticSearch
        return search(self, problem, stream, self._operators(), self.unique)


class NSGA2(GA, kind="nsga2"):
    """NSGA-II: the GA with `pareto` replacement, which any GA uses for several objectives.

    Unlike in Deb's, tournaments draw with replacement, and SBX has an eta of 15 by default, not 20.
    """

    replacement: Given[Replacement | None] = setting(Pareto())


class NSGA3(GA, kind="nsga3"):
    """NSGA-III, for 3 objectives or more: the GA with `reference_directions` replacement.

    Unlike in Deb and Jain's, parents win tournaments, and SBX has an eta of 15 by default, not 30.
    """

    replacement: Given[Replacement | None] = setting(ReferenceDirections())

"""The seam between the engine and an algorithm, which proposes genomes and is told their scores."""

from collections.abc import Callable
from dataclasses import field
from typing import Annotated, Any, ClassVar, Self

import numpy as np
from pydantic import Field

from islands.arrays import Array, Floats, Indices, Stream
from islands.catalogue import Count, Part
from islands.compiled.random import generator
from islands.errors import InputError, RunError
from islands.search.batch import Batch
from islands.search.diversity import diversity_kernel
from islands.search.problem import BaseProblem, Budget
from islands.search.scores import FITNESS, KEY, blank_scores
from islands.search.state import Stateful, saved
from islands.search.tally import Fitness, Tally

MAX_POPULATION = 10_000_000
Population = Annotated[Count, Field(ge=2, le=MAX_POPULATION)]

FusedLoop = Callable[[Floats], None]  # runs a generation for each row of history, and fills the row


class Algorithm(Part, family="algorithm"):
    """What an island runs. For one of your own, subclass it and write `start`.

    Attributes:
        population: The members of one island.
        effort: The evaluations of one generation, so that unlike islands keep pace. Without it, a
            generation is one step.
        restart: Steps without a gain, after which the population starts afresh.
        window: Batches that are out at once. More keep more workers busy, but each is proposed
            knowing less.
        start_after: Evaluations of the whole run, until which the island only passes migrants on.
    """

    fits: ClassVar[frozenset[str] | None] = None  # the natures of the spaces; None for all
    takes_several_objectives: ClassVar[bool] = False

    population: Population = 64
    effort: Count | None = field(default=None, kw_only=True)
    restart: Count | None = field(default=None, kw_only=True)
    window: Count | None = field(default=None, kw_only=True)
    start_after: Count | None = field(default=None, kw_only=True)

    def fitted(self, problem: BaseProblem, budget: Budget) -> Self:
        """The same with every default filled in. Refuses a problem that it cannot search."""
        nature = problem.space.nature
        if self.fits is not None and nature not in self.fits:
            raise InputError(f"'{self.kind}' does not fit {problem.space.title}")
        if len(problem.signs) > 1 and not self.takes_several_objectives:
            raise InputError(
                f"'{self.kind}' takes one objective. For several, use 'nsga2' or 'nsga3'."
            )
        if self.population < 1:  # a subclass may have declared it as a plain int
            raise InputError("must be at least 1", "population")
        if type(self).start is Algorithm.start:
            raise InputError(f"{type(self).__name__} needs a method `start` that returns a Search")
        return self

    def step_cost(self) -> int:
        """The most evaluations that one step, or a restart, can take."""
        return self.population

    def batch_size(self) -> int:
        """The genomes that one `ask` usually proposes."""
        return self.population

    def step_charge(self) -> int:
        """What a step takes from the `effort`: its members, even if its batch is smaller."""
        return self.population

    def genomes_out(self) -> int:
        """How many genomes await their scores while its window is full."""
        return (self.window or 1) * self.batch_size()

    def start(self, problem: BaseProblem, stream: Stream) -> Search[Any]:
        """A search for one island. Pass both arguments on to it."""
        raise NotImplementedError


class Search[AlgorithmT: Algorithm](Stateful):
    """One island's running algorithm. A subclass writes `ask` and `tell`.

    It never calls the fitness. Between any two calls, all that it must remember is in attributes
    declared with `saved`, and in the notes of its batches.

    Attributes:
        algorithm: Its settings.
        problem: What is searched.
        space: The problem's space.
        genomes: The population, a row of genes for each member.
        scores: A row for each member.
        generation: The number of the generation under way.
        evaluations: Those that it has been told since it last began.
    """

    batches_a_step = 1
    has_survivors: ClassVar[bool] = True  # which a noisy fitness must evaluate again
    skips_rejected: ClassVar[bool] = False  # if not, a rejected genome is told with the worst key

    genomes: Array = saved("genomes")
    scores: Floats = saved("scores")
    evaluations: int = saved("evaluations")

    def __init__(self, algorithm: AlgorithmT, problem: BaseProblem, stream: Stream) -> None:
        self.algorithm = algorithm
        self.problem = problem
        self.space = problem.space
        self.stream = stream
        self.repair = problem.repairer()
        self.diversity = diversity_kernel(problem)
        self.genomes = np.empty((0, self.space.genes), self.space.dtype)
        self.scores = blank_scores(0, len(problem.signs))
        self.generation = 0
        self.evaluations = 0
        self.fewest_members = 1  # a population that shrinks keeps enough to send its migrants
        self._is_ours = type(self).__module__.startswith("islands.")

    @property
    def rng(self) -> np.random.Generator:
        """Draw only from this, and a run is the same on any workers and after a resume."""
        return generator(self.stream)

    @property
    def keys(self) -> Floats:
        """One number for each member. Lower is better."""
        return self.scores[:, KEY]

    def ask(self) -> Batch:
        """The next genomes to evaluate, from `propose`. Earlier batches may still be out."""
        raise NotImplementedError

    def tell(self, batch: Batch) -> None:
        """Takes a batch back with its scores. The population may have changed since its `ask`."""
        raise NotImplementedError

    def propose(self, genomes: Array, **notes: Any) -> Batch:
        """Makes a batch of genomes, after the problem's repair if it has one.

        Args:
            genomes: A row of genes for each. They must lie in the space.
            notes: Numbers or arrays that `tell` will need, and finds in `batch.notes`.
        """
        if not self._is_ours:
            genomes = self._admitted(genomes)
        if self.repair:
            self.repair(genomes)
        scores = blank_scores(len(genomes), len(self.problem.signs))
        return Batch(genomes, scores, np.arange(len(genomes)), notes)

    def _admitted(self, genomes: Any) -> Array:
        try:
            genes = np.array(genomes, float)
            if genes.ndim != 2 or genes.shape[1] != self.space.genes:
                raise InputError(f"expected rows of {self.space.genes} genes, got {genes.shape}")
            return self.space.admit(genes)
        except (TypeError, ValueError) as error:
            raise RunError(f"{type(self).__name__} made wrong genomes: {error}") from None

    def check_population(self) -> None:
        """Kernels trust the population, so what a user's search has left there is checked."""
        if self._is_ours:
            return
        name = type(self).__name__
        self.genomes = self._admitted(self.genomes)
        self.scores = np.array(self.scores, float, order="C")
        columns = FITNESS + len(self.problem.signs)
        if self.scores.shape != (len(self.genomes), columns):
            raise RunError(f"{name}.scores must have a row from a batch's scores for each genome")
        if len(self.genomes) < self.fewest_members:
            raise RunError(
                f"{name} has kept {len(self.genomes)} members, "
                f"but needs {self.fewest_members} for its history and its migrants"
            )

    def prepare(self, genomes: Array) -> None:
        """May improve a first population in place, before it is evaluated."""

    def begin(self, batch: Batch) -> None:
        """Takes a first population, at the start and after each restart."""
        self.genomes = batch.genomes
        self.scores = batch.scores

    def keep_best(self, genomes: Array, scores: Floats) -> None:
        """For a search that needs no population: its members are the best that it has met."""
        genomes = np.concatenate([self.genomes, genomes])
        scores = np.concatenate([self.scores, scores])
        kept = np.argsort(scores[:, KEY], kind="stable")[: self.fewest_members]
        self.genomes = genomes[kept]
        self.scores = scores[kept]

    def converged(self) -> bool:
        """Whether the search should start afresh."""
        return False

    def restart(self) -> Array | None:
        """The genomes of a new first population, or None if it can go on to `ask` without one."""
        return self.random_population()

    def random_population(self) -> Array:
        return self.space.random(self.algorithm.population, self.rng)

    def accept(self, slots: Indices, genomes: Array, scores: Floats) -> Array:
        """Puts migrants in the given rows, and says which of them stayed."""
        self.genomes[slots] = genomes
        self.scores[slots] = scores
        return np.ones(len(slots), bool)

    def rescore(self, rows: Indices, scores: Floats) -> None:
        """Takes fresh scores of members, so that a lucky draw of noise does not hold its place."""
        self.scores[rows] = scores

    def fused(self, fitness: Fitness, data: Any, tally: Tally) -> FusedLoop | None:
        """Ask, evaluate and tell as one compiled loop with the same result, if there is one."""
        return None

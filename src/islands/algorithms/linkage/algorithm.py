"""The parameter-less population pyramid (P3) of Goldman and Punch, 2014.

A random genome climbs a hill, a gene at a time, and joins the pyramid's lowest level. It then mixes
with each level in turn: it takes each group of linked genes from a member, unless that makes it
worse. If a level has improved it, it joins the next. Then another genome starts.
"""

from typing import Self

import numpy as np

from islands.algorithms.base import Algorithm, Population, Search
from islands.algorithms.linkage.climber import HILL, Climber
from islands.algorithms.linkage.pyramid import Pyramid
from islands.arrays import Array, Floats, Indices, Stream
from islands.errors import InputError
from islands.operators.base import STRINGS
from islands.search.batch import Batch
from islands.search.problem import BaseProblem, Budget
from islands.search.scores import blank_scores
from islands.search.state import State, saved, under_prefix, with_prefix
from islands.spaces import Space
from islands.spaces.bounds import CONTINUOUS, HIGH, LOW, NATURE

# A tree's time and memory grow with the squares of both.
MOST_GENES = 5000
MOST_VALUES = 16

# Over all moves. Further passes find little, and mixing finds most of that too.
_PASSES = 2

# The changes of a batch are combined, and the more of the genome they cover, the more they clash.
_GENES_A_TRIAL = 6
_FEWEST_TRIALS = 3


def usual_batch(space: Space) -> int:
    """The most genomes that a batch should have: some trials, and the base that they change."""
    return max(space.genes // _GENES_A_TRIAL, _FEWEST_TRIALS) + 1


def alphabet_size(space: Space) -> float:
    """The most values that a gene can take. It is infinite unless each may take any of its own."""
    bounds = space.bounds
    if space.nature not in STRINGS or (bounds[NATURE] == CONTINUOUS).any():
        return np.inf
    return (bounds[HIGH] - bounds[LOW]).max() + 1


class P3(Algorithm, kind="p3"):
    """Goldman and Punch's population pyramid, which learns which genes belong together.

    It takes up to 5,000 genes of up to 16 values each, and keeps as many genomes as it turns out to
    need.

    Unlike the original, it tries a batch of changes to a genome at once, and combines those that
    succeed. It crosses plateaus on the hill too, where only the best genome so far gets more than
    two passes. A level learns a new linkage tree only once it has grown by a tenth. With a
    `window`, several genomes climb at once.

    Attributes:
        population: The most genomes in a batch, and the number of the best that it shows.
    """

    fits = STRINGS

    population: Population = 16

    def fitted(self, problem: BaseProblem, budget: Budget) -> Self:
        fitted = super().fitted(problem, budget)
        if alphabet_size(problem.space) > MOST_VALUES:
            raise InputError(
                f"'{self.kind}' takes bits, whole numbers and choices, "
                f"with at most {MOST_VALUES} values for each gene"
            )
        if problem.space.genes > MOST_GENES:
            raise InputError(
                f"'{self.kind}' takes at most {MOST_GENES:,} genes, not {problem.space.genes:,}"
            )
        return fitted

    def start(self, problem: BaseProblem, stream: Stream) -> PyramidSearch:
        return PyramidSearch(self, problem, stream)


class PyramidSearch(Search[P3]):
    """Its members are the best that have climbed. A climber has only one batch out at a time."""

    pyramid: Pyramid = saved("pyramid")
    next_start: int = saved("next_start")  # the member from which to climb next; -1 for none

    def __init__(self, algorithm: P3, problem: BaseProblem, stream: Stream) -> None:
        super().__init__(algorithm, problem, stream)
        self.pyramid = Pyramid(self.genomes)
        self.next_start = -1
        self.climbers: list[Climber] = []
        self.batch_size = min(algorithm.population, usual_batch(self.space))

        # A move on the hill adds its shift to its gene, wrapping round within the gene's values.
        self.lows = self.space.bounds[LOW]
        self.values = self.space.bounds[HIGH] - self.lows + 1
        self.move_genes, shifts = np.nonzero(np.arange(1, MOST_VALUES) < self.values[:, None])
        self.move_shifts = shifts + 1

    def begin(self, batch: Batch) -> None:
        super().begin(batch)
        self.pyramid = Pyramid(self.genomes[:0])
        self.next_start = int(self.keys.argmin())
        self.climbers = []

    def ask(self) -> Batch:
        number = self._idle_climber()
        while (genomes := self._trials(self.climbers[number])) is None:
            self._finish_stage(number)

        climber = self.climbers[number]
        climber.is_waiting = True
        batch = self.propose(genomes, climber=number)
        if not climber.is_base_new:
            batch.scores[0] = climber.scores
            batch.unscored = batch.unscored[1:]
        return batch

    def tell(self, batch: Batch) -> None:
        climber = self.climbers[int(batch.notes["climber"])]
        climber.take(batch)
        best = self.keys.argmin()
        if climber.key < self.keys[best]:
            self.genomes[best] = climber.genome
            self.scores[best] = climber.scores

    def accept(self, slots: Indices, genomes: Array, scores: Floats) -> Array:
        """A migrant that beats all members is the next to climb."""
        best_key = self.keys.min()
        kept = super().accept(slots, genomes, scores)
        if self.keys.min() < best_key:
            self.next_start = int(self.keys.argmin())
        return kept

    def _idle_climber(self) -> int:
        for number, climber in enumerate(self.climbers):
            if not climber.is_waiting:
                return number
        self.climbers.append(self._new_climber())
        return len(self.climbers) - 1

    def _new_climber(self) -> Climber:
        rng = self.rng
        # A gene's moves stay together, so that they start from the same value.
        places = rng.permutation(self.space.genes)
        moves = np.argsort(places[self.move_genes], kind="stable")
        start = self.next_start
        self.next_start = -1
        if start >= 0:
            return Climber(self.genomes[start], self.scores[start], moves)
        return Climber(self.space.random(1, rng)[0], blank_scores(1, 1)[0], moves)

    def _trials(self, climber: Climber) -> Array | None:
        """The base and some changes to it, or None if the stage has nothing left to evaluate."""
        genomes = climber.base[None].repeat(self.batch_size, axis=0)
        if climber.stage == HILL:
            count = self._move(climber, genomes[1:])
        else:
            level = self.pyramid.levels[climber.stage]
            count, climber.tried = level.donate(genomes[1:], climber.tried, self.stream)
        return genomes[: count + 1] if count or climber.is_base_new else None

    def _move(self, climber: Climber, trials: Array) -> int:
        """Changes one gene in each trial until the climb is over, and says how many it changed."""
        a_pass = len(climber.moves)
        end = climber.improved_at + a_pass
        if climber.key > self.keys.min():
            end = min(end, _PASSES * a_pass)
        count = min(end - climber.tried, len(trials), a_pass)
        if count <= 0:
            return 0

        moves = climber.moves.take(np.arange(climber.tried, climber.tried + count), mode="wrap")
        genes = self.move_genes[moves]
        lows = self.lows[genes]
        shifted = climber.base[genes] - lows + self.move_shifts[moves]
        trials[np.arange(count), genes] = lows + shifted % self.values[genes]
        climber.tried += count
        return count

    def _finish_stage(self, number: int) -> None:
        climber = self.climbers[number]
        has_earned_a_place = climber.stage == HILL or climber.improved_at > 0
        if has_earned_a_place and np.isfinite(climber.key):
            self.pyramid.add(climber.genome, climber.stage + 1)
        climber.next_stage()
        if climber.stage < len(self.pyramid.levels):
            self.pyramid.levels[climber.stage].learn(self.stream)
        else:
            self._replace_worst_member(climber)
            self.climbers[number] = self._new_climber()

    def _replace_worst_member(self, climber: Climber) -> None:
        worst = self.keys.argmax()
        is_member = (self.genomes == climber.genome).all(axis=1).any()
        if climber.key < self.keys[worst] and not is_member:
            self.genomes[worst] = climber.genome
            self.scores[worst] = climber.scores

    def state(self) -> State:
        state = super().state() | {"climbers": np.array(len(self.climbers))}
        for number, climber in enumerate(self.climbers):
            state |= with_prefix(f"climber{number}", climber.state())
        return state

    def restore(self, state: State) -> None:
        super().restore(state)
        self.climbers = []
        for number in range(int(state["climbers"])):
            own = under_prefix(f"climber{number}", state)
            climber = Climber(own["genome"], own["scores"], own["moves"])
            climber.restore(own)
            self.climbers.append(climber)

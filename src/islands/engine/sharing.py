"""A cheap fitness is called in place. Spare worker w evaluates for island w % islands."""

import time
from collections import deque

import numpy as np

from islands.arrays import Array
from islands.backends.team import Tag, Team
from islands.errors import salvage_of
from islands.evaluation.caller import Caller, seeds_of
from islands.evaluation.cost import SlowdownWatch, least_costly_seconds
from islands.evaluation.pooled import Label, labels_of
from islands.search.measurements import Measurements
from islands.search.scores import FITNESS

_TASKS_FOR_EACH = 8  # of what is left, so that tasks shrink, and the workers finish together
_MOST_TASKS_HELD = 3  # some are in reserve, since the dealer cannot deal while it evaluates


class Dealer:
    """Deals a batch out to an island's worker and its helpers, as each comes free.

    `known` has the scores of the evaluations that proved the fitness cheap.
    """

    def __init__(self, team: Team, islands: int, caller: Caller, known: dict[Label, bytes]) -> None:
        self.team = team
        self.caller = caller
        self.objectives = len(caller.problem.signs)
        self.helpers = range(team.rank + islands, team.size, islands)
        self.known = known
        threshold = least_costly_seconds(caller.problem.space.genes, team.size)
        self.slowdown = SlowdownWatch(threshold)

    @property
    def is_direct(self) -> bool:
        """Whether `measure` does no more than call the fitness here, once for each genome."""
        caller = self.caller
        has_rules = caller.sandbox or caller.rules.outlives_failures or caller.rules.ranks > 1
        return not (self.helpers or has_rules or caller.problem.is_noisy)

    def measure(self, genomes: Array, seeds: Array | None) -> Measurements:
        if self.known:
            return self._measure_the_rest(genomes, seeds)
        began = time.monotonic()
        measured = self._measure(genomes, seeds)
        worker_seconds = (time.monotonic() - began) * (1 + len(self.helpers))
        self.slowdown.observe(worker_seconds, len(genomes))
        return measured

    def _measure_the_rest(self, genomes: Array, seeds: Array | None) -> Measurements:
        labels = labels_of(genomes, seeds)
        is_batched = self.caller.problem.is_batched
        if is_batched and not self.known.keys() >= set(labels):
            return self._measure(genomes, seeds)
        # A cheap fitness is called for every evaluation, so one answer serves once.
        answers = [
            self.known.get(each) if is_batched else self.known.pop(each, None) for each in labels
        ]
        is_known = np.array([answer is not None for answer in answers])
        measured = Measurements.blank(len(genomes), self.objectives)
        measured[is_known] = Measurements.from_bytes(list(filter(None, answers)), self.objectives)
        try:
            if not is_known.all():
                measured[~is_known] = self._measure(genomes[~is_known], seeds_of(~is_known, seeds))
        except BaseException as error:
            salvage_of(error).scored.insert(0, (genomes[is_known], measured[is_known]))
            raise
        return measured

    def _measure(self, genomes: Array, seeds: Array | None) -> Measurements:
        # A batch function gets its batch whole: its last digits may depend on how that is split.
        if not self.helpers or self.caller.problem.is_batched:
            return self.caller.measure(genomes, seeds)
        measured = Measurements.blank(len(genomes), self.objectives)
        try:
            self._share(genomes, seeds, measured)
        except BaseException as error:
            done = ~np.isnan(measured.scores[:, FITNESS])
            salvage_of(error).scored.append((genomes[done], measured[done]))
            raise
        return measured

    def _share(self, genomes: Array, seeds: Array | None, measured: Measurements) -> None:
        deck = _Deck(len(genomes), hands=len(self.helpers) + 1)
        held: dict[int, deque[slice]] = {helper: deque() for helper in self.helpers}
        while deck.left or any(held.values()):
            for depth in range(_MOST_TASKS_HELD):
                for helper, tasks in held.items():
                    if len(tasks) <= depth and deck.can_spare(depth):
                        rows = deck.deal()
                        tasks.append(rows)
                        self.team.send(helper, (genomes[rows], seeds_of(rows, seeds)), Tag.TASK)

            has_own_task = deck.left > 0
            if has_own_task:
                rows = deck.deal()
                measured[rows] = self.caller.measure(genomes[rows], seeds_of(rows, seeds))

            has_answer = any(self.team.has_mail(helper, Tag.ANSWER) for helper in held)
            self.team.poll(wait=not (has_own_task or has_answer))
            for helper, tasks in held.items():
                while self.team.has_mail(helper, Tag.ANSWER):
                    measured[tasks.popleft()] = self.team.receive(helper, Tag.ANSWER)

    def dismiss(self) -> None:
        for helper in self.helpers:
            self.team.send(helper, None, Tag.TASK)


class _Deck:
    """The rows of a batch that no worker has yet."""

    def __init__(self, size: int, hands: int) -> None:
        self.size = size
        self.left = size
        self.hands = hands

    def deal(self) -> slice:
        start = self.size - self.left
        count = max(1, self.left // (_TASKS_FOR_EACH * self.hands))
        self.left -= count
        return slice(start, start + count)

    def can_spare(self, depth: int) -> bool:
        """Near the end, a task that waits behind `depth` others would leave another worker idle."""
        return self.left > max(depth * depth * self.hands // 2 - 1, depth, 1)


def help_out(team: Team, islands: int, caller: Caller) -> None:
    """What a spare worker does, until it is dismissed."""
    dealer = team.rank % islands
    while task := team.receive(dealer, Tag.TASK):
        team.send(dealer, caller.measure(*task), Tag.ANSWER)

"""One island's way to the fitness. It counts, caches and records, and keeps the best."""

from collections.abc import Callable, Iterator, Mapping

import numpy as np

from islands.arrays import Array, Floats, Indices, Stream
from islands.compiled.kernels import kernel
from islands.compiled.random import fill_bits
from islands.errors import salvage_of
from islands.evaluation.archive import Archive
from islands.evaluation.cache import Cache
from islands.evaluation.settings import Evaluation
from islands.evaluation.witnesses import MOST_WITNESSES, Witnesses
from islands.search.batch import Batch
from islands.search.details import NO_DETAILS
from islands.search.known import KnownEvaluations
from islands.search.measurements import Measurements
from islands.search.problem import BaseProblem
from islands.search.quality import Quality
from islands.search.scores import FITNESS, KEY, VIOLATION, blank_scores
from islands.search.state import State, Stateful, saved
from islands.search.tally import (
    EVALUATIONS,
    FAILURES,
    LIMIT,
    UNLIMITED,
    Fitness,
    Tally,
    assign_keys,
    evaluate_rows,
)

# Evaluates rows of genes. A noisy problem gets a seed for each.
Measure = Callable[[Array, Array | None], Measurements]


class Evaluator(Stateful):
    cache: Cache | None = saved("cache")
    archive: Archive | None = saved("archive")

    def __init__(
        self,
        problem: BaseProblem,
        quality: Quality,
        settings: Evaluation,
        front_size: int,
        measure: Measure,
        noise: Stream,
    ) -> None:
        objectives = len(problem.signs)
        self.problem = problem
        self.feasible_first = Quality(problem.signs)  # the order that decides the best
        self.measure = measure
        self.noise = noise
        self.tally = Tally(
            counts=np.array([0, 0, UNLIMITED]),
            rules=quality.rules,
            best_genome=np.zeros((1, problem.space.genes), problem.space.dtype),
            best_scores=blank_scores(1, objectives),
        )
        self.best_details = NO_DETAILS
        self.cache = Cache(settings.cache, objectives) if settings.cache else None
        self.archive = Archive(problem.signs, front_size) if objectives > 1 else None
        self.record: list[tuple[Array, Measurements]] | None = [] if settings.record else None
        self.witnesses: Witnesses | None = None

        # A built-in problem's kernel is called directly, unless its evaluations must be kept.
        self.keeps_evaluations = bool(self.cache or self.archive or settings.record)
        self.kernel: Fitness | None = None if self.keeps_evaluations else problem.fitness

    @property
    def evaluations(self) -> int:
        return self.tally.counts.item(EVALUATIONS)

    @property
    def best(self) -> Measurements:
        """One row: that of `tally.best_genome`."""
        return Measurements.of(self.tally.best_scores, [self.best_details])

    @property
    def allowance(self) -> int:
        """The evaluations that the budget still allows this island."""
        counts = self.tally.counts
        return counts.item(LIMIT) - counts.item(EVALUATIONS)

    def allow(self, evaluations: int) -> None:
        self.tally.counts[LIMIT] = min(self.evaluations + evaluations, UNLIMITED)

    def evaluate(self, batch: Batch) -> None:
        """Scores a batch here and now, as far as the budget goes."""
        self._reject_beyond(batch, self.allowance)
        rows = batch.unscored
        if self.kernel:
            evaluate_rows(
                self.kernel, self.problem.data, batch.genomes, batch.scores, rows, self.tally
            )
            batch.evaluations += len(rows)
        elif len(rows):
            before = self.evaluations  # what the cache answers does not count
            genomes = batch.genomes.take(rows, axis=0)
            if self.cache:
                measured = self.cache.measure(genomes, self._measure_and_keep)
            else:
                measured = self._measure_and_keep(genomes)
            self._score(batch, rows, measured)
            batch.evaluations += self.evaluations - before

    def preview(self, batches: list[Batch]) -> Iterator[tuple[Array, Array | None]]:
        """The genomes and seeds that `evaluate` will want measured, for each batch in turn."""
        room = self.allowance
        noise = self.noise.copy()
        for batch in batches:
            genomes = batch.genomes[batch.unscored[: max(room, 0)]]
            room -= len(genomes)
            if self.cache:
                genomes = self.cache.unknown(genomes)
            yield genomes, self._seeds_from(noise, len(genomes))

    def coming_seeds(self, count: int) -> Array | None:
        return self._seeds_from(self.noise.copy(), count)

    def new_seeds(self, count: int) -> Array | None:
        return self._seeds_from(self.noise, count)

    def _seeds_from(self, noise: Stream, count: int) -> Array | None:
        if not self.problem.is_noisy:
            return None
        seeds = np.empty(count, np.uint64)
        fill_bits(seeds, noise)
        return seeds

    def draw(self, genomes: Array) -> Measurements:
        """Evaluations that are counted and recorded, but are no candidates for the best."""
        measured = self._measure_and_keep(genomes)
        self.tally.counts[FAILURES] += np.isnan(measured.scores[:, VIOLATION:]).any(axis=1).sum()
        return measured

    def request(self, batch: Batch, room: int) -> Indices:
        """At most `room` rows of a batch, to be scored elsewhere and then given to `enter`."""
        self._reject_beyond(batch, room)
        if not self.cache:
            return batch.unscored
        self.fill_from(self.cache.known, batch)
        _, first_of_each = np.unique(batch.genomes[batch.unscored], axis=0, return_index=True)
        return batch.unscored[np.sort(first_of_each)]

    def enter(self, batch: Batch, rows: Indices, measured: Measurements) -> None:
        genomes = batch.genomes[rows]
        self._keep(genomes, measured)
        self._fill_in(batch, rows, measured)
        batch.evaluations += len(rows)
        if self.cache:
            self.cache.add(genomes, measured)
            told = dict(zip(map(np.ndarray.tobytes, genomes), measured.as_bytes(), strict=True))
            self.fill_from(told, batch)  # their twins, which were not requested

    def enter_unasked(self, genomes: Array, measured: Measurements) -> Floats:
        """Takes results that belong to no batch, and returns them as whole scores."""
        batch = Batch(genomes, measured.scores.copy(), np.arange(len(genomes)))
        self.enter(batch, batch.unscored, measured)
        return batch.scores

    def adopt(self, known: KnownEvaluations) -> None:
        """Makes them candidates for the best and the front, without counting them."""
        batch = Batch(known.genomes, known.measured.scores.copy(), np.arange(len(known)))
        self._score(batch, batch.unscored, known.measured)
        if self.archive:
            self.archive.add(known.genomes, known.measured)

    def _reject_beyond(self, batch: Batch, room: int) -> None:
        if len(batch.unscored) > room:
            room = max(room, 0)
            batch.scores[batch.unscored[room:], KEY] = np.nan
            batch.unscored = batch.unscored[:room]
            batch.is_whole = False

    def fill_from(self, known: Mapping[bytes, bytes], batch: Batch) -> None:
        """Scores the rows whose genes are among the keys, at no cost."""
        rows = [row for row in batch.unscored if batch.genomes[row].tobytes() in known]
        if rows:
            answers = [known[batch.genomes[row].tobytes()] for row in rows]
            measured = Measurements.from_bytes(answers, len(self.problem.signs))
            self._fill_in(batch, np.array(rows), measured)

    def _fill_in(self, batch: Batch, rows: Indices, measured: Measurements) -> None:
        self._score(batch, rows, measured)
        is_unscored = np.zeros(len(batch.genomes), bool)
        is_unscored[batch.unscored] = True
        is_unscored[rows] = False
        batch.unscored = np.flatnonzero(is_unscored)

    def _score(self, batch: Batch, rows: Indices, measured: Measurements) -> None:
        self._note_best_details(measured)
        _take_in(measured.scores, rows, batch.genomes, batch.scores, self.tally)
        if measured.details is not None:
            batch.add_details(rows, measured.details)

    def _note_best_details(self, measured: Measurements) -> None:
        """Of the row that `assign_keys` is about to make the best, if there is one."""
        has_details = self.best_details or measured.details is not None
        if not (has_details and len(measured)):
            return
        keys = self.feasible_first.of(measured.scores)
        row = keys.argmin()
        if keys[row] < self.tally.best_scores[0, KEY]:
            self.best_details = measured.all_details()[row]

    def _measure_and_keep(self, genomes: Array) -> Measurements:
        seeds = self.new_seeds(len(genomes))
        try:
            measured = self.measure(genomes, seeds)
        except BaseException as error:
            self._keep_finished(salvage_of(error).scored)
            raise
        self._keep(genomes, measured)
        if self.witnesses is None and self.problem.fitness is None:
            # The first batch is spread over the space, so an edit to the function shows in it.
            first_rows = np.arange(min(len(genomes), MOST_WITNESSES))
            self.witnesses = Witnesses(genomes, measured.scores, seeds).rows(first_rows)
        return measured

    def _keep(self, genomes: Array, measured: Measurements) -> None:
        self.tally.counts[EVALUATIONS] += len(genomes)
        if self.record is not None:
            self.record.append((genomes, measured))
        if self.archive:
            self.archive.add(genomes, measured)

    def _keep_finished(self, scored: list[tuple[Array, Measurements]]) -> None:
        """Of a batch that an error cut off. The search never sees them, but one may be the best."""
        while scored:
            genomes, measured = scored.pop(0)
            self._keep(genomes, measured)
            self._note_best_details(measured)
            assign_keys(genomes, measured.scores, np.arange(len(genomes)), self.tally)

    def _shared_arrays(self) -> State:
        """Kernels hold on to these, so they are restored in place."""
        return {
            "counts": self.tally.counts,
            "best_genome": self.tally.best_genome,
            "best_scores": self.tally.best_scores,
            "noise": self.noise,
        }

    def state(self) -> State:
        shared = {name: own.copy() for name, own in self._shared_arrays().items()}
        return super().state() | self.best.state("best_") | shared

    def restore(self, state: State) -> None:
        super().restore(state)
        for name, own in self._shared_arrays().items():
            own[:] = state[name]
        (self.best_details,) = Measurements.restored(state, "best_").all_details()
        self.witnesses = Witnesses.saved_in(state)


@kernel(borrows=True)
def _take_in(measured: Floats, rows: Indices, genomes: Array, scores: Floats, tally: Tally) -> None:
    """The k-th violation and fitness go to `rows[k]`, which keeps its step and digest."""
    for k in range(rows.size):
        scores[rows[k], VIOLATION] = measured[k, VIOLATION]
        for column in range(FITNESS, scores.shape[1]):
            scores[rows[k], column] = measured[k, column]
    assign_keys(genomes, scores, rows, tally)

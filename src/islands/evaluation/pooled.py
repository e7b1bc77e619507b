"""The fitness by way of the pool. What it has answered once, the journal answers from then on."""

import hashlib
from collections.abc import Iterable
from typing import NamedTuple

from islands.arrays import Array
from islands.backends.pool import Finished, Pool
from islands.errors import Interrupted
from islands.evaluation.caller import Caller, seeds_of
from islands.evaluation.cost import CostTrial, least_costly_seconds
from islands.search.measurements import Measurements
from islands.search.problem import BaseProblem
from islands.storage.journal import Entry, Journal, Results

Label = bytes  # of a genome, and of its seed if the fitness is noisy

_LABEL_BYTES = 16  # among a billion genomes, two share a label with a chance of 1e-21
_WAIT_SECONDS = 0.25
_RECALLED = 100  # of the latest evaluations, to judge their cost after a resume


def labels_of(genomes: Array, seeds: Array | None) -> list[Label]:
    """By SHA-256, which is the quickest sound hash where the processor has it built in."""
    salts = [b""] * len(genomes) if seeds is None else [seed.tobytes() for seed in seeds]
    return [
        hashlib.sha256(genome.tobytes() + salt).digest()[:_LABEL_BYTES]
        for genome, salt in zip(genomes, salts, strict=True)
    ]


class Task(NamedTuple):
    """One genome, or a whole batch for a batch function."""

    genomes: Array
    seeds: Array | None
    generation: int
    island: int


def perform(caller: Caller, task: Task) -> tuple[Measurements, str]:
    return caller.measure_one(task.genomes, task.seeds)


class Unused(NamedTuple):
    genome: Array
    generation: int
    island: int


class Activity(NamedTuple):
    """How the pool is doing."""

    running: int
    seconds_each: float | None
    busy_share: float


class PooledFitness:
    """Evaluations are requested ahead, collected as they finish, and then read with `measure`.

    Attributes:
        known: The measurements of every evaluation so far, as bytes, which take little room.
        unused: Those that `measure` has yet to be asked for.
    """

    def __init__(
        self,
        problem: BaseProblem,
        pool: Pool[Task],
        journal: Journal,
        origin: float,
        is_costly: bool | None,
    ) -> None:
        self.problem = problem
        self.pool = pool
        self.journal = journal
        self.origin = origin  # of the run's seconds, by `time.monotonic`
        self.trial = CostTrial(least_costly_seconds(problem.space.genes, pool.size), is_costly)
        self.known: dict[Label, bytes] = {}
        self.unused: dict[Label, Unused] = {}
        self.requested: set[Label] = set()
        self.arrived: list[Label] = []  # since the last `collect`
        self.last_error = ""
        self.calls = 0
        self.seconds = 0.0

    def recall(self, results: Results, unused_rows: Array) -> None:
        """Takes in the journal of a resumed run."""
        labels = labels_of(results.genomes, results.seeds)
        self.known |= zip(labels, results.measured.as_bytes(), strict=True)
        for row in unused_rows:
            origin = int(results.generations[row]), int(results.islands[row])
            self.unused[labels[row]] = Unused(results.genomes[row], *origin)
        self.trial.recall(results.seconds[-_RECALLED:].tolist())

    def request(self, task: Task) -> list[Label]:
        """Sees that every genome of the task gets evaluated, but none twice."""
        labels = labels_of(task.genomes, task.seeds)
        new_rows = {
            label: row
            for row, label in enumerate(labels)
            if label not in self.known and label not in self.requested
        }
        self.requested.update(new_rows)
        if self.problem.is_batched and new_rows:
            self.pool.submit(task)  # whole, since its last digits may depend on how it is split
            return labels
        for row in new_rows.values():
            rows = slice(row, row + 1)
            seeds = seeds_of(rows, task.seeds)
            self.pool.submit(Task(task.genomes[rows], seeds, task.generation, task.island))
        return labels

    def collect(self, seconds: float) -> list[Label]:
        """Those that have become known. It waits at most that long for the first."""
        self._take_in(self.pool.collect(0 if self.arrived else seconds))
        return self.take_arrived()

    def take_arrived(self) -> list[Label]:
        arrived = self.arrived
        self.arrived = []
        return arrived

    def wait_for(self, labels: list[Label]) -> None:
        """Only a signal ends the wait, since the caller is in the midst of something."""
        is_out_of_time = self.pool.is_out_of_time
        self.pool.is_out_of_time = lambda: False
        for label in labels:
            while label not in self.known:
                if self.pool.is_stopping:
                    raise Interrupted
                self._take_in(self.pool.collect(_WAIT_SECONDS))
        self.pool.is_out_of_time = is_out_of_time

    def measure(self, genomes: Array, seeds: Array | None) -> Measurements:
        labels = labels_of(genomes, seeds)
        if not all(label in self.known for label in labels):  # the cache has dropped one
            self.wait_for(self.request(Task(genomes, seeds, generation=-1, island=-1)))
        return self.use(labels)

    def use(self, labels: Iterable[Label]) -> Measurements:
        labels = list(labels)
        for label in labels:
            self.unused.pop(label, None)
        return self.measurements_of(labels)

    def measurements_of(self, labels: Iterable[Label]) -> Measurements:
        answers = [self.known[label] for label in labels]
        return Measurements.from_bytes(answers, len(self.problem.signs))

    def close(self, is_patient: bool = False) -> None:
        """Takes in what is under way and finishes in time. A failure is only noted."""
        for finished in self.pool.close(is_patient):
            self._note(finished)
        self.journal.sync()

    def activity(self) -> Activity:
        seconds_each = self.seconds / self.calls if self.calls else None
        return Activity(len(self.pool.running), seconds_each, self.pool.busy_share)

    def _take_in(self, all_finished: list[Finished[Task]]) -> None:
        for finished in all_finished:
            self._note(finished)
        self.journal.sync()
        for finished in all_finished:
            error = finished.outcome.error
            if error and not isinstance(error, Interrupted):
                raise error

    def _note(self, finished: Finished[Task]) -> None:
        task, worker, dealt_at, outcome = finished
        if isinstance(outcome.error, Interrupted):
            return
        if outcome.error:
            measured = Measurements.blank(len(task.genomes), len(self.problem.signs))
            message = str(outcome.error)
        else:
            measured, message = outcome.value
            self._learn(task, measured)
        self.last_error = message or self.last_error
        self.calls += len(measured)
        self.seconds += outcome.seconds

        seconds_each = outcome.seconds / len(measured)
        self.trial.observe(worker, seconds_each)
        entry = Entry(
            generation=task.generation,
            island=task.island,
            genomes=task.genomes,
            seeds=task.seeds,
            measured=measured,
            worker=worker,
            workers=self.pool.team.size,
            started=dealt_at - self.origin,
            seconds=outcome.seconds,
            message=message,
            is_final=not outcome.error,
        )
        is_durable = bool(self.trial.is_costly) or seconds_each >= self.trial.threshold
        self.journal.add(entry, is_durable)

    def _learn(self, task: Task, measured: Measurements) -> None:
        answers = measured.as_bytes()
        for row, label in enumerate(labels_of(task.genomes, task.seeds)):
            self.requested.discard(label)
            if label not in self.known:
                self.known[label] = answers[row]
                self.unused[label] = Unused(task.genomes[row], task.generation, task.island)
                self.arrived.append(label)

"""The islands that one worker holds, and how they run a block of generations."""

import time

import numpy as np

from islands.arrays import Array, Floats
from islands.backends.team import Team
from islands.compiled.clock import compile_seconds
from islands.engine.exchange import Exchange, islands_of
from islands.engine.island import Island
from islands.engine.messages import Nominees, Order, Report
from islands.engine.plan import Plan
from islands.engine.sharing import Dealer
from islands.evaluation.evaluator import Evaluator, Measure
from islands.search.hypervolume import reference_beyond
from islands.search.measurements import Measurements
from islands.search.scores import FITNESS, KEY
from islands.search.state import State
from islands.search.statistics import COLUMNS, ELAPSED, SPENT
from islands.search.tally import LIMIT, UNLIMITED
from islands.storage.log import Log
from islands.system import signals


def next_multiple(generation: int, interval: int) -> int:
    return (generation // interval + 1) * interval


def _even_part(remaining: int, turn: int, islands: int) -> int:
    """What is left over goes to other islands in each generation."""
    each, left_over = divmod(remaining, islands)
    return each + (turn % islands < left_over)


def _part_by_effort(
    remaining: int, efforts: Floats, island: int, generation: int, workers: int
) -> int:
    """The last few go to one island after another, since not every island can use so few."""
    if remaining <= efforts.sum() / workers:
        started = np.flatnonzero(efforts)
        return remaining if island == started[generation % len(started)] else 0
    ends = np.round(np.cumsum(np.append(0, efforts)) / efforts.sum() * remaining)
    return int(ends[island + 1] - ends[island])


class Archipelago:
    """`dealer` is where `measure` comes from, if the fitness is called in place."""

    def __init__(
        self, plan: Plan, team: Team, measure: Measure, dealer: Dealer | None = None
    ) -> None:
        self.plan = plan
        self.team = team
        self.dealer = dealer
        self.workers = min(team.size, plan.islands)  # those that hold islands
        self.compiled_before = compile_seconds()
        self.log = Log()
        numbers = islands_of(team.rank, self.workers, plan.islands)
        self.islands = [Island(number, plan, measure, self.log, dealer) for number in numbers]
        self.exchange = Exchange(plan, team, self.workers, [island.port for island in self.islands])
        self.interval = plan.migration.interval if plan.migration.happens(plan.islands) else None
        self.generation = -1  # the latest to have closed
        self.history = self._blank_history(0)  # of the block under way
        self.origin = time.monotonic()

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self.origin

    def run_block(self, order: Order) -> Report:
        first = self.generation
        self._open_block(order)
        while self.generation < order.until:
            end = min(order.until, self._next_meeting())
            span = self.history[:, self.generation - first : end - first]
            began = self.elapsed
            for island, rows in zip(self.islands, span, strict=True):
                island.run(rows, order.shares[island.number])
            # Kernels have no clock, so the generations between two meetings share the time evenly.
            pace = (self.elapsed - began) / span.shape[1]
            span[..., ELAPSED] = began + pace * np.arange(1, span.shape[1] + 1)
            self._meet(end, span[:, -1])
        if self.dealer:
            self.dealer.known.clear()
        return self._close_block()

    def open_generation(self, order: Order) -> None:
        """Starts a block of one generation, in which the caller asks and tells the islands."""
        self._open_block(order)
        for island in self.islands:
            island.open_generation(order.shares[island.number])

    def close_generation(self) -> Report:
        rows = self.history[:, 0]
        for island, row in zip(self.islands, rows, strict=True):
            island.close_generation(row)
        rows[:, ELAPSED] = self.elapsed
        self._meet(self.generation + 1, rows)
        return self._close_block()

    def _open_block(self, order: Order) -> None:
        self.history = self._blank_history(order.until - self.generation)
        for island in self.islands:
            self.allow(island, order)

    def allow(self, island: Island, order: Order) -> None:
        if not island.is_open:  # or a part of its allowance is spent
            island.evaluator.allow(self._allowance(island.number, order))

    def _allowance(self, island: int, order: Order) -> int:
        if order.remaining is None:
            return UNLIMITED
        if not self.plan.has_late_starts:
            return _even_part(order.remaining, island + self.generation, self.plan.islands)
        if self.generation < 0:  # the plan has checked that the first populations fit
            return UNLIMITED
        efforts = order.shares * self.plan.efforts
        workers = self.plan.concurrency or 1
        return _part_by_effort(order.remaining, efforts, island, self.generation, workers)

    def _close_block(self) -> Report:
        self.exchange.collect()  # with nothing in flight, the islands' states are whole
        history = self.history
        self.history = self._blank_history(0)
        return self.report(history)

    def _next_meeting(self) -> int:
        intervals = filter(None, (self.interval, self.plan.snapshots))
        meetings = (next_multiple(self.generation, interval) for interval in intervals)
        return min(meetings, default=UNLIMITED)

    def _meet(self, generation: int, rows: Floats) -> None:
        """What happens once every island has closed that generation, whose history is `rows`."""
        self.generation = generation
        if generation == 0:
            self.agree_on_reference(rows)
        if self.is_migration(generation):
            self._migrate(rows)
        if self.is_snapshot(generation):
            for island in self.islands:
                island.log_snapshot()

    def is_migration(self, generation: int) -> bool:
        return self.interval is not None and generation > 0 and generation % self.interval == 0

    def is_snapshot(self, generation: int) -> bool:
        return self.plan.snapshots is not None and generation % self.plan.snapshots == 0

    def _migrate(self, rows: Floats) -> None:
        self.exchange.collect()  # those sent last time, if they were delayed
        self.exchange.send(self.generation)
        if not self.plan.migration.delay:
            self.exchange.collect()
        for island, row in zip(self.islands, rows, strict=True):
            island.settle_migrants(row)

    def agree_on_reference(self, rows: Floats) -> None:
        """The point from which all islands measure hypervolume, if there are several objectives."""
        problem = self.plan.problem
        if len(problem.signs) == 1:
            return
        reference = problem.reference_point()
        if reference is None:
            own = np.concatenate([island.search.scores[:, FITNESS:] for island in self.islands])
            gathered = self.team.gather(own, self.workers)
            found = reference_beyond(np.concatenate(gathered), problem.signs) if gathered else None
            reference = self.team.broadcast(found, self.workers)
        for island, row in zip(self.islands, rows, strict=True):
            island.reference[:] = reference
            island.summarise(row)

    def nominees(self, count: int) -> list[Nominees]:
        return [island.nominees(count) for island in self.islands]

    def draw(self, genomes: Array) -> list[Measurements]:
        return [island.evaluator.draw(share) for island, share in self.shares_of(genomes)]

    def shares_of(self, genomes: Array) -> list[tuple[Island, Array]]:
        """Each island draws its share with its own noise, so the workers make no difference."""
        shares = np.array_split(genomes, self.plan.islands)
        pairs = ((island, shares[island.number]) for island in self.islands)
        return [(island, share) for island, share in pairs if len(share)]

    def states(self) -> list[State]:
        return [island.state() for island in self.islands]

    def restore(self, generation: int, elapsed: float, states: list[State]) -> None:
        self.generation = generation
        self.origin -= elapsed
        for island, state in zip(self.islands, states, strict=True):
            island.restore(state)

    def interim_report(self) -> Report:
        """Of evaluations that belong to no closed generation."""
        for island in self.islands:
            island.log_evaluations()
        return self.report(self._blank_history(0))

    def unfinished_report(self) -> Report:
        """For a run that ends within a block: the generations that all our islands have closed."""
        history = self.history[:, self.history[..., SPENT].all(axis=0)]
        history[history[..., ELAPSED] == 0, ELAPSED] = self.elapsed
        return self.with_fronts(self.interim_report())._replace(history=history)

    def with_fronts(self, report: Report) -> Report:
        archives = [island.evaluator.archive for island in self.islands]
        genomes = [part for archive in archives if archive for part in archive.genomes]
        measured = [part for archive in archives if archive for part in archive.measured]
        if not genomes:
            return report
        return report.with_candidates(np.concatenate(genomes), Measurements.joined(measured))

    def _blank_history(self, generations: int) -> Floats:
        return np.zeros((len(self.islands), generations, len(COLUMNS)))

    def leader(self) -> Evaluator:
        """The one that has the best genome."""
        evaluators = (island.evaluator for island in self.islands)
        return min(evaluators, key=lambda evaluator: evaluator.tally.best_scores[0, KEY])

    def report(self, history: Floats, logged_up_to: float = np.inf) -> Report:
        tallies = [island.evaluator.tally for island in self.islands]
        leader = self.leader()
        return Report(
            worker=self.team.rank,
            history=history,
            log=self.log.emptied(logged_up_to),
            genomes=leader.tally.best_genome,
            measured=leader.best,
            counts=np.sum([tally.counts[:LIMIT] for tally in tallies], axis=0),
            was_cut_short=any(island.is_short_of_budget for island in self.islands),
            signalled=signals.stop_requested(),
            last_error=self.dealer.caller.last_error if self.dealer else "",
            compile_seconds=compile_seconds() - self.compiled_before,
            has_turned_costly=self.dealer is not None and self.dealer.slowdown.is_costly,
        )

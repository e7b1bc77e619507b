"""One island: a search with its own random stream and evaluator. It knows nothing of workers."""

from functools import cached_property

import numpy as np

from islands.algorithms.base import Search
from islands.arrays import Array, Floats
from islands.compiled.random import generator, new_stream
from islands.engine.fusing import Fusion, fusion_of
from islands.engine.messages import Nominees
from islands.engine.plan import Plan
from islands.engine.port import Port, inbox_state
from islands.engine.schedule import Schedule
from islands.engine.sharing import Dealer
from islands.evaluation.evaluator import Evaluator, Measure
from islands.search.amount_sizes import amount_sizes
from islands.search.batch import Batch, Purpose
from islands.search.details import NO_DETAILS
from islands.search.state import State, Stateful, saved, under_prefix, with_prefix
from islands.search.statistics import summarise, summarise_front
from islands.storage.log import Log, evaluations, members


class Island(Stateful):
    """Within a generation it is asked for batches and told their scores, for as long as it is due.

    `run` does that with a fitness that can be called here. Its state is whole between any two
    calls, whatever batches are out.
    """

    generation: int = saved("generation")  # the latest to have been opened
    is_open: bool = saved("is_open")
    reference: Floats = saved("reference")  # from which its hypervolume is measured
    search: Search = saved("search")
    schedule: Schedule = saved("schedule")
    port: Port = saved("port")

    def __init__(
        self, number: int, plan: Plan, measure: Measure, log: Log, dealer: Dealer | None
    ) -> None:
        problem = plan.problem
        quality = plan.quality()
        self.number = number
        self.plan = plan
        self.log = log
        self.dealer = dealer
        self.generation = -1
        self.is_open = False
        self.reference = np.zeros(len(problem.signs))
        self.batches_out: list[Batch] = []
        self.amount_sizes = NO_DETAILS  # of its first population; only island 0 keeps them
        # A kernel is quicker than a look-up, and a noisy fitness is meant to be drawn again.
        is_worth_sparing = not (problem.fitness or problem.is_noisy)
        known = plan.known_evaluations
        self.known_answers = known.answers if known and is_worth_sparing else {}

        self.stream = new_stream(plan.seed, number)
        noise = new_stream(plan.seed, number, 0, 0)  # the seeds of a noisy fitness
        self.evaluator = Evaluator(problem, quality, plan.evaluation, plan.front, measure, noise)
        self.search = plan.algorithm_of(number).start(problem, self.stream)
        if plan.migration.happens(plan.islands):
            self.search.fewest_members = plan.migration.migrants
        self.schedule = Schedule(self.search, quality)
        self.port = Port(number, self.schedule, quality, plan.migration, log)

    def run(self, history: Floats, share: float) -> None:
        """Runs a generation for each row of `history`, and fills the row."""
        is_at_rest = self.generation >= 0 and not (self.is_open or self.batches_out)
        fusion = self._fusion  # made at once, so that workers can share its compiling
        if fusion and is_at_rest and fusion.run(history):
            self.generation += len(history)
            self.search.generation = self.generation
            return
        for row in history:
            self.open_generation(share)
            while self.is_due:
                while self.wants_batch:
                    self.ask()
                self.evaluate_oldest()
            self.close_generation(row)
        if fusion:
            fusion.check_replay()

    def evaluate_oldest(self) -> None:
        """Scores reach a search in the order in which it asked, so who evaluates never matters."""
        batch = self.batches_out[0]
        self.evaluator.evaluate(batch)
        self.tell(batch)

    @cached_property
    def _fusion(self) -> Fusion | None:
        if self.known_answers or not self.schedule.is_plain:
            return None
        return fusion_of(self.search, self.evaluator, self.dealer)

    def open_generation(self, share: float) -> None:
        """`share` scales the effort. An island that was saved within a generation just goes on."""
        if self.is_open:
            return
        self.is_open = True
        self.generation += 1
        self.search.generation = self.generation
        if self.generation:
            self.schedule.grant_generation(share)
            return
        if self.schedule.is_dormant:
            genomes = self.search.space.random(self.search.fewest_members, self.search.rng)
            batch = self.schedule.ask_for_population(genomes)
        else:
            batch = self._ask_for_first_population()
        if known := self.plan.known_evaluations:
            if self.number == 0:
                self.evaluator.adopt(known)
            self.evaluator.fill_from(known.answers, batch)
        self.batches_out.append(batch)

    def _ask_for_first_population(self) -> Batch:
        first = self.plan.first_population(self.number, generator(self.stream))
        batch = self.schedule.ask_for_population(first.genomes)
        batch.notes |= first.notes()
        return batch

    @property
    def is_due(self) -> bool:
        """Whether the generation cannot close before this island has been told more."""
        if self.schedule.credit > 0:
            return self.schedule.can_spend(self.evaluator.allowance)
        return not len(self.search.genomes)

    @property
    def wants_batch(self) -> bool:
        """Whether its window has room."""
        count = len(self.batches_out)
        return count == 0 or (count < self.schedule.window and not self.awaits_population)

    @property
    def awaits_population(self) -> bool:
        """Until that is told, its search cannot be asked for anything."""
        return any(batch.purpose is Purpose.POPULATION for batch in self.batches_out)

    @property
    def room(self) -> int:
        """The evaluations that the budget leaves for batches that are not out yet."""
        room = self.evaluator.allowance
        for batch in self.batches_out:
            room -= len(batch.unscored)
        return max(room, 0)

    @property
    def is_short_of_budget(self) -> bool:
        """Whether the end of the budget may have changed what it did."""
        if self.schedule.is_dormant and self.schedule.credit <= 0:
            return False
        return self.room < self.search.algorithm.population

    def batches_within(self, generation: int, share: float) -> list[Batch]:
        """Of those that are out, the ones that will be evaluated by the end of that generation."""
        return self.schedule.within(self.batches_out, generation - self.generation, share)

    def generations_ahead(self) -> float:
        return self.schedule.generations_ahead(self.batches_out)

    def ask(self) -> Batch:
        if self.schedule.is_dormant:
            self.schedule.wake()
            batch = self._ask_for_first_population()
        else:
            batch = self.schedule.ask(self.room)
        if self.known_answers:
            self.evaluator.fill_from(self.known_answers, batch)
        self.batches_out.append(batch)
        return batch

    def tell(self, batch: Batch) -> None:
        self.batches_out.remove(batch)
        batch.usual_details = self.evaluator.best_details
        self.schedule.tell(batch)
        if batch.purpose is Purpose.POPULATION:
            self.port.settle_offers()
            if self.number == 0 and not batch.restarts and batch.details is not None:
                self.amount_sizes = amount_sizes(batch.details)

    def close_generation(self, row: Floats) -> None:
        self.is_open = False
        self.log_evaluations()
        self.summarise(row)

    def settle_migrants(self, row: Floats) -> None:
        """The generation's `row` of history shows the population with them."""
        if len(self.port.inbox):
            self.port.settle_migrants()
            self.summarise(row)

    def summarise(self, row: Floats) -> None:
        search = self.search
        diversity = search.diversity(search.genomes, search.space.bounds)
        summarise(search.scores, diversity, self.evaluator.tally, row)
        if self.evaluator.archive:
            summarise_front(search.scores, self.port.quality.signs, self.reference, row)

    def nominees(self, count: int) -> Nominees:
        rows = np.argsort(self.search.keys, kind="stable")[:count]
        tally = self.evaluator.tally
        return Nominees(
            genomes=self.search.genomes[rows],
            scores=self.search.scores[rows],
            luckiest_genome=tally.best_genome,
            luckiest_scores=tally.best_scores,
            reference=self.reference,
        )

    def log_snapshot(self) -> None:
        search = self.search
        columns = members(search.space, search.genomes, search.scores)
        columns["genes"] = search.genomes.copy()
        self.log.add("snapshots", self.generation, self.number, columns)

    def log_evaluations(self) -> None:
        while self.evaluator.record:
            genomes, measured = self.evaluator.record.pop(0)
            columns = evaluations(self.search.space, genomes, measured)
            self.log.add("evaluated", self.generation, self.number, columns)

    def state(self) -> State:
        state = super().state() | self.evaluator.state()
        state["stream"] = self.stream.copy()
        state["batches_out"] = np.array(len(self.batches_out))
        for place, batch in enumerate(self.batches_out):
            state |= with_prefix(f"batch{place}", batch.state())
        if self.evaluator.witnesses and self.number == 0:  # one island's are enough
            state |= self.evaluator.witnesses.state()
        if self.amount_sizes:
            state["amount_sizes"] = np.array([self.amount_sizes])
        return state

    def inbox_state(self, migrants: Array) -> State:
        """The part of `state` that would change if they were in its inbox."""
        return with_prefix("port", inbox_state(migrants))

    def restore(self, state: State) -> None:
        super().restore(state)
        self.evaluator.restore(state)
        if "amount_sizes" in state:
            self.amount_sizes = state["amount_sizes"].item()
        self.stream[:] = state["stream"]  # in place, since the search holds it too
        self.search.generation = self.generation
        self.batches_out = [
            Batch.restored(under_prefix(f"batch{place}", state))
            for place in range(int(state["batches_out"]))
        ]

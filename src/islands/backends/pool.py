"""Deals tasks to whichever worker is free. It knows nothing of what they are.

Worker 0 takes tasks too. It works on its main thread, as every worker does, while a second thread
deals.
"""

import contextlib
import queue
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from typing import Any, NamedTuple

from islands.backends.team import Tag, Team, portable
from islands.errors import Interrupted
from islands.system import signals
from islands.system.interruption import Interrupter

_GRACE_SECONDS = 2.5  # for tasks under way when a stop comes; the watchdog steps in at 3
_GIVE_WAY_SECONDS = 1.0  # for a worker to say that it has dropped its task

# The dealer looks for answers a hundred times in a task's usual length, within these pauses.
_LOOKS_A_TASK = 100
_SHORTEST_PAUSE = 1e-4
_LONGEST_PAUSE = 5e-3

# The dealer gives the GIL up at every message, and would wait Python's usual 5 ms to get it back.
_SWITCH_SECONDS = 1e-4
_STALL_SECONDS = 0.1  # a pause that overruns by this much was held up by worker 0's own task


class Outcome(NamedTuple):
    """What a worker says of a task."""

    value: Any
    error: BaseException | None  # `Interrupted` if the task was dropped
    seconds: float
    is_signalled: bool


class Finished[Task](NamedTuple):
    task: Task
    worker: int
    dealt_at: float  # by `time.monotonic`
    outcome: Outcome


def _attempt(perform: Callable[[Any], Any], task: Any, interrupter: Interrupter) -> Outcome:
    began = time.monotonic()
    value = error = None
    try:
        value = interrupter.call(perform, task)
    except BaseException as caught:
        error = caught
    return Outcome(value, error, time.monotonic() - began, signals.stop_requested())


def serve(team: Team, perform: Callable[[Any], Any]) -> None:
    """What every worker but 0 does, until the pool is closed."""

    def is_called_off() -> bool:
        if not team.allows_threads:
            return False
        team.poll()
        return team.has_mail(0, Tag.TASK)  # nothing else is sent to a worker that is busy

    with Interrupter(is_called_off) as interrupter:
        while (task := team.receive(0, Tag.TASK)) is not None:
            outcome = _attempt(perform, task, interrupter)
            if outcome.error:
                outcome = outcome._replace(error=portable(outcome.error))
            team.send(0, outcome, Tag.ANSWER)


def with_pool[T](team: Team, perform: Callable[[Any], Any], body: Callable[[Pool], T]) -> T:
    """Worker 0's side of `serve`. The `body` must close the pool. It may be on another thread."""
    pool: Pool = Pool(team, perform)
    with pool.interrupter:
        if not pool.has_own_thread:
            return body(pool)

        future: Future[T] = Future()

        def deal() -> None:
            try:
                future.set_result(body(pool))
            except BaseException as error:
                future.set_exception(error)
            pool.own_tasks.put(None)

        with _switching_quickly():
            with signals.held_back():
                threading.Thread(target=deal, daemon=True).start()
            while not future.done():
                with contextlib.suppress(Interrupted):  # the dealer is stopping the run already
                    pool.perform_own_task()
        return future.result()


@contextlib.contextmanager
def _switching_quickly() -> Iterator[None]:
    usual = sys.getswitchinterval()
    sys.setswitchinterval(min(usual, _SWITCH_SECONDS))
    try:
        yield
    finally:
        sys.setswitchinterval(usual)


class Pool[Task]:
    """Tasks start in the order in which they were submitted.

    Attributes:
        running: Each busy worker's task, and when it was dealt.
        waited_seconds: For how long the dealer has waited for answers.
        is_out_of_time: While it says so, no task starts, as after a signal.
    """

    def __init__(self, team: Team, perform: Callable[[Task], Any]) -> None:
        self.team = team
        self.perform = perform
        self.interrupter = Interrupter(self._is_past_grace)
        self.waiting: deque[Task] = deque()
        self.running: dict[int, tuple[Task, float]] = {}
        self.free = deque(range(1, team.size))
        self.is_out_of_time: Callable[[], bool] = lambda: False
        self.is_closed = False

        self.has_own_thread = team.size > 1 and team.allows_threads
        self.takes_own_tasks = team.size == 1 or self.has_own_thread
        self.own_tasks: queue.SimpleQueue[Task | None] = queue.SimpleQueue()
        self._own_outcomes: queue.SimpleQueue[Outcome] = queue.SimpleQueue()

        self._heard_of_signal = False
        self._stopping_since: float | None = None
        self._opened_at = time.monotonic()
        self._busy_seconds = 0.0
        self.waited_seconds = 0.0
        self._starved_seconds = 0.0
        self._latest_seconds = 0.0
        self._stalled_seconds = 0.0

    @property
    def size(self) -> int:
        """The workers that take tasks."""
        return self.team.size - (not self.takes_own_tasks)

    @property
    def is_signalled(self) -> bool:
        return self._heard_of_signal or signals.stop_requested()

    @property
    def is_stopping(self) -> bool:
        return self.is_closed or self.is_signalled or self.is_out_of_time()

    @property
    def busy_share(self) -> float:
        """Of all the workers' time since the pool opened."""
        now = time.monotonic()
        under_way = sum(now - dealt_at for _, dealt_at in self.running.values())
        return (self._busy_seconds + under_way) / (self.team.size * (now - self._opened_at))

    @property
    def supplied_share(self) -> float:
        """The share of the workers that had a task while the dealer waited.

        Unlike the busy share, it is not lowered by the dealer's own work, such as compiling.
        """
        return 1 - self._starved_seconds / self.waited_seconds if self.waited_seconds else 1.0

    def submit(self, task: Task) -> None:
        self.waiting.append(task)

    def collect(self, seconds: float) -> list[Finished[Task]]:
        """Deals, and waits at most that long for any task to finish. A lone worker performs one."""
        until = time.monotonic() + seconds
        self._deal()
        if self.team.size == 1 and self.running:
            self.perform_own_task()
        began = time.monotonic()
        idle_share = 1 - len(self.running) / self.size
        finished = self._take_answers(0)
        while not finished and (now := time.monotonic()) < until:
            pause = max(self._latest_seconds, now - began) / _LOOKS_A_TASK
            finished = self._take_answers(min(max(pause, _SHORTEST_PAUSE), _LONGEST_PAUSE))
        waited = time.monotonic() - began
        self.waited_seconds += waited
        self._starved_seconds += waited * idle_share
        if self.team.size > 1 and not any(each.outcome.error for each in finished):
            self._deal()  # now, since the caller may take a while over the answers
        return finished

    def close(self, is_patient: bool = False) -> Iterator[Finished[Task]]:
        """Yields the tasks under way that finish within the grace, and calls the others off.

        If it `is_patient`, the grace begins only with a signal or when time is up.
        """
        if self.is_closed:
            return
        self.waiting.clear()
        while is_patient and self.running and not self.is_stopping:
            yield from self.collect(_LONGEST_PAUSE)
        self.is_closed = True
        if self.is_signalled and not is_patient:
            signals.heed()
        while self.running and not self._is_past_grace():
            yield from self.collect(_LONGEST_PAUSE)
        for worker in range(1, self.team.size):
            self.team.send(worker, None, Tag.TASK)
        until = time.monotonic() + _GIVE_WAY_SECONDS
        while self.running and time.monotonic() < until:
            yield from self.collect(_LONGEST_PAUSE)

    def perform_own_task(self) -> None:
        """On the main thread."""
        task = self.own_tasks.get()
        if task is not None:
            self._own_outcomes.put(_attempt(self.perform, task, self.interrupter))

    def _is_past_grace(self) -> bool:
        if not self.is_stopping:
            self._stopping_since = None
            return False
        now = time.monotonic()
        self._stopping_since = self._stopping_since or now
        return now >= self._stopping_since + _GRACE_SECONDS

    def _deal(self) -> None:
        if not self.waiting or self.is_stopping:
            return
        while self.waiting and self.free:
            worker = self.free.popleft()
            self.team.send(worker, self._start(worker), Tag.TASK)
        if self.waiting and self.takes_own_tasks and 0 not in self.running:
            self.own_tasks.put(self._start(0))

    def _start(self, worker: int) -> Task:
        task = self.waiting.popleft()
        self.running[worker] = task, time.monotonic()
        return task

    def _take_answers(self, pause: float) -> list[Finished[Task]]:
        answers = []
        began = time.monotonic()
        with contextlib.suppress(queue.Empty):
            answers.append((0, self._own_outcomes.get(timeout=pause)))
        while answer := self.team.receive_from_any(Tag.ANSWER):
            answers.append(answer)
        if 0 in self.running and self.has_own_thread:
            self._note_stall(time.monotonic() - began - pause)
        return [self._finish(worker, outcome) for worker, outcome in answers]

    def _finish(self, worker: int, outcome: Outcome) -> Finished[Task]:
        task, dealt_at = self.running.pop(worker)
        if worker:
            self.free.append(worker)
        was_dropped = isinstance(outcome.error, Interrupted)
        self._heard_of_signal |= outcome.is_signalled or (was_dropped and not self.is_stopping)
        self._busy_seconds += outcome.seconds
        self._latest_seconds = outcome.seconds
        return Finished(task, worker, dealt_at, outcome)

    def _note_stall(self, seconds: float) -> None:
        """Compiled code may hold the GIL. Worker 0 then only deals, if that is the lesser loss."""
        if seconds < _STALL_SECONDS:
            return
        self._stalled_seconds += seconds
        # On average, the other workers run dry half way through a stall.
        others_lost = self._stalled_seconds * (self.team.size - 1) / 2
        if others_lost > time.monotonic() - self._opened_at:
            self.takes_own_tasks = False

"""Progress on standard error: a bar on a terminal, and plain lines in a batch log."""

import contextlib
import sys
from collections.abc import Callable, Iterator
from datetime import timedelta
from functools import partial

import numpy as np

from islands.analysis.summary import fitness_text, titled
from islands.backends.launcher import launch
from islands.backends.watchdog import is_interactive
from islands.compiled.clock import announcing
from islands.engine.coordination.progress import Progress
from islands.engine.plan import Plan

# Lines come each time the run has grown by half, within these seconds.
_SHORTEST_SILENCE = 2.0
_LONGEST_SILENCE = 60.0
_LONGEST_ESTIMATE = 1e9  # seconds; a timedelta cannot hold every float

_COMPILING = "Compiling, which takes some seconds. Later runs will find it done."

Display = Callable[[Progress], None]


@contextlib.contextmanager
def progress_display(plan: Plan, quiet: bool) -> Iterator[Display | None]:
    if quiet:
        yield None
        return
    _say(f"{titled(plan.problem)}: {plan.islands} island(s), seed {plan.seed}")
    if sys.stderr.isatty() and not launch():  # under a launcher, isatty says nothing
        with _bar(_Describer()) as display:
            yield display
    else:
        yield _lines(_Describer())


def announcing_compilation(quiet: bool | None) -> contextlib.AbstractContextManager[None]:
    """Unless told, it speaks only where somebody seems to be watching."""
    if quiet is None:
        quiet = not ((sys.stderr.isatty() and not launch()) or is_interactive())
    if quiet:
        return contextlib.nullcontext()
    return announcing(partial(_say, _COMPILING))


def _say(line: str) -> None:
    print(line, file=sys.stderr, flush=True)


class _Describer:
    """Measures the pace from the first report on, since work before a resume is no guide."""

    first: Progress | None = None

    def __call__(self, now: Progress) -> str:
        self.first = first = self.first or now
        has_best = not np.isnan(now.best_fitness).any()
        best = fitness_text(now.best_fitness) if has_best else "none yet"
        text = f"generation {max(now.generation, 0):,}  best {best}"
        if not now.feasible:
            text += " (infeasible)"
        seconds = now.elapsed - now.compiling - (first.elapsed - first.compiling)
        if now.running is not None:
            text += f"  {_pool_text(now)}"
        elif seconds > 0:
            text += f"  {(now.evaluations - first.evaluations) / seconds:,.0f} evaluations/s"
        share_done = now.share_done or 0
        share_since = share_done - (first.share_done or 0)
        if share_since > 0:
            left = min(seconds * (1 - share_done) / share_since, _LONGEST_ESTIMATE)
            text += f"  {timedelta(seconds=round(left))} left"
        return text


def _pool_text(now: Progress) -> str:
    text = f"{now.evaluations:,} done, {now.running:,} running, {now.failures:,} failed"
    if now.seconds_each is not None:
        text += f"  {now.seconds_each:.3g} s each"
    return f"{text}  {now.busy_share:.0%} busy"


def _lines(describe: _Describer) -> Display:
    due = 0.0

    def show(now: Progress) -> None:
        nonlocal due
        if now.elapsed >= due:
            _say(describe(now))
            due = now.elapsed + min(max(now.elapsed / 2, _SHORTEST_SILENCE), _LONGEST_SILENCE)

    return show


@contextlib.contextmanager
def _bar(describe: _Describer) -> Iterator[Display]:
    from rich import console, progress

    bar = progress.Progress(
        progress.BarColumn(bar_width=16),
        progress.TextColumn("{task.description}", markup=False),
        console=console.Console(stderr=True),
        transient=True,
        refresh_per_second=4,
    )
    task = bar.add_task("starting", total=None)

    def show(now: Progress) -> None:
        total = None if now.share_done is None else 1
        bar.update(task, description=describe(now), completed=now.share_done, total=total)

    with bar:
        yield show

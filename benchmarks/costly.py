"""A costly fitness on MPI ranks: how busy they are, and what they find beside Propulate and Optuna.

The functions sleep for log-normal times, so a few cores can stand for many. Everything is measured
from the functions' own logs. The set-up was tuned on BBOB, on other instances than these.
"""

import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from common import header, main, row  # isort: skip

import numpy as np

FUNCTIONS = (4, 5, 7, 9, 11, 12, 14, 16, 18, 20, 22, 24)
SEEDS = (6, 7, 8)  # an odd number, so that a median is one of the runs


class Log(NamedTuple):
    """The evaluations of one run, in seconds from the first one's start."""

    starts: np.ndarray
    ends: np.ndarray
    gaps: np.ndarray  # from the optimum
    workers: int

    @property
    def busy_share(self):
        """Up to the last evaluation's start."""
        last_start = self.starts.max()
        return (np.minimum(self.ends, last_start) - self.starts).sum() / last_start / self.workers

    def without_idle_time(self):
        """As if no worker had waited."""
        share = self.busy_share
        return self._replace(starts=self.starts * share, ends=self.ends * share)

    def best_by(self, seconds):
        return self.gaps[self.ends <= seconds].min(initial=np.inf)

    def seconds_to(self, gap):
        return self.ends[self.gaps <= gap].min(initial=np.inf)


class Job(NamedTuple):
    """The options of costly_job.py."""

    tool: str = "islands"
    functions: tuple[int, ...] = (1,)
    workers: int = 16
    each: int = 60
    median: float = 0.5
    sigma: float = 0.5
    order: str = "fixed"
    seed: int = 1
    constraints: int = 0

    def run(self):
        """A log for each function."""
        script = [sys.executable, Path(__file__).with_name("costly_job.py")]
        if self.tool != "optuna":
            script = [Path(sys.executable).with_name("mpirun"), "-n", self.workers, *script]
        options = [f"--{name}={getattr(self, name)}" for name in self._fields[2:]]
        with tempfile.TemporaryDirectory() as folder:
            words = [*script, self.tool, folder, *self.functions, *options]
            subprocess.run(list(map(str, words)), check=True, stdin=subprocess.DEVNULL)
            return {each: self._read(Path(folder, str(each))) for each in self.functions}

    def _read(self, folder):
        lines = [line for path in folder.glob("*.log") for line in path.read_text().splitlines()]
        starts, ends, gaps = np.loadtxt(lines, unpack=True)
        origin = starts.min()
        return Log(starts - origin, ends - origin, gaps, self.workers)


def busy():
    header("Ranks", "Evaluations a rank", "Order", "Sigma", "Constraints", "Busy", "Aim")
    for workers in (16, 32):
        for job, aim in [
            (Job(workers=workers, median=0.2), 0.75),
            (Job(workers=workers, median=0.15, sigma=1, order="arrival"), 0.93),
            (Job(workers=workers, median=0.1, each=300), 0.9),
            (Job(workers=workers, median=0.2, constraints=1), 0.75),
            (Job(functions=(8,), workers=workers, median=workers / 500, each=1100), 0.9),
        ]:
            (log,) = job.run().values()
            shares = (f"{log.busy_share:.1%}", f"{aim:.0%}")
            row(workers, job.each, job.order, job.sigma, job.constraints, *shares)


def peers():
    """Sixteen workers with 60 evaluations each. All the jobs run at once, and mostly sleep."""
    tools = ("islands", "propulate", "optuna")
    jobs = [Job(tool, FUNCTIONS, seed=seed) for tool in tools for seed in SEEDS]
    with ThreadPoolExecutor(len(jobs)) as executor:
        finished = list(zip(jobs, executor.map(Job.run, jobs), strict=True))

    def logs_of(tool, functions):
        return [logs[each] for job, logs in finished if job.tool == tool for each in functions]

    header("Tool", "Median busy share")
    for tool in tools:
        row(tool, f"{np.median([log.busy_share for log in logs_of(tool, FUNCTIONS)]):.0%}")

    header(
        "Function",
        "Propulate's final gap",
        "Our time to it, over Propulate's",
        "Our gap",
        "Optuna's at the same time",
    )
    time_shares = []
    gap_ratios = []
    for function in FUNCTIONS:
        ours = logs_of("islands", [function])
        # The peers' own computation is left out, since here it competes for the few cores.
        propulate = [log.without_idle_time() for log in logs_of("propulate", [function])]
        optuna = [log.without_idle_time() for log in logs_of("optuna", [function])]

        final_gap = np.median([log.gaps.min() for log in propulate])
        their_seconds = np.median([log.ends.max() for log in propulate])
        time_share = np.median([log.seconds_to(final_gap) for log in ours]) / their_seconds
        seconds = min(log.ends.max() for log in ours + optuna)
        our_gap = np.median([log.best_by(seconds) for log in ours])
        their_gap = np.median([log.best_by(seconds) for log in optuna])

        time_shares.append(time_share)
        gap_ratios.append(our_gap / their_gap)
        time_text = f"{time_share:.2f}" if time_share < np.inf else "never"
        row(f"f{function}", f"{final_gap:.3g}", time_text, f"{our_gap:.3g}", f"{their_gap:.3g}")

    print(f"\nMedian time to Propulate's final gap: {np.median(time_shares):.2f} of its own.")
    wins = sum(ratio <= 1 for ratio in gap_ratios)
    print(f"Median gap over Optuna's: {np.median(gap_ratios):.2f}; not behind on {wins} functions.")


if __name__ == "__main__":
    main(__doc__, busy, peers)

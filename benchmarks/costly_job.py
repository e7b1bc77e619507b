"""One tool's runs for costly.py, which starts this under mpirun, and reads the logs that it leaves.

Each tool is imported only where it runs, since importing costs every rank a second.
"""

import argparse
import os
import random
import threading
import time
from pathlib import Path

import ioh

GENES = 10
LOW, HIGH = -5.0, 5.0  # BBOB's box
NAMES = [f"x{gene}" for gene in range(GENES)]


class Sleeper:
    """A BBOB function that sleeps for a log-normal time, and logs its start, end and gap."""

    def __init__(self, function, job):
        self.function = function
        self.job = job
        self.lock = threading.Lock()
        self.problem = ioh.get_problem(function, job.seed, GENES)
        self.folder = job.folder / str(function)
        self.folder.mkdir(parents=True, exist_ok=True)

    def __call__(self, x):
        began = time.monotonic()
        time.sleep(self.job.median * random.lognormvariate(0, self.job.sigma))
        with self.lock, open(self.folder / f"{os.getpid()}.log", "a") as log:
            gap = self.problem(list(x)) - self.problem.optimum.y
            print(began, time.monotonic(), gap, file=log)
        return gap


def run_islands(sleeper, job):
    import islands

    space = islands.Real(GENES, LOW, HIGH)
    constraints = (lambda x: x[: job.constraints]) if job.constraints else None
    islands.run(
        islands.Problem(lambda x: sleeper(x), space, constraints=constraints),
        stop={"evaluations": job.each * job.workers},
        evaluation={"order": job.order},
        output=sleeper.folder / "run.h5",
        seed=job.seed,
        quiet=True,
    )


def run_propulate(sleeper, job):
    """As in its tutorial, with a population of twice the ranks."""
    import propulate
    from mpi4py import MPI

    calls = 0

    def loss(individual):
        nonlocal calls
        calls += 1
        gap = sleeper([individual[name] for name in NAMES])
        if calls == job.each:
            # Ranks that are done would spin in its barrier, and take the cores from the others.
            all_are_done = MPI.COMM_WORLD.Ibarrier()
            while not all_are_done.Test():
                time.sleep(0.02)
        return gap

    generator = random.Random(job.seed * job.workers + MPI.COMM_WORLD.rank)
    limits = dict.fromkeys(NAMES, (LOW, HIGH))
    propagator = propulate.get_default_propagator(2 * job.workers, limits, rng=generator)
    propulate.Propulator(
        loss, propagator, generator, generations=job.each, checkpoint_path=sleeper.folder
    ).propulate()


def run_optuna(sleeper, job):
    """On threads that share a study in memory, which spares it the cost of a database."""
    import optuna

    def objective(trial):
        return sleeper([trial.suggest_float(name, LOW, HIGH) for name in NAMES])

    optuna.logging.set_verbosity(optuna.logging.WARNING)
    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=job.seed))
    study.optimize(objective, n_trials=job.each * job.workers, n_jobs=job.workers)


TOOLS = {"islands": run_islands, "propulate": run_propulate, "optuna": run_optuna}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tool", choices=TOOLS)
    parser.add_argument("folder", type=Path)
    parser.add_argument("functions", type=int, nargs="+", help="of BBOB, run one after another")
    parser.add_argument("--workers", type=int, required=True)
    parser.add_argument("--each", type=int, required=True, help="evaluations a worker")
    parser.add_argument("--median", type=float, required=True, help="seconds of sleep")
    parser.add_argument("--sigma", type=float, required=True)
    parser.add_argument("--order", required=True)
    parser.add_argument("--seed", type=int, required=True, help="also the functions' instance")
    parser.add_argument("--constraints", type=int, required=True, help="genes kept below 0")
    job = parser.parse_args()
    for function in job.functions:
        TOOLS[job.tool](Sleeper(function, job), job)

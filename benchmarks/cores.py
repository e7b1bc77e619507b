"""Speed-up with a core for each worker, through MPI and through processes."""

import os
import subprocess
import tempfile
import time
from pathlib import Path

from common import command, header, main, row  # isort: skip

import numpy as np
import tomli_w

import islands

WORKERS = [count for count in (2, 4, 16, 64) if count <= os.process_cpu_count()]
CONCURRENCY = max(*WORKERS, 16)
SPACE = {"kind": "real", "size": 10, "low": -5, "high": 5}


def cheap(x):
    return float((x * x - 10 * np.cos(2 * np.pi * x)).sum())


def costly(x):
    """Keeps a core busy for a log-normal time, with a median of 20 ms."""
    end = time.process_time() + 0.02 * np.random.default_rng().lognormal(0, 0.5)
    while time.process_time() < end:
        pass
    return cheap(x)


def _own(function, **more):
    problem = {"function": f"{__file__}:{function}", "space": SPACE}
    return {"problem": problem, "concurrency": CONCURRENCY} | more


JOBS = {
    "Built-in Rastrigin, islands of 256": {"islands": CONCURRENCY, "stop": {"seconds": 3}},
    "A Python function of 10 µs, the defaults": _own("cheap", stop={"seconds": 5}),
    "A function of 20 ms, the defaults": _own("costly", stop={"seconds": 10, "evaluations": 4800}),
}


def rate(config, workers, backend):
    """Evaluations a second, over the second half of the generations, which leaves start-up out."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "run.toml").write_text(tomli_w.dumps({"seed": 1} | config))
        ranks = workers if backend == "mpi" else None
        line = command("run", "run.toml", "-qo", "run.h5", f"--workers={workers}", ranks=ranks)
        subprocess.run(line, cwd=folder, check=True)
        stored = islands.load(Path(folder, "run.h5")).stored
        spent = stored["evaluations"].sum(axis=1)
        elapsed = stored["elapsed"].max(axis=1)
    half = len(spent) // 2
    return (spent[-1] - spent[half]) / (elapsed[-1] - elapsed[half])


def speed_up():
    columns = [(workers, backend) for workers in WORKERS for backend in ("mpi", "processes")]
    header("Job", "A second, on one core", *(f"{count}, {backend}" for count, backend in columns))
    for name, config in JOBS.items():
        alone = rate(config, 1, "serial")
        row(name, f"{alone:,.0f}", *(f"{rate(config, *each) / alone:.2f}" for each in columns))


if __name__ == "__main__":
    main(__doc__, speed_up)

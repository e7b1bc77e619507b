"""Signals and kills. ISLANDS_KILLS sets how many random kills are tried."""

import os
import random
import signal
import subprocess
import time

import h5py
import psutil
import pytest
from support import assert_same_run, command, is_gone, own_problem, saved_generations, wait_until, write_config

import islands

CONFIG = {
    "problem": own_problem("slow_sphere"),
    "islands": 3,
    "seed": 2,
    "algorithm": [{"kind": kind, "population": 8} for kind in ("ga", "cmaes", "shade")],
    "migration": {"interval": 7},
    "save_seconds": 0.1,
    "stop": {"generations": 10**6},
}
BACKENDS = {"serial": (None, 1), "processes": (None, 3), "mpi": (3, 3)}


@pytest.fixture
def start():
    started = []

    def launch(backend):
        ranks, workers = BACKENDS[backend]
        line = command("run", write_config(**CONFIG), "-o", "run.h5", "--workers", workers, ranks=ranks)
        started.append(psutil.Popen(line, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL))
        return started[-1]

    yield launch
    for process in started:
        if process.poll() is None:
            process.kill()


def assert_resumes_as_unbroken(workers):
    stop = {"generations": saved_generations("run.h5") + 9}
    unbroken = islands.run(**CONFIG | {"problem": own_problem("sphere"), "stop": stop})
    assert_same_run(islands.resume("run.h5", stop=stop, workers=workers), unbroken)


@pytest.mark.parametrize(
    ("backend", "number"), [("serial", signal.SIGINT), ("processes", signal.SIGTERM), ("mpi", signal.SIGUSR1)]
)
def test_a_repeated_signal_saves_and_exits_75(start, backend, number):
    run = start(backend)
    wait_until(lambda: saved_generations("run.h5"))
    for _ in range(3):
        run.send_signal(number)
        time.sleep(0.005)
    assert run.wait(60) == 75 and islands.load("run.h5").status == "interrupted"
    assert_resumes_as_unbroken(1)


def test_in_python_a_signal_raises_with_the_run_so_far():
    with pytest.raises(islands.Interrupted) as stop:
        islands.run("onemax", callback=lambda now: now.generation == 3 and signal.raise_signal(signal.SIGINT))
    assert stop.value.result.generations == 3 and signal.getsignal(signal.SIGINT) is signal.default_int_handler


@pytest.mark.parametrize("trial", range(int(os.environ.get("ISLANDS_KILLS", 5))))
def test_a_kill_at_a_random_moment_leaves_a_whole_file_and_no_process(start, trial):
    backend, at_worker = [("serial", 0), ("processes", 0), ("processes", 1), ("mpi", 0), ("mpi", 1)][trial % 5]
    chance, run = random.Random(trial), start(backend)
    wait_until(lambda: os.path.exists("run.h5"))
    time.sleep(chance.uniform(0, 2.5))
    family = [run, *run.children(recursive=True)]
    workers = [process for process in family[1:] if "python" in process.name()]
    (chance.choice(workers) if at_worker else run).kill()
    wait_until(lambda: all(map(is_gone, family)), 30)
    with h5py.File("run.h5") as file:
        assert len(file["best_fitness"]) in (0, file.attrs["generations"] + 1)
    assert_resumes_as_unbroken(2)

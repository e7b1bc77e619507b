"""One seed gives one run on every backend, and an error anywhere ends it."""

import os
import subprocess
import sys
import time
from pathlib import Path

import pytest
from support import FUNCTIONS, MPIRUN, ROOT, assert_same_run, cli, own_problem, write_config

import islands
from islands.algorithms.base import Algorithm
from islands.engine.coordination.coordinator import Coordinator
from islands.runner import preparation

SPHERE = {"kind": "sphere", "size": 3}
RUNS = {
    "ga": {
        "problem": SPHERE,
        "algorithm": {"kind": "ga", "population": 9, "mutation": "self_adaptive", "restart": 3},
    },
    "de": {
        "problem": SPHERE,
        "algorithm": "de",
        "migration": {"interval": 3, "delay": True, "topology": "torus"},
    },
    "shade": {
        "problem": SPHERE,
        "algorithm": {"kind": "shade", "population": 20, "shrink_over": 400},
    },
    "cmaes": {
        "problem": SPHERE,
        "algorithm": [{"kind": "cmaes", "effort": 200}, {"kind": "cmaes", "diagonal": True}],
    },
    "lq_cmaes": {
        "problem": SPHERE,
        "algorithm": [
            "lq_cmaes",
            {"kind": "lq_cmaes", "window": 2, "screen_for": 20, "start_after": 40},
        ],
    },
    "eda": {"problem": SPHERE, "algorithm": {"kind": "eda", "window": 3}},
    "lq_eda": {"problem": SPHERE, "algorithm": {"kind": "lq_eda", "window": 3, "model_for": 90}},
    "p3": {"problem": {"kind": "nk", "size": 20}, "algorithm": {"kind": "p3", "window": 2}},
    "bayes": {
        "problem": own_problem("sphere", constraints=f"{FUNCTIONS}:first_above_second"),
        "algorithm": {"kind": "bayes", "samples": 2, "window": 2, "modelled": 50},
    },
    "sqp": {
        "problem": own_problem("sphere", constraints=f"{FUNCTIONS}:first_above_second"),
        "algorithm": ["sqp", {"kind": "sqp", "window": 2}],
    },
    "annealing": {
        "problem": {"kind": "qap", "size": 9},
        "algorithm": ["annealing", {"kind": "annealing", "window": 3}],
    },
    "eax": {"problem": {"kind": "tsp", "size": 120}, "algorithm": {"population": 6}},
    "nsga2": {
        "problem": own_problem("two_spheres", maximize=[False, False]),
        "algorithm": {"population": 8, "restart": 2},
        "front": 20,
    },
    "nsga3": {"problem": "dtlz2", "algorithm": {"population": 8}, "front": 20},
    "mixed islands": {
        "problem": own_problem("sphere"),
        "evaluation": {"cache": 9, "record": True},
        "snapshots": 7,
    },
    "knapsack": {"problem": "knapsack"},
    "qap": {"problem": {"kind": "qap", "size": 9}},
    "sensors": {"problem": {"kind": "sensors", "size": 20}},
    "noise": {
        "problem": own_problem("noisy_sphere", noisy=True),
        "algorithm": {"kind": "ga", "population": 6},
    },
    "own operator": {
        "problem": SPHERE,
        "algorithm": {"kind": "ga", "mutation": f"{FUNCTIONS}:jiggle"},
    },
}


def on_mpi(value):
    return pytest.param(value, marks=pytest.mark.mpi)


def config(name, generations=30):
    migration = {"interval": 4} | RUNS[name].get("migration", {})
    return RUNS[name] | {
        "islands": 3,
        "seed": 5,
        "migration": migration,
        "stop": {"generations": generations},
    }


def test_these_runs_cover_every_algorithm():
    assert set(Algorithm.kinds) <= set(RUNS)


@pytest.mark.parametrize(
    "name", [on_mpi(name) if name in ("de", "noise") else name for name in RUNS]
)
def test_every_algorithm_gives_one_run_on_serial_processes_and_mpi_and_across_resumes(name):
    whole = islands.run(**config(name), output="whole.h5")
    islands.run(**config(name, 10), output="pieces.h5", workers=2)
    cli("resume", "pieces.h5", "--set", "stop.generations=17", ranks=4)
    assert_same_run(whole, islands.resume("pieces.h5", stop={"generations": 30}))


@pytest.mark.mpi
def test_the_main_job_is_bit_identical_on_serial_processes_and_3_and_8_ranks():
    done = cli("run", "--seed", 3, ranks=8)
    (path,) = Path().glob("*.h5")
    assert islands.load(path).best.fitness < 1e-3
    assert done.stdout.count("Best fitness") == 1
    for ranks, options in [
        (None, ["--backend", "serial"]),
        (None, ["--workers", 2]),
        (3, ["--islands", 8]),
    ]:
        cli("run", "--seed", 3, "-o", "other.h5", "--overwrite", *options, ranks=ranks)
        assert_same_run(path, "other.h5")


@pytest.mark.cluster
def test_a_run_does_not_depend_on_the_order_in_which_kernels_were_compiled(monkeypatch, tmp_path):
    """SBX may regroup its sums and bit-flip may not, and both call the same logarithm."""

    def run_with_an_empty_cache(output, before=""):
        monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / f"cache-of-{output}"))
        settings = {"seed": 1, "islands": 1, "stop": {"generations": 20}, "output": output}
        script = f"import islands\n{before}\nislands.run('rastrigin', **{settings})"
        subprocess.run([sys.executable, "-c", script], check=True)

    run_with_an_empty_cache("first.h5")
    run_with_an_empty_cache("second.h5", before="islands.run('onemax', stop={'generations': 1})")
    assert_same_run("first.h5", "second.h5")


def test_spare_workers_share_the_evaluations_of_one_island():
    def cost(x):
        time.sleep(0.002)
        Path(f"worker-{os.getpid()}").touch()
        return x @ x

    settings = {"islands": 1, "seed": 1, "algorithm": islands.GA(40), "stop": {"generations": 3}}
    problem = islands.Problem(cost, islands.Real(2))
    assert_same_run(islands.run(problem, workers=3, **settings), islands.run(problem, **settings))
    assert len(list(Path().glob("worker-*"))) == 3


@pytest.mark.parametrize("launcher", [[], on_mpi([MPIRUN, "-n", "2"])])
def test_a_script_with_a_lambda_and_no_main_guard_runs_once_in_each_launched_process(launcher):
    Path("script.py").write_text(
        "import islands\n"
        "open('starts', 'a').write('x')\n"
        "shift = 0.25\n"
        "problem = islands.Problem(lambda x: abs(x[0] - shift), islands.Real(1))\n"
        "result = islands.run(problem, workers=2, seed=1, stop={'generations': 50})\n"
        "assert result.best.fitness < 1e-3\n"
    )
    subprocess.run([*launcher, sys.executable, "script.py"], check=True, timeout=240)
    assert Path("starts").read_text() == ("xx" if launcher else "x")


@pytest.mark.parametrize("ranks", [None, on_mpi(2)])
def test_two_islands_trade_migrants_of_10_mb(ranks):
    write_config(
        problem={"kind": "sphere", "size": 700_000},
        islands=2,
        algorithm={"kind": "ga", "population": 2},
        migration={"interval": 1},
        stop={"generations": 3},
    )
    cli("run", "run.toml", "--workers", 2, "-o", "big.h5", ranks=ranks)
    assert len(islands.load("big.h5").migrations) == 3 * 2 * 2


@pytest.mark.parametrize("ranks", [None, on_mpi(3)])
def test_an_error_on_one_worker_ends_the_job_with_its_traceback_once(ranks):
    write_config(
        problem=own_problem("raises_late_on_one_worker"),
        islands=3,
        algorithm={"kind": "ga", "population": 8},
        stop={"seconds": 200},
    )
    done = cli("run", "run.toml", "--workers", 3, "-o", "out.h5", ranks=ranks, status=1)
    assert done.stderr.count("ZeroDivisionError: the mesh collapsed") == 1
    assert "user_functions.py" in done.stderr
    assert islands.load("out.h5").status == "failed"


@pytest.mark.mpi
def test_an_error_at_import_on_one_rank_ends_the_job_with_its_traceback_once():
    Path("model.py").write_text(
        "import islands\nif islands.worker().number == 2:\n    raise OSError('no licence')\nf = sum"
    )
    write_config(problem=own_problem("sphere") | {"function": "model.py:f"})
    assert cli("run", "run.toml", ranks=3, status=1).stderr.count("OSError: no licence") == 1


@pytest.mark.mpi
def test_bad_input_is_refused_once_and_not_once_a_rank():
    done = cli("run", "--set", "migration.intervall=3", ranks=3, status=2)
    assert done.stderr.count("Did you mean 'interval'?") == 1
    assert not list(Path().iterdir())


def test_a_launcher_that_does_not_match_the_library_is_refused():
    done = cli("run", status=2, env={"OMPI_COMM_WORLD_SIZE": "4", "OMPI_COMM_WORLD_RANK": "0"})
    assert "does not match" in done.stderr
    assert "--mpi=pmi2" in done.stderr
    assert not list(Path().iterdir())


def test_with_no_mpi_library_the_other_backends_work():
    env = {"MPI4PY_LIBMPI": str(ROOT / "no-such-library.so")}
    assert "no MPI library" in cli("run", "--backend", "mpi", status=2, env=env).stderr
    cli("run", "--workers", 2, "--set", "stop.generations=1", env=env)


@pytest.mark.parametrize("chosen", [None, 2])
def test_a_worker_has_one_blas_thread_unless_the_user_chose(chosen, monkeypatch):
    for name in [name for name in os.environ if name.endswith("_THREADS")]:
        monkeypatch.delenv(name)
    write_config(
        problem=own_problem("blas_threads"), islands=2, algorithm={"kind": "ga", "population": 2}
    )
    env = {"OPENBLAS_NUM_THREADS": str(chosen)} if chosen else {}
    cli("run", "run.toml", "--workers", 2, "--set", "stop.generations=0", "-o", "out.h5", env=env)
    expected = min(chosen or 1, os.process_cpu_count())
    assert set(islands.load("out.h5").population["fitness"]) == {expected}


def test_a_worker_collects_the_garbage_of_the_users_code():
    """It starts with the collector off, and hides our own objects from it."""
    Path("model.py").write_text(
        "import gc, weakref\n"
        "class Node: pass\n"
        "def leaks(x):\n"
        "    return float(not gc.isenabled() or not is_collected())\n"
        "def is_collected():\n"
        "    gc.collect()\n"
        "    return made_at_import() is None\n"
        "node = Node()\n"
        "node.itself = node\n"
        "made_at_import = weakref.ref(node)\n"
        "del node\n"
    )
    problem = own_problem("sphere") | {"function": "model.py:leaks"}
    settings = {"islands": 2, "algorithm": islands.GA(2), "stop": {"generations": 0}}
    assert set(islands.run(problem, workers=2, **settings).population["fitness"]) == {0}


@pytest.mark.mpi
@pytest.mark.parametrize("first_line", ["", "from mpi4py import MPI"])
@pytest.mark.cluster
def test_a_rank_that_runs_alone_says_what_it_waits_for(first_line):
    Path("script.py").write_text(
        f"{first_line}\nimport os, time, islands\n"
        "from islands.backends.launcher import launched_rank\n"
        "while launched_rank() == 1 and not os.path.exists('go'):\n"
        "    time.sleep(0.1)\n"
        "islands.run('onemax', stop={'generations': 1})\n"
    )
    run = subprocess.Popen(
        [MPIRUN, "-n", "2", sys.executable, "script.py"], stderr=subprocess.PIPE, text=True
    )
    notice = run.stderr.readline()
    Path("go").touch()
    assert "waiting for the other ranks" in notice
    assert 'backend="serial"' in notice
    assert run.wait(120) == 0


@pytest.mark.parametrize("generations", [5, 300])
def test_a_run_that_worker_0_begins_alone_is_the_same_however_late_the_others_join(
    generations, monkeypatch
):
    config = {"problem": SPHERE, "algorithm": "ga", "stop": {"generations": generations}, "seed": 1}
    expected = islands.run(**config)
    reports = []
    take_in = Coordinator.take_in

    def slowly(coordinator, own):
        reports.append(len(own))
        if len(own) == 1 and generations > 5:
            time.sleep(0.3)
        take_in(coordinator, own)

    monkeypatch.setattr(Coordinator, "take_in", slowly)
    monkeypatch.setattr(preparation, "allowed_cores", lambda: 2)
    assert_same_run(expected, islands.run(**config, backend="processes", callback=lambda _: False))
    assert reports[0] == 1 and (generations == 5 or reports[-1] == 2)

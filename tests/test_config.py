"""Configs, refusals and the command line."""

import json
import os
import pickle
import pty
import re
import subprocess
import sys
from pathlib import Path

import pytest
from support import assert_same_run, cli, command, own_problem, write_config

import islands


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"islans": 3}, "unknown key 'islans'. Did you mean 'islands'?"),
        ({"problem": "rastrigen"}, "Did you mean 'rastrigin'?"),
        (
            {"algorithm": {"crossover": {"kind": "sbx", "etta": 3}}},
            "algorithm.crossover: unknown key 'etta'. Did you",
        ),
        ({"algorithm": {"selection": "Tournament"}}, "Did you mean 'tournament'?"),
        ({"algorithm": {"crossover": "order"}}, "'order' does not fit a real space"),
        (
            {"algorithm": {"mutation": {"kind": "gaussian", "rate": 1.5}}},
            "algorithm.mutation.rate: should be less",
        ),
        (
            {"algorithm": {"population": 4}, "migration": {"migrants": 5}},
            "5 migrants are more than a population of 4",
        ),
        (
            {"algorithm": {"population": 4, "replacement": {"kind": "generational", "elites": 6}}},
            "6 elites leave no room in a population of 4",
        ),
        (
            {"islands": 4, "migration": {"topology": {"kind": "graph", "neighbours": [[0]] * 6}}},
            "6 nodes, but there are 4",
        ),
        ({"islands": 0}, "islands: should be greater"),
        ({"islands": 10**9}, "islands: should be less"),
        (
            {"problem": {"kind": "sphere", "size": 10**6}, "algorithm": islands.GA(10**7)},
            "the populations need",
        ),
        ({"stop": {"generations": True}}, "stop.generations"),
        ({"problem": own_problem("spere")}, "Did you mean 'sphere'?"),
        ({"problem": "missing.tsp"}, "cannot read"),
        ({"problem": "onemax", "algorithm": "cmaes"}, "'cmaes' does not fit a binary space"),
        (
            {"initial": {"kind": "constant", "value": 99}},
            "initial: gene 0 is 99.0, which is outside",
        ),
        ({"backend": "threads"}, "unknown backend"),
    ],
)
def test_bad_settings_are_refused_before_anything_is_written(settings, message):
    with pytest.raises(islands.InputError, match=re.escape(message)):
        islands.run(**settings, output="run.h5")
    assert not os.listdir()


def test_toml_python_and_set_say_the_same_with_paths_relative_to_the_config():
    Path("study").mkdir()
    Path("study/towns.csv").write_text("x,y\n" + "\n".join(f"{k * k % 17},{k}" for k in range(12)))
    text = 'seed = 1\nproblem = "towns.csv"\n\n[algorithm]\nkind = "ga"\nselection = "rank"\n'
    Path("study/run.toml").write_text("\ufeff" + text.replace("\n", "\r\n"))
    settings = "stop.generations=9", "algorithm.selection.pressure=1.5", "algorithm.mutation=swap"
    cli(
        "run",
        "study/run.toml",
        "--workers",
        1,
        "-o",
        "run.h5",
        *(f"--set={setting}" for setting in settings),
    )
    ga = islands.GA(selection={"kind": "rank", "pressure": 1.5}, mutation="swap")
    assert_same_run(
        "run.h5",
        islands.run("study/towns.csv", seed=1, algorithm=ga, stop=islands.Stop(generations=9)),
    )


def test_a_run_is_resumed_only_into_its_own_file():
    islands.run("onemax", output="run.h5", stop={"generations": 1})
    with pytest.raises(islands.InputError, match="output: a run goes on in its own file"):
        islands.resume("run.h5", output="other.h5", stop={"generations": 2})
    assert islands.load("run.h5").generations == 1


def test_broken_toml_names_the_file_and_line():
    Path("run.toml").write_text("seed = 1\nislands: 3\n")
    assert re.search(r"run\.toml .*line 2", cli("run", "run.toml", status=2).stderr)


def test_show_prints_the_tour_and_json():
    result = islands.run(
        {"kind": "tsp", "size": 60},
        algorithm="ga",
        output="run.h5",
        seed=7,
        stop={"generations": 3},
    )
    assert " ".join(map(str, result.best.genome)) in cli("show", "run.h5").stdout
    expected = {
        "status": "finished",
        "best_fitness": result.best.fitness,
        "best_genome": result.best.genome.tolist(),
    }
    expected |= {"feasible": True, "evaluations": result.evaluations, "generations": 3, "seed": 7}
    assert json.loads(cli("show", "run.h5", "--json").stdout).items() >= expected.items()


def test_progress_is_a_bar_on_a_terminal_and_plain_lines_in_a_log():
    arguments = "run", "--problem", "onemax", "--workers", 1, "--set", "stop.seconds=1"
    log = cli(*arguments).stderr
    assert re.search(r"generation \d+  best \d+", log) and "\x1b" not in log
    ours, theirs = pty.openpty()
    subprocess.run(
        command(*arguments),
        stderr=theirs,
        check=True,
        env=os.environ | {"TERM": "xterm", "COLUMNS": "120"},
    )
    assert "━" in os.read(ours, 10**6).decode(errors="ignore")
    assert len(list(Path().glob("islands-*.h5"))) == 2


def test_list_names_the_parts_and_their_settings():
    assert {"rastrigin", "tournament", "eax", "torus"} <= set(cli("list").stdout.split())
    assert "eta = 15.0" in cli("list", "sbx").stdout


def test_list_shows_a_kind_without_a_docstring():
    script = (
        "from islands.config.reference import listing\n"
        "from islands.operators.base import Mutation\n"
        "class Bare(Mutation, kind='bare'): pass\n"
        "print(*listing({}, None), *listing({}, 'bare'))"
    )
    shown = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert shown.split().count("bare") == 2


def test_check_estimates_the_file_and_leaves_none():
    write_config(problem=own_problem("sphere"), algorithm="ga", stop={"generations": 3000})
    report = cli("check", "run.toml", ranks=2).stdout
    assert "2 (mpi)" in report and report.count("Time") == 1 and os.listdir() == ["run.toml"]
    islands.run("run.toml", islands=2, output="run.h5")
    assert float(re.search(r"([\d.]+) MB", report)[1]) == pytest.approx(
        os.path.getsize("run.h5") / 1e6, rel=0.3
    )


def test_check_finds_a_failing_fitness_and_an_unwritable_output():
    Path("model.py").write_text("def f(x):\n    return 1 / 0\n")
    write_config(problem=own_problem("sphere") | {"function": "model.py:f"})
    assert "ZeroDivisionError" in cli("check", "run.toml", status=1).stderr
    assert "cannot write" in cli("check", "run.toml", "-o", "no/folder.h5", status=2).stderr


def test_settings_work_in_a_process_that_only_unpickled_them():
    """Our classes become dataclasses on first use."""
    script = """
import pickle, sys
first, second = pickle.load(sys.stdin.buffer)
print(first == second, first)
"""
    pair = pickle.dumps([islands.DE(12), islands.DE(12)])
    output = subprocess.check_output([sys.executable, "-c", script], input=pair)
    assert output.decode().startswith("True DE(population=12")

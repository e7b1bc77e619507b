"""Our cache follows our source, and the user's own cache is left alone."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support import ROOT, cli, own_problem, write_config

import islands


def python(code, **env):
    return subprocess.check_output(
        [sys.executable, "-c", code], text=True, env=os.environ | env
    ).strip()


@pytest.mark.parametrize(
    ("file", "module"), [("model.py", "model"), ("sims/select.py", "sims.select")]
)
@pytest.mark.cluster
def test_a_users_cached_function_still_imports_after_a_run(file, module):
    Path("sims").mkdir()
    Path(file).write_text(
        "import numba\n@numba.njit(cache=True)\ndef cost(x):\n    return (x * x).sum()\n"
    )
    write_config(
        problem=own_problem("sphere") | {"function": f"{file}:cost"}, stop={"generations": 1}
    )
    for _ in range(2):
        cli("run", "run.toml", "--workers", 1)
    assert python(f"import numpy, {module}; print({module}.cost(numpy.ones(3)))") == "3.0"


@pytest.fixture
def probe():
    """A module to run in a copy of the package. It draws on two others, one through the other."""
    package = Path("copy/islands")
    shutil.copytree(ROOT / "src/islands", package, ignore=shutil.ignore_patterns("__pycache__"))
    (package / "compiled/far.py").write_text("SCALE = 3\n")
    (package / "compiled/near.py").write_text(
        "from islands.compiled.far import SCALE\n"
        "from islands.compiled.kernels import helper\n"
        "@helper\n"
        "def scaled(x):\n"
        "    return SCALE * x\n"
    )
    (package / "probe.py").write_text(
        "from islands.compiled import near\n"
        "from islands.compiled.kernels import kernel\n"
        "@kernel\n"
        "def answer(x):\n"
        "    return near.scaled(x)\n"
    )

    def run(code="print(answer(1), answer.stats.cache_hits.total())"):
        code = f"from islands.probe import answer\n{code}"
        return python(code, PYTHONPATH="copy", NUMBA_CACHE_DIR="cache")

    return run


@pytest.mark.parametrize(
    ("file", "old", "new"), [("near.py", "SCALE * x", "2 * SCALE * x"), ("far.py", "3", "2 * 3")]
)
def test_an_edit_to_anything_that_a_kernel_uses_compiles_it_again(probe, file, old, new):
    assert probe() == "3 0"
    assert probe() == "3 1"
    source = Path("copy/islands/compiled", file)
    source.write_text(source.read_text().replace(old, new))
    assert probe() == "6 0"


def test_a_failed_compilation_leaves_no_lock_for_others_to_wait_on(probe):
    code = """
import glob, numba, subprocess, sys
try:
    answer(None)
except numba.TypingError:
    [lock] = glob.glob("cache/**/*.lock", recursive=True)
    take = f"import fcntl; fcntl.lockf(open({lock!r}, 'w'), fcntl.LOCK_EX | fcntl.LOCK_NB)"
    subprocess.run([sys.executable, "-c", take], check=True)  # our own lock would not conflict
    print("free")
"""
    assert probe(code) == "free"


def test_a_cache_that_cannot_be_used_gives_one_warning_and_the_right_answers(probe):
    code = """
import pathlib, shutil, warnings
shutil.rmtree("cache")
pathlib.Path("cache").touch()
with warnings.catch_warnings(record=True, action="always") as caught:
    print(answer(1), answer(0.5), len(caught), caught[0].message)
"""
    assert probe(code).startswith("3 1.5 1 islands cannot use its cache of compiled code")


def test_an_index_that_names_a_type_which_has_gone_is_a_miss():
    Path("kernels.py").write_text(
        "from islands.compiled.kernels import kernel\n"
        "@kernel\n"
        "def first(pair):\n"
        "    return pair[0]\n"
    )
    code = "from kernels import first; from {} import Pair; print(first(Pair(1, 2)))"
    for release in ("old", "new"):
        module = Path(f"{release}.py")
        module.write_text("import collections\nPair = collections.namedtuple('Pair', 'a b')")
        assert python(code.format(release), NUMBA_CACHE_DIR="cache") == "1"
        module.unlink()


def test_a_kernel_that_another_process_is_compiling_is_left_to_it(probe):
    code = """
import glob, subprocess, sys
from islands.compiled.kernels import compile_ahead
answer(1)
[lock] = glob.glob("cache/**/*.lock", recursive=True)
hold = f"import fcntl; f = open({lock!r}, 'w'); fcntl.lockf(f, fcntl.LOCK_EX); print(); input()"
with subprocess.Popen([sys.executable, "-uc", hold], stdin=-1, stdout=-1) as other:
    other.stdout.readline()
    compile_ahead(lambda: print(answer(0.5)), lambda: print("next"))
    other.communicate(b"\\n")
compile_ahead(lambda: print(answer(0.5)))
"""
    assert probe(code).split() == ["next", "1.5"]


@pytest.mark.cluster
def test_compiling_is_announced_once_and_takes_none_of_the_time_allowed(monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", "cache")
    write_config(problem="onemax", stop={"seconds": 0.5}, workers=2)
    assert cli("run", "run.toml", "-o", "cold.h5").stderr.count("Compiling") == 1
    assert islands.load("cold.h5").generations > 0
    assert "Compiling" not in cli("run", "run.toml", "-o", "warm.h5").stderr

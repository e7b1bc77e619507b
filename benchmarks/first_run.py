"""Whole processes on an empty cache of kernels and on a warm one, beside SciPy and release 0.1.0.

Name the `src` folder of a checkout of that release in ISLANDS_RELEASE, or it is left out.
"""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from common import command, data_folder, header, main, row, timed

README = Path(__file__).parents[1] / "README.md"

# 133 generations of 150 members are the most that fit in the README's 20,000 evaluations.
SCIPY = """
from scipy.optimize import differential_evolution
cost = lambda x: ((x - 1) ** 2).sum()
found = differential_evolution(cost, [(-5, 5)] * 10, maxiter=132, tol=0, polish=False, rng=1)
assert found.nfev == 19_950
"""


def cold_and_warm(line, **variables):
    """The seconds of the first run, and the best of three more."""
    with tempfile.TemporaryDirectory() as folder:
        environment = os.environ | variables | {"NUMBA_CACHE_DIR": folder}
        settings = {"cwd": folder, "env": environment, "check": True, "capture_output": True}
        first, *later = (timed(subprocess.run, line, **settings)[1] for _ in range(4))
    return first, min(later)


def readme():
    example = re.search(r"```python\n(.*?)```", README.read_text(), re.DOTALL)[1]
    own = cold_and_warm([sys.executable, "-c", example])
    theirs = min(cold_and_warm([sys.executable, "-c", SCIPY]))
    header("The README's example", "Seconds", "SciPy's", "Ratio")
    for name, seconds in zip(("Empty cache", "Warm"), own, strict=True):
        row(name, f"{seconds:.2f}", f"{theirs:.2f}", f"{seconds / theirs:.2f}")


def commands():
    jobs = {
        "The main job on 8 ranks": command("run", "--seed=1", ranks=8),
        "berlin52": command("run", "--seed=1", "--problem", data_folder() / "tsplib/berlin52.tsp"),
    }
    header("Job", "Empty cache", "Warm", "0.1.0, empty", "0.1.0, warm", "Ratio, empty")
    for name, line in jobs.items():
        cells = own = cold_and_warm(line)
        if release := os.environ.get("ISLANDS_RELEASE"):
            earlier = cold_and_warm(line, PYTHONPATH=release)
            cells = [*own, *earlier, own[0] / earlier[0]]
        row(name, *(f"{cell:.2f}" for cell in cells))


if __name__ == "__main__":
    main(__doc__, readme, commands)

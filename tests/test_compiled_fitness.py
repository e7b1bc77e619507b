"""A user's `njit` functions give the run that plain Python would, and are compiled only once."""

import math
import subprocess
import sys
from pathlib import Path

import numba
import numpy as np
import pytest
from support import assert_same_run
from user_functions import compiled_weighted, weighted

import islands
from islands import GA, Problem, Real
from islands.compiled.frozen import frozen_digest
from islands.engine.island import Island


def run(problem, generations=30):
    return islands.run(
        problem, algorithm=GA(16), islands=2, stop={"generations": generations}, seed=1
    )


def limits(x):
    return (0.5 - x[0], x[1] - 0.25)


def balance(x):
    return x[2] - 0.5


def undefined_where_infeasible(x):
    return np.nan if x[0] < 0.4 else x[0] + x[1]


def raises_where_infeasible(x):
    if x[0] < 0.1:
        raise ValueError("no such design")
    return x[0] + x[1]


def test_it_runs_inside_the_loop_of_the_ga(monkeypatch):
    space = Real(5, -2, 2)
    expected = run(Problem(weighted, space))
    monkeypatch.setattr(Island, "ask", None)
    assert_same_run(expected, run(Problem(compiled_weighted, space)))


@pytest.mark.parametrize("fitness", [undefined_where_infeasible, raises_where_infeasible])
def test_compiled_constraints_give_the_same_run(fitness):
    def problem(form):
        rules = {"constraints": form(limits), "equalities": form(balance), "tolerance": 0.1}
        return Problem(form(fitness), Real(3), **rules)

    compiled = run(problem(numba.njit))
    assert_same_run(run(problem(lambda function: function)), compiled)
    assert compiled.best.constraints.tolist() == list(limits(compiled.best.genome))


def test_an_error_within_the_loop_names_its_genome_and_keeps_the_evaluations_before_it():
    def fails_near_the_optimum(x):
        if x[0] < 1e-3:
            raise ValueError("too thin")
        return x[0]

    errors = []
    for function in (fails_near_the_optimum, numba.njit(fails_near_the_optimum)):
        with pytest.raises(islands.RunError, match=r"(?s)on the genome.*too thin") as caught:
            run(Problem(function, Real(2)), generations=200)
        errors.append(caught.value)
    plain, compiled = errors
    assert str(plain).splitlines()[0] == str(compiled).splitlines()[0]
    assert plain.result.evaluations == compiled.result.evaluations > 32
    assert plain.result.best.fitness == compiled.result.best.fitness


def test_an_error_that_does_not_come_again_still_ends_the_run():
    calls = []

    def is_the_hundredth():
        calls.append(None)
        return len(calls) == 100

    @numba.njit
    def fails_once(x):
        with numba.objmode(fails="boolean"):
            fails = is_the_hundredth()
        if fails:
            raise ValueError("by chance")
        return x[0]

    with pytest.raises(islands.RunError, match=r"(?s)failed once.*by chance"):
        run(Problem(fails_once, Real(2)))


def enclosing(value):
    inner = numba.njit(lambda x: x * value)
    return numba.njit(lambda x: math.sqrt(inner(x).sum()))


def test_the_digest_follows_whatever_is_frozen_into_a_helper():
    values = [1, 1.0, 2, np.float32(1), (1, 2), np.ones(2), np.ones(3), np.array([1.0, 2.0])]
    digests = [frozen_digest([enclosing(value)]) for value in values]
    assert None not in digests and len(set(digests)) == len(values)
    assert digests == [frozen_digest([enclosing(value)]) for value in values]


def test_there_is_no_digest_of_what_could_change_unseen():
    for value in (np.ones(10**6), islands, weighted):
        assert frozen_digest([enclosing(value)]) is None
    used_before = numba.njit(lambda x: x)
    used_before(1)
    assert frozen_digest([used_before]) is None


@pytest.mark.cluster
def test_a_second_process_compiles_nothing_unless_a_constant_in_another_file_has_changed():
    Path("study.py").write_text(
        "import numba, islands\n"
        "from constants import SCALE\n"
        "def scaled(by):\n"
        "    return numba.njit(lambda x: by * SCALE * x[0])\n"
        "for cost in scaled(1), scaled(10):\n"
        "    value = islands.Problem(cost, islands.Real(1)).evaluate([1.0])\n"
        "    print(float(value), len(cost.signatures))\n"
    )

    def printed(scale):
        Path("constants.py").write_text(f"SCALE = {scale}")
        return subprocess.check_output([sys.executable, "-B", "study.py"], text=True).split()

    assert printed(2) == ["2.0", "1", "20.0", "1"]
    assert printed(2) == ["2.0", "0", "20.0", "0"]
    assert printed(3) == ["3.0", "1", "30.0", "1"]

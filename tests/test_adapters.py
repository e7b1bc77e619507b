"""Ask and tell, and the SciPy-style call."""

import numpy as np
import pytest
from scipy.optimize import Bounds, LinearConstraint, OptimizeResult, rosen
from support import assert_same_run

import islands

SPACE = islands.Real(3, -5, 5)


def cost(rows):
    return (rows**2).sum(axis=1)


def test_ask_and_tell_is_the_same_search_as_a_run():
    settings = {"seed": 1, "stop": {"evaluations": 3000}}
    search = islands.AskTell(SPACE, **settings)
    while not search.done:
        search.tell(cost(search.ask()))
    assert_same_run(search.result, islands.run(islands.Problem(cost, SPACE, batch=True), **settings))
    assert search.best.fitness == search.result.best.fitness
    with pytest.raises(islands.InputError, match="over"):
        search.ask()


def test_a_wrong_tell_can_be_put_right_and_a_closed_search_resumes():
    with islands.AskTell(SPACE, maximize=True, output="run.h5", islands=2, algorithm="ga") as search:
        with pytest.raises(islands.InputError, match="each of 64 genomes"):
            search.tell([1.0])
        for _ in range(10):
            search.tell(cost(search.ask()))
    assert islands.load("run.h5").status == "interrupted" and search.best.fitness == cost(search.best.genome[None])
    assert not islands.AskTell(SPACE, maximize=True, output="run.h5", resume=True, algorithm="ga").done


def test_bad_settings_surface_in_the_caller():
    with pytest.raises(islands.InputError, match="Did you mean 'seed'"):
        islands.AskTell(SPACE, sead=1)


def test_minimize_finds_rosenbrocks_minimum():
    found = islands.minimize(rosen, [(-5, 5)] * 3, seed=1)
    assert isinstance(found, OptimizeResult) and found.success and found.nfev == 30_000
    assert np.allclose(found.x, 1, atol=1e-5) and found.fun == rosen(found.x)


def test_minimize_takes_args_bounds_a_start_and_constraints():
    on_a_line = LinearConstraint([1, 1], ub=2)
    found = islands.minimize(
        lambda x, c: ((x - c) ** 2).sum(), Bounds([0, 0], [5, 5]), (3,), x0=[1, 1], maxfev=300, constraints=on_a_line
    )
    assert found.x.tolist() == [1, 1] and found.fun == 8

"""A user's `njit` operators run inside the loop of the GA, and are checked there."""

import numba
import numpy as np
import pytest
from scipy.stats import kstest
from support import assert_same_run

import islands
from islands import GA
from islands.algorithms.ga.search import GeneticSearch
from islands.compiled.random import generator_on, new_stream
from islands.engine.island import Island


@numba.njit
def duel(keys, count, rng):
    first = rng.integers(0, len(keys), count)
    second = rng.integers(0, len(keys), count)
    return np.where(keys[first] < keys[second], first, second)


@numba.njit
def midpoint(mothers, fathers, rng):
    return (mothers + fathers) / 2, fathers


@numba.njit
def shrink(genomes, rng):
    return genomes * rng.random(genomes.shape)


@numba.njit
def best(keys, count, rng):
    return np.argsort(keys)[:count]


def run(problem, algorithm):
    return islands.run(problem, algorithm=algorithm, islands=2, stop={"generations": 40}, seed=1)


def test_the_generator_follows_its_distributions_and_moves_the_stream_on():
    @numba.njit
    def draws(stream):
        rng = generator_on(stream)
        return rng.random(2000), rng.standard_normal(2000), rng.integers(0, 3, 3000, np.uint32)

    stream = new_stream(1)
    uniform, normal, whole = draws(stream)
    assert kstest(uniform, "uniform").pvalue > 0.01 and kstest(normal, "norm").pvalue > 0.01
    assert np.bincount(whole) == pytest.approx([1000] * 3, rel=0.1)
    assert not np.array_equal(draws(stream)[0], uniform)
    assert np.array_equal(draws(new_stream(1))[0], uniform)


@pytest.mark.cluster
def test_all_four_run_in_the_loop_as_they_do_step_by_step(monkeypatch):
    mutation = {"kind": shrink, "rate": 0.5}
    ga = GA(20, selection=duel, crossover=midpoint, mutation=mutation, replacement=best)
    with monkeypatch.context() as patch:
        patch.setattr(Island, "ask", None)
        fused = run("sphere", ga)
    assert fused.best.fitness < 1e-10
    monkeypatch.setattr(GeneticSearch, "fused", lambda *_: None)
    assert_same_run(fused, run("sphere", ga))


@pytest.mark.cluster
@pytest.mark.parametrize(
    ("problem", "operators"),
    [
        ("sphere", {"mutation": lambda genomes, rng: genomes + 100}),
        ("sphere", {"mutation": lambda genomes, rng: genomes * np.nan}),
        ("sphere", {"mutation": lambda genomes, rng: genomes[:, 1:]}),
        ("onemax", {"crossover": lambda mothers, fathers, rng: (mothers, fathers / 2)}),
        ("tsp", {"mutation": lambda genomes, rng: genomes // 2}),
        ("sphere", {"selection": lambda keys, count, rng: np.arange(count) + 1}),
        ("sphere", {"selection": lambda keys, count, rng: np.zeros(count) + 0.5}),
        ("sphere", {"replacement": lambda keys, count, rng: np.arange(count - 1)}),
    ],
)
def test_a_wrong_answer_stops_the_run_and_names_the_operator(problem, operators):
    ((family, function),) = operators.items()
    with pytest.raises(islands.RunError, match=f"the {family} .*<lambda>"):
        run(problem, GA(10, **{family: numba.njit(function)}))

"""Set-ups sized to `concurrency` and the budget."""

import tomllib
from types import SimpleNamespace

import numpy as np
import pytest
from support import assert_same_run, cli, own_problem, write_config

import islands
from islands import preflight
from islands.config.forecast import forecast_seconds
from islands.config.resolve import resolve
from islands.engine.advice import idle_workers_advice

REAL = islands.Real(10, -5, 5)
MIXED = islands.Mixed({"x": islands.Real(3, -5, 5), "n": islands.Integer(1, 0, 9), "c": [1, 2, 4]})


def sphere(x):
    return float(np.sum(np.square(x, dtype=float)))


def mixed_cost(genome):
    return sphere(genome["x"]) + genome["n"] + genome["c"]


def displacement(order):
    return sphere(order - np.arange(len(order)))


def two_spheres(x):
    return sphere(x), sphere(x - 1)


PROBLEMS = {
    "real": islands.Problem(sphere, REAL),
    "integer": islands.Problem(sphere, islands.Integer(10, -50, 50)),
    "mixed": islands.Problem(mixed_cost, MIXED),
    "bits": islands.Problem(sphere, islands.Binary(200)),
    "order": islands.Problem(displacement, islands.Permutation(30)),
    "front": islands.Problem(two_spheres, REAL, maximize=[False, False]),
    "noisy": islands.Problem(sphere, REAL, noisy=True),
    "noisy bits": islands.Problem(sphere, islands.Binary(200), noisy=True),
}


def plan_of(problem="real", ranks=None, **config):
    return resolve({"problem": PROBLEMS.get(problem, problem), **config}, 1, ranks)


def config_of(result):
    return tomllib.loads(result.config)


def busy_share(plan, workers, evaluations, sigma=0.5):
    """Over the whole run, with the idle end that the last evaluations leave."""
    seconds = np.random.default_rng(0).lognormal(0, sigma, 10_000)
    wall = forecast_seconds(plan, workers, evaluations, seconds)
    return evaluations * seconds.mean() / workers / wall


@pytest.mark.parametrize("problem", PROBLEMS)
@pytest.mark.parametrize("ranks", [16, 32])
@pytest.mark.parametrize(("each", "least"), [(60, 0.77), (300, 0.92), (2000, 0.92)])
def test_the_default_keeps_the_ranks_busy(problem, ranks, each, least):
    plan = plan_of(problem, ranks, stop={"evaluations": each * ranks})
    assert plan.concurrency == ranks
    assert busy_share(plan, ranks, each * ranks) > least


@pytest.mark.parametrize("problem", PROBLEMS)
@pytest.mark.parametrize("budget", [10, 100, 500])
def test_a_small_budget_is_spent_exactly(problem, budget):
    result = islands.run(PROBLEMS[problem], concurrency=32, stop={"evaluations": budget}, seed=1)
    assert result.evaluations == budget


def test_a_short_run_learns_more_than_with_an_island_for_each_worker():
    def best(function, **size):
        problem = islands.Problem(function, REAL)
        return islands.run(problem, stop={"evaluations": 960}, seed=1, **size).best.fitness

    def rough(x):  # on a smooth one, the descent of the eight searches is ahead
        return np.sqrt(np.abs(x - 1)).sum() ** 4

    assert best(rough, concurrency=16) < best(rough, islands=16) / 3


def test_a_space_that_is_used_up_ends_the_run():
    problem = islands.Problem(sphere, islands.Binary(3))
    assert islands.run(problem, concurrency=32, stop={"evaluations": 500}).best.fitness == 0


@pytest.mark.parametrize("stop", [{}, {"seconds": 60}, {"evaluations": 10**7}])
def test_a_long_run_has_an_island_a_rank(stop):
    plan = plan_of(ranks=16, stop=stop)
    assert plan.islands == 16 and plan.evaluations_at_once() >= 48
    sizes = [each.population for each in plan_of(islands=16, stop=stop).algorithms]
    assert [each.population for each in plan.algorithms[1:]] == sizes[:-1]


@pytest.mark.parametrize(("ranks", "count"), [(2, 8), (3, 9), (100, 100)])
def test_few_ranks_still_get_every_search_and_equally_many_islands(ranks, count):
    assert plan_of(ranks=ranks).islands == count


@pytest.mark.parametrize("problem", PROBLEMS)
def test_a_long_run_opens_with_one_island_that_fills_the_workers(problem):
    plan = plan_of(problem, ranks=16)
    assert [each.start_after is None for each in plan.algorithms] == [True] + [False] * 15
    assert plan.algorithms[0].genomes_out() >= 48


def test_a_run_without_a_budget_has_a_good_answer_when_it_is_stopped_early():
    def is_late(progress):
        return progress.evaluations > 900

    problem = islands.Problem(lambda x: sphere((x - 1) * np.logspace(0, 2, 10)), REAL)
    assert islands.run(problem, concurrency=16, callback=is_late, seed=1).best.fitness < 1e-8


@pytest.mark.parametrize("problem", PROBLEMS)
def test_a_long_run_spends_its_budget_exactly(problem):
    result = islands.run(PROBLEMS[problem], concurrency=2, stop={"evaluations": 2500}, seed=1)
    assert result.evaluations == 2500


def test_a_built_in_problem_has_an_island_a_rank_whatever_the_budget():
    config = {"problem": "rastrigin", "stop": {"evaluations": 5000}}
    expected = resolve(config | {"islands": 16}, 1).to_config()
    assert resolve(config, 1, ranks=16).to_config() == expected
    assert resolve(config | {"concurrency": 16}, 1).islands == 16


def test_the_ranks_count_only_if_the_config_says_nothing():
    stop = {"evaluations": 960}
    for size in ({"islands": 2}, {"concurrency": 4}):
        on_ranks = plan_of(ranks=16, stop=stop, **size)
        assert on_ranks.to_config() == plan_of(stop=stop, **size).to_config()


def test_a_few_generations_make_a_short_run():
    result = islands.run(PROBLEMS["real"], concurrency=4, stop={"generations": 5}, seed=1)
    assert config_of(result)["islands"] == 1
    assert result.evaluations == pytest.approx(5 * 32 * 4, rel=0.1)


@pytest.mark.parametrize(("each", "count", "window"), [(60, 1, 5), (300, 6, 2), (2000, 32, None)])
def test_your_own_algorithm_gets_the_islands_that_the_budget_pays_for(each, count, window):
    plan = plan_of(ranks=32, algorithm=islands.GA(20), stop={"evaluations": 32 * each})
    assert (plan.islands, plan.algorithm[0].window) == (count, window)


def test_in_order_of_arrival_no_window_is_needed():
    plan = plan_of(ranks=32, evaluation={"order": "arrival"}, stop={"evaluations": 1920})
    assert plan.algorithm[0].window is None
    assert busy_share(plan, 32, 1920) > 0.9


@pytest.mark.parametrize("config", [{}, {"algorithm": "de"}])
def test_a_resume_keeps_the_sizes_when_the_budget_grows(config):
    def run(evaluations, **more):
        stop = {"evaluations": evaluations}
        return islands.run(own_problem("sphere"), stop=stop, output="run.h5", **config, **more)

    first = run(300, concurrency=64)
    longer = run(4000, resume=True)
    assert longer.evaluations == 4000
    assert config_of(longer) | {"stop": None} == config_of(first) | {"stop": None}
    with pytest.raises(islands.InputError, match="cannot resume"):
        run(5000, resume=True, concurrency=8)


@pytest.mark.parametrize(
    "size", [{"stop": {"evaluations": 900}, "islands": 1}, {"stop": {"generations": 3}}]
)
def test_ask_and_tell_is_sized_like_a_run(size):
    """Only the way in which several islands share the end of a budget differs."""
    settings = {"concurrency": 24, "seed": 1, **size}
    with islands.AskTell(REAL, **settings) as search:
        while not search.done:
            search.tell([sphere(x) for x in search.ask()])
    result = islands.run(PROBLEMS["real"], **settings)
    assert config_of(search.result)["algorithm"] == config_of(result)["algorithm"]
    assert search.best.fitness == result.best.fitness


def test_ranks_give_the_run_of_that_concurrency():
    write_config(problem=own_problem("sphere"), seed=1, stop={"evaluations": 200})
    cli("run", "run.toml", "-o", "ranks.h5", ranks=3)
    assert_same_run("ranks.h5", islands.run("run.toml", concurrency=3, output="serial.h5"))


@pytest.mark.parametrize(
    ("config", "remedy"),
    [
        ({"islands": 1}, "set concurrency = 32"),
        ({"problem": "rastrigin", "islands": 4}, "set islands = 32"),
        ({"concurrency": 32, "stop": {"evaluations": 10}}, "raise stop.evaluations"),
        ({"concurrency": 32, "islands": 1, "algorithm": islands.GA(8, window=2)}, "window"),
        ({"problem": islands.Problem(sphere, REAL, batch=True)}, "never split"),
    ],
)
def test_a_run_that_cannot_use_its_workers_says_what_to_set(config, remedy):
    plan = resolve({"problem": PROBLEMS["real"]} | config, 1)
    assert remedy in idle_workers_advice(plan, 32)
    assert idle_workers_advice(plan, plan.evaluations_at_once()) is None


@pytest.mark.parametrize(
    ("window", "workers", "seconds"), [(1, 1, 100), (1, 8, 20), (1, 50, 10), (3, 50, 4)]
)
def test_the_forecast_counts_the_rounds_of_even_evaluations(window, workers, seconds):
    plan = plan_of(islands=1, algorithm=islands.DE(10, window=window))
    assert forecast_seconds(plan, workers, 100, [1.0]) == seconds


def findings(monkeypatch, **config):
    """Of a fitness that takes a minute, on a clock that only it advances."""
    clock = SimpleNamespace(now=0.0)
    monkeypatch.setattr(preflight, "time", SimpleNamespace(monotonic=lambda: clock.now))

    def a_minute(x):
        clock.now += 60
        return 0.0

    return dict(preflight.check({"problem": islands.Problem(a_minute, REAL), **config}))


def test_check_predicts_from_what_can_run_at_once(monkeypatch):
    config = {"workers": 32, "islands": 1, "algorithm": "cmaes", "stop": {"evaluations": 600}}
    narrow = findings(monkeypatch, **config)
    assert narrow["Time"] == "about 1:00:00, with the workers 31% busy"
    assert narrow["Advice"] == "this run can use only 10 of its 32 workers: set concurrency = 32"

    wide = findings(monkeypatch, **config, concurrency=32)
    assert wide["Time"].startswith("about 0:20:00") and "Advice" not in wide


def test_check_advises_a_budget_if_the_time_allows_few_evaluations(monkeypatch):
    found = findings(monkeypatch, workers=16, concurrency=16, stop={"seconds": 3600})
    assert "set stop.evaluations = 9" in found["Advice"]

"""Random configs give one run however they are carried out. ISLANDS_CONFIGS draws more of them."""

import json
import os
import random
import subprocess
import sys
from pathlib import Path

import pytest
from support import FUNCTIONS, MPIRUN, assert_same_run

import islands
from islands.algorithms.base import Algorithm
from islands.algorithms.ga.search import GeneticSearch
from islands.backends.pool import Pool
from islands.evaluation import cost

SEEDS = range(int(os.environ.get("ISLANDS_CONFIGS", 24)))

SPACES = {
    "real": {"kind": "real", "size": 4, "low": -5, "high": 5},
    "integer": {"kind": "integer", "size": 5, "low": -9, "high": 9},
    "binary": {"kind": "binary", "size": 24},
    "permutation": {"kind": "permutation", "size": 9},
}
BUILT_IN = {
    "real": [{"kind": "rastrigin", "size": 4}, {"kind": "zdt", "size": 4}],
    "binary": [{"kind": "onemax", "size": 40}, {"kind": "knapsack"}],
    "permutation": [{"kind": "tsp", "size": 30}, {"kind": "qap", "size": 8}],
}
CROSSOVERS = {
    "real": ["sbx", "blend", "uniform"],
    "integer": ["sbx", "two_point"],
    "binary": ["uniform", "one_point"],
    "permutation": ["order", "pmx"],
}
MUTATIONS = {
    "real": ["polynomial", "gaussian", "self_adaptive"],
    "integer": ["polynomial"],
    "binary": ["bit_flip"],
    "permutation": ["swap", "inversion"],
}


def draw_problem(chance, nature, own_function):
    if nature in BUILT_IN and chance.random() < 0.5 and not own_function:
        return chance.choice(BUILT_IN[nature])
    problem = {"function": f"{FUNCTIONS}:weighted", "space": SPACES[nature]}
    return problem | chance.choice(
        [
            {},
            {"maximize": True},
            {"constraints": f"{FUNCTIONS}:first_above_second"},
            {"function": f"{FUNCTIONS}:two_spheres", "maximize": [False, False]},
            {"function": f"{FUNCTIONS}:noisy_sphere", "noisy": True},
        ]
    )


def draw_ga(chance, nature, has_front):
    replacements = ["pareto"] if has_front else ["plus", "generational", "steady_state"]
    return {
        "kind": "ga",
        "population": chance.randint(6, 13),
        "selection": chance.choice(["tournament", "rank", "sus"]),
        "crossover": chance.choice(CROSSOVERS[nature]),
        "mutation": chance.choice(MUTATIONS[nature]),
        "replacement": chance.choice(replacements),
        "unique": chance.random() < 0.3,
    }


def draw_algorithm(chance, nature, problem):
    has_front = problem.get("kind") == "zdt" or isinstance(problem.get("maximize"), list)
    size = {"population": chance.randint(6, 13)}
    choices = [draw_ga(chance, nature, has_front)]
    if nature in ("real", "integer") and not has_front:
        choices += [{"kind": "de"}, {"kind": "shade", "shrink_over": 200}, {"kind": "cmaes"}]
        choices += [{"kind": "eda"}, {"kind": "bayes", "modelled": 30}]
        choices += [{"kind": "lq_cmaes", "screen_for": 60}, {"kind": "lq_eda"}]
    if nature == "binary" and not (has_front or problem.get("noisy")):
        choices += [{"kind": "p3"}]
    if nature == "real" and not (has_front or problem.get("noisy")):
        choices += [{"kind": "sqp"}] * 2
    if nature == "permutation" and not has_front:
        choices += [{"kind": "annealing"}]
    pace = chance.choice([{}, {}, {"restart": 3}, {"effort": chance.randint(3, 40)}])
    pace |= chance.choice([{}, {}, {"window": 3}])
    return chance.choice(choices) | size | pace


def draw_config(seed, own_function=False):
    """Every third has a problem and a first island that the GA's compiled loop can run."""
    chance = random.Random(seed)
    is_fusable = seed % 3 == 0 and not own_function
    nature = list(BUILT_IN)[seed // 3 % 3] if is_fusable else chance.choice(["real", *SPACES])
    problem = BUILT_IN[nature][0] if is_fusable else draw_problem(chance, nature, own_function)
    config = {
        "seed": seed,
        "islands": chance.randint(1, 5),
        "problem": problem,
        "algorithm": [draw_algorithm(chance, nature, problem) for _ in range(chance.randint(1, 3))],
        "migration": {
            "topology": chance.choice(["ring", "random", "star", "complete", "none"]),
            "interval": chance.randint(1, 5),
            "migrants": chance.randint(1, 3),
            "emigrants": chance.choice(["best", "random"]),
            "replace": chance.choice(["worst", "worst_always", "random"]),
            "delay": chance.random() < 0.3,
            "rebalance": chance.random() < 0.3,
        },
        "stop": chance.choice([{"generations": 24}, {"evaluations": chance.randint(400, 1200)}]),
    }
    if is_fusable:
        config["algorithm"].insert(0, draw_ga(chance, nature, has_front=False))
        if problem["kind"] == "tsp":
            config["algorithm"].insert(1, {"kind": "eax", "population": 6})
        return config
    for algorithm in config["algorithm"][1:]:
        algorithm |= chance.choice([{}, {"start_after": chance.randint(20, 200)}])
    cache = {} if problem.get("noisy") else {"evaluation": {"cache": 20}}
    config |= chance.choice([{}, {}, {"snapshots": 5}, {"evaluation": {"record": True}}, cache])
    if "constraints" in problem:
        config["constraints"] = chance.choice(["feasible_first", "penalty", "discard"])
    return config


def first_part(config):
    return config | {"stop": {rule: limit // 3 for rule, limit in config["stop"].items()}}


@pytest.mark.parametrize("seed", SEEDS)
def test_serial_processes_resumed_compiled_and_plain_runs_are_the_same(seed, monkeypatch):
    config = draw_config(seed)
    serial = islands.run(**config)
    assert_same_run(serial, islands.run(**config, workers=2 + seed % 2))

    islands.run(**first_part(config), output="run.h5")
    assert_same_run(serial, islands.resume("run.h5", stop=config["stop"]))

    # The other form of the same stages: a user's function compiled, or the GA's loop in Python.
    problem = config["problem"]
    if problem.get("function", "").endswith(":weighted"):
        problem = problem | {"function": f"{FUNCTIONS}:compiled_weighted"}
    monkeypatch.setattr(GeneticSearch, "fused", lambda *_: None)
    assert_same_run(serial, islands.run(**config | {"problem": problem}))


@pytest.mark.parametrize("seed", SEEDS)
def test_a_pool_gives_the_same_run_whatever_order_its_tasks_finish_in(seed, monkeypatch):
    config = draw_config(seed, own_function=True)
    in_place = islands.run(**config)

    chance = random.Random(seed)
    start = Pool._start

    def start_any(pool, worker):
        pool.waiting.rotate(chance.randrange(len(pool.waiting)))
        return start(pool, worker)

    monkeypatch.setattr(Pool, "_start", start_any)
    monkeypatch.setattr(cost, "_OVERHEAD_SECONDS", 0)
    monkeypatch.setattr(cost, "_OVERHEAD_A_GENE", 0)
    pooled = islands.run(**config)
    assert_same_run(in_place, pooled)
    assert 0 < len(pooled.stored["journal/seconds"]) <= pooled.evaluations

    islands.run(**first_part(config), output="run.h5")
    assert_same_run(in_place, islands.resume("run.h5", stop=config["stop"]))


@pytest.mark.cluster
def test_mpi_runs_are_the_same_whole_and_resumed():
    configs = {seed: draw_config(seed) for seed in SEEDS}
    for seed in SEEDS[::2]:
        islands.run(**first_part(configs[seed]), output=f"{seed}.h5")
    Path("configs.json").write_text(json.dumps(configs))
    script = (
        "import json, pathlib, islands\n"
        "for seed, config in json.loads(pathlib.Path('configs.json').read_text()).items():\n"
        "    islands.run(**config, output=f'{seed}.h5', resume=True)\n"
    )
    subprocess.run([MPIRUN, "-n", "3", sys.executable, "-c", script], check=True)
    for seed, config in configs.items():
        assert islands.load(f"{seed}.h5").stored.attributes["backend"] == "mpi"
        assert_same_run(islands.run(**config), f"{seed}.h5")


def test_the_configs_reach_every_algorithm_and_both_compiled_forms(monkeypatch):
    configs = [draw_config(seed) for seed in SEEDS]
    running = [config["algorithm"][: config["islands"]] for config in configs]
    forms_of_the_ga = {"nsga2", "nsga3"}
    kinds = {each["kind"] for own in running for each in own}
    assert kinds == set(Algorithm.kinds) - forms_of_the_ga
    assert any(config["problem"].get("function", "").endswith(":weighted") for config in configs)

    loops = []
    fuse = GeneticSearch.fused
    monkeypatch.setattr(GeneticSearch, "fused", lambda *given: loops.append(fuse(*given)))
    for config in configs:
        islands.run(**first_part(config))
    assert sum(loop is not None for loop in loops) >= 5

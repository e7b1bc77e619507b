"""Ask and tell: in order, in any order, with results never asked for, and across a resume."""

import json
import subprocess
import sys
import threading

import numpy as np
import pytest
from support import assert_same_run

import islands

SPACE = islands.Real(3, -5, 5)
ALGORITHMS = ["ga", "de", "shade", "cmaes", "eda", {"kind": "ga", "replacement": "steady_state"}]


def cost(rows):
    return (np.asarray(rows) ** 2).sum(axis=1)


def as_a_run(**settings):
    return islands.run(islands.Problem(cost, SPACE, batch=True), **settings)


def finish_in_order(search):
    while not search.done:
        search.tell(cost(search.ask()))
    return search.result


def finish_out_of_order(search, held=12):
    """Keeps that many genomes out, and tells a random one at a time. Returns all that it told."""
    rng = np.random.default_rng(0)
    out = list(search.ask(held))
    told = []
    while out:
        told.append(out.pop(rng.integers(len(out))))
        search.tell(cost(told[-1:]), genomes=told[-1:])
        if not search.done:
            out += list(search.ask(held - len(out)))
    return np.array(told)


def test_told_in_order_it_is_the_same_search_as_a_run_and_has_no_thread():
    settings = {"seed": 1, "stop": {"evaluations": 3000}}
    threads = threading.active_count()
    search = islands.AskTell(SPACE, **settings)
    assert threading.active_count() == threads
    assert search.best is None
    assert np.array_equal(search.ask(), search.ask())

    assert_same_run(finish_in_order(search), as_a_run(**settings))
    assert search.best.fitness == search.result.best.fitness
    with pytest.raises(islands.InputError, match="over"):
        search.ask()


def test_one_genome_at_a_time_is_the_same_search_too():
    settings = {"seed": 1, "stop": {"evaluations": 1500}}
    search = islands.AskTell(SPACE, **settings)
    while not search.done:
        search.tell(cost(search.ask(1)))
    assert_same_run(search.result, as_a_run(**settings))


def test_a_batch_told_backwards_in_parts_is_the_same_search_too():
    settings = {"seed": 1, "algorithm": "de", "islands": 2, "stop": {"generations": 12}}
    search = islands.AskTell(SPACE, **settings)
    while not search.done:
        genomes = search.ask()
        tail = genomes[:2:-1]
        search.tell(cost(tail), genomes=tail)
        assert np.array_equal(search.ask(), genomes[:3])
        search.tell(cost(genomes[:3]))
    assert_same_run(search.result, as_a_run(**settings))


@pytest.mark.parametrize("algorithm", ALGORITHMS, ids=str)
def test_with_several_batches_out_it_converges_and_spends_exactly_its_budget(algorithm):
    algorithm = {"kind": algorithm} if isinstance(algorithm, str) else algorithm
    search = islands.AskTell(
        SPACE,
        seed=2,
        islands=2,
        algorithm=algorithm | {"population": 10},
        stop={"evaluations": 2500},
        evaluation={"record": True},
    )
    told = finish_out_of_order(search, held=30)
    result = search.result
    assert result.stop_reason == "evaluations"
    assert len(told) == result.evaluations == 2500
    assert sorted(result.evaluated["fitness"]) == sorted(cost(told))
    assert result.best.fitness == cost(told).min() < 0.01  # by chance alone it would be about 0.2


def test_more_workers_than_the_first_populations_all_get_new_genomes():
    with islands.AskTell(SPACE, islands=1, algorithm=islands.GA(4)) as search:
        genomes = np.concatenate([search.ask(7), search.ask(7)])
        assert len(np.unique(genomes, axis=0)) == 14
        search.tell(cost(genomes), genomes=genomes)
    assert search.result.evaluations == 14
    assert sorted(search.result.population["fitness"]) == sorted(cost(genomes))[:4]


def test_a_genome_that_never_comes_back_does_not_hold_the_search_up():
    search = islands.AskTell(SPACE, seed=1, islands=2, algorithm="de", stop={"generations": 30})
    for _ in range(4):
        search.tell(cost(search.ask()))
    lost = search.ask(1)
    while not search.done:
        search.tell(cost(search.ask(20)))
    assert search.result.generations == 30

    evaluations = search.result.evaluations
    search.tell([-1.0], genomes=lost)
    assert search.result.evaluations == evaluations + 1
    assert search.result.best.fitness == -1
    assert search.result.status == "finished"


@pytest.mark.parametrize("batches_before", [0, 5])
def test_a_result_that_was_never_asked_for_reaches_every_island(batches_before):
    search = islands.AskTell(SPACE, islands=2, algorithm="ga", stop={"generations": 4})
    for _ in range(batches_before):
        search.tell(cost(search.ask()))
    search.tell([-1.0], genomes=[[1, 2, 3]])
    result = finish_in_order(search)
    assert result.best.genome.tolist() == [1, 2, 3]
    assert result.stored["best_fitness"][-1].tolist() == [-1, -1]


def test_results_that_were_never_asked_for_use_up_the_budget():
    search = islands.AskTell(SPACE, islands=1, algorithm=islands.GA(10), stop={"evaluations": 25})
    known = np.random.default_rng(0).random((20, 3))
    search.tell(cost(known), genomes=known)
    last = search.ask(99)
    assert len(last) == 5
    assert len(search.ask(1)) == 0
    with pytest.raises(islands.InputError, match="which `genomes`"):
        search.tell(cost(last))
    search.tell(cost(last), genomes=last)
    assert search.done
    assert search.result.evaluations == 25


def test_genomes_of_a_mixed_space_are_known_again_after_a_trip_as_text():
    space = islands.Mixed({"rate": islands.Real(1, 1e-6, 1, log=True), "kind": ["a", "b"]})
    search = islands.AskTell(space, algorithm=islands.GA(8), islands=1, stop={"generations": 3})
    while not search.done:
        genomes = json.loads(json.dumps(search.ask()))
        search.tell([genome["rate"] for genome in genomes], genomes=genomes)
    assert search.result.generations == 3
    assert search.best.fitness == search.best.genome["rate"]


def test_several_objectives_give_a_front():
    search = islands.AskTell(SPACE, [False, True], seed=1, stop={"evaluations": 2000})
    while not search.done:
        genomes = search.ask(150)
        search.tell(np.column_stack([cost(genomes), genomes[:, 0]]))
    front = search.result.front.filter(regex="^fitness").to_numpy()
    assert len(front) > 20
    assert np.median(front[:, 0] - front[:, 1] ** 2) < 0.5  # it is 0 on the true front


def test_with_a_cache_no_genome_is_handed_out_twice():
    settings = {"seed": 1, "islands": 1, "evaluation": {"cache": 99}, "stop": {"generations": 20}}
    search = islands.AskTell(islands.Binary(4), **settings)
    asked = []
    while not search.done:
        genomes = search.ask()
        asked += map(tuple, genomes)
        search.tell(genomes.sum(axis=1))
    assert len(asked) == len(set(asked)) == search.result.evaluations == 16


def test_a_search_with_nothing_new_to_ask_ends_by_itself():
    search = islands.AskTell(islands.Binary(2), islands=1, evaluation={"cache": 9})
    while not search.done:
        search.tell(search.ask().sum(axis=1))
    assert search.result.stop_reason == "converged"


@pytest.mark.parametrize("algorithm", ALGORITHMS, ids=str)
def test_closed_and_resumed_within_batches_it_is_the_unbroken_search(algorithm):
    settings = {"seed": 4, "islands": 2, "algorithm": algorithm, "stop": {"evaluations": 900}}
    settings |= {"migration": {"interval": 2, "delay": True}, "evaluation": {"record": True}}
    islands.AskTell(SPACE, output="run.h5", **settings).close()
    for count in (3, 50, 200, 333):
        with islands.AskTell.resume("run.h5") as search:
            for _ in range(count):
                search.tell(cost(search.ask(1)))
            out = search.ask(1)
        assert islands.load("run.h5").status == "interrupted"

    search = islands.AskTell.resume("run.h5")
    search.tell(cost(out), genomes=out)
    resumed = finish_in_order(search)
    whole = as_a_run(**settings)
    assert resumed.history.drop(columns="elapsed").equals(whole.history.drop(columns="elapsed"))
    assert sorted(resumed.evaluated["fitness"]) == sorted(whole.evaluated["fitness"])
    assert islands.AskTell.resume("run.h5").done


def test_several_batches_that_were_out_at_a_save_are_handed_out_again():
    settings = {"islands": 1, "algorithm": islands.CMAES(6), "seed": 1}
    with islands.AskTell(SPACE, output="run.h5", **settings) as search:
        search.tell(cost(search.ask()))
        out = search.ask(20)
    with islands.AskTell.resume("run.h5", stop={"evaluations": 900}) as search:
        assert np.array_equal(search.ask(20), out)
        search.tell(cost(out))
        finish_out_of_order(search)
    assert search.result.evaluations == 900
    assert search.best.fitness < 1e-4


@pytest.mark.parametrize("told", [5, 300])
def test_a_function_can_take_over_from_ask_and_tell(told):
    settings = {"seed": 1, "stop": {"evaluations": 2000}}
    with islands.AskTell(SPACE, output="run.h5", **settings) as search:
        for _ in range(told):
            search.tell(cost(search.ask(1)))
    with pytest.raises(islands.InputError, match="cannot be imported"):
        islands.resume("run.h5")
    resumed = islands.resume("run.h5", problem=islands.Problem(cost, SPACE, batch=True))
    assert_same_run(resumed, as_a_run(**settings))


def test_a_script_that_ends_without_closing_loses_nothing():
    script = (
        "import islands\n"
        "search = islands.AskTell(islands.Real(3), output='run.h5')\n"
        "for _ in range(9):\n"
        "    search.tell(search.ask(1).sum(axis=1))\n"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stderr == ""
    assert islands.load("run.h5").evaluations == 9


def test_a_wrong_tell_can_be_put_right():
    with islands.AskTell(SPACE, maximize=True, islands=2, algorithm="ga") as search:
        genomes = search.ask()
        with pytest.raises(islands.InputError, match="each of 64 genomes"):
            search.tell([1.0])
        with pytest.raises(islands.InputError, match="outside the space"):
            search.tell([1.0, 2.0], genomes=[genomes[0], [9, 9, 9]])
        with pytest.raises(islands.InputError, match="count"):
            search.ask(-1)
        search.tell(cost(genomes))
    assert search.result.evaluations == 64
    assert search.best.fitness == cost(genomes).max()


def test_bad_settings_and_a_failing_callback_surface_in_the_caller():
    with pytest.raises(islands.InputError, match="Did you mean 'seed'"):
        islands.AskTell(SPACE, sead=1)
    search = islands.AskTell(
        SPACE, output="run.h5", callback=lambda now: 1 / (now.generation - 2) > 9
    )
    with pytest.raises(ZeroDivisionError):
        finish_in_order(search)
    assert search.done
    assert islands.load("run.h5").status == "failed"

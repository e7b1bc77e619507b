"""Annealing of permutations and subsets, and the set-up that it leads."""

import itertools

import numpy as np
import pytest
from support import assert_same_run

import islands
from islands import Permutation, Problem, Subset
from islands.algorithms.annealing import moves
from islands.algorithms.annealing.neighbours import Neighbours
from islands.algorithms.annealing.thermostat import Thermostat
from islands.compiled.random import new_stream
from islands.config.resolve import resolve

ALONE = {"algorithm": "annealing", "islands": 1, "seed": 1}

TIMES, WEIGHTS = np.random.default_rng(1).uniform(1, 9, (2, 20))
BY_SMITHS_RULE = np.argsort(TIMES / WEIGHTS).tolist()


def weighted_completion(orders):
    return (TIMES[orders].cumsum(axis=-1) * WEIGHTS[orders]).sum(axis=-1)


def best_order(function=weighted_completion, evaluations=3000, **settings):
    problem = Problem(function, Permutation(20), batch=True, **settings)
    return islands.run(problem, **ALONE, stop={"evaluations": evaluations}).best.genome.tolist()


def drawn_around(space, genome):
    genomes, _ = Neighbours(space).draw(np.array(genome, np.int32), 2000, new_stream(1))
    return [tuple(each) for each in genomes.tolist()]


def test_the_neighbours_of_an_order_are_its_inserts_swaps_and_reversals():
    order = [3, 0, 5, 1, 4, 2]
    expected = set()
    for i, j in itertools.permutations(range(6), 2):
        inserted = order.copy()
        inserted.insert(j, inserted.pop(i))
        swapped = order.copy()
        swapped[i], swapped[j] = order[j], order[i]
        expected |= {tuple(inserted), tuple(swapped)}
        if i < j:
            expected.add((*order[:i], *order[i : j + 1][::-1], *order[j + 1 :]))
    assert set(drawn_around(Permutation(6), order)) == expected


@pytest.mark.parametrize("of", [4, 5, 10, 11])
def test_the_neighbours_of_a_subset_are_its_exchanges(of):
    subsets = itertools.combinations(range(of), 3)
    expected = {each for each in subsets if len({0, 2, 3} & set(each)) == 2}
    assert set(drawn_around(Subset(3, of=of), [0, 2, 3])) == expected


def test_neighbours_are_not_repeated_while_there_are_plenty():
    assert len(set(drawn_around(Permutation(60), range(60))[:200])) == 200


def test_it_learns_to_reverse_where_that_succeeds():
    neighbours = Neighbours(Permutation(30))
    order = np.arange(30, dtype=np.int32)
    stream = new_stream(1)
    for _ in range(50):
        _, made = neighbours.draw(order, 100, stream)
        is_reversal = neighbours.bands[made[:, 0], moves.KIND] == moves.REVERSE
        neighbours.learn(order, made, np.where(is_reversal, -1.0, 50.0), temperature=1.0)
    assert is_reversal.mean() > 0.8


def test_it_learns_which_items_are_worth_bringing_in():
    neighbours = Neighbours(Subset(5, of=65))
    subset = np.arange(5, dtype=np.int32)
    stream = new_stream(1)
    shares = []
    for _ in range(10):
        neighbours.digests[:] = 0
        genomes, made = neighbours.draw(subset, 30, stream)
        is_good = genomes[:, -1] % 3 == 0
        neighbours.learn(subset, made, np.where(is_good, -50.0, 50.0), temperature=1.0)
        shares.append(is_good.mean())
    assert np.mean(shares[-3:]) > 0.6, "a third by chance"


def test_the_temperature_swings_between_two_rates_of_acceptance_in_growing_cycles():
    thermostat = Thermostat()
    rates = []
    for _ in range(5000):
        thermostat.observe(np.full(20, 7.0))
        rates.append(np.exp(-7 / thermostat.temperature))
    rates = np.array(rates)
    is_peak = (rates[1:-1] > rates[:-2]) & (rates[1:-1] > rates[2:])
    lengths = np.diff(np.flatnonzero(is_peak))[-4:]
    assert lengths[1:] / lengths[:-1] == pytest.approx(1.5, rel=0.1)
    assert 0.005 < rates[2500:].min() < 0.01 and 0.03 < rates[2500:].max() < 0.06


@pytest.mark.parametrize("scale", [1e-30, 1, 1e30])
def test_it_finds_the_order_of_smiths_rule_on_any_scale(scale):
    assert best_order(lambda x: scale * weighted_completion(x)) == BY_SMITHS_RULE


def test_it_passes_failures_and_finds_its_way_into_a_small_feasible_region():
    def fails_at_times(orders):
        return np.where(orders[:, 0] == BY_SMITHS_RULE[9], np.nan, weighted_completion(orders))

    def displacement(orders):
        return np.abs(orders.argsort(axis=1) - np.argsort(BY_SMITHS_RULE)).sum(axis=1) - 20.0

    assert best_order(fails_at_times, constraints=displacement) == BY_SMITHS_RULE


@pytest.mark.parametrize("space", [Permutation(1), Permutation(2), Subset(3, of=3), Subset(1, 2)])
def test_a_space_may_have_fewer_genomes_than_a_batch(space):
    result = islands.run(Problem(lambda x: x[0], space), seed=1, stop={"evaluations": 200})
    assert result.best.fitness == 0


def test_a_run_with_batches_out_and_migrants_resumes():
    problem = Problem(weighted_completion, Permutation(20))
    settings = {"islands": 2, "seed": 1, "algorithm": {"kind": "annealing", "window": 3}}
    whole = islands.run(problem, **settings, stop={"generations": 40})
    islands.run(problem, **settings, stop={"generations": 13}, output="run.h5")
    assert_same_run(whole, islands.resume("run.h5", stop={"generations": 40}))


@pytest.mark.parametrize("evaluations", [1600, 100_000])
def test_with_concurrency_the_chains_that_start_at_once_fill_the_workers(evaluations):
    problem = Problem(weighted_completion, Permutation(20))
    config = {"problem": problem, "concurrency": 16, "stop": {"evaluations": evaluations}}
    plan = resolve(config, seed=1)
    chains = [each for each in plan.algorithms if not each.start_after]
    assert {each.kind for each in chains} == {"annealing"}
    assert sum(each.first_batch * (each.window or 1) for each in chains) >= 32


class OwnMutation(Permutation):
    usual_mutation = "scramble"


@pytest.mark.parametrize(
    ("space", "noisy", "kind"),
    [
        (Permutation(5), False, "annealing"),
        (Subset(2, of=5), False, "annealing"),
        (Permutation(5), True, "ga"),
        (OwnMutation(5), False, "ga"),
    ],
)
def test_annealing_leads_unless_there_is_noise_or_the_space_has_operators_of_its_own(
    space, noisy, kind
):
    problem = Problem(lambda x: x[0], space, noisy=noisy)
    plan = resolve({"problem": problem}, seed=1)
    assert plan.algorithm_of(0).kind == kind

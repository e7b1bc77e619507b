"""The defaults on a user's own function of a permutation or a subset, against plain annealing."""

import functools
import itertools
from collections.abc import Callable
from typing import NamedTuple

import numba
import numpy as np
from common import cpu_timed, data_folder, header, main, row

import islands

SEEDS = range(1, 6)
EVALUATIONS = 200_000

# From Taillard (1993): the seed, the jobs and the machines; and then the best known makespan.
FLOW_SHOPS = {
    "ta021": (479340445, 20, 20, 2297),
    "ta041": (1958948863, 50, 10, 2991),
    "ta051": (1539989115, 50, 20, 3846),
    "ta081": (450926852, 100, 20, 6202),
}
JOB_SHOPS = {"ft10": 930, "orb01": 1059, "abz5": 1234, "la25": 977}  # their optima

# Plain annealing cools geometrically from one of these shares of the mean processing time, to a
# fifth of that. Each family gets the one that turns out best on these very runs.
FIRST_TEMPERATURES = {"flow": (0.06, 0.12, 0.2), "job": (0.2, 0.35, 0.6)}
COOLING = 0.2

GA = {"kind": "ga", "population": 64}


class Instance(NamedTuple):
    name: str
    cost: Callable  # compiled, of one genome and the data
    data: np.ndarray
    space: islands.Space
    best_known: float

    def gap(self, costs):
        return 100 * (np.mean(costs) / self.best_known - 1)


@numba.njit(cache=True)
def flow_makespan(order, times):
    ends = np.zeros(times.shape[1], np.int64)
    for job in order:
        end = 0
        for machine in range(ends.size):
            end = max(end, ends[machine]) + times[job, machine]
            ends[machine] = end
    return ends[-1]


@numba.njit(cache=True)
def job_makespan(order, operations):
    """Each job owns as many items as it has operations, and any of them stands for its next."""
    jobs, machines, _ = operations.shape
    done = np.zeros(jobs, np.int64)
    job_ends = np.zeros(jobs, np.int64)
    machine_ends = np.zeros(machines, np.int64)
    for item in order:
        job = item // machines
        machine = operations[job, done[job], 0]
        end = max(job_ends[job], machine_ends[machine]) + operations[job, done[job], 1]
        job_ends[job] = end
        machine_ends[machine] = end
        done[job] += 1
    return job_ends.max()


@numba.njit(cache=True)
def distance_to_nearest(sites, distances):
    total = 0.0
    for customer in range(len(distances)):
        nearest = np.inf
        for site in sites:
            nearest = min(nearest, distances[customer, site])
        total += nearest
    return total


@numba.njit(cache=True)
def closeness(chosen, similarities):
    total = 0.0
    for first in chosen:
        for second in chosen:
            total += similarities[first, second]
    return total


@numba.njit
def each_cost(cost, genomes, data):
    costs = np.empty(len(genomes))
    for k in range(len(genomes)):
        costs[k] = cost(genomes[k], data)
    return costs


@functools.cache
def batch_form(cost):
    @numba.njit
    def costs(genomes, data):
        return each_cost(cost, genomes, data)

    return costs


def flow_shop(name):
    """By Taillard's generator."""
    seed, jobs, machines, best_known = FLOW_SHOPS[name]
    times = np.empty((jobs, machines), np.int64)
    for machine, job in itertools.product(range(machines), range(jobs)):
        seed = seed * 16807 % (2**31 - 1)
        times[job, machine] = 1 + 99 * seed // (2**31 - 1)
    return Instance(name, flow_makespan, times, islands.Permutation(jobs), best_known)


def job_shop(name):
    lines = (data_folder() / "jobshop" / name).read_text().splitlines()
    _, *rows = [line for line in lines if not line.startswith("#")]
    operations = np.loadtxt(rows, np.int64).reshape(len(rows), -1, 2)
    space = islands.Permutation(operations[:, :, 0].size)
    return Instance(name, job_makespan, operations, space, JOB_SHOPS[name])


def subset_problems():
    """Their optima are unknown, so tables give the cost itself."""
    generator = np.random.default_rng(0)
    points = generator.random((200, 2))
    distances = np.linalg.norm(points[:, None] - points, axis=2)
    similarities = np.triu(generator.random((150, 150)), 1)
    return [
        Instance("Medians, 15 of 200", distance_to_nearest, distances, islands.Subset(15, 200), 0),
        Instance("Dispersion, 30 of 150", closeness, similarities, islands.Subset(30, 150), 0),
    ]


@numba.njit
def plain_annealing(cost, data, size, temperature, evaluations, seed):
    """Inserts and swaps in equal parts. Unlike ours, it is told its budget and its temperature."""
    np.random.seed(seed)
    order = np.random.permutation(size)
    trial = order.copy()
    current = best = cost(order, data)
    factor = COOLING ** (1 / evaluations)
    for _ in range(evaluations - 1):
        for k in range(size):
            trial[k] = order[k]
        start = np.random.randint(size)
        end = (start + np.random.randint(1, size)) % size
        if np.random.random() < 0.5:
            trial[start] = order[end]
        else:
            step = 1 if end > start else -1
            for k in range(start, end, step):
                trial[k] = order[k + step]
        trial[end] = order[start]
        value = cost(trial, data)
        if value <= current or np.random.random() < np.exp((current - value) / temperature):
            order, trial = trial, order
            current = value
            best = min(best, value)
        temperature *= factor
    return best


def plain_gap(instance, share, evaluations):
    times = instance.data if instance.data.ndim == 2 else instance.data[:, :, 1]
    arguments = (instance.cost, instance.data, instance.space.genes, share * times.mean())
    return instance.gap([plain_annealing(*arguments, evaluations, seed) for seed in SEEDS])


def ours(instance, evaluations, **settings):
    """The best cost with each seed."""
    costs = batch_form(instance.cost)
    problem = islands.Problem(lambda x: costs(x, instance.data), instance.space, batch=True)
    settings |= {"stop": {"evaluations": evaluations}, "backend": "serial"}
    return [islands.run(problem, seed=seed, **settings).best.fitness for seed in SEEDS]


def against_plain_annealing(instances, shares):
    by_share = [[plain_gap(each, share, EVALUATIONS) for each in instances] for share in shares]
    header("Instance", "Our gap, %", "Plain annealing's", "Microseconds, with the fitness")
    for instance, plain in zip(instances, min(by_share, key=sum), strict=True):
        ours(instance, 1000)  # compiles
        costs, seconds = cpu_timed(ours, instance, EVALUATIONS)
        each = 1e6 * seconds / (EVALUATIONS * len(SEEDS))
        row(instance.name, f"{instance.gap(costs):.2f}", f"{plain:.2f}", f"{each:.1f}")


def flow_shops():
    against_plain_annealing([flow_shop(name) for name in FLOW_SHOPS], FIRST_TEMPERATURES["flow"])


def job_shops():
    against_plain_annealing([job_shop(name) for name in JOB_SHOPS], FIRST_TEMPERATURES["job"])


def half_budget():
    """The mean gap of annealing alone, with half the evaluations."""
    header("Flow shops", "Job shops")
    alone = {"algorithm": "annealing", "islands": 1}
    means = [
        np.mean([each.gap(ours(each, EVALUATIONS // 2, **alone)) for each in instances])
        for instances in (map(flow_shop, FLOW_SHOPS), map(job_shop, JOB_SHOPS))
    ]
    row(*(f"{mean:.2f}" for mean in means))


def small_budgets():
    """The mean cost, against a GA alone on one island and on eight."""
    header("Instance", "Evaluations", "Defaults", "GA, one island", "GA, eight")
    for instance in [flow_shop("ta051"), job_shop("la25"), *subset_problems()]:
        for evaluations in (300, 3000):
            results = [ours(instance, evaluations)]
            for count in (1, 8):
                population = min(max(evaluations // (50 * count), 4), GA["population"])
                ga = GA | {"population": population, "unique": True}
                results.append(ours(instance, evaluations, islands=count, algorithm=ga))
            row(instance.name, evaluations, *(f"{np.mean(costs):.5g}" for costs in results))


if __name__ == "__main__":
    main(__doc__, flow_shops, job_shops, half_budget, small_budgets)

"""Evaluations a second beside pygmo, pymoo and DEAP, with history recorded and kernels warm.

Ours go through `islands.run`, set-up included, and count only children that were really evaluated.
The sides run in turn, and the best of three counts.
"""

import json
import subprocess
import tempfile
from functools import partial

from common import arrays_of, command, header, main, row, timed  # isort: skip

import numba
import numpy as np
import peers
from scaling import delay, growth, messages, sharing
from scipy.stats import mannwhitneyu

import islands
from islands import GA


def on_one_island(problem, algorithm, generations, seed=1, **settings):
    stop = {"generations": generations}
    return islands.run(problem, islands=1, seed=seed, algorithm=algorithm, stop=stop, **settings)


def ours(problem, algorithm, generations):
    """A side in a race: a function that searches, and returns its evaluations."""
    return lambda: on_one_island(problem, algorithm, generations).evaluations


def best_rates(sides):
    """The sides run in turn, three times. Each returns its evaluations and its seconds."""
    best = np.zeros(len(sides))
    for _ in range(3):
        for place, side in enumerate(sides):
            evaluations, seconds = side()
            best[place] = max(best[place], evaluations / seconds)
    return best


def thousands(rate):
    return f"{rate / 1e3:,.0f}k"


def race(work, own, **rivals):
    own()  # loads the kernels
    sides = [partial(timed, side) for side in (own, *rivals.values())]
    own_rate, *rates = best_rates(sides)
    others = [f"{name} {thousands(rate)}" for name, rate in zip(rivals, rates, strict=True)]
    row(work, thousands(own_rate), ", ".join(others), f"{own_rate / max(rates):.3g}")


@numba.njit
def rosenbrock(x):
    """As a user would write it, with no compiler options."""
    total = 0.0
    for j in range(len(x) - 1):
        total += 100 * (x[j + 1] - x[j] ** 2) ** 2 + (1 - x[j]) ** 2
    return total


def same_arithmetic():
    """Rosenbrock has only sums and products, so neither side gains from a faster cosine."""
    header("Rosenbrock", "islands", "Peer", "Ratio")
    for genes, generations in ((30, 4000), (1000, 400)):
        problems = {
            "Built in": {"kind": "rosenbrock", "size": genes},
            "A user's `njit` function": islands.Problem(rosenbrock, islands.Real(genes, -5, 10)),
        }
        for name, problem in problems.items():
            race(
                f"{name}, {genes} genes x 256",
                ours(problem, GA(256), generations),
                pygmo=partial(peers.pygmo_rosenbrock, genes, 256, generations),
            )


def several_objectives():
    header("Work", "islands", "Peer", "Ratio")
    race(
        "NSGA-II on ZDT1, 30 genes x 100",
        ours({"kind": "zdt", "number": 1}, islands.NSGA2(100), generations=250),
        pygmo=partial(peers.pygmo_nsga2, generations=250),
    )
    race(
        "NSGA-III on DTLZ2, 3 objectives, 12 genes x 92",
        ours({"kind": "dtlz2", "objectives": 3}, islands.NSGA3(92), generations=250),
        pymoo=partial(peers.pymoo_nsga3, generations=250),
    )


def one_core():
    """A slow peer runs fewer generations, which leaves its rate as it is."""
    header("Work", "islands", "Peers", "Ratio to the fastest")
    _race_on_rastrigin(genes=30, population=256, generations=2000)
    _race_on_rastrigin(genes=30, population=256, generations=2000, eta=2.5)
    _race_on_rastrigin(genes=1000, population=256, generations=200)
    _race_on_rastrigin(genes=10, population=32, generations=20_000)
    _race_on_bits()
    _race_on_tours()
    _race_with_python_fitness()
    _race_in_steady_state()


def _race_on_rastrigin(genes, population, generations, eta=15):
    ga = GA(population, crossover={"kind": "sbx", "eta": eta})
    race(
        f"Rastrigin, {genes} genes x {population}, eta {eta}",
        ours({"kind": "rastrigin", "size": genes}, ga, generations),
        pygmo=partial(peers.pygmo_real, genes, population, generations, eta),
        pymoo=partial(peers.pymoo_real, genes, population, generations // 50),
        DEAP=partial(peers.deap_real, genes, population, generations // 50),
    )


def _race_on_bits():
    race(
        "OneMax, 1000 bits x 256",
        ours({"kind": "onemax", "size": 1000}, GA(256, crossover="one_point"), generations=1000),
        pygmo=partial(peers.pygmo_bits, generations=1000),
        pymoo=partial(peers.pymoo_bits, generations=30),
        DEAP=partial(peers.deap_bits, generations=30),
    )


def _race_on_tours():
    problem = islands.make_problem({"kind": "tsp", "size": 1000})
    (points,) = arrays_of(problem, "points")
    race(
        "Order crossover and inversion, 1000 cities x 256",
        ours(problem, GA(256), generations=500),
        pymoo=partial(peers.pymoo_tours, points, generations=10),
        DEAP=partial(peers.deap_tours, points, generations=10),
    )


def _race_with_python_fitness():
    space = islands.Real(30, -5.12, 5.12)
    race(
        "A NumPy batch fitness, 30 x 256",
        ours(islands.Problem(peers.rastrigin, space, batch=True), GA(256), generations=2000),
        pymoo=partial(peers.pymoo_real, 30, 256, generations=100),
    )

    # The cosine's cost depends on its argument, so the bare loop gets the same genomes.
    problem = islands.Problem(peers.rastrigin, space)
    recorded = on_one_island(problem, GA(256), generations=1000, evaluation={"record": True})
    genomes = recorded.stored["evaluated/genome"]

    def bare_loop():
        return len([peers.rastrigin(genome) for genome in genomes])

    own = ours(problem, GA(256), generations=1000)
    race("A Python fitness per genome, 30 x 256", own, **{"a bare loop": bare_loop})


def _race_in_steady_state():
    problem = islands.make_problem("knapsack")
    values, (weights,), (capacity,) = arrays_of(problem, "values", "weights", "capacities")
    ga = GA(
        population=50,
        selection="tournament",
        crossover={"kind": "one_point", "rate": 1},
        mutation={"kind": "bit_flip", "times": 2},
        replacement="steady_state",
    )
    race(
        "Steady state, a knapsack of 100",
        ours(problem, ga, generations=200),
        DEAP=partial(peers.deap_steady_state, values.tolist(), weights.tolist(), capacity, 5000),
    )


def quality():
    """That speed is not bought with worse answers: 10 seeds each, after equal generations."""
    header("Rastrigin", "Our median", "pygmo's median", "p (Mann-Whitney)")
    for genes, generations in ((30, 200), (30, 2000), (1000, 500)):
        problem = {"kind": "rastrigin", "size": genes}
        own = []
        theirs = []
        for seed in range(10):
            own.append(on_one_island(problem, GA(256), generations, seed).best.fitness)
            theirs.append(peers.evolved_by_pygmo(genes, 256, generations, seed).champion_f[0])
        row(
            f"{genes} x 256, {generations} generations",
            f"{np.median(own):.4g}",
            f"{np.median(theirs):.4g}",
            f"{mannwhitneyu(own, theirs).pvalue:.2g}",
        )


def operators():
    import operator_speed  # only now, since the other groups can also measure an older release

    operator_speed.operators()


def _timed_run(*arguments, ranks=None):
    """The evaluations of `islands run`, and the seconds that the whole process took."""
    with tempfile.TemporaryDirectory() as folder:
        output = f"{folder}/run.h5"
        line = command("run", "-q", "--seed=1", "-o", output, *arguments, ranks=ranks)
        _, seconds = timed(subprocess.run, line, check=True)
        summary = json.loads(subprocess.check_output(command("show", "--json", output)))
    return summary["evaluations"], seconds


def two_cores():
    """8 islands of 256 on Rastrigin for 30 s, from the command line, start-up and file included."""
    _timed_run("--workers=1")  # compiles
    run = partial(_timed_run, "--islands=8", "--set=stop.seconds=30")
    sides = {
        "pygmo's archipelago": partial(timed, peers.pygmo_archipelago, migrations=600),
        "serial": partial(run, "--workers=1"),
        "2 processes": partial(run, "--workers=2"),
        "2 MPI ranks": partial(run, ranks=2),
    }
    rates = best_rates(sides.values())
    pygmo_rate, serial_rate, *_ = rates
    header("Backend", "Evaluations a second", "Ratio to serial", "Ratio to pygmo")
    for name, rate in zip(sides, rates, strict=True):
        row(name, thousands(rate), f"{rate / serial_rate:.2f}", f"{rate / pygmo_rate:.1f}")


def start_up():
    header("Whole process", "Seconds, best of three")
    one_generation = ("--backend=serial", "--set=stop.generations=1")
    cases = {
        "`islands --help`": partial(timed, subprocess.check_output, command("--help")),
        "One generation, serial": partial(_timed_run, *one_generation),
        "The main job on 2 processes": partial(_timed_run, "--workers=2"),
    }
    for name, case in cases.items():
        seconds = min(case()[1] for _ in range(3))
        row(name, f"{seconds:.2f}")


if __name__ == "__main__":
    main(
        __doc__,
        same_arithmetic,
        several_objectives,
        one_core,
        quality,
        operators,
        two_cores,
        start_up,
        growth,
        delay,
        sharing,
        messages,
    )

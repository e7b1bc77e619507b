"""How time and memory grow, and what waiting and messages cost, under real `mpirun`."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

from common import command, header, main, row  # isort: skip

import numpy as np
import tomli_w

import islands

SPACE = {"kind": "real", "size": 4}
# A child's peak memory starts from its parent's, so this small process starts the job.
METER = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def launched(config, ranks):
    """The result, and the largest process's peak memory in MB."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "run.toml").write_text(tomli_w.dumps({"seed": 1} | config))
        job = command("run", "run.toml", "-qo", "run.h5", ranks=ranks)
        kilobytes = int(subprocess.check_output([sys.executable, "-c", METER, *job], cwd=folder))
        return islands.load(Path(folder, "run.h5")), kilobytes / 1024


def searching_seconds(result):
    """From generation 1 on, which leaves the loading of kernels out."""
    elapsed = result.stored["elapsed"]
    return elapsed[-1].max() - elapsed[1].max()


def seconds_of(config, ranks):
    result, _ = launched(config, ranks)
    return searching_seconds(result)


def rastrigin(genes=30, population=100, islands=8, generations=2000, record=False):
    return {
        "problem": {"kind": "rastrigin", "size": genes},
        "islands": islands,
        "algorithm": {"kind": "ga", "population": population},
        "stop": {"generations": generations},
        "evaluation": {"record": record},
    }


def growth():
    def step(name, setting, values, ranks=1, **others):
        configs = [rastrigin(**{setting: value}, **others) for value in values]
        small, small_memory = launched(configs[0], ranks)
        large, large_memory = launched(configs[1], ranks)
        before = searching_seconds(small)
        after = searching_seconds(large)
        row(
            f"{name}, {values[0]:,} to {values[1]:,}",
            f"{before:.2f} to {after:.2f} s",
            f"{after / before:.1f}",
            f"{small_memory:.0f} to {large_memory:.0f} MB",
        )

    header("Ten times the", "Time", "Ratio", "Peak memory")
    step("Genes", "genes", (100, 1000))
    step("Genes", "genes", (1000, 10_000), generations=500)
    step("Population", "population", (100, 1000))
    step("Population", "population", (1000, 10_000), generations=500)
    step("Islands on 8 ranks", "islands", (102, 1024), ranks=8, generations=1000)
    step("Generations", "generations", (10_000, 100_000))
    step("Generations, all recorded", "generations", (300, 3000), record=True)


def uneven_batch(rows):
    """Sleeps 50 to 150 ms, and returns that time as every fitness, so that the file holds it."""
    began = time.perf_counter()
    time.sleep(np.random.default_rng().uniform(0.05, 0.15))
    return np.full(len(rows), time.perf_counter() - began)


def delay():
    problem = {"function": f"{__file__}:uneven_batch", "space": SPACE, "batch": True}
    algorithm = {
        "kind": "ga",
        "population": 8,
        "replacement": {"kind": "generational", "elites": 0},
    }
    config = {
        "problem": problem,
        "algorithm": algorithm,
        "stop": {"generations": 300},
        "evaluation": {"record": True},
    }
    header("8 uneven islands, migrating each generation", "Time over an island's mean working time")
    for delayed in (False, True):
        result, _ = launched(config | {"migration": {"interval": 1, "delay": delayed}}, 8)
        evaluated = result.evaluated.query("generation > 1")
        batch_seconds = evaluated.groupby(["generation", "island"])["fitness"].first()
        mean_work = batch_seconds.sum() / 8
        label = "With `delay`" if delayed else "Without"
        row(label, f"{searching_seconds(result) / mean_work:.3f}")


def uneven_genome(x):
    """Sleeps 10 to 90 ms, by the far digits of the genome."""
    time.sleep(0.01 + 0.08 * (x.sum() * 1e6 % 1))
    return x @ x


def sharing():
    config = {
        "problem": {"function": f"{__file__}:uneven_genome", "space": SPACE},
        "islands": 2,
        "algorithm": {"kind": "ga", "population": 64},
        "stop": {"generations": 8},
    }
    few, _ = launched(config, ranks=2)
    many, _ = launched(config, ranks=8)
    print(
        f"\n2 islands of 64, 10 to 90 ms each: {few.seconds:.1f} s on 2 ranks, "
        f"{many.seconds:.1f} s on 8, {few.seconds / many.seconds:.2f} times sooner"
    )


def microseconds_a_generation(generations, ranks, rules=None, **changes):
    """Of islands so tiny that their own work hardly counts."""
    config = {
        "algorithm": {"kind": "ga", "population": 4},
        "stop": {"generations": generations} | (rules or {}),
        "migration": "none",
    }
    return seconds_of(config | changes, ranks) / generations * 1e6


def messages():
    """What an event in every generation adds. Two ranks have a core each."""
    never_met = {"target": -1, "check_every": 1}  # makes worker 0 gather after each generation
    plain = microseconds_a_generation(10_000, ranks=2)
    migration = microseconds_a_generation(10_000, ranks=2, migration={"interval": 1}) - plain
    gathering = microseconds_a_generation(10_000, ranks=2, rules=never_met) - plain
    print(f"\nA migration costs {migration:.0f} µs, and gathering a block {gathering:.0f} µs")

    on_4 = microseconds_a_generation(2000, ranks=4, rules=never_met)
    on_16 = microseconds_a_generation(2000, ranks=16, rules=never_met)
    print(f"On crowded cores, each further rank adds {(on_16 - on_4) / 12:.0f} µs to a block")

    each = microseconds_a_generation(2000, ranks=1, islands=1000) / 1000
    print(f"A tiny island's generation, with its row of history written, costs {each:.2f} µs")


if __name__ == "__main__":
    main(__doc__, growth, delay, sharing, messages)

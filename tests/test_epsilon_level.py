"""SHADE under constraints."""

import numpy as np

import islands


def test_an_epsilon_level_lets_shade_follow_a_curved_equality():
    on_a_sphere = islands.Problem(
        lambda x: {"fitness": x.sum(axis=1), "equalities": (x**2).sum(axis=1) - 1},
        islands.Real(7, -2, 2),
        batch=True,
    )

    def gap(seed, **relax):
        algorithm = {"kind": "shade", "population": 40, **relax}
        stop = {"evaluations": 15_000}
        found = islands.run(on_a_sphere, algorithm=algorithm, islands=1, stop=stop, seed=seed).best
        assert found.feasible
        return found.fitness + np.sqrt(7)

    relaxed = [gap(seed, relax_over=8000) for seed in range(1, 8)]
    assert np.median(relaxed) < 1e-3 < gap(seed=1)
    assert max(relaxed) < 0.1

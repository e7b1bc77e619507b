"""CMA-ES and the EDA with a quadratic model."""

import numpy as np
import pytest
from scipy.stats import kendalltau, special_ortho_group

import islands
from islands.algorithms.cmaes.screened import _kendall_tau
from islands.algorithms.cmaes.surrogate import Surrogate
from islands.algorithms.eda.surface import Surface

TURN = special_ortho_group.rvs(5, random_state=1)
SCALES = np.logspace(0, 2, 5)


def ellipsoid(x):
    return (((x - 1) @ TURN * SCALES) ** 2).sum(axis=-1)


def best(function, evaluations, seed=1, **algorithm):
    problem = islands.Problem(function, islands.Real(5, -5, 5))
    stop = {"evaluations": evaluations}
    return islands.run(problem, algorithm=algorithm, islands=1, stop=stop, seed=seed).best.fitness


def test_the_model_of_a_quadratic_has_its_optimum():
    points = np.random.default_rng(0).normal(size=(30, 5))
    surrogate = Surrogate(5)
    surrogate.add(points, ellipsoid(points))
    assert surrogate.fit(np.zeros(5), 2 * TURN).optimum() == pytest.approx(np.ones(5), abs=1e-5)


def test_the_rank_correlation_is_kendalls():
    a, b = np.random.default_rng(0).normal(size=(2, 15))
    assert _kendall_tau(a, a + b) == pytest.approx(kendalltau(a, a + b).statistic)


@pytest.mark.parametrize("seed", range(3))
def test_screening_solves_an_ellipsoid_long_before_plain_cmaes(seed):
    assert best(ellipsoid, 150, seed, kind="lq_cmaes") < 1e-8
    assert best(ellipsoid, 600, seed, kind="cmaes") > 1e-8


def test_it_converges_where_no_quadratic_fits_and_after_screening_has_ended():
    def cone(x):
        return np.abs(x - 1).max()

    assert best(cone, 2500, kind="lq_cmaes", screen_for=300) < 1e-7


def test_the_surface_of_a_quadratic_is_sampled_at_its_optimum():
    rng = np.random.default_rng(0)
    points = 1 + rng.normal(size=(40, 5))
    surface = Surface(5)
    surface.add(points, ellipsoid(points))
    samples = surface.fit(points.mean(axis=0)).sample(9, rng)
    assert np.median(samples, axis=0) == pytest.approx(np.ones(5), abs=0.01)


@pytest.mark.parametrize("seed", range(3))
def test_the_model_solves_an_ellipsoid_with_32_genomes_out(seed):
    assert best(ellipsoid, 400, seed, kind="lq_eda", window=8) < 1e-8
    assert best(ellipsoid, 400, seed, kind="eda", window=8) > 1e-2


@pytest.mark.parametrize(
    "function",
    [
        lambda x: np.abs(x - 1).max(),
        lambda x: np.floor(np.abs(x - 1)).sum(),
        lambda x: 1e200 if x[0] < 0 else np.nan if x[1] < 0 else ((x - 1) ** 2).sum(),
    ],
)
def test_the_guided_eda_converges_on_a_cone_on_plateaus_and_beside_failures(function):
    assert best(function, 1200, kind="lq_eda", window=4) < 1e-3

"""A linear or quadratic model of the cost, fitted by least squares."""

from functools import lru_cache

import numpy as np

from islands.arrays import Floats, Indices

_RIDGE = 1e-13  # keeps the fit defined where the points lie in a plane


def term_counts(genes: int) -> tuple[int, int, int]:
    """Of a linear model, of one with squares, and of one with all products."""
    return genes + 1, 2 * genes + 1, (genes + 1) * (genes + 2) // 2


class Model:
    """It predicts costs up to a constant. `whitening` turns offsets into well-scaled ones."""

    def __init__(self, centre: Floats, whitening: Floats, size: int) -> None:
        genes = len(centre)
        self.centre = centre
        self.whitening = whitening
        self.coefficients = np.zeros(size)
        self.left, self.right = _pairs(genes)[:, : size - genes - 1]

    def _terms(self, points: Floats) -> Floats:
        x = (points - self.centre) @ self.whitening
        return np.hstack([np.ones((len(x), 1)), x, x[:, self.left] * x[:, self.right]])

    def fit(self, points: Floats, costs: Floats, weights: Floats) -> bool:
        """By weighted least squares. Returns whether that has worked."""
        terms = self._terms(points) * weights[:, None]
        scales = np.sqrt(np.einsum("ij,ij->j", terms, terms))
        scales[scales == 0] = 1  # a gene that never varies
        terms /= scales
        normal = terms.T @ terms + _RIDGE * np.eye(len(scales))
        try:
            solution = np.linalg.solve(normal, (weights * (costs - costs[0])) @ terms)
        except np.linalg.LinAlgError:
            return False
        self.coefficients = solution / scales
        return bool(np.isfinite(self.coefficients).all())

    def predict(self, points: Floats) -> Floats:
        return self._terms(points) @ self.coefficients

    @property
    def gradient(self) -> Floats:
        """At the centre, by the whitened offsets."""
        return self.coefficients[1 : len(self.centre) + 1]

    @property
    def hessian(self) -> Floats:
        """By the whitened offsets."""
        genes = len(self.centre)
        half = np.zeros((genes, genes))
        half[self.left, self.right] = self.coefficients[genes + 1 :]
        return half + half.T

    def optimum(self) -> Floats | None:
        """Where its slope vanishes, if it is curved."""
        try:
            step = np.linalg.solve(self.hessian, -self.gradient)
            point = self.centre + np.linalg.solve(self.whitening.T, step)
        except np.linalg.LinAlgError:
            return None
        return point if np.isfinite(point).all() else None


@lru_cache(maxsize=8)
def _pairs(genes: int) -> Indices:
    """The factors of each product, as two rows. The squares come first."""
    return np.hstack([np.diag_indices(genes), np.triu_indices(genes, 1)])

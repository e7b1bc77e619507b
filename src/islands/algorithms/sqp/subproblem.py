"""The quadratic programme that gives one step."""

from typing import NamedTuple

import numpy as np

from islands.arrays import Floats

# Where the linearised constraints cannot all be met, the broken ones are mended only by a share.
_SHARES_TO_MEND = (1.0, 0.5, 0.1, 0.01, 0.0)
_LEAST_RESIDUAL = 1e-13  # of the dual problem. With less, the constraints contradict each other.
_MOST_OVERSHOOT = 1e-6  # of a bound, as a share of the range. More shows that rounding has won.


class Step(NamedTuple):
    direction: Floats
    multipliers: Floats  # of the constraints
    share_mended: float


def quadratic_step(
    point: Floats, hessian: Floats, gradient: Floats, jacobian: Floats, values: Floats
) -> Step | None:
    """Minimises the quadratic model within the unit cube, keeping the constraints at 0 or less.

    In coordinates in which the Hessian is the identity, this asks for the shortest vector in a
    polyhedron, whose dual is a non-negative least-squares problem (Lawson and Hanson's LDP).
    """
    try:
        to_steps = np.linalg.inv(np.linalg.cholesky(hessian)).T
    except np.linalg.LinAlgError:
        return None
    newton = -to_steps @ (gradient @ to_steps)
    sides = np.eye(len(point))
    rows = np.vstack([jacobian, sides, -sides])

    for share in _SHARES_TO_MEND:
        limits = np.concatenate([-np.minimum(values, share * values), 1 - point, point])
        found = _shortest_within(rows @ to_steps, limits - rows @ newton)
        if found is None:
            continue
        correction, multipliers = found
        direction = newton + to_steps @ correction
        if np.abs(point + direction - 0.5).max() <= 0.5 + _MOST_OVERSHOOT:
            return Step(direction, multipliers[: len(values)], share)
    return None


def _shortest_within(rows: Floats, limits: Floats) -> tuple[Floats, Floats] | None:
    """The shortest y with rows @ y <= limits, and the rows' multipliers."""
    if (limits >= 0).all():
        return np.zeros(rows.shape[1]), np.zeros(len(rows))

    from scipy.optimize import nnls  # only now, since that takes a quarter of a second

    lengths = np.linalg.norm(rows, axis=1)
    lengths[lengths == 0] = 1
    distances = limits / lengths
    scale = -distances.min()  # so that the answer's length is about 1
    matrix = -np.vstack([rows.T / lengths, distances / scale])
    if not np.isfinite(matrix).all():
        return None

    last_axis = np.zeros(len(matrix))
    last_axis[-1] = 1
    try:
        weights, _ = nnls(matrix, last_axis)
    except RuntimeError:  # it did not converge
        return None
    residual = last_axis - matrix @ weights
    if residual[-1] < _LEAST_RESIDUAL:
        return None
    factor = scale / residual[-1]
    return -factor * residual[:-1], factor * weights / lengths

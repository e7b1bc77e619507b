"""One descent to a local optimum in the unit cube, as a state that is told one batch at a time.

Each point has a row of values: its cost, and then its constraints, which must be 0 or less. The
method is Han and Powell's: a damped BFGS Hessian, and a line search on an exact penalty.
"""

from enum import IntEnum

import numpy as np

from islands.algorithms.sqp.subproblem import quadratic_step
from islands.arrays import Floats
from islands.search.state import Stateful, saved

# Steps of the finite differences, as shares of a range. Forward ones cost half as much, so central
# ones are used only once those have led nowhere: fine ones, for the floor of a sharp valley, and
# then coarse ones, for a fitness whose last digits are rough.
_FORWARD_STEP = 3e-9
_FINE_STEP = 1e-10
_COARSE_STEP = 1e-6

_FIRST_STEP = 0.3  # of the cube's side, before anything is known of the curvature
# Of the curvature along the first step. BFGS mends too low a guess much sooner than too high a one.
_FIRST_CURVATURE = 1e-6
_CLEARLY_MORE = 10  # times an error's usual size
_SUFFICIENT_DECREASE = 1e-4  # Armijo's rule
_LEAST_CURVATURE = 0.2  # Powell's damping
_SHORTEST_CUT = 0.1  # of a step that was too long
_LONGEST_CUT = 0.5
_MOST_CUTS = 8
_NEAR_VERTEX = 0.1
_LONGEST_STRETCH = 10
_SHORTEST_STEP = 1e-13
_ROUNDING = 1e-14  # of the cost, below which a gain counts as none

# Steps aim this far inside each constraint, or half of them would end just outside it.
_BACK_OFF = 1e-11


class Phase(IntEnum):
    SLOPES = 0
    LINE = 1
    ENDED = 2


class Descent(Stateful):
    phase: int = saved("phase")
    point: Floats = saved("point")
    values: Floats = saved("values")  # at the point; empty until they are known
    slopes: Floats = saved("slopes")  # a row for each value
    hessian: Floats = saved("hessian")  # empty until the first slopes are known
    first_step: float = saved("first_step")
    is_central: bool = saved("is_central")
    is_coarse: bool = saved("is_coarse")
    is_hessian_fresh: bool = saved("is_hessian_fresh")

    direction: Floats = saved("direction")
    length: float = saved("length")  # of the step on trial, as a share of the direction
    cuts: int = saved("cuts")
    expected_gain: float = saved("expected_gain")  # in merit, from the whole direction
    multipliers: Floats = saved("multipliers")
    penalties: Floats = saved("penalties")
    last_step: Floats = saved("last_step")  # empty if the slopes are of the same point
    # A trial that was good enough, while another is tried. Otherwise its values are empty.
    fallback_point: Floats = saved("fallback_point")
    fallback_values: Floats = saved("fallback_values")

    def __init__(self, point: Floats, spread: float = np.inf) -> None:
        """`spread` is how far off the optimum is thought to be, if the point is a guess."""
        self.phase = Phase.SLOPES
        self.first_step = min(_FIRST_STEP, spread)
        self.point = point
        self.is_central = False
        self.is_coarse = False
        self.is_hessian_fresh = True
        self.length = 1.0
        self.cuts = 0
        self.expected_gain = 0.0
        self.values = self.slopes = self.hessian = np.empty(0)
        self.direction = self.multipliers = self.penalties = self.last_step = np.empty(0)
        self.fallback_point = self.fallback_values = np.empty(0)

    @property
    def has_ended(self) -> bool:
        return self.phase == Phase.ENDED

    def next_points(self) -> Floats:
        if self.phase == Phase.LINE:
            return np.clip(self.point + self.length * self.direction, 0, 1)[None]
        own = [] if self.values.size else [self.point[None]]
        return np.vstack(
            [*own, *(self.point + np.diag(steps) for steps in self._difference_steps())]
        )

    def _difference_steps(self) -> list[Floats]:
        """None leaves the cube."""
        if self.is_central:
            step = _COARSE_STEP if self.is_coarse else _FINE_STEP
            return [np.minimum(step, 1 - self.point), -np.minimum(step, self.point)]
        return [np.where(self.point < 0.5, _FORWARD_STEP, -_FORWARD_STEP)]

    def take(self, values: Floats) -> None:
        """A row for each of the `next_points`. One that failed is not finite."""
        if self.phase == Phase.LINE:
            self._take_trial(values[0])
            return
        if not self.values.size:
            self.values = values[0]
            values = values[1:]
        slopes = self._slopes_from(values)
        if not np.isfinite(self.values).all() or not slopes.any():
            self.phase = Phase.ENDED
            return
        self._learn_curvature(slopes)
        self.slopes = slopes
        self._aim()

    def _slopes_from(self, values: Floats) -> Floats:
        """Along a gene whose neighbour failed, they count as 0."""
        steps = self._difference_steps()
        size = len(self.point)
        if self.is_central:
            slopes = (values[:size] - values[size:]).T / (steps[0] - steps[1])
        else:
            slopes = (values - self.values).T / steps[0]
        return np.where(np.isfinite(slopes), slopes, 0)

    def _learn_curvature(self, slopes: Floats) -> None:
        step = self.last_step
        if not self.hessian.size:
            self._reset_hessian(slopes)
        if not step.size:
            return
        change = np.append(1, self.multipliers) @ (slopes - self.slopes)
        if self.is_hessian_fresh and step @ change > 0:  # its scale was only a guess
            along = (step @ change) / (step @ step)
            share = _FIRST_CURVATURE if self._slopes_across(step, slopes[0], along) else 1
            self.hessian = np.eye(len(step)) * share * along
        self.is_hessian_fresh = False

        expected = self.hessian @ step
        curvature = step @ expected
        if step @ change < _LEAST_CURVATURE * curvature:
            share = (1 - _LEAST_CURVATURE) * curvature / (curvature - step @ change)
            change = share * change + (1 - share) * expected
        self.hessian += np.outer(change, change) / (step @ change)
        self.hessian -= np.outer(expected, expected) / curvature

    def _slopes_across(self, step: Floats, gradient: Floats, curvature: float) -> bool:
        """Whether by more than the differences' error, which too low a curvature would magnify."""
        across = gradient - step * (step @ gradient) / (step @ step)
        rounding = np.spacing(abs(self.values[0])) / _FORWARD_STEP
        error = (curvature * _FORWARD_STEP + rounding) * np.sqrt(len(step))
        return bool(np.linalg.norm(across) > _CLEARLY_MORE * error)

    def _reset_hessian(self, slopes: Floats) -> None:
        steepness = np.linalg.norm(slopes[0]) or 1.0
        self.hessian = np.eye(len(self.point)) * steepness / self.first_step
        self.is_hessian_fresh = True

    def _aim(self) -> None:
        gradient, jacobian = self.slopes[0], self.slopes[1:]
        limits = self.values[1:] + _BACK_OFF * np.linalg.norm(jacobian, axis=1)
        step = quadratic_step(self.point, self.hessian, gradient, jacobian, limits)
        if step is None:
            self._try_harder()
            return
        self.direction, self.multipliers, share_mended = step
        earlier = self.penalties if self.penalties.size else self.multipliers
        # Powell's rule, with a margin that makes every step downhill in merit.
        self.penalties = np.maximum(1.5 * self.multipliers, (earlier + self.multipliers) / 2)
        mended = share_mended * self.penalties @ np.maximum(self.values[1:], 0)
        self.expected_gain = float(mended - gradient @ self.direction)
        self.length = 1.0
        self.cuts = 0
        self.phase = Phase.LINE
        if not np.abs(self.direction).max() > _SHORTEST_STEP:
            self._try_harder()

    def _merit(self, values: Floats) -> float:
        return float(values[0] + self.penalties @ np.maximum(values[1:], 0))

    def _take_trial(self, values: Floats) -> None:
        merit = self._merit(self.values)
        gain = merit - self._merit(values) if np.isfinite(values).all() else -np.inf
        expected = self.length * self.expected_gain
        # Of the parabola through what is known, as a multiple of this trial's length.
        vertex = expected / (2 * (expected - gain)) if expected > gain else np.inf

        if self.fallback_values.size:
            if gain > merit - self._merit(self.fallback_values):
                self._move_to(self.next_points()[0], values)
            else:
                self._move_to(self.fallback_point, self.fallback_values)
        elif gain > max(_SUFFICIENT_DECREASE * expected, _ROUNDING * abs(merit)):
            self._accept_or_refine(values, vertex)
        elif self._can_cut() and expected > _ROUNDING * abs(merit):
            self.cuts += 1
            self.length *= min(max(vertex, _SHORTEST_CUT), _LONGEST_CUT)
        else:
            self._try_harder()

    def _can_cut(self) -> bool:
        is_long = self.length * np.abs(self.direction).max() > _SHORTEST_STEP
        return bool(is_long) and self.cuts < _MOST_CUTS

    def _accept_or_refine(self, values: Floats, vertex: float) -> None:
        """One more trial costs far less than the next slopes, so a poor length is worth mending."""
        point = self.next_points()[0]
        if abs(vertex - 1) <= _NEAR_VERTEX or self.multipliers.any():
            self._move_to(point, values)
            return
        self.fallback_point = point
        self.fallback_values = values
        self.length *= min(vertex, _LONGEST_STRETCH)

    def _move_to(self, point: Floats, values: Floats) -> None:
        self.last_step = point - self.point
        self.point = point
        self.values = values
        self.fallback_values = np.empty(0)
        self.phase = Phase.SLOPES

    def _try_harder(self) -> None:
        """With other slopes, and then without the curvature, before it gives up."""
        if not self.is_coarse:
            self.is_coarse = self.is_central
            self.is_central = True
            self.last_step = np.empty(0)
            self.phase = Phase.SLOPES
        elif not self.is_hessian_fresh:
            self._reset_hessian(self.slopes)
            self._aim()
        else:
            self.phase = Phase.ENDED

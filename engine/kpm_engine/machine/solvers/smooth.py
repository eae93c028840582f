"""Newton's method for the hinge risk with its corner rounded.

    minimise Σ w_i ℓ(m_i) + Σ ridge_j·c_j²/2   over c, where m = rows @ c are the margins

ℓ is a parabola over a range of margins, the `corner`, centred on 1.
"""

from dataclasses import dataclass

import numpy as np

from kpm_engine.machine.solvers.rows import Rows
from kpm_engine.runtime.arrays import Array, Indices, row_blocks
from kpm_engine.runtime.task import checkpoint

MAX_STEPS = 60
MAX_TRIES = 40
TOLERANCE = 1e-9
MIN_FILTERED_POINTS = 2_000  # points; with fewer, filtering them does not speed up the line search


@dataclass(frozen=True, eq=False)
class SmoothFit:
    coefficients: Array
    margins: Array
    hessian: Array


@dataclass(frozen=True, eq=False)
class SmoothHinge:
    rows: Rows
    weights: Array
    ridge: Array
    corner: float
    damping: float = 0.0  # keeps Newton's equations solvable where the ridge does not

    def minimise(self, start: Array, margins: Array, tolerance: float = TOLERANCE) -> SmoothFit:
        """Run Newton's method from `start`, until a step would gain less than `tolerance`.

        `margins` are those of `start`.
        """
        coefficients, multipliers = start, self.multipliers(margins)
        is_linear, on_corner = multipliers == 1, (multipliers > 0) & (multipliers < 1)
        linear_descent = (self.weights * is_linear) @ self.rows
        for _ in range(MAX_STEPS):
            checkpoint()
            corner_descent, hessian = self._corner_terms(on_corner.nonzero()[0], multipliers)
            gradient = self.ridge * coefficients - linear_descent - corner_descent
            direction = -np.linalg.solve(hessian, gradient)
            if -gradient @ direction < tolerance:
                break
            shifts = self.rows @ direction
            length = self._step_length(margins, shifts, direction, gradient)
            coefficients, margins = coefficients + length * direction, margins + length * shifts
            multipliers, was_linear, was_on_corner = self.multipliers(margins), is_linear, on_corner
            is_linear, on_corner = multipliers == 1, (multipliers > 0) & (multipliers < 1)
            changed = (is_linear != was_linear).nonzero()[0]
            linear_descent += self._weighted_sum(changed, np.where(is_linear[changed], 1.0, -1.0))
            # The loss is piecewise quadratic, so a whole step that stays on its pieces is exact.
            is_whole = length == 1 and was_on_corner.any()
            if is_whole and not len(changed) and np.array_equal(on_corner, was_on_corner):
                break
        return SmoothFit(coefficients, margins, hessian)

    def extrapolate(self, fit: SmoothFit, corner: float) -> Array:
        """Predict the minimum under a narrower corner, assuming the same points stay on it."""
        multipliers = self.multipliers(fit.margins)
        on_corner = ((multipliers > 0) & (multipliers < 1)).nonzero()[0]
        drift = np.linalg.solve(
            fit.hessian, self._weighted_sum(on_corner, multipliers[on_corner] - 0.5)
        )
        return fit.coefficients + (1 - corner / self.corner) * drift

    def multipliers(self, margins: Array) -> Array:
        """Return −ℓ′ at each margin: the point's dual multiplier, as a share of its weight."""
        multipliers = (1 + self.corner / 2) - margins
        multipliers *= 1 / self.corner
        return multipliers.clip(0.0, 1.0, out=multipliers)

    def curvatures(self, multipliers: Array) -> Array:
        return ((multipliers > 0) & (multipliers < 1)) / self.corner

    def _weighted_sum(self, points: Indices, factors: Array) -> Array:
        """Sum those points' rows, each multiplied by its weight and its factor."""
        total = np.zeros(len(self.ridge))
        for block in row_blocks(len(points), len(total)):
            total += (factors[block] * self.weights[points[block]]) @ self.rows[points[block]]
        return total

    def _corner_terms(self, on_corner: Indices, multipliers: Array) -> tuple[Array, Array]:
        """Return the negative gradient from the points on the corner, and the Hessian."""
        descent, hessian = np.zeros(len(self.ridge)), np.diag(self.ridge + self.damping)
        for block in row_blocks(len(on_corner), len(descent)):
            points = on_corner[block]
            chosen, weights = self.rows[points], self.weights[points]
            descent += (weights * multipliers[points]) @ chosen
            chosen *= np.sqrt(weights / self.corner)[:, None]
            hessian += chosen.T @ chosen
        if not len(on_corner):
            hessian[0, 0] = 1  # the loss is linear in b here, and the line search finds how far
        return descent, hessian

    def _reachable(self, margins: Array, shifts: Array, max_length: float) -> tuple[Array, ...]:
        """Return the margins, shifts and weighted shifts of the points whose ℓ′ can change."""
        if len(margins) < MIN_FILTERED_POINTS:
            return margins, shifts, self.weights * shifts
        halfway = shifts * (max_length / 2)
        points = (np.abs(margins + halfway - 1) - np.abs(halfway) < self.corner / 2).nonzero()[0]
        return margins[points], shifts[points], self.weights[points] * shifts[points]

    def _step_length(
        self, margins: Array, shifts: Array, direction: Array, gradient: Array
    ) -> float:
        """Find a step near the minimum along the direction, by Newton's method inside a bracket."""
        start_slope, norm_curvature = gradient @ direction, self.ridge @ direction**2
        length, low, high, max_length = 1.0, 0.0, np.inf, 0.0
        for _ in range(MAX_TRIES):
            checkpoint()
            if length > max_length:
                max_length = 2 * length
                near, moves, weighted = self._reachable(margins, shifts, max_length)
                base = start_slope + self.multipliers(near) @ weighted
            multipliers = self.multipliers(near + length * moves)
            slope = base + length * norm_curvature - multipliers @ weighted
            if abs(slope) <= 0.01 * abs(start_slope):
                return length
            low, high = (low, length) if slope > 0 else (length, high)
            curvature = norm_curvature + self.curvatures(multipliers) @ (weighted * moves)
            guess = float(length - slope / curvature) if curvature > 0 else np.inf
            halfway = min((low + high) / 2, 8 * length) if low else high / 8
            length = guess if low < guess < min(high, 8 * length) else halfway
        return low

"""Newton's method for the hinge risk with its corner rounded.

    minimise Σ w_i ℓ(m_i) + Σ ridge_j·c_j²/2   over c, where m = rows @ c are the margins

ℓ is a parabola over a range of margins, the `corner`, centred on 1.
"""

from dataclasses import dataclass

import numpy as np

from kpm_engine.runtime.arrays import Array, Indices, row_blocks
from kpm_engine.runtime.task import checkpoint
from kpm_engine.solvers.rows import Rows

MAX_STEPS = 60
MAX_TRIES = 40
SETTLED = 1e-9
SIFTED_FROM = 2_000  # points; a line search on fewer gains nothing by leaving some out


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

    def minimise(self, start: Array, margins: Array, settled: float = SETTLED) -> SmoothFit:
        """From `start`, which has those margins, until a step would gain less than `settled`."""
        coefficients, pulls = start, self.pulls(margins)
        is_full, on_corner = pulls == 1, (pulls > 0) & (pulls < 1)
        full_pull = (self.weights * is_full) @ self.rows
        for _ in range(MAX_STEPS):
            checkpoint()
            corner_pull, hessian = self._corner_terms(on_corner.nonzero()[0], pulls)
            gradient = self.ridge * coefficients - full_pull - corner_pull
            direction = -np.linalg.solve(hessian, gradient)
            if -gradient @ direction < settled:
                break
            shifts = self.rows @ direction
            length = self._step_length(margins, shifts, direction, gradient)
            coefficients, margins = coefficients + length * direction, margins + length * shifts
            pulls, was_full, was_on_corner = self.pulls(margins), is_full, on_corner
            is_full, on_corner = pulls == 1, (pulls > 0) & (pulls < 1)
            changed = (is_full != was_full).nonzero()[0]
            full_pull += self._total(changed, np.where(is_full[changed], 1.0, -1.0))
            # The loss is piecewise quadratic, so a whole step that stays on its pieces is exact.
            is_whole = length == 1 and was_on_corner.any()
            if is_whole and not len(changed) and np.array_equal(on_corner, was_on_corner):
                break
        return SmoothFit(coefficients, margins, hessian)

    def extrapolate(self, fit: SmoothFit, corner: float) -> Array:
        """The minimum under a narrower corner, if the same points were to stay on it."""
        pulls = self.pulls(fit.margins)
        on_corner = ((pulls > 0) & (pulls < 1)).nonzero()[0]
        drift = np.linalg.solve(fit.hessian, self._total(on_corner, pulls[on_corner] - 0.5))
        return fit.coefficients + (1 - corner / self.corner) * drift

    def pulls(self, margins: Array) -> Array:
        """−ℓ′."""
        pulls = (1 + self.corner / 2) - margins
        pulls *= 1 / self.corner
        return pulls.clip(0.0, 1.0, out=pulls)

    def curvatures(self, pulls: Array) -> Array:
        return ((pulls > 0) & (pulls < 1)) / self.corner

    def _total(self, points: Indices, factors: Array) -> Array:
        """The weighted sum of those points' rows, each times its factor."""
        total = np.zeros(len(self.ridge))
        for block in row_blocks(len(points), len(total)):
            total += (factors[block] * self.weights[points[block]]) @ self.rows[points[block]]
        return total

    def _corner_terms(self, on_corner: Indices, pulls: Array) -> tuple[Array, Array]:
        """The pull of the points on the corner, and the Hessian."""
        pull, hessian = np.zeros(len(self.ridge)), np.diag(self.ridge + self.damping)
        for block in row_blocks(len(on_corner), len(pull)):
            points = on_corner[block]
            chosen, weights = self.rows[points], self.weights[points]
            pull += (weights * pulls[points]) @ chosen
            chosen *= np.sqrt(weights / self.corner)[:, None]
            hessian += chosen.T @ chosen
        if not len(on_corner):
            hessian[0, 0] = 1  # the loss is linear in b here, and the line search finds how far
        return pull, hessian

    def _reachable(self, margins: Array, shifts: Array, reach: float) -> tuple[Array, ...]:
        """The margins, shifts and weighted shifts of the points whose pull can change."""
        if len(margins) < SIFTED_FROM:
            return margins, shifts, self.weights * shifts
        halfway = shifts * (reach / 2)
        points = (np.abs(margins + halfway - 1) - np.abs(halfway) < self.corner / 2).nonzero()[0]
        return margins[points], shifts[points], self.weights[points] * shifts[points]

    def _step_length(
        self, margins: Array, shifts: Array, direction: Array, gradient: Array
    ) -> float:
        """Near the minimum along the direction, by Newton's method kept inside a bracket."""
        start_slope, norm_curvature = gradient @ direction, self.ridge @ direction**2
        length, low, high, reach = 1.0, 0.0, np.inf, 0.0
        for _ in range(MAX_TRIES):
            checkpoint()
            if length > reach:
                reach = 2 * length
                near, moves, weighted = self._reachable(margins, shifts, reach)
                base = start_slope + self.pulls(near) @ weighted
            pulls = self.pulls(near + length * moves)
            slope = base + length * norm_curvature - pulls @ weighted
            if abs(slope) <= 0.01 * abs(start_slope):
                return length
            low, high = (low, length) if slope > 0 else (length, high)
            curvature = norm_curvature + self.curvatures(pulls) @ (weighted * moves)
            guess = float(length - slope / curvature) if curvature > 0 else np.inf
            halfway = min((low + high) / 2, 8 * length) if low else high / 8
            length = guess if low < guess < min(high, 8 * length) else halfway
        return low

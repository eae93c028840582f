"""Newton's method for the hinge risk with its corner rounded.

    minimise Σ w_i ℓ(m_i) + Σ ridge_j·c_j²/2   over c, where m = rows @ c are the margins

ℓ is a parabola over a range of margins, the `corner`, centred on 1.
"""

from dataclasses import dataclass

import numpy as np

from kpm_engine.core.arrays import Array, Indices, row_blocks
from kpm_engine.core.task import checkpoint
from kpm_engine.machine.rows import Rows

MOST_STEPS = 60
MOST_TRIES = 25
SETTLED = 1e-9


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

    def minimise(self, start: Array, margins: Array, settled: float = SETTLED) -> SmoothFit:
        """From `start`, which has those margins, until a step would gain less than `settled`."""
        rows, weights, coefficients = self.rows, self.weights, start
        pulls = self.pulls(margins)
        for _ in range(MOST_STEPS):
            checkpoint()
            gradient = self.ridge * coefficients - (weights * pulls) @ rows
            on_corner = (pulls > 0) & (pulls < 1)
            hessian = self._hessian(on_corner.nonzero()[0])
            direction = -np.linalg.solve(hessian, gradient)
            if -gradient @ direction < settled:
                break
            shifts = rows @ direction
            length = self._step_length(margins, shifts, coefficients, direction, gradient)
            coefficients, margins = coefficients + length * direction, margins + length * shifts
            before, pulls = pulls, self.pulls(margins)
            # The loss is piecewise quadratic, so a whole step that stays on its pieces is exact.
            if length == 1 and on_corner.any() and _on_same_pieces(before, pulls):
                break
        return SmoothFit(coefficients, margins, hessian)

    def pulls(self, margins: Array) -> Array:
        """−ℓ′."""
        pulls = (1 + self.corner / 2) - margins
        pulls *= 1 / self.corner
        return pulls.clip(0.0, 1.0, out=pulls)

    def curvatures(self, pulls: Array) -> Array:
        return ((pulls > 0) & (pulls < 1)) / self.corner

    def _hessian(self, on_corner: Indices) -> Array:
        hessian = np.diag(self.ridge)
        for block in row_blocks(len(on_corner), len(hessian)):
            points = on_corner[block]
            scaled = self.rows[points] * np.sqrt(self.weights[points, None] / self.corner)
            hessian += scaled.T @ scaled
        if not len(on_corner):
            hessian[0, 0] = 1  # the loss is linear in b here, and the line search finds how far
        return hessian

    def _step_length(
        self, margins: Array, shifts: Array, origin: Array, direction: Array, gradient: Array
    ) -> float:
        """Near the minimum along the direction, by Newton's method kept inside a bracket."""
        drift, weighted = self.ridge * direction, self.weights * shifts
        norm_slope, norm_curvature = drift @ origin, drift @ direction
        enough = 0.01 * abs(gradient @ direction)
        length, low, high = 1.0, 0.0, np.inf
        for _ in range(MOST_TRIES):
            checkpoint()
            pulls = self.pulls(margins + length * shifts)
            slope = norm_slope + length * norm_curvature - pulls @ weighted
            if abs(slope) <= enough:
                break
            low, high = (low, length) if slope > 0 else (length, high)
            on_corner = ((pulls > 0) & (pulls < 1)).nonzero()[0]
            curvature = norm_curvature + weighted[on_corner] @ shifts[on_corner] / self.corner
            guess = float(length - slope / curvature) if curvature > 0 else np.inf
            halfway = min((low + high) / 2, 8 * length)
            length = guess if low < guess < min(high, 8 * length) else halfway
        return length


def _on_same_pieces(before: Array, after: Array) -> bool:
    return np.array_equal(before > 0, after > 0) and np.array_equal(before < 1, after < 1)

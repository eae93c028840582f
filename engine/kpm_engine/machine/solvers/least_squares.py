"""The functions f_D = b + Σ_{j≤D} γ_j Ψ_j of least squared error, with and without a ridge.

Every D comes from one matrix of the functions' products, so the whole path costs little more than
its last step.
"""

from functools import cached_property

import numpy as np

from kpm_engine.basis.eigenfunctions import Basis
from kpm_engine.machine.solvers.cost_grid import RidgeFits
from kpm_engine.machine.solvers.error_measure import SquaredError
from kpm_engine.machine.solvers.hinge_lp import Solution
from kpm_engine.machine.solvers.path import RiskPath
from kpm_engine.machine.solvers.ridge_hinge import judged_rows
from kpm_engine.runtime.arrays import Array, Indices, row_blocks
from kpm_engine.runtime.task import checkpoint

# A function adds nothing if less than this share of its squared norm is new to the span.
DEPENDENT = 1e-9
# The features are scaled to a total variance of 1, so these ridges suit any kernel and width.
RIDGES = np.geomspace(1e-5, 100, 15)
MAX_JUDGES = 5_000
MIN_FREEDOM = 1e-7  # of 1 − leverage


class SquaredPath(RiskPath):
    def __init__(self, basis: Basis, targets: Array, weights: Array) -> None:
        super().__init__(basis, targets, weights)
        self.measure: SquaredError = SquaredError(targets, self.weights)
        # Column k holds the k-th orthonormal function, as a mixture of the centred eigenfunctions.
        self._orthonormal = np.zeros((0, 0))

    @property
    def nbytes(self) -> int:
        return super().nbytes + 2 * self._orthonormal.nbytes

    def stable_length(self, count: int) -> int:
        return count

    def extend(self, dimension: int) -> None:
        if len(self) >= min(dimension, self.basis.size):
            return
        means, gram, products = self._moments
        if not len(self):
            self._orthonormal = np.zeros_like(gram)
        for column in range(len(self), min(dimension, self.basis.size)):
            checkpoint()
            span, last = slice(column + 1), self.solutions[-1] if column else None
            known, own = self._orthonormal[span, :column], gram[span, span]
            new = np.eye(column + 1)[-1]
            for _ in range(2):  # the second pass takes out the rounding errors of the first
                new -= known @ (known.T @ (own @ new))
            length = new @ own @ new
            is_new = length > DEPENDENT * (own[-1, -1] + means[column] ** 2) * max(
                new @ new / 1e3, 1
            )
            self._orthonormal[span, column] = new = new / np.sqrt(length) if is_new else 0 * new
            step = new @ products[span]
            gammas = step * new + (np.append(last.coefficients[1:], 0) if last else 0)
            risk = max((last.clipped_risk if last else self.measure.constant_risk) - step**2, 0.0)
            coefficients = np.append(self.measure.mean - means[span] @ gammas, gammas)
            self.solutions.append(Solution(coefficients, risk, risk, is_optimal=True))

    def solution_at(self, dimension: int) -> Solution:
        self.extend(dimension)
        return self.solutions[dimension - 1]

    def release_solver(self) -> None:
        """Keep everything, since it is small."""

    def with_data(self, basis: Basis, targets: Array, weights: Array) -> RiskPath:
        return SquaredPath(basis, targets, weights)

    def judged_rows(self) -> Indices:
        return judged_rows(len(self.targets), MAX_JUDGES)

    def ridge_fits(self, dimension: int, copies: Indices | None) -> RidgeFits:
        """Fit under each ridge, with the exact scores of each point left out with its copies."""
        (means, gram, products), n, used = self._moments, len(self.targets), slice(dimension)
        eigenvalues, rows = self.basis.eigenvalues[used], self.judged_rows()
        variance = max(gram.diagonal()[used] @ eigenvalues, 1e-12 * eigenvalues[0])
        scales = np.sqrt(eigenvalues / variance)
        spreads, turns = np.linalg.eigh(gram[used, used] * np.outer(scales, scales))
        turns *= scales[:, None]
        gains = 1 / (spreads.clip(0)[:, None] + RIDGES / n)
        weights = (products[used] @ turns)[:, None] * gains
        features = (self.basis.values[rows, used] - means[used]) @ turns
        scores, leverages = self.measure.mean + features @ weights, (1 + features**2 @ gains) / n

        # Copies share their leverage, so a group of them is left out as easily as one row.
        groups = np.unique(rows if copies is None else copies[rows], return_inverse=True)[1]
        own = self.weights[rows, None]
        totals, pulls = np.zeros((2, len(rows), len(RIDGES)))
        np.add.at(totals, groups, own)
        np.add.at(pulls, groups, own * (self.targets[rows, None] - scores))
        freedom = np.maximum(1 - leverages * totals[groups], MIN_FREEDOM)
        left_out = scores - leverages * pulls[groups] / freedom
        gammas = turns @ weights
        coefficients = np.vstack([self.measure.mean - means[used] @ gammas, gammas])
        return RidgeFits(dimension, coefficients, scores.T, left_out.T)

    @cached_property
    def _moments(self) -> tuple[Array, Array, Array]:
        """Compute the functions' means, their covariances, and those with the target."""
        values, shares = self.basis.values, self.weights / len(self.targets)
        means, size = shares @ values, self.basis.size
        gram, products = np.zeros((size, size)), np.zeros(size)
        for rows in row_blocks(*values.shape):
            roots = np.sqrt(shares[rows])
            block = (values[rows] - means) * roots[:, None]
            gram += block.T @ block
            products += (roots * (self.targets[rows] - self.measure.mean)) @ block
        return means, gram, products

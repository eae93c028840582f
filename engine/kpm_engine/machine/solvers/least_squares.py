"""The functions f_D = b + Σ_{j≤D} γ_j Ψ_j of least squared error.

Every D comes from one matrix of the functions' products, so the whole path costs little more than
its last step.
"""

from functools import cached_property

import numpy as np

from kpm_engine.basis.eigenfunctions import Basis
from kpm_engine.machine.solvers.error_measure import SquaredError
from kpm_engine.machine.solvers.hinge_lp import Solution
from kpm_engine.machine.solvers.path import RiskPath
from kpm_engine.runtime.arrays import Array, row_blocks
from kpm_engine.runtime.task import checkpoint

# A function adds nothing if less than this share of its squared norm is new to the span.
DEPENDENT = 1e-9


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

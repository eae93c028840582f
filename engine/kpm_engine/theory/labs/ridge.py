"""Fit ridge regression with curves as outputs, for the operator-valued kernel k(x, x′)·g(t).

It minimises (1/m) Σ ‖y_i − f(x_i)‖² + λ‖f‖². The system of size mT splits into one for each t, (g_t
K + mλ) A_t = Y_t, and one eigendecomposition of K solves them all, for every λ.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from kpm_engine.basis.kernels import Kernel
from kpm_engine.runtime.arrays import Array
from kpm_engine.runtime.task import checkpoint
from kpm_engine.theory.labs.curves import OPERATORS, Examples, OutputGrid

PENALTIES = np.logspace(-8, 1, 46)  # the grid of λ for leave-one-out


@dataclass(frozen=True, eq=False)
class CurveFunction:
    """Computes f(x)(t) = g_t Σ_i k(x, anchors[i])·coefficients[i, t]."""

    kernel: Kernel
    anchors: Array
    coefficients: Array
    gains: Array

    def __call__(self, points: Array) -> Array:
        return self.gains * self.kernel.expand(points, self.anchors, self.coefficients)

    def squared_norm(self, grid: OutputGrid) -> float:
        """Return the function's squared RKHS norm."""
        return max(float((self.coefficients * self(self.anchors)).sum(axis=0) @ grid.weights), 0.0)


class Ridge:
    def __init__(
        self, kernel: Kernel, operator: str, examples: Examples, weights: Array | None = None
    ) -> None:
        """Decompose the problem. Weights, of mean 1, scale each example's row by their root."""
        self.kernel, self.examples = kernel, examples
        self._roots = roots = (
            np.ones((len(examples), 1)) if weights is None else np.sqrt(weights)[:, None]
        )
        gains = OPERATORS[operator](examples.grid.t)
        self._gains = gains if np.ptp(gains) else gains[:1]  # equal gains share one system
        matrix = kernel(examples.x, examples.x)
        matrix *= roots  # in place, since at the limit it takes 800 MB
        matrix *= roots.T
        eigenvalues, self._vectors = np.linalg.eigh(matrix)
        self._spectra = np.outer(np.maximum(eigenvalues, 0), self._gains)
        self._rotated = self._vectors.T @ (roots * examples.y)
        self.nbytes = self._vectors.nbytes + 3 * self._rotated.nbytes

    def fit(self, penalty: float) -> CurveFunction:
        coefficients = self._roots * self._solve(self._rotated, len(self.examples) * penalty)
        return CurveFunction(self.kernel, self.examples.x, coefficients, self._gains)

    def training_risk(self, penalty: float) -> float:
        # The residuals are mλ·A, and a rotation of the rows keeps their sum of squares.
        ridge = len(self.examples) * penalty
        residuals = ridge * self._rotated / (self._spectra + ridge)
        return float(self.examples.grid.squared_norms(residuals).mean())

    def left_out_residuals(self, penalty: float) -> Array:
        """Return each y_i minus its prediction from the other m − 1 examples, at the same λ."""
        ridge = (len(self.examples) - 1) * penalty
        diagonal = self._vectors**2 @ (1 / (self._spectra + ridge))
        return self._solve(self._rotated, ridge) / diagonal

    def left_out_risk(self, penalty: float) -> float:
        checkpoint()
        return float(self.examples.grid.squared_norms(self.left_out_residuals(penalty)).mean())

    def left_out_risks(self) -> Array:
        """Return the leave-one-out risk at each of `PENALTIES`."""
        return np.array([self.left_out_risk(penalty) for penalty in PENALTIES])

    def changes(
        self, penalty: float, rows: Iterable[int], new: Examples
    ) -> Iterator[CurveFunction]:
        """Yield the change of the fit when each new example, alone, replaces its row.

        The change is exact, by block inversion: the row is removed, then the example is added.
        The examples must have no weights.
        """
        x, gains, ridge = self.examples.x, self._gains, len(self.examples) * penalty
        before = self._solve(self._rotated, ridge)
        for row, point, curve in zip(rows, new.x[:, None], new.y, strict=True):
            checkpoint()
            kernel_column = self.kernel(x, point)
            column = self._solve(self._vectors[row][:, None], ridge)
            influence = gains * self._solve(self._vectors.T @ kernel_column, ridge)
            rest, influence = (
                each - column * each[row] / column[row] for each in (before, influence)
            )
            schur_complement = gains * (self.kernel.diagonal(point) - kernel_column.T @ influence)
            added = (curve - gains * (kernel_column.T @ rest)) / (schur_complement + ridge)
            coefficients = np.vstack([rest - influence * added - before, added])
            yield CurveFunction(self.kernel, np.vstack([x, point]), coefficients, gains)

    def _solve(self, rotated: Array, ridge: float) -> Array:
        return self._vectors @ (rotated / (self._spectra + ridge))


def best_penalty(left_out_risks: Array) -> float:
    """Return the one of `PENALTIES` that has the least leave-one-out risk."""
    return float(PENALTIES[left_out_risks.argmin()])

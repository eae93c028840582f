"""The classifiers f_D = b + Σ_{j≤D} γ_j Ψ_j of least hinge risk, for D = 1, 2, ..."""

import numpy as np

from kpm_engine.basis.eigenfunctions import Basis
from kpm_engine.runtime.arrays import Array, Mask
from kpm_engine.runtime.task import checkpoint
from kpm_engine.solvers.hinge_lp import HingeLP, Solution


class HingePath:
    """Solves on demand, in order. An interruption leaves whole steps, and solving resumes."""

    def __init__(self, basis: Basis, signs: Array, weights: Array) -> None:
        self.basis = basis
        self.signs = signs
        self.weights = weights / weights.mean()
        self.steps: list[Solution] = []
        self._ahead: dict[int, Solution] = {}
        self._programme: HingeLP | None = None

    def __len__(self) -> int:
        return len(self.steps)

    @property
    def nbytes(self) -> int:
        """With the functions that it keeps alive, and without the solvers."""
        steps = 4 * len(self) ** 2 + 400 * len(self)
        return self.basis.values.nbytes + 2 * self.signs.nbytes + steps

    def release_solver(self) -> None:
        """Free the megabytes that the solvers hold. The next step, if any, then starts cold."""
        self._programme = None

    def extend(self, dimension: int) -> None:
        while len(self) < min(dimension, self.basis.size):
            checkpoint()
            self._programme = self._programme or HingeLP(self.basis, self.signs, self.weights)
            self.steps.append(self._programme.solve_after(self.steps[-1] if self.steps else None))

    def solution_at(self, dimension: int) -> Solution:
        """One step, which need not wait for those before it. The dimension is within the rank."""
        if dimension > len(self) + 1 and dimension not in self._ahead:
            step = HingeLP(self.basis, self.signs, self.weights).solve_alone(dimension)
            if step is not None:
                self._ahead[dimension] = step
        if dimension > len(self) and dimension in self._ahead:
            return self._ahead[dimension]
        self.extend(dimension)
        return self.steps[dimension - 1]

    def of_rows(self, kept: Mask) -> "HingePath":
        """The path of those rows, on a basis of their own, not yet solved."""
        return HingePath(self.basis.of_rows(kept), self.signs[kept], self.weights[kept])

    def unsolved(self) -> "HingePath":
        """The same problem, light enough to send to a worker."""
        return HingePath(self.basis, self.signs, self.weights)

    def risk(self, count: int | None = None) -> Array:
        """The clipped risk J(D), from D = 1."""
        return np.array([step.clipped_risk for step in self.steps[:count]])

    def hinge_risk(self, count: int) -> Array:
        return np.array([step.hinge_risk for step in self.steps[:count]])

    def coefficients(self, count: int) -> Array:
        """The first `count` classifiers as columns, padded with zeros: (count + 1, count)."""
        matrix = np.zeros((count + 1, count))
        for column, step in enumerate(self.steps[:count]):
            matrix[: column + 2, column] = step.coefficients
        return matrix

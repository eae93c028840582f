"""The functions f_D = b + Σ_{j≤D} γ_j Ψ_j of least risk, for D = 1, 2, ..."""

from abc import ABC, abstractmethod

import numpy as np

from kpm_engine.basis.eigenfunctions import Basis
from kpm_engine.machine.solvers.error_measure import ErrorMeasure, Mistakes
from kpm_engine.machine.solvers.hinge_lp import HingeLP, Solution
from kpm_engine.runtime.arrays import Array, Mask
from kpm_engine.runtime.task import checkpoint

COSTLY_ENTRIES = 20_000  # points times dimensions
MIN_LONG_PATH = 50
ROUNDING = 1e-10


class RiskPath(ABC):
    """One solution for each D, found on demand and in order. After an interruption it resumes."""

    def __init__(self, basis: Basis, targets: Array, weights: Array) -> None:
        self.basis = basis
        self.targets = targets
        self.weights = weights / weights.mean()
        self.measure: ErrorMeasure = Mistakes(targets, self.weights)
        self.solutions: list[Solution] = []
        self._out_of_order: dict[int, Solution] = {}  # solved before the lower dimensions

    def __len__(self) -> int:
        return len(self.solutions)

    @property
    def nbytes(self) -> int:
        """Estimate the memory of the solutions and of the eigenfunctions, without the solver's."""
        solutions = 4 * len(self) ** 2 + 400 * len(self)
        return self.basis.values.nbytes + 2 * self.targets.nbytes + solutions

    def stable_length(self, count: int) -> int:
        """Return `count`, or the last D before a large programme turned out ill-conditioned.

        From there on each D can take seconds, so a path that nobody asked for should end.
        """
        first = max(COSTLY_ENTRIES // len(self.targets), 1)
        long = max(10 * first, MIN_LONG_PATH)
        for done, solution in enumerate(self.solutions[first:count], first):
            if solution.is_ill_conditioned or (done >= long and solution.is_nearly_degenerate):
                return done
        return count

    @abstractmethod
    def extend(self, dimension: int) -> None:
        """Solve every D up to this one, or up to the rank if that is lower."""

    @abstractmethod
    def solution_at(self, dimension: int) -> Solution:
        """Solve one D within the rank, if possible without solving those before it."""

    @abstractmethod
    def release_solver(self) -> None:
        """Free the solver's memory. The next D, if there is one, then takes longer."""

    @abstractmethod
    def with_data(self, basis: Basis, targets: Array, weights: Array) -> "RiskPath":
        """Set up an unsolved path of the same kind."""

    def of_rows(self, kept: Mask) -> "RiskPath":
        """Set up the path of those rows, on a basis of their own."""
        return self.with_data(self.basis.of_rows(kept), self.targets[kept], self.weights[kept])

    def unsolved(self) -> "RiskPath":
        """Copy the path without its solutions, so that it is light enough to send to a worker."""
        return self.with_data(self.basis, self.targets, self.weights)

    def risk(self, count: int | None = None) -> Array:
        """Return the clipped risk J(D) from D = 1, as far as it is solved."""
        return np.array([solution.clipped_risk for solution in self.solutions[:count]])

    def hinge_risk(self, count: int) -> Array:
        return np.array([solution.hinge_risk for solution in self.solutions[:count]])

    def coefficients(self, count: int) -> Array:
        """Return the first `count` classifiers as columns, padded to (count + 1, count)."""
        matrix = np.zeros((count + 1, count))
        for column, solution in enumerate(self.solutions[:count]):
            matrix[: column + 2, column] = solution.coefficients
        return matrix


class HingePath(RiskPath):
    """The thesis's path: a linear programme for each D, with no penalty on the norm."""

    _lp: HingeLP | None = None

    def extend(self, dimension: int) -> None:
        while len(self) < min(dimension, self.basis.size):
            checkpoint()
            self._lp = self._lp or HingeLP(self.basis, self.targets, self.weights)
            last = self.solutions[-1] if self.solutions else None
            solution = self._lp.solve_after(last)
            early = self._out_of_order.pop(len(self) + 1, None)
            # Keeping the same object keeps whatever was cached for it, such as its picture.
            is_same = early and np.allclose(early.coefficients, solution.coefficients, 0, ROUNDING)
            self.solutions.append(early if early and is_same else solution)

    def solution_at(self, dimension: int) -> Solution:
        if dimension > len(self) + 1 and dimension not in self._out_of_order:
            solution = HingeLP(self.basis, self.targets, self.weights).solve_alone(dimension)
            if solution is not None:
                self._out_of_order[dimension] = solution
        if dimension > len(self) and dimension in self._out_of_order:
            return self._out_of_order[dimension]
        self.extend(dimension)
        return self.solutions[dimension - 1]

    def release_solver(self) -> None:
        self._lp = None

    def with_data(self, basis: Basis, targets: Array, weights: Array) -> RiskPath:
        return HingePath(basis, targets, weights)

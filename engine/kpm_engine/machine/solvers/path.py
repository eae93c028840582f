"""The functions f_D = b + Σ_{j≤D} γ_j Ψ_j of least risk, for D = 1, 2, ..."""

from abc import ABC, abstractmethod
from dataclasses import replace

import numpy as np

from kpm_engine.basis.eigenfunctions import Basis
from kpm_engine.machine.solvers.error_measure import ErrorMeasure, Mistakes
from kpm_engine.machine.solvers.hinge_lp import HingeLP, Solution
from kpm_engine.runtime.arrays import Array, Mask
from kpm_engine.runtime.task import announce_slow_work, checkpoint

COSTLY_ENTRIES = 20_000  # points times dimensions
MIN_LONG_PATH = 50
ROUNDING = 1e-10
# A long curve does not need every D. These rise by 6%, and include 50, 100, 200 and so on.
SOLVED_DIMENSIONS = frozenset(round(50 * 2 ** (step / 12)) for step in range(-19, 100))
MIN_SKIPPED = 17
MIN_SKIPPING_ENTRIES = 50_000  # points times dimensions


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

    def solved_up_to(self, dimension: int) -> int:
        """Find the largest D, up to this one, that needs no more solving, or else give 0."""
        return min(dimension, len(self))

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
    """The thesis's path: a linear programme for each D, with no penalty on the norm.

    If it `skips`, a costly D is solved only if it is in `SOLVED_DIMENSIONS`. The last classifier
    stands in for the others, and the risk runs straight between, so no rule can choose one.
    """

    _lp: HingeLP | None = None

    def __init__(self, basis: Basis, targets: Array, weights: Array, skips: bool = False) -> None:
        super().__init__(basis, targets, weights)
        self._skips = skips

    def extend(self, dimension: int) -> None:
        while len(self) < min(dimension, self.basis.size):
            checkpoint()
            last = self.solutions[-1] if self.solutions else None
            if last is not None and self._is_skipped(len(self) + 1):
                self.solutions.append(replace(last, coefficients=np.append(last.coefficients, 0)))
                continue
            self._lp = self._lp or HingeLP(self.basis, self.targets, self.weights)
            solution = self._lp.solve_after(last)
            early = self._out_of_order.pop(len(self) + 1, None)
            # Keeping the same object keeps whatever was cached for it, such as its picture.
            is_same = early and np.allclose(early.coefficients, solution.coefficients, 0, ROUNDING)
            self.solutions.append(early if early and is_same else solution)

    def solution_at(self, dimension: int) -> Solution:
        is_skipped = self._is_skipped(dimension)
        if (is_skipped or dimension > len(self) + 1) and dimension not in self._out_of_order:
            if dimension * len(self.targets) > MIN_SKIPPING_ENTRIES:
                announce_slow_work()
            lp = HingeLP(self.basis, self.targets, self.weights)
            if (solution := lp.solve_alone(dimension)) is None and is_skipped:
                self.extend(dimension)
                solution = lp.solve_after(self.solutions[dimension - 2])
            if solution is not None:
                self._out_of_order[dimension] = solution
        if (is_skipped or dimension > len(self)) and dimension in self._out_of_order:
            return self._out_of_order[dimension]
        self.extend(dimension)
        return self.solutions[dimension - 1]

    def solved_up_to(self, dimension: int) -> int:
        solved = range(super().solved_up_to(dimension), 0, -1)
        return next((one for one in solved if not self._is_skipped(one)), 0)

    def risk(self, count: int | None = None) -> Array:
        risk = super().risk(count)
        solved = np.array([not self._is_skipped(d) for d in range(1, len(risk) + 1)], bool)
        return (
            risk
            if solved.all()
            else np.interp(np.arange(len(risk)), solved.nonzero()[0], risk[solved])
        )

    def release_solver(self) -> None:
        self._lp = None

    def with_data(self, basis: Basis, targets: Array, weights: Array) -> RiskPath:
        return HingePath(basis, targets, weights, self._skips)

    def _is_skipped(self, dimension: int) -> bool:
        is_costly = self._skips and dimension * len(self.targets) > MIN_SKIPPING_ENTRIES
        return (
            is_costly
            and MIN_SKIPPED <= dimension < self.basis.size
            and dimension not in SOLVED_DIMENSIONS
        )

"""The classifiers f_D = b + Σ_{j≤D} γ_j Ψ_j of least hinge risk, for D = 1, 2, ..."""

from dataclasses import dataclass

import numpy as np

from kpm_engine.core.arrays import Array
from kpm_engine.core.task import checkpoint
from kpm_engine.machine.dual import HingeDual
from kpm_engine.machine.losses import clipped_risk, hinge_risk
from kpm_engine.machine.margin import central_intercept, widest_margin
from kpm_engine.spectrum.basis import Basis

RISK_TOLERANCE = 1e-6
ZERO_RISK = 1e-10
# What HiGHS holds for each entry of its matrix: a scaled and an unscaled copy, by row and column.
SOLVER_BYTES_PER_ENTRY = 48


@dataclass(frozen=True, eq=False)
class Step:
    """The solution at one dimension."""

    coefficients: Array  # (b, γ_1, ..., γ_D)
    hinge_risk: float
    clipped_risk: float
    gap: float  # hinge risk less the dual's value: 0 at an optimum

    @property
    def is_optimal(self) -> bool:
        return self.gap <= 10 * RISK_TOLERANCE


class HingePath:
    """Solves on demand, in order. An interruption leaves whole steps, and solving resumes."""

    def __init__(self, basis: Basis, signs: Array, weights: Array) -> None:
        self.basis = basis
        self.signs = signs
        self.weights = weights / weights.mean()
        self.steps: list[Step] = []
        self._design = np.asfortranarray(np.column_stack([np.ones(len(signs)), basis.values]))
        self._dual = HingeDual(signs, self.weights)
        self._is_separated = False

    def __len__(self) -> int:
        return len(self.steps)

    @property
    def nbytes(self) -> int:
        return self._design.nbytes + SOLVER_BYTES_PER_ENTRY * len(self.signs) * len(self)

    def extend(self, dimension: int) -> None:
        while len(self) < min(dimension, self.basis.size):
            checkpoint()
            self.steps.append(self._solve_next())

    def risk(self, count: int | None = None) -> Array:
        """The clipped risk J(D), from D = 1."""
        return np.array([step.clipped_risk for step in self.steps[:count]])

    def coefficients(self, count: int) -> Array:
        """The first `count` classifiers as columns, padded with zeros: (count + 1, count)."""
        matrix = np.zeros((count + 1, count))
        for column, step in enumerate(self.steps[:count]):
            matrix[: column + 2, column] = step.coefficients
        return matrix

    def _solve_next(self) -> Step:
        dimension = len(self) + 1
        design = self._design[:, : dimension + 1]
        previous = np.append(self.steps[-1].coefficients, 0.0) if self.steps else np.zeros(2)
        if self._is_separated:
            # Once the classes are separated they stay so, and a = 0 solves the dual.
            coefficients, multipliers = previous, np.zeros(len(design))
        else:
            self._dual.add_function(design[:, -1])
            coefficients, multipliers = self._solve_programme(design, previous)
            self._is_separated = self._hinge(design, coefficients) <= ZERO_RISK
        coefficients = self._break_ties(design, coefficients, multipliers, previous)
        scores = design @ coefficients
        hinge = hinge_risk(scores, self.signs, self.weights)
        clipped = clipped_risk(scores, self.signs, self.weights)
        return Step(coefficients, hinge, clipped, hinge - float(multipliers.mean()))

    def _solve_programme(self, design: Array, previous: Array) -> tuple[Array, Array]:
        """A checked solution; failing that, the best classifier seen, with a gap to show it."""
        candidates = [previous]
        for afresh in (False, True):
            solution = self._dual.solve(afresh=afresh)
            if solution is None:
                continue
            coefficients, multipliers = solution
            if abs(self._hinge(design, coefficients) - multipliers.mean()) <= RISK_TOLERANCE:
                return solution
            candidates.append(coefficients)
        best = min(candidates, key=lambda candidate: self._hinge(design, candidate))
        return best, np.zeros(len(design))

    def _break_ties(
        self, design: Array, optimum: Array, multipliers: Array, previous: Array
    ) -> Array:
        eigenvalues = self.basis.eigenvalues[: design.shape[1] - 1]
        shares = multipliers / self.weights
        widest = widest_margin(design, eigenvalues, self.signs, shares, previous)
        if widest is None:
            return optimum
        widest[0] = central_intercept(design[:, 1:] @ widest[1:], self.signs, self.weights)
        is_optimal = self._hinge(design, widest) <= self._hinge(design, optimum) + RISK_TOLERANCE
        return widest if is_optimal else optimum

    def _hinge(self, design: Array, coefficients: Array) -> float:
        return hinge_risk(design @ coefficients, self.signs, self.weights)

"""The classifiers f_D = b + Σ_{j≤D} γ_j Ψ_j of least hinge risk, for D = 1, 2, ..."""

from dataclasses import dataclass

import numpy as np

from kpm_engine.core.arrays import Array
from kpm_engine.core.task import checkpoint
from kpm_engine.machine.dual import HingeDual, Solution
from kpm_engine.machine.losses import hinge_risks
from kpm_engine.machine.margin import central_intercept, widest_margin
from kpm_engine.spectrum.basis import Basis

RISK_TOLERANCE = 1e-6
GAP_TOLERANCE = 1e-5
LARGEST_TRUSTED = 1e8  # a coefficient this large turns the basis's rounding into a margin
ZERO_RISK = 1e-10
ROUNDED_RISK = 1e-9


@dataclass(frozen=True, eq=False)
class Step:
    """The solution at one dimension."""

    coefficients: Array  # (b, γ_1, ..., γ_D)
    hinge_risk: float
    clipped_risk: float
    is_optimal: bool  # it meets the dual's value, and no cap holds it back


class HingePath:
    """Solves on demand, in order. An interruption leaves whole steps, and solving resumes."""

    def __init__(self, basis: Basis, signs: Array, weights: Array) -> None:
        self.basis = basis
        self.signs = signs
        self.weights = weights / weights.mean()
        self.steps: list[Step] = []
        self._design = np.asfortranarray(np.column_stack([np.ones(len(signs)), basis.values]))
        self._dual: HingeDual | None = None
        self._is_separated = False

    def __len__(self) -> int:
        return len(self.steps)

    @property
    def nbytes(self) -> int:
        """Without the solver."""
        return self._design.nbytes + 4 * len(self) ** 2 + 400 * len(self)

    def release_solver(self) -> None:
        """Free the megabytes that HiGHS holds. The next step, if any, then starts cold."""
        self._dual = None

    def extend(self, dimension: int) -> None:
        while len(self) < min(dimension, self.basis.size):
            checkpoint()
            self.steps.append(self._solve_next())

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

    def _solve_next(self) -> Step:
        design = self._design[:, : len(self) + 2]
        previous = np.zeros(design.shape[1])
        previous[:-1] = self.steps[-1].coefficients if self.steps else 0
        if self._is_separated:
            # Once the classes are separated they stay so, and a = 0 solves the dual.
            solution = Solution(previous, np.zeros(len(design)), 0.0)
            return self._break_ties(
                design, solution, self._assess(design, previous, True), previous
            )
        step = self._solve_programme(design, previous)
        self._is_separated = step.hinge_risk <= ZERO_RISK
        return step

    def _solve_programme(self, design: Array, previous: Array) -> Step:
        """A checked solution; failing that, the best classifier seen, marked as unproved."""
        self._dual = dual = self._dual or HingeDual(self.signs, self.weights)
        for values in design.T[dual.function_count :]:
            dual.add_function(values)
        ceiling = self.steps[-1].hinge_risk + RISK_TOLERANCE if self.steps else np.inf
        candidates = [previous]
        for is_retry in (False, True):
            if is_retry:
                dual.restart_capped(reached=float(np.abs(previous).max()))
            solution = dual.solve()
            if solution is None:
                continue
            step = self._assess(design, solution.coefficients, not solution.is_capped)
            is_sound = abs(step.hinge_risk - solution.bound) <= GAP_TOLERANCE
            is_wild = np.abs(solution.coefficients).max() > LARGEST_TRUSTED
            if is_sound and step.hinge_risk <= ceiling and not is_wild:
                return self._break_ties(design, solution, step, previous)
            if is_retry:
                candidates.append(step.coefficients)
        steps = [self._assess(design, candidate, is_optimal=False) for candidate in candidates]
        return min(steps, key=lambda step: step.hinge_risk)

    def _break_ties(self, design: Array, solution: Solution, optimum: Step, guess: Array) -> Step:
        eigenvalues = self.basis.eigenvalues[: design.shape[1] - 1]
        shares = solution.multipliers / self.weights
        widest = widest_margin(design, eigenvalues, self.signs, shares, guess)
        if widest is None:
            return optimum
        widest[0] = central_intercept(design[:, 1:] @ widest[1:], self.signs, self.weights)
        step = self._assess(design, widest, optimum.is_optimal)
        return step if abs(step.hinge_risk - optimum.hinge_risk) <= RISK_TOLERANCE else optimum

    def _assess(self, design: Array, coefficients: Array, is_optimal: bool) -> Step:
        hinge, clipped = hinge_risks(design @ coefficients, self.signs, self.weights)
        # Rounding must not decide which of several perfect fits has the least risk.
        return Step(coefficients, hinge, clipped if clipped > ROUNDED_RISK else 0.0, is_optimal)

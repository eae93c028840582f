"""The classifiers f_D = b + Σ_{j≤D} γ_j Ψ_j of least hinge risk, for D = 1, 2, ..."""

from dataclasses import dataclass

import numpy as np

from kpm_engine.core.arrays import Array
from kpm_engine.core.task import checkpoint
from kpm_engine.machine.certificate import is_proved
from kpm_engine.machine.dual import LEAST_CAP, HingeDual, Solution
from kpm_engine.machine.losses import hinge_risks_of_margins
from kpm_engine.machine.margin import central_intercept, widest_margin
from kpm_engine.machine.rows import LazyRows, Rows, plain_rows
from kpm_engine.machine.simplex import Simplex
from kpm_engine.machine.working_set import WorkingSet
from kpm_engine.spectrum.basis import Basis

WORKING_SET_FROM = 2_500  # points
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
        self._stored: Array | None = None
        if len(signs) < WORKING_SET_FROM:
            self._stored = np.asfortranarray(plain_rows(basis.values, signs)[:])
        self._simplex: Simplex | None = None
        self._working_set = WorkingSet(self.weights)
        self._dual: HingeDual | None = None
        self._is_separated = False

    def __len__(self) -> int:
        return len(self.steps)

    @property
    def nbytes(self) -> int:
        """Without the solver."""
        stored = 0 if self._stored is None else self._stored.nbytes
        return stored + 2 * self.signs.nbytes + 4 * len(self) ** 2 + 400 * len(self)

    def release_solver(self) -> None:
        """Free the megabytes that the solvers hold. The next step, if any, then starts cold."""
        self._simplex = self._dual = None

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

    def _rows(self, dimension: int) -> Rows:
        if self._stored is not None:
            return self._stored[:, : dimension + 1]
        return plain_rows(self.basis.values[:, :dimension], self.signs)

    def _solve_next(self) -> Step:
        rows = self._rows(len(self) + 1)
        previous = np.zeros(rows.shape[1])
        previous[:-1] = self.steps[-1].coefficients if self.steps else 0
        if self._is_separated:
            # Once the classes are separated they stay so, and a = 0 solves the dual.
            solution = Solution(previous, np.zeros(len(self.signs)), 0.0)
            return self._break_ties(rows, solution, self._assess(rows, previous, True), previous)
        step = self._solve_quickly(rows, previous) or self._solve_plainly(rows, previous)
        self._is_separated = step.hinge_risk <= ZERO_RISK
        return step

    def _solve_quickly(self, rows: Rows, previous: Array) -> Step | None:
        """None unless the solution is proved optimal over all the points."""
        if self._dual is not None:
            return None  # what defeated the quick way lasts, and HiGHS is warm now
        # An interruption leaves a solver half-way, so it is put back only on success.
        simplex, self._simplex = self._simplex, None
        if isinstance(rows, LazyRows):
            solution = self._working_set.solve(rows, previous)
        else:
            simplex = simplex or Simplex(self.weights, rows @ previous)
            solution = simplex.solve(rows)
        if solution is None or not np.abs(solution.coefficients).max() <= LEAST_CAP:
            return None
        step = self._assess(rows, solution.coefficients, is_optimal=True)
        if not is_proved(rows, solution, step.hinge_risk):
            return None
        step = self._break_ties(rows, solution, step, previous)
        self._simplex = simplex
        return step

    def _solve_plainly(self, rows: Rows, previous: Array) -> Step:
        """HiGHS's checked solution; failing that, the best classifier seen, marked as unproved."""
        self._dual = dual = self._dual or HingeDual(self.weights)
        ceiling = self.steps[-1].hinge_risk + RISK_TOLERANCE if self.steps else np.inf
        candidates = [previous]
        for is_retry in (False, True):
            if is_retry:
                dual.restart_capped(reached=float(np.abs(previous).max()))
            solution = dual.solve(rows)
            if solution is None:
                continue
            step = self._assess(rows, solution.coefficients, not solution.is_capped)
            is_sound = abs(step.hinge_risk - solution.bound) <= GAP_TOLERANCE
            is_wild = np.abs(solution.coefficients).max() > LARGEST_TRUSTED
            if is_sound and step.hinge_risk <= ceiling and not is_wild:
                return self._break_ties(rows, solution, step, previous)
            if is_retry:
                candidates.append(step.coefficients)
        steps = [self._assess(rows, candidate, is_optimal=False) for candidate in candidates]
        return min(steps, key=lambda step: step.hinge_risk)

    def _break_ties(self, rows: Rows, solution: Solution, optimum: Step, guess: Array) -> Step:
        eigenvalues = self.basis.eigenvalues[: rows.shape[1] - 1]
        widest = widest_margin(rows, eigenvalues, solution.multipliers / self.weights, guess)
        if widest is None:
            return optimum
        widest[0] = 0
        widest[0] = central_intercept(self.signs * (rows @ widest), self.signs, self.weights)
        step = self._assess(rows, widest, optimum.is_optimal)
        return step if abs(step.hinge_risk - optimum.hinge_risk) <= RISK_TOLERANCE else optimum

    def _assess(self, rows: Rows, coefficients: Array, is_optimal: bool) -> Step:
        hinge, clipped = hinge_risks_of_margins(rows @ coefficients, self.weights)
        # Rounding must not decide which of several perfect fits has the least risk.
        return Step(coefficients, hinge, clipped if clipped > ROUNDED_RISK else 0.0, is_optimal)

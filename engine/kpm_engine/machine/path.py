"""The classifiers f_D = b + Σ_{j≤D} γ_j Ψ_j of least hinge risk, for D = 1, 2, ..."""

from dataclasses import dataclass

import numpy as np

from kpm_engine.core.arrays import Array
from kpm_engine.core.task import checkpoint
from kpm_engine.machine.dual import HingeDual
from kpm_engine.machine.losses import hinge_risks
from kpm_engine.machine.margin import central_intercept, widest_margin
from kpm_engine.spectrum.basis import Basis

RISK_TOLERANCE = 1e-6
ZERO_RISK = 1e-10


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

    def coefficients(self, count: int) -> Array:
        """The first `count` classifiers as columns, padded with zeros: (count + 1, count)."""
        matrix = np.zeros((count + 1, count))
        for column, step in enumerate(self.steps[:count]):
            matrix[: column + 2, column] = step.coefficients
        return matrix

    def _solve_next(self) -> Step:
        design = self._design[:, : len(self) + 2]
        previous = np.append(self.steps[-1].coefficients, 0.0) if self.steps else np.zeros(2)
        no_multipliers = np.zeros(len(design))
        if self._is_separated:
            # Once the classes are separated they stay so, and a = 0 solves the dual.
            step, multipliers = self._assess(design, previous, no_multipliers), no_multipliers
        else:
            step, multipliers = self._solve_programme(design, previous)
            self._is_separated = step.hinge_risk <= ZERO_RISK
        return self._break_ties(design, step, multipliers, previous)

    def _solve_programme(self, design: Array, previous: Array) -> tuple[Step, Array]:
        """A checked solution; failing that, the best classifier seen, with a gap to show it."""
        self._dual = dual = self._dual or HingeDual(self.signs, self.weights)
        for values in design.T[dual.function_count :]:
            dual.add_function(values)
        candidates = [previous]
        for afresh in (False, True):
            if (solution := dual.solve(afresh=afresh)) is not None:
                step = self._assess(design, *solution)
                if abs(step.gap) <= RISK_TOLERANCE:
                    return step, solution[1]
                candidates.append(step.coefficients)
        no_multipliers = np.zeros(len(design))
        steps = [self._assess(design, candidate, no_multipliers) for candidate in candidates]
        return min(steps, key=lambda step: step.hinge_risk), no_multipliers

    def _break_ties(self, design: Array, optimum: Step, multipliers: Array, guess: Array) -> Step:
        eigenvalues = self.basis.eigenvalues[: design.shape[1] - 1]
        widest = widest_margin(design, eigenvalues, self.signs, multipliers / self.weights, guess)
        if widest is None:
            return optimum
        widest[0] = central_intercept(design[:, 1:] @ widest[1:], self.signs, self.weights)
        step = self._assess(design, widest, multipliers)
        return step if step.hinge_risk <= optimum.hinge_risk + RISK_TOLERANCE else optimum

    def _assess(self, design: Array, coefficients: Array, multipliers: Array) -> Step:
        hinge, clipped = hinge_risks(design @ coefficients, self.signs, self.weights)
        return Step(coefficients, hinge, clipped, hinge - float(multipliers.sum()) / len(design))

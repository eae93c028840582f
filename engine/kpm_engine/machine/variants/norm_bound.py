"""The least hinge risk among classifiers of RKHS norm at most R (section 4.5 of the thesis)."""

from dataclasses import dataclass

import numpy as np

from kpm_engine.basis.eigenfunctions import Basis
from kpm_engine.machine.solvers.classifier import hinge_risks
from kpm_engine.machine.solvers.hinge_lp import GAP_TOLERANCE, ROUNDED_RISK, Solution
from kpm_engine.machine.solvers.loss import HingeLoss, Target
from kpm_engine.machine.solvers.margin import central_intercept
from kpm_engine.machine.solvers.norm_constrained import minimise_in_ball
from kpm_engine.machine.solvers.path import HingePath, RiskPath
from kpm_engine.runtime.arrays import Array
from kpm_engine.runtime.messages import InputError

MAX_POINTS = 20_000
ON_THE_BOUND = 1 - 1e-5


@dataclass(frozen=True, kw_only=True)
class NormConstrainedLoss(HingeLoss):
    bound: float

    def path(self, basis: Basis, target: Target) -> RiskPath:
        return NormPath(super().path(basis, target), self.bound)


class NormPath(RiskPath):
    """Where the bound does not bind, a solution is exactly the unbounded path's."""

    def __init__(self, free: RiskPath, bound: float) -> None:
        if len(free.targets) > MAX_POINTS:
            raise InputError(f"A norm bound takes at most {MAX_POINTS:,} labelled points.")
        super().__init__(free.basis, free.targets, free.weights)
        self._free, self.bound = free, bound

    def release_solver(self) -> None:
        self._free.release_solver()

    def extend(self, dimension: int) -> None:
        while len(self) < min(dimension, self.basis.size):
            self.solutions.append(self.solution_at(len(self) + 1))

    def solution_at(self, dimension: int) -> Solution:
        if dimension <= len(self):
            return self.solutions[dimension - 1]
        if dimension not in self._out_of_order:
            self._out_of_order[dimension] = self._solve(dimension)
        return self._out_of_order[dimension]

    def with_data(self, basis: Basis, targets: Array, weights: Array) -> RiskPath:
        return NormPath(HingePath(basis, targets, weights), self.bound)

    def _solve(self, dimension: int) -> Solution:
        # The linear programme is much the quicker, so it goes first until the bound has bound.
        was_free = dimension <= len(self._free) + 1 and not self._binds(self.solutions[-1:])
        if was_free and (free := self._free_solution(dimension)):
            return free
        solution = self._solution_in_ball(dimension)
        is_slack = (
            solution.clipped_risk == 0 or not solution.is_optimal or not self._binds([solution])
        )
        return (self._free_solution(dimension) if is_slack else None) or solution

    def _binds(self, solutions: list[Solution]) -> bool:
        return any(
            rkhs_norm(self.basis, s.coefficients) > ON_THE_BOUND * self.bound for s in solutions
        )

    def _free_solution(self, dimension: int) -> Solution | None:
        solution = self._free.solution_at(dimension)
        return solution if rkhs_norm(self.basis, solution.coefficients) <= self.bound else None

    def _solution_in_ball(self, dimension: int) -> Solution:
        signs, weights, values = self.targets, self.weights, self.basis.values[:, :dimension]
        scales = self.bound * np.sqrt(self.basis.eigenvalues[:dimension])
        # Centring changes only the intercept, and keeps a nearly constant function apart from it.
        features = (values - values.mean(axis=0)) * scales
        found, gap = minimise_in_ball(np.column_stack([signs, signs[:, None] * features]), weights)
        gammas = found[1:] * scales
        scores = values @ gammas
        intercept = central_intercept(scores, signs, weights)
        hinge, clipped = hinge_risks(scores + intercept, signs, weights)
        clipped = clipped if clipped > ROUNDED_RISK else 0.0
        return Solution(np.concatenate([[intercept], gammas]), hinge, clipped, gap <= GAP_TOLERANCE)


def rkhs_norm(basis: Basis, coefficients: Array) -> float:
    """Compute the RKHS norm of b + Σ γ_j Ψ_j, in which b does not count."""
    gammas = coefficients[1:]
    return float(np.sqrt(gammas**2 @ (1 / basis.eigenvalues[: len(gammas)])))

"""A support vector machine with the same kernel, for comparison."""

import warnings
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from kpm_engine.basis.kernels import Kernel
from kpm_engine.machine.selection.folds import FOLDS, held_rows
from kpm_engine.machine.solvers.classifier import hinge_risks, predicted_signs
from kpm_engine.runtime.arrays import Array, Indices, Mask
from kpm_engine.runtime.task import checkpoint

COSTS = np.geomspace(0.1, 1_000, 9)
COST_RANGE = (1e-6, 1e9)
MAX_POINTS = 2_000
# libsvm cannot be interrupted, and crawls at large C on kernels of low rank.
MAX_ITERATIONS = 200_000


@dataclass(frozen=True, eq=False)
class Svm:
    kernel: Kernel
    cost: float
    points: Array
    coefficients: Array  # one for each point; most are zero
    intercept: float
    clipped_risk: float

    @property
    def nbytes(self) -> int:
        return self.coefficients.nbytes  # the points are the data's own


class SvmProblem:
    """Training points with their kernel matrix. The weights have mean 1."""

    def __init__(
        self, kernel: Kernel, points: Array, signs: Array, weights: Array, copies: Indices | None
    ) -> None:
        self._kernel, self._points, self._signs, self._weights = kernel, points, signs, weights
        self._copies = copies

    @cached_property
    def _gram(self) -> Array:
        return self._kernel(self._points, self._points)

    def release_matrix(self) -> None:
        """Free the kernel matrix, which is computed again if it is needed."""
        vars(self).pop("_gram", None)

    def fit(self, cost: float) -> Svm:
        coefficients, intercept = _solve(self._gram, self._signs, self._weights, cost)
        scores = self._gram @ coefficients + intercept
        risk = hinge_risks(scores, self._signs, self._weights)[1]
        return Svm(self._kernel, cost, self._points, coefficients, intercept, risk)

    def held_out_error(self, cost: float, seed: int | None) -> float:
        """Cross-validate on the folds that the rules for D use."""
        folds = held_rows(self._signs, FOLDS, seed, self._copies)
        total = sum(self._weights[held].sum() for held in folds)
        return float(sum(self._mistakes(held, cost) for held in folds) / total)

    def _mistakes(self, held: Mask, cost: float) -> float:
        kept = ~held
        columns = self._gram.compress(kept, axis=1)
        solution = _solve(columns[kept], self._signs[kept], self._weights[kept], cost)
        answers = predicted_signs(columns[held] @ solution[0] + solution[1])
        return float(self._weights[held] @ (answers != self._signs[held]))


def svm_scores(machines: list[Svm], x: Array) -> Array:
    """Score x with machines that share their training points: shape (points, machines)."""
    coefficients = np.column_stack([machine.coefficients for machine in machines])
    support = coefficients.any(axis=1)
    scores = machines[0].kernel.expand(x, machines[0].points[support], coefficients[support])
    return scores + [machine.intercept for machine in machines]


def _solve(gram: Array, signs: Array, weights: Array, cost: float) -> tuple[Array, float]:
    from sklearn import config_context
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.svm import SVC

    checkpoint()
    machine: Any = SVC(C=cost, kernel="precomputed", max_iter=MAX_ITERATIONS)
    with (
        config_context(assume_finite=True, skip_parameter_validation=True),
        warnings.catch_warnings(action="ignore", category=ConvergenceWarning),
    ):
        machine.fit(gram, signs.astype(int), weights)
    coefficients = np.zeros(len(signs))
    coefficients[machine.support_] = machine.dual_coef_[0]
    return coefficients, float(machine.intercept_[0])

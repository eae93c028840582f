"""The usual rivals, on the same kernel: a support vector machine, and kernel ridge regression.

Each minimises its summed loss plus a multiple of ‖f‖²/C.
"""

import warnings
from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from kpm_engine.basis.kernels import Kernel
from kpm_engine.data.schemes import Scheme
from kpm_engine.data.task import Amounts, Classes, Task
from kpm_engine.machine.solvers.classifier import predicted_signs
from kpm_engine.machine.solvers.error_measure import ErrorMeasure
from kpm_engine.runtime.arrays import Array, Mask
from kpm_engine.runtime.task import checkpoint

COST_RANGE = (1e-6, 1e9)
MAX_POINTS = 2_000
# libsvm cannot be interrupted, and crawls at large C on kernels of low rank.
MAX_ITERATIONS = 200_000


@dataclass(frozen=True, eq=False)
class Machine:
    kernel: Kernel
    cost: float
    points: Array
    coefficients: Array  # one for each point; most of an SVM's are zero
    intercept: float
    risk: float  # on the training points, as the projection machine's curve has it

    @property
    def nbytes(self) -> int:
        return self.coefficients.nbytes  # the points are the data's own


class Baseline(ABC):
    """Training points with their kernel matrix. The weights have mean 1."""

    title: ClassVar[str]
    costs: ClassVar[Array]  # the values of C that are tried

    def __init__(
        self, kernel: Kernel, points: Array, measure: ErrorMeasure, scheme: Scheme
    ) -> None:
        self._kernel, self._points, self._measure, self._scheme = kernel, points, measure, scheme

    @cached_property
    def _gram(self) -> Array:
        return self._kernel(self._points, self._points)

    def release_matrix(self) -> None:
        """Free the kernel matrix, which is computed again if it is needed."""
        for name in ("_gram", "_decompositions"):
            vars(self).pop(name, None)

    def fit(self, cost: float) -> Machine:
        coefficients, intercept = self._solve(np.ones(len(self._points), dtype=bool), cost)
        measure, scores = self._measure, self._gram @ coefficients + intercept
        risk = measure.weights @ self.risks(scores, measure.targets) / len(scores)
        return Machine(self._kernel, cost, self._points, coefficients, intercept, float(risk))

    def held_out_loss(self, cost: float, seed: int | None) -> float:
        """Cross-validate on the folds that the rules for D use."""
        measure, total, weight = self._measure, 0.0, 0.0
        for kept, held in self._scheme.folds(measure.labels, measure.task, seed):
            coefficients, intercept = self._solve(kept, cost)
            scores = self._gram[np.ix_(held, kept)] @ coefficients + intercept
            total += float(measure.weights[held] @ self.losses(scores, measure.targets[held]))
            weight += measure.weights[held].sum()
        return float(total / weight)

    @abstractmethod
    def losses(self, scores: Array, targets: Array) -> Array:
        """Return each point's mistake, or its squared error."""

    def risks(self, scores: Array, targets: Array) -> Array:
        return self.losses(scores, targets)

    @abstractmethod
    def _solve(self, kept: Mask, cost: float) -> tuple[Array, float]:
        """Return the coefficients of those points, and the intercept."""


class Svm(Baseline):
    title = "SVM"
    costs = np.geomspace(0.1, 1_000, 9)

    def losses(self, scores: Array, targets: Array) -> Array:
        return 1.0 * (predicted_signs(scores) != targets)

    def risks(self, scores: Array, targets: Array) -> Array:
        return 1 - targets * scores.clip(-1, 1)

    def _solve(self, kept: Mask, cost: float) -> tuple[Array, float]:
        from sklearn import config_context
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.svm import SVC

        checkpoint()
        signs, weights = self._measure.targets[kept], self._measure.weights[kept]
        machine: Any = SVC(C=cost, kernel="precomputed", max_iter=MAX_ITERATIONS)
        with (
            config_context(assume_finite=True, skip_parameter_validation=True),
            warnings.catch_warnings(action="ignore", category=ConvergenceWarning),
        ):
            machine.fit(self._gram.compress(kept, axis=1)[kept], signs.astype(int), weights)
        coefficients = np.zeros(len(signs))
        coefficients[machine.support_] = machine.dual_coef_[0]
        return coefficients, float(machine.intercept_[0])


class KernelRidge(Baseline):
    """It is fitted around the mean of the targets. One decomposition serves every C."""

    title = "ridge"
    costs = np.geomspace(0.01, 1e6, 17)

    def losses(self, scores: Array, targets: Array) -> Array:
        return (scores - targets) ** 2

    @cached_property
    def _decompositions(self) -> dict[bytes, tuple[Array, Array]]:
        return {}

    def _solve(self, kept: Mask, cost: float) -> tuple[Array, float]:
        checkpoint()
        if kept.tobytes() not in self._decompositions:
            self._decompositions[kept.tobytes()] = np.linalg.eigh(self._gram[np.ix_(kept, kept)])
        values, vectors = self._decompositions[kept.tobytes()]
        targets = self._measure.targets[kept]
        products = (targets - targets.mean()) @ vectors
        return vectors @ (products / (values.clip(0) + 1 / cost)), float(targets.mean())


BASELINES: dict[type[Task], type[Baseline]] = {Classes: Svm, Amounts: KernelRidge}


def scores_of(machines: list[Machine], x: Array) -> Array:
    """Score x with machines that share their training points: shape (points, machines)."""
    coefficients = np.column_stack([machine.coefficients for machine in machines])
    support = coefficients.any(axis=1)
    scores = machines[0].kernel.expand(x, machines[0].points[support], coefficients[support])
    return scores + [machine.intercept for machine in machines]

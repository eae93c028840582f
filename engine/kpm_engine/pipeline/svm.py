"""A support vector machine with the same kernel, for comparison."""

import warnings
from dataclasses import dataclass

import numpy as np

from kpm_engine.core.arrays import Array, Mask
from kpm_engine.core.task import report
from kpm_engine.machine.losses import predicted_signs
from kpm_engine.machine.path import HingePath
from kpm_engine.pipeline.field import COARSE_RESOLUTION, Contours
from kpm_engine.pipeline.plane import Plane
from kpm_engine.pipeline.settings import Bounds
from kpm_engine.spectrum.kernels import Kernel

COSTS = np.geomspace(0.1, 1_000, 9)
FOLDS = 5
MOST_POINTS = 2_000
# libsvm cannot be interrupted, and crawls at large C on kernels of low rank.
MOST_ITERATIONS = 200_000


@dataclass(frozen=True, eq=False)
class Svm:
    kernel: Kernel
    cost: float
    anchors: Array
    coefficients: Array  # (anchors, 1)
    intercept: float

    def error(self, x: Array, signs: Array) -> float:
        scores = self.kernel.expand(x, self.anchors, self.coefficients)[:, 0] + self.intercept
        return float((predicted_signs(scores) != signs).mean())

    def line(self, plane: Plane, bounds: Bounds) -> Array:
        grid = plane.grid(bounds, COARSE_RESOLUTION)
        field = self.kernel.on_grid(grid, self.anchors)(self.coefficients)[0]
        return Contours(grid, field + self.intercept).at(0.0)


def fit_svm(path: HingePath) -> Svm:
    """The SVM for the path's problem, with C chosen by cross-validation."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.svm import SVC

    points, signs, weights = path.basis.points, path.signs, path.weights
    gram = path.basis.kernel(points, points)

    def fit(rows: Mask, cost: float) -> SVC:
        machine = SVC(C=cost, kernel="precomputed", max_iter=MOST_ITERATIONS)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            return machine.fit(gram[np.ix_(rows, rows)], signs[rows], weights[rows])

    # Dealing the rows out class by class keeps a rare class in every fold it can reach.
    folds = np.empty(len(signs), dtype=int)
    folds[np.argsort(signs, kind="stable")] = np.arange(len(signs)) % FOLDS
    losses = np.zeros(len(COSTS))
    for fold in range(FOLDS):
        held, kept = folds == fold, folds != fold
        if not held.any() or np.ptp(signs[kept]) == 0:
            continue
        for index, cost in enumerate(COSTS):
            report("Cross-validating the SVM", (fold + index / len(COSTS)) / FOLDS)
            predictions = fit(kept, cost).predict(gram[np.ix_(held, kept)])
            losses[index] += weights[held] @ (predictions != signs[held])

    cost = float(COSTS[losses.argmin()])
    best = fit(np.ones(len(signs), dtype=bool), cost)
    return Svm(
        path.basis.kernel, cost, points[best.support_], best.dual_coef_.T, best.intercept_[0]
    )

"""The models that a researcher would otherwise try, each tuned on its training rows alone."""

import warnings
from typing import Any

import numpy as np

from kpm_engine.data.dataset import Dataset
from kpm_engine.results.baselines import MAX_ITERATIONS
from kpm_engine.runtime.arrays import Array, Indices, Labels
from kpm_engine.runtime.task import checkpoint

SVM_ROWS, TUNING_ROWS = 6_000, 1_200  # an SVM's time grows with their square
SVM_COSTS, SVM_NARROWINGS = (0.3, 3, 30, 300), (0.1, 0.3, 1, 3)
TUNING_FOLDS = 3


def linear(data: Dataset, is_balanced: bool) -> Labels:
    """Predict the test rows by ridge regression, or by logistic regression with a ridge."""
    from sklearn.linear_model import LogisticRegression, Ridge

    if not data.class_names:
        return _tuned(
            Ridge(), {"alpha": np.geomspace(1e-4, 1e5, 10)}, data, is_balanced, len(data.x)
        )
    model = LogisticRegression(class_weight=_weights(is_balanced), max_iter=300)
    return _tuned(model, {"C": np.geomspace(1e-3, 1e3, 7)}, data, is_balanced, len(data.x))


def svm(data: Dataset, is_balanced: bool) -> Labels:
    from sklearn.svm import SVC, SVR

    usual = 1 / (float(data.x.var(axis=0).sum()) or 1.0)
    model = SVC(class_weight=_weights(is_balanced)) if data.class_names else SVR()
    grid = {"C": SVM_COSTS, "gamma": usual * np.array(SVM_NARROWINGS)}
    return _tuned(model.set_params(max_iter=MAX_ITERATIONS), grid, data, is_balanced, SVM_ROWS)


def boosting(data: Dataset, is_balanced: bool) -> Labels:
    from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
    from threadpoolctl import threadpool_limits

    checkpoint()
    model = HistGradientBoostingRegressor(random_state=0)
    if data.class_names:
        model = HistGradientBoostingClassifier(random_state=0, class_weight=_weights(is_balanced))
        # It stops early on a stratified split, which a class of one row would make impossible.
        model.set_params(early_stopping="auto" if np.bincount(data.labels).min() > 1 else False)
    # OpenMP's threads spin, which makes this sixty times slower if another program has a core.
    with threadpool_limits(1, "openmp"):
        return model.fit(data.x, data.labels).predict(data.x_test)


def _weights(is_balanced: bool) -> str | None:
    return "balanced" if is_balanced else None


def _tuned(model: Any, grid: dict[str, Any], data: Dataset, is_balanced: bool, most: int) -> Labels:
    """Tune on inner folds that keep groups and time apart, and then fit on `most` rows."""
    from sklearn.model_selection import ParameterGrid

    mean, spread = (0, 1) if data.class_names else (data.labels.mean(), data.labels.std() or 1.0)
    order = np.random.default_rng(0).permutation(len(data.x))

    def predict(parameters: dict[str, Any], rows: Indices, x: Array) -> Labels:
        checkpoint()
        if np.ptp(labels := data.labels[rows]) == 0:
            return np.full(len(x), labels[0])
        targets = labels if data.class_names else (labels - mean) / spread
        with warnings.catch_warnings(action="ignore"):  # a corner of the grid need not converge
            return (
                model.set_params(**parameters).fit(data.x[rows], targets).predict(x) * spread + mean
            )

    def loss(parameters: dict[str, Any]) -> float:
        total = 0.0
        for kept, held in data.folds(data.seed)[:TUNING_FOLDS]:
            rows, judged = (order[mask[order]][:TUNING_ROWS] for mask in (kept, held))
            losses = data.task.losses(
                data.labels[judged], predict(parameters, rows, data.x[judged])
            )
            total += (
                losses / np.bincount(data.labels)[data.labels[judged]] if is_balanced else losses
            ).sum()
        return total

    return predict(min(ParameterGrid(grid), key=loss), order[:most], data.x_test)

"""The default model on real tables, against a tuned SVM, a forest and gradient boosting."""

from time import process_time

import numpy as np
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import (
    HistGradientBoostingClassifier,
    HistGradientBoostingRegressor,
    RandomForestClassifier,
)
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from kpm_engine import KPMClassifier, KPMRegressor
from tests.benchmarks.timing import seconds
from tests.support import source_of


def draws(path, most=500, repeats=3):
    data = source_of(path, "--no-standardize").load()
    count = min(int(0.7 * len(data.x)), most)
    for seed in range(repeats):
        train, test = np.split(np.random.default_rng(seed).permutation(len(data.x)), [count])
        x = StandardScaler().fit(data.x[train]).transform(data.x)
        yield x[train], data.labels[train], x[test[:2_000]], data.labels[test[:2_000]]


def log_loss(model, x, labels):
    """Leave out the rows of any class that training did not see."""
    chances = model.predict_proba(x)[labels[:, None] == model.classes_]
    return -np.log(np.maximum(chances, 1e-15)).mean()


def measure(x, y, x_test, y_test):
    """Give the errors and the times of the four models, then our log loss and the SVM's."""
    folds = KFold(5, shuffle=True, random_state=0)
    grid = {"C": np.logspace(-1, 3, 5), "gamma": 4.0 ** np.arange(-2, 2) / x.shape[1]}
    ours, svm = KPMClassifier(), GridSearchCV(SVC(), grid, cv=folds)
    errors, times = [], []
    for model in (
        ours,
        svm,
        RandomForestClassifier(200, random_state=0),
        KPMClassifier(select="slope"),
    ):
        start = process_time()
        model.fit(x, y)
        times.append(process_time() - start)
        errors.append(100 * (1 - model.score(x_test, y_test)))
    calibrated = CalibratedClassifierCV(
        svm.best_estimator_, cv=list(folds.split(x)), ensemble=False
    ).fit(x, y)
    return [*errors, *times, *(log_loss(m, x_test, y_test) for m in (ours, calibrated))]


@pytest.mark.filterwarnings("ignore")
def test_it_beats_the_svm_and_the_forest(shared_data, show):
    paths = sorted(shared_data("tables/classes").glob("*.csv"))
    results = np.array([np.mean([measure(*draw) for draw in draws(p)], axis=0) for p in paths])
    errors, times, losses = np.split(results.mean(axis=0), [4, 8])
    behind = results[:, 0] - results[:, 1:3].min(axis=1)
    show("errors of the default, the SVM, the forest and the slope:", errors.round(2))
    show(f"furthest behind the better peer: {behind.max():.2f}, on {paths[behind.argmax()].stem}")
    show(f"time over the SVM search's: {times[0] / times[1]:.2f}")
    show("log loss, ours and the calibrated SVM's:", losses.round(3))
    assert errors[0] <= min(errors[1:])
    assert np.count_nonzero(behind > 3) <= 1
    assert times[0] <= 1.5 * times[1]
    assert losses[0] <= losses[1]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("folder", "models"),
    [
        ("classes", (KPMClassifier, HistGradientBoostingClassifier)),
        ("numbers", (KPMRegressor, HistGradientBoostingRegressor)),
    ],
)
def test_whole_tables_against_boosting_on_one_thread(shared_data, show, folder, models):
    def measure(model, x, y, x_test, y_test):
        taken, loss = seconds(model.fit, x, y), 1 - model.score(x_test, y_test)
        return 100 * (loss if folder == "classes" else np.sqrt(loss)), taken

    paths = sorted(shared_data(f"tables/large/{folder}").glob("*.csv"))
    with threadpool_limits(1):
        results = [
            [measure(model(random_state=0), *draw) for model in models]
            for path in paths
            for draw in draws(path, most=8_000, repeats=1)
        ]
    errors, times = np.mean(results, axis=0).T
    show(f"{len(paths)} tables; errors of the default and of boosting:", errors.round(2))
    show(f"time over boosting's: {times[0] / times[1]:.2f}")
    assert errors[0] <= 1.2 * errors[1]

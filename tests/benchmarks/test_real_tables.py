"""The default model on real tables, against a tuned SVM and a forest, and at larger sizes."""

import os
import sys
from statistics import median
from time import perf_counter, process_time

import numpy as np
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from kpm_engine import KPMClassifier
from tests.support import ROOT, run, source_of

LARGE_FIT = """
import re, time
from pathlib import Path
from sklearn.datasets import make_classification
from sklearn.preprocessing import scale
from sklearn.svm import SVC
from kpm_engine import KPMClassifier
x, y = make_classification(30_000, 40, n_informative=10, flip_y=0.05, random_state=0)
for model in KPMClassifier(), SVC():
    start = time.perf_counter()
    model.fit(scale(x), y)
    peak = re.search(r"VmHWM:\\s*(\\d+)", Path("/proc/self/status").read_text())[1]
    print(time.perf_counter() - start, int(peak) * 1024 / 1e6)
"""


def draws(path):
    data = source_of(path, "--no-standardize").load()
    count = min(int(0.7 * len(data.x)), 500)
    for seed in range(3):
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
    errors, seconds = [], []
    for model in (
        ours,
        svm,
        RandomForestClassifier(200, random_state=0),
        KPMClassifier(select="slope"),
    ):
        start = process_time()
        model.fit(x, y)
        seconds.append(process_time() - start)
        errors.append(100 * (1 - model.score(x_test, y_test)))
    calibrated = CalibratedClassifierCV(
        svm.best_estimator_, cv=list(folds.split(x)), ensemble=False
    ).fit(x, y)
    return [*errors, *seconds, *(log_loss(m, x_test, y_test) for m in (ours, calibrated))]


@pytest.mark.filterwarnings("ignore")
def test_it_beats_the_svm_and_the_forest(shared_data, capsys):
    paths = sorted(shared_data("tables/classes").glob("*.csv"))
    results = np.array([np.mean([measure(*draw) for draw in draws(p)], axis=0) for p in paths])
    errors, seconds, losses = np.split(results.mean(axis=0), [4, 8])
    behind = results[:, 0] - results[:, 1:3].min(axis=1)
    with capsys.disabled():
        print("\nerrors of the default, the SVM, the forest and the slope:", errors.round(2))
        print(
            f"furthest behind the better peer: {behind.max():.2f}, on {paths[behind.argmax()].stem}"
        )
        print(f"time over the SVM search's: {seconds[0] / seconds[1]:.2f}")
        print("log loss, ours and the calibrated SVM's:", losses.round(3))
    assert errors[0] <= 11.9
    assert np.count_nonzero(behind > 3) <= 1
    assert seconds[0] <= 1.5 * seconds[1]
    assert losses[0] <= losses[1]


def test_seven_thousand_rows_against_one_svc(shared_data, capsys):
    data = source_of(shared_data("tables/telco-churn.csv")).load()

    def seconds(model):
        start = perf_counter()
        model.fit(data.x, data.labels)
        return perf_counter() - start

    ratio = median(seconds(KPMClassifier()) / seconds(SVC()) for _ in range(5))
    with capsys.disabled():
        print(f"\nthe default fit of 7,043 rows over one SVC's: {ratio:.2f}")
    assert ratio <= 3


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak memory from /proc")
def test_thirty_thousand_rows_against_one_svc(capsys):
    finished = run(sys.executable, "-c", LARGE_FIT, PYTHONPATH=os.fspath(ROOT / "engine"))
    ours, megabytes, theirs, _ = map(float, finished.stdout.split())
    with capsys.disabled():
        print(f"\n30,000 rows: {ours:.1f} s and {megabytes:.0f} MB, against {theirs:.1f} s")
    assert (ours < theirs, megabytes < 600) == (True, True)

"""Whole fits, from 400 points to 200,000, and predictions from a saved scene."""

from functools import partial
from statistics import median
from time import perf_counter

import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import linprog
from sklearn.svm import SVC

from kpm_engine import KPMClassifier
from kpm_engine.basis.kernels import Gaussian
from kpm_engine.data.sources.sources import Generated
from kpm_engine.machine.selection.staircase import best_dimension, staircase
from kpm_gui.launch import main
from tests.benchmarks.timing import by_turns, in_a_fresh_process, needs_linux

SIGMA = 0.7071
MAX_DIM = 50

LARGE_FITS = [
    ("KPMClassifier(select='slope')", "make_moons({}, noise=0.3, random_state=0)"),
    ("KPMClassifier()", "make_moons({}, noise=0.3, random_state=0)"),
    ("KPMClassifier()", "make_classification({}, 40, n_informative=10, random_state=0)"),
    ("KPMRegressor()", "make_friedman1({}, 10, noise=1.0, random_state=0)"),
]


def moons(size):
    return Generated(name="moons", noise=0.3, size=size).load()


def our_fit(data):
    return KPMClassifier(sigma=SIGMA, select="slope", max_dim=MAX_DIM).fit(data.x, data.labels).dim_


def svc_fit(data):
    return SVC(C=1, gamma=0.5 / SIGMA**2).fit(data.x, data.labels)


def textbook_fit(data):
    """`eigh`, then a fresh primal programme for each D."""
    n, signs = len(data.x), 2.0 * data.labels - 1
    vectors = np.linalg.eigh(Gaussian(SIGMA)(data.x, data.x) / n)[1][:, ::-1]
    risk = []
    for dimension in range(1, MAX_DIM + 1):
        rows = signs[:, None] * np.column_stack([np.ones(n), n**0.5 * vectors[:, :dimension]])
        solution = linprog(
            np.concatenate([np.zeros(dimension + 1), np.ones(n)]),
            A_ub=-sparse.hstack([sparse.csr_array(rows), sparse.eye_array(n)]),
            b_ub=-np.ones(n),
            bounds=[(None, None)] * (dimension + 1) + [(0, None)] * n,
        )
        risk.append(np.mean(1 - np.clip(rows @ solution.x[: dimension + 1], -1, 1)))
    return best_dimension(np.array(risk), 2 * staircase(np.array(risk)).longest_jump().slope)


def test_400_points_against_the_textbook_method(show):
    data = moons(400)
    assert our_fit(data) == textbook_fit(data)
    ours, theirs = by_turns(5, partial(our_fit, data), partial(textbook_fit, data))
    show(f"n = 400: {ours:.3f} s, textbook {theirs:.2f} s: {theirs / ours:.1f}×")
    assert 2 * ours <= theirs


def test_50_000_points_against_one_svc(show):
    data = moons(50_000)
    ours, theirs = by_turns(1, partial(our_fit, data), partial(svc_fit, data))
    show(f"n = 50,000: {ours:.1f} s, SVC {theirs:.1f} s: {theirs / ours:.1f}×")
    assert ours <= theirs


@needs_linux
@pytest.mark.parametrize(("model", "data"), LARGE_FITS)
def test_200_000_rows_against_20_000(show, model, data):
    setup = "import kpm_engine as kpm; from sklearn import datasets; x, y = datasets.{}"
    small, large = (
        in_a_fresh_process(setup.format(data.format(size)), f"kpm.{model}.fit(x, y)")
        for size in (20_000, 200_000)
    )
    show(model, data.format("n"), *(f"{t:.1f} s and {mb:.0f} MB;" for t, mb in (small, large)))
    assert large[0] <= 30 * small[0]
    assert large[1] < 1_000


def test_predicting_from_a_scene_against_its_fit(shared_data, tmp_path, show):
    def seconds(*arguments):
        start = perf_counter()
        assert main([*map(str, arguments)]) == 0
        return perf_counter() - start

    ratios = {}
    for name in ("classes/pima", "classes/splice", "numbers/concrete", "telco-churn"):
        table, scene, rows = (
            shared_data(f"tables/{name}.csv"),
            tmp_path / "s.kpm",
            tmp_path / "n.csv",
        )
        header, *lines = table.read_text("utf-8").splitlines()
        rows.write_text("\n".join([header, *(3 * lines)[:2_000]]), "utf-8")
        fit = seconds("fit", table, "--save", scene, "--jobs", 1)
        ratios[name] = median(seconds("predict", scene, rows) for _ in range(3)) / fit
    show("predicting 2,000 rows over fitting:", {n: round(r, 3) for n, r in ratios.items()})
    assert max(ratios.values()) < 1

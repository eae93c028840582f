"""The squared loss, from its solver to the command line, against plain linear algebra."""

import csv

import numpy as np
import pytest
from sklearn.kernel_ridge import KernelRidge as TheirRidge
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.utils.estimator_checks import parametrize_with_checks

from kpm_engine import KPMRegressor
from kpm_engine.basis.eigenfunctions import compute_basis
from kpm_engine.basis.kernels import Gaussian
from kpm_engine.data.schemes import Scheme
from kpm_engine.data.sources.sources import find_source
from kpm_engine.machine.settings import WAYS
from kpm_engine.machine.solvers.error_measure import SquaredError
from kpm_engine.machine.solvers.least_squares import SquaredPath
from kpm_engine.results.baselines import KernelRidge, scores_of
from kpm_gui.launch import main
from tests.support import warning_codes, write_amounts


def wave(n, seed=0, columns=2, noise=0.2):
    random = np.random.default_rng(seed)
    x = random.normal(size=(n, columns))
    return x, np.sin(2 * x[:, 0]) + noise * random.normal(size=n)


@parametrize_with_checks([KPMRegressor()])
def test_scikit_learn_accepts_it(estimator, check):
    check(estimator)


@pytest.mark.parametrize("seed", range(3))
def test_each_dimension_is_least_squares_on_the_leading_eigenvectors(seed):
    x, y = wave(60, seed)
    weights = np.random.default_rng(seed).uniform(0.5, 2, 60)
    roots = np.sqrt(weights / weights.mean())
    vectors = np.linalg.eigh(rbf_kernel(x, gamma=0.5))[1][:, ::-1]
    plain = KPMRegressor(sigma=1.0, dim=12, select="slope").fit(x, y)
    basis = compute_basis(Gaussian(1.0), x, 12)
    weighted = SquaredPath(basis, y, roots**2)
    for dimension in (1, 5, 12):
        design = np.column_stack([np.ones(60), vectors[:, :dimension]])
        coefficients, (residual,), *_ = np.linalg.lstsq(design, y)
        assert plain.risk_path_[dimension - 1] == pytest.approx(residual / 60)
        (residual,) = np.linalg.lstsq(design * roots[:, None], y * roots)[1]
        assert weighted.solution_at(dimension).clipped_risk == pytest.approx(residual / 60)
    np.testing.assert_allclose(plain.predict(x), design @ coefficients, atol=1e-7)


def test_the_overlay_is_scikit_learns_kernel_ridge():
    (x, y), new = wave(40), wave(5, 1)[0]
    ours = scores_of(
        [KernelRidge(Gaussian(0.8), x, SquaredError(y, np.ones(40)), Scheme()).fit(4.0)], new
    )
    theirs = TheirRidge(alpha=1 / 4, kernel="rbf", gamma=1 / 1.28).fit(x, y - y.mean())
    np.testing.assert_allclose(ours[:, 0], theirs.predict(new) + y.mean())


@pytest.mark.parametrize("rule", WAYS)
def test_every_rule_learns_and_ignores_the_targets_unit(rule):
    (x, y), (new, truth) = wave(90, columns=1), wave(200, 1, columns=1, noise=0)
    sigma = None if rule == "auto" else 0.5
    usual, tiny, huge = (
        KPMRegressor(select=rule, sigma=sigma, max_dim=20).fit(x, unit * (y + 7)).predict(new / 2)
        / unit
        for unit in (1, 1e-9, 1e9)
    )
    assert np.mean((usual - 7 - np.sin(new[:, 0])) ** 2) < 0.05 * truth.var()
    np.testing.assert_allclose([tiny, huge], [usual, usual], rtol=1e-4)


def test_skewed_and_useless_columns_do_little_harm():
    (x, y), (new, truth) = wave(250, columns=10), wave(500, 1, columns=10, noise=0)
    for points in (x, new):
        points[:, 0] = np.exp(1.5 * points[:, 0]) / 9
    model = KPMRegressor().fit(x, y)
    assert model.score(new, truth) > 0.9
    assert model.feature_importances_[0] > 0.9


def test_the_slope_measures_the_noise(command):
    result = command("fit", "smooth", "--size", 1500, "--noise", 0.4, "--select", "slope")
    assert (result["task"], result["train_error"]) == ("regression", None)
    assert np.sqrt(result["penalty"] / 2 * 1500) == pytest.approx(0.4, rel=0.25)
    assert result["test_rmse"] == pytest.approx(0.4, rel=0.05)


def test_the_generators_add_the_noise_that_they_state():
    for name in ("smooth", "jump", "chirp", "hills"):
        data = find_source(name).load()
        residuals = data.labels_test - data.function.values(data.x_test)
        assert residuals.std() == pytest.approx(data.function.noise, rel=0.05)


def test_a_table_from_its_fit_to_intervals_and_figures(command, tmp_path):
    table, scene = write_amounts(tmp_path / "t.csv", 300), tmp_path / "s.kpm"
    result = command("fit", table, "--save", scene)
    assert result["task"] == "regression"
    assert result["train_rmse"] < result["validation_rmse"] == pytest.approx(3, rel=0.2)
    new, out = write_amounts(tmp_path / "new.csv", 1000, seed=1), tmp_path / "out.csv"
    answer = command("predict", scene, new, "-o", out)
    rows = list(csv.DictReader(out.read_text("utf-8").splitlines()))
    price, value, lower, upper = (
        np.array([float(row[name]) for row in rows])
        for name in ("price", "prediction", "lower", "upper")
    )
    assert 0.86 < np.mean((lower <= price) & (price <= upper)) < 0.94
    assert answer["rmse"] == pytest.approx(np.sqrt(np.mean((price - value) ** 2)))
    for panel in ("boundary", "residuals", "risk", "ridge"):
        assert main(["figure", str(scene), "--panel", panel, "-o", str(tmp_path / "f.svg")]) == 0


@pytest.mark.parametrize(
    ("flags", "task", "classes"),
    [
        ([], "regression", None),
        (["--label", "rooms"], "classification", ["1", "2", "3"]),
        (["--label", "rooms", "--task", "regression"], "regression", None),
        (["--cut", 100], "classification", ["≤ 100", "> 100"]),
    ],
)
def test_the_labels_values_decide_the_task_unless_it_is_given(
    command, tmp_path, flags, task, classes
):
    table = write_amounts(tmp_path / "t.csv")
    result = command("fit", table, "--dim", 3, "--select", "slope", *flags)
    assert (result["task"], result["classes"] or None) == (task, classes)
    assert "label-guess" not in warning_codes(result)


@pytest.mark.parametrize(
    ("cell", "flags", "cause"),
    [
        ("5", ["--task", "regression"], "'price' is constant"),
        (None, ["--label", "town", "--task", "regression"], "holds words such as"),
        (None, ["--label", "price", "--task", "classification"], "too many to be classes"),
        (None, ["--class-weight", "balanced"], "only to classes"),
        (None, ["--norm-bound", 2], "only to classes"),
        (None, ["--classes", "a", "b"], "this target is a number"),
    ],
)
def test_bad_input_is_refused_by_its_cause(command, tmp_path, cell, flags, cause):
    table = write_amounts(tmp_path / "t.csv")
    header, *lines = table.read_text("utf-8").splitlines()
    lines = [line if cell is None else f"{line.rpartition(',')[0]},{cell}" for line in lines]
    table.write_text("\n".join([header, *lines]), "utf-8")
    assert cause in command("fit", table, *flags)


def test_a_word_among_the_targets_is_named_with_its_line(command, tmp_path):
    table = write_amounts(tmp_path / "t.csv")
    table.write_text(table.read_text("utf-8") + "1,2,north,ask\n", "utf-8")
    assert "Line 82, column 'price': the target 'ask' is not a number" in command("fit", table)

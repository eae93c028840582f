"""The learned metric, and the importances and probabilities of a fitted model."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.spatial.distance import cdist
from scipy.special import expit
from scipy.stats import multivariate_normal
from sklearn.datasets import load_iris
from sklearn.metrics import log_loss
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import cross_val_predict

from kpm_engine import KPMClassifier
from kpm_engine.basis.grid import Grid
from kpm_engine.basis.kernels import Gaussian, Polynomial, distances
from kpm_engine.basis.metric import HalfPlain, Metric
from kpm_engine.data.dataset import Dataset
from kpm_engine.data.schemes import ByGroup
from kpm_engine.data.task import Amounts, Classes
from kpm_engine.machine.calibration import Calibration
from kpm_engine.machine.left_out import left_out_scores
from kpm_engine.machine.settings import ModelSettings
from kpm_engine.machine.solvers import rows
from kpm_engine.machine.tuning import metric_learning, rough_kernel
from kpm_engine.machine.tuning.evidence import marginal_likelihood
from tests.support import fit_model

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(1_300, 30))
Y = X[:, 4] ** 2 + X[:, 11] - X[:, 27] > 0.8


@pytest.fixture(scope="module")
def model():
    return KPMClassifier().fit(X[:300], Y[:300])


def assert_gradient(evidence, size):
    point = np.random.default_rng(1).normal(size=size) / 2
    expected = approx_fprime(point, lambda place: evidence(place)[0], 1e-6)
    np.testing.assert_allclose(evidence(point)[1], expected, rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("most_mixed", [0, 3])
@pytest.mark.parametrize(("task", "outputs"), [(Classes, 3), (Amounts, 1)])
def test_the_smooth_kernels_gradient_is_that_of_finite_differences(
    task, outputs, most_mixed, monkeypatch
):
    monkeypatch.setattr(metric_learning, "MAX_MIXED_FEATURES", most_mixed)
    blocks = [(x[:, :3] / 2, np.sin(x[:, :outputs])) for x in (X[:20], X[20:35])]
    evidence = metric_learning.Evidence(blocks, 3, metric_learning.PRIORS[task])
    assert_gradient(evidence, 5 + most_mixed**2)


@pytest.mark.parametrize("outputs", [1, 3])
def test_so_is_the_rough_kernels(outputs):
    blocks = [
        (rough_kernel._differences(x[:, :4]), np.sin(x[:, :outputs])) for x in (X[:20], X[20:35])
    ]
    assert_gradient(partial(rough_kernel._evidence, blocks), 6)


def test_the_evidence_is_a_normal_density_at_its_best_scale():
    covariance, y = rbf_kernel(X[:20, :3]) + 0.3 * np.eye(20), X[:20, 3:4]
    scale = (y.T @ np.linalg.solve(covariance, y)).item() / 20
    expected = -multivariate_normal(cov=scale * covariance).logpdf(y[:, 0])
    constant = 10 * np.log(2 * np.pi * np.e / 20)
    assert marginal_likelihood(covariance, y, 0.3)[0] + constant == pytest.approx(expected)


@pytest.mark.parametrize("features", [2, 5])
def test_the_kernel_is_the_mean_of_the_plain_and_the_mapped_one(features):
    x, mixing = X[:30, :features], X[30 : 30 + features, :features]
    metric = Metric(np.arange(1.0, features + 1), mixing)
    mapped = x @ np.diag(metric.stretches) @ mixing
    expected = (rbf_kernel(x, gamma=1 / 18) + rbf_kernel(mapped, gamma=1 / 18)) / 2
    np.testing.assert_allclose(HalfPlain(Gaussian(3.0), metric)(x, x), expected)

    grid = Grid(x[0], np.eye(features)[:2], np.linspace(-1, 1, 7), np.linspace(0, 2, 5))
    for kernel in (HalfPlain(Gaussian(3.0), metric), HalfPlain(Polynomial(3.0, 2), metric)):
        direct = kernel(grid.points(slice(None)), x) @ x[:, :1]
        np.testing.assert_allclose(kernel.on_grid(grid, x)(x[:, :1]).ravel(), direct.ravel())


def test_distances_between_close_points_far_from_the_origin_are_exact():
    x = np.concatenate([X[:40], X[:40] + 1e-9 * X[40:80]]) + 1e4
    np.testing.assert_allclose(distances(x, x, "euclidean"), cdist(x, x), rtol=1e-10)


def test_irrelevant_columns_do_far_less_harm(model):
    plain = KPMClassifier(learn_metric=False).fit(X[:300], Y[:300])
    error, plain_error = (1 - one.score(X[300:], Y[300:]) for one in (model, plain))
    assert error < 0.6 * plain_error


def test_a_noise_column_in_large_units_does_not_hide_the_others():
    x, y = X[:, :6] * [1, 1, 1, 1, 1, 1_000], X[:, 0] + X[:, 1] > 0
    assert KPMClassifier().fit(x[:150], y[:150]).score(x[150:], y[150:]) > 0.93


@pytest.mark.parametrize(
    ("flags", "is_learnt"),
    [
        ("iris", True),
        ("iris --no-learn-metric", False),
        ("iris --sigma 1", False),
        ("iris --dim 3", False),
        ("iris --kernel linear", False),
        ("iris --dim 3 --learn-metric", True),
        ("moons --size 50", False),
    ],
)
def test_when_the_metric_is_learnt(command, flags, is_learnt):
    assert command("fit", *flags.split(), "--max-dim", 5)["learn_metric"] is is_learnt


def test_the_useful_columns_come_first(model):
    shares = model.feature_importances_
    assert (set(np.argsort(shares)[-3:]), shares.sum()) == ({4, 11, 27}, pytest.approx(1))
    assert shares.min() >= 0


def test_one_useful_column_is_found_among_very_many():
    x = np.random.default_rng(2).normal(size=(40, 600))
    x[:, 401] *= 20
    model = KPMClassifier(kernel="linear", dim=3).fit(x, x[:, 401] > 0)
    assert model.feature_importances_[401] > 0.9


def test_a_text_column_has_one_share(command, tmp_path):
    lines = (
        f"{x[0]:.3f},{'abcd'[k % 4]},{'no' if k % 4 else 'yes'}\n" for k, x in enumerate(X[:60])
    )
    (tmp_path / "t.csv").write_text("size,site,label\n" + "".join(lines))
    answer = command("fit", tmp_path / "t.csv", "--features", "size", "site", "--no-validation")
    assert answer["importances"] == pytest.approx({"size": 0, "site": 1}, abs=0.05)


@pytest.mark.parametrize("rule", ["auto", "slope"])
def test_probabilities_are_nearly_the_true_ones(rule):
    truth = expit(2 * X[:, 0])
    y = np.random.default_rng(3).random(len(X)) < truth
    model = KPMClassifier(select=rule).fit(X[:400, :2], y[:400])
    found = model.predict_proba(X[400:, :2])[:, 1]
    assert log_loss(y[400:], found) < log_loss(y[400:], truth[400:]) + 0.04


def test_a_model_that_has_memorised_coin_flips_is_not_confident():
    y = np.random.default_rng(4).random(200) < 0.5
    model = KPMClassifier(dim=120).fit(X[:200], y)
    assert model.score(X[:200], y) == 1
    assert np.abs(model.predict_proba(X[200:]) - 0.5).mean() < 0.1


@pytest.mark.parametrize("parameters", [{}, {"dim": 1}, {"class_weight": "balanced"}])
def test_the_predicted_class_is_the_most_probable(parameters):
    x, y = load_iris(return_X_y=True)
    model, new = KPMClassifier(**parameters).fit(x[:130], y[:130]), x + X[:150, :4]
    probabilities = model.predict_proba(new)
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    assert probabilities.argmax(axis=1).tolist() == model.predict(new).tolist()


def test_one_wild_score_does_not_flatten_the_probabilities():
    scores, labels = X[:300, :1].copy(), (X[:300, 0] + X[:300, 1] / 2 > 0).astype(int)
    usual = Calibration.fitted(scores, labels, np.ones(300), None)
    scores[labels.argmin()] = 1e4
    assert Calibration.fitted(scores, labels, np.ones(300), None).gain == pytest.approx(
        usual.gain, rel=0.1
    )


@pytest.mark.parametrize("scheme", [None, ByGroup.of(np.arange(100) // 20)])
def test_the_machines_left_out_scores_err_as_often_as_refits_do(scheme, monkeypatch):
    x, y = X[:100, :8], (X[:100, 0] + X[:100, 9] > 0).astype(int)
    data = replace(Dataset.of(x, y, Classes(("a", "b"))), given_scheme=scheme)
    result = fit_model(data, ModelSettings(sigma=3.0, dim=30))
    arguments = (data, result.problems[0], 30, result.training_scores)
    places, scores = left_out_scores(*arguments)
    refitted = cross_val_predict(KPMClassifier(sigma=3.0, dim=30), x, y)
    assert result.train_error() < 0.6 * np.mean(refitted != y)
    assert np.mean((scores > 0) != y[places]) == pytest.approx(np.mean(refitted != y), abs=0.07)
    monkeypatch.setattr(rows, "MAX_STORED_ENTRIES", 0)
    np.testing.assert_allclose(left_out_scores(*arguments)[1], scores, atol=1e-4)

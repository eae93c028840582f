"""The learned metric, and the importances and probabilities of a fitted model."""

import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.spatial.distance import cdist
from scipy.special import expit
from sklearn.datasets import load_iris
from sklearn.metrics import log_loss
from sklearn.metrics.pairwise import rbf_kernel

from kpm_engine import KPMClassifier
from kpm_engine.basis.grid import Grid
from kpm_engine.basis.kernels import Gaussian, Polynomial, distances
from kpm_engine.basis.metric import Metric, WithMetric
from kpm_engine.machine.tuning.metric_learning import Evidence

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(1_300, 30))
Y = X[:, 4] ** 2 + X[:, 11] - X[:, 27] > 0.8


@pytest.fixture(scope="module")
def model():
    return KPMClassifier().fit(X[:300], Y[:300])


@pytest.mark.parametrize("is_mixed", [False, True])
def test_the_gradient_is_that_of_finite_differences(is_mixed):
    labels = np.arange(40) % 3
    evidence = Evidence([(X[:20, :3], labels[:20]), (X[20:40, :3], labels[20:])], is_mixed)
    point = np.random.default_rng(1).normal(size=evidence.size) / 2
    expected = approx_fprime(point, lambda place: evidence(place)[0], 1e-6)
    np.testing.assert_allclose(evidence(point)[1], expected, atol=1e-3)


@pytest.mark.parametrize("features", [2, 5])
def test_the_kernel_is_the_mean_of_the_plain_and_the_mapped_one(features):
    x, mixing = X[:30, :features], X[30 : 30 + features, :features]
    metric = Metric(np.arange(1.0, features + 1), mixing)
    mapped = x @ np.diag(metric.stretches) @ mixing
    expected = (rbf_kernel(x, gamma=1 / 18) + rbf_kernel(mapped, gamma=1 / 18)) / 2
    np.testing.assert_allclose(WithMetric(Gaussian(3.0), metric)(x, x), expected)

    grid = Grid(x[0], np.eye(features)[:2], np.linspace(-1, 1, 7), np.linspace(0, 2, 5))
    for kernel in (WithMetric(Gaussian(3.0), metric), WithMetric(Polynomial(3.0, 2), metric)):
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
    rows = (
        f"{x[0]:.3f},{'abcd'[k % 4]},{'no' if k % 4 else 'yes'}\n" for k, x in enumerate(X[:60])
    )
    (tmp_path / "t.csv").write_text("size,site,label\n" + "".join(rows))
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

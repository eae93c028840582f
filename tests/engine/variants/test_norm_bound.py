import numpy as np
import pytest
from scipy.optimize import minimize
from sklearn.svm import SVC

from kpm_engine import KPMClassifier
from kpm_engine.data.sources.sources import Generated
from kpm_engine.machine.settings import ModelSettings
from kpm_engine.machine.variants.norm_bound import rkhs_norm
from kpm_engine.workspaces.explore.explorer import Explorer
from kpm_engine.workspaces.explore.measures.held_out import TEST_CURVES
from kpm_engine.workspaces.explore.settings import Settings, View
from kpm_engine.workspaces.explore.variants.norm_bound import BOUND_MAP
from tests.support import error_on_test_rows, fit_model, warning_codes

SOURCE = Generated(name="moons", noise=0.3, size=60)
DATA = SOURCE.load()
X, Y, NEW = DATA.x, DATA.labels, DATA.x_test[:500]


def svc_and_its_norm(cost, class_weight=None):
    svc = SVC(C=cost, gamma=0.5, tol=1e-9, class_weight=class_weight).fit(X, Y)
    alphas, support = svc.dual_coef_[0], svc.support_vectors_
    gram = np.exp(-((support[:, None] - support) ** 2).sum(axis=2) / 2)
    return svc, np.sqrt(alphas @ gram @ alphas)


@pytest.mark.parametrize(("cost", "weights"), [(1, None), (30, None), (3, {0: 1, 1: 3})])
def test_every_function_gives_the_svm(cost, weights):
    svc, norm = svc_and_its_norm(cost, weights)
    model = KPMClassifier(sigma=1.0, dim=60, norm_bound=norm, class_weight=weights).fit(X, Y)
    assert model.decision_function(NEW) == pytest.approx(svc.decision_function(NEW), abs=3e-3)


@pytest.mark.parametrize("dimension", [3, 12, 30])
def test_a_large_bound_gives_the_kpm(dimension):
    plain = KPMClassifier(sigma=1.0, dim=dimension).fit(X, Y)
    bounded = KPMClassifier(sigma=1.0, dim=dimension, norm_bound=1e9).fit(X, Y)
    assert bounded.decision_function(NEW) == pytest.approx(plain.decision_function(NEW))


def test_between_the_edges_the_exact_hinge_is_least():
    model = fit_model(DATA, ModelSettings(sigma=1.0, dim=5, norm_bound=2.0))
    step, signs = model.problems[0].path.solutions[4], 2.0 * Y - 1
    values, vectors = np.linalg.eigh(np.exp(-((X[:, None] - X) ** 2).sum(axis=2) / 2))
    rows = signs[:, None] * np.column_stack([np.ones(60), vectors[:, -5:] * values[-5:] ** 0.5])
    found = minimize(
        lambda z: z[6:].mean(),
        np.append(np.zeros(6), np.ones(60)),
        bounds=[(None, None)] * 6 + [(0, None)] * 60,
        constraints=[
            {"type": "ineq", "fun": lambda z: rows @ z[:6] + z[6:] - 1},
            {"type": "ineq", "fun": lambda z: 4 - z[1:6] @ z[1:6]},
        ],
        tol=1e-10,
    )
    assert step.hinge_risk == pytest.approx(found.fun, abs=1e-6)
    assert rkhs_norm(model.basis, step.coefficients) == pytest.approx(2.0)


def test_the_folds_keep_the_bound():
    """So tight a bound leaves every fold's classifier constant."""
    model = fit_model(DATA, ModelSettings(norm_bound=1e-3, max_dim=6))
    assert model.choices[0].criterion[0].min() > 0.3


def test_the_automatic_rule_gives_way_to_cross_validation_and_says_so(command):
    flags = ["fit", "moons", "--size", 60, "--norm-bound", 3, "--max-dim", 12]
    changed, asked = command(*flags), command(*flags, "--select", "cv-dim")
    assert warning_codes(changed) == ["rule-changed", *warning_codes(asked)]
    assert changed | {"warnings": []} == asked | {"warnings": []}
    assert "rule-changed" not in warning_codes(command(*flags, "--dim", 4))


def test_the_map_has_the_kpm_and_the_svm_as_edges():
    settings = Settings(source=SOURCE, view=View(study="bound"))
    snapshot = Explorer().compute(settings)
    found = snapshot.get(BOUND_MAP)
    assert found.reaches_svm
    assert found.errors[-1, :9] == pytest.approx(
        snapshot.get(TEST_CURVES).losses[found.dimensions[:9] - 1]
    )
    low, high = 1e-3, 1e3
    for _ in range(30):
        svc, norm = svc_and_its_norm(cost := np.sqrt(low * high))
        low, high = (cost, high) if norm < found.bounds[2] else (low, cost)
    expected = 1 - svc.score(DATA.x_test, DATA.labels_test)
    assert found.errors[2, -1] == pytest.approx(expected, abs=1e-3)
    for column in (-4, -1):
        plain = fit_model(
            DATA, ModelSettings(sigma=snapshot.model.sigma, dim=int(found.dimensions[column]))
        )
        assert found.errors[-1, column] == pytest.approx(error_on_test_rows(plain), abs=2e-3)

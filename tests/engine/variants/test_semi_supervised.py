import math

import numpy as np
import pytest
from msgspec.structs import replace

from kpm_engine import KPMClassifier
from kpm_engine.data.sources.sources import Generated, find_source
from kpm_engine.machine.settings import ModelSettings
from kpm_engine.machine.variants.semi_supervised import with_known_labels
from kpm_engine.workspaces.explore.variants.semi_supervised import FEW_LABELS
from tests.engine.variants.oracles import eigenfunctions, least_hinge
from tests.support import fit_model

DATA = with_known_labels(Generated(name="moons", noise=0.3, size=200).load(), 40)
X = np.concatenate([DATA.x, DATA.x_unlabelled])


def marked(first, second, mark, dtype=None):
    return np.array([*((first, second)[code] for code in DATA.labels), *[mark] * 160], dtype)


@pytest.mark.parametrize(("mode", "points"), [("alone", DATA.x_unlabelled), ("pooled", X)])
def test_the_programme_is_on_the_larger_samples_functions(mode, points):
    model = fit_model(DATA, ModelSettings(sigma=0.8, dim=5, semi_supervised=mode))
    expected = least_hinge(eigenfunctions(points, 0.8, 5, at=DATA.x), DATA.labels)
    assert model.problems[0].path.solutions[4].hinge_risk == pytest.approx(expected, abs=1e-7)


def test_unlabelled_points_help_on_moons_with_eight_labels():
    """Against the supervised machine at the best of several widths, in hindsight."""
    rivals = [ModelSettings(sigma=s, dim=8, known_labels=8) for s in (0.2, 0.4, 0.7, 1.0)]
    errors = []
    for seed in range(1, 7):
        data = replace(FEW_LABELS.source, seed=seed).load()
        fits = [fit_model(data, model).predictor for model in (FEW_LABELS.model, *rivals)]
        x, labels = data.x_test[:1_000], data.labels_test[:1_000]
        errors.append([np.mean(one.predict(x) != labels) for one in fits])
    semi, *supervised = np.mean(errors, axis=0)
    assert semi < 0.6 * min(supervised)


def test_unlabelled_points_help_the_average_too():
    def error(data, **options):
        model = ModelSettings(select="auto", sigma=0.3, known_labels=12, **options)
        return np.mean(fit_model(data, model).predictor.predict(data.x_test) != data.labels_test)

    draws = [replace(FEW_LABELS.source, seed=seed).load() for seed in range(1, 5)]
    errors = [(error(data, semi_supervised="pooled"), error(data)) for data in draws]
    semi, supervised = np.mean(errors, axis=0)
    assert semi < 0.8 * supervised


def test_hiding_labels_keeps_each_class_and_earlier_labels():
    data = find_source("iris").load()
    few, more = with_known_labels(data, 4), with_known_labels(data, 20)
    assert set(few.labels) == set(data.labels)
    assert set(map(tuple, few.x)) <= set(map(tuple, more.x))
    assert (len(more.x), len(more.x_unlabelled)) == (20, len(data.x) - 20)


def test_the_bound_on_tau_follows_the_theorem_and_holds():
    data = with_known_labels(Generated(name="moons", noise=0.3, size=900).load(), 600)
    result = fit_model(data, ModelSettings(sigma=2.0, dim=8, semi_supervised="alone"))
    basis, tau_bound = result.basis, result.spec.basis.tau_bound
    first = eigenfunctions(data.x_unlabelled, 2.0, 1, at=data.x)
    ceiling, slack = 1 / basis.eigenvalues[0], 2 * (1 + math.sqrt(math.log(20) / 2)) / 600**0.5
    expected = math.sqrt(ceiling / (np.mean(first**2) - slack * ceiling))
    assert tau_bound(basis, 1) == pytest.approx(expected)
    fresh = basis.evaluate(data.x_test, 1)
    assert np.abs(fresh).max() / np.sqrt(np.mean(fresh**2)) < expected
    assert tau_bound(basis, 8) == math.inf


@pytest.mark.parametrize(
    ("y", "options"),
    [
        (marked(-1, 1, 0), {"unlabelled": 0}),
        (marked(-1, 1, np.nan), {"unlabelled": np.nan}),
        (marked("a", "b", -1, object), {}),
        (marked("a", "b", -1), {}),
        (marked(0, 1, None), {"unlabelled": None}),
    ],
)
def test_every_way_to_mark_a_row_gives_the_same_fit(y, options):
    expected = KPMClassifier(semi_supervised="alone", dim=4).fit(X, marked(0, 1, -1))
    model = KPMClassifier(semi_supervised="alone", dim=4, **options).fit(X, y)
    assert model.decision_function(X) == pytest.approx(expected.decision_function(X))
    assert model.score(X, y) == expected.score(DATA.x, DATA.labels)


def test_minus_one_is_a_class_unless_semi_supervision_is_asked_for():
    assert KPMClassifier(dim=3).fit(X, marked(0, 1, -1)).classes_.tolist() == [-1, 0, 1]
    with pytest.raises(ValueError, match=r"only one class.*`unlabelled`"):
        KPMClassifier(semi_supervised="pooled").fit(DATA.x, 2 * DATA.labels - 1)
    with pytest.raises(ValueError, match="No row has a label"):
        KPMClassifier(semi_supervised="pooled").fit(X, np.full(200, -1))
    model = KPMClassifier(semi_supervised="pooled", dim=3).fit(DATA.x, DATA.labels)
    assert "no-unlabelled" in [warning["code"] for warning in model.warnings_]


def test_a_forgotten_mark_of_zero_is_pointed_out():
    with pytest.warns(UserWarning, match="pass unlabelled=0"):
        KPMClassifier(dim=3, semi_supervised="pooled").fit(X, marked(-1, 1, 0))


@pytest.mark.parametrize("mark", [None, np.nan])
def test_any_missing_value_can_be_the_mark(mark):
    y = marked("a", "b", None, object)
    model = KPMClassifier(dim=3, semi_supervised="alone", unlabelled=mark).fit(X, y)
    assert model.classes_.tolist() == ["a", "b"]
    with pytest.raises(ValueError, match="labels are missing"):
        KPMClassifier(semi_supervised="alone").fit(X, y)

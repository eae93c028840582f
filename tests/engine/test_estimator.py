import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer, load_iris, make_circles, make_moons
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from kpm_engine import KPMClassifier
from tests.support import warning_codes

X, Y = make_moons(200, noise=0.3, random_state=0)


@parametrize_with_checks([KPMClassifier(), KPMClassifier(kernel="laplacian")])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


def test_in_a_pipeline_and_a_grid_search():
    pipeline = make_pipeline(StandardScaler(), KPMClassifier(select="slope"))
    search = GridSearchCV(pipeline, {"kpmclassifier__sigma": [0.05, 5.0]}, cv=3)
    search.fit(*load_breast_cancer(return_X_y=True))
    assert search.best_params_ == {"kpmclassifier__sigma": 5.0}
    assert search.best_score_ > 0.95


def test_text_labels_and_one_class_against_the_rest():
    iris = load_iris()
    x, names = iris.data, iris.target_names[iris.target]
    model = KPMClassifier(select="cv-dim").fit(x, names)

    assert model.classes_.tolist() == ["setosa", "versicolor", "virginica"]
    assert len(model.dim_) == len(model.penalty_) == len(model.risk_path_) == 3
    for column, name in enumerate(model.classes_):
        alone = KPMClassifier(select="cv-dim").fit(x, names == name)
        assert alone.dim_ == model.dim_[column]
        np.testing.assert_allclose(
            model.decision_function(x)[:, column], alone.decision_function(x), atol=1e-6
        )
    assert cross_val_score(KPMClassifier(), x, names).mean() > 0.94


def test_dim_overrides_the_penalty_which_overrides_the_rule():
    assert KPMClassifier(select="slope", penalty=10).fit(X, Y).dim_ == 1
    model = KPMClassifier(select="slope", penalty=10, dim=7, max_dim=5).fit(X, Y)
    assert (model.dim_, len(model.risk_path_)) == (7, 7)
    assert np.isnan(model.penalty_)


@pytest.mark.parametrize("asked", [{"dim": 50}, {"max_dim": 10**9}, {}])
def test_a_dimension_beyond_the_rank_is_lowered_with_a_warning(asked):
    model = KPMClassifier(kernel="linear", select="slope", **asked).fit(X, Y)
    assert len(model.risk_path_) == 2
    assert model.dim_ <= 2
    assert warning_codes(model).count("rank") == 1


@pytest.mark.parametrize("kernel", ["gaussian", "laplacian"])
@pytest.mark.parametrize(
    ("sigma", "code"),
    [(1e-100, "small"), (1e-3, "small"), (1e3, "large"), (1e100, "large")],
)
def test_an_absurd_width_gives_a_result_and_a_warning(kernel, sigma, code):
    model = KPMClassifier(kernel=kernel, sigma=sigma).fit(X, Y)
    assert f"sigma-too-{code}" in warning_codes(model)
    assert np.isfinite(model.decision_function(X)).all()


@pytest.mark.parametrize(("sigma", "code"), [(1e-3, "sigma-too-small"), (1e6, "sigma-too-large")])
def test_the_polynomial_kernel_has_absurd_widths_too(sigma, code):
    assert code in warning_codes(KPMClassifier(kernel="polynomial", sigma=sigma).fit(X, Y))


def test_a_collapsed_rank_is_reported_even_if_no_dimension_was_asked_for():
    model = KPMClassifier(kernel="linear", select="slope").fit(X + 1e5, Y)
    (warning,) = [one for one in model.warnings_ if one["code"] == "rank"]
    assert "Standardise" in warning["message"]
    # The average centres its features first, so it loses nothing.
    near, far = (
        KPMClassifier(kernel="linear").fit(x, Y).decision_function(x) for x in (X, X + 1e5)
    )
    np.testing.assert_allclose(far, near, atol=1e-6)


def test_repeated_rows_are_each_others_neighbours():
    x, y = np.repeat([[0, 0], [1, 1]], 50, axis=0), np.repeat([0, 1], 50)
    assert warning_codes(KPMClassifier(dim=2).fit(x, y)) == []


def test_ordinary_data_give_no_warning():
    assert KPMClassifier().fit(X, Y).warnings_ == []


def test_a_repeated_eigenvalue_is_flagged():
    x, y = make_circles(100, factor=0.5)
    assert "repeated-eigenvalue" in warning_codes(KPMClassifier(sigma=1, dim=2).fit(x, y))
    assert "repeated-eigenvalue" not in warning_codes(KPMClassifier(sigma=1, dim=3).fit(x, y))


def test_class_weights_bring_back_a_lost_boundary():
    generator = np.random.default_rng(0)
    y = np.arange(300) < 30
    x = generator.normal(size=(300, 2)) + 0.8 * y[:, None]
    assert warning_codes(KPMClassifier(dim=2).fit(x, y)) == ["no-boundary"]

    balanced = KPMClassifier(dim=3, class_weight="balanced").fit(x, y)
    by_hand = KPMClassifier(dim=3, class_weight={True: 9, False: 1}).fit(x, y)
    assert balanced.predict(x)[y].mean() > 0.5
    np.testing.assert_allclose(balanced.risk_path_, by_hand.risk_path_)


def test_the_default_width_follows_the_scale_of_the_data():
    small, large = KPMClassifier().fit(X, Y), KPMClassifier().fit(1e6 * X + 1e7, Y)
    plain = KPMClassifier(sigma="scale").fit(X, Y)
    assert (small.sigma_**2, 2 * plain.sigma_**2) == pytest.approx([X.var(axis=0).sum()] * 2)
    np.testing.assert_allclose(small.risk_path_, large.risk_path_, atol=1e-6)


def test_changing_the_input_afterwards_does_not_change_the_model():
    x = X.copy()
    model = KPMClassifier(dim=5).fit(x, Y)
    before = model.decision_function(X)
    x[:] = 0
    np.testing.assert_array_equal(model.decision_function(X), before)


@pytest.mark.parametrize(
    ("x", "y", "cause"),
    [
        (X, np.zeros(200), "only one class"),
        (X[:3], [0, 1, 0], "Too few points"),
        (np.ones((10, 2)), [0, 1] * 5, "identical"),
        (np.where(X > 2, np.nan, X), Y, "NaN"),
        (np.where(X > 2, np.inf, X), Y, "infinity"),
        (X * 1e200, Y, "Rescale"),
        (np.zeros((2_000_002, 1)), np.arange(2_000_002) % 2, "limit for training is 2,000,000"),
    ],
)
def test_bad_data_are_refused_by_cause(x, y, cause):
    with pytest.raises(ValueError, match=cause):
        KPMClassifier().fit(x, y)


@pytest.mark.parametrize(
    "parameters",
    [
        {"sigma": 0},
        {"sigma": np.nan},
        {"sigma": "wide"},
        {"kernel": "sigmoid"},
        {"learn_metric": "yes"},
        {"select": "best"},
        {"dim": 0},
        {"dim": 2.5},
        {"max_dim": -1},
        {"penalty": -0.1},
        {"degree": 0},
        {"class_weight": "even"},
        {"class_weight": {0: 0, 1: 1}},
    ],
)
def test_bad_parameters_are_refused_by_name(parameters):
    with pytest.raises(ValueError, match=next(iter(parameters))):
        KPMClassifier(**parameters).fit(X, Y)


def test_a_notebooks_display_computes_nothing(monkeypatch):
    x, y = make_moons(60, noise=0.3, random_state=0)
    model = KPMClassifier().fit(x, y)
    for slow in ("estimators.base.importances", "machine.curves.build_basis"):
        monkeypatch.setattr(f"kpm_engine.{slow}", lambda *_: pytest.fail("it was computed"))
    assert "KPMClassifier" in model._repr_html_()
    assert {"dim_", "predict"} <= set(dir(model))

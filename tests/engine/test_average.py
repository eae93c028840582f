import pickle

import numpy as np
import pytest

from kpm_engine import KPMClassifier
from kpm_engine.data.sources.sources import Benchmark, Generated
from kpm_engine.machine.settings import ModelSettings
from tests.support import fit_model


@pytest.mark.parametrize("waves", [4, 8])
def test_the_weight_goes_to_members_that_predict_new_points(waves):
    generator = np.random.default_rng(0)
    x = generator.uniform(0, 1, (2300, 1))
    truth = np.sign(np.sin(2 * np.pi * waves * x[:, 0]))
    noisy = truth[:300] * np.where(generator.random(300) < 0.15, -1, 1)
    model = KPMClassifier(sigma=0.02).fit(x[:300], noisy)
    too_few, too_many = (KPMClassifier(sigma=0.02, dim=d).fit(x[:300], noisy) for d in (3, 60))
    vote, *others = (m.score(x[300:], truth[300:]) for m in (model, too_few, too_many))
    assert vote > max(0.9, *others)
    # Weight on members that underfit or overfit would pull the scores towards zero.
    assert np.mean(model.decision_function(x[300:]) * truth[300:]) > 0.68


def test_the_grid_ends_at_the_largest_dimension():
    assert [dimension_grid(largest) for largest in (1, 4, 22)] == [
        [1],
        [1, 2, 3, 4],
        [1, 2, 3, 5, 8, 12, 22],
    ]


def test_it_is_a_projection_and_reports_the_dimension_of_most_weight():
    data = Generated(name="moons", noise=0.3, size=200).load()
    model = fit_model(data, ModelSettings(max_dim=8))
    (choice,) = model.choices
    vote = choice.vote
    assert model.predictor.expansion.shape[1] <= 8
    assert choice.dimension == vote.dimensions[vote.weights.argmax()]
    assert (vote.weights.sum(), choice.penalty) == pytest.approx((1, 0.04 / 200))


def test_functions_that_change_nothing_get_no_weight():
    data = Generated(name="moons", noise=0.3).load()
    model = fit_model(data, ModelSettings(sigma=1.5))
    assert model.choices[0].dimension < 0.7 * model.basis.size


def test_it_reaches_far_on_nearly_separable_data(official_benchmarks):
    data = Benchmark(name="image").load()
    model = KPMClassifier(sigma=data.sigma).fit(data.x, data.labels)
    assert 1 - model.score(data.x_test, data.labels_test) < 0.04  # the heuristic has 0.098
    assert model.dim_ > 100


def test_the_risk_path_is_the_programmes_own_as_far_as_the_chosen_dimension():
    data = Generated(name="checkerboard", noise=0.05, size=300).load()
    model = pickle.loads(pickle.dumps(KPMClassifier(sigma=0.4).fit(data.x, data.labels)))
    plain = KPMClassifier(sigma=0.4, dim=model.dim_).fit(data.x, data.labels)
    assert model.dim_ > 50
    np.testing.assert_allclose(model.risk_path_, plain.risk_path_, atol=1e-5)


def test_a_largest_dimension_that_holds_it_back_is_reported():
    data = Generated(name="moons", noise=0.2).load()
    assert [n.code for n in fit_model(data, ModelSettings(sigma=0.5, max_dim=2)).diagnostics] == [
        "at-largest-dim"
    ]
    assert fit_model(data, ModelSettings(sigma=0.5, max_dim=50)).diagnostics == ()


@pytest.mark.parametrize("sigma", [1e3, 1e5, 1e9])
def test_a_nearly_constant_kernel_is_fitted_with_a_warning(sigma):
    data = Generated(name="moons", noise=0.2, size=60).load()
    assert fit_model(data, ModelSettings(sigma=sigma)).diagnostics[0].code == "sigma-too-large"


@pytest.mark.parametrize("unit", [1e-4, 1.0, 1e5])
def test_the_search_for_sigma_finds_fine_structure_in_any_unit(unit):
    generator = np.random.default_rng(0)
    x = generator.uniform(0, 1, (1300, 1))
    y = np.sin(40 * x[:, 0]) > 0
    models = [KPMClassifier(sigma=s).fit(unit * x[:300], y[:300]) for s in ("scale", "auto")]
    plain, searched = (model.score(unit * x[300:], y[300:]) for model in models)
    assert models[1].sigma_ < models[0].sigma_ / 3
    assert searched > max(0.93, plain + 0.1)

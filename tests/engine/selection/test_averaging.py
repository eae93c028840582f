import numpy as np
import pytest

from kpm_engine import KPMClassifier
from kpm_engine.data.sources import Benchmark, Generated
from kpm_engine.model.fitting import fit_model
from kpm_engine.model.settings import ModelSettings
from kpm_engine.selection.averaging import ladder, member_weights


def test_the_weights_follow_their_formula():
    mistakes, dimensions = np.array([[40.0, 30.0], [15.0, 20.0]]), np.array([4.0, 25.0])
    expected = np.array([[2], [5]]) * np.exp(-(mistakes + np.array([[0.16], [1.0]])) / 5)
    np.testing.assert_allclose(member_weights(mistakes, dimensions), expected / expected.sum())


def test_the_ladder_ends_at_the_largest_dimension():
    assert [ladder(largest) for largest in (1, 4, 22)] == [
        [1],
        [1, 2, 3, 4],
        [1, 2, 3, 5, 8, 12, 22],
    ]


def test_it_is_a_projection_and_reports_the_dimension_of_most_weight():
    data = Generated(name="moons", noise=0.3, size=200).load()
    model = fit_model(data, ModelSettings(max_dim=8))
    decision = model.decisions[0]
    vote = decision.choice.vote
    assert decision.classifier.dimension <= 8
    assert decision.dimension == vote.dimensions[vote.weights.argmax()]
    assert (vote.weights.sum(), decision.penalty) == pytest.approx((1, 0.04 / 200))


def test_functions_that_change_nothing_get_no_weight():
    data = Generated(name="moons", noise=0.3).load()
    model = fit_model(data, ModelSettings(sigma=1.5))
    assert model.decisions[0].dimension < 0.7 * model.basis.size


def test_it_reaches_far_on_nearly_separable_data(official_benchmarks):
    data = Benchmark(name="image").load()
    model = KPMClassifier(sigma=data.sigma).fit(data.x, data.labels)
    assert 1 - model.score(data.x_test, data.labels_test) < 0.04  # the heuristic has 0.098
    assert 100 < model.dim_ == len(model.risk_path_)
    assert model.risk_path_[-1] < model.risk_path_[19] / 2


@pytest.mark.parametrize("unit", [1e-4, 1.0, 1e5])
def test_the_search_for_sigma_finds_fine_structure_in_any_unit(unit):
    generator = np.random.default_rng(0)
    x = generator.uniform(0, 1, (1300, 1))
    y = np.sin(40 * x[:, 0]) > 0
    models = [KPMClassifier(sigma=s).fit(unit * x[:300], y[:300]) for s in ("scale", "auto")]
    plain, searched = (model.score(unit * x[300:], y[300:]) for model in models)
    assert models[1].sigma_ < models[0].sigma_ / 3
    assert searched > max(0.93, plain + 0.1)

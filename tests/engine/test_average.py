"""The average: its closed forms against plain refits, and what it makes of them."""

import pickle
from dataclasses import replace

import numpy as np
import pytest
from sklearn.decomposition import PCA
from sklearn.linear_model import Ridge
from sklearn.metrics.pairwise import rbf_kernel

from kpm_engine import KPMClassifier, KPMRegressor
from kpm_engine.basis import expansion
from kpm_engine.basis.kernels import Gaussian
from kpm_engine.data.dataset import Dataset
from kpm_engine.data.schemes import ByGroup, ForwardInTime
from kpm_engine.data.sources.sources import Benchmark, Generated
from kpm_engine.data.task import Amounts
from kpm_engine.machine.settings import ModelSettings
from kpm_engine.machine.solvers import ridge
from tests.support import fit_model, warning_codes

RANDOM = np.random.default_rng(0)
FEATURES = RANDOM.normal(size=(40, 6)) * np.arange(1, 7) + 100
TARGETS, WEIGHTS = RANDOM.normal(size=(40, 2)) + FEATURES[:, :2], RANDOM.uniform(0.3, 2, 40)
UNEVEN = RANDOM.integers(15, size=40)


def judges_under(scheme, weights):
    sample = replace(Dataset.of(FEATURES, TARGETS[:, 0], Amounts()), given_scheme=scheme)
    return sample, ridge.fit_ridges(FEATURES.__getitem__, TARGETS, weights, sample)[1]


@pytest.mark.parametrize(
    ("groups", "weights", "dimension"),
    [(np.arange(40), WEIGHTS, 6), (UNEVEN, WEIGHTS, 6), (UNEVEN, np.ones(40), 3)],
)
def test_leaving_out_a_row_or_a_group_is_refitting_without_it(
    groups, weights, dimension, monkeypatch
):
    monkeypatch.setattr(ridge, "BLOCK_ROWS", 16)
    monkeypatch.setattr(ridge, "MAX_JUDGED_ROWS", 30)
    _, (judge,) = judges_under(ByGroup.of(groups), weights)
    found, x = judge.scores(judge.ridge.gains(dimension)), PCA(dimension).fit_transform(FEATURES)
    total = weights @ ((FEATURES - np.average(FEATURES, 0, weights)) ** 2).sum(axis=1)
    assert 25 < len(judge.rows) <= 30
    for column in (10, 16):
        peer = Ridge(alpha=ridge.RIDGES[column] * total)
        for row, scores in zip(judge.rows, found[:, column], strict=True):
            kept = groups != groups[row]
            expected = peer.fit(x[kept], TARGETS[kept], weights[kept]).predict(x[[row]])
            np.testing.assert_allclose(scores, expected[0], rtol=1e-9)


@pytest.mark.parametrize("scheme", [ByGroup.of(UNEVEN), ForwardInTime.of(np.arange(40))])
def test_large_groups_and_later_rows_are_judged_on_the_folds(scheme, monkeypatch):
    monkeypatch.setattr(ridge, "MAX_GROUP_ROWS", 2)
    monkeypatch.setattr(ridge, "MAX_KEPT_ROWS", 2)
    sample, judges = judges_under(scheme, WEIGHTS)
    for judge, (kept, held) in zip(judges, sample.folds(0), strict=True):
        peer = Ridge(alpha=ridge.RIDGES[16] * judge.ridge.spreads.sum())
        expected = peer.fit(FEATURES[kept], TARGETS[kept], WEIGHTS[kept]).predict(
            FEATURES[judge.rows]
        )
        assert sorted(judge.rows) == np.flatnonzero(held).tolist()
        np.testing.assert_allclose(judge.scores(judge.ridge.gains(6))[:, 16], expected)


def test_the_features_inner_products_are_the_kernel(monkeypatch):
    monkeypatch.setattr(expansion, "PANEL", 7)
    values = expansion.landmark_features(Gaussian(5.0), FEATURES, 40)(FEATURES)
    np.testing.assert_allclose(values @ values.T, rbf_kernel(FEATURES, gamma=1 / 50), atol=1e-8)


def test_given_groups_it_is_not_sure_of_what_only_names_a_patient():
    random, groups = np.random.default_rng(1), np.arange(160) // 4
    x = random.normal(size=(40, 6))[groups] + 0.1 * random.normal(size=(160, 6))
    y, new = random.integers(2, size=40)[groups], random.normal(size=(300, 6))
    naive, told = (KPMClassifier().fit(x, y, groups=g) for g in (None, np.char.mod("p%d", groups)))
    assert told.predict_proba(new)[:, 0].std() < 0.1 < 0.2 < naive.predict_proba(new)[:, 0].std()
    for wrong, cause in ((groups[1:], "shape"), (0 * groups, "two groups")):
        with pytest.raises(ValueError, match=cause):
            KPMRegressor().fit(x, y, groups=wrong)


@pytest.mark.parametrize(
    ("parameters", "kernels"),
    [({}, ["smooth", "rough", "linear"]), ({"kernel": "gaussian"}, []), ({"sigma": 9.0}, [])],
)
def test_it_weighs_three_kernels_unless_one_is_given(parameters, kernels):
    model = KPMRegressor(**parameters).fit(FEATURES, TARGETS[:, 0])
    assert (model.method_, list(model.kernel_shares_)) == ("average", kernels)


def test_a_product_of_factors_is_fitted_by_its_logarithm():
    x = np.random.default_rng(2).normal(size=(400, 2))
    y = 1e5 * np.exp(x @ [1.5, -1])
    found = KPMRegressor().fit(x[:100], y[:100]).predict(x[100:])
    assert np.median(np.abs(found / y[100:] - 1)) < 0.01


@pytest.mark.parametrize("waves", [4, 8])
def test_the_weight_goes_to_members_that_predict_new_points(waves):
    generator = np.random.default_rng(0)
    x = generator.uniform(0, 1, (2300, 1))
    truth = np.sign(np.sin(2 * np.pi * waves * x[:, 0]))
    noisy = truth[:300] * np.where(generator.random(300) < 0.15, -1, 1)
    model = KPMClassifier(sigma=0.02).fit(x[:300], noisy)
    too_few, too_many = (KPMClassifier(sigma=0.02, dim=d).fit(x[:300], noisy) for d in (3, 60))
    average, *others = (m.score(x[300:], truth[300:]) for m in (model, too_few, too_many))
    assert average > max(0.9, *others)
    # A score is half the log odds, and 15% of the labels are flipped.
    margin = np.mean(model.decision_function(x[300:]) * truth[300:])
    assert margin == pytest.approx(np.log(0.85 / 0.15) / 2, rel=0.35)


def test_the_effective_dimension_counts_only_the_directions_that_are_used():
    x = np.random.default_rng(3).normal(size=(300, 20)) * np.repeat([5, 1], [3, 17])
    noise = np.random.default_rng(4).normal(size=300)
    few, every = (x[:, :3].sum(axis=1) + 5 * noise, x.sum(axis=1) + 0.01 * noise)
    small, large = (KPMRegressor(kernel="linear").fit(x, y).dim_ for y in (few, every))
    assert 3 <= small < 10 < large == 20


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
    held, free = (fit_model(data, ModelSettings(sigma=0.5, max_dim=most)) for most in (8, 50))
    assert (warning_codes(held), warning_codes(free)) == (["at-largest-dim"], [])
    assert held.dimensions[0] <= 8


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
    assert models[1].sigma_ <= models[0].sigma_ / 2
    assert searched > max(0.93, plain + 0.1)

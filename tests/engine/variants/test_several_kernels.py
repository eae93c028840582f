import numpy as np
import pytest
from msgspec.structs import replace
from sklearn.utils.estimator_checks import parametrize_with_checks

from kpm_engine import KPMClassifier
from kpm_engine.basis.grid import Grid
from kpm_engine.basis.kernels import Gaussian, Linear
from kpm_engine.data.sources.sources import Generated
from kpm_engine.machine.compilation import compile_settings
from kpm_engine.machine.fitting import fit
from kpm_engine.machine.selection.staircase import staircase
from kpm_engine.machine.settings import WAYS, ModelSettings
from kpm_engine.runtime.cache import Cache
from kpm_engine.workspaces.explore.variants.extra_kernels import TWO_SCALES
from tests.engine.variants.oracles import eigenfunctions, least_hinge
from tests.support import fit_model

DATA = Generated(name="checkerboard", noise=0.2, size=120).load()
X, Y = DATA.x, DATA.labels


def test_the_joined_span_takes_turns():
    model = fit_model(DATA, ModelSettings(sigma=1.5, extra_kernels=(0.3,), dim=7))
    functions = np.hstack([eigenfunctions(X, 1.5, 4, at=X), eigenfunctions(X, 0.3, 3, at=X)])
    assert model.problems[0].hinge_risk(7)[6] == pytest.approx(least_hinge(functions, Y), abs=1e-7)


def test_joined_functions_agree_on_the_sample_at_new_points_and_on_a_grid():
    settings = ModelSettings(extra_kernels=(0.3, "laplacian:2", "linear"), dim=12)
    basis = fit_model(DATA, settings).basis
    assert basis.evaluate(X, 12) == pytest.approx(basis.values[:, :12], abs=1e-8)
    grid = Grid(np.zeros(2), np.eye(2), np.linspace(-1, 1, 4), np.linspace(0, 1, 3))
    fields = basis.evaluate_on_grid(grid, slice(12)).reshape(12, -1).T
    assert fields == pytest.approx(basis.evaluate(grid.points(slice(None)), 12), abs=1e-8)


def test_collinear_functions_are_dropped():
    plain = KPMClassifier(sigma=0.6, dim=15).fit(X, Y)
    doubled = KPMClassifier(sigma=0.6, dim=15, extra_kernels=[0.6]).fit(X, Y)
    assert doubled.risk_path_ == pytest.approx(plain.risk_path_)


@pytest.mark.parametrize("options", [{"penalty": 0.004}, {"penalty": 0.05}, {"select": "slope"}])
def test_the_pair_is_least_under_one_penalty(options):
    widths = [2.0, 0.6, 0.15]
    curves = np.array([KPMClassifier(sigma=s, dim=20).fit(X, Y).risk_path_ for s in widths])
    penalty = options.get("penalty") or 2 * staircase(curves.min(axis=0)).longest_jump().slope
    row, column = np.unravel_index((curves + penalty * np.arange(1, 21)).argmin(), curves.shape)
    model = KPMClassifier(
        sigma=widths[0], extra_kernels=widths[1:], combine="choose", max_dim=20, **options
    ).fit(X, Y)
    assert (model.sigma_, model.dim_, model.penalty_) == (widths[row], column + 1, penalty)
    alone = KPMClassifier(sigma=model.sigma_, dim=model.dim_).fit(X, Y)
    assert model.decision_function(X) == pytest.approx(alone.decision_function(X))


def test_every_rule_passes_over_a_useless_kernel_of_lower_rank():
    cache = Cache()
    for rule in WAYS:
        settings = ModelSettings(
            kernel="linear", extra_kernels=("gaussian:0.7",), combine="choose", select=rule
        )
        result = fit(*compile_settings(replace(settings, max_dim=30), DATA), cache)
        assert result.kernel == Gaussian(0.7), rule


def test_two_scales_need_both_kernels():
    joined, errors = TWO_SCALES.model, []
    for seed in (1, 2):
        data = replace(TWO_SCALES.source, seed=seed).load()
        fits = [fit_model(data, model).predictor for model in (joined, *joined.for_each_kernel())]
        x, labels = data.x_test[:2_000], data.labels_test[:2_000]
        errors.append([np.mean(one.predict(x) != labels) for one in fits])
    both, *alone = np.mean(errors, axis=0)
    assert both < 0.5 * min(alone)


def test_a_winner_of_low_rank_is_no_reason_for_a_warning():
    data = Generated(name="moons", noise=0.3, size=100).load()
    settings = ModelSettings(select="slope", extra_kernels=("linear",), combine="choose")
    model = fit_model(data, replace(settings, max_dim=50))
    assert model.kernel == Linear()
    assert "rank" not in {diagnostic.code for diagnostic in model.diagnostics}


@parametrize_with_checks(
    [KPMClassifier(dim=5, extra_kernels=[0.5], combine=way) for way in ("join", "choose")]
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)

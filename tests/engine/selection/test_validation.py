"""The resampling rules, against plain loops over fresh fits."""

import numpy as np
import pytest
from sklearn.datasets import make_moons

from kpm_engine import KPMClassifier
from kpm_engine.machine.settings import WAYS
from tests.support import held_rows

X, Y = make_moons(90, noise=0.35, random_state=3)
SIGNS = 2.0 * Y - 1
DIMENSIONS = np.arange(1, 11)
PENALTIES = np.linspace(0, 0.5, 5001)


def fresh_path(kept):
    """Scores on every row, and the clipped and plain hinge risks on those kept."""
    fits = [KPMClassifier(sigma=0.6, dim=int(d)).fit(X[kept], Y[kept]) for d in DIMENSIONS]
    scores = np.array([fit.decision_function(X) for fit in fits])
    losses = np.maximum(1 - SIGNS * scores, 0)[:, kept]
    return scores, np.minimum(losses, 2).mean(axis=1), losses.mean(axis=1)


def fresh_trials(folds):
    for held in folds:
        scores, clipped, hinge = fresh_path(~held)
        yield ((scores >= 0) != Y)[:, held].sum(axis=1), clipped, hinge


def fit(rule):
    return KPMClassifier(sigma=0.6, max_dim=10, select=rule, random_state=5).fit(X, Y)


@pytest.mark.parametrize(("rule", "folds", "used"), [("cv-dim", 5, 5), ("holdout", 2, 1)])
def test_the_dimension_of_fewest_mistakes(rule, folds, used):
    mistakes = sum(trial[0] for trial in fresh_trials(held_rows(SIGNS, folds, 5)[:used]))
    model = fit(rule)
    assert model.dim_ == mistakes.argmin() + 1
    assert np.isnan(model.penalty_)


@pytest.mark.parametrize(("rule", "power"), [("cv-penalty", 1), ("cv-squared", 2)])
def test_the_first_penalty_of_fewest_mistakes(rule, power):
    def selected(risks, penalties):
        criterion = risks[power - 1] + np.outer(penalties, DIMENSIONS**power)
        return criterion.round(9).argmin(axis=1)

    trials = fresh_trials(held_rows(SIGNS, 5, 5))
    best = PENALTIES[sum(wrong[selected(risks, PENALTIES)] for wrong, *risks in trials).argmin()]
    model = fit(rule)
    assert model.penalty_ == pytest.approx(best)
    assert model.dim_ == selected(fresh_path(np.ones(90, bool))[1:], [best])[0] + 1


@pytest.mark.parametrize("seed", [None, 0, 1])
@pytest.mark.parametrize("rare", [1, 2, 7, 50])
def test_folds_of_sorted_rows_keep_both_classes_in_training(seed, rare):
    signs = np.repeat([-1.0, 1.0], [100 - rare, rare])
    folds = held_rows(signs, 5, seed)
    assert all(set(signs[~held]) == {-1, 1} for held in folds)
    assert np.sum(folds, axis=0).tolist() == [1] * 99 + [rare > 1]
    assert np.ptp([np.count_nonzero(signs[held] > 0) for held in folds]) <= 1


def test_shuffled_rows_get_consecutive_folds_and_the_second_half_is_held_out():
    assert np.flatnonzero(held_rows(SIGNS, 2, None)[0]).tolist() == list(range(45, 90))


@pytest.mark.parametrize("rule", WAYS)
def test_every_rule_learns_from_rows_sorted_by_class(rule):
    order = np.lexsort((X[:, 0], Y))
    model = KPMClassifier(sigma=0.6, select=rule, max_dim=15).fit(X[order], Y[order])
    assert model.score(*make_moons(1000, noise=0.35, random_state=9)) > 0.75


@pytest.mark.parametrize("rule", ["cv-dim", "cv-penalty", "cv-squared", "holdout"])
@pytest.mark.parametrize("rare", [1, 3])
def test_a_rare_class_is_fitted_with_a_warning(rule, rare):
    rows = np.concatenate([np.flatnonzero(Y == 0), np.flatnonzero(Y == 1)[:rare]])
    model = KPMClassifier(select=rule, max_dim=8).fit(X[rows], Y[rows])
    assert "rare-class" in [warning["code"] for warning in model.warnings_]


def test_a_choice_at_the_end_of_the_curve_is_doubted():
    model = KPMClassifier(sigma=0.6, select="cv-dim", max_dim=1).fit(X, Y)
    assert [warning["code"] for warning in model.warnings_] == ["at-largest-dim"]


def test_a_stretch_beyond_the_curve_is_cut_with_a_warning():
    model = KPMClassifier(sigma=0.6, max_dim=20, stretch=(8, 80)).fit(X, Y)
    assert model.warnings_[0]["code"] == "stretch-cut"


def test_a_stretch_charges_twice_its_fitted_slope():
    model = KPMClassifier(sigma=0.6, select="slope", max_dim=25, stretch=(8, 20)).fit(X, Y)
    slope = -np.polyfit(np.arange(8, 21), model.risk_path_[7:20], 1)[0]
    assert model.penalty_ == pytest.approx(2 * slope)
    assert model.dim_ == np.argmin(model.risk_path_ + 2 * slope * np.arange(1, 26)) + 1

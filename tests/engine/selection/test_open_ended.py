"""With no largest D set, the curve grows, and validation stands in for a missing slope."""

import numpy as np
import pytest

from kpm_engine import KPMClassifier
from tests.support import warning_codes


def by_the_thesis(risk):
    """Choose D by brute force: twice the penalty at which the chosen D falls furthest."""
    penalties, dimensions = np.geomspace(1e-6, 1, 20_000), np.arange(1, len(risk) + 1)
    chosen = (risk + np.outer(penalties, dimensions)).argmin(axis=1)
    return (risk + 2 * penalties[np.diff(chosen).argmin()] * dimensions).argmin() + 1


def test_the_curve_runs_on_while_it_is_still_learning(command):
    flags = ["fit", "spirals", "--size", 1_000, "--sigma", 0.15, "--select", "slope"]
    grown, cut = command(*flags), command(*flags, "--max-dim", 50)
    assert (len(cut["risk"]), warning_codes(cut)) == (50, ["steep-slope"])
    assert (len(grown["risk"]), warning_codes(grown)) == (100, [])
    assert grown["risk"][:50] == pytest.approx(cut["risk"], abs=1e-6)
    assert [one["dimension"] for one in (grown, cut)] == [
        by_the_thesis(one["risk"]) for one in (grown, cut)
    ]
    assert grown["test_error"] < 0.1


def test_a_curve_that_has_run_straight_is_left_as_the_thesis_has_it(command):
    flags = ["fit", "spirals", "--sigma", 0.5, "--select", "slope"]
    free = command(*flags)
    assert free == command(*flags, "--max-dim", 50)
    assert (len(free["risk"]), free["dimension"]) == (50, by_the_thesis(free["risk"]))


@pytest.mark.parametrize("rule", ["slope", "regression"])
def test_validation_chooses_on_clean_data_unless_a_largest_d_is_set(command, rule):
    flags = ["fit", "moons", "--noise", 0.1, "--select"]
    free, cut = command(*flags, rule), command(*flags, rule, "--max-dim", 50)
    assert warning_codes(free) == ["no-slope"]
    assert free["dimension"] == command(*flags, "cv-dim")["dimension"]
    assert (free["penalty"], free["test_error"] < 0.02) == (None, True)
    assert cut["penalty"] is not None
    assert "no-slope" not in warning_codes(cut)


def test_validation_finds_a_rare_class_that_the_slope_takes_for_noise():
    y = np.arange(2_400) % 16 == 0
    x = np.random.default_rng(0).normal(size=(2_400, 2)) * np.where(y, 0.4, 1)[:, None]
    x[y] += 1
    free, cut = (
        KPMClassifier(sigma=0.5, select="slope", max_dim=largest).fit(x[:400], y[:400])
        for largest in (None, 50)
    )
    assert (cut.dim_, cut.predict(x).any()) == (1, False)
    assert "no-slope" in warning_codes(free)
    assert free.predict(x[400:])[y[400:]].mean() > 0.4


@pytest.mark.parametrize("name", ["thyroid", "splice"])
def test_a_benchmark_keeps_the_rule_of_the_thesis(official_benchmarks, command, name):
    result = command("fit", name, "--select", "slope")
    assert (len(result["risk"]), warning_codes(result)) == (50, ["steep-slope"])
    assert result["penalty"] is not None
    assert result["dimension"] == by_the_thesis(result["risk"])


@pytest.mark.parametrize("rule", ["cv-dim", "cv-penalty"])
def test_validation_raises_its_own_largest_d(rule):
    x = np.random.default_rng(0).uniform(0, 1, (1_500, 1))
    y = np.sin(56 * np.pi * x[:, 0]) > 0  # 55 changes of sign need more than 50 functions
    free, cut = (
        KPMClassifier(sigma=0.015, select=rule, max_dim=largest).fit(x[:350], y[:350])
        for largest in (None, 50)
    )
    assert "at-largest-dim" in warning_codes(cut)
    assert (free.dim_ > 50, "at-largest-dim" in warning_codes(free)) == (True, False)
    assert free.score(x[350:], y[350:]) > cut.score(x[350:], y[350:])


def test_an_ill_conditioned_curve_ends_early_unless_a_largest_d_is_set():
    random = np.random.default_rng(0)
    x = random.lognormal(0, 1.5, (1_000, 3))
    y = np.log(x).sum(axis=1) + random.normal(size=1_000) > 0
    x = (x - x.mean(axis=0)) / x.std(axis=0)
    free, cut = (KPMClassifier(select="slope", max_dim=last).fit(x, y) for last in (None, 50))
    assert 20 <= len(free.risk_path_) < len(cut.risk_path_) == 50
    assert free.risk_path_ == pytest.approx(cut.risk_path_[: len(free.risk_path_)], abs=1e-6)
    assert free.score(x, y) > 0.8

"""Choosing D and σ in Explore."""

import numpy as np
import pytest
from PySide6.QtTest import QTest

from kpm_engine.data.sources.sources import Benchmark, Generated
from kpm_engine.machine.selection.rules import RULES
from kpm_engine.machine.settings import ModelSettings
from kpm_engine.plotting.marks import Text
from kpm_engine.workspaces.explore.measures.held_out import TEST_CURVES
from kpm_engine.workspaces.explore.settings import Settings
from kpm_engine.workspaces.explore.snapshot import DECISION
from kpm_engine.workspaces.explore.tabs.every_rule import VERDICTS_BY_RULE
from kpm_engine.workspaces.labs.oracle.panels import SVM
from kpm_gui.widgets.card import Card
from tests.gui.finding import find, visible
from tests.gui.user import BOUNDARY, LEFT, RISK, STAIRCASE, ZOOM, User


@pytest.fixture
def user(qtbot):
    source = Generated(name="moons", noise=0.35, size=150)
    with User(
        qtbot, Settings(source=source, model=ModelSettings(select="slope", max_dim=25))
    ) as user:
        yield user


def titles(user):
    return [card.title for card in visible(user.window, Card)]


def test_dragging_the_stretch_moves_the_slope_the_penalty_and_the_choice(user):
    user.drag_grip(RISK, "high", 24)
    snapshot = user.drag_grip(RISK, "low", 2)
    penalty = -2 * np.polyfit(np.arange(2, 25), snapshot.risk[1:24], 1)[0]
    penalised = snapshot.risk + penalty * np.arange(1, 26)

    assert snapshot.settings.model.stretch == (2, 24)
    assert snapshot.dimension == penalised.argmin() + 1
    np.testing.assert_allclose(user.plot(RISK).marks["penalised"].y, penalised)
    assert float(user.reads("Penalty λ")) == pytest.approx(penalty, rel=0.01)
    assert user.type("slope from", "99").settings.model.stretch == (24, 25)
    assert user.click(user.offers[0]).get(DECISION).follows_rule


def test_the_largest_dimension_is_dragged_both_ways(user):
    assert len(user.drag_grip(RISK, "largest", 15).risk) == 15
    assert len(user.drag_grip(RISK, "largest", 17).risk) == 17


def test_under_the_automatic_rule_one_largest_dimension_is_shown_and_d_leaves_it_alone(user):
    user.click("Reset: Largest D")
    snapshot = user.pick("Rule", RULES["auto"].title)
    largest = snapshot.get(DECISION).choice.vote.dimensions[-1]
    assert len(snapshot.risk) == len(snapshot.get(TEST_CURVES).errors) == largest > 50
    assert user.type("Dimension D", "55").settings.model.max_dim is None
    assert int(user.reads("Largest D")) == largest


def test_each_rule_can_be_picked(user):
    for name, rule in RULES.items():
        snapshot = user.pick("Rule", rule.title)
        assert snapshot.settings.model.select == name
        assert f"D = {snapshot.dimension}" in user.verdict
    assert (user.sees("Weights along D"), user.sees(STAIRCASE)) == (True, False)
    assert len(snapshot.risk) == snapshot.last_dimension
    assert sum(user.plot("Weights along D").marks["weights"].heights) == pytest.approx(100)


def test_a_class_can_guess_before_the_test_error_is_revealed(user):
    def words():
        plots = [user.plot(BOUNDARY), user.plot("Every rule's choice")]
        texts = [m.text for p in plots for m in p.marks.values() if isinstance(m, Text)]
        return " ".join([*texts, plots[0].note, *user.plot(RISK).marks])

    user.open_study("rules")
    user.click("Test error")
    assert "test" not in words()
    curves = user.click("Test risk").get(TEST_CURVES)
    assert (curves.risks[:, 0] >= curves.errors).all()
    assert "test risk" in words()


def test_a_click_on_a_lane_uses_that_rule(user):
    verdicts = user.open_study("rules").get(VERDICTS_BY_RULE)
    assert len(user.plot(RISK).marks["rules"].x) == len(RULES)
    snapshot = user.click_plot("Every rule's choice", 5, list(RULES).index("holdout"))
    assert snapshot.settings.model.select == "holdout"
    assert snapshot.dimension == verdicts["holdout"].dimension


def test_firmness_has_two_views_and_one_can_fill_the_window(user):
    user.open_study("firmness")
    assert sum(user.plot("D over resamples").marks["counts"].heights) == 30
    user.click(find(user.card("D by largest D"), ZOOM))
    assert titles(user) == ["D by largest D"]
    assert user.drag_plot("D by largest D", 30, 40).settings.model.max_dim == 40
    user.open_study("penalty")
    assert set(titles(user)) == {BOUNDARY, RISK, STAIRCASE, "Eigenvalues", "Eigenfunctions"}


def test_a_click_on_the_map_sets_sigma_and_the_dimension(user):
    user.open_study("width")
    snapshot = user.click_plot("Penalised risk", 12, 0.5)
    assert (snapshot.dimension, snapshot.fit.spec.sigma) == (12, pytest.approx(0.5, rel=0.06))
    snapshot = user.click("Choose σ for me")
    assert snapshot.settings.model.sigma == "auto"
    assert float(user.reads("Width σ")) == pytest.approx(snapshot.fit.spec.sigma, rel=1e-3)


def test_the_svm_follows_its_slider(user):
    validated = user.open_study("svm").get(SVM)
    cost = user.number("C")
    user.hold(cost.slider, 0.02)
    assert user.release(cost.slider).get(SVM).score.cost < 0.15
    assert user.click("Reset: C").get(SVM).score == validated.score
    assert user.open_study("penalty").get(SVM) is None


def test_a_slow_rule_shows_progress_yields_to_the_hand_and_can_be_cancelled(user):
    user.type("Points", "3000")
    user.window.document.choose(select="cv-penalty")
    user.wait_for(lambda: "Cross-validating" in user.verdict)
    user.window.document.choose(dim=3)
    user.wait_for(lambda: user.verdict.startswith("D = 3") and user.sees("Cancel"))
    assert user.session.snapshot.get(DECISION).rule_choice is None
    QTest.mouseClick(user.find("Cancel"), LEFT)
    model = user.settle().settings.model
    assert (model.select, model.dim, user.sees("Cancel")) == ("slope", 3, False)


def test_a_doubt_offers_its_remedies(qtbot, official_benchmarks):
    model = ModelSettings(select="slope", max_dim=12)
    with User(qtbot, Settings(source=Benchmark(name="splice"), model=model)) as user:
        assert user.offers == ["Raise the largest D to 36", "Use the automatic rule"]
        assert len(user.click(user.offers[0]).risk) == 36

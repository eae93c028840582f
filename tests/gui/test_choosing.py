"""Choosing D and σ in Explore."""

import numpy as np
import pytest
from PySide6.QtTest import QTest

from kpm_engine.datasets.sources import Benchmark, Generated
from kpm_engine.plotting.marks import Text
from kpm_engine.selection.rules import RULES
from kpm_engine.settings import ModelSettings
from kpm_engine.workspaces.explore.settings import Settings
from tests.gui.user import LEFT, User


@pytest.fixture
def user(qtbot):
    source = Generated(name="moons", noise=0.35, size=150)
    with User(
        qtbot, Settings(source=source, model=ModelSettings(select="slope", max_dim=25))
    ) as user:
        yield user


def test_dragging_the_stretch_moves_the_slope_the_penalty_and_the_choice(user):
    risk = user.explore.risk
    user.drag_grip(risk.view, "high", 24)
    snapshot = user.drag_grip(risk.view, "low", 2)
    penalty = -2 * np.polyfit(np.arange(2, 25), snapshot.risk[1:24], 1)[0]
    penalised = snapshot.risk + penalty * np.arange(1, 26)

    assert snapshot.settings.model.stretch == (2, 24)
    assert snapshot.dimension == penalised.argmin() + 1
    np.testing.assert_allclose(risk.view.plot.marks["penalised"].y, penalised)
    assert float(user.sidebar.dimension.penalty.field.text()) == pytest.approx(penalty, rel=0.01)
    assert user.type(risk.ends["low"], "99").settings.model.stretch == (24, 25)
    assert user.click(user.status.buttons[0]).decision.follows_rule


def test_the_largest_dimension_is_dragged_both_ways(user):
    view = user.explore.risk.view
    assert len(user.drag_grip(view, "largest", 15).risk) == 15
    assert len(user.drag_grip(view, "largest", 17).risk) == 17


def test_under_the_automatic_rule_one_largest_dimension_is_shown_and_d_leaves_it_alone(user):
    controls = user.sidebar.dimension
    user.click(controls.largest.reset_button)
    snapshot = user.pick(controls.rule, RULES["auto"].title)
    largest = snapshot.decision.choice.vote.dimensions[-1]
    assert len(snapshot.risk) == len(snapshot.held_out.errors) == largest > 50
    assert user.type(controls.dimension, "55").settings.model.max_dim is None
    assert int(controls.largest.field.text()) == largest


def test_each_rule_can_be_picked(user):
    for name, rule in RULES.items():
        snapshot = user.pick(user.sidebar.dimension.rule, rule.title)
        assert snapshot.settings.model.select == name
        assert f"D = {snapshot.dimension}" in user.verdict
    studies = user.explore.studies
    assert (studies.weights.isVisible(), studies.staircase.isVisible()) == (True, False)
    assert len(snapshot.risk) == snapshot.last_dimension
    assert sum(studies.weights.view.plot.marks["weights"].heights) == pytest.approx(100)


def test_a_class_can_guess_before_the_test_error_is_revealed(user):
    def words():
        plots = [user.explore.boundary.view.plot, user.explore.studies.rules.view.plot]
        texts = [m.text for p in plots for m in p.marks.values() if isinstance(m, Text)]
        return " ".join([*texts, plots[0].note, *user.explore.risk.view.plot.marks])

    user.open_study("rules")
    user.click(user.sidebar.layers.boxes["test_error"])
    assert "test" not in words()
    snapshot = user.click(user.sidebar.layers.boxes["test_risk"])
    assert (snapshot.held_out.risks >= snapshot.held_out.errors).all()
    assert "test risk" in words()


def test_a_click_on_a_lane_uses_that_rule(user):
    verdicts = user.open_study("rules").finding.verdicts
    assert len(user.explore.risk.view.plot.marks["rules"].x) == len(RULES)
    snapshot = user.click_plot(user.explore.studies.rules.view, 5, list(RULES).index("holdout"))
    assert snapshot.settings.model.select == "holdout"
    assert snapshot.dimension == verdicts["holdout"].dimension


def test_firmness_has_two_views_and_one_can_fill_the_window(user):
    user.open_study("firmness")
    studies = user.explore.studies
    assert sum(studies.by_resample.view.plot.marks["counts"].heights) == 30
    user.click(studies.by_largest.zoom_button)
    assert [panel for panel in studies.panels if panel.isVisible()] == [studies.by_largest]
    assert user.drag_plot(studies.by_largest.view, 30, 40).settings.model.max_dim == 40
    user.open_study("penalty")
    shown = [panel for panel in studies.panels if panel.isVisible()]
    assert shown == [studies.staircase, studies.eigenvalues]
    assert user.explore.boundary.isVisible()


def test_a_click_on_the_map_sets_sigma_and_the_dimension(user):
    user.open_study("width")
    studies = user.explore.studies
    snapshot = user.click_plot(studies.widths.view, 12, 0.5)
    assert (snapshot.dimension, snapshot.sigma) == (12, pytest.approx(0.5, rel=0.06))
    snapshot = user.click(studies.search)
    assert snapshot.settings.model.sigma == "auto"
    assert float(user.sidebar.kernel.sigma.field.text()) == pytest.approx(snapshot.sigma, rel=1e-3)


def test_the_svm_follows_its_slider(user):
    validated = user.open_study("svm").rival
    cost = user.explore.studies.cost
    user.hold(cost.slider, 0.02)
    assert user.release(cost.slider).rival.score.cost < 0.15
    assert user.click(cost.reset_button).rival.score == validated.score
    assert user.open_study("penalty").rival is None


def test_a_slow_rule_shows_progress_yields_to_the_hand_and_can_be_cancelled(user):
    user.type(user.sidebar.data.points, "3000")
    user.window.document.choose(select="cv-penalty")
    user.wait_for(lambda: "Cross-validating" in user.verdict)
    user.window.document.choose(dim=3)
    user.wait_for(
        lambda: user.verdict.startswith("D = 3") and user.status.cancel_button.isVisible()
    )
    assert user.session.snapshot.decision.rule_choice is None
    QTest.mouseClick(user.status.cancel_button, LEFT)
    model = user.settle().settings.model
    assert (model.select, model.dim, user.status.cancel_button.isVisible()) == ("slope", 3, False)


def test_a_doubt_offers_its_remedies(qtbot, official_benchmarks):
    model = ModelSettings(select="slope", max_dim=12)
    with User(qtbot, Settings(source=Benchmark(name="splice"), model=model)) as user:
        texts = [button.text() for button in user.status.buttons]
        assert texts == ["Raise the largest D to 36", "Use the automatic rule"]
        assert len(user.click(user.status.buttons[0]).risk) == 36

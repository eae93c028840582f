"""Choosing D and σ in Explore."""

import numpy as np
import pytest
from PySide6.QtTest import QTest

from kpm_engine.data.sources.sources import Benchmark, Generated
from kpm_engine.machine.settings import WAYS, ModelSettings
from kpm_engine.plotting.marks import Text
from kpm_engine.workspaces.explore.measures.held_out import TEST
from kpm_engine.workspaces.explore.settings import Settings
from kpm_engine.workspaces.explore.snapshot import DECISION
from kpm_engine.workspaces.explore.tabs.baseline import BASELINE
from kpm_engine.workspaces.explore.tabs.every_rule import VERDICTS_BY_RULE
from kpm_gui.widgets.card import Card
from tests.gui.finding import visible
from tests.gui.user import BOUNDARY, IN_RISK, LEFT, MORE, RISK, STAIRCASE, User


@pytest.fixture
def user(qtbot):
    source = Generated(name="moons", noise=0.35, size=150)
    with User(
        qtbot, Settings(source=source, model=ModelSettings(select="slope", max_dim=25))
    ) as user:
        yield user


def titles(user):
    return [card.panel.title for card in visible(user.window, Card)]


def slope_words(user):
    marks = user.plot(RISK).marks
    return [mark.text for name, mark in marks.items() if name.startswith("slope text")]


def test_dragging_the_stretch_moves_the_slope_the_penalty_and_the_choice(user):
    user.drag_grip(RISK, "high", 24)
    snapshot = user.drag_grip(RISK, "low", 2)
    slope = -np.polyfit(np.arange(2, 25), snapshot.risk[1:24], 1)[0]
    penalised = snapshot.risk + 2 * slope * np.arange(1, 26)

    assert snapshot.settings.model.stretch == (2, 24)
    assert snapshot.dimension == penalised.argmin() + 1
    np.testing.assert_allclose(user.plot(RISK).marks["penalised"].y, penalised)
    assert slope_words(user) == [f"fitted slope {slope:.2g}", f"λ = 2 × slope = {2 * slope:.2g}"]
    user.click(MORE)
    assert float(user.reads("Penalty λ")) == pytest.approx(2 * slope, rel=0.01)
    assert user.type("Straight from D", "99").settings.model.stretch == (24, 25)
    assert user.click(user.offers[0]).get(DECISION).follows_rule


def test_the_whole_stretch_is_dragged_and_stays_while_another_dimension_is_tried(user):
    user.drag_grip(RISK, "high", 20)
    user.drag_grip(RISK, "low", 12)
    own = user.drag_grip(RISK, "both", 9)
    assert own.settings.model.stretch == (9, 17)
    words, penalised = slope_words(user), user.plot(RISK).marks["penalised"].y

    assert user.drag_plot(RISK, 22).dimension == 22
    on_the_line = user.plot(RISK).marks["stretch"]
    assert user.click_plot(RISK, 13, np.mean(on_the_line.y)).dimension == 13
    assert (list(on_the_line.x), slope_words(user)) == ([9, 17], words)
    np.testing.assert_array_equal(user.plot(RISK).marks["penalised"].y, penalised)
    back = user.click(f"Back to the lowest, D = {own.dimension}")
    assert back.settings.model == own.settings.model


def test_a_chord_and_a_fitted_line_over_one_stretch_have_different_names(user):
    risk, grips = user.session.snapshot.risk, user.plot(RISK).grips
    low, high = round(grips["low"].x), round(grips["high"].x)
    chord = (risk[low - 1] - risk[high - 1]) / (high - low)
    user.drag_grip(RISK, "low", low + 0.4)  # which moves nothing
    assert slope_words(user)[0] == f"chord slope {chord:.2g}"
    user.drag_grip(RISK, "low", low + 2)
    user.drag_grip(RISK, "low", low)
    fitted = -np.polyfit(np.arange(low, high + 1), risk[low - 1 : high], 1)[0]
    assert slope_words(user)[0] == f"fitted slope {fitted:.2g}" != f"fitted slope {chord:.2g}"


def test_the_whole_curve_is_one_click_away(user):
    risk, close = user.pick("Data", "Banana-like mixture").risk, user.plot(RISK)
    assert close.y.high < risk[0]
    assert close.headline.text.startswith("↑ off the scale at D = 1")
    assert close.headline.text.endswith(f"{risk.max():.2g}")
    user.click("Whole curve")
    whole = user.plot(RISK)
    assert (whole.y.low, whole.y.high > risk[0], whole.headline.text) == (0, True, "")
    user.click("Close up")
    assert user.plot(RISK).y == close.y


def test_each_rule_can_be_picked_and_the_average_is_a_level_line(user):
    for name, way in WAYS.items():
        snapshot = user.pick("Rule", way.title)
        assert snapshot.settings.model.select == name
        assert (f"D = {snapshot.dimension}." in user.verdict) == (name != "auto")
    error = user.pick("Rule", WAYS["auto"].title).get(TEST).error
    assert user.card(BOUNDARY).title == "Decision boundary: the average"
    assert set(user.plot(RISK).lane.marks["model"].y) == {error}
    user.drag_plot(RISK, 9)
    assert user.card(BOUNDARY).title == "Decision boundary: projection, D = 9"
    assert set(user.plot(RISK).lane.marks["model"].y) == {error}


def test_the_trust_tab_answers_its_question_and_each_of_its_panels_sets_something(user):
    verdicts = user.open_tab("trust").get(VERDICTS_BY_RULE)
    assert "eight resamples in ten pick" in user.verdict
    assert sum(user.plot("D by sample").marks["counts"].heights) == 30
    assert len(user.plot(RISK).marks["rules"].x) == len(WAYS)

    user.choose(IN_RISK, "Test risk and error")  # so that a class can guess
    plots = [user.plot(title) for title in (BOUNDARY, RISK, "D by rule")]
    texts = [m.text for plot in plots for m in plot.marks.values() if isinstance(m, Text)]
    assert "test" not in " ".join([*texts, plots[0].note, *plots[1].marks])
    assert ("%" in " ".join([*texts, user.verdict]), plots[1].lane) == (False, None)

    snapshot = user.drag_plot(STAIRCASE, 0.01, 0.001)
    penalty = snapshot.settings.model.penalty
    assert penalty == pytest.approx(0.001, rel=0.15)
    assert snapshot.dimension == np.argmin(snapshot.risk + penalty * np.arange(1, 26)) + 1
    snapshot = user.click_plot("D by rule", 5, list(WAYS).index("holdout"))
    assert snapshot.settings.model.select == "holdout"
    assert snapshot.dimension == verdicts["holdout"].dimension

    user.fill_window_with("D by largest D")
    assert titles(user) == ["D by largest D"]
    assert user.drag_plot("D by largest D", 30, 12).settings.model.max_dim == 12
    assert user.open_tab("eigenfunctions").get(VERDICTS_BY_RULE) is None
    assert set(titles(user)) == {BOUNDARY, RISK, "Eigenvalues", "Eigenfunctions"}


def test_a_click_on_the_map_sets_sigma_and_the_dimension(user):
    user.open_tab("width")
    snapshot = user.click_plot("Penalised risk", 12, 0.5)
    assert (snapshot.dimension, snapshot.fit.spec.sigma) == (12, pytest.approx(0.5, rel=0.06))
    snapshot = user.click("Choose σ for me")
    assert snapshot.settings.model.sigma == "auto"
    assert float(user.reads("Width σ")) == pytest.approx(snapshot.fit.spec.sigma, rel=1e-3)


def test_the_svm_follows_its_slider(user):
    validated = user.open_tab("svm").get(BASELINE)
    cost = user.number("C")
    user.hold(cost.slider, 0.02)
    assert user.release(cost.slider).get(BASELINE).score.machine.cost < 0.15
    assert user.click("Reset: C").get(BASELINE).score == validated.score
    assert user.plot(BOUNDARY).legend[2][1].startswith("SVM, C = ")
    assert user.open_tab("eigenfunctions").get(BASELINE) is None
    assert "svm" not in user.plot(BOUNDARY).marks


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
        assert user.offers == ["Raise the largest D to 36", "Use the average"]
        assert len(user.click(user.offers[0]).risk) == 36

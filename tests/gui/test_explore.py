import threading

import numpy as np
import pytest
from msgspec.structs import replace
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QComboBox, QLabel, QSlider, QTabBar

from kpm_engine.data.sources.sources import find_source
from kpm_engine.plotting.palette import Ink
from kpm_engine.workspaces.explore.explorer import Explorer
from kpm_engine.workspaces.explore.measures.held_out import TEST
from kpm_engine.workspaces.explore.settings import Settings
from kpm_gui.widgets.number_control import NumberControl
from tests.gui.finding import cut_off, find, texts, visible
from tests.gui.user import BOUNDARY, IN_PICTURE, LEFT, MORE, RISK, ZOOM, User


def tile_numbers(user):
    return [
        one for one in visible(user.find("Eigenfunctions"), QLabel) if one.objectName() == "tile"
    ]


def shown_dimensions(user):
    """Collect D as each part of the window has it."""
    control = user.number("Dimension D")
    return {
        int(control.field.text()),
        control.slider.value() + 1,
        user.plot(RISK).marks["current"].x,
        user.plot("Eigenvalues").marks["current"].x,
        int(user.card(BOUNDARY).title.rpartition(" ")[2]),
        user.session.snapshot.fit.predictor.classifiers[0].dimension,
    }


def pixel(view, x, y):
    return view.grab().toImage().pixelColor(view.to_pixels(x, y).toPoint())


def test_it_opens_solved_and_calm_with_the_dimension_and_the_width_first_under_tab(user):
    snapshot = user.session.snapshot
    assert user.reads("Data") == "Banana-like mixture"
    assert user.verdict.startswith(f"The slope heuristic picks D = {snapshot.dimension}.")
    assert (user.light, user.activity) == ("good", "up to date")
    assert shown_dimensions(user) == {snapshot.dimension}
    assert "lines: true" in user.note("Eigenfunctions").full_text
    error = snapshot.get(TEST).error
    assert (
        user.note(BOUNDARY).text()
        == f"error: training {snapshot.mistakes.mean():.1%}, test {error:.1%}"
    )
    assert user.plot(BOUNDARY).colour_bar.title == "score"
    eigenvalues = user.plot("Eigenvalues")
    assert (eigenvalues.legend, eigenvalues.headline.text) == ([], "— true")
    assert abs(user.card(RISK).width() - user.card(BOUNDARY).width()) <= 1

    controls = {
        w for kind in (QAbstractButton, QComboBox, QSlider) for w in visible(user.window, kind)
    }
    tabs = [
        bar.isTabVisible(k) for bar in visible(user.window, QTabBar) for k in range(bar.count())
    ]
    assert len(controls) + sum(tabs) <= 40
    assert not any(map(user.sees, ("Balance", "Seed", "Learn metric", "Penalty λ", "Largest D")))
    for control in controls:
        owner = control.parent() if isinstance(control.parent(), NumberControl) else control
        assert owner.toolTip(), control
    reached = []
    for _ in range(60):
        QTest.keyClick(QApplication.focusWidget() or user.window, Qt.Key.Key_Tab)
        reached.append(QApplication.focusWidget())
    assert reached[:2] == [user.number(name).slider for name in ("Dimension D", "Width σ")]
    # The View menu stands in for the buttons that show only under the pointer.
    needed = {one for one in controls if one.isEnabled() and one.parent().objectName() != "tools"}
    assert needed <= set(reached)


def test_opening_a_tab_moves_nothing_and_leaves_no_panel_empty(qtbot):
    def layout():
        cards = [user.card(BOUNDARY), user.card(RISK), user.find("Controls"), tabs]
        places = [(card.mapTo(user.window, QPoint()), card.size()) for card in cards]
        return places, user.view(RISK).frame, user.plot(RISK).y, user.note(BOUNDARY).text()

    with User(
        qtbot, Settings(source=replace(find_source("smooth"), size=60)).with_largest(8)
    ) as user:
        user.window.resize(1024, 768)
        tabs = user.find("Lower panel")
        for data, count in (("Smooth curve", 7), ("Iris", 9)):
            user.pick("Data", data)
            user.window.document.edit("model", select="slope", max_dim=6)
            user.settle()
            offered = [key for index, key in enumerate(tabs.keys) if tabs.isTabVisible(index)]
            assert len(offered) == count
            before = layout()
            for key in offered:
                user.open_tab(key)
                assert (layout(), cut_off(user.find("Lower panel").parent())) == (before, []), key
                parts = [card.part().content for card in user.window.workspace.drawn_panels]
                assert len(parts) > 2
                assert not any(getattr(part, "message", "") for part in parts), key


def test_the_painted_field_has_the_colour_of_the_predicted_class(user):
    snapshot, view = user.session.snapshot, user.view(BOUNDARY)
    left, right, bottom, top = snapshot.boundary.bounds
    agreements = []
    for row in range(20, 240, 20):
        for column in range(10, 300, 20):
            shade = snapshot.boundary.shades[row, column]
            x, y = left + (right - left) * column / 299, bottom + (top - bottom) * row / 299
            if abs(int(shade) - 128) > 100 and np.hypot(*(snapshot.data.x - (x, y)).T).min() < 0.6:
                colour = pixel(view, x, y)
                agreements.append((colour.red() > colour.blue()) == (shade > 128))
    assert len(agreements) > 50
    assert np.mean(agreements) > 0.9  # a few probes land on points
    assert pixel(view, right - 0.1, bottom + 0.1).saturation() < 10  # far from the data


@pytest.mark.parametrize("panel", [RISK, "Eigenvalues"])
def test_dragging_d_on_a_plot_moves_it_everywhere_and_one_click_undoes_it(user, panel):
    own = user.session.snapshot.dimension
    user.drag_plot(panel, 20, 25, 33)
    assert shown_dimensions(user) == {33}
    assert user.plot(RISK).marks["rule"].x == [own]

    user.click(user.offers[0])
    assert shown_dimensions(user) == {own}
    assert user.offers == []


def test_numbers_can_be_stepped_typed_and_reset(user):
    dimension, sigma = user.number("Dimension D"), user.number("Width σ")
    before = user.session.snapshot.dimension
    QTest.keyClick(dimension.slider, Qt.Key.Key_Right)
    assert user.settle().dimension == before + 1
    for _ in range(2):
        QTest.keyClick(sigma.slider, Qt.Key.Key_Left)
    assert 0.9 < user.settle().settings.model.sigma < 0.97

    assert user.type(sigma, "0,55").settings.model.sigma == 0.55
    assert user.type(sigma, "wide").settings.model.sigma == 0.55
    assert len(user.type(dimension, "70").risk) == 70
    assert shown_dimensions(user) == {70}
    user.click(MORE)
    assert user.type("Largest D", "30").dimension == 30
    user.click("Reset: Width σ")
    assert sigma.field.text() == "1"


@pytest.mark.parametrize("name", ["Width σ", "Noise"])
def test_during_a_drag_pictures_keep_coming_and_axes_keep_still(user, name):
    slider = user.number(name).slider
    views = [user.view(title) for title in (BOUNDARY, "Eigenvalues")]
    axes = [(view.plot.x, view.plot.y, view.frame) for view in views]
    risk = user.view(RISK)
    close_up, frame = risk.plot, risk.frame
    for share in (0.2, 0.3, 0.55, 0.6):
        before = user.session.snapshot.boundary
        user.hold(slider, share)
        user.wait_for(lambda before=before: user.session.snapshot.boundary is not before)
        user.settle()
        assert [(view.plot.x, view.plot.y, view.frame) for view in views] == axes
        assert (risk.plot.x, risk.frame) == (close_up.x, frame)
        assert risk.plot.y.low <= close_up.y.low < close_up.y.high <= risk.plot.y.high
        close_up = risk.plot  # it may grow, to keep the penalised curve in sight
    assert user.release(slider).settings.view.bounds is None


def test_typing_is_neither_corrupted_by_a_result_nor_left_half_done(user):
    field, sigma = user.number("Dimension D").field, user.number("Width σ")
    before = field.text()
    QTest.mouseClick(field, LEFT)
    user.settle()
    QTest.keyClick(sigma.slider, Qt.Key.Key_End)
    user.settle()
    assert field.text() != before
    QTest.keyClicks(field, "5")
    assert field.text() == "5"
    QTest.keyClick(field, Qt.Key.Key_Escape)
    assert shown_dimensions(user) == {user.session.snapshot.dimension}

    QTest.keyClicks(field, "2")
    user.drag_plot(RISK, 4)
    assert shown_dimensions(user) == {4}


def test_a_drag_whose_release_was_lost_ends_at_the_next_move(user):
    view = user.view(RISK)
    QTest.mousePress(view.viewport(), LEFT, pos=view.to_pixels(20, 0.25).toPoint())
    QTest.mouseRelease(user.find("Status"), LEFT)
    QTest.mouseMove(view.viewport(), view.to_pixels(40, 0.25).toPoint())
    user.wait_for(lambda: not user.window.document.is_dragging)
    assert user.settle().dimension == 20


def test_a_picture_that_lags_is_dimmed_until_the_next_arrives(user, monkeypatch):
    view, gate, run = user.view(BOUNDARY), threading.Event(), Explorer.run
    monkeypatch.setattr(Explorer, "run", lambda *arguments: gate.wait(60) and run(*arguments))
    before = pixel(view, -2, -0.8).saturation()
    QTest.keyClick(user.number("Width σ").slider, Qt.Key.Key_Right)
    user.wait_for(lambda: pixel(view, -2, -0.8).saturation() < 0.6 * before)
    assert user.activity == "updating…"
    gate.set()
    user.settle()
    assert pixel(view, -2, -0.8).saturation() > 0.9 * before


def test_the_layers_can_be_switched(user):
    assert list(user.plot(BOUNDARY).marks)[-2:] == ["mistakes", "line"]  # the last is on top
    for name in ("Margins", "Mistakes", "Test points"):
        user.choose(IN_PICTURE, name)
    assert list(user.plot(BOUNDARY).marks) == ["field", "test", "points", "line"]


def test_each_kernel_shows_its_own_controls(user):
    assert len(user.pick("Kernel", "Polynomial").risk) == 10
    assert (user.sees("Width σ"), user.sees("Degree")) == (True, True)
    assert "numerical rank" in user.verdict
    user.pick("Kernel", "Linear")
    assert (user.sees("Width σ"), user.sees("Degree")) == (False, False)
    assert len(tile_numbers(user)) == 2


def test_the_strip_begins_at_the_first_function_and_turns_its_pages(user):
    user.type("Dimension D", "30")
    assert "1–8 of 50" in texts(user.card("Eigenfunctions"))
    assert not user.find("Earlier eigenfunctions").isEnabled()
    user.click("Later eigenfunctions")
    user.type("Dimension D", "12")
    lit = [int(one.text()) for one in tile_numbers(user) if not one.property("beyond")]
    assert lit == [9, 10, 11, 12]


def test_a_panel_fills_the_window_and_goes_back(user):
    card = user.card("Eigenvalues")
    width = card.width()
    user.enter(card)
    user.click(find(card, ZOOM))
    assert not user.sees(BOUNDARY)
    assert card.width() > 3 * width
    QTest.keyClick(user.window, Qt.Key.Key_Escape)
    user.settle()
    assert (user.sees(BOUNDARY), card.width()) == (True, width)


def test_the_dark_theme_reaches_the_plots(user):
    user.choose("View", "Dark")
    for view in (user.view(RISK), user.view("Eigenvalues")):
        assert view.grab().toImage().pixelColor(1, 1).name() == Ink.PANEL.hex(dark=True)

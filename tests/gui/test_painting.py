import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from kpm_engine.datasets.painted import Painted
from tests.gui.user import LEFT

RIGHT = Qt.MouseButton.RightButton


@pytest.fixture
def bar(user):
    user.click(user.sidebar.data.paint_button)
    return user.explore.boundary.paint_bar


def painting(user):
    return user.window.document.settings.source


def test_from_a_blank_canvas_to_a_boundary(user, bar):
    user.click(bar.clear_button)
    assert (user.session.snapshot, user.status.light.property("state")) == (None, "busy")
    user.stroke((-2, -1), (-2, 1))
    assert "another class" in user.verdict
    assert len(user.explore.boundary.view.plot.marks["points"].x) > 3
    shown = user.stroke((2, -1), (2, 1), button=RIGHT)
    assert shown.confusion.error == 0
    assert np.nanmax(np.abs(shown.line[np.abs(shown.line[:, 1]) < 1, 0])) < 0.3

    assert user.press("Ctrl+Z") is None
    assert user.press("Ctrl+Shift+Z").settings.source == shown.settings.source


def test_each_tool_changes_what_it_should(user, bar):
    user.click(bar.clear_button)
    user.stroke((1, 1))
    np.testing.assert_allclose(painting(user).points.array, [[1, 1]], atol=0.02)
    user.click(bar.tools["spray"])
    user.stroke((-2, -1), (-1.5, -1))
    count = len(painting(user).points)
    assert count > 6
    user.click(bar.tools["move"])
    before = painting(user).points.array
    user.stroke((1, 1), (1.5, 1), (2, 2))
    np.testing.assert_allclose(painting(user).points.array, [[2, 2], *before[1:]], atol=0.04)
    user.click(bar.tools["relabel"])
    user.pick(bar.label, "−1")
    user.stroke((2, 2))
    assert painting(user).labels.array.tolist() == [0] + [1] * (count - 1)
    user.click(bar.tools["erase"])
    user.stroke((1, 2), (3, 2))
    assert painting(user).points.array.tolist() == before[1:].tolist()


def test_the_boundary_follows_during_a_stroke_which_is_one_step(user, bar):
    view, before = user.explore.boundary.view, user.session.snapshot
    user.pick(bar.label, "−1")
    QTest.mousePress(view.viewport(), LEFT, pos=view.to_pixels(2.5, -2).toPoint())
    for y in (-1.5, -1):
        QTest.mouseMove(view.viewport(), view.to_pixels(2.5, y).toPoint())
        during = user.settle()
        assert len(during.data.x) == len(painting(user).points) > 400
    assert during.boundary.shades.tolist() != before.boundary.shades.tolist()
    QTest.mouseRelease(view.viewport(), LEFT)
    assert user.settle().boundary.bounds == pytest.approx(before.boundary.bounds)
    assert user.press("Ctrl+Z").settings == before.settings
    assert not user.window.history.can_undo


def test_painting_by_keyboard_and_on_data_of_many_features(user):
    user.pick(user.sidebar.data.source, "Digits")
    user.press("Ctrl+B")
    user.wait_for(lambda: isinstance(painting(user), Painted))
    view = user.explore.boundary.view
    for key in (Qt.Key.Key_Space, Qt.Key.Key_Up, Qt.Key.Key_Space):
        QTest.keyClick(view, key)
    (x0, y0), (x1, y1) = painting(user).points.array
    assert (x0 == x1, y1 > y0) == (True, True)


def test_a_pin_stays_while_the_boundary_moves(user):
    panel, before = user.explore.boundary, user.session.snapshot
    user.click(panel.pin_button)
    user.type(user.sidebar.dimension.dimension, "3")
    np.testing.assert_array_equal(panel.view.plot.marks["pinned"].x, before.line[:, 0])
    user.click(panel.pin_button)
    assert "pinned" not in panel.view.plot.marks


def test_undo_covers_settings_skips_refusals_and_returns_to_the_workspace(user):
    sigma, history = user.sidebar.kernel.sigma, user.window.history
    for share in (0.2, 0.3, 0.4):
        user.hold(sigma.slider, share)
    dragged = user.release(sigma.slider).settings
    user.type(sigma, "-1")
    spectrum = user.open_workspace("spectrum")
    user.type(spectrum.controls.numbers["n"], "50")
    user.open_workspace("explore")

    user.press("Ctrl+Z")
    assert (user.window.workspace, spectrum.settings.n) == (spectrum, 500)
    assert user.press("Ctrl+Z").settings.model.sigma is None
    assert (user.window.workspace, history.can_undo, history.is_modified) == (
        user.explore,
        False,
        False,
    )
    assert user.click(user.window.top_bar.redo_button).settings == dragged


def test_a_painting_stays_in_the_scene_while_other_data_are_on_show(user, bar):
    painted = user.stroke((0, 0)).settings.source
    user.pick(user.sidebar.data.source, "Banana-like mixture")
    assert (user.window.history.scene.shelved, user.window.history.is_modified) == (painted, True)
    assert user.pick(user.sidebar.data.source, painted.name).settings.source == painted

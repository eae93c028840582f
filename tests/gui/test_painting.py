import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from kpm_engine.data.sources.painted import Painted
from tests.gui.user import BOUNDARY, IN_PICTURE, LEFT, REDO

RIGHT = Qt.MouseButton.RightButton


@pytest.fixture
def brush(user):
    user.click("Paint")


def painting(user):
    return user.window.document.settings.source


def test_from_a_blank_canvas_to_a_boundary(user, brush):
    user.click("Clear")
    assert (user.session.snapshot, user.light) == (None, "busy")
    user.stroke((-2, -1), (-2, 1))
    assert "another class" in user.verdict
    assert len(user.plot(BOUNDARY).marks["points"].x) > 3
    shown = user.stroke((2, -1), (2, 1), button=RIGHT)
    assert shown.confusion.error == 0
    assert np.nanmax(np.abs(shown.boundary.line[np.abs(shown.boundary.line[:, 1]) < 1, 0])) < 0.3

    assert user.press("Ctrl+Z") is None
    assert user.press("Ctrl+Shift+Z").settings.source == shown.settings.source


def test_each_tool_changes_what_it_should(user, brush):
    user.click("Clear")
    user.stroke((1, 1))
    np.testing.assert_allclose(painting(user).points.array, [[1, 1]], atol=0.02)
    user.click("Spray")
    user.stroke((-2, -1), (-1.5, -1))
    count = len(painting(user).points)
    assert count > 6
    user.click("Move")
    before = painting(user).points.array
    user.stroke((1, 1), (1.5, 1), (2, 2))
    np.testing.assert_allclose(painting(user).points.array, [[2, 2], *before[1:]], atol=0.04)
    user.click("Relabel")
    user.pick("Class to paint", "−1")
    user.stroke((2, 2))
    assert painting(user).labels.array.tolist() == [0] + [1] * (count - 1)
    user.click("Erase")
    user.stroke((1, 2), (3, 2))
    assert painting(user).points.array.tolist() == before[1:].tolist()


def test_the_boundary_follows_during_a_stroke_which_is_one_step(user, brush):
    view, before = user.view(BOUNDARY), user.session.snapshot
    user.pick("Class to paint", "−1")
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
    digits = user.pick("Data", "Digits").settings.source
    user.press("Ctrl+B")
    assert "blank canvas" in user.answer("Cancel")
    assert (painting(user), user.find("Paint").isChecked()) == (digits, False)
    user.press("Ctrl+B")
    user.answer("Blank canvas")
    user.wait_for(lambda: isinstance(painting(user), Painted))
    view = user.view(BOUNDARY)
    for key in (Qt.Key.Key_Space, Qt.Key.Key_Up, Qt.Key.Key_Space):
        QTest.keyClick(view, key)
    (x0, y0), (x1, y1) = painting(user).points.array
    assert (x0 == x1, y1 > y0) == (True, True)


def test_a_pin_stays_while_the_boundary_moves(user):
    before = user.session.snapshot
    user.choose(IN_PICTURE, "Pin")
    user.type("Dimension D", "3")
    np.testing.assert_array_equal(user.plot(BOUNDARY).marks["pinned"].x, before.boundary.line[:, 0])
    user.choose(IN_PICTURE, "Pin")
    assert "pinned" not in user.plot(BOUNDARY).marks


def test_undo_covers_settings_skips_refusals_and_returns_to_the_workspace(user):
    sigma, history = user.number("Width σ"), user.window.history
    for share in (0.2, 0.3, 0.4):
        user.hold(sigma.slider, share)
    dragged = user.release(sigma.slider).settings
    user.type(sigma, "-1")
    spectrum = user.open_workspace("spectrum")
    user.type("Points n", "50")
    user.open_workspace("explore")

    user.press("Ctrl+Z")
    assert (user.window.workspace, spectrum.settings.n) == (spectrum, 500)
    assert user.press("Ctrl+Z").settings.model.sigma is None
    assert (user.sees(BOUNDARY), history.can_undo, history.is_modified) == (True, False, False)
    assert user.click(REDO).settings == dragged


def test_a_painting_stays_in_the_scene_while_other_data_are_on_show(user, brush):
    painted = user.stroke((0, 0)).settings.source
    user.pick("Data", "Banana-like mixture")
    assert (user.window.history.scene.shelved, user.window.history.is_modified) == (painted, True)
    assert user.pick("Data", painted.name).settings.source == painted

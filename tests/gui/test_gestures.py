"""Zoom, pan, point and drag in the plots, and the keys that step D and σ."""

import numpy as np
import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QNativeGestureEvent, QPointingDevice
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QToolTip

from kpm_engine import KPMClassifier
from kpm_engine.plotting.readout import readout
from kpm_engine.workspaces.export.parts import parts_of
from kpm_engine.workspaces.scenes.archive import load_scene
from kpm_gui.explorer.morph import Morph
from kpm_gui.files import exporter
from tests.gui.user import BOUNDARY, IN_PICTURE, LEFT, RISK


def frame_of(plot):
    return np.array([[plot.x.low, plot.x.high], [plot.y.low, plot.y.high]])


def peer_of(snapshot, dimension):
    return KPMClassifier(sigma=1.0, dim=dimension).fit(snapshot.sample.x, snapshot.sample.labels)


def points_of(line):
    return np.column_stack([line.x, line.y])[np.isfinite(line.x)]


def test_the_wheel_and_a_pinch_zoom_a_drag_pans_and_a_double_click_goes_back(user):
    view, place = user.view(BOUNDARY), np.array([[0.5], [0.25]])
    whole = frame_of(view.plot)
    snapshot = user.turn_wheel(BOUNDARY, *place.ravel(), notches=8)
    close = frame_of(view.plot)
    np.testing.assert_allclose(close - place, (whole - place) / 1.25**8)
    assert snapshot.boundary.bounds == pytest.approx(close.ravel())  # it is traced again
    scores = peer_of(snapshot, snapshot.dimension).decision_function
    assert np.abs(scores(points_of(view.plot.marks["line"]))).max() < 1e-3

    middle, kind = view.frame.center(), Qt.NativeGestureType.ZoomNativeGesture
    device = QPointingDevice.primaryPointingDevice()
    pinch = QNativeGestureEvent(kind, device, 2, middle, middle, middle, -0.5, QPointF())
    QApplication.sendEvent(view.viewport(), pinch)
    np.testing.assert_allclose(np.ptp(frame_of(view.plot), axis=1), 2 * np.ptp(close, axis=1))
    QTest.mouseDClick(view.viewport(), LEFT, pos=middle.toPoint())
    user.settle()
    np.testing.assert_allclose(frame_of(view.plot), whole)

    assert user.stroke((-2.8, 2), (-1.8, 1.5)).settings.source == snapshot.settings.source
    np.testing.assert_allclose(frame_of(view.plot), np.add(whole, [[-1], [0.5]]), atol=0.03)
    assert not user.window.history.can_undo


def test_a_zoom_is_saved_and_exported_as_it_is_seen(user, choose_file, tmp_path, monkeypatch):
    whole = frame_of(user.plot(RISK))
    user.turn_wheel(BOUNDARY, 0, 0, notches=3)
    user.turn_wheel(RISK, 20, 0.1, notches=3)
    seen = [frame_of(user.plot(title)) for title in (BOUNDARY, RISK)]
    np.testing.assert_allclose(np.ptp(seen[1], axis=1), np.ptp(whole, axis=1) / 1.25**3)
    assert user.plot(RISK).lane.x.high == seen[1][0, 1]

    exported = []
    monkeypatch.setattr(exporter, "save_parts", lambda parts, *_: exported.extend(parts))
    choose_file(tmp_path / "view.pdf")
    user.press("Ctrl+E")
    choose_file(path := tmp_path / "zoomed.kpm")
    user.press("Ctrl+S")
    for parts in (exported[:2], parts_of(load_scene(path), ["boundary", "risk"])):
        np.testing.assert_allclose([frame_of(part.content) for part in parts], seen)

    user.press("Esc")
    np.testing.assert_allclose(frame_of(user.plot(RISK)), whole)
    user.press("Ctrl+O")
    user.answer("Discard")
    user.settle()
    np.testing.assert_allclose([frame_of(user.plot(title)) for title in (BOUNDARY, RISK)], seen)


def test_pointing_gives_a_dimensions_values_and_ghost_and_a_points_loss(user):
    snapshot, view = user.session.snapshot, user.view(RISK)
    data, peer, before = snapshot.sample, peer_of(snapshot, 24), view.grab().toImage()
    user.point_at(RISK, 24.2, 0.25)
    assert view.grab().toImage() != before
    text = readout(view.plot, 24.2, 0.25)[1]
    assert text.startswith(f"D = 24: training {peer.risk_path_[23]:.3g}, test ")
    assert text.endswith(f"test error {1 - peer.score(data.x_test, data.labels_test):.1%}")
    ghost = points_of(user.plot(BOUNDARY).marks["ghost"])
    assert np.median(np.abs(peer.decision_function(ghost))) < 0.05
    assert (user.session.snapshot, user.window.history.can_undo) == (snapshot, False)
    user.drag_plot(RISK, 24)
    assert "ghost" not in user.plot(BOUNDARY).marks

    margins = (2 * data.labels - 1) * (scores := peer.decision_function(data.x))
    row = margins.argmin()
    user.point_at(BOUNDARY, *data.x[row])
    figures = f"score {scores[row]:.3g}, margin {margins[row]:.3g}, loss {1 - margins[row]:.3g}"
    assert figures.replace("-", "−") in QToolTip.text()


def test_a_point_is_dragged_without_paint_in_one_step_while_the_boundary_follows(user):
    before, view, slider = user.session.snapshot, user.view(BOUNDARY), user.number("Width σ").slider
    x, place = before.sample.x, slider.mapTo(user.window, slider.pos())
    row = np.where(before.sample.labels == 0, x[:, 1], -np.inf).argmax()
    QTest.mousePress(view.viewport(), LEFT, pos=view.to_pixels(*x[row]).toPoint())
    shades = []
    for target in ((-1, 0), (-1.8, -1)):
        QTest.mouseMove(view.viewport(), view.to_pixels(*target).toPoint())
        during = user.settle()
        np.testing.assert_allclose(during.settings.source.points.array[row], target, atol=0.03)
        shades.append(during.boundary.shades)
    assert (shades[0] != shades[1]).mean() > 0.1
    QTest.mouseRelease(view.viewport(), LEFT)
    after = user.settle().settings.source.points.array
    np.testing.assert_allclose(np.delete(after, row, 0), np.delete(x, row, 0))
    assert not user.find("Paint").isChecked()
    assert slider.mapTo(user.window, slider.pos()) == place  # the sidebar has not jumped
    assert user.press("Ctrl+Z").settings.source == before.settings.source
    assert not user.window.history.can_undo


def test_keys_step_the_dimension_and_the_width(user):
    start = user.session.snapshot.dimension
    assert [user.press(key).dimension - start for key in "]]["] == [1, 2, 1]
    assert user.press("}").model.sigma > 1.05
    assert user.press("{").model.sigma == pytest.approx(1)


def test_the_points_slide_into_the_plane_of_two_eigenfunctions(user):
    view, frames = user.view(BOUNDARY), []

    def places():
        points = view.plot.marks["points"]
        return np.array([view.plot.x.shares(points.x), view.plot.y.shares(points.y)])

    start, morph = places(), user.card(BOUNDARY).findChild(Morph)
    morph.setDuration(10**8)  # so that the test can set its time
    user.choose(IN_PICTURE, "Kernel")
    for share in (0, 0.5, 1):
        morph.setCurrentTime(round(share * morph.duration()))
        frames.append(places())
    np.testing.assert_allclose(frames[:2], [start, (start + frames[2]) / 2], atol=1e-6)
    assert np.abs(frames[2] - start).mean() > 0.1
    assert (view.plot.x.title, "line" in view.plot.marks) == ("kernel PC 1", True)

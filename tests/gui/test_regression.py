"""Regression and a table with no label, worked with the mouse and the keys."""

import csv

import numpy as np
import pytest
from PySide6.QtCore import QPoint
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QToolTip

from kpm_engine.workspaces.explore.measures.errors import report_on
from kpm_engine.workspaces.export.files import picture
from kpm_engine.workspaces.export.parts import parts_of
from kpm_engine.workspaces.scenes.archive import load_scene
from kpm_engine.workspaces.spectrum.table import PANELS
from tests.gui.user import BOUNDARY, LEFT, RISK, UNDO
from tests.support import write_amounts

PICTURE = "Kernel principal components"


def test_a_curve_goes_from_too_smooth_to_too_wiggly_and_can_be_painted(user):
    chosen = report_on(user.pick("Data", "Smooth curve"))
    assert user.plot(RISK).marks["slope text 2"].text.endswith("(truly 0.3)")
    smooth, wiggly = (report_on(user.type("Dimension D", text)) for text in ("2", "45"))
    assert smooth["train_rmse"] > chosen["train_rmse"] > wiggly["train_rmse"]
    assert chosen["test_rmse"] < min(smooth["test_rmse"], wiggly["test_rmse"])
    user.press("Ctrl+Z")
    user.press("Ctrl+Z")

    user.click("Paint")
    user.click("Clear")
    view = user.view(BOUNDARY)
    points = [view.to_pixels(x, x - 0.5).toPoint() for x in np.linspace(0.1, 0.9, 20)]
    QTest.mousePress(view.viewport(), LEFT, pos=points[0])
    for point in points[1:]:
        QTest.mouseMove(view.viewport(), point)
    QTest.mouseRelease(view.viewport(), LEFT, pos=points[-1])
    data = user.settle().data
    assert (data.is_regression, data.x.shape[1]) == (True, 1)
    assert np.polyfit(data.x[:, 0], data.labels, 1) == pytest.approx([1, -0.5], abs=0.3)


def test_one_table_as_a_regression_as_two_classes_and_with_no_label(user, tmp_path, choose_file):
    choose_file(write_amounts(tmp_path / "homes.csv"))
    user.choose("File", "Open", settles=False)
    user.preview()
    assert user.reads("Predict") == "a number"
    assert report_on(user.accept_preview())["task"] == "regression"

    user.click("Columns…")
    user.preview()
    user.pick("Predict", "two by a cut", settles=False)
    user.preview()
    user.type("Cut at", "100")
    assert user.accept_preview().data.class_names == ("≤ 100", "> 100")

    user.click("Columns…")
    user.preview()
    user.pick("Label", "No label", settles=False)
    user.accept_preview()
    session = user.window.workspace.session

    def shown():
        user.qtbot.wait(1)
        user.wait_for(lambda: session.is_up_to_date and not user.window.task_bar.is_busy)
        return session.result

    first = shown()
    assert first.data.x.shape == (80, 4)
    assert "Play" not in user.items("View")
    user.type("Width σ", "0.7")
    assert shown().spectrum.eigenvalues[0] < first.spectrum.eigenvalues[0]
    user.click(UNDO)
    user.pick("Colour", "town")
    user.pick("Vertical axis", "PC 3")
    cloud = shown().cloud
    assert [name for _, name in user.plot(PICTURE).legend] == ["north", "south"]

    top = cloud.coordinates[:, 1].argmax()
    view, row = user.view(PICTURE), cloud.rows[top]
    place = view.to_pixels(*cloud.coordinates[top]).toPoint()
    QTest.mouseMove(view.viewport(), place + QPoint(1, 0))
    QTest.mouseMove(view.viewport(), place)
    assert f"line {row + 2}" in QToolTip.text()
    QTest.mouseClick(view.viewport(), LEFT, pos=place)
    choose_file(tmp_path / "rows.csv")
    user.click("Save as CSV…")
    shown()
    (saved,) = csv.DictReader((tmp_path / "rows.csv").read_text("utf-8-sig").splitlines())
    assert (int(saved["line"]), float(saved["kernel PC 3"])) == (row + 2, cloud.coordinates[top, 1])

    choose_file(tmp_path / "homes.kpm")
    user.press("Ctrl+S")
    scene = load_scene(tmp_path / "homes.kpm")
    assert (scene.workspace, scene.spectrum.axes, scene.spectrum.colour) == ("spectrum", (0, 2), 2)
    parts = parts_of(scene)
    assert len(parts) >= len(PANELS) - 1
    assert all(part.title in picture(parts, "svg")[0].decode() for part in parts[:1])

"""Rows, columns and errors of a table with many columns, worked with the mouse and the keys."""

import csv

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QDialog, QToolTip

from kpm_engine.machine.settings import ModelSettings
from kpm_engine.workspaces.explore.measures.validated import VALIDATION
from kpm_engine.workspaces.explore.settings import Settings, opening_view
from tests.gui.finding import find
from tests.gui.user import BOUNDARY, IN_PICTURE, LEFT, UNDO, User
from tests.support import source_of, write_wide_table


def user_at(qtbot, path, classes):
    source, model = (
        source_of(write_wide_table(path, classes)),
        ModelSettings(select="slope", dim=6, max_dim=8),
    )
    return User(qtbot, Settings(source=source, model=model, view=opening_view(source)))


@pytest.fixture
def user(qtbot, tmp_path):
    with user_at(qtbot, tmp_path / "wide.csv", 2) as user:
        yield user


def column(user, title):
    model = user.find("Rows").model()
    titles = [model.headerData(k, Qt.Orientation.Horizontal) for k in range(model.columnCount())]
    return [model.index(row, titles.index(title)).data() for row in range(model.rowCount())]


def copied(user):
    user.click("Copy")
    return list(csv.DictReader(QApplication.clipboard().text().splitlines(), delimiter="\t"))


def test_points_and_rows_are_selected_both_ways(user, tmp_path, choose_file):
    view, cloud, table = (
        user.view(BOUNDARY),
        user.session.snapshot.plane.training,
        user.find("Rows"),
    )
    top = cloud.coordinates[:, 1].argmax()
    row, place = cloud.rows[top], view.to_pixels(*cloud.coordinates[top]).toPoint()
    QTest.mouseMove(view.viewport(), place + QPoint(1, 0))
    QTest.mouseMove(view.viewport(), place)
    for words in (f"line {row + 3}, id =p{row}", f"class {'ab'[row % 2]}", "held out, predicted"):
        assert words in QToolTip.text()
    QTest.mouseClick(view.viewport(), LEFT, pos=place)
    assert column(user, "id")[0] == f"=p{row}"
    assert [one["line"] for one in copied(user)] == [str(row + 3)]

    low, high = cloud.coordinates[:, 1].min() - 0.1, user.plot(BOUNDARY).y.high
    user.stroke((1.02, low), (1.02, high), (0.003, high), (0.003, low))
    given = np.flatnonzero(user.session.snapshot.fit.predicted == 1)
    choose_file(tmp_path / "rows.csv")
    user.click("Save as CSV…")
    user.settle()
    saved = csv.DictReader((tmp_path / "rows.csv").read_text("utf-8-sig").splitlines())
    assert sorted(int(one["line"]) - 3 for one in saved) == given.tolist()

    QTest.mouseClick(
        table.viewport(), LEFT, pos=table.visualRect(table.model().index(1, 0)).center()
    )
    QTest.keyClick(table, Qt.Key.Key_Down, Qt.KeyboardModifier.ShiftModifier)
    chosen = [int(line) - 3 for line in column(user, "line")[1:3]]
    marked = set(user.plot(BOUNDARY).marks["selected"].y)
    assert marked >= set(cloud.coordinates[np.isin(cloud.rows, chosen), 1])
    assert len(marked) == 4  # each is in the band of held-out scores too


def test_rows_sort_by_a_click_or_a_key_and_then_go_back_to_worst_first(user):
    worst, table = column(user, "line"), user.find("Rows")
    assert column(user, "class")[0] != column(user, "prediction")[0]
    header = table.horizontalHeader()
    heading = QPoint(header.sectionViewportPosition(7) + 20, 8)
    QTest.mouseClick(header.viewport(), LEFT, pos=heading)
    signals = [float(text) for text in column(user, "signal")]
    assert signals == sorted(signals)
    assert len(copied(user)) == 90  # sorting selects nothing
    QTest.mouseClick(header.viewport(), LEFT, pos=heading)
    assert float(column(user, "signal")[0]) == signals[-1]
    QTest.mouseClick(header.viewport(), LEFT, pos=heading)
    assert column(user, "line") == worst
    table.setCurrentIndex(table.model().index(0, 10))
    QTest.keyClick(table, Qt.Key.Key_S)
    assert column(user, "colour")[1:] == sorted(column(user, "colour")[1:])


def test_a_column_is_chosen_left_out_in_one_step_and_put_back(user):
    user.open_tab("columns")
    names = user.plot("Importance").keys
    user.click_plot("Importance", 1, names.index("colour"))
    assert sorted(user.plot("Effect").x.names) == ["<b>blue", "red"]
    assert user.click("Leave out").sample.feature_names == ("signal", "noise", "other")
    assert "colour" not in user.plot("Importance").keys
    assert len(user.click(UNDO).sample.feature_names) == 4
    user.pick("Column", "noise")
    user.click("Leave out")
    assert len(user.click("Put back").sample.feature_names) == 4
    assert not user.sees("Put back")


def test_the_matrix_and_the_picture_follow_the_threshold(user):
    user.open_tab("errors")
    curve = user.plot("ROC curve").marks["curve"]
    alarms = curve.x[np.searchsorted(curve.x, 0.6)]
    snapshot = user.click_plot("ROC curve", alarms, 1.0)
    counts = user.plot("Validated confusion").marks["counts"].values
    assert counts[0, 1] / 45 == pytest.approx(alarms, abs=0.03)
    ((name, threshold),) = snapshot.settings.thresholds
    probability = snapshot.fit.calibration()(np.array([threshold]))[0, 1]
    assert (name, float(user.reads("Threshold"))) == ("b", pytest.approx(probability, abs=1e-3))
    plot = user.plot(BOUNDARY)
    assert plot.x.reading(plot.marks["line"].x[0]) == pytest.approx(threshold)

    user.click_plot("Validated confusion", 1, 0)
    user.open_tab("rows")
    assert [(row["class"], row["prediction"]) for row in copied(user)] == [("a", "b")] * counts[
        0, 1
    ]
    user.open_tab("errors")
    user.click_tab("Error panel", "precision-recall")
    user.settle()
    assert user.drag_grip(BOUNDARY, "threshold", 0.5).settings.thresholds[0][1] == pytest.approx(
        1.5, abs=0.03
    )
    counts = user.session.snapshot.get(VALIDATION).assessment.confusion.counts
    dot = user.plot("Precision and recall").marks["threshold"]
    assert (dot.x[0], dot.y[0]) == pytest.approx(
        (counts[1, 1] / 45, counts[1, 1] / counts[:, 1].sum())
    )
    snapshot = user.type("Threshold", "0.3")
    moved = np.array([dict(snapshot.settings.thresholds)["b"]])
    assert snapshot.fit.calibration()(moved)[0, 1] == pytest.approx(0.3, abs=1e-3)
    assert user.click("Reset the threshold").settings.thresholds == ()


def test_many_classes_have_a_summary_and_a_legend_outside_the_frame(qtbot, tmp_path):
    with user_at(qtbot, tmp_path / "wide.csv", 12) as user:
        plot = user.plot(BOUNDARY)
        assert (plot.legend_side, len(plot.legend)) == ("below", 13)
        user.open_tab("classes")
        user.click_plot("Classes", 2, 5)
        assert user.plot(BOUNDARY).x.title == "score for c, less the best other"
        user.open_tab("eigenfunctions")
        user.click(user.view("Eigenfunction 3").viewport())
        assert user.plot(BOUNDARY).y.title == "eigenfunction 3"
        assert user.window.width() == 1280


def test_exported_figures_take_the_size_that_was_set(user, tmp_path, choose_file):
    user.choose("Export", "Size, font and title")
    dialog = user.dialog(QDialog)
    QTest.keyClicks(find(dialog, "Size"), "4 by 3")
    QTest.keyClick(dialog, Qt.Key.Key_Return)
    assert dialog.isVisible()
    find(dialog, "Size").selectAll()
    QTest.keyClicks(find(dialog, "Size"), "7x5")
    QTest.keyClick(dialog, Qt.Key.Key_Return)
    choose_file(tmp_path / "view.png")
    user.choose("Export", "The view as")
    user.wait_for((tmp_path / "view.png").exists)
    with Image.open(tmp_path / "view.png") as picture:
        assert picture.size == (2_100, 1_500)


def test_two_features_have_an_exact_plane_too_and_painting_goes_back_to_their_own(qtbot):
    with User(qtbot) as user:
        assert user.choose(IN_PICTURE, "Exact").plane.agreement == 1
        assert "Bayes's boundary" not in user.items(IN_PICTURE)
        assert user.click("Paint").plane.axis_names == ("x1", "x2")

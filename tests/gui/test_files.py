import csv
import sys
import threading

import numpy as np
import pytest
from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLabel

from kpm_engine.runtime import folders
from kpm_engine.runtime.task import checkpoint
from kpm_engine.workspaces.explore.measures.held_out import TEST
from kpm_engine.workspaces.scenes.archive import load_scene
from kpm_gui.files import table_dialog
from tests.gui.finding import find, sentence
from tests.gui.user import IN_RISK, LEFT, MORE, User
from tests.support import SOURCES, run

ROWS = "".join(f"{x / 2},{x * 7 % 11},{'no' if x < 10 else 'yes'}\n" for x in range(20))
TABLE = "<b>x</b>,<img src=y>,kind\n" + ROWS
CRASH = """
import os
from PySide6.QtCore import QTimer
from kpm_engine.workspaces.scenes.scene import Scene
from kpm_gui.application import create_application
from kpm_engine.runtime import folders
from kpm_gui.window import MainWindow
application, window = create_application("light")[0], MainWindow(Scene())
window.scene_file.start_recovery()
window.document.choose(dim=7)
watch = QTimer(interval=50)
watch.timeout.connect(
    lambda: any(folders.state_folder().rglob("*.kpm")) and os._exit(9)
)
watch.start()
application.exec()
"""


@pytest.fixture
def preview(user, choose_file, tmp_path):
    def preview(text):
        (tmp_path / "table.csv").write_text(text, encoding="utf-8")
        choose_file(tmp_path / "table.csv")
        user.click("Open…")
        return user.preview()

    return preview


def test_a_file_opens_and_its_names_stay_plain_text(user, preview):
    dialog = preview(TABLE)
    assert "Classes: no (10), yes (10)" in sentence(dialog)
    assert {label.textFormat() for label in user.window.findChildren(QLabel)} == {
        Qt.TextFormat.PlainText
    }
    snapshot = user.click(find(dialog, "Open"))
    assert (len(snapshot.data.x), snapshot.plane.axis_names) == (20, ("<b>x</b>", "<img src=y>"))
    assert user.items(IN_RISK)[0] == "Validated risk and error"
    user.click(MORE)
    assert len(user.type("Test share", "0.2").data.x_test) == 4

    user.pick("Data", "Moons")
    assert len(user.pick("Data", "table.csv").data.x_test) == 4


def test_each_guess_can_be_changed(user, preview, choose_file, tmp_path):
    rows = [f"{'ab'[x > 9]};{x},5;{x * x if x else ''};{x % 2}\n" for x in range(20)]
    dialog = preview("side;u;v;grade\n" + "".join(rows))
    assert not find(dialog, "Open").isEnabled()
    assert "the label: it could be 'grade', 'side'" in sentence(dialog)
    user.pick("Label", "side")
    assert "missing in 1 row: filled" in sentence(user.preview())
    user.pick("Missing", "drop the row")
    grid = find(user.preview(), "The table")
    QTest.mouseClick(grid.viewport(), LEFT, pos=grid.visualRect(grid.model().index(0, 3)).center())
    user.pick("Use", "left out")
    (tmp_path / "test.csv").write_text("v,u,side\n4,2.5,a\n200,15.5,b\n")
    choose_file(tmp_path / "test.csv")
    user.pick(find(user.preview(), "Test on"), "another file…")
    user.click(find(user.preview(), "Standardise features"))
    data = user.accept_preview().data
    assert (data.x.shape, data.x_test.tolist()) == ((19, 2), [[2.5, 4], [15.5, 200]])

    user.click("Columns…")
    user.pick(find(user.preview(), "Missing"), "use the mean")
    assert user.accept_preview().data.x.shape == (20, 2)


def test_the_reading_can_be_changed_and_labels_can_come_from_another_file(
    user, preview, choose_file, tmp_path
):
    preview("".join(f"{x / 7},{x * x / 3}\n" for x in range(9)))
    user.pick("First row", "names")
    (tmp_path / "answers.txt").write_text("a\nb\n" * 4)
    choose_file(tmp_path / "answers.txt")
    user.pick(find(user.preview(), "Label"), "From another file…")
    assert user.accept_preview().data.labels.tolist() == [0, 1] * 4


@pytest.mark.filterwarnings("ignore:.*QDragEnterEvent")  # only its old form is in every PySide
def test_drop_paste_and_recent_files(user, tmp_path):
    (tmp_path / "a&b.csv").write_text(TABLE)
    carried = QMimeData()
    carried.setUrls([QUrl.fromLocalFile(tmp_path / "a&b.csv")])
    rest = (Qt.DropAction.CopyAction, carried, LEFT, Qt.KeyboardModifier.NoModifier)
    for event in (QDragEnterEvent(QPoint(500, 300), *rest), QDropEvent(QPointF(500, 300), *rest)):
        QApplication.sendEvent(user.window.windowHandle(), event)
    assert user.accept_preview().data.title == "a&b.csv"

    QApplication.clipboard().setText(TABLE.replace(",", "\t"))
    user.press("Ctrl+V")
    assert user.accept_preview().data.title == "Pasted table"

    user.choose("File", "Open recent", "a&&b.csv")
    assert user.accept_preview().data.title == "a&b.csv"


def test_reading_is_in_the_background_and_can_be_cancelled(user, choose_file, monkeypatch):
    ended = threading.Event()

    def endless(*_):
        try:
            while not ended.wait(0.01):
                checkpoint()
        finally:
            ended.set()

    monkeypatch.setattr(table_dialog, "open_table", endless)
    choose_file("huge.csv")
    before = user.click("Open…")
    dialog = user.dialog(table_dialog.TableDialog)
    assert (sentence(dialog), find(dialog, "Open").isEnabled()) == ("Reading…", False)
    assert user.click(find(dialog, "Cancel")) is before
    user.wait_for(ended.is_set)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (ROWS.replace("yes", "no"), "only one class"),
        ("1,1,a\n2,2,b\n", "Too few points"),
        ("\0\1\2", "nor in any other format"),
    ],
)
def test_a_bad_file_is_named_and_the_last_good_result_stays(user, preview, text, cause):
    before, dialog = user.session.snapshot, preview(text)
    assert (cause in sentence(dialog), find(dialog, "Open").isEnabled()) == (True, False)
    assert user.click(find(dialog, "Cancel")) is before


def test_a_bad_file_at_launch_still_opens_a_working_window(user, tmp_path):
    user.window.open_at_launch(tmp_path / "absent.kpm", lambda: load_scene(tmp_path / "absent.kpm"))
    assert "absent.kpm" in user.answer()
    assert user.settle().data.title == "Banana-like mixture"


def test_save_reopen_and_being_asked_before_changes_are_lost(user, preview, choose_file, tmp_path):
    user.click(find(preview(TABLE), "Open"))
    before = user.type("Dimension D", "3")
    (tmp_path / "table.csv").unlink()
    choose_file(tmp_path / "mine.kpm", saved=tmp_path / "mine")
    user.press("Ctrl+N")
    assert user.answer("Save") == "Save the changes to this scene?"
    assert user.settle().data.title == "Banana-like mixture"

    after = user.press("Ctrl+O")
    np.testing.assert_array_equal(after.boundary.shades, before.boundary.shades)
    assert user.window.windowTitle() == "mine.kpm – KPM Explorer"
    user.type("Dimension D", "4")
    user.window.close()
    assert user.answer("Cancel") == "Save the changes to mine.kpm?"
    assert user.window.isVisible()
    user.press("Ctrl+S")
    assert load_scene(tmp_path / "mine.kpm").explore.model.dim == 4

    (tmp_path / "mine.kpm").write_bytes(b"PK torn")
    assert user.press("Ctrl+O").dimension == 4
    assert "damaged" in user.answer()
    assert user.window.close()


def test_work_is_recovered_after_a_kill(qtbot):
    killed = run(sys.executable, "-c", CRASH, PYTHONPATH=SOURCES)
    assert killed.returncode == 9, killed.stderr
    with User(qtbot) as user:
        user.window.scene_file.start_recovery()
        user.window.scene_file.offer_recovery()
        assert "unsaved work" in user.answer("Recover it")
        assert (user.settle().dimension, user.window.history.is_modified) == (7, True)
        user.window.close()
        user.answer("Discard")
        assert not list((folders.state_folder() / "unsaved").iterdir())


def test_every_export(user, choose_file, tmp_path):
    menu = user.menu("Export")
    for text, name, start in (
        ("The view", "view.pdf", b"%PDF"),
        ("Its numbers", "numbers.csv", b"\xef\xbb\xbfpanel,series"),
        ("The data", "data.csv", b"\xef\xbb\xbfpart,x1,x2,label"),
        ("Python", "fit.py", b"from pathlib"),
    ):
        choose_file(tmp_path / name)
        user.choose(menu, text)
        assert (tmp_path / name).read_bytes().startswith(start)

    user.choose(menu, "One panel", "Choosing D", "Copy")
    assert QApplication.clipboard().image().width() > 1_000

    choose_file(tmp_path / "data.csv", saved=tmp_path / "labelled.csv")
    shown = user.choose(menu, "Predictions")
    assert "Labelled 10,400 rows" in user.answer()
    rows = list(csv.DictReader((tmp_path / "labelled.csv").read_text("utf-8-sig").splitlines()))
    assert (
        np.mean([row["label"] != row["prediction"] for row in rows[400:]]) == shown.get(TEST).error
    )


def test_a_save_takes_a_typed_number_and_names_only_its_own_scene(user, choose_file, tmp_path):
    choose_file(tmp_path / "a.kpm")
    field = user.number("Width σ").field
    field.setFocus()
    field.selectAll()
    QTest.keyClicks(field, "0.4")
    user.press("Ctrl+S")
    assert load_scene(tmp_path / "a.kpm").explore.model.sigma == 0.4
    user.window.scene_file.save()
    user.window.scene_file.new()
    user.settle()
    assert user.window.scene_file.path is None

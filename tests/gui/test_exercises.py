"""A student answers a lesson and hands it in, and a lecturer writes one."""

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QInputDialog, QLabel, QLineEdit

from kpm_engine.workspaces.scenes.archive import load_scene
from kpm_engine.workspaces.scenes.lesson import load_lesson
from kpm_gui.teaching.step_dialog import StepDialog
from tests.gui.finding import find, texts
from tests.gui.user import BOUNDARY, LEFT, RISK
from tests.support import ROOT

LESSON = ROOT / "tests" / "engine" / "lessons" / "samples" / "format-2.toml"


def card(user):
    return " ".join(texts(user.find("Lesson")))


def test_a_student_answers_saves_goes_on_later_and_hands_in(user, choose_file, tmp_path):
    window = user.window
    choose_file(LESSON, tmp_path / "answers.kpm")
    assert user.choose("Lessons", "Open a lesson").dimension == 2
    prose = user.find("Lesson").findChild(QLabel, "prose")
    user.wait_for(lambda: "<img" in prose.text())
    assert (prose.text().count("<img"), "$5 or $10" in prose.text()) == (1, True)
    assert not user.sees(RISK)
    assert not window.history.is_modified

    option = find(user.find("Lesson"), "No")
    QTest.mouseClick(option, LEFT)
    assert user.settle().dimension == 7
    assert "They do." in card(user)
    assert "You chose “No”" in card(user)
    assert user.sees(RISK)
    assert not user.sees("A")

    user.press("PgDown")
    assert "Not yet: training error" in card(user)
    slider = user.number("Dimension D").slider
    user.hold(slider, 0.8)
    user.settle()
    user.hold(slider, 0.0)
    user.release(slider)
    assert "Not yet" in card(user)  # a drag that passed over the goal has not reached it
    user.type("Dimension D", "10")
    assert "✓ Reached: training error" in card(user)
    user.press("Ctrl+Z")
    assert "Reached earlier" in card(user)

    user.press("PgDown")
    QTest.mouseClick((editor := user.find("Your answer")).viewport(), LEFT)
    QTest.keyClicks(editor, "It bnds")
    for _ in range(3):
        QTest.keyClick(editor, Qt.Key.Key_Left)  # which must not turn the page
    QTest.keyClicks(editor, "e")
    user.type("Dimension D", "5")
    window.setFocus()
    assert user.press("PgUp").dimension == 10  # the view that met the goal
    assert window.history.is_modified
    user.press("Ctrl+S")
    user.press("Ctrl+B")
    user.stroke((0, 0))
    user.press("PgDown")
    assert "answers stay" in user.answer("Discard")
    user.settle()
    assert not user.sees("Class to paint")
    assert window.windowTitle().startswith("answers.kpm –")
    user.press("Ctrl+S")

    user.choose("File", "New scene")
    assert not user.sees("Lesson")
    choose_file(tmp_path / "answers.kpm", tmp_path / "report.pdf")
    user.press("Ctrl+O")
    assert (user.find("Your answer").toPlainText(), user.settle().dimension) == ("It bends", 5)
    user.click("Finish")
    user.answer("Hand in…")
    name = user.dialog(QInputDialog).findChild(QLineEdit)
    QTest.keyClicks(name, "A student")
    QTest.keyClick(name, Qt.Key.Key_Return)
    user.wait_for((tmp_path / "report.pdf").exists)
    user.settle()
    user.press("Ctrl+S")
    worksheet = load_scene(tmp_path / "answers.kpm").worksheet
    assert (worksheet.name, len(worksheet.open_sheet.answers)) == ("A student", 3)


def test_unsaved_answers_outlive_their_lesson_and_are_asked_about(user, choose_file):
    choose_file(LESSON)
    user.choose("Lessons", "Open a lesson")
    user.press("B")
    user.click("Leave the lesson")
    user.choose("Lessons", "Open a lesson")
    assert "✓ Right" in card(user)
    user.choose("File", "New scene")
    assert "Your answers to the lessons will be lost" in user.answer("Cancel")


def test_an_answer_does_not_carry_the_students_own_data(user, choose_file):
    choose_file(LESSON)
    user.choose("Lessons", "Open a lesson")
    user.press("PgDown")
    user.press("PgDown")
    user.press("Ctrl+B")
    user.stroke((0, 0))
    QTest.keyClicks(user.find("Your answer"), "x")
    assert not any(scene.own_data for scene in user.window.history.scene.worksheet.scenes())


def test_a_lecturer_saves_views_as_steps(user, choose_file, tmp_path):
    def save_step(**fields):
        user.choose("Lessons", "Save this view")
        dialog = user.dialog(StepDialog)
        for name, lines in fields.items():
            for line in lines.split("\n"):
                QTest.keyClicks(find(dialog, name), line)
                if name == "Options":
                    QTest.keyClick(find(dialog, name), Qt.Key.Key_Return)
        user.click(find(dialog, "Eigenfunctions"))
        user.click(find(dialog, "Save"))
        return dialog

    choose_file(path := tmp_path / "Mine.toml")
    user.type("Dimension D", "4")
    save_step(Title='A "first"', Text=r"With $\sigma$.", Question="Why?")
    user.press("Ctrl+B")
    painted = user.stroke((0, 0)).settings.source
    dialog = save_step(Title="Painted", Question="Which?", Options="this\nthat")
    assert "* before the right one" in " ".join(texts(dialog))
    QTest.keyClicks(find(dialog, "Options"), "*neither")
    user.click(find(dialog, "Save"))

    first, second = load_lesson(path).steps
    assert (first.title, first.text, first.ask) == ('A "first"', r"With $\sigma$.", "Why?")
    assert (first.scene.explore.model.dim, first.panels[:2]) == (4, ("boundary", "risk"))
    assert "eigenfunctions" not in first.panels
    assert (second.scene.explore.source, second.predict.right_option) == (painted, "neither")


def test_pointing_links_the_plane_and_the_matrix_and_changes_nothing_else(user):
    snapshot = user.open_tab("matrix")
    history, view, matrix = user.window.history, user.view(BOUNDARY), user.view("Kernel matrix")
    history.mark_saved(history.scene)
    row = int(snapshot.sample.x[:, 1].argmax())
    QTest.mouseMove(view.viewport(), view.to_pixels(*snapshot.sample.x[row]).toPoint())
    user.wait_for(lambda: "row" in matrix.plot.marks)
    assert history.scene.explore.show.point == row
    QTest.mouseMove(matrix.viewport(), matrix.to_pixels(200, 390).toPoint())
    user.wait_for(lambda: history.scene.explore.show.point != row)
    centre, pointed = view.plot.marks["centre"], history.scene.explore.show.point
    assert [*centre.x, *centre.y] == list(snapshot.sample.x[pointed])
    assert (snapshot.sample.labels[pointed], history.is_modified) == (1, False)
    before = matrix.plot.marks["matrix"].values.mean()
    user.type("Width σ", "0.3")
    assert matrix.plot.marks["matrix"].values.mean() < before / 3
    user.open_tab("eigenfunctions")
    assert "bump" not in view.plot.marks

"""Lessons, the presenter's view, Play, and what the window remembers."""

import threading

import pytest
from PIL import Image
from PySide6.QtCore import QPoint, QPointF, QSize, Qt
from PySide6.QtGui import QAccessible
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QApplication,
    QComboBox,
    QDialog,
    QLabel,
    QLineEdit,
    QSlider,
    QTabBar,
    QWidget,
)

from kpm_engine.workspaces.explore.explorer import Explorer
from kpm_engine.workspaces.explore.picture.boundary import ALIASES
from kpm_engine.workspaces.explore.tabs import why_twice
from kpm_engine.workspaces.scenes.course import lectures, lessons, title_of
from kpm_engine.workspaces.scenes.lesson import load_lesson
from kpm_gui.preferences import Preferences
from kpm_gui.teaching.control_bar import ControlBar
from kpm_gui.widgets.card import Card
from kpm_gui.window import WORKSPACES
from tests.gui.finding import cut_off, find, texts, visible
from tests.gui.user import BOUNDARY, LEFT, MORE, RISK, User


def on_show(user):
    return {panel.name for panel in user.window.workspace.drawn_panels}


def lesson_label(user, role):
    return user.find("Lesson").findChild(QLabel, role)


def controls_of_step(user):
    bar = user.window.findChild(ControlBar)
    return [twin for twin in bar.twins.values() if twin.isVisible()]


def begin(user, name):
    for number, lecture in enumerate(lectures().values(), 1):
        if name in lecture.lessons:
            user.choose("Lessons", f"Lecture &{number}", f"&{lecture.lessons.index(name) + 1}")
    return user.window.lesson_controller


def test_the_first_launch_invites_to_a_lesson_that_shows_one_control_and_keeps_count(user):
    assert user.window.preferences.has_invited  # so that the next launch does not
    user.click("Take the first lesson")
    assert not user.sees("Take the first lesson")
    assert [slider.accessibleName() for slider in visible(user.window, QSlider)] == ["σ"]
    assert user.type("σ", "0.8").model.sigma == 0.8
    user.click("All controls")
    assert (user.reads("Width σ"), user.sees("σ")) == ("0.8", False)

    user.press("PgDown")
    user.press("PgDown")
    user.press("B")
    user.press("PgDown")
    matrix = user.view("Kernel matrix")  # whose square frame has moved, under the answer's box
    corner = (matrix.frame.topLeft() + QPointF(25, 4)).toPoint()
    assert matrix.grab().toImage().pixelColor(corner).saturation() > 100
    menu = user.menu("Lessons")
    menu.popup(QPoint())
    assert menu.actions()[0].menu().actions()[0].text().endswith("similarity\t1 of 2")
    menu.close()


def test_a_prediction_shows_no_earlier_picture_and_opens_its_panels_side_by_side(user, monkeypatch):
    gate, run = threading.Event(), Explorer.run
    monkeypatch.setattr(Explorer, "run", lambda *arguments: gate.wait(60) and run(*arguments))
    user.window.lesson_controller.begin(load_lesson(lessons()["hinge"]), 1)
    assert (user.session.snapshot, user.plot(BOUNDARY).marks) == (None, {})
    gate.set()
    user.settle()
    user.press("C")
    assert "✓ Right: “More than 20”" in texts(user.find("Lesson"))
    assert user.card(BOUNDARY).height() == user.card("Hinge loss").height()  # side by side


def test_a_clicker_steps_through_a_lesson_while_the_controls_stay_live(user):
    user.window.resize(1216, 684)  # as it opens on a screen of 1280 × 720
    begin(user, "regulariser")
    assert user.window.height() == 684
    user.wait_for(lambda: not lesson_label(user, "formula").pixmap().isNull())
    assert (user.press("PgDown").dimension, on_show(user)) == (3, {"boundary", "risk"})
    assert user.card(BOUNDARY).property("watched")
    assert user.press("PgDown").dimension == 10
    assert user.type("D", "20").dimension == 20
    assert user.press("Right").dimension == 50
    assert user.press("Left").dimension == 10
    assert "3 of 6" in texts(user.find("Lesson"))
    user.click("Leave the lesson")
    assert "eigenfunctions" in on_show(user)
    assert not user.sees("Lesson")


@pytest.mark.parametrize("lecture", lectures())
def test_every_step_of_a_lecture_fits_a_small_screen_with_its_own_controls(
    user, lecture, monkeypatch
):
    monkeypatch.setattr(why_twice, "SAMPLES", 3)  # enough for its remarks
    window, lesson_controller = user.window, begin(user, lectures()[lecture].lessons[0])
    user.press("F5")  # whose large type needs the most room
    window.showNormal()
    window.resize(1024, 768)

    def look():
        user.wait_for(lambda: window.is_at_rest and window.workspace.drawn_panels)
        user.qtbot.wait(1)
        step = lesson_controller.step
        named = [ALIASES.get(name, name) for name in (step.watch, *step.panels)]
        assert named[0] in on_show(user) == set(named), step.title
        assert len(controls_of_step(user)) == len(step.controls), step.title
        assert (user.sees("Controls"), user.sees("Your answer")) == (False, False)
        if user.sees(BOUNDARY):
            assert user.note(BOUNDARY).text() == user.note(BOUNDARY).full_text
        assert (window.size().toTuple(), cut_off(window)) == ((1024, 768), []), step.title

    for path in lectures()[lecture].paths:
        assert lesson_controller.sheet.lesson.title == title_of(path)
        for step in lesson_controller.sheet.lesson.steps:
            look()
            if step.predict:
                assert "%" not in user.verdict  # an error there could be the answer
                user.press("A")
                look()
            user.press("PgDown")
    assert user.answer("Leave").startswith("That is the end of the lecture.")
    assert not user.sees("Lesson")


def test_a_lesson_asks_before_it_replaces_unsaved_work(user):
    user.open_tab("matrix")
    assert not user.window.history.is_modified
    user.type("Dimension D", "7")
    lesson_controller = begin(user, "regulariser")
    assert "Save the changes" in user.answer("Cancel")
    assert (lesson_controller.sheet, user.settle().dimension) == (None, 7)


def test_painting_in_a_lesson_is_not_lost_without_a_question(user):
    lesson_controller = begin(user, "regulariser")
    user.press("Ctrl+B")
    user.stroke((0, 0))
    user.press("PgDown")
    user.answer("Cancel")
    assert (lesson_controller.sheet.step, len(user.settle().data.x)) == (0, 401)


def test_a_click_too_many_can_be_taken_back(user):
    lesson_controller = begin(user, "slope")
    user.press("PgUp")
    sheet = lesson_controller.sheet
    assert (sheet.lesson.title, sheet.step) == ("The slope measures the noise", 3)


def test_the_brush_and_every_workspace_fit_a_small_window_and_a_small_projector(user):
    user.window.resize(1024, 768)
    user.press("Ctrl+B")
    user.session.document.choose(norm_bound=5.0, dim=3)
    user.settle()
    tabs = user.find("Lower panel")
    assert (user.window.size().toTuple(), cut_off(user.window)) == ((1024, 768), [])
    assert tabs.sizeHint().width() <= tabs.width()
    for is_presenting in (False, True):
        for name in ("spectrum", "benchmarks", "labs", "explore"):
            user.open_workspace(name)
            user.wait_for(lambda: user.window.is_at_rest)
            least = user.window.minimumSizeHint()
            assert least.expandedTo(QSize(1024, 768)) == QSize(1024, 768), name
            assert user.sees("Controls") == (not is_presenting or name in ("benchmarks", "labs"))
        user.press("F5")


def test_the_class_guesses_before_the_choice_is_revealed(user):
    begin(user, "slope")
    assert ("11" in user.verdict, user.plot(RISK).grips) == (False, {})
    user.click(user.offers[0])
    assert user.offers[0] == "Back to the rule's D = 11"


def test_a_lecturers_own_lesson_is_plain_text(user, choose_file, tmp_path):
    text = 'title = "<b>x</b>"\n[[step]]\ntitle = "y"\ntext = "<i>z</i>"\nformula = "\\\\frac{"'
    (tmp_path / "mine.toml").write_text(text)
    choose_file(tmp_path / "mine.toml")
    user.choose("Lessons", "Open a lesson")
    prose = lesson_label(user, "prose")
    user.wait_for(lambda: "faulty" in lesson_label(user, "formula").text())
    assert (prose.text(), prose.textFormat()) == ("<i>z</i>", Qt.TextFormat.PlainText)


def test_one_key_presents_and_escape_restores_everything(user):
    window, view = user.window, user.view(RISK)
    before = (
        on_show(user),
        view.frame,
        user.find("Status").findChild(QLabel, "verdict").font().pixelSize(),
    )
    QTest.keyClick(window, Qt.Key.Key_F5)
    assert window.isFullScreen()  # at once, as the window is too large for the mock screen
    user.settle()
    assert on_show(user) == {"boundary", "risk"}
    assert (user.sees("Data"), user.sees("Kernel")) == (True, False)
    assert user.find("Status").findChild(QLabel, "verdict").font().pixelSize() == 20
    assert user.type("D", "4").dimension == 4
    user.press("C")
    assert user.sees("Kernel")
    user.press("Esc")
    window.resize(1280, 720)
    user.settle()
    assert not window.isFullScreen()
    assert (
        on_show(user),
        view.frame,
        user.find("Status").findChild(QLabel, "verdict").font().pixelSize(),
    ) == before


def test_play_visits_every_dimension_and_ends_where_it_began(user):
    user.click(MORE)
    user.type("Largest D", "5")
    before, seen = user.window.history.scene, set()
    user.session.updated.connect(lambda: seen.add(user.session.snapshot.settings.model.dim))
    user.choose("View", "Play", "Sweep D")
    user.wait_for(lambda: not user.window.player.is_playing)
    user.settle()
    assert seen - {None} == {1, 2, 3, 4, 5}
    assert user.window.history.scene == before


@pytest.mark.parametrize("name", ["σ", "n"])
def test_a_stopped_sweep_is_one_undo_step(user, name):
    before = user.window.history.scene
    user.choose("View", "Play", f"Sweep {name}", settles=False)
    assert user.window.player.is_playing
    user.press("Esc")
    assert not user.window.player.is_playing
    assert user.window.history.scene != before
    user.press("Ctrl+Z")
    assert user.window.history.scene == before


def test_the_next_step_ends_a_sweep(user):
    lesson_controller = begin(user, "failure")
    user.choose("View", "Play", "Sweep σ", settles=False)
    shown = user.press("PgDown")
    assert not user.window.player.is_playing
    assert shown.settings.model == lesson_controller.step.scene.explore.model


def test_a_sweep_is_saved_as_a_gif(user, choose_file, tmp_path):
    user.click(MORE)
    user.type("Largest D", "3")
    choose_file(tmp_path / "d.gif")
    user.choose("View", "Play", "Save the sweep of D")
    with Image.open(tmp_path / "d.gif") as gif:
        assert gif.n_frames == 3


def test_panels_explain_themselves_and_controls_have_names(user):
    user.choose("View", "Explain", RISK)
    popup = QApplication.activePopupWidget()
    assert "lowest point" in popup.text()
    QTest.keyClick(popup, Qt.Key.Key_Escape)
    assert QApplication.activePopupWidget() is None
    user.enter(user.card(RISK))
    user.click(find(user.card(RISK), "What am I looking at?"))
    QTest.mousePress(QApplication.activePopupWidget(), LEFT, pos=QPoint(-30, -30))
    assert QApplication.activePopupWidget() is None
    QTest.mouseRelease(user.window, LEFT)
    for name in WORKSPACES:
        user.window.switch_to(name)
    assert all(len(panel.explanation) > 40 for panel in user.window.findChildren(Card))
    kinds = QAbstractButton | QComboBox | QLineEdit | QSlider | QTabBar
    nameless = [
        (type(widget).__name__, widget.toolTip())
        for widget in user.window.findChildren(QWidget)
        if isinstance(widget, kinds)
        and widget.isVisibleTo(widget.parentWidget())
        and not widget.objectName().startswith("qt_")
        and not widget.accessibleName()
        and not QAccessible.queryAccessibleInterface(widget).text(QAccessible.Text.Name)
    ]
    assert nameless == []


def test_a_closed_window_leaves_no_widget_behind(qtbot):
    before = set(QApplication.allWidgets())
    with User(qtbot):
        pass
    assert set(QApplication.allWidgets()) <= before


def test_the_sheet_lists_the_keys(user):
    user.press("F1")
    sheet = user.dialog(QDialog)
    assert {"F5, Ctrl+Return", "Present"} <= {label.text() for label in sheet.findChildren(QLabel)}
    QTest.keyClick(sheet, Qt.Key.Key_Escape)


def test_the_theme_and_the_splitters_are_remembered(user):
    user.press("Ctrl+T")
    split = user.card(BOUNDARY).parentWidget()
    handle = split.handle(1)
    QTest.mousePress(handle, LEFT)
    QTest.mouseMove(handle, handle.rect().center() - QPoint(60, 0))
    QTest.mouseRelease(handle, LEFT)
    moved = split.sizes()
    user.window.preferences.save()
    split.setSizes([1, 1])
    remembered = Preferences.load()
    remembered.watch("explore", user.window.workspace)
    assert (remembered.theme, split.sizes()) == ("dark", moved)
    assert moved[0] < moved[1]

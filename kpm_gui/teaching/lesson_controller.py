"""Step through a lesson, and keep its answers. Each step puts its scene on show, live."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from string import ascii_uppercase

from msgspec.structs import replace
from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QApplication, QWidget

from kpm_engine.plotting.formula import typeset
from kpm_engine.workspaces.scenes.course import neighbours_of
from kpm_engine.workspaces.scenes.lesson import load_lesson
from kpm_engine.workspaces.scenes.scene import Scene
from kpm_engine.workspaces.scenes.worksheet import (
    MAX_OPTIONS,
    Answer,
    Lesson,
    Sheet,
    Step,
    Worksheet,
)
from kpm_gui.dialogs import Answers, ask
from kpm_gui.explorer.session import ExploreSession
from kpm_gui.files.scene_file import SceneFile
from kpm_gui.files.task_bar import TaskBar
from kpm_gui.history import History
from kpm_gui.teaching.lesson_card import LessonCard

KEYS = {"Right": 1, "PgDown": 1, "Left": -1, "PgUp": -1}


class LessonController(QObject):
    """The open lesson is a part of the scene, so a saved scene opens where the student left off."""

    changed = Signal()  # another step, or none, is on show
    handed_in = Signal()  # the student wants a report of the answers

    def __init__(
        self,
        window: QWidget,
        history: History,
        session: ExploreSession,
        scene_file: SceneFile,
        task_bar: TaskBar,
    ) -> None:
        super().__init__()
        self._history, self._session = history, session
        self._scene_file, self._task_bar = scene_file, task_bar
        self._shown: Sheet[Scene] | None = None
        self._neighbours: dict[int, Path] = {}  # the lessons before and after, at −1 and 1
        self.card = LessonCard(window)
        self.card.turned.connect(self.turn)
        self.card.closed.connect(self.leave)
        self.card.exercise.chosen.connect(self._predict)
        self.card.exercise.written.connect(self._write)
        self._keys = [
            QShortcut(QKeySequence(key), window, partial(self.turn, by), enabled=False)
            for key, by in KEYS.items()
        ]
        self._option_keys = [
            QShortcut(QKeySequence(letter), window, partial(self._predict, option), enabled=False)
            for option, letter in enumerate(ascii_uppercase[:MAX_OPTIONS])
        ]
        history.changed.connect(self._follow_worksheet)
        history.changed.connect(self._keep_view, Qt.ConnectionType.QueuedConnection)
        session.settled.connect(self._check_goal)
        session.document.dragging_changed.connect(self._check_goal)

    @property
    def sheet(self) -> Sheet[Scene] | None:
        return self._worksheet.open_sheet

    @property
    def step(self) -> Step[Scene] | None:
        return sheet.step_as_seen(sheet.step or 0) if (sheet := self.sheet) else None

    @property
    def is_predicting(self) -> bool:
        sheet, step = self.sheet, self.step
        return bool(sheet and step and step.predict and sheet.step not in sheet.answers)

    @property
    def _worksheet(self) -> Worksheet[Scene]:
        return self._history.scene.worksheet

    def open(self, path: Path, index: int = 0) -> None:
        self._task_bar.run(
            f"Opening {path.name}",
            partial(_load_with_formulas, path),
            lambda lesson: self._if_nothing_is_lost(partial(self.begin, lesson, index)),
        )

    def begin(self, lesson: Lesson[Scene], index: int = 0) -> None:
        self._show(self._worksheet.at(lesson, index % len(lesson.steps)))

    def turn(self, by: int) -> None:
        sheet = self.sheet
        if sheet is None or QApplication.mouseButtons() != Qt.MouseButton.NoButton:
            return
        if 0 <= (index := (sheet.step or 0) + by) < len(sheet.lesson.steps):
            self._if_nothing_is_lost(partial(self.begin, sheet.lesson, index))
        elif by in self._neighbours:
            self.open(self._neighbours[by], min(by, 0))
        elif by > 0:
            self._end()

    def leave(self) -> None:
        if self.sheet is not None:
            self.card.window().setFocus()
            self._history.set_worksheet(self._worksheet.closed())

    def refresh(self) -> None:
        if (sheet := self.sheet) is not None:
            self.card.show_step(sheet, self._neighbours)

    def _show(self, worksheet: Worksheet[Scene]) -> None:
        sheet = worksheet.open_sheet
        assert sheet is not None
        scene = replace(sheet.scene_at(sheet.step or 0), worksheet=worksheet)
        self._scene_file.show_step(scene)
        if self.is_predicting:  # a picture of earlier settings could give the answer away
            self._session.forget()

    def _if_nothing_is_lost(self, act: Callable[[], None]) -> None:
        """Act, but ask first if work would be lost. In a lesson, only the user's data count."""
        history = self._history
        is_only_a_lesson = self.sheet is not None and not history.scene.has_data_beyond_its_lesson
        if is_only_a_lesson or not history.has_unsaved_settings:
            act()
        else:
            kept = " Your answers stay either way." if self._worksheet.answered else ""
            self._scene_file.after_asking(act, remark=kept)

    def _own_view(self) -> Scene | None:
        """Return the view to keep with an answer, unless it would hand in the student's data."""
        scene = self._history.scene
        shown = replace(scene.workspace_alone(), worksheet=scene.worksheet)
        return None if shown.has_data_beyond_its_lesson else scene.workspace_alone()

    def _follow_worksheet(self) -> None:
        before, sheet = self._shown, self.sheet
        if sheet is before:
            return
        self._shown = sheet
        is_same_lesson = before and sheet and before.lesson is sheet.lesson
        if sheet is not None and not is_same_lesson:
            self._neighbours = neighbours_of(sheet.lesson.title)
        self.refresh()  # first, or the window would grow to fit every part of an empty card
        if not is_same_lesson or _place(before) != _place(sheet):
            for key in self._keys:
                key.setEnabled(sheet is not None)
            for key in self._option_keys:
                key.setEnabled(self.is_predicting)
            self.card.exercise.show_progress("", False)
            self.changed.emit()

    def _predict(self, option: int) -> None:
        step = self.step
        if not (step and step.predict and option < len(step.predict.options)):
            return
        answer = Answer[Scene](step.predict.options[option])
        self.card.window().setFocus()  # the button is about to go
        self._if_nothing_is_lost(lambda: self._show(self._worksheet.with_answer(answer)))

    def _write(self, text: str) -> None:
        answer = Answer(text, self._own_view()) if text else None
        self._history.set_worksheet(self._worksheet.with_answer(answer))

    def _keep_view(self) -> None:
        """Let a written answer follow the view, to keep the one that the step is left with."""
        sheet, step = self.sheet, self.step
        answer = sheet.answers.get(sheet.step or 0) if sheet and step and step.ask else None
        is_chosen = self._history.can_undo and not self._session.document.is_dragging
        if (
            answer is not None
            and is_chosen
            and (view := self._own_view()) not in (None, answer.scene)
        ):
            self._history.set_worksheet(self._worksheet.with_answer(Answer(answer.text, view)))

    def _end(self) -> None:
        answers: Answers = {"Leave": self.leave, "Stay": None}
        text = f"That is the end of the {'lecture' if self._neighbours else 'lesson'}."
        if self._worksheet.answered:
            answers = {"Hand in…": self.handed_in.emit, **answers}
            text += " Hand in your answers as a PDF?"
        ask(self.card, text, answers)

    def _check_goal(self) -> None:
        """Judge the finished fit. A goal that a drag only passes over is not reached."""
        sheet, step, session = self.sheet, self.step, self._session
        if not (sheet and step and step.goal and session.snapshot and session.is_up_to_date):
            return
        is_met, figures = step.goal.assess(session.snapshot, step.scene.explore.source)
        if is_met and not session.document.is_dragging:
            answer = Answer(figures, self._own_view())
            if getattr(sheet.answers.get(sheet.step or 0), "text", None) != figures:
                self._history.set_worksheet(self._worksheet.with_answer(answer))
        earlier = sheet.answers.get(sheet.step or 0)
        text = f"✓ Reached: {figures}" if is_met else f"Not yet: {figures}"
        if earlier is not None and not is_met:
            text = f"✓ Reached earlier, with {earlier.text}"
        self.card.exercise.show_progress(text, is_met or earlier is not None)


def _place(sheet: Sheet[Scene] | None) -> tuple[object, ...]:
    if sheet is None:
        return ()
    step = sheet.step_as_seen(sheet.step or 0)
    return sheet.step, step.panels, bool(step.predict) and sheet.step in sheet.answers


def _load_with_formulas(path: Path) -> Lesson[Scene]:
    """Load the typesetter too, which takes a second, so that formulas appear with their text."""
    typeset("x", 12)
    return load_lesson(path)

"""Show one step of a lesson above the plots."""

from collections.abc import Container
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFrame, QHBoxLayout, QSizePolicy, QVBoxLayout, QWidget

from kpm_engine.workspaces.scenes.scene import Scene
from kpm_engine.workspaces.scenes.worksheet import Sheet
from kpm_gui.teaching.exercise_area import ExerciseArea
from kpm_gui.teaching.formula_labels import FormulaLabel, ProseLabel
from kpm_gui.widgets.inputs import icon_button, push_button
from kpm_gui.widgets.labels import ElidedLabel, plain_label


class LessonCard(QFrame):
    turned = Signal(int)  # by so many steps
    closed = Signal()

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.hide()  # until a lesson begins, and a workspace gives it a place
        self.setObjectName("lesson")
        self.setAccessibleName("Lesson")
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self._title, self._position = ElidedLabel("heading"), plain_label("", "note")
        self._text, self._task = ProseLabel("prose"), ProseLabel("task")
        self._formula, self.exercise = FormulaLabel(), ExerciseArea()
        self._back = push_button(
            "Back", "The step before (← or Page Up)", partial(self.turned.emit, -1)
        )
        self._forward = push_button(
            "Next", "The next step (→ or Page Down)", partial(self.turned.emit, 1)
        )
        self._close_button = icon_button("close", "Leave the lesson", self.closed.emit)
        heading, body = QHBoxLayout(), QHBoxLayout()
        for widget in (self._title, self._position, self._back, self._forward, self._close_button):
            heading.addWidget(widget, stretch=int(widget is self._title))
        for button in (self._back, self._forward):
            button.setObjectName("slim")
        body.setSpacing(18)
        body.addWidget(self._text, stretch=1)
        body.addWidget(self._formula, alignment=Qt.AlignmentFlag.AlignVCenter)
        column = QVBoxLayout(self)
        column.setContentsMargins(14, 7, 10, 9)
        column.setSpacing(3)
        column.addLayout(heading)
        column.addLayout(body)
        column.addWidget(self.exercise)
        column.addWidget(self._task)

    def show_step(self, sheet: Sheet[Scene], neighbours: Container[int]) -> None:
        """Show the open step. `neighbours` has −1 and 1 if there are lessons before and after."""
        lesson, index = sheet.lesson, sheet.step or 0
        step, answer = sheet.step_as_seen(index), sheet.answers.get(index)
        is_last, is_waiting = index == len(lesson.steps) - 1, step.predict and not answer
        self._title.set_text(f"{lesson.title} · {step.title}")
        self._position.setText(f"{index + 1} of {len(lesson.steps)}")
        self._text.set_text(step.text)
        self._task.set_text(f"Try: {step.task}" if step.task and not is_waiting else "")
        self._formula.set_formula(step.formula)
        self.exercise.show_exercise(step, answer)
        self._back.setEnabled(index > 0 or -1 in neighbours)
        self._forward.setText(
            "Next" if not is_last else "Next lesson" if 1 in neighbours else "Finish"
        )

"""Show a step's exercise: a prediction to make, a goal to reach, or a question to answer."""

from functools import partial
from string import ascii_uppercase

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QHBoxLayout, QPlainTextEdit, QVBoxLayout, QWidget

from kpm_engine.workspaces.scenes.scene import Scene
from kpm_engine.workspaces.scenes.worksheet import MAX_OPTIONS, Answer, Step
from kpm_gui.teaching.formula_labels import ProseLabel
from kpm_gui.widgets.inputs import push_button
from kpm_gui.widgets.labels import ElidedLabel, plain_tooltip, restyle


class ExerciseArea(QWidget):
    chosen = Signal(int)  # the index of an option
    written = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self._question, self._outcome = ProseLabel("task"), ProseLabel("outcome")
        self._progress = ElidedLabel("outcome")
        self._editor = QPlainTextEdit(placeholderText="Your answer", tabChangesFocus=True)
        self._editor.setObjectName("answer")
        self._editor.setAccessibleName("Your answer")
        self._editor.setToolTip(
            plain_tooltip("It is kept in the scene, with the view that you leave this step with")
        )
        self._editor.textChanged.connect(lambda: self.written.emit(self._editor.toPlainText()))
        self._choices, self._row = QWidget(), QHBoxLayout()
        self._choices.setLayout(self._row)
        self._row.setContentsMargins(0, 2, 0, 0)
        self._options = [ProseLabel("prose") for _ in range(MAX_OPTIONS)]
        self._buttons = [
            push_button(letter, "Choose this, and see", partial(self.chosen.emit, index))
            for index, letter in enumerate(ascii_uppercase[:MAX_OPTIONS])
        ]
        self._is_presenting = self._asks = False
        for button, option in zip(self._buttons, self._options, strict=True):
            option.setCursor(Qt.CursorShape.PointingHandCursor)
            option.clicked.connect(button.click)
            button.setObjectName("remedy")
            self._row.addWidget(button, alignment=Qt.AlignmentFlag.AlignVCenter)
            self._row.addWidget(option, stretch=1)
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(3)
        for part in (self._question, self._choices, self._editor, self._outcome, self._progress):
            column.addWidget(part)

    def show_exercise(self, step: Step[Scene], answer: Answer[Scene] | None) -> None:
        predict, given = step.predict, answer.text if answer else ""
        options = predict.options if predict and not given else ()
        self.setVisible(bool(step.question))
        self._question.set_text("" if predict and given else step.exercise)
        self._choices.setVisible(bool(options))
        for index, (button, label) in enumerate(zip(self._buttons, self._options, strict=True)):
            button.setVisible(index < len(options))
            label.set_text(options[index] if index < len(options) else "")
            self._row.setStretchFactor(label, len(label.accessibleName()) + 8)
        self._outcome.set_text(predict.outcome(given) if predict and given else "")
        restyle(self._outcome, "reached", predict is not None and given == predict.right_option)
        self._progress.setVisible(step.goal is not None)
        self._asks = bool(step.ask)
        self.set_presenting(self._is_presenting)
        if step.ask and given != self._editor.toPlainText():
            with QSignalBlocker(self._editor):
                self._editor.setPlainText(given)

    def show_progress(self, text: str, is_reached: bool) -> None:
        self._progress.set_text(text)
        restyle(self._progress, "reached", is_reached)

    def set_presenting(self, is_presenting: bool) -> None:
        """A class answers aloud, so the plots get the room of the box."""
        self._is_presenting = is_presenting
        self._editor.setVisible(self._asks and not is_presenting)

"""Ask for the words of a lesson's step, and add the view on show to that lesson's file."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import (
    QCheckBox,
    QDialog,
    QFileDialog,
    QFormLayout,
    QGridLayout,
    QHBoxLayout,
    QLineEdit,
    QPlainTextEdit,
    QWidget,
)

from kpm_engine.runtime.files import check_target
from kpm_engine.workspaces.scenes.course import ENDING
from kpm_engine.workspaces.scenes.new_step import RIGHT_MARK, NewStep, add_step
from kpm_engine.workspaces.scenes.scene import Scene
from kpm_gui.files.task_bar import TaskBar
from kpm_gui.widgets.card import Card
from kpm_gui.widgets.inputs import push_button
from kpm_gui.widgets.labels import ElidedLabel, plain_label, plain_tooltip
from kpm_gui.widgets.status_line import explain

BOXES_IN_A_ROW = 3


class StepDialog(QDialog):
    """It stays open until the step is saved, so that an error loses no typing."""

    saved = Signal(object)  # the lesson's path

    def __init__(
        self, task_bar: TaskBar, scene: Scene, panels: Sequence[Card], path: Path | None
    ) -> None:
        super().__init__(task_bar.window())
        self._task_bar, self._scene, self._path = task_bar, scene, path
        self.setWindowTitle("Save this view as a step")
        self.setMinimumWidth(600)
        self._form = QFormLayout(self)
        self._file = ElidedLabel("note")
        self._file.set_text(path.name if path else "You will be asked for a new or an existing one")
        choose = push_button("Choose…", "A new lesson, or one to add to", self._choose)
        self._form.addRow(plain_label("Lesson"), _row(self._file, choose))
        self._title, self._task, self._question = QLineEdit(), QLineEdit(), QLineEdit()
        self._text, self._options = (QPlainTextEdit(tabChangesFocus=True) for _ in range(2))
        options = f"For a prediction: one on each line, with {RIGHT_MARK} before the right one"
        self._add_field("Title", self._title, "Of this step")
        self._add_field("Text", self._text, "A few sentences. Write a formula as $k(x, z)$")
        self._add_field("Try", self._task, "One thing for the student to try, if you like")
        self._add_field("Question", self._question, "For the student to answer, if you like")
        self._add_field("Options", self._options, options)
        self._boxes = {panel.name: QCheckBox(panel.title) for panel in panels}
        grid = QGridLayout()
        for place, box in enumerate(self._boxes.values()):
            box.setChecked(True)
            box.setToolTip(plain_tooltip("Show this panel in the step"))
            grid.addWidget(box, *divmod(place, BOXES_IN_A_ROW))
        self._form.addRow(plain_label("Panels"), grid)
        self._problem = plain_label("", "task")
        self._problem.setWordWrap(True)
        self._save_button = push_button("Save", "Add the step to the lesson's end", self._save)
        self._save_button.setDefault(True)
        cancel = push_button("Cancel", "Leave the lesson as it is", self.reject)
        self._form.addRow(_row(self._problem, cancel, self._save_button))
        self._title.setFocus()

    def _add_field(self, name: str, field: QLineEdit | QPlainTextEdit, hint: str) -> None:
        field.setAccessibleName(name)
        field.setPlaceholderText(hint)
        field.setToolTip(plain_tooltip(hint))
        if isinstance(field, QPlainTextEdit):
            field.setFixedHeight(5 * field.fontMetrics().height())
        self._form.addRow(plain_label(name), field)

    def _choose(self) -> None:
        name, _ = QFileDialog.getSaveFileName(
            self,
            "The lesson to begin, or to add to",
            str(self._path or f"My lesson{ENDING}"),
            f"Lessons (*{ENDING})",
            "",
            QFileDialog.Option.DontConfirmOverwrite,  # nothing in it is replaced
        )
        if name:
            self._path = Path(name if name.lower().endswith(ENDING) else name + ENDING)
            self._file.set_text(self._path.name)

    def _save(self) -> None:
        step = NewStep(
            scene=self._scene,
            title=self._title.text().strip(),
            text=self._text.toPlainText().strip(),
            task=self._task.text().strip(),
            panels=tuple(name for name, box in self._boxes.items() if box.isChecked()),
            question=self._question.text().strip(),
            options=tuple(filter(None, map(str.strip, self._options.toPlainText().splitlines()))),
        )
        if self._path is None:
            self._choose()
        if (path := self._path) is not None:
            self._save_button.setEnabled(False)
            work = partial(_add, path, step)
            self._task_bar.run(f"Saving {path.name}", work, partial(self._end, path), self._refuse)

    def _end(self, path: Path, number: int) -> None:
        self._task_bar.remark(f"Saved as step {number} of {path.name}.")
        self.saved.emit(path)
        self.accept()

    def _refuse(self, error: Exception) -> None:
        self._problem.setText(explain(error))
        self._save_button.setEnabled(True)


def _add(path: Path, step: NewStep) -> int:
    check_target(path, [ENDING])
    return add_step(path, step)


def _row(first: QWidget, *others: QWidget) -> QHBoxLayout:
    row = QHBoxLayout()
    row.addWidget(first, stretch=1)
    for widget in others:
        row.addWidget(widget)
    return row

"""Show one step of a lesson above the plots."""

from functools import partial

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QImage, QPixmap
from PySide6.QtWidgets import QFrame, QHBoxLayout, QSizePolicy, QVBoxLayout

from kpm_engine.plotting.formula import typeset
from kpm_engine.plotting.palette import Ink
from kpm_engine.runtime.job import Job
from kpm_engine.workspaces.scenes.lesson import Lesson
from kpm_gui.files.background import Background
from kpm_gui.theme import Look, color, look_of
from kpm_gui.widgets.inputs import icon_button, push_button
from kpm_gui.widgets.labels import ElidedLabel, plain_label, plain_tooltip

FORMULA_PIXELS = 18
WIDEST_FORMULA = 0.36  # of the card


class LessonCard(QFrame):
    turned = Signal(int)  # by so many steps
    closed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("lesson")
        self.setAccessibleName("Lesson")
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Maximum)
        self._background = Background(self)
        self._typeset: tuple[str, Look] | None = None
        self._title, self._position = ElidedLabel("heading"), plain_label("", "note")
        self._text, self._task = plain_label("", "prose"), plain_label("", "task")
        self._formula = plain_label("", "formula")
        self._back = push_button(
            "Back", "The step before (← or Page Up)", partial(self.turned.emit, -1)
        )
        self._forward = push_button(
            "Next", "The next step (→ or Page Down)", partial(self.turned.emit, 1)
        )
        self._close_button = icon_button("close", "Leave the lesson", self.closed.emit)
        heading, words, body = QHBoxLayout(), QVBoxLayout(), QHBoxLayout()
        for widget in (self._title, self._position, self._back, self._forward, self._close_button):
            heading.addWidget(widget, stretch=int(widget is self._title))
        for button in (self._back, self._forward):
            button.setObjectName("slim")
        for label in (self._text, self._task):
            label.setWordWrap(True)
            words.addWidget(label)
        body.setSpacing(18)
        body.addLayout(words, stretch=1)
        body.addWidget(self._formula, alignment=Qt.AlignmentFlag.AlignVCenter)
        column = QVBoxLayout(self)
        column.setContentsMargins(14, 7, 10, 9)
        column.setSpacing(3)
        column.addLayout(heading)
        column.addLayout(body)

    def show_step(self, lesson: Lesson, index: int, has_next_lesson: bool) -> None:
        step, is_last = lesson.steps[index], index == len(lesson.steps) - 1
        self._title.set_text(f"{lesson.title} · {step.title}")
        self._position.setText(f"{index + 1} of {len(lesson.steps)}")
        self._text.setText(step.text)
        self._task.setText(f"Try: {step.task}")
        self._task.setVisible(bool(step.task))
        self._back.setEnabled(index > 0)
        self._forward.setText("Next lesson" if is_last and has_next_lesson else "Next")
        self._forward.setEnabled(has_next_lesson or not is_last)
        if (wanted := (step.formula, look_of(self))) != self._typeset:
            self._typeset = formula, look = wanted
            self._background.cancel()
            self._formula.clear()
            self._formula.setVisible(bool(formula))
            self._formula.setAccessibleName(formula)
            if formula:
                pixels = FORMULA_PIXELS * look.zoom * look.pixel_ratio * 2
                self._background.run(partial(typeset, formula, pixels), self._show_formula)

    def _show_formula(self, job: Job) -> None:
        if not isinstance(job.result, np.ndarray):
            self._formula.setText("(faulty formula: point here)")
            self._formula.setToolTip(plain_tooltip(str(job.error)))
            return
        ink, ratio = color(Ink.TEXT), self.devicePixelRatioF()
        pixels = np.empty((*job.result.shape, 4), dtype=np.uint8)
        pixels[..., :3], pixels[..., 3] = (ink.red(), ink.green(), ink.blue()), job.result
        image = pg.functions.ndarray_to_qimage(pixels, QImage.Format.Format_RGBA8888)
        # It is set at twice its size, as scaling down is smoother than hinting.
        width = round(min(image.width() / 2, WIDEST_FORMULA * self.width() * ratio))
        picture = QPixmap.fromImage(
            image.scaledToWidth(width, Qt.TransformationMode.SmoothTransformation)
        )
        picture.setDevicePixelRatio(ratio)
        self._formula.setPixmap(picture)
        self._formula.setToolTip("")

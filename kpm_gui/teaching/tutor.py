"""Step through a lesson. Each step puts its scene on show, and the controls stay live."""

from functools import partial
from itertools import pairwise
from pathlib import Path

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QApplication, QWidget

from kpm_engine.scenes.lesson import LESSONS, Lesson, Step, load_lesson, shipped
from kpm_gui.files.errands import Errands
from kpm_gui.files.scene_file import SceneFile
from kpm_gui.teaching.lesson_card import LessonCard

KEYS = {"Right": 1, "PgDown": 1, "Left": -1, "PgUp": -1}


class Tutor(QObject):
    changed = Signal()

    def __init__(self, window: QWidget, scene_file: SceneFile, errands: Errands) -> None:
        super().__init__()
        self.lesson: Lesson | None = None
        self.index = 0
        self._scene_file, self._errands = scene_file, errands
        self._sequel: Path | None = None
        self.card = LessonCard()
        self.card.turned.connect(self.turn)
        self.card.closed.connect(self.leave)
        self._keys = [
            QShortcut(QKeySequence(key), window, partial(self.turn, by)) for key, by in KEYS.items()
        ]
        scene_file.replaced.connect(self.leave)
        self._enable_keys()

    @property
    def step(self) -> Step | None:
        return self.lesson.steps[self.index] if self.lesson else None

    def open(self, path: Path) -> None:
        def ask(lesson: Lesson) -> None:
            begin = partial(self.begin, lesson, path)
            if self.lesson is None:
                self._scene_file.after_asking(begin)
            else:
                begin()

        self._errands.run(f"Opening {path.name}", partial(load_lesson, path), ask)

    def begin(self, lesson: Lesson, path: Path, index: int = 0) -> None:
        paths = list(shipped(LESSONS).values())
        self._sequel = dict(pairwise(paths)).get(path)
        self.lesson = lesson
        self._go_to(index)

    def turn(self, by: int) -> None:
        if self.lesson is None or QApplication.mouseButtons() != Qt.MouseButton.NoButton:
            return
        if 0 <= self.index + by < len(self.lesson.steps):
            self._go_to(self.index + by)
        elif by > 0 and self._sequel is not None:
            self.open(self._sequel)

    def leave(self) -> None:
        if self.lesson is not None:
            self.card.window().setFocus()
            self.lesson = None
            self._enable_keys()
            self.changed.emit()

    def refresh(self) -> None:
        if self.lesson is not None:
            self.card.show_step(self.lesson, self.index, self._sequel is not None)

    def _go_to(self, index: int) -> None:
        assert self.lesson is not None
        self.index = index
        self._scene_file.show_step(self.lesson.steps[index].scene)
        self._enable_keys()
        self.changed.emit()
        self.refresh()

    def _enable_keys(self) -> None:
        for key in self._keys:
            key.setEnabled(self.lesson is not None)

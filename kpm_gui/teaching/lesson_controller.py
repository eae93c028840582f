"""Step through a lesson. Each step puts its scene on show, and the controls stay live."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QApplication, QWidget

from kpm_engine.datasets.data_file import DataFile
from kpm_engine.datasets.painted import Painted
from kpm_engine.workspaces.scenes.lesson import LESSONS, Lesson, Step, load_lesson, shipped
from kpm_engine.workspaces.scenes.scene import Scene
from kpm_gui.files.scene_file import SceneFile
from kpm_gui.files.task_bar import TaskBar
from kpm_gui.history import History
from kpm_gui.teaching.lesson_card import LessonCard

KEYS = {"Right": 1, "PgDown": 1, "Left": -1, "PgUp": -1}


class LessonController(QObject):
    changed = Signal()

    def __init__(
        self, window: QWidget, history: History, scene_file: SceneFile, task_bar: TaskBar
    ) -> None:
        super().__init__()
        self.lesson: Lesson | None = None
        self.index = 0
        self._history, self._scene_file, self._task_bar = history, scene_file, task_bar
        self._neighbours: dict[int, Path] = {}  # the lessons before and after, at −1 and 1
        self.card = LessonCard()
        self.card.turned.connect(self.turn)
        self.card.closed.connect(self.leave)
        self._keys = [
            QShortcut(QKeySequence(key), window, partial(self.turn, by)) for key, by in KEYS.items()
        ]
        scene_file.replaced.connect(self._follow_scene)
        self.changed.connect(self._enable_keys)
        self._enable_keys()

    @property
    def step(self) -> Step | None:
        return self.lesson.steps[self.index] if self.lesson else None

    def open(self, path: Path, index: int = 0) -> None:
        self._task_bar.run(
            f"Opening {path.name}",
            partial(load_lesson, path),
            lambda lesson: self._if_nothing_is_lost(partial(self.begin, lesson, path, index)),
        )

    def begin(self, lesson: Lesson, path: Path, index: int = 0) -> None:
        paths = dict(enumerate(shipped(LESSONS).values()))
        here = next((place for place in paths if paths[place] == path), -2)
        self._neighbours = {by: paths[here + by] for by in (-1, 1) if here + by in paths}
        self.lesson = lesson
        self._go_to(index % len(lesson.steps))

    def turn(self, by: int) -> None:
        if self.lesson is None or QApplication.mouseButtons() != Qt.MouseButton.NoButton:
            return
        if 0 <= self.index + by < len(self.lesson.steps):
            self._if_nothing_is_lost(partial(self._go_to, self.index + by))
        elif by in self._neighbours:
            self.open(self._neighbours[by], min(by, 0))

    def leave(self) -> None:
        if self.lesson is not None:
            self.card.window().setFocus()
            self.lesson = None
            self.changed.emit()

    def refresh(self) -> None:
        if self.lesson is not None:
            self.card.show_step(self.lesson, self.index, 1 in self._neighbours)

    def _if_nothing_is_lost(self, act: Callable[[], None]) -> None:
        """Act, but ask first if work would be lost. In a lesson, only the user's data count."""
        if self.step is not None and _own_data(self._history.scene) == _own_data(self.step.scene):
            act()
        else:
            self._scene_file.after_asking(act)

    def _follow_scene(self, scene: Scene) -> None:
        if self.step is not None and scene is not self.step.scene:
            self.leave()

    def _go_to(self, index: int) -> None:
        assert self.lesson is not None
        self.index = index
        self._scene_file.show(self.lesson.steps[index].scene, None)
        self.changed.emit()
        self.refresh()

    def _enable_keys(self) -> None:
        for key in self._keys:
            key.setEnabled(self.lesson is not None)


def _own_data(scene: Scene) -> tuple[object, ...]:
    source = scene.explore.source
    own = source if isinstance(source, Painted | DataFile) else None
    return own, scene.shelved, scene.curve.table, scene.labs.stability.table

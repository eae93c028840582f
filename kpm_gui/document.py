"""Read and change one workspace's settings."""

from typing import Any, Generic

from PySide6.QtCore import QObject, Signal

from kpm_engine.plotting.panel import Chosen
from kpm_engine.workspaces.scenes.scene import Scene
from kpm_gui.history import History


class Document(QObject, Generic[Chosen]):
    """Holds settings that are neither saved nor undone."""

    changed = Signal()
    edited = Signal()  # before `changed`, when the change is the user's own
    dragging_changed = Signal(bool)

    def __init__(self, part: str, default_settings: Chosen) -> None:
        super().__init__()
        self.part = part  # the workspace's name
        self.default_settings = self._announced = default_settings
        self.is_dragging = False

    @property
    def settings(self) -> Chosen:
        return self._announced

    def apply(self, settings: Chosen) -> None:
        """Make a change that the user asked for."""
        self.edited.emit()
        self.restore(settings)

    def restore(self, settings: Chosen) -> None:
        """Make a change that the user did not ask for."""
        self._take(settings)

    def set_dragging(self, is_dragging: bool) -> None:
        if is_dragging != self.is_dragging:
            self.is_dragging = is_dragging
            self.dragging_changed.emit(is_dragging)

    def _take(self, settings: Chosen) -> None:
        if settings is not self._announced:
            self._announced = settings
            self.changed.emit()


class SceneDocument(Document[Chosen]):
    """Holds settings that are a part of the scene. Each of the user's changes is an undo step."""

    def __init__(self, history: History, part: str) -> None:
        super().__init__(part, getattr(Scene(), part))
        self._history, self._announced = history, getattr(history.scene, part)
        history.changed.connect(self._follow_history)
        history.jumped.connect(self.edited)
        self.dragging_changed.connect(history.set_dragging)

    @property
    def settings(self) -> Chosen:
        return getattr(self._history.scene, self.part)

    def apply(self, settings: Chosen, **other_parts: Any) -> None:
        self.edited.emit()
        self._history.record(**{self.part: settings}, **other_parts)

    def restore(self, settings: Chosen) -> None:
        self._history.amend(**{self.part: settings})

    def _follow_history(self) -> None:
        self._take(self.settings)

"""Read and change one workspace's settings, which are a part of the scene."""

from typing import Any, Generic

from PySide6.QtCore import QObject, Signal

from kpm_engine.plotting.panel import Chosen
from kpm_engine.workspaces.scenes.scene import Scene
from kpm_gui.history import History


class Document(QObject, Generic[Chosen]):
    changed = Signal()
    edited = Signal()  # before `changed`, when the change is the user's own
    dragging_changed = Signal(bool)

    def __init__(self, history: History, part: str) -> None:
        super().__init__()
        self.part = part
        self.is_dragging = False
        self._history = history
        self._announced = self.settings
        history.changed.connect(self._follow_history)
        history.jumped.connect(self.edited)

    @property
    def settings(self) -> Chosen:
        return getattr(self._history.scene, self.part)

    @property
    def default_settings(self) -> Chosen:
        return getattr(Scene(), self.part)

    def apply(self, settings: Chosen, **other_parts: Any) -> None:
        """Record the user's change as a step that can be undone."""
        self.edited.emit()
        self._history.record(**{self.part: settings}, **other_parts)

    def restore(self, settings: Chosen) -> None:
        """Change the settings without an undo step, as the user did not ask for it."""
        self._history.amend(**{self.part: settings})

    def set_dragging(self, is_dragging: bool) -> None:
        if is_dragging != self.is_dragging:
            self.is_dragging = is_dragging
            self._history.set_dragging(is_dragging)
            self.dragging_changed.emit(is_dragging)

    def _follow_history(self) -> None:
        if self.settings is not self._announced:
            self._announced = self.settings
            self.changed.emit()

"""One workspace's part of the scene."""

from typing import Any

from PySide6.QtCore import QObject, Signal

from kpm_gui.history import History


class Document(QObject):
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
        history.travelled.connect(self.edited)

    @property
    def settings(self) -> Any:
        return getattr(self._history.scene, self.part)

    def apply(self, settings: Any, **other_parts: Any) -> None:
        self.edited.emit()
        self._history.record(**{self.part: settings}, **other_parts)

    def restore(self, settings: Any) -> None:
        """A change that the user did not ask for, and so cannot undo."""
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

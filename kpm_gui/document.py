"""The settings, and the edits that controls can make to them."""

from typing import Any

from msgspec.structs import replace
from PySide6.QtCore import QObject, Signal

from kpm_engine.data.sources import Source
from kpm_engine.pipeline.settings import Settings, View


class Document(QObject):
    changed = Signal()
    edited = Signal()  # before `changed`, when the change is the user's own
    dragging_changed = Signal(bool)

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self.settings = settings
        self.is_dragging = False

    def restore(self, settings: Settings) -> None:
        if settings != self.settings:
            self.settings = settings
            self.changed.emit()

    def apply(self, settings: Settings) -> None:
        self.edited.emit()
        self.restore(settings)

    def edit(self, part: str, **fields: Any) -> None:
        """Change fields of one part of the settings: source, model, view or show."""
        self.apply(self._with(part, **fields))

    def adjust_view(self, **fields: Any) -> None:
        """A change that follows from the window's state, not from a choice."""
        self.restore(self._with("view", **fields))

    def open(self, source: Source) -> None:
        """Turn to other data, and forget the values that suited the old."""
        old = self.settings
        model = replace(old.model, sigma=None, dim=None, penalty=None, max_dim=None)
        view = View(aspect=old.view.aspect, svm=old.view.svm)
        self.apply(replace(old, source=source, model=model, view=view))

    def choose(self, **fields: Any) -> None:
        """Set D, λ or the rule, which displace each other. With no field, return to the rule."""
        chosen = self._with("model", **{"dim": None, "penalty": None, **fields})
        self.apply(replace(chosen, view=replace(chosen.view, first_function=None)))

    def set_dragging(self, is_dragging: bool) -> None:
        if is_dragging != self.is_dragging:
            self.is_dragging = is_dragging
            self.dragging_changed.emit(is_dragging)

    def _with(self, part: str, **fields: Any) -> Settings:
        return replace(self.settings, **{part: replace(getattr(self.settings, part), **fields)})

"""Define the base of the sidebar's titled groups of controls."""

from collections.abc import Callable
from typing import Any

from PySide6.QtWidgets import QCheckBox, QHBoxLayout, QVBoxLayout, QWidget

from kpm_engine.workspaces.explore.settings import Settings
from kpm_engine.workspaces.explore.snapshot import Snapshot
from kpm_gui.explorer.document import ExploreDocument
from kpm_gui.widgets.inputs import Chooser, check_box
from kpm_gui.widgets.labels import plain_label
from kpm_gui.widgets.number_control import NumberControl


class Section(QWidget):
    def __init__(self, title: str, document: ExploreDocument) -> None:
        super().__init__()
        self.document = document
        self.column = QVBoxLayout(self)
        self.column.setContentsMargins(0, 0, 0, 0)
        self.column.setSpacing(3)
        self.heading = QHBoxLayout()
        if title:
            self.heading.addWidget(plain_label(title, "heading"))
        self.column.addLayout(self.heading)
        self.folded = QWidget()

    def follow(self, settings: Settings, snapshot: Snapshot | None) -> None:
        """Show the settings. For a value that they leave unset, show the one that the fit used."""
        raise NotImplementedError

    def setter(self, part: str, field: str) -> Callable[[Any], None]:
        return lambda value: self.document.edit(part, **{field: value})

    def fold_the_rest(self) -> None:
        """Put the controls that are added from now on under More settings."""
        self.column = QVBoxLayout(self.folded)
        self.column.setContentsMargins(0, 0, 0, 0)
        self.column.setSpacing(3)

    def add_number(self, control: NumberControl, on_change: Callable[[Any], None]) -> NumberControl:
        control.changed.connect(on_change)
        control.dragging.connect(self.document.set_dragging)
        self.column.addWidget(control)
        return control

    def add_chooser(self, chooser: Chooser, on_choice: Callable[[Any], None]) -> Chooser:
        chooser.chosen.connect(on_choice)
        self.column.addWidget(chooser)
        return chooser

    def add_check_box(self, text: str, tooltip: str, part: str, field: str) -> QCheckBox:
        box = check_box(text, tooltip, self.setter(part, field))
        self.column.addWidget(box)
        return box

    def add_row(self, *widgets: QWidget) -> QWidget:
        row = QWidget()
        layout = QHBoxLayout(row)
        layout.setContentsMargins(0, 0, 0, 0)
        for widget in widgets:
            layout.addWidget(widget, stretch=int(isinstance(widget, Chooser)))
        self.column.addWidget(row)
        return row

"""Show a row of tabs that signals only the user's own choice."""

from collections.abc import Collection

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QTabBar

from kpm_gui.widgets.labels import plain_tooltip


class Tabs(QTabBar):
    chosen = Signal(str)

    def __init__(self, role: str, name: str, tabs: dict[str, tuple[str, str]]) -> None:
        """Build the row. `tabs` gives each key's text and tooltip."""
        super().__init__(drawBase=False, expanding=False, usesScrollButtons=False)
        self.keys = list(tabs)
        self.setObjectName(role)
        self.setAccessibleName(name)
        for text, tooltip in tabs.values():
            self.setTabToolTip(self.addTab(text), plain_tooltip(tooltip))
        self.currentChanged.connect(lambda index: self.chosen.emit(self.keys[index]))

    def show_only(self, keys: Collection[str]) -> None:
        for index, key in enumerate(self.keys):
            if self.isTabVisible(index) != (key in keys):
                with QSignalBlocker(self):
                    self.setTabVisible(index, key in keys)
                self.updateGeometry()

    def set_value(self, key: str) -> None:
        self.blockSignals(True)
        self.setCurrentIndex(self.keys.index(key))
        self.blockSignals(False)

"""What the workspaces share: controls on the left, panels beside them, and a status line."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QHBoxLayout, QSplitter, QVBoxLayout, QWidget

from kpm_gui.widgets.panel import GAP, Panel, zoom


class Workspace(QWidget):
    def lay_out(
        self, controls: QWidget, content: QSplitter, panels: Sequence[Panel], status: QWidget
    ) -> None:
        self._content, self._panels = content, panels
        self._zoomed: Panel | None = None
        for panel in panels:
            panel.zoom_toggled.connect(self.toggle_zoom)
        QShortcut(QKeySequence(Qt.Key.Key_Escape), self, lambda: self.toggle_zoom(None))
        row = QHBoxLayout()
        row.setContentsMargins(GAP, GAP, GAP, 0)
        row.setSpacing(GAP)
        row.addWidget(controls)
        row.addWidget(content, stretch=1)
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(0)
        column.addLayout(row, stretch=1)
        column.addWidget(status)

    @property
    def is_up_to_date(self) -> bool:
        return True

    @property
    def drawn_panels(self) -> list[Panel]:
        """Those on show that have a plot."""
        return [panel for panel in self._panels if panel.isVisibleTo(self) and panel.part()]

    def toggle_zoom(self, panel: Panel | None) -> None:
        self._zoomed = None if panel is self._zoomed else panel
        zoom(self._content, self._panels, self._zoomed)

    def refresh(self) -> None:
        """Draw again although the results are the same, as for a new theme."""
        raise NotImplementedError

    def finish(self, seconds: float) -> bool:
        """Stop any work. Returns whether it ended within that time."""
        raise NotImplementedError

"""A titled card, and splitters that let one card fill their space."""

from collections.abc import Sequence

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QFrame, QHBoxLayout, QSplitter, QVBoxLayout, QWidget

from kpm_engine.figures.parts import Part
from kpm_gui.theme import icon
from kpm_gui.widgets.inputs import icon_button
from kpm_gui.widgets.labels import ElidedLabel, plain_label, plain_tooltip
from kpm_gui.widgets.plot_view import PlotView

GAP = 9


class Panel(QFrame):
    zoom_toggled = Signal(object)

    def __init__(
        self, title: str, tooltip: str, content: QWidget, note_on_left: bool = False
    ) -> None:
        super().__init__()
        self.setObjectName("panel")
        self.title, self.name, self._content = title, title.lower(), content
        self.is_wanted, self._is_zoomed, self._is_eclipsed = True, False, False
        heading = plain_label(title, "heading")
        heading.setToolTip(plain_tooltip(tooltip))
        content.setAccessibleName(title)
        content.setAccessibleDescription(tooltip)
        self.note = ElidedLabel("note", right_aligned=not note_on_left)
        self.zoom_button = icon_button(
            "expand", "Fill the window with this panel, or go back", self._toggle_zoom
        )
        self._header = QHBoxLayout()
        self._header.setContentsMargins(8, 0, 0, 0)
        self._header.setSpacing(12 if note_on_left else 4)
        self._header.addWidget(heading)
        self._header.addWidget(self.note, stretch=1)
        self._header.addWidget(self.zoom_button)
        self.body = QVBoxLayout(self)
        self.body.setContentsMargins(6, 8, 8, 5)
        self.body.setSpacing(3)
        self.body.addLayout(self._header)
        self.body.addWidget(content, stretch=1)

    def part(self) -> Part | None:
        """What it shows, for a figure."""
        plot = self._content.plot if isinstance(self._content, PlotView) else None
        return None if plot is None else Part(self.name, self.title, plot)

    def add_to_header(self, widget: QWidget, gap: int = 0) -> None:
        self._header.insertSpacing(self._header.count() - 1, gap)
        self._header.insertWidget(self._header.count() - 1, widget)

    def set_wanted(self, is_wanted: bool) -> None:
        """An unwanted panel stays hidden, whatever is zoomed."""
        if is_wanted != self.is_wanted:
            self.is_wanted = is_wanted
            if not is_wanted and self._is_zoomed:
                self._toggle_zoom()
            self.setVisible(is_wanted and not self._is_eclipsed)

    def follow_zoom(self, chosen: "Panel | None") -> None:
        self._is_zoomed, self._is_eclipsed = chosen is self, chosen not in (None, self)
        self.setVisible(self.is_wanted and not self._is_eclipsed)
        self.zoom_button.setIcon(icon("shrink" if self._is_zoomed else "expand"))

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self._toggle_zoom()

    def _toggle_zoom(self) -> None:
        self.zoom_toggled.emit(self)


class Shelf(QWidget):
    """Holds panels, and gives way with them when another is zoomed."""


def splitter(orientation: Qt.Orientation, *shares: tuple[QWidget, int]) -> QSplitter:
    split = QSplitter(orientation, childrenCollapsible=False, handleWidth=GAP)
    for widget, _ in shares:
        split.addWidget(widget)
    split.setSizes([100 * share for _, share in shares])
    return split


def zoom(root: QSplitter, panels: Sequence[Panel], chosen: Panel | None) -> None:
    """Show only the chosen panel, or all of them."""
    for part in (*root.findChildren(Shelf), *root.findChildren(QSplitter)):
        part.setVisible(chosen is None or part.isAncestorOf(chosen))
    for panel in panels:
        panel.follow_zoom(chosen)

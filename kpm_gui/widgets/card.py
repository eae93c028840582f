"""Provide a titled card that can explain itself, and the splitters that hold cards."""

from PySide6.QtCore import QPoint, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent
from PySide6.QtWidgets import QFrame, QHBoxLayout, QLabel, QSplitter, QVBoxLayout, QWidget

from kpm_engine.plotting.panel import DrawnPanel
from kpm_gui.theme import icon
from kpm_gui.widgets.inputs import icon_button
from kpm_gui.widgets.labels import PhraseLabel, plain_label, plain_tooltip
from kpm_gui.widgets.plot_view import PlotView

GAP = 9
QUESTION = "What am I looking at?"
EXPLANATION_LETTERS = 52  # in a line


class _Explanation(QLabel):
    """Shows a card's help in a popup, until any click or key."""

    def __init__(self, text: str, parent: QWidget) -> None:
        super().__init__(text, parent, Qt.WindowType.Popup)
        self.setObjectName("explanation")
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setAttribute(Qt.WidgetAttribute.WA_NoMouseReplay)
        self.setWordWrap(True)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.close()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        self.close()


class Card(QFrame):
    zoom_toggled = Signal(object)

    def __init__(
        self, title: str, explanation: str, content: QWidget, note_on_left: bool = False
    ) -> None:
        super().__init__()
        self.setObjectName("panel")
        self.title, self.name, self._content = title, title.lower(), content
        self.explanation = explanation
        self.page: str | None = None  # the tab that it is under
        self.is_wanted, self._is_zoomed, self.is_left_out = True, False, False
        self.heading = heading = plain_label(title, "heading")
        heading.setToolTip(plain_tooltip(explanation))
        content.setAccessibleName(title)
        content.setAccessibleDescription(explanation)
        self.note = PhraseLabel("note", right_aligned=not note_on_left)
        self._help_button = icon_button("help", QUESTION, self._explain)
        self._zoom_button = icon_button(
            "expand", "Fill the window with this panel, or go back", self._toggle_zoom
        )
        self._header = QHBoxLayout()
        self._header.setContentsMargins(8, 0, 0, 0)
        self._header.setSpacing(4)
        self._header.addWidget(heading)
        self._header.addWidget(self._help_button)
        self._header.addWidget(self.note, stretch=1)
        self._header.addWidget(self._zoom_button)
        self.body = QVBoxLayout(self)
        self.body.setContentsMargins(6, 8, 8, 5)
        self.body.setSpacing(3)
        self.body.addLayout(self._header)
        self.body.addWidget(content, stretch=1)

    def part(self) -> DrawnPanel | None:
        """Return the plot on show as a part of a figure, or None if there is none."""
        plot = self._content.plot if isinstance(self._content, PlotView) else None
        return None if plot is None else DrawnPanel(self.name, self.title, plot)

    def add_to_title(self, widget: QWidget) -> None:
        """Add a control that can stand in for the heading."""
        self._header.insertWidget(0, widget)

    def add_to_header(self, widget: QWidget, gap: int = 0) -> None:
        self._header.insertSpacing(self._header.count() - 1, gap)
        self._header.insertWidget(self._header.count() - 1, widget)

    def set_wanted(self, is_wanted: bool) -> None:
        """Say whether the card applies. An unwanted card stays hidden, whatever is zoomed."""
        if is_wanted != self.is_wanted:
            self.is_wanted = is_wanted
            if not is_wanted and self._is_zoomed:
                self._toggle_zoom()
            self.setVisible(is_wanted and not self.is_left_out)

    def take_place(self, is_included: bool, is_zoomed: bool) -> None:
        """Show or hide the card as a zoom or a lesson requires."""
        self._is_zoomed, self.is_left_out = is_zoomed, not is_included
        self.setVisible(self.is_wanted and not self.is_left_out)
        self._zoom_button.setIcon(icon("shrink" if self._is_zoomed else "expand"))

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self._toggle_zoom()

    def _toggle_zoom(self) -> None:
        self.zoom_toggled.emit(self)

    def _explain(self) -> None:
        popup = _Explanation(self.explanation, self)
        popup.ensurePolished()
        width = EXPLANATION_LETTERS * popup.fontMetrics().averageCharWidth()
        popup.setFixedSize(width, popup.heightForWidth(width))
        corner = self._help_button.mapToGlobal(QPoint(0, self._help_button.height()))
        furthest = self.window().geometry().bottomRight() - popup.rect().bottomRight()
        popup.move(min(corner.x(), furthest.x() - GAP), min(corner.y(), furthest.y() - GAP))
        popup.show()


class Shelf(QWidget):
    """Holds cards, and is hidden with them when another card is zoomed."""


def splitter(orientation: Qt.Orientation, *shares: tuple[QWidget, int]) -> QSplitter:
    split = QSplitter(orientation, childrenCollapsible=False, handleWidth=GAP)
    for widget, _ in shares:
        split.addWidget(widget)
    split.setSizes([100 * share for _, share in shares])
    return split

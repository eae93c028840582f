"""Provide a titled card that can explain itself, and the splitters that hold cards."""

from PySide6.QtCore import QEvent, QPoint, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent
from PySide6.QtWidgets import QFrame, QHBoxLayout, QLabel, QSplitter, QVBoxLayout, QWidget

from kpm_engine.plotting.panel import DrawnPanel
from kpm_gui.theme import icon
from kpm_gui.widgets.inputs import icon_button
from kpm_gui.widgets.labels import PhraseLabel, TitleLabel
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
        self.heading = heading = TitleLabel("heading")
        heading.set_text(title)
        content.setAccessibleName(title)
        content.setAccessibleDescription(explanation)
        self.note = PhraseLabel("note", right_aligned=not note_on_left)
        self._make_tools()
        self._header = QHBoxLayout()
        self._header.setContentsMargins(8, 0, 0, 0)
        self._header.setSpacing(4)
        self._header.addWidget(heading)
        self._header.addSpacing(8)
        self._header.addWidget(self.note, stretch=1)
        self.body = QVBoxLayout(self)
        self.body.setContentsMargins(6, 8, 8, 5)
        self.body.setSpacing(3)
        self.body.addLayout(self._header)
        self.body.addWidget(content, stretch=1)

    def part(self) -> DrawnPanel | None:
        """Return the plot on show as a part of a figure, or None if there is none."""
        plot = self._content.plot if isinstance(self._content, PlotView) else None
        return None if plot is None else DrawnPanel(self.name, self.title, plot)

    @property
    def plot_view(self) -> PlotView | None:
        return self._content if isinstance(self._content, PlotView) else None

    def add_to_title(self, widget: QWidget) -> None:
        """Add a control that can stand in for the heading."""
        self._header.insertWidget(0, widget)

    def add_to_header(self, widget: QWidget, gap: int = 0) -> None:
        self._header.addSpacing(gap)
        self._header.addWidget(widget)

    def set_wanted(self, is_wanted: bool) -> None:
        """Say whether the card applies. An unwanted card stays hidden, whatever is zoomed."""
        if is_wanted != self.is_wanted:
            self.is_wanted = is_wanted
            if not is_wanted and self._is_zoomed:
                self.toggle_zoom()
            self.setVisible(is_wanted and not self.is_left_out)

    def take_place(self, is_included: bool, is_zoomed: bool) -> None:
        """Show or hide the card as a zoom or a lesson requires."""
        self._is_zoomed, self.is_left_out = is_zoomed, not is_included
        self.setVisible(self.is_wanted and not self.is_left_out)
        self._zoom_button.setIcon(icon("shrink" if self._is_zoomed else "expand"))
        self._place_tools()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.toggle_zoom()

    def event(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Enter, QEvent.Type.Leave, QEvent.Type.Resize):
            self._place_tools()
        return super().event(event)

    def _make_tools(self) -> None:
        """Float the buttons over a corner, where they show only under the pointer."""
        self._tools = QFrame(self)
        self._tools.hide()
        self._tools.setObjectName("tools")
        self._zoom_button = icon_button(
            "expand", "Fill the window with this panel, or go back", self.toggle_zoom
        )
        buttons = [icon_button("help", QUESTION, self.explain), self._zoom_button]
        if isinstance(view := self._content, PlotView):
            self._whole_button = icon_button(
                "reset", "Undo the zoom (double-click)", view.reset_zoom
            )
            buttons.insert(0, self._whole_button)
            view.zoomed.connect(self._place_tools)
            view.reshaped.connect(self._place_tools)  # as when controls appear under it
        row = QHBoxLayout(self._tools)
        row.setContentsMargins(1, 1, 1, 1)
        row.setSpacing(0)
        for button in buttons:
            button.setFocusPolicy(Qt.FocusPolicy.NoFocus)  # the View menu serves the keyboard
            row.addWidget(button)

    def _place_tools(self) -> None:
        if isinstance(view := self._content, PlotView):
            self._whole_button.setVisible(view.zoom is not None)
        self._tools.adjustSize()
        # Plots leave their lower right corner free; other contents leave the end of the note.
        corner = (
            self._content.geometry().bottomRight()
            if self.plot_view
            else self.note.geometry().bottomRight()
        )
        self._tools.move(corner - self._tools.rect().bottomRight() + QPoint(2, 1))
        self._tools.setVisible(self.underMouse() or self._is_zoomed)
        self._tools.raise_()

    def toggle_zoom(self) -> None:
        self.zoom_toggled.emit(self)

    def explain(self) -> None:
        popup = _Explanation(self.explanation, self)
        popup.ensurePolished()
        width = EXPLANATION_LETTERS * popup.fontMetrics().averageCharWidth()
        popup.setFixedSize(width, popup.heightForWidth(width))
        corner = self._content.mapToGlobal(QPoint(0, 0))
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

"""Hold a workspace's controls in a card on the left, which scrolls if it must."""

from collections.abc import Sequence

from PySide6.QtCore import QCoreApplication, QEvent, QSize, Qt
from PySide6.QtWidgets import QFrame, QScrollArea, QVBoxLayout, QWidget

from kpm_gui.widgets.labels import plain_label


class SidePanel(QFrame):
    def fill(self, sections: Sequence[QWidget]) -> None:
        content = QWidget()
        content.setObjectName("scrolled")
        column = QVBoxLayout(content)
        column.setContentsMargins(13, 8, 13, 0)
        column.setSpacing(0)
        for section in sections:
            column.addWidget(section)
            # The gaps close up on a small screen, before anything has to scroll.
            gap = QWidget()
            gap.setMinimumHeight(5)
            gap.setMaximumHeight(30)
            column.addWidget(gap, stretch=100)
        column.addStretch(1)
        self._scroll = scroll = QScrollArea(widgetResizable=True)
        scroll.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        scroll.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        scroll.setWidget(content)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 2, 0, 2)
        layout.addWidget(scroll)
        self.setObjectName("controls")
        self.setAccessibleName("Controls")

    def sizeHint(self) -> QSize:
        # A stack of panels takes the widest hint, and ignores the style sheet's limit.
        return super().sizeHint().boundedTo(self.maximumSize())

    def scroll_to_top(self) -> None:
        self._scroll.verticalScrollBar().setValue(0)

    def reveal(self, section: QWidget) -> None:
        """Scroll to show as much of the section as there is room for."""
        for _ in range(2):  # the content grows first, and then the scroll bar's range
            QCoreApplication.sendPostedEvents(None, QEvent.Type.LayoutRequest)
        self._scroll.ensureVisible(0, section.geometry().bottom(), 0, 6)
        self._scroll.ensureVisible(0, section.geometry().top(), 0, 6)


def group(title: str, *widgets: QWidget) -> QWidget:
    section = QWidget()
    column = QVBoxLayout(section)
    column.setContentsMargins(0, 0, 0, 0)
    column.setSpacing(4)
    for widget in (plain_label(title, "heading"), *widgets) if title else widgets:
        column.addWidget(widget)
    return section

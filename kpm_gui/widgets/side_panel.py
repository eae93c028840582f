"""A card of controls down the left side, which scrolls if it must."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QScrollArea, QVBoxLayout, QWidget

from kpm_gui.widgets.labels import plain_label

WIDTH = 244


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
        scroll = QScrollArea(widgetResizable=True)
        scroll.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        scroll.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        scroll.setWidget(content)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 2, 0, 2)
        layout.addWidget(scroll)
        self.setObjectName("panel")
        self.setFixedWidth(WIDTH)


def group(title: str, *widgets: QWidget) -> QWidget:
    section = QWidget()
    column = QVBoxLayout(section)
    column.setContentsMargins(0, 0, 0, 0)
    column.setSpacing(4)
    for widget in (plain_label(title, "heading"), *widgets) if title else widgets:
        column.addWidget(widget)
    return section

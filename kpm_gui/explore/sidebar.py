"""The column of controls."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QScrollArea, QVBoxLayout, QWidget

from kpm_gui.document import Document
from kpm_gui.explore.data_section import DataSection
from kpm_gui.explore.model_sections import DimensionSection, KernelSection, ShowSection

WIDTH = 244


class Sidebar(QFrame):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self.data = DataSection(document)
        self.kernel = KernelSection(document)
        self.dimension = DimensionSection(document)
        self.layers = ShowSection(document)
        self.sections = (self.data, self.kernel, self.dimension, self.layers)

        content = QWidget()
        content.setObjectName("scrolled")
        column = QVBoxLayout(content)
        column.setContentsMargins(13, 8, 13, 0)
        column.setSpacing(0)
        for section in self.sections:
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

"""The table of results."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHeaderView, QTableWidget, QTableWidgetItem

from kpm_engine.experiments.sheets import NAME_COLUMNS

_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


class Sheet(QTableWidget):
    def __init__(self) -> None:
        super().__init__()
        self.lines: list[list[str]] = []
        self.setEditTriggers(self.EditTrigger.NoEditTriggers)
        self.setSelectionBehavior(self.SelectionBehavior.SelectRows)
        self.setSelectionMode(self.SelectionMode.SingleSelection)
        self.setTabKeyNavigation(False)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(26)
        self.horizontalHeader().setSectionsClickable(False)
        self.horizontalHeader().setHighlightSections(False)

    def show_lines(self, lines: list[list[str]]) -> None:
        """The first is the header."""
        if lines == self.lines:
            return
        self.lines, (header, *body) = lines, lines
        self.setColumnCount(len(header))
        self.setRowCount(len(body))
        for column, title in enumerate(header):
            self.setHorizontalHeaderItem(column, _cell(title, column))
            modes = QHeaderView.ResizeMode
            mode = modes.ResizeToContents if column < NAME_COLUMNS else modes.Stretch
            self.horizontalHeader().setSectionResizeMode(column, mode)
        for row, line in enumerate(body):
            is_same_set = row > 0 and line[0] == body[row - 1][0]
            for column, text in enumerate(["" if is_same_set else line[0], *line[1:]]):
                self.setItem(row, column, _cell(text, column))
        if body and self.currentRow() < 0:
            self.setCurrentCell(0, 0)


def _cell(text: str, column: int) -> QTableWidgetItem:
    item = QTableWidgetItem(text)
    item.setTextAlignment(_LEFT if column < NAME_COLUMNS else _RIGHT)
    return item

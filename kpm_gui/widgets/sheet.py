"""Show a table of text, with one row selected."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHeaderView, QTableView, QTableWidget, QTableWidgetItem

from kpm_gui.widgets.labels import plain_tooltip

_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


def fit_rows(table: QTableView, least_pixels: int) -> None:
    """Make the rows that high, or higher if the type is large."""
    height = max(least_pixels, table.fontMetrics().height() + 2)
    table.verticalHeader().setMinimumSectionSize(height)
    table.verticalHeader().setDefaultSectionSize(height)


class Sheet(QTableWidget):
    def __init__(self, text_columns: Sequence[int], row_height: int = 26) -> None:
        """Build the table. `text_columns` are aligned left, and the others hold numbers."""
        super().__init__()
        self._text_columns = text_columns
        self.lines: list[list[str]] = []
        self.setEditTriggers(self.EditTrigger.NoEditTriggers)
        self.setSelectionBehavior(self.SelectionBehavior.SelectRows)
        self.setSelectionMode(self.SelectionMode.SingleSelection)
        self.setTabKeyNavigation(False)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.verticalHeader().hide()
        fit_rows(self, row_height)
        self.horizontalHeader().setSectionsClickable(False)
        self.horizontalHeader().setHighlightSections(False)

    def show_lines(self, lines: list[list[str]]) -> None:
        """Show the lines, of which the first is the header."""
        if lines == self.lines:
            return
        self.lines, (header, *body) = lines, lines
        self.setColumnCount(len(header))
        self.setRowCount(len(body))
        for column, title in enumerate(header):
            self.setHorizontalHeaderItem(column, self._cell(title, column))
            modes = QHeaderView.ResizeMode
            # The spare room goes to a last column of text, or else to all those of numbers.
            last = len(header) - 1
            is_wide = (
                column == last if last in self._text_columns else column not in self._text_columns
            )
            mode = modes.Stretch if is_wide else modes.ResizeToContents
            self.horizontalHeader().setSectionResizeMode(column, mode)
        for row, line in enumerate(body):
            is_same_set = row > 0 and line[0] == body[row - 1][0]
            for column, text in enumerate(["" if is_same_set else line[0], *line[1:]]):
                self.setItem(row, column, self._cell(text, column))
        if body and self.currentRow() < 0:
            self.setCurrentCell(0, 0)

    def _cell(self, text: str, column: int) -> QTableWidgetItem:
        item = QTableWidgetItem(text)
        item.setTextAlignment(_LEFT if column in self._text_columns else _RIGHT)
        item.setToolTip(plain_tooltip(text) if column in self._text_columns else "")
        return item

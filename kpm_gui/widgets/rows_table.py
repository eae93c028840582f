"""Show every row in a sortable table. A cell is read only when it comes into view."""

from typing import Any

import numpy as np
from PySide6.QtCore import (
    QAbstractTableModel,
    QEvent,
    QItemSelection,
    QItemSelectionModel,
    QModelIndex,
    QPersistentModelIndex,
    Qt,
    Signal,
)
from PySide6.QtGui import QFont, QKeyEvent, QKeySequence
from PySide6.QtWidgets import QHeaderView, QTableView

from kpm_engine.plotting.palette import Ink
from kpm_engine.runtime.arrays import Indices
from kpm_engine.workspaces.row_list import RowColumn, RowList
from kpm_gui.theme import color
from kpm_gui.widgets.labels import plain_tooltip
from kpm_gui.widgets.selection import Selection
from kpm_gui.widgets.sheet import fit_rows

ROW_PIXELS = 18
MEASURED_ROWS = 12
MEASURED_COLUMNS = 40
MAX_COLUMN_PIXELS = 170
Index = QModelIndex | QPersistentModelIndex
_Item = Qt.ItemDataRole


class _Model(QAbstractTableModel):
    def __init__(self) -> None:
        super().__init__()
        self.listed: RowList | None = None
        self.columns: list[RowColumn] = []
        self.order: Indices = np.empty(0, np.intp)
        self.is_stale = False

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.order)

    def columnCount(self, parent: Index | None = None) -> int:
        return len(self.columns)

    def data(self, index: Index, role: int = _Item.DisplayRole) -> Any:
        if role == _Item.DisplayRole:
            return self.columns[index.column()].texts(self.order[index.row() :][:1])[0]
        if role == _Item.ToolTipRole:
            return plain_tooltip(self.columns[index.column()].whole_text(self.order[index.row()]))
        if role == _Item.ForegroundRole:
            return color(
                Ink.FAINT if self.is_stale else Ink.BAD if self._is_wrong(index) else Ink.TEXT
            )
        if role == _Item.FontRole and self._is_wrong(index):
            font = QFont()
            font.setBold(True)
            return font
        return Qt.AlignmentFlag.AlignCenter if role == _Item.TextAlignmentRole else None

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = _Item.DisplayRole
    ) -> Any:
        if orientation != Qt.Orientation.Horizontal or section >= len(self.columns):
            return None
        title = " ".join(self.columns[section].title.split())
        if role == _Item.ToolTipRole:
            return plain_tooltip(f"Sort by {title}. A third click brings back the first order")
        return title if role == _Item.DisplayRole else None

    def _is_wrong(self, index: Index) -> bool:
        """Say whether the cell holds a wrong prediction."""
        is_wrong = self.listed.is_wrong if self.listed else None
        is_verdict = self.columns[index.column()].is_verdict
        return bool(is_verdict and is_wrong is not None and is_wrong[self.order[index.row()]])


class RowsTable(QTableView):
    """Rows that are selected elsewhere come to the top, where they make one quick range."""

    copy_pressed = Signal()

    def __init__(self, selection: Selection) -> None:
        super().__init__()
        self._model, self._selection, self._is_own_change = _Model(), selection, False
        self.setModel(self._model)
        self.setSelectionBehavior(self.SelectionBehavior.SelectRows)
        self.setHorizontalScrollMode(self.ScrollMode.ScrollPerPixel)
        self.setTabKeyNavigation(False)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setMinimumHeight(4 * ROW_PIXELS)
        side, header = self.verticalHeader(), self.horizontalHeader()
        side.hide()
        fit_rows(self, ROW_PIXELS)
        side.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        # With the table's selection, a header would ask about every selected row at each paint.
        header.setSelectionModel(QItemSelectionModel(self._model, header))
        header.sectionPressed.disconnect()
        header.sectionEntered.disconnect()
        header.setHighlightSections(False)
        header.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        header.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        header.setSortIndicatorShown(True)
        header.setSortIndicatorClearable(True)
        header.sortIndicatorChanged.connect(self._follow_selection)
        self.selectionModel().selectionChanged.connect(self._announce_selection)
        selection.changed.connect(self._follow_selection)

    @property
    def listed(self) -> RowList | None:
        return self._model.listed

    def chosen_rows(self) -> Indices:
        """Return the selected rows, or all of them if none is, in the order on show."""
        order, selected = self._model.order, self._selection.rows
        return order[np.isin(order, selected, kind="table")] if len(selected) else order

    def show_rows(self, listed: RowList | None, is_stale: bool) -> None:
        model = self._model
        model.is_stale = is_stale
        if (listed and listed.contents) != (model.listed and model.listed.contents):
            titles = [column.title for column in listed.columns] if listed else []
            is_new_table = titles != [column.title for column in model.columns]
            if is_new_table:
                self.horizontalHeader().setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
            self._arrange(listed)
            if is_new_table:
                self._size_columns()
        self.viewport().update()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.FontChange and self.model() is not None:
            fit_rows(self, ROW_PIXELS)
            self._size_columns()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Copy):
            self.copy_pressed.emit()
        elif event.key() == Qt.Key.Key_S and self.currentIndex().isValid():
            self._sort_again(self.currentIndex().column())
        else:
            super().keyPressEvent(event)

    def keyboardSearch(self, search: str) -> None:
        """Ignore typed letters, for which Qt would read every row."""

    def _sort_again(self, column: int) -> None:
        """Do what a click on the column's heading does."""
        header, orders = self.horizontalHeader(), Qt.SortOrder
        if header.sortIndicatorSection() != column:
            header.setSortIndicator(column, orders.AscendingOrder)
        elif header.sortIndicatorOrder() == orders.AscendingOrder:
            header.setSortIndicator(column, orders.DescendingOrder)
        else:
            header.setSortIndicator(-1, orders.AscendingOrder)

    def _follow_selection(self) -> None:
        if not self._is_own_change:
            self._arrange(self._model.listed)
            self.scrollToTop()

    def _arrange(self, listed: RowList | None) -> None:
        model, header = self._model, self.horizontalHeader()
        order, columns = (listed.order, listed.columns) if listed else (model.order[:0], [])
        if 0 <= header.sortIndicatorSection() < len(columns):
            keys = columns[header.sortIndicatorSection()].keys(order).astype(float)
            sign = 1 if header.sortIndicatorOrder() == Qt.SortOrder.AscendingOrder else -1
            order = order[np.argsort(np.where(np.isinf(keys), keys, sign * keys), kind="stable")]
        is_selected = np.isin(order, self._selection.rows, kind="table")
        order = np.concatenate([order[is_selected], order[~is_selected]])
        self._is_own_change = True
        if (len(order), len(columns)) == (len(model.order), len(model.columns)):
            model.listed, model.columns, model.order = listed, columns, order
            header.viewport().update()
            self.viewport().update()
        else:
            model.beginResetModel()
            model.listed, model.columns, model.order = listed, columns, order
            model.endResetModel()
        self.clearSelection()
        if count := int(is_selected.sum()):
            block = QItemSelection(model.index(0, 0), model.index(count - 1, len(columns) - 1))
            self.selectionModel().select(block, QItemSelectionModel.SelectionFlag.Select)
        self._is_own_change = False

    def _announce_selection(self) -> None:
        if self._is_own_change:
            return
        spans, order = self.selectionModel().selection(), self._model.order
        rows = [order[spans.at(k).top() : spans.at(k).bottom() + 1] for k in range(spans.count())]
        self._is_own_change = True
        self._selection.select(np.concatenate([order[:0], *rows]))
        self._is_own_change = False

    def _size_columns(self) -> None:
        width, rows = self.fontMetrics().horizontalAdvance, self._model.order[:MEASURED_ROWS]
        for index, column in enumerate(self._model.columns[:MEASURED_COLUMNS]):
            widest = max(width(column.title) + 34, *(width(t) + 22 for t in column.texts(rows)))
            self.setColumnWidth(index, min(widest, MAX_COLUMN_PIXELS))

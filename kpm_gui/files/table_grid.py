"""Show the first rows of a table, under headings that say how each column is used."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtWidgets import QTableView

from kpm_engine.data.formats.table import Role
from kpm_engine.plotting.palette import Ink
from kpm_engine.workspaces.explore.preview import Preview
from kpm_gui.theme import color
from kpm_gui.widgets.labels import plain_tooltip

ROLES: dict[Role, str] = {
    "number": "number",
    "text": "text",
    "label": "label",
    "group": "group",
    "ignored": "left out",
}
SHOWN_ROWS = 200
COLUMN_PIXELS = 148
MAX_FITTED_COLUMNS = 20  # to measure more would hold up the window
Index = QModelIndex | QPersistentModelIndex
_Item = Qt.ItemDataRole


class _Model(QAbstractTableModel):
    def __init__(self, elided: Callable[[str, int], str]) -> None:
        super().__init__()
        self.elided = elided
        self.preview: Preview | None = None

    def rowCount(self, parent: Index | None = None) -> int:
        return min(self.preview.source.table.height, SHOWN_ROWS) if self.preview else 0

    def columnCount(self, parent: Index | None = None) -> int:
        return len(self.preview.source.table.columns) if self.preview else 0

    def data(self, index: Index, role: int = _Item.DisplayRole) -> Any:
        if self.preview is None:
            return None
        use, table = self.preview.use_of(index.column()), self.preview.source.table
        if role == _Item.DisplayRole:
            return table.texts(index.column(), slice(index.row(), index.row() + 1))[0][:200]
        if role == _Item.ForegroundRole:
            return color({"ignored": Ink.FAINT, "label": Ink.ACCENT}.get(use, Ink.TEXT))
        if role == _Item.TextAlignmentRole:
            return Qt.AlignmentFlag.AlignCenter
        return None

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = _Item.DisplayRole
    ) -> Any:
        if (preview := self.preview) is None or role not in (_Item.DisplayRole, _Item.ToolTipRole):
            return None
        table = preview.source.table
        if orientation == Qt.Orientation.Vertical:
            return (
                str(table.lines.array[section])
                if role == _Item.DisplayRole
                else "The line in the file"
            )
        name, use = table.columns[section].name, ROLES[preview.use_of(section)]
        if missing := preview.missing.get(section):
            use += f", {missing:,} missing"
        if role == _Item.DisplayRole:
            return f"{self.elided(name, section)}\n{self.elided(use, section)}"
        reason = preview.roles.reasons.get(section)
        return plain_tooltip(f"{name}: {use}" + (f" ({reason})" if reason else ""))


class TableGrid(QTableView):
    def __init__(self) -> None:
        super().__init__()
        self._model = _Model(self._elided)
        self.setModel(self._model)
        self.setAccessibleName("The table")
        self.setSelectionBehavior(self.SelectionBehavior.SelectColumns)
        self.setTabKeyNavigation(False)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setCornerButtonEnabled(False)
        self.horizontalHeader().setDefaultSectionSize(COLUMN_PIXELS)
        self.horizontalHeader().setHighlightSections(False)
        self.verticalHeader().setDefaultSectionSize(23)
        self.verticalHeader().setSectionsClickable(False)
        self.verticalHeader().setHighlightSections(False)

    @property
    def chosen_columns(self) -> list[int]:
        spans = self.selectionModel().selection()
        return sorted(
            {
                c
                for k in range(spans.count())
                for c in range(spans.at(k).left(), spans.at(k).right() + 1)
            }
        )

    def _elided(self, text: str, column: int) -> str:
        room = max(self.columnWidth(column), COLUMN_PIXELS) - 14
        return self.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, room)

    def show_preview(self, preview: Preview | None) -> None:
        """Show a preview. If its table is the same, keep the selection and the scrolling."""
        model, old = self._model, self._model.preview
        if preview is None or old is None or old.source.table is not preview.source.table:
            model.beginResetModel()
            model.preview = preview
            model.endResetModel()
            self.selectColumn(0)
            if model.columnCount() <= MAX_FITTED_COLUMNS:
                self.resizeColumnsToContents()
        else:
            model.preview = preview
            self.horizontalHeader().viewport().update()
            self.viewport().update()

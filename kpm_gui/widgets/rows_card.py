"""Show a table of rows in a card, with buttons that copy or save the selected ones."""

from typing import Any

from PySide6.QtCore import Signal

from kpm_engine.plotting.panel import DrawnPanel, Panel
from kpm_engine.workspaces.row_list import RowList
from kpm_gui.keys import with_keys
from kpm_gui.widgets.card import Card
from kpm_gui.widgets.inputs import push_button
from kpm_gui.widgets.rows_table import RowsTable
from kpm_gui.widgets.selection import Selection


class RowsCard(Card):
    copy_clicked = Signal(object)  # with a `Listing` of the chosen rows
    export_clicked = Signal(object)

    def __init__(self, panel: Panel[Any, Any], selection: Selection) -> None:
        self._table, self._selection, self._note = RowsTable(selection), selection, ""
        super().__init__(panel.title, panel.help, self._table, note_on_left=True)
        self.name, self.page = panel.name, panel.page
        which = "the selected rows, or all of them if none is selected"
        self._buttons = (
            push_button("Copy", with_keys(f"Copy {which}", "Ctrl+C"), self._copy),
            push_button("Save as CSV…", f"Save {which}", self._export),
        )
        for button in self._buttons:
            button.setObjectName("slim")
            self.add_to_header(button)
        self._table.copy_pressed.connect(self._buttons[0].click)
        selection.changed.connect(self._write_note)

    def part(self) -> DrawnPanel | None:
        if (listed := self._table.listed) is None:
            return None
        return DrawnPanel(self.name, self.title, listed.listing(self._table.chosen_rows()))

    def show_rows(self, listed: RowList | None, note: str, is_stale: bool = False) -> None:
        self._table.show_rows(listed, is_stale)
        for button in self._buttons:
            button.setEnabled(listed is not None and not is_stale)
        self._note = note
        self._write_note()

    def _write_note(self) -> None:
        count = len(self._selection.rows)
        self.note.set_text(f"{count:,} selected    {self._note}".strip() if count else self._note)

    def _copy(self) -> None:
        if (part := self.part()) is not None:
            self.copy_clicked.emit(part.content)

    def _export(self) -> None:
        if (part := self.part()) is not None:
            self.export_clicked.emit(part.content)

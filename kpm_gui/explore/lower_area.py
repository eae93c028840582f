"""Show the rows, the classes or the eigenfunctions, along the bottom of Explore."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QVBoxLayout

from kpm_engine.plotting.panel import DrawnPanel
from kpm_engine.workspaces.explore import class_summary, rows
from kpm_engine.workspaces.explore.row_scores import best_scores, scores_part
from kpm_engine.workspaces.explore.settings import Settings
from kpm_engine.workspaces.explore.snapshot import Snapshot
from kpm_gui.explore.document import ExploreDocument
from kpm_gui.explore.rows_table import RowsTable
from kpm_gui.explore.selection import Selection
from kpm_gui.explore.strip import StripCard
from kpm_gui.widgets.card import Card, Shelf
from kpm_gui.widgets.inputs import push_button
from kpm_gui.widgets.panel_card import PanelCard
from kpm_gui.widgets.switch import Switch


class RowsCard(Card):
    copy_clicked = Signal(object)  # with a `Listing` of the chosen rows
    export_clicked = Signal(object)

    def __init__(self, selection: Selection) -> None:
        self._table, self._selection, self._note = RowsTable(selection), selection, ""
        super().__init__(rows.PANEL.title, rows.PANEL.help, self._table, note_on_left=True)
        which = "the selected rows, or all of them if none is selected"
        self._buttons = (
            push_button("Copy", f"Copy {which} (Ctrl+C)", self._copy),
            push_button("Save as CSV…", f"Save {which}", self._export),
        )
        for button in self._buttons:
            button.setObjectName("slim")
            self.add_to_header(button)
        self._table.copy_pressed.connect(self._buttons[0].click)
        selection.changed.connect(self._write_note)

    def part(self) -> DrawnPanel | None:
        if (scores := self._table.scores) is None:
            return None
        return DrawnPanel(self.name, self.title, rows.listing_of(scores, self._table.chosen_rows()))

    def show_snapshot(self, snapshot: Snapshot | None) -> None:
        scores = best_scores(snapshot) if snapshot else None
        if snapshot is None or scores is None:
            is_stale, self._note = False, rows.missing_message(snapshot) if snapshot else ""
            self._table.show_scores(None, self._selection.rows[:0], is_stale)
        else:
            is_stale, listed = not scores.is_of(snapshot), rows.listed_rows(snapshot, scores)
            self._table.show_scores(scores, listed, is_stale)
            is_coming = scores_part(snapshot) in snapshot.pending
            self._note = rows.mistakes_note(scores, listed) + "    validating…" * is_coming
            self._note = "…" if is_stale else self._note
        for button in self._buttons:
            button.setEnabled(scores is not None and not is_stale)
        self._write_note()

    def _write_note(self) -> None:
        count = len(self._selection.rows)
        self.note.set_text(f"{count:,} selected    " * bool(count) + self._note)

    def _copy(self) -> None:
        if (part := self.part()) is not None:
            self.copy_clicked.emit(part.content)

    def _export(self) -> None:
        if (part := self.part()) is not None:
            self.export_clicked.emit(part.content)


class LowerArea(Shelf):
    def __init__(self, document: ExploreDocument, selection: Selection) -> None:
        super().__init__()
        self.rows, self.strip = RowsCard(selection), StripCard(document)
        self.classes = PanelCard(class_summary.PANEL, document, note_on_left=True)
        self.cards = (self.rows, self.classes, self.strip)
        self._switch = Switch(
            "Lower panel",
            {card.title: card for card in self.cards},
            lambda name: document.edit("view", lower_panel=name),
        )
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        for card in self.cards:
            card.set_wanted(card is self.strip)
            column.addWidget(card)

    def follow(self, settings: Settings, snapshot: Snapshot | None) -> None:
        self.strip.follow(settings, snapshot)
        for card in self.cards:
            card.set_wanted(card.name == settings.view.lower_panel)
        offered = [self.strip.name]
        if snapshot is not None:
            offered += [self.rows.name] * snapshot.lists_rows
            offered += [self.classes.name] * snapshot.has_many_classes
        self._switch.follow(offered)

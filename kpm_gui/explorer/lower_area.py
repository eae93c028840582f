"""Show the rows, the classes or the eigenfunctions, along the bottom of Explore."""

from PySide6.QtWidgets import QVBoxLayout

from kpm_engine.workspaces.explore.lower import class_summary, rows
from kpm_engine.workspaces.explore.measures.row_scores import best_scores, scores_part
from kpm_engine.workspaces.explore.settings import Settings
from kpm_engine.workspaces.explore.snapshot import Snapshot
from kpm_gui.explorer.document import ExploreDocument
from kpm_gui.explorer.strip import StripCard
from kpm_gui.widgets.card import Shelf
from kpm_gui.widgets.panel_card import PanelCard
from kpm_gui.widgets.rows_card import RowsCard
from kpm_gui.widgets.selection import Selection
from kpm_gui.widgets.tabs import Switch


class LowerArea(Shelf):
    def __init__(self, document: ExploreDocument, selection: Selection) -> None:
        super().__init__()
        self.rows, self.strip = RowsCard(rows.PANEL, selection), StripCard(document)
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

    def show_rows(self, snapshot: Snapshot | None) -> None:
        scores = best_scores(snapshot) if snapshot and self.rows.is_wanted else None
        if snapshot is None or scores is None:
            self.rows.show_rows(None, rows.missing_message(snapshot) if snapshot else "")
            return
        listed, is_stale = rows.row_list(snapshot, scores), not scores.is_of(snapshot)
        is_coming = scores_part(snapshot) in snapshot.pending
        note = "…" if is_stale else listed.note(listed.order) + "    validating…" * is_coming
        self.rows.show_rows(listed, note, is_stale)

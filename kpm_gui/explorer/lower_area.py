"""Build the tabs along the bottom of Explore from the engine's records of the studies."""

from dataclasses import replace
from functools import partial

from msgspec import structs
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSizePolicy, QVBoxLayout

from kpm_engine.workspaces.explore.lower.rows import missing_message, row_list
from kpm_engine.workspaces.explore.measures.row_scores import best_scores, scores_part
from kpm_engine.workspaces.explore.panels import PANELS, STUDIES, open_panels
from kpm_engine.workspaces.explore.picture.classes import shown_name
from kpm_engine.workspaces.explore.settings import Settings
from kpm_engine.workspaces.explore.snapshot import ExplorePanel, Snapshot
from kpm_engine.workspaces.explore.tabs.baseline import BASELINE
from kpm_engine.workspaces.explore.tabs.confusion import rows_in_cell
from kpm_gui.explorer.column_controls import ColumnControls
from kpm_gui.explorer.document import ExploreDocument
from kpm_gui.explorer.strip import StripCard
from kpm_gui.widgets.card import Card, Shelf, splitter
from kpm_gui.widgets.inputs import Chooser, push_button
from kpm_gui.widgets.number_control import NumberControl, Scale
from kpm_gui.widgets.panel_card import PanelCard
from kpm_gui.widgets.plot_view import PlotView
from kpm_gui.widgets.rows_card import RowsCard
from kpm_gui.widgets.selection import Selection
from kpm_gui.widgets.tabs import Switch, Tabs

ERROR_TABS = {
    "ROC": "roc",
    "Precision": "precision-recall",
    "Training": "confusion",
    "Hinge": "hinge",
}
MATRICES = ("confusion", "test-confusion", "validated-confusion")
LEAST_HEIGHT = 170


class LowerArea(Shelf):
    def __init__(self, document: ExploreDocument, selection: Selection) -> None:
        super().__init__()
        self._document, self._selection = document, selection
        self._snapshot: Snapshot | None = None
        self.tabs = Tabs(
            "studies", "Lower panel", {name: (one.title, one.help) for name, one in STUDIES.items()}
        )
        self.tabs.chosen.connect(document.show_tab)
        self.rows = RowsCard(PANELS["rows"], selection)
        self.strip = StripCard(PANELS["eigenfunctions"], document)
        panels = [panel for study in STUDIES.values() for panel in study.panels]
        own: dict[str, Card] = {"rows": self.rows, "eigenfunctions": self.strip}
        self.plots = {one.name: self._make_card(one) for one in panels if one.name not in own}
        self.cards = {one.name: (own | self.plots)[one.name] for one in panels}
        self._add_header_controls(document)
        for card in self.cards.values():
            card.set_wanted(card is self.strip)
        row = splitter(
            Qt.Orientation.Horizontal,
            *((self.cards[one.name], round(50 * one.width)) for one in panels),
        )
        # Whatever a tab holds, the rest of the window keeps still.
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.setMinimumHeight(LEAST_HEIGHT)
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(3)
        column.addWidget(self.tabs)
        column.addWidget(row, stretch=1)

    def follow(self, settings: Settings, snapshot: Snapshot | None) -> None:
        view, self._snapshot = settings.view, snapshot
        offered = [name for name, study in STUDIES.items() if study.is_offered(settings, snapshot)]
        self.tabs.show_only([view.tab, *offered])
        self.tabs.set_value(view.tab)
        opened = open_panels(view)
        # The panels follow the view at once, and do not wait for its results.
        shown = snapshot and replace(
            snapshot, settings=structs.replace(snapshot.settings, view=view)
        )
        names = [one.name for one in opened if one.is_shown(shown)] if shown else [opened[0].name]
        for name, card in self.cards.items():
            card.set_wanted(name in names)
        self._errors.follow(() if view.panels else ERROR_TABS.values())
        self._columns.follow(snapshot)
        if (
            snapshot is not None
            and self.plots["roc"].is_wanted | self.plots["precision-recall"].is_wanted
        ):
            classes = snapshot.sample.class_names
            for chooser in self._events:
                chooser.set_options([(f"for {shown_name(name)}", name) for name in classes])
                chooser.set_value(classes[snapshot.event_class])
        baseline = snapshot.get(BASELINE) if snapshot else None
        cost = view.svm_cost or (baseline.validated_cost if baseline else None)
        for control in self._costs:
            control.show_value(cost, can_reset=view.svm_cost is not None)

    def show_rows(self, snapshot: Snapshot | None) -> None:
        scores = best_scores(snapshot) if snapshot and self.rows.is_wanted else None
        if snapshot is None or scores is None:
            self.rows.show_rows(None, missing_message(snapshot) if snapshot else "")
            return
        listed, is_stale = row_list(snapshot, scores), not scores.is_of(snapshot)
        coming = "    validating…" if scores_part(snapshot) in snapshot.pending else ""
        self.rows.show_rows(
            listed, "…" if is_stale else listed.note(listed.order) + coming, is_stale
        )

    def _make_card(self, panel: ExplorePanel) -> PanelCard[Snapshot, Settings]:
        if panel.name not in MATRICES:
            return PanelCard(panel, self._document)
        view = PlotView(is_clickable=True)
        view.clicked.connect(partial(self._select_cell, panel.name))
        return PanelCard(panel, self._document, view)

    def _select_cell(self, panel: str, predicted: float, true: float) -> None:
        if self._snapshot is not None:
            self._selection.select(rows_in_cell(self._snapshot, panel, predicted, true))

    def _add_header_controls(self, document: ExploreDocument) -> None:
        self._columns = ColumnControls(document, self.cards["importance"], self.cards["dependence"])
        self._errors = Switch(
            "Error panel",
            {text: self.cards[name] for text, name in ERROR_TABS.items()},
            lambda name: document.edit("view", error_panel=name),
        )
        search = push_button(
            "Choose σ for me",
            "Take the width with the least error on training points left out",
            lambda: document.choose(sigma="auto"),
        )
        search.setObjectName("slim")
        self.cards["width"].add_to_header(search, gap=8)
        self._events = [self._add_event(name) for name in ("roc", "precision-recall")]
        self._costs = [
            self._add_cost(
                "svm", "How dearly the SVM pays for a point inside its margin", 0.1, 1e3
            ),
            self._add_cost("ridge", "One over the penalty on the squared norm", 0.01, 1e6),
        ]

    def _add_event(self, panel: str) -> Chooser:
        chooser = Chooser("Event", "The class that is looked for")
        chooser.setObjectName("slim")
        chooser.setMinimumContentsLength(7)
        chooser.chosen.connect(lambda name: self._document.edit("view", focus=name))
        self.cards[panel].add_to_header(chooser)
        return chooser

    def _add_cost(self, panel: str, tooltip: str, low: float, high: float) -> NumberControl:
        control = NumberControl("C", tooltip, Scale(low, high, 160, is_log=True), in_one_row=True)
        control.setFixedWidth(200)
        control.changed.connect(lambda cost: self._document.edit("view", svm_cost=cost))
        control.dragging.connect(self._document.set_dragging)
        self.cards[panel].add_to_header(control)
        return control

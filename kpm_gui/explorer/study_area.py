"""Build the tabs under the risk curve from the engine's records of the studies."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QVBoxLayout

from kpm_engine.workspaces.explore.panels import STUDIES
from kpm_engine.workspaces.explore.settings import Settings
from kpm_engine.workspaces.explore.snapshot import ExplorePanel, Snapshot
from kpm_engine.workspaces.explore.tabs.baseline import BASELINE
from kpm_engine.workspaces.explore.tabs.confusion import describe_cell, rows_in_cell
from kpm_gui.explorer.column_controls import ColumnControls
from kpm_gui.explorer.document import ExploreDocument
from kpm_gui.widgets.card import Shelf, splitter
from kpm_gui.widgets.inputs import push_button
from kpm_gui.widgets.labels import plain_tooltip
from kpm_gui.widgets.number_control import NumberControl, Scale
from kpm_gui.widgets.panel_card import PanelCard
from kpm_gui.widgets.plot_view import PlotView
from kpm_gui.widgets.selection import Selection
from kpm_gui.widgets.tabs import Switch, Tabs

ERROR_TABS = {"ROC": "roc", "PR": "precision-recall", "Training": "confusion", "Hinge": "hinge"}
MATRICES = ("confusion", "test-confusion", "validated-confusion")
AWAITING_A_FIT = (
    "weights",
    "test-confusion",
    "validated-confusion",
    "roc",
    "precision-recall",
    "residuals",
    "hinge",
    "ridge",
)


class StudyArea(Shelf):
    def __init__(self, document: ExploreDocument, selection: Selection) -> None:
        super().__init__()
        self._document, self._selection = document, selection
        self._snapshot: Snapshot | None = None
        titles = {name: (study.title, study.help) for name, study in STUDIES.items()}
        self._tabs = Tabs("studies", "Study", titles)
        self._tabs.chosen.connect(document.show_study)
        panels = (panel for study in STUDIES.values() for panel in study.panels)
        self.cards = {panel.name: self._make_card(panel) for panel in panels}
        self._add_header_controls(document)
        self._columns = ColumnControls(document, self.cards["importance"], self.cards["dependence"])
        self._errors = Switch(
            "Error panel",
            {text: self.cards[name] for text, name in ERROR_TABS.items()},
            lambda name: document.edit("view", error_panel=name),
        )
        for card in self.cards.values():
            card.set_wanted(False)  # or the window would make room for all of them
        row = splitter(Qt.Orientation.Horizontal, *((card, 50) for card in self.cards.values()))
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(3)
        column.addWidget(self._tabs)
        column.addWidget(row, stretch=1)

    def follow(self, settings: Settings, snapshot: Snapshot | None) -> None:
        view, tabs = settings.view, self._tabs
        self._snapshot = snapshot
        offered = [name for name, study in STUDIES.items() if study.is_offered(settings, snapshot)]
        tabs.show_only([view.study, *offered])
        tabs.set_value(view.study)
        for name, card in self.cards.items():
            is_open = card.page == view.study
            is_shown = card.panel.is_shown(snapshot) if snapshot else name not in AWAITING_A_FIT
            card.set_wanted(is_open and is_shown)
        self._errors.follow(ERROR_TABS.values())
        self._columns.follow(snapshot)
        is_curve = getattr(settings.source, "is_curve", False)  # a blank canvas has no snapshot
        is_regression = snapshot.sample.is_regression if snapshot else is_curve
        title, place = "Ridge" if is_regression else "SVM", tabs.keys.index("svm")
        if tabs.tabText(place) != title:
            tabs.setTabText(place, title)
        baseline = snapshot.get(BASELINE) if snapshot else None
        cost = view.svm_cost or (baseline.validated_cost if baseline else None)
        for control in self._costs:
            control.show_value(cost, can_reset=view.svm_cost is not None)

    def _make_card(self, panel: ExplorePanel) -> PanelCard[Snapshot, Settings]:
        if panel.name not in MATRICES:
            return PanelCard(panel, self._document)
        view = PlotView(is_clickable=True)
        view.clicked.connect(partial(self._select_cell, panel.name))
        view.hovered.connect(partial(self._describe_cell, view))
        return PanelCard(panel, self._document, view)

    def _describe_cell(self, view: PlotView, predicted: float, true: float) -> None:
        if view.plot is not None:
            view.setToolTip(plain_tooltip(describe_cell(view.plot, predicted, true)))

    def _select_cell(self, panel: str, predicted: float, true: float) -> None:
        if self._snapshot is not None:
            self._selection.select(rows_in_cell(self._snapshot, panel, predicted, true))

    def _add_header_controls(self, document: ExploreDocument) -> None:
        search = push_button(
            "Choose σ for me",
            "Take the width with the least error on training points left out",
            lambda: document.choose(sigma="auto"),
        )
        search.setObjectName("slim")
        self.cards["width"].add_to_header(search, gap=8)
        self._costs = [
            self._add_cost(
                "svm", "How dearly the SVM pays for a point inside its margin", 0.1, 1e3
            ),
            self._add_cost("ridge", "One over the penalty on the squared norm", 0.01, 1e6),
        ]

    def _add_cost(self, panel: str, tooltip: str, low: float, high: float) -> NumberControl:
        control = NumberControl("C", tooltip, Scale(low, high, 160, is_log=True), in_one_row=True)
        control.setFixedWidth(230)
        control.changed.connect(lambda cost: self._document.edit("view", svm_cost=cost))
        control.dragging.connect(self._document.set_dragging)
        self.cards[panel].add_to_header(control)
        return control

"""Build the tabs under the risk curve from the engine's records of the studies."""

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QVBoxLayout

from kpm_engine.workspaces.explore.panels import STUDIES
from kpm_engine.workspaces.explore.settings import Settings
from kpm_engine.workspaces.explore.snapshot import Snapshot
from kpm_engine.workspaces.explore.svm_baseline import SVM
from kpm_gui.explore.document import ExploreDocument
from kpm_gui.widgets.card import Shelf, splitter
from kpm_gui.widgets.inputs import push_button
from kpm_gui.widgets.number_control import NumberControl, Scale
from kpm_gui.widgets.panel_card import PanelCard
from kpm_gui.widgets.tabs import Tabs


class StudyArea(Shelf):
    def __init__(self, document: ExploreDocument) -> None:
        super().__init__()
        titles = {name: (study.title, study.help) for name, study in STUDIES.items()}
        self._tabs = Tabs("studies", "Study", titles)
        self._tabs.chosen.connect(document.show_study)
        panels = (panel for study in STUDIES.values() for panel in study.panels)
        self.cards = {panel.name: PanelCard(panel, document) for panel in panels}
        self._add_header_controls(document)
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
        for index, study in enumerate(STUDIES.values()):
            is_offered = study.name == view.study or study.is_offered(settings)
            if tabs.isTabVisible(index) != is_offered:
                with QSignalBlocker(tabs):
                    tabs.setTabVisible(index, is_offered)
        tabs.set_value(view.study)
        for name, card in self.cards.items():
            is_open = card.page == view.study
            card.set_wanted(
                is_open and (card.panel.is_shown(snapshot) if snapshot else name != "weights")
            )
        baseline = snapshot.get(SVM) if snapshot else None
        cost = view.svm_cost or (baseline.validated_cost if baseline else None)
        self._cost.show_value(cost, can_reset=view.svm_cost is not None)

    def _add_header_controls(self, document: ExploreDocument) -> None:
        search = push_button(
            "Choose σ for me",
            "Take the width with the fewest mistakes on training points left out",
            lambda: document.choose(sigma="auto"),
        )
        search.setObjectName("slim")
        self.cards["width"].add_to_header(search, gap=8)
        self._cost = NumberControl(
            "C",
            "How dearly the SVM pays for a point inside its margin",
            Scale(0.1, 1_000, 160, is_log=True),
            in_one_row=True,
        )
        self._cost.setFixedWidth(230)
        self._cost.changed.connect(lambda cost: document.edit("view", svm_cost=cost))
        self._cost.dragging.connect(document.set_dragging)
        self.cards["svm"].add_to_header(self._cost)

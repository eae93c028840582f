"""Show the curve on which D is chosen, close up or whole."""

from PySide6.QtWidgets import QToolButton

from kpm_engine.plotting.marks import Plot
from kpm_engine.workspaces.explore.choosing.risk import risk_plot
from kpm_engine.workspaces.explore.measures.validated import lacks_test_rows
from kpm_engine.workspaces.explore.panels import PANELS
from kpm_engine.workspaces.explore.settings import Settings
from kpm_engine.workspaces.explore.snapshot import Snapshot
from kpm_gui.explorer.document import ExploreDocument
from kpm_gui.widgets.labels import plain_tooltip
from kpm_gui.widgets.panel_card import PanelCard
from kpm_gui.widgets.show_menu import ShowMenu


class RiskCard(PanelCard[Snapshot, Settings]):
    def __init__(self, document: ExploreDocument) -> None:
        super().__init__(PANELS["risk"], document)
        self._snapshot: Snapshot | None = None
        self._drawn: Plot | None = None
        self._edit = document.edit
        self.whole_button = QToolButton()
        self.whole_button.setObjectName("bar")
        self.whole_button.setToolTip(
            plain_tooltip("Show the steep start too, or go back to the close-up")
        )
        self.whole_button.clicked.connect(self._toggle_whole)
        self.show_menu = menu = ShowMenu("the plot of the risk", self._refresh_menu)
        menu.add(
            "test",
            "Test risk and error",
            "On points that were not used for training",
            lambda is_on: document.edit("show", test_error=is_on, test_risk=False),
        )
        menu.add(
            "validated",
            "Validated risk and error",
            "Cross-validate every D. Setting a D does this too",
            lambda is_on: document.edit("view", validated_curve=is_on),
        )
        menu.add(
            "choice",
            "The slope and its choice",
            "Hide them to make your own guess first",
            lambda is_on: document.edit("show", choice=is_on),
        )
        self.add_to_header(self.whole_button, gap=6)
        self.add_to_header(menu)

    def follow(self, settings: Settings) -> None:
        self.whole_button.setText("Close up" if settings.show.whole_curve else "Whole curve")
        self.whole_button.setVisible(settings.show.choice)

    def draw(self, result: Snapshot, hold_axes: bool = False) -> None:
        self._snapshot, self._drawn = result, risk_plot(result, self._drawn if hold_axes else None)
        self.show_plot(self._drawn)

    def _toggle_whole(self) -> None:
        self.view.reset_zoom()
        self._edit("show", whole_curve=not self._document.settings.show.whole_curve)

    def _refresh_menu(self) -> None:
        settings, menu, snapshot = self._document.settings, self.show_menu, self._snapshot
        is_validated = snapshot is not None and lacks_test_rows(snapshot)
        menu.set_state("test", settings.show.test_error, not is_validated)
        menu.set_state(
            "validated",
            settings.view.validated_curve,
            is_validated and snapshot is not None and not snapshot.shows_machine,
        )
        menu.set_state("choice", settings.show.choice)

"""Keep the labs' controls and plots in step with their settings and their worker."""

from functools import partial
from pathlib import Path
from typing import Any

from msgspec.structs import replace
from PySide6.QtWidgets import QSizePolicy, QStackedWidget

from kpm_engine.workspaces.labs import TABS
from kpm_engine.workspaces.labs.explorer import LabExplorer
from kpm_engine.workspaces.labs.oracle.settings import REPEATS
from kpm_engine.workspaces.labs.settings import MORE_PLOTS, LabSettings, with_table
from kpm_engine.workspaces.labs.snapshot import (
    LabSnapshot,
    NoiseSnapshot,
    OracleSnapshot,
    StabilitySnapshot,
)
from kpm_engine.workspaces.labs.table import read_curve_table
from kpm_gui.dialogs import TABLES, ask_for_file
from kpm_gui.document import SceneDocument
from kpm_gui.files.task_bar import TaskBar
from kpm_gui.history import History
from kpm_gui.labs.cards import arrange, make_cards
from kpm_gui.labs.noise_controls import NoiseControls
from kpm_gui.labs.oracle_controls import OracleControls
from kpm_gui.labs.stability_controls import StabilityControls
from kpm_gui.live_workspace import LiveWorkspace
from kpm_gui.session import Session
from kpm_gui.widgets.pages import Pages
from kpm_gui.widgets.status_line import Light, Offer


class LabsWorkspace(LiveWorkspace[LabSettings, LabSnapshot]):
    PRINCIPAL = (
        *("signal", "projection", "tikhonov"),
        *("excess", "excess-by-penalty"),
        *("examples", "curves", "risks", "gap"),
    )

    def __init__(self, history: History, task_bar: TaskBar) -> None:
        super().__init__(Session(SceneDocument[LabSettings](history, "labs"), LabExplorer()))
        self._task_bar = task_bar
        self.noise, self.oracle = NoiseControls(), OracleControls()
        self.stability = StabilityControls()
        self._cards = make_cards(self.document)
        self._arrange()
        self._connect()
        self.session.start()
        self.follow_session()

    def edit(self, **fields: Any) -> None:
        """Change the settings of the lab on show."""
        settings = self.settings
        changes = {"noise": settings.with_noise, "oracle": settings.with_oracle}
        self.document.apply(changes.get(settings.page, settings.with_stability)(**fields))

    def open(self, path: Path) -> None:
        self._task_bar.run(
            f"Reading {path.name}",
            partial(read_curve_table, path),
            lambda table: self.document.apply(with_table(self.settings, table)),
        )

    def refresh(self) -> None:
        self._follow_settings()
        for card in self._cards.values():
            if self.snapshot and card.is_wanted and card.page == self.snapshot.settings.page:
                card.draw(self.snapshot, hold_axes=self.document.is_dragging)

    def verdict(self, result: LabSnapshot) -> tuple[Light, str, list[Offer]]:
        if result.settings.page != self.settings.page:
            return Light.BUSY, "Getting ready…", []
        text = " ".join(
            [result.summary, *(diagnostic.message for diagnostic in result.diagnostics)]
        )
        return Light.DOUBT if result.diagnostics else Light.GOOD, text, self._offers()

    def cancel_actions(self) -> list[Offer]:
        is_running = self.settings.page == "oracle" and self.settings.oracle.repeats
        return [Offer("Cancel", partial(self.edit, repeats=0))] if is_running else []

    def _arrange(self) -> None:
        self._sides = QStackedWidget()
        self._sides.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Preferred)
        for controls in (self.noise, self.oracle, self.stability):
            self._sides.addWidget(controls)
        cards = list(self._cards.values())
        self._pages = Pages(cards, TABS, arrange(self._cards))
        self.lay_out(self._sides, self._pages.content, cards, self.status)

    def _connect(self) -> None:
        self._pages.tabs.chosen.connect(self._turn_to)
        for controls in (self.noise, self.oracle, self.stability):
            controls.edited.connect(lambda fields: self.edit(**fields))
            controls.dragging.connect(self.document.set_dragging)
        self.stability.open_clicked.connect(self._ask_for_table)

    def _follow_settings(self) -> None:
        page, shown = self.settings.page, self.snapshot
        self._pages.turn_to(page, hidden=() if self.settings.noise.more_plots else MORE_PLOTS)
        if page == "noise":
            self._sides.setCurrentWidget(self.noise)
            self.noise.follow(
                self.settings.noise, shown if isinstance(shown, NoiseSnapshot) else None
            )
        elif page == "oracle":
            self._sides.setCurrentWidget(self.oracle)
            self.oracle.follow(
                self.settings.oracle, shown if isinstance(shown, OracleSnapshot) else None
            )
        else:
            self._sides.setCurrentWidget(self.stability)
            fitted = shown if isinstance(shown, StabilitySnapshot) else None
            self.stability.follow(self.settings.stability, fitted, can_move=page == "stability")

    def _offers(self) -> list[Offer]:
        """Return a button for each value set by hand, which makes it automatic, or to resume."""
        page, noise = self.settings.page, self.settings.noise
        if page == "oracle" and not self.settings.oracle.repeats:
            return [Offer("Continue", partial(self.edit, repeats=REPEATS))]
        by_hand = {
            ("dimension", "Use the penalty's D"): page == "noise" and noise.dimension,
            ("zeta", "Use the best ζ"): page == "noise" and noise.zeta,
            ("penalty", "Use its λ"): page == "generalisation" and self.settings.stability.penalty,
        }
        return [
            Offer(text, partial(self.edit, **{field: None}))
            for (field, text), is_set in by_hand.items()
            if is_set
        ]

    def _turn_to(self, page: str) -> None:
        if not self._pages.tabs.hasFocus():
            self.setFocus()  # or the focus would land in one of the other lab's number fields
        self.document.apply(replace(self.settings, page=page))

    def _ask_for_table(self) -> None:
        if (path := ask_for_file(self, "Open a table of inputs and curves", TABLES)) is not None:
            self.open(path)

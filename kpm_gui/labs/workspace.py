"""Keep the labs' controls and plots in step with their settings and their worker."""

from functools import partial
from pathlib import Path
from typing import Any

from msgspec.structs import replace
from PySide6.QtWidgets import QStackedWidget

from kpm_engine.workspaces.labs import gestures
from kpm_engine.workspaces.labs.explorer import LabExplorer, LabSnapshot
from kpm_engine.workspaces.labs.noise import NoiseSnapshot
from kpm_engine.workspaces.labs.settings import LabSettings
from kpm_engine.workspaces.labs.stability import StabilitySnapshot
from kpm_engine.workspaces.labs.table_file import read_curve_table
from kpm_gui.dialogs import TABLES, ask_for_file
from kpm_gui.files.task_bar import TaskBar
from kpm_gui.history import History
from kpm_gui.labs import pages
from kpm_gui.labs.noise_controls import NoiseControls
from kpm_gui.labs.stability_controls import StabilityControls
from kpm_gui.live_workspace import LiveWorkspace, paged
from kpm_gui.widgets.side_panel import WIDTH
from kpm_gui.widgets.status_line import Offer
from kpm_gui.widgets.tabs import Tabs

REACH_PIXELS = 9


class LabsWorkspace(LiveWorkspace):
    PRINCIPAL = ("signal", "projection", "tikhonov", "examples", "curves", "risks", "gap")

    def __init__(self, history: History, task_bar: TaskBar) -> None:
        super().__init__(history, "labs", LabExplorer())
        self._task_bar = task_bar
        self._is_first_touch = False  # of a drag, which may pick an example up
        self.noise, self.stability = NoiseControls(), StabilityControls()
        self.tabs = Tabs("studies", "Page", pages.TABS)
        self.panels = pages.make_panels()
        self._arrange()
        self._connect()
        self.start()

    @property
    def settings(self) -> LabSettings:
        return self.document.settings

    @property
    def snapshot(self) -> LabSnapshot | None:
        return self.session.result

    def edit(self, **fields: Any) -> None:
        """Change the lab on show."""
        lab = "noise" if self.settings.page == "noise" else "stability"
        self.document.apply(
            replace(self.settings, **{lab: replace(getattr(self.settings, lab), **fields)})
        )

    def open(self, path: Path) -> None:
        self._task_bar.run(
            f"Reading {path.name}",
            partial(read_curve_table, path),
            lambda table: self.document.apply(gestures.with_table(self.settings, table)),
        )

    def refresh(self) -> None:
        self._follow_settings()
        for panel in self.panels.values():
            if self.snapshot is not None and panel.kind.page == self.snapshot.settings.page:
                panel.draw(self.snapshot, hold_axes=self.document.is_dragging)

    def verdict(self, result: LabSnapshot) -> tuple[str, str, list[Offer]]:
        if result.settings.page != self.settings.page:
            return "busy", "Getting ready…", []
        text = " ".join(
            [result.summary, *(diagnostic.message for diagnostic in result.diagnostics)]
        )
        return "doubt" if result.diagnostics else "good", text, self._offers()

    def _arrange(self) -> None:
        self._sides = QStackedWidget()
        self._sides.setFixedWidth(WIDTH)
        self._sides.addWidget(self.noise)
        self._sides.addWidget(self.stability)
        self._layouts = pages.arrange(self.panels)
        content = paged(self.tabs, list(self._layouts.values()))
        self.lay_out(self._sides, content, list(self.panels.values()), self.status)

    def _connect(self) -> None:
        self.tabs.chosen.connect(self._turn_to)
        for controls in (self.noise, self.stability):
            controls.edited.connect(lambda fields: self.edit(**fields))
            controls.dragging.connect(self._set_dragging)
        self.stability.open_clicked.connect(self._ask_for_table)
        for panel in self.panels.values():
            panel.view.dragging.connect(self._set_dragging)
        for name, field in pages.DRAGS.items():
            self.panels[name].view.dragged_to.connect(partial(self._drag_setting, field))
        self.panels["examples"].view.dragged_to.connect(self._drag_example)

    def _follow_settings(self) -> None:
        page, shown = self.settings.page, self.snapshot
        self.tabs.set_value(page)
        for panel in self.panels.values():
            panel.set_wanted(panel.kind.page == page)
        for key, layout in self._layouts.items():
            layout.setVisible(key == page)
        if page == "noise":
            self._sides.setCurrentWidget(self.noise)
            self.noise.follow(
                self.settings.noise, shown if isinstance(shown, NoiseSnapshot) else None
            )
        else:
            self._sides.setCurrentWidget(self.stability)
            fitted = shown if isinstance(shown, StabilitySnapshot) else None
            self.stability.follow(self.settings.stability, fitted, can_move=page == "stability")

    def _offers(self) -> list[Offer]:
        """Back from a value set by hand to the rule's own."""
        page, noise = self.settings.page, self.settings.noise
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
        if not self.tabs.hasFocus():
            self.setFocus()  # or it would pass to a number among the other lab's controls
        self.document.apply(replace(self.settings, page=page))

    def _drag_setting(self, field: str, x: float, _y: float) -> None:
        if self.snapshot is not None and self.snapshot.settings.page == self.settings.page:
            self.edit(**gestures.dragged_setting(self.snapshot, field, x))

    def _drag_example(self, x: float, y: float) -> None:
        view, shown = self.panels["examples"].view, self.snapshot
        if view.plot is None or not isinstance(shown, StabilitySnapshot):
            return
        swap = self.settings.stability.swap
        if self._is_first_touch:
            self._is_first_touch = False
            across, up = view.plot.x, view.plot.y
            reach = (
                REACH_PIXELS * (across.high - across.low) / view.frame.width(),
                REACH_PIXELS * (up.high - up.low) / view.frame.height(),
            )
            if (picked := gestures.picked_up(shown, x, y, reach)) is not None:
                self.edit(swap=picked)
                return
        self.edit(swap=gestures.moved_to(shown, swap, x, y))

    def _set_dragging(self, is_dragging: bool) -> None:
        self._is_first_touch = is_dragging
        self.document.set_dragging(is_dragging)

    def _ask_for_table(self) -> None:
        if (path := ask_for_file(self, "Open a table of inputs and curves", TABLES)) is not None:
            self.open(path)

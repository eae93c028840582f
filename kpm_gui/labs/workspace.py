"""Keep the labs' controls and plots in step with their settings and their worker."""

from collections import deque
from functools import partial
from pathlib import Path
from typing import Any

from msgspec.structs import replace
from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtWidgets import QStackedWidget, QVBoxLayout

from kpm_engine.pipeline.job import Job
from kpm_engine.pipeline.labs import gestures
from kpm_engine.pipeline.labs.explorer import LabExplorer, LabSnapshot
from kpm_engine.pipeline.labs.noise import NoiseSnapshot
from kpm_engine.pipeline.labs.settings import LabSettings
from kpm_engine.pipeline.labs.stability import StabilitySnapshot
from kpm_engine.pipeline.labs.table import CurveTable
from kpm_engine.pipeline.labs.table_file import read_curve_table
from kpm_engine.pipeline.snapshot import Failure
from kpm_engine.pipeline.worker import Worker
from kpm_engine.plots.labs import PANELS
from kpm_gui.dialogs import TABLES, ask_for_file
from kpm_gui.labs import pages
from kpm_gui.labs.noise_controls import NoiseControls
from kpm_gui.labs.stability_controls import StabilityControls
from kpm_gui.widgets.panel import Panel, Shelf, splitter
from kpm_gui.widgets.side_panel import WIDTH
from kpm_gui.widgets.status_line import Offer, StatusLine, explain
from kpm_gui.widgets.tabs import Tabs
from kpm_gui.widgets.workspace import Workspace

POLL_MS = 30
REACH_PIXELS = 9


class LabsWorkspace(Workspace):
    _event_waiting = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.settings = LabSettings()
        self.snapshot: LabSnapshot | None = None
        self._error: Exception | None = None
        self._is_dragging = False
        self._is_first_touch = False  # of a drag, which may pick an example up
        self._events: deque[object] = deque()
        self._worker = Worker(self._deliver, LabExplorer())
        self._event_waiting.connect(self._receive, Qt.ConnectionType.QueuedConnection)
        self._reading: Job | None = None
        self._poll = QTimer(self, interval=POLL_MS)
        self._poll.timeout.connect(self._collect_table)

        self.noise, self.stability = NoiseControls(), StabilityControls()
        self.tabs, self.status = Tabs("studies", "Page", pages.TABS), StatusLine()
        self.panels = pages.make_panels()
        self._arrange()
        self._connect()
        self.apply(self.settings)

    @property
    def is_up_to_date(self) -> bool:
        shown = self.snapshot
        is_current = shown is not None and shown.is_finished and shown.settings == self.settings
        return is_current and self._reading is None

    def edit(self, **fields: Any) -> None:
        """Change the lab on show."""
        lab = "noise" if self.settings.page == "noise" else "stability"
        self.apply(replace(self.settings, **{lab: replace(getattr(self.settings, lab), **fields)}))

    def apply(self, settings: LabSettings) -> None:
        self.settings, self._error = settings, None
        self._worker.request(settings)
        self._follow_settings()

    def open(self, path: Path) -> None:
        if self._reading is not None:
            self._reading.cancel()
        self._reading = Job(partial(read_curve_table, path))
        self._poll.start()
        self._report()

    def refresh(self) -> None:
        self._follow_settings()
        if self.snapshot is not None:
            for name in PANELS[self.snapshot.settings.page]:
                self.panels[name].draw(self.snapshot, hold_axes=self._is_dragging)

    def finish(self, seconds: float) -> bool:
        has_read = self._reading is None or self._reading.cancel(seconds)
        return self._worker.close(seconds) and has_read

    def toggle_zoom(self, panel: Panel | None) -> None:
        super().toggle_zoom(panel)
        self._follow_settings()

    def _arrange(self) -> None:
        self._sides = QStackedWidget()
        self._sides.setFixedWidth(WIDTH)
        self._sides.addWidget(self.noise)
        self._sides.addWidget(self.stability)
        self._layouts, shelf = pages.arrange(self.panels), Shelf()
        column = QVBoxLayout(shelf)
        column.setSpacing(3)
        column.setContentsMargins(0, 0, 0, 0)
        column.addWidget(self.tabs)
        for layout in self._layouts.values():
            column.addWidget(layout, stretch=1)
        content = splitter(Qt.Orientation.Horizontal, (shelf, 1))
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
        for key, layout in self._layouts.items():
            for name in PANELS[key]:
                self.panels[name].set_wanted(key == page)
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
        self._report()

    def _report(self) -> None:
        shown = self.snapshot
        self.status.activity.setText("up to date" if self.is_up_to_date else "updating…")
        if self._reading is not None:
            self.status.say("busy", "Reading the table…")
        elif self._error is not None:
            self.status.say("bad", f"{explain(self._error)} The last good result stays.")
        elif shown is None or shown.settings.page != self.settings.page:
            self.status.say("busy", "Getting ready…")
        else:
            text = " ".join([shown.summary, *(notice.message for notice in shown.notices)])
            self.status.say("doubt" if shown.notices else "good", text, self._offers())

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
        self.apply(replace(self.settings, page=page))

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
        self._is_dragging = self._is_first_touch = is_dragging
        self.refresh()

    def _ask_for_table(self) -> None:
        if (path := ask_for_file(self, "Open a table of inputs and curves", TABLES)) is not None:
            self.open(path)

    def _collect_table(self) -> None:
        job = self._reading
        if job is None or job.is_running:
            return
        self._poll.stop()
        self._reading = None
        if isinstance(job.result, CurveTable):
            self.apply(gestures.with_table(self.settings, job.result))
        else:
            self._error = job.error
            self._report()

    def _deliver(self, event: object) -> None:
        """Runs on the worker's thread."""
        self._events.append(event)
        self._event_waiting.emit()

    def _receive(self) -> None:
        drawn = self.snapshot
        while self._events:
            event = self._events.popleft()
            if isinstance(event, NoiseSnapshot | StabilitySnapshot):
                self.snapshot = event
            elif isinstance(event, Failure) and event.settings == self.settings:
                good = self.snapshot.settings if self.snapshot else LabSettings()
                if good != self.settings and not self._is_dragging:
                    self.apply(good)
                self._error = event.error
        if self.snapshot is drawn:
            self._report()
        else:
            self.refresh()

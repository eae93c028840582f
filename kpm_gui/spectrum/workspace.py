"""Lay out the Spectrum view, and keep it in step with its own worker."""

from collections import deque
from typing import Any

from msgspec.structs import replace
from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QVBoxLayout

from kpm_engine.pipeline.snapshot import Failure, Progress
from kpm_engine.pipeline.spectral.explorer import SpectrumExplorer, SpectrumSnapshot
from kpm_engine.pipeline.worker import Worker
from kpm_engine.plots.spectral import bounds, functions, values
from kpm_engine.spectrum.unit_kernels import UnsuitedKernel
from kpm_engine.theory.bounds import LEGEND
from kpm_engine.theory.settings import SpectrumSettings
from kpm_gui.spectrum.controls import Controls
from kpm_gui.spectrum.gallery import Gallery
from kpm_gui.widgets.inputs import push_button
from kpm_gui.widgets.labels import plain_label
from kpm_gui.widgets.panel import Panel, Shelf, splitter
from kpm_gui.widgets.plot_panel import PlotPanel
from kpm_gui.widgets.plot_view import PlotView
from kpm_gui.widgets.sheet import Sheet
from kpm_gui.widgets.status_line import Offer, StatusLine, explain
from kpm_gui.widgets.tabs import Tabs
from kpm_gui.widgets.workspace import Workspace

PAGES = {
    "functions": ("Eigenfunctions", "Empirical functions against true ones"),
    "values": ("Eigenvalues", "Eigenvalues, gaps and reconstruction errors"),
    "bounds": ("Bounds", "What the theorems promise, against what is observed"),
}
REPEATS_AT_A_TIME = 50
OPENING = SpectrumSettings(repeats=REPEATS_AT_A_TIME)


class SpectrumWorkspace(Workspace):
    _event_waiting = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.settings = OPENING
        self.snapshot: SpectrumSnapshot | None = None
        self._failure: Failure | None = None
        self._progress: Progress | None = None
        self._is_dragging = False
        self._events: deque[object] = deque()
        self._worker = Worker(self._deliver, SpectrumExplorer())
        self._event_waiting.connect(self._receive, Qt.ConnectionType.QueuedConnection)

        self.controls, self.status = Controls(), StatusLine()
        self.tabs = Tabs("studies", "Page", PAGES)
        self._make_panels()
        self._arrange()
        self.tabs.chosen.connect(lambda page: self.edit(page=page))
        self.controls.edited.connect(lambda fields: self.edit(**fields))
        self.controls.dragging.connect(self._set_dragging)
        self.controls.preset_clicked.connect(lambda: self.apply(replace(OPENING, in_rkhs=True)))
        self.gallery.turned.connect(lambda first: self.edit(first=first))
        self.gallery.reshaped.connect(self.refresh, Qt.ConnectionType.QueuedConnection)
        self.sheet.itemSelectionChanged.connect(self._draw_convergence)
        self.apply(self.settings)

    @property
    def is_up_to_date(self) -> bool:
        snapshot = self.snapshot
        return snapshot is not None and snapshot.is_finished and snapshot.settings == self.settings

    def edit(self, **fields: Any) -> None:
        if "law" in fields and fields["law"] != self.settings.law:
            fields = {"first": 1, "sigma": None, "scale": 1.0} | fields
        if not fields.keys() & {"page", "repeats", "n"}:  # these leave the experiment as it is
            fields["repeats"] = REPEATS_AT_A_TIME
        self.apply(replace(self.settings, **fields))

    def apply(self, settings: SpectrumSettings) -> None:
        self.settings, self._failure, self._progress = settings, None, None
        self._worker.request(settings)
        self._follow_settings()

    def refresh(self) -> None:
        self._follow_settings()
        snapshot = self.snapshot
        if snapshot is None or snapshot.settings.page != self.settings.page:
            return
        if self.settings.page == "bounds":
            self.sheet.show_lines(bounds.bound_lines(snapshot))
        for panel in self._pages[self.settings.page]:
            if isinstance(panel, PlotPanel | Gallery):
                panel.draw(snapshot, hold_axes=self._is_dragging)

    def finish(self, seconds: float) -> bool:
        return self._worker.close(seconds)

    def _make_panels(self) -> None:
        self.gallery = Gallery()
        self.sheet = Sheet(text_columns=(0, 1, 2, 6), row_height=21)
        table = Panel(
            "Bounds", "Select one to see it against n. Times: bound over observed", self.sheet
        )
        legend = plain_label(LEGEND, "small")
        legend.setWordWrap(True)
        legend.setContentsMargins(8, 0, 0, 0)
        table.body.addWidget(legend)
        self.convergence = PlotPanel(
            "Against n",
            "The selected bound, and the quantile of what it bounds at the same confidence",
            lambda snapshot: bounds.convergence_plot(snapshot, max(self.sheet.currentRow(), 0)),
            PlotView(label_room="key observed, slope −0.50 "),
        )
        tooltip = f"Draw {REPEATS_AT_A_TIME} more samples of each size"
        self.run_button = push_button("Run more", tooltip, self._run_more)
        self.run_button.setObjectName("slim")
        self.convergence.add_to_header(self.run_button, gap=8)
        self._pages: dict[str, list[Panel]] = {
            "functions": [
                self.gallery,
                PlotPanel(
                    "Inner products",
                    "As cosines. Colour off the diagonal shows close eigenvalues mixing",
                    functions.mixing_plot,
                ),
                PlotPanel("L2 error", "Of each empirical function", functions.error_plot),
            ],
            "values": [
                PlotPanel(
                    "Eigenvalues",
                    "Of the kernel matrix over n, and of the operator",
                    values.eigenvalue_plot,
                ),
                PlotPanel(
                    "Sums and tails",
                    "Of the first d eigenvalues, and of the rest",
                    values.sum_plot,
                    PlotView(label_room="sum "),
                ),
                PlotPanel(
                    "Gaps",
                    "A small gap makes the space of the first d functions unsteady",
                    values.gap_plot,
                ),
                PlotPanel(
                    "Reconstruction error",
                    "What projecting on d empirical functions loses",
                    values.reconstruction_plot,
                ),
                PlotPanel(
                    "Kernel-PCA coordinates",
                    "The sample on its first two functions",
                    values.coordinate_plot,
                ),
            ],
            "bounds": [table, self.convergence],
        }

    def _arrange(self) -> None:
        across, down = Qt.Orientation.Horizontal, Qt.Orientation.Vertical
        (gallery, *side), plots, (table, convergence) = self._pages.values()
        rows = [splitter(across, *((p, 1) for p in row)) for row in (plots[:3], plots[3:])]
        layouts = [
            splitter(across, (gallery, 72), (splitter(down, *((p, 1) for p in side)), 28)),
            splitter(down, *((row, 1) for row in rows)),
            splitter(down, (table, 66), (convergence, 34)),
        ]
        self._shelves = dict(zip(PAGES, layouts, strict=True))
        holder = Shelf()
        column = QVBoxLayout(holder)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(3)
        column.addWidget(self.tabs)
        for layout in layouts:
            column.addWidget(layout, stretch=1)
        panels = [panel for page in self._pages.values() for panel in page]
        self.lay_out(self.controls, splitter(across, (holder, 1)), panels, self.status)

    def toggle_zoom(self, panel: Panel | None) -> None:
        super().toggle_zoom(panel)
        self._follow_settings()

    def _follow_settings(self) -> None:
        settings, snapshot = self.settings, self.snapshot
        self.tabs.set_value(settings.page)
        for page, shelf in self._shelves.items():
            for panel in self._pages[page]:
                panel.set_wanted(page == settings.page)
            shelf.setVisible(page == settings.page)
        self.controls.follow(settings, snapshot.law_scale if snapshot else 1.0)
        self._report()

    def _report(self) -> None:
        snapshot, progress = self.snapshot, self._progress
        self.status.activity.setText("up to date" if self.is_up_to_date else "updating…")
        if (failure := self._failure) is not None:
            offers = [self._mend(failure.settings)] * isinstance(failure.error, UnsuitedKernel)
            self.status.say("bad", f"{explain(failure.error)} The last good result stays.", offers)
        elif progress is not None:
            can_cancel = (
                self.settings.repeats if self.settings.page == "bounds" else self.settings.resample
            )
            text = f"{progress.activity}… {progress.fraction:.0%}"
            self.status.say("busy", text, [Offer("Cancel", self._cancel)] * bool(can_cancel))
        elif snapshot is None:
            self.status.say("busy", "Getting ready…")
        else:
            doubts = [*(notice.message for notice in snapshot.notices), snapshot.no_bounds]
            self.status.say(
                "doubt" if any(doubts) else "good", " ".join([snapshot.summary, *doubts]).strip()
            )

    def _mend(self, asked: SpectrumSettings) -> Offer:
        """Keep what the user has just chosen, and change the other."""
        if asked.law == self.settings.law:
            return Offer("Use the uniform law", lambda: self.apply(replace(asked, law="uniform")))
        mended = replace(asked, kernel="gaussian")
        return Offer("Use the Gaussian kernel", lambda: self.apply(mended))

    def _run_more(self) -> None:
        snapshot = self.snapshot
        courses = snapshot.courses if snapshot and not snapshot.has_old_courses else None
        self.edit(repeats=(courses[0].repeats if courses else 0) + REPEATS_AT_A_TIME)

    def _cancel(self) -> None:
        self.edit(**{"repeats": 0} if self.settings.page == "bounds" else {"resample": False})

    def _draw_convergence(self) -> None:
        if self.snapshot is not None:
            self.convergence.draw(self.snapshot, hold_axes=False)

    def _set_dragging(self, is_dragging: bool) -> None:
        self._is_dragging = is_dragging
        self.refresh()

    def _deliver(self, event: object) -> None:
        """Runs on the worker's thread."""
        self._events.append(event)
        self._event_waiting.emit()

    def _receive(self) -> None:
        drawn = self.snapshot
        while self._events:
            event = self._events.popleft()
            if isinstance(event, SpectrumSnapshot):
                self.snapshot = event
                self._progress = None if event.is_finished else self._progress
            elif isinstance(event, Progress):
                self._progress = event
            elif isinstance(event, Failure) and event.settings == self.settings:
                good = self.snapshot.settings if self.snapshot else OPENING
                if good != self.settings and not self._is_dragging:
                    self.apply(good)
                self._failure, self._progress = event, None
        if self.snapshot is drawn:
            self._report()
        else:
            self.refresh()

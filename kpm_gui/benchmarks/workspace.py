"""Run a plan in the background, and show its table and splits as they come."""

from pathlib import Path

from PySide6.QtCore import QPoint, Qt, QTimer, Signal
from PySide6.QtWidgets import QToolTip

from kpm_engine.benchmark import sheets
from kpm_engine.benchmark.plan import Results
from kpm_engine.benchmark.run import Run
from kpm_engine.benchmark.summary import Row, conclusion, summarise
from kpm_engine.datasets import benchmark_file
from kpm_engine.datasets.benchmarks import BenchmarksUnavailable
from kpm_engine.datasets.sources import split_of
from kpm_engine.runtime.job import Job
from kpm_engine.runtime.messages import InputError
from kpm_engine.runtime.parallel.workers import using_workers
from kpm_engine.workspaces.benchmark_splits import PANELS, Dot, SplitsSnapshot, dots
from kpm_engine.workspaces.explore.settings import Settings, View
from kpm_gui.benchmarks.controls import BenchmarkControls
from kpm_gui.dialogs import ask_for_benchmarks, ask_where_to_save
from kpm_gui.widgets.card import Card, splitter
from kpm_gui.widgets.inputs import push_button
from kpm_gui.widgets.labels import plain_tooltip
from kpm_gui.widgets.number_control import NumberControl, Scale
from kpm_gui.widgets.panel_card import PanelCard
from kpm_gui.widgets.plot_view import PlotView
from kpm_gui.widgets.sheet import Sheet
from kpm_gui.widgets.status_line import Light, Offer, StatusLine, explain
from kpm_gui.widgets.workspace import Workspace

POLL_MS = 200
REACH_PIXELS = 10


class BenchmarksWorkspace(Workspace):
    split_opened = Signal(object)  # settings for Explore

    def __init__(self) -> None:
        super().__init__()
        self._results: Results = {}
        self._rows: list[Row] = []
        self._jobs: list[Job] = []  # the last is the present one; others may still be stopping
        self._remark: tuple[Light, str] | None = None
        self._split = 1
        self._poll = QTimer(self, interval=POLL_MS)
        self._poll.timeout.connect(self.refresh)

        self.controls, self.sheet, self.status = (
            BenchmarkControls(),
            Sheet(range(sheets.NAME_COLUMNS)),
            StatusLine(),
        )
        self._table_panel = Card(
            "Results",
            "Each rule's test error on each data set, over many splits into training and test "
            "points. Select a row to see its splits",
            self.sheet,
            note_on_left=True,
        )
        self._plot_panel = PanelCard(
            PANELS["splits"],
            None,
            PlotView(is_clickable=True, label_room="with a warning and key"),
            note_on_left=True,
        )
        self.view = self._plot_panel.view
        tooltip = "A split of the selected row"
        self.split = NumberControl("Split", tooltip, Scale.whole(1, 100), has_slider=False)
        self.split.field.setFixedWidth(44)
        self._open_button = push_button("Open in Explore", tooltip, self._open_selected)
        self._open_button.setObjectName("slim")
        self._plot_panel.add_to_header(self.split)
        self._plot_panel.add_to_header(self._open_button)
        panels = (self._table_panel, self._plot_panel)
        content = splitter(Qt.Orientation.Vertical, (panels[0], 56), (panels[1], 44))
        self.lay_out(self.controls, content, panels, self.status)

        self.controls.changed.connect(self._change_plan)
        self.controls.run_clicked.connect(self._run_or_cancel)
        self.controls.export_clicked.connect(self._export)
        self.sheet.itemSelectionChanged.connect(self._draw_splits)
        self.split.changed.connect(self._set_split)
        self.view.clicked.connect(self._click_split)
        self.view.hovered.connect(self._describe_split)

    @property
    def is_running(self) -> bool:
        return bool(self._jobs) and self._jobs[-1].is_running and not self._jobs[-1].is_cancelled

    def refresh(self) -> None:
        is_running, plan = self.is_running, self.controls.plan
        if not is_running:
            self._poll.stop()
        self._rows = summarise(plan, self._results)
        self.sheet.show_lines(sheets.cells(self._rows))
        self._table_panel.note.set_text(plan.title)
        self.controls.run.setText("Cancel" if is_running else "Run")
        self.controls.run.setEnabled(bool(self._rows))
        self.controls.export.setEnabled(any(row.outcomes for row in self._rows))
        self._draw_splits()
        self._report(is_running)

    def finish(self, seconds: float) -> bool:
        return all([job.cancel(seconds) for job in self._jobs])  # noqa: C419 (cancel them all)

    def _report(self, is_running: bool) -> None:
        job = self._jobs[-1] if self._jobs else None
        if is_running and job is not None:
            progress = job.latest
            text = f"{progress.activity}… {progress.fraction:.0%}" if progress else "Starting…"
            self.status.say(Light.BUSY, text, [Offer("Cancel", self._run_or_cancel)])
        elif self._remark is not None:
            self.status.say(*self._remark)
        elif job is not None and job.error is not None and not job.is_cancelled:
            is_missing = isinstance(job.error, BenchmarksUnavailable)
            offers = [Offer("Use a copy I have…", self._ask_for_copy)] * is_missing
            self.status.say(Light.BAD, explain(job.error), offers)
        elif not self._rows:
            self.status.say(Light.NO_VERDICT, "Tick at least one data set and one rule.")
        else:
            is_whole, text = conclusion(self.controls.plan, self._rows)
            self.status.say(Light.GOOD if is_whole else Light.NO_VERDICT, text)

    def _change_plan(self) -> None:
        was_running, self._remark = self.is_running, None
        self.finish(0)
        if was_running:
            self._start()
        self.refresh()

    def _run_or_cancel(self) -> None:
        if self.is_running:
            self.finish(0)
        else:
            self._start()
        self.refresh()

    def _start(self, copy: Path | None = None) -> None:
        plan, results = self.controls.plan, self._results
        earlier = [job for job in self._jobs if job.is_running]

        def work() -> None:
            for job in earlier:
                job.cancel(timeout=60)  # so that one thread at a time adds to the results
            if copy is not None:
                benchmark_file.adopt(copy)
            with using_workers():
                Run(plan, results).finish()

        self._jobs, self._remark = [*earlier, Job(work)], None
        self._poll.start()

    def _ask_for_copy(self) -> None:
        if (copy := ask_for_benchmarks(self)) is not None:
            self._start(copy)
            self.refresh()

    def _export(self) -> None:
        kinds = {ending: title for ending, (title, _) in sheets.FORMATS.items()}
        if (path := ask_where_to_save(self, "Export the table", kinds, "")) is None:
            return
        try:
            sheets.export(self.controls.plan, self._rows, path)
            self._remark = (Light.GOOD, f"The table is saved as {path}.")
        except InputError as error:
            self._remark = (Light.BAD, str(error))
        self.refresh()

    def _lanes(self) -> tuple[list[Row], int]:
        """Return the rows of the selected data set, and the index of the selected one."""
        if not 0 <= self.sheet.currentRow() < len(self._rows):
            return [], 0
        selected = self._rows[self.sheet.currentRow()]
        lanes = [row for row in self._rows if row.source == selected.source]
        return lanes, [row.method for row in lanes].index(selected.method)

    def _draw_splits(self) -> None:
        lanes, lane = self._lanes()
        count = len(lanes[lane].outcomes) if lanes else 0
        self._split = min(self._split, max(count, 1))
        self._plot_panel.draw(SplitsSnapshot(lanes, (lane, self._split)))
        self.split.show_value(self._split)
        for control in (self.split, self._open_button):
            control.setEnabled(count > 0)

    def _set_split(self, split: int) -> None:
        self._split = max(split, 1)
        self._draw_splits()

    def _dot_near(self, x: float, y: float) -> Dot | None:
        pointer = self.view.to_pixels(x, y)

        def distance(dot: Dot) -> float:
            return (self.view.to_pixels(dot.x, dot.y) - pointer).manhattanLength()

        nearest = min(
            (d for d in dots(self._lanes()[0]) if abs(d.y - y) < 0.5), key=distance, default=None
        )
        return nearest if nearest and distance(nearest) <= REACH_PIXELS else None

    def _describe_split(self, x: float, y: float) -> None:
        if (dot := self._dot_near(x, y)) is None:
            QToolTip.hideText()
            return
        outcome = self._lanes()[0][dot.lane].outcomes[dot.split - 1]
        chosen = f"D = {outcome.dimension}" if outcome.cost is None else f"C = {outcome.cost:.4g}"
        text = ", ".join([f"Split {dot.split}: {outcome.error:.1%}", chosen, *outcome.warnings])
        place = self.view.mapToGlobal(self.view.to_pixels(x, y).toPoint() + QPoint(4, 4))
        QToolTip.showText(place, plain_tooltip(text), self.view)

    def _click_split(self, x: float, y: float) -> None:
        if (dot := self._dot_near(x, y)) is not None:
            self.sheet.setCurrentCell(self.sheet.currentRow() - self._lanes()[1] + dot.lane, 0)
            self._set_split(dot.split)
            self._open_selected()

    def _open_selected(self) -> None:
        lanes, lane = self._lanes()
        outcome, source = lanes[lane].outcomes[self._split - 1], lanes[lane].source
        view = View(svm=True, svm_cost=outcome.cost, study="svm") if outcome.cost else View()
        QToolTip.hideText()
        self.split_opened.emit(
            Settings(source=split_of(source, self._split), model=outcome.model, view=view)
        )

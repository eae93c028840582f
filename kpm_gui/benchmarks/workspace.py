"""Run a plan in the background, and show its table and splits as they come."""

from functools import partial

from PySide6.QtCore import QPoint, Qt, QTimer, Signal
from PySide6.QtWidgets import QToolTip

from kpm_engine.data.sources.benchmarks import BenchmarksUnavailable
from kpm_engine.data.sources.sources import split_of
from kpm_engine.results.benchmark import sheets
from kpm_engine.results.benchmark.summary import Row, conclusion, summarise
from kpm_engine.runtime.messages import InputError
from kpm_engine.workspaces.benchmark_splits import PANELS, Dot, SplitsSnapshot, dots
from kpm_engine.workspaces.benchmarks import BenchmarkRunner, BenchmarkSettings, BenchmarkSnapshot
from kpm_engine.workspaces.explore.settings import Settings, View
from kpm_gui.benchmarks.controls import BenchmarkControls
from kpm_gui.dialogs import ask_for_benchmarks, ask_where_to_save
from kpm_gui.document import Document
from kpm_gui.live_workspace import LiveWorkspace
from kpm_gui.session import Session
from kpm_gui.widgets.card import Card, splitter
from kpm_gui.widgets.inputs import push_button
from kpm_gui.widgets.labels import plain_tooltip
from kpm_gui.widgets.number_control import NumberControl, Scale
from kpm_gui.widgets.panel_card import PanelCard
from kpm_gui.widgets.plot_view import PlotView
from kpm_gui.widgets.sheet import Sheet
from kpm_gui.widgets.status_line import Light, Offer

PAUSE_MS = 200
REACH_PIXELS = 10


class _Session(Session[BenchmarkSettings, BenchmarkSnapshot]):
    def _last_good_settings(self) -> BenchmarkSettings:
        """Keep the plan after a failure, and only stop running it."""
        return BenchmarkSettings(self.document.settings.plan)


class BenchmarksWorkspace(LiveWorkspace[BenchmarkSettings, BenchmarkSnapshot]):
    split_opened = Signal(object)  # settings for Explore

    def __init__(self) -> None:
        controls = BenchmarkControls()
        document = Document("benchmarks", BenchmarkSettings(controls.plan))
        super().__init__(_Session(document, BenchmarkRunner()))
        self._drawn = self.settings
        self._rows: list[Row] = []
        self._remark: tuple[Light, str] | None = None
        self._split = 1
        self._pause = QTimer(self, singleShot=True, interval=PAUSE_MS)
        self._pause.timeout.connect(self.refresh)

        self.controls, self.sheet = controls, Sheet(range(sheets.NAME_COLUMNS))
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
        self.split.field.set_digits(4)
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
        self.follow_session()
        self.session.start()

    @property
    def _is_running(self) -> bool:
        return self.settings.is_started and not self.session.is_up_to_date

    @property
    def is_up_to_date(self) -> bool:
        return True  # so that the splits so far can be exported during a run

    def follow_update(self) -> None:
        """Redraw at once for the user's changes, but only now and then for a stream of results."""
        if not self._is_running or self.settings != self._drawn:
            self.refresh()
        elif not self._pause.isActive():
            self._pause.start()

    def refresh(self) -> None:
        self._drawn, plan = self.settings, self.settings.plan
        self._rows = summarise(plan, self.snapshot.results if self.snapshot else {})
        self.sheet.show_lines(sheets.cells(self._rows))
        self._table_panel.note.set_text(plan.title)
        self.controls.run.setText("Cancel" if self._is_running else "Run")
        self.controls.run.setEnabled(bool(self._rows))
        self.controls.export.setEnabled(any(row.outcomes for row in self._rows))
        self._draw_splits()

    def report(self) -> None:
        super().report()
        self.status.activity.clear()  # a table that has not been run is not "up to date"

    def verdict(self, result: BenchmarkSnapshot) -> tuple[Light, str, list[Offer]]:
        if self._is_running:
            return Light.BUSY, "Starting…", self.cancel_actions()
        if self._remark is not None:
            return *self._remark, []
        if not self._rows:
            return Light.NO_VERDICT, "Tick at least one data set and one rule.", []
        is_whole, text = conclusion(self.settings.plan, self._rows)
        return Light.GOOD if is_whole else Light.NO_VERDICT, text, []

    def cancel_actions(self) -> list[Offer]:
        return [Offer("Cancel", self._run_or_cancel)]

    def fix_actions(self, settings: BenchmarkSettings, error: Exception) -> list[Offer]:
        offer = Offer("Use a copy I have…", partial(self._ask_for_copy, settings))
        return [offer] if isinstance(error, BenchmarksUnavailable) else []

    def _change_plan(self) -> None:
        self._ask(self._is_running)

    def _run_or_cancel(self) -> None:
        self._ask(not self._is_running)

    def _ask(self, is_started: bool) -> None:
        self._remark = None
        self.document.apply(BenchmarkSettings(self.controls.plan, is_started))

    def _ask_for_copy(self, settings: BenchmarkSettings) -> None:
        if (copy := ask_for_benchmarks(self)) is not None:
            self.session.retry_with_benchmarks(settings, copy)

    def _export(self) -> None:
        kinds = {ending: title for ending, (title, _) in sheets.FORMATS.items()}
        if (path := ask_where_to_save(self, "Export the table", kinds, "")) is None:
            return
        try:
            sheets.export(self.controls.plan, self._rows, path)
            self._remark = (Light.GOOD, f"The table is saved as {path}.")
        except InputError as error:
            self._remark = (Light.BAD, str(error))
        self.report()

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
        view = View(svm_cost=outcome.cost, study="svm") if outcome.cost else View()
        QToolTip.hideText()
        self.split_opened.emit(
            Settings(source=split_of(source, self._split), model=outcome.model, view=view)
        )

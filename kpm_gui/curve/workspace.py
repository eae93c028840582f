"""Open a table of models, and choose among them by the heuristic or by eye."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, QTimer, Signal

from kpm_engine.data.model_table import read_model_table
from kpm_engine.pipeline.job import Job
from kpm_engine.plots.any_curve import curve_plot, steps_plot
from kpm_engine.plots.marks import Axis, Plot
from kpm_engine.selection.any_curve import METHODS, AnyCurve, Calibration
from kpm_gui.dialogs import TABLES, ask_for_file
from kpm_gui.widgets.inputs import Chooser, check_box, push_button
from kpm_gui.widgets.labels import ElidedLabel, plain_label, plain_tooltip
from kpm_gui.widgets.panel import Panel, splitter
from kpm_gui.widgets.plot_view import PlotView
from kpm_gui.widgets.side_panel import SidePanel, group
from kpm_gui.widgets.status_line import Offer, StatusLine, explain
from kpm_gui.widgets.workspace import Workspace

POLL_MS = 30
HELP = (
    "A CSV file from any method, with one row for each model and four columns: its name, its "
    "penalty shape, its complexity and its risk on the training data."
)


class CurveWorkspace(Workspace):
    settled = Signal(object)  # the error, if the file was refused

    def __init__(self) -> None:
        super().__init__()
        self._path: Path | None = None
        self._curve: AnyCurve | None = None
        self._by_method: dict[str, Calibration] = {}
        self._method = "jump"
        self._stretch: tuple[int, int] | None = None
        self._is_dragging = False
        self._job: Job | None = None
        self._poll = QTimer(self, interval=POLL_MS)
        self._poll.timeout.connect(self._collect)

        self.status = StatusLine()
        self.risk_view, self.steps_view = PlotView(label_room="penalised "), PlotView()
        self.risk_view.grip_dragged.connect(self._drag_end)
        self.risk_view.dragging.connect(self._set_dragging)
        panels = (
            Panel("Risk by model", "Drag the ends of the straight stretch", self.risk_view),
            Panel("Complexity by penalty", "The thick step is the longest jump", self.steps_view),
        )
        content = splitter(Qt.Orientation.Horizontal, (panels[0], 64), (panels[1], 36))
        self.lay_out(self._make_controls(), content, panels, self.status)

    @property
    def calibration(self) -> Calibration | None:
        if self._curve is not None and self._stretch is not None:
            return self._curve.by_eye(*self._stretch)
        return self._by_method.get(self._method)

    def open(self, path: Path) -> None:
        def work() -> tuple[Path, AnyCurve, dict[str, Calibration]]:
            curve = AnyCurve(read_model_table(path))
            return path, curve, {method: curve.calibrate(method) for method in METHODS}

        self.finish(0)
        self._job = Job(work)
        self._poll.start()
        self.status.say("busy", f"Reading {path.name}…")

    def finish(self, seconds: float) -> bool:
        return self._job is None or self._job.cancel(seconds)

    def refresh(self) -> None:
        curve, calibration = self._curve, self.calibration
        self._options.setEnabled(curve is not None)
        self.method.set_value(self._method)
        if curve is None or calibration is None:
            for view in (self.risk_view, self.steps_view):
                view.show_plot(Plot(Axis(0, 1), Axis(0, 1), message="No table is open."))
            self.status.say("busy", "Open a table of models.", [Offer("Open…", self._ask)])
            return
        names, stretch = curve.table.names, calibration.stretch
        plot = curve_plot(curve, calibration, self.close_up.isChecked())
        self.risk_view.show_plot(plot, self._is_dragging)
        self.steps_view.show_plot(steps_plot(curve, calibration))
        for end, model in (("low", stretch.low), ("high", stretch.high)):
            self.ends[end].set_value(model)
            self.ends[end].setToolTip(
                plain_tooltip(f"An end of the straight stretch: {names[model - 1]}")
            )
        how = "Your stretch" if self._stretch else METHODS[self._method]
        text = f"{how} selects {names[calibration.selected - 1]}. The slope is {stretch.slope:.5g}."
        back = Offer(f"Back to {METHODS[self._method].lower()}", partial(self._use, self._method))
        self.status.say(
            "doubt" if calibration.notices else "good",
            " ".join([text, *(notice.message for notice in calibration.notices)]),
            [back] if self._stretch else [],
        )

    def _make_controls(self) -> SidePanel:
        self.name = ElidedLabel("strong")
        self.open_button = push_button("Open…", "Read a table of models", self._ask)
        explanation = plain_label(HELP, "note")
        explanation.setWordWrap(True)
        methods = [(title, name) for name, title in METHODS.items()]
        self.method = Chooser("Method", "How the slope is found", methods)
        self.method.chosen.connect(self._use)
        self.ends = {
            end: Chooser(name, "An end of the stretch where the risk runs straight")
            for end, name in (("low", "Straight from"), ("high", "Straight to"))
        }
        for end, chooser in self.ends.items():
            chooser.chosen.connect(partial(self._move_end, end))
        tip = "Leave out the highest tenth of the risks, which flatten the rest"
        self.close_up = check_box("Close up", tip, lambda _: self.refresh())
        self.close_up.setChecked(True)
        low, high = self.ends.values()
        ends = (plain_label("Straight from"), low, plain_label("to"), high)
        self._options = group("Slope", self.method, *ends, self.close_up)
        controls = SidePanel()
        controls.fill(
            [group("Table of models", explanation, self.open_button, self.name), self._options]
        )
        return controls

    def _ask(self) -> None:
        if (path := ask_for_file(self, "Open a table of models", TABLES, self._path)) is not None:
            self.open(path)

    def _collect(self) -> None:
        job = self._job
        if job is None or job.is_running:
            return
        self._poll.stop()
        if isinstance(job.result, tuple):
            self._path, curve, self._by_method = job.result
            self._curve, self._stretch = curve, None
            self.name.set_text(job.result[0].name)
            for chooser in self.ends.values():
                chooser.set_options([(name, k) for k, name in enumerate(curve.table.names, 1)])
        self.refresh()
        if job.error is not None:
            self.status.say("bad", explain(job.error))
        self.settled.emit(job.error)

    def _use(self, method: str) -> None:
        self._method, self._stretch = method, None
        self.refresh()

    def _set_dragging(self, is_dragging: bool) -> None:
        self._is_dragging = is_dragging
        self.refresh()

    def _drag_end(self, end: str, shape: float) -> None:
        if self._curve is not None:
            self._move_end(end, self._curve.model_near(shape))

    def _move_end(self, end: str, model: int) -> None:
        if (calibration := self.calibration) is not None:
            low, high = calibration.stretch.low, calibration.stretch.high
            self._stretch = (
                (min(model, high - 1), high) if end == "low" else (low, max(model, low + 1))
            )
            self.refresh()

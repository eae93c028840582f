"""Open a table of models, and choose among them by the heuristic or by eye."""

from functools import partial
from pathlib import Path
from typing import Any

from msgspec.structs import replace
from PySide6.QtCore import Qt

from kpm_engine.data.formats.reading import read_table
from kpm_engine.workspaces.any_curve import (
    METHODS,
    PANELS,
    CurveExplorer,
    CurveSettings,
    CurveSnapshot,
    example,
    with_stretch_end,
)
from kpm_gui.dialogs import TABLES, ask_for_file
from kpm_gui.document import SceneDocument
from kpm_gui.files.task_bar import TaskBar
from kpm_gui.history import History
from kpm_gui.live_workspace import LiveWorkspace
from kpm_gui.session import Session
from kpm_gui.widgets.card import splitter
from kpm_gui.widgets.inputs import Chooser, check_box, push_button
from kpm_gui.widgets.labels import ElidedLabel, plain_label, plain_tooltip
from kpm_gui.widgets.panel_card import PanelCard
from kpm_gui.widgets.side_panel import SidePanel, group
from kpm_gui.widgets.status_line import Light, Offer

HELP = (
    "A table from any method, with one row for each model and four columns: its name, its "
    "penalty shape, its complexity and its risk on the training data."
)


class CurveWorkspace(LiveWorkspace[CurveSettings, CurveSnapshot]):
    def __init__(self, history: History, task_bar: TaskBar) -> None:
        super().__init__(Session(SceneDocument[CurveSettings](history, "curve"), CurveExplorer()))
        self._task_bar = task_bar
        cards = {name: PanelCard(panel, self.document) for name, panel in PANELS.items()}
        cards["risk"].view.grip_dragged.connect(self._drag_end)
        self._cards = list(cards.values())
        shares = ((card, 64 if name == "risk" else 36) for name, card in cards.items())
        content = splitter(Qt.Orientation.Horizontal, *shares)
        self.lay_out(self._make_controls(), content, self._cards, self.status)
        self.session.start()
        self.follow_session()

    @property
    def snapshot(self) -> CurveSnapshot:
        return self.session.result or CurveSnapshot(CurveSettings())

    def open(self, path: Path) -> None:
        self._task_bar.run(
            f"Reading {path.name}",
            partial(read_table, path),
            lambda table: self._edit(name=str(path), table=table, stretch=None),
        )

    def show_example(self) -> None:
        self._task_bar.run("Making the example", example, self.document.apply)

    def refresh(self) -> None:
        snapshot, settings = self.snapshot, self.settings
        self._options.setEnabled(snapshot.curve is not None)
        self.method.set_value(settings.method)
        self.close_up.setChecked(settings.close_up)
        self.name.set_text(Path(snapshot.settings.name).name)
        for card in self._cards:
            card.draw(snapshot, hold_axes=self.document.is_dragging)
        if snapshot.curve is None or snapshot.calibration is None:
            return
        names, stretch = snapshot.curve.table.names, snapshot.calibration.stretch
        for chooser, model in zip(self._ends.values(), (stretch.low, stretch.high), strict=True):
            chooser.set_options([(name, number) for number, name in enumerate(names, 1)])
            chooser.set_value(model)
            chooser.setToolTip(plain_tooltip(f"An end of the straight stretch: {names[model - 1]}"))

    def verdict(self, result: CurveSnapshot) -> tuple[Light, str, list[Offer]]:
        curve, calibration, settings = result.curve, result.calibration, result.settings
        if curve is None or calibration is None:
            offers = [Offer("Open…", self.ask), Offer("Example", self.show_example)]
            return Light.NO_VERDICT, "Open a table of models, or try the example.", offers
        method, selected = METHODS[settings.method], curve.table.names[calibration.selected - 1]
        how = "Your stretch" if settings.stretch else method
        text = f"{how} selects {selected}. The slope is {calibration.stretch.slope:.5g}."
        back = Offer(f"Back to {method.lower()}", partial(self._edit, stretch=None))
        return (
            Light.DOUBT if calibration.diagnostics else Light.GOOD,
            " ".join([text, *(diagnostic.message for diagnostic in calibration.diagnostics)]),
            [back] if settings.stretch else [],
        )

    def _make_controls(self) -> SidePanel:
        self.name = ElidedLabel("strong")
        self._open_button = push_button("Open…", "Read a table of models", self.ask)
        explanation = plain_label(HELP, "note")
        explanation.setWordWrap(True)
        methods = [(title, name) for name, title in METHODS.items()]
        self.method = Chooser("Method", "How the slope is found", methods)
        self.method.chosen.connect(lambda method: self._edit(method=method, stretch=None))
        self._ends = {
            end: Chooser(name, "An end of the stretch where the risk runs straight")
            for end, name in (("low", "Straight from"), ("high", "Straight to"))
        }
        for end, chooser in self._ends.items():
            chooser.chosen.connect(partial(self._move_end, end))
        tip = "Leave out the highest tenth of the risks, which flatten the rest"
        self.close_up = check_box("Close up", tip, lambda is_close: self._edit(close_up=is_close))
        low, high = self._ends.values()
        ends = (plain_label("Straight from"), low, plain_label("to"), high)
        self._options = group("Slope", self.method, *ends, self.close_up)
        controls = SidePanel()
        controls.fill(
            [group("Table of models", explanation, self._open_button, self.name), self._options]
        )
        return controls

    def ask(self) -> None:
        if (path := ask_for_file(self, "Open a table of models", TABLES)) is not None:
            self.open(path)

    def _edit(self, **fields: Any) -> None:
        self.document.apply(replace(self.settings, **fields))

    def _drag_end(self, end: str, shape: float) -> None:
        if (curve := self.snapshot.curve) is not None:
            self._move_end(end, curve.model_near(shape))

    def _move_end(self, end: str, model: int) -> None:
        if (calibration := self.snapshot.calibration) is not None:
            self.document.apply(with_stretch_end(self.settings, calibration, end, model))

"""Build the stability lab's controls."""

from msgspec.structs import replace
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QHBoxLayout, QWidget

from kpm_engine.workspaces.labs import OPERATORS
from kpm_engine.workspaces.labs.settings import PENALTY_RANGE, StabilitySettings, Swap
from kpm_engine.workspaces.labs.snapshot import StabilitySnapshot
from kpm_gui.labs.fields import LabControls, Numbers
from kpm_gui.widgets.inputs import Chooser, check_box, push_button
from kpm_gui.widgets.labels import ElidedLabel
from kpm_gui.widgets.number_control import Scale
from kpm_gui.widgets.side_panel import group

NUMBERS: Numbers = {
    "m": ("Examples m", "More of them extend the same sample", Scale(5, 400, 90, True, True)),
    "noise": ("Noise", "The size of the random ripples on each curve", Scale(0, 0.5, 50)),
    "grid_points": (
        "Grid points T",
        "At how many positions each curve is sampled",
        Scale(4, 512, 70, is_log=True, is_whole=True),
    ),
    "inputs": (
        "Input columns",
        "How many of the first columns are inputs, and not the curve",
        None,
    ),
    "seed": ("Seed", "The same seed gives the same random draws", None),
    "sigma": (
        "Width σ",
        "How far an example's influence reaches, as a share of each input's range",
        Scale(0.02, 2, 100, is_log=True),
    ),
    "penalty": (
        "Penalty λ",
        "A larger one gives a steadier and flatter fit",
        Scale(*PENALTY_RANGE, 180, is_log=True),
    ),
    "example": ("Number", "Which training example is moved, replaced or left out", None),
    "input": ("Input", "Move the example to this input", Scale(0, 1, 100)),
    "lift": ("Lift", "Raise or lower the example's whole curve", Scale(-2, 2, 100)),
    "shown_share": (
        "Cut at",
        "How far along the curves, from 0 to 1, the dots are read off",
        Scale(0, 1, 100),
    ),
}
OF_WAVES = ("m", "noise", "grid_points")


class StabilityControls(LabControls):
    open_clicked = Signal()

    def __init__(self) -> None:
        super().__init__(NUMBERS)
        numbers, self._lab, self._penalty = self.numbers, StabilitySettings(), PENALTY_RANGE[1]
        numbers["penalty"].slider.setObjectName("accent")
        numbers["shown_share"].slider.hide()
        self.name = ElidedLabel("note")
        tooltip = "Read a table with one example in each row: its inputs, then its curve's samples"
        self._open_button = push_button("Open…", tooltip, self.open_clicked.emit)
        self._waves_button = push_button(
            "Waves", "Go back to the generated curves", self._use_waves
        )
        self.shown_input = Chooser("Input on show", "Which input the example is moved along")
        self.shown_input.chosen.connect(self._show_input)
        tooltip = "How the kernel acts on a curve: it leaves it as it is, or damps its far end"
        options = [(f"{name.capitalize()} kernel", name) for name in OPERATORS]
        self.operator = Chooser("Kernel", tooltip, options)
        self.operator.chosen.connect(lambda name: self._edit("operator", name))
        self._leave_one_out = check_box(
            "λ by leave-one-out",
            "Take the λ that best predicts each example from all the others",
            lambda is_on: self._edit("penalty", None if is_on else self._penalty),
        )
        self._replace_button = push_button(
            "Replace", "Draw a fresh example in its place", self._redraw
        )
        self._restore_button = push_button(
            "Put back",
            "Return the example to what it was",
            lambda: self._edit("example", self._lab.swap.example),
        )
        self._moves = group(
            "",
            self.shown_input,
            *(numbers[field] for field in ("input", "lift", "shown_share")),
            _row(self._replace_button, self._restore_button),
        )
        data = [numbers[field] for field in (*OF_WAVES, "inputs", "seed")]
        fit = [self.operator, numbers["sigma"], numbers["penalty"], self._leave_one_out]
        self.fill(
            [
                group("Curves", self.name, *data, _row(self._open_button, self._waves_button)),
                group("Ridge regression", *fit),
                group("One example", numbers["example"], self._moves),
            ]
        )

    def follow(
        self, lab: StabilitySettings, snapshot: StabilitySnapshot | None, can_move: bool
    ) -> None:
        self._lab, numbers = lab, self.numbers
        self._follow_table(lab)
        for field in (*OF_WAVES, "seed", "sigma", "shown_share"):
            numbers[field].show_value(getattr(lab, field))
        self.operator.set_value(lab.operator)
        self._penalty = lab.penalty or (snapshot.penalty if snapshot else self._penalty)
        numbers["penalty"].show_value(self._penalty)
        self._leave_one_out.setChecked(lab.penalty is None)
        self._moves.setVisible(can_move)
        numbers["example"].slider.setVisible(not can_move)  # only that page has room for it
        if snapshot is not None:
            effect, swap = snapshot.effect, lab.swap
            count = len(effect.inputs)
            numbers["example"].show_value(min(swap.example, count), Scale.whole(1, count))
            place = effect.new_input if swap.input is None else swap.input
            numbers["input"].show_value(place, Scale(effect.line[0], effect.line[-1], 108))
            reach = float(f"{effect.height:.2g}")
            numbers["lift"].show_value(swap.lift, Scale(-reach, reach, 100))

    def _follow_table(self, lab: StabilitySettings) -> None:
        table = lab.table
        for field in OF_WAVES:
            self.numbers[field].setVisible(table is None)
        for widget in (self.name, self._waves_button, self.numbers["inputs"]):
            widget.setVisible(table is not None)
        self.shown_input.setVisible(table is not None and table.inputs > 1)
        if table is not None:
            samples = len(table.headings) - table.inputs
            self.name.set_text(f"{len(table.rows)} × {samples}, from {table.name}")
            self.numbers["inputs"].show_value(table.inputs)
            names = table.headings[: table.inputs]
            self.shown_input.set_options([(name, k) for k, name in enumerate(names, 1)])
            self.shown_input.set_value(min(lab.shown_input, table.inputs))

    def _edit(self, field: str, value: object) -> None:
        lab = self._lab
        if field == "inputs" and lab.table is not None:
            self.edited.emit({"table": replace(lab.table, inputs=value), "swap": Swap()})
        elif field in Swap.__struct_fields__:
            swap = Swap() if field == "example" else lab.swap
            self.edited.emit({"swap": replace(swap, **{field: value})})
        else:
            super()._edit(field, value)

    def _redraw(self) -> None:
        swap = self._lab.swap
        self._edit("swap", Swap(example=swap.example, draw=swap.draw + 1))

    def _show_input(self, number: int) -> None:
        self.edited.emit({"shown_input": number, "swap": replace(self._lab.swap, input=None)})

    def _use_waves(self) -> None:
        opening = StabilitySettings()
        fields = ("table", "swap", "shown_input", "sigma")
        self.edited.emit({field: getattr(opening, field) for field in fields})


def _row(*buttons: QWidget) -> QWidget:
    row = QWidget()
    layout = QHBoxLayout(row)
    layout.setContentsMargins(0, 0, 0, 0)
    for button in buttons:
        layout.addWidget(button)
    return row

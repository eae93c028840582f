"""Build the controls of the lab on the oracle inequality."""

from functools import partial

from PySide6.QtWidgets import QHBoxLayout, QWidget

from kpm_engine.workspaces.labs.oracle.settings import (
    JUMPS,
    MARGIN_RANGE,
    MAX_ORDER,
    RULES,
    SIZES,
    OracleSettings,
)
from kpm_engine.workspaces.labs.snapshot import OracleSnapshot
from kpm_gui.labs.fields import LabControls, Numbers
from kpm_gui.widgets.inputs import Chooser
from kpm_gui.widgets.labels import plain_label
from kpm_gui.widgets.number_control import Scale
from kpm_gui.widgets.side_panel import group

NUMBERS: Numbers = {
    "margin": (
        "Margin h₀",
        "A label is right with probability ½ + h₀. At 0.5 there is no noise",
        Scale(*MARGIN_RANGE, 9),
    ),
    "jumps": (
        "Jumps",
        "How often the Bayes classifier changes sign. It is an even number",
        Scale(JUMPS[0], JUMPS[-1], len(JUMPS) - 1, is_whole=True),
    ),
    "constant": (
        "Constant c",
        "The KPM selects the D with the least clipped risk plus λD, and c sets λ",
        Scale(0.01, 100, 160, is_log=True),
    ),
    "order": (
        "Kernel's order γ",
        "How smooth the Sobolev kernel is. The KPM's eigenfunctions do not depend on it",
        Scale.whole(1, MAX_ORDER),
    ),
    "repeats": ("Samples", "How many samples of each size are averaged", None),
    "seed": ("Seed", "The same seed gives the same samples", None),
}
SIZE_LISTS = {
    "n": ("Points n", "The size of the samples in every panel but the one against n", SIZES),
    "largest_n": ("Largest n", "Where the plot against n ends. Larger takes longer", SIZES[1:]),
}


class OracleControls(LabControls):
    def __init__(self) -> None:
        super().__init__(NUMBERS)
        numbers, self._lab = self.numbers, OracleSettings()
        numbers["constant"].slider.setObjectName("accent")
        tooltip = "How λ depends on n and h₀. The form with log n is that of Theorem 6.2.1"
        self._rule = Chooser("Penalty", tooltip, [(text, rule) for rule, text in RULES.items()])
        self._rule.chosen.connect(self._change_rule)
        self._sizes: dict[str, Chooser] = {}
        rows = {field: self._size_row(field) for field in SIZE_LISTS}
        self.fill(
            [
                group("Law", numbers["margin"], numbers["jumps"], rows["n"]),
                group("The KPM's penalty", self._rule, numbers["constant"]),
                group("SVM", numbers["order"]),
                group("Experiment", rows["largest_n"], numbers["repeats"], numbers["seed"]),
            ]
        )

    def follow(self, lab: OracleSettings, snapshot: OracleSnapshot | None) -> None:
        self._lab = lab
        for field in ("margin", "jumps", "constant", "order", "seed"):
            self.numbers[field].show_value(getattr(lab, field))
        fitted = snapshot.by_size.samples if snapshot and snapshot.by_size else None
        self.numbers["repeats"].show_value(lab.repeats or fitted)
        self.numbers["constant"].setEnabled(lab.rule != "slope")
        self._rule.set_value(lab.rule)
        self._sizes["n"].set_value(lab.n)
        self._sizes["largest_n"].set_value(lab.sizes[-1])

    def _size_row(self, field: str) -> QWidget:
        name, tooltip, sizes = SIZE_LISTS[field]
        self._sizes[field] = chooser = Chooser(name, tooltip, [(f"{n:,}", n) for n in sizes])
        chooser.chosen.connect(partial(self._change_size, field))
        row = QWidget()
        layout = QHBoxLayout(row)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(plain_label(name), stretch=1)
        layout.addWidget(chooser, stretch=1)
        return row

    def _change_size(self, field: str, size: int) -> None:
        self.edited.emit({"n": min(self._lab.n, size)} | {field: size})

    def _change_rule(self, rule: str) -> None:
        self.edited.emit({"rule": rule, "constant": self._lab.with_rule(rule).constant})

"""Build the Spectrum workspace's controls."""

import math
from typing import Any

from PySide6.QtCore import Signal

from kpm_engine.data.sources.generators import GENERATORS
from kpm_engine.data.sources.sources import Source, find_source, title_of
from kpm_engine.workspaces.spectrum import (
    ALL_KERNELS,
    LAWS,
    MAX_DEGREE,
    SCALED_LAWS,
    SHOWN,
    SpectrumSettings,
    question_of,
)
from kpm_gui.widgets.inputs import Chooser, Option, check_box, push_button
from kpm_gui.widgets.kernel_parameters import KernelParameters
from kpm_gui.widgets.labels import plain_tooltip
from kpm_gui.widgets.number_control import NumberControl, Scale
from kpm_gui.widgets.side_panel import SidePanel, group

NUMBERS = {
    "scale": ("Scale s", "How widely the law spreads", Scale(0.2, 5, 140, is_log=True)),
    "n": ("Points n", "More points extend the same sample", Scale(10, 2_000, 140, True, True)),
    "seed": ("Seed", "The same seed gives the same points", Scale.whole(0, 1)),
    "sigma": ("Width σ", "How far a point's influence reaches", Scale(0.1, 10, 200, is_log=True)),
    "degree": ("Degree", "The polynomial's degree", Scale.whole(1, MAX_DEGREE)),
    "order": ("Order γ", "How smooth the Sobolev kernel is", Scale.whole(1, 3)),
    "d": ("Dimension d", "How many eigenfunctions the bounds speak of", Scale.whole(1, SHOWN)),
    "confidence": ("Confidence", "How often each bound must hold", Scale(0.5, 0.99, 49)),
    "k": (
        "Constant K",
        "A larger K lowers the floor S/K of the relative bound, but needs more points",
        Scale(1.1, 1_000, 150, is_log=True),
    ),
}
BOXES = {
    "resample": ("Resample", "Overlay 40 other samples of the same size"),
    "centred": ("Centred", "Take the features' mean away first, as ordinary kernel PCA does"),
    "in_rkhs": ("Unit RKHS norm", "Scale each function by √λ, instead of to unit L2 norm"),
}
PLANAR = [
    (generator.title, find_source(name))
    for name, generator in GENERATORS.items()
    if generator.n_features == 2
]


class SpectrumControls(SidePanel):
    edited = Signal(object)  # fields of the settings
    dragging = Signal(bool)
    preset_clicked = Signal()
    columns_clicked = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._explored: Source | None = None
        self._table: Source | None = None  # the last with no label, which stays on the list
        self._law = Chooser("Law", "Where the points come from")
        self._law.chosen.connect(lambda law: self._edit("law", law))
        kernels = [(kind.title, name) for name, kind in ALL_KERNELS.items()]
        self._kernel = Chooser("Kernel", "", kernels)
        self._kernel.chosen.connect(lambda kernel: self._edit("kernel", kernel))
        self._numbers = numbers = {field: self._number(field) for field in NUMBERS}
        self._boxes = boxes = {
            field: check_box(*texts, lambda value, field=field: self._edit(field, value))  # type: ignore[misc]
            for field, texts in BOXES.items()
        }
        tooltip = "The thesis's example: a standard Gaussian law, σ = 3, 500 points, RKHS norm"
        self._preset = push_button("Figure 6.1 of the thesis", tooltip, self.preset_clicked.emit)
        tooltip = "Choose the columns that are used, or give the table a label"
        self._columns = push_button("Columns…", tooltip, self.columns_clicked.emit)
        sample = [numbers[field] for field in ("scale", "n", "seed")]
        shapes = [numbers[field] for field in ("sigma", "degree", "order")]
        self._own_parameters = own = KernelParameters()
        own.changed.connect(lambda values: self._edit("kernel_params", values))
        own.dragging.connect(self.dragging)
        self._levels = group("Bounds", *(numbers[field] for field in ("d", "confidence", "k")))
        self.fill(
            [
                group("Law", self._law, self._columns, *sample, boxes["resample"]),
                group("Kernel", self._kernel, *shapes, own, boxes["centred"], boxes["in_rkhs"]),
                self._levels,
                group("", self._preset),
            ]
        )

    def offer(self, source: Source) -> None:
        """List the data on show in Explore among the laws."""
        self._explored = source

    def follow(self, settings: SpectrumSettings, suitable_width: float) -> None:
        options: list[Option] = [(title, name) for name, title in LAWS.items()]
        options += [("Generators", None), *PLANAR]
        if settings.is_table and not isinstance(settings.law, str):
            self._table = settings.law
        if self._table is not None:
            options += [("Your table", None), (title_of(self._table), self._table)]
        known = [value for _, value in options]
        if others := [s for s in dict.fromkeys([settings.law, self._explored]) if s not in known]:
            options.append(("From Explore", None))
            options += [(title_of(s), s) for s in others if s and not isinstance(s, str)]
        self._law.set_options(options)
        self._law.set_value(settings.law)
        kind, is_bounds = ALL_KERNELS[settings.kernel], settings.shown_page == "bounds"
        self._kernel.set_value(settings.kernel)
        self._kernel.setToolTip(plain_tooltip(f"How alike two points are: {kind.formula}"))
        centre = 2.0 ** round(math.log2(suitable_width))
        for field, control in self._numbers.items():
            scale = Scale(centre / 12, centre * 12, 200, is_log=True) if field == "sigma" else None
            value = getattr(settings, field)
            control.show_value(suitable_width if value is None else value, scale)
        for field in ("sigma", "degree", "order"):
            self._numbers[field].setVisible(field in kind.parameters())
        self._own_parameters.follow(kind.own_parameters, settings.kernel_params)
        self._numbers["scale"].setVisible(settings.law in SCALED_LAWS)
        self._levels.setVisible(is_bounds)
        self._numbers["k"].setVisible(question_of(settings.bound)[1].observed_as is not None)
        for field, box in self._boxes.items():
            box.setChecked(getattr(settings, field))
            box.setVisible(field == "centred" if settings.is_table else not is_bounds)
        self._columns.setVisible(settings.is_table)
        for widget in (self._numbers["n"], self._numbers["seed"], self._preset):
            widget.setVisible(not settings.is_table)

    def _number(self, field: str) -> NumberControl:
        control = NumberControl(*NUMBERS[field], has_slider=field != "seed")
        control.changed.connect(lambda value: self._edit(field, value))
        control.dragging.connect(self.dragging)
        return control

    def _edit(self, field: str, value: Any) -> None:
        self.edited.emit({field: value})

"""Build the white-noise lab's controls."""

from functools import partial

from kpm_engine.workspaces.labs.noise import USUAL_REACH
from kpm_engine.workspaces.labs.settings import ORDER_RANGE, SMOOTHNESS_RANGE, NoiseSettings
from kpm_engine.workspaces.labs.snapshot import NoiseSnapshot
from kpm_gui.labs.fields import LabControls, Numbers
from kpm_gui.widgets.inputs import check_box, push_button
from kpm_gui.widgets.number_control import Scale
from kpm_gui.widgets.side_panel import group

NUMBERS: Numbers = {
    "smoothness": (
        "Smoothness s",
        "How fast the signal's coefficients fall: the j-th has the size 1/j^(s + ½)",
        Scale(*SMOOTHNESS_RANGE, 115),
    ),
    "n": (
        "Observations n",
        "More of them mean less noise: each coefficient is off by about 1/√n",
        Scale(10, 10_000, 120, is_log=True, is_whole=True),
    ),
    "seed": ("Seed", "The same seed gives the same noise", None),
    "dimension": (
        "Dimension D",
        "How many coefficients are kept. Unless you set it, the penalty 2D/n picks it",
        Scale.whole(1, 60),
    ),
    "zeta": (
        "Penalty ζ",
        "How hard the coefficients are shrunk. Unless you set it, it is the best for this signal",
        Scale(1e-6, 3, 130, is_log=True),
    ),
    "order": (
        "Kernel's order γ",
        "The eigenvalues fall as 1/j^2γ. A higher order makes the filter steeper",
        Scale(*ORDER_RANGE, 25),
    ),
}
PRESETS = {
    "A rough signal": (0.5, "Tikhonov's gentle filter is then close to the ideal one"),
    "A smooth signal": (
        NoiseSettings().smoothness,
        "Projection's clean cut is then close to the ideal filter",
    ),
}


class NoiseControls(LabControls):
    def __init__(self) -> None:
        super().__init__(NUMBERS)
        numbers = self.numbers
        numbers["dimension"].slider.setObjectName("accent")
        case = {"n": NoiseSettings().n, "order": 1.0, "dimension": None, "zeta": None}
        self._presets = [
            push_button(text, tooltip, partial(self.edited.emit, case | {"smoothness": smoothness}))
            for text, (smoothness, tooltip) in PRESETS.items()
        ]
        self._more = check_box(
            "More plots",
            "Also show each estimate's errors, who wins at each smoothness, and the rates in n",
            partial(self._edit, "more_plots"),
        )
        self.fill(
            [
                group("Signal and noise", numbers["smoothness"], numbers["n"], numbers["seed"]),
                group("Projection", numbers["dimension"]),
                group("Tikhonov", numbers["zeta"], numbers["order"]),
                group("Try", *self._presets),
                self._more,
            ]
        )

    def follow(self, lab: NoiseSettings, snapshot: NoiseSnapshot | None) -> None:
        self._more.setChecked(lab.more_plots)
        for field in ("smoothness", "n", "seed", "order"):
            self.numbers[field].show_value(getattr(lab, field))
        dimension = lab.dimension or (snapshot.selected_dimension if snapshot else None)
        self.numbers["dimension"].show_value(dimension, can_reset=lab.dimension is not None)
        zeta = lab.zeta or (snapshot.tikhonov.best_parameter if snapshot else None)
        order = snapshot.settings.noise.order if snapshot else 1.0
        scale = Scale(USUAL_REACH ** (-2 * order), 3, 130, is_log=True)
        self.numbers["zeta"].show_value(zeta, scale, can_reset=lab.zeta is not None)

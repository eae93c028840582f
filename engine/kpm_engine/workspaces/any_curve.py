"""Apply the slope heuristic to a table of models, and plot its risk curve and its staircase."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from msgspec import Struct, structs

from kpm_engine.data.formats.model_table import as_models
from kpm_engine.data.formats.reading import read_table
from kpm_engine.data.formats.table import Table
from kpm_engine.machine.selection.any_curve import METHODS, AnyCurve, Calibration
from kpm_engine.plotting.marks import Axis, Line, Plot, Points, Symbol, Text, VerticalLine
from kpm_engine.plotting.palette import Ink
from kpm_engine.plotting.panel import Panel
from kpm_engine.plotting.risk_marks import (
    CRITERION,
    CURRENT,
    CURRENT_POINT,
    EXTENDED,
    JUMP,
    PENALTY,
    RISK,
    add_stretch,
    caption_stretch,
    step_line,
)
from kpm_engine.runtime.cache import Cache
from kpm_engine.runtime.files import naming
from kpm_engine.runtime.messages import require_one_of, require_whole

__all__ = [
    "METHODS",
    "PANELS",
    "CurveExplorer",
    "CurveSettings",
    "CurveSnapshot",
    "example",
    "with_stretch_end",
]

MAX_DOTS = 200
NO_TABLE = "No table is open."


class CurveSettings(Struct, frozen=True, kw_only=True):
    name: str = ""
    table: Table | None = None
    method: str = "jump"
    stretch: tuple[int, int] | None = None  # models, from 1; overrides the method
    close_up: bool = True

    @property
    def subject(self) -> str:
        return self.name


@dataclass(frozen=True, eq=False)
class CurveSnapshot:
    settings: CurveSettings
    curve: AnyCurve | None = None  # None until a table is open
    calibration: Calibration | None = None
    is_finished: bool = True


class CurveExplorer:
    def __init__(self) -> None:
        self.cache = Cache(capacity=0)  # keeps only what the last request used

    def run(self, settings: CurveSettings, publish: Callable[[CurveSnapshot], None]) -> None:
        publish(self.compute(settings))

    def compute(self, settings: CurveSettings) -> CurveSnapshot:
        require_one_of("method", settings.method, list(METHODS))
        if (table := settings.table) is None:
            return CurveSnapshot(settings)
        with naming(settings.name):
            curve = self.cache(_curve_of, table)
        calibration = self.cache(curve.calibrate, settings.method)
        self.cache.trim()
        if settings.stretch is not None:
            low, high = settings.stretch
            require_whole("the stretch's start", low, 1)
            require_whole("the stretch's end", high, low + 1, len(curve.table.names))
            calibration = curve.by_eye(low, high)
        return CurveSnapshot(settings, curve, calibration)


def _curve_of(table: Table) -> AnyCurve:
    return AnyCurve(as_models(table))


def with_stretch_end(
    settings: CurveSettings, calibration: Calibration, end: str, model: int
) -> CurveSettings:
    """Move the "low" or the "high" end of the stretch to a model, but not past the other end."""
    low, high = settings.stretch or (calibration.stretch.low, calibration.stretch.high)
    ends = (min(model, high - 1), high) if end == "low" else (low, max(model, low + 1))
    return structs.replace(settings, stretch=ends)


def curve_plot(snapshot: CurveSnapshot) -> Plot:
    """Plot each model's risk against its penalty shape.

    A close-up leaves out the first steep fall, which would flatten all the rest.
    """
    curve, calibration = snapshot.curve, snapshot.calibration
    if curve is None or calibration is None:
        return Plot(Axis(0, 1), Axis(0, 1), message=NO_TABLE)
    table, stretch = curve.table, calibration.stretch
    shape, risk, penalised = table.shape, table.risk, curve.penalised(calibration)
    top = np.quantile(risk, 0.9) if snapshot.settings.close_up else risk.max()
    top = max(top, min(penalised.min() + 0.25 * (top - risk.min()), risk.max()))
    y = Axis.around([risk.min(), top])
    plot = Plot(Axis.around(shape, "penalty shape"), Axis(y.low, y.high, "risk", in_drag="holds"))
    fitted = stretch.start - stretch.slope * (shape[[0, -1]] - shape[stretch.low - 1])
    ends = (float(shape[stretch.low - 1]), float(shape[stretch.high - 1]))
    add_stretch(plot, ends, Line(shape[[0, -1]], fitted, EXTENDED))
    caption_stretch(plot, [f"{stretch.kind} slope {stretch.slope:.3g}"])
    marks, chosen = plot.marks, calibration.selected - 1
    marks["risk"] = Line(shape, risk, RISK, "risk")
    if len(shape) <= MAX_DOTS:
        marks["dots"] = Points(shape, risk, (Symbol(Ink.TEXT, 4.5),))
    marks["current"] = VerticalLine(float(shape[chosen]), CURRENT)
    marks["penalised"] = Line(shape, penalised, CRITERION, "penalised")
    marks["chosen"] = Points([shape[chosen]], [penalised[chosen]], (CURRENT_POINT,))
    marks["name"] = Text(float(shape[chosen]), table.names[chosen], Ink.ACCENT, y=y.value_at(0.04))
    return plot


def steps_plot(snapshot: CurveSnapshot) -> Plot:
    """Plot the complexity that each penalty selects."""
    curve, calibration = snapshot.curve, snapshot.calibration
    if curve is None or calibration is None:
        return Plot(Axis(0, 1), Axis(0, 1), message=NO_TABLE)
    steps, complexity = curve.steps, curve.table.complexity
    low = max(steps.slopes[-1], 1e-6 * steps.slopes[0]) / 3
    plot = Plot(
        Axis(low, 6 * steps.slopes[0], "penalty", is_log=True),
        Axis.around(complexity, "complexity"),
    )
    plot.marks["steps"] = step_line(steps.slopes, complexity[steps.corners - 1])
    if jump := steps.longest_jump(complexity):
        heights = complexity[[jump.low - 1, jump.high - 1]]
        plot.marks["jump"] = Line([jump.slope] * 2, heights, JUMP)
    place = max(calibration.penalty, low)
    plot.marks["current"] = VerticalLine(place, PENALTY)
    plot.marks["chosen"] = Points([place], [complexity[calibration.selected - 1]], (CURRENT_POINT,))
    plot.marks["text"] = Text(place, f"2 × slope = {calibration.penalty:.4g}", Ink.ACCENT)
    return plot


_PANELS: tuple[Panel[CurveSnapshot, CurveSettings], ...] = (
    Panel(
        name="risk",
        title="Risk by model",
        help="Each model's risk against its penalty shape. Where large models only fit noise it "
        "runs straight, and twice that slope is the penalty. Drag the ends of that stretch",
        plot=curve_plot,
        has_side_labels=True,
    ),
    Panel(
        name="penalty",
        title="Complexity by penalty",
        help="The complexity that each penalty would select. The thick step is the longest jump, "
        "and marks the least penalty that works",
        plot=steps_plot,
    ),
)
PANELS = {panel.name: panel for panel in _PANELS}


def example() -> CurveSettings:
    """Make a table to try: polynomials of rising degree, fitted to 200 noisy points of a wave."""
    x = np.cos(np.linspace(0, np.pi, 200))
    y = np.sin(5 * x) + np.random.default_rng(2).normal(scale=0.3, size=len(x))
    lines = ["name,penalty shape,complexity,risk"]
    for degree in range(60):
        risk = np.mean((np.polynomial.Chebyshev.fit(x, y, degree)(x) - y) ** 2)
        lines.append(f"degree {degree},{degree + 1},{degree + 1},{risk:.6g}")
    return CurveSettings(
        name="Polynomials (an example)", table=read_table("\n".join(lines).encode())
    )

"""The slope heuristic on a table of models: its risk curve and its staircase."""

import numpy as np

from kpm_engine.plotting.marks import Axis, Line, Plot, Points, Rule, Symbol, Text
from kpm_engine.plotting.palette import Ink
from kpm_engine.plotting.risk_marks import (
    CRITERION,
    CURRENT,
    CURRENT_POINT,
    FITTED,
    JUMP,
    PENALTY,
    RISK,
    add_stretch,
    step_line,
)
from kpm_engine.workspaces.any_curve import CurveSnapshot

MAX_DOTS = 200
NO_TABLE = "No table is open."


def curve_plot(snapshot: CurveSnapshot) -> Plot:
    """A close-up leaves out the first steep fall, which would flatten all the rest."""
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
    add_stretch(plot, ends, Line(shape[[0, -1]], fitted, FITTED))
    marks, chosen = plot.marks, calibration.selected - 1
    marks["risk"] = Line(shape, risk, RISK, "risk")
    if len(shape) <= MAX_DOTS:
        marks["dots"] = Points(shape, risk, (Symbol(Ink.TEXT, 4.5),))
    marks["current"] = Rule(float(shape[chosen]), CURRENT)
    marks["penalised"] = Line(shape, penalised, CRITERION, "penalised")
    marks["chosen"] = Points([shape[chosen]], [penalised[chosen]], (CURRENT_POINT,))
    marks["name"] = Text(float(shape[chosen]), table.names[chosen], Ink.ACCENT, y=y.value_at(0.04))
    return plot


def steps_plot(snapshot: CurveSnapshot) -> Plot:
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
    plot.marks["current"] = Rule(place, PENALTY)
    plot.marks["chosen"] = Points([place], [complexity[calibration.selected - 1]], (CURRENT_POINT,))
    plot.marks["text"] = Text(place, f"2 × slope = {calibration.penalty:.4g}", Ink.ACCENT)
    return plot

"""The styles and marks that all workspaces share for risk curves and the slope heuristic."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from kpm_engine.plotting.marks import (
    Band,
    Grip,
    Line,
    Plot,
    Stroke,
    Symbol,
    Text,
)
from kpm_engine.plotting.palette import Ink
from kpm_engine.runtime.arrays import Array

CURRENT = Stroke(Ink.ACCENT, 1.6)
CURRENT_POINT = Symbol(Ink.ACCENT, 11, has_halo=True)
RISK = Stroke(Ink.TEXT, 1.4)
CRITERION = Stroke(Ink.ACCENT, 2.2)
FITTED = Stroke(Ink.MUTED, 1.3, "dotted")
STRETCH = Stroke(Ink.SLOPE, 6)
STRETCH_OPACITY = 0.7
EXTENDED = Stroke(Ink.SLOPE, 1.3, "dashed")
JUMP = Stroke(Ink.ACCENT, 4)
PENALTY = Stroke(Ink.ACCENT, 1.2, "dashed")


def step_line(slopes: Array, heights: ArrayLike, opacity: float = 1.0) -> Line:
    """Make a step function of the penalty that extends far beyond its first and last steps."""
    ends = (slopes[0], slopes[-1]) if len(slopes) else (1.0, 1.0)
    edges = np.concatenate([[max(10.0, 1e3 * ends[0])], slopes, [min(1e-12, 1e-3 * ends[1])]])
    return Line(np.repeat(edges, 2)[1:-1], np.repeat(heights, 2), RISK, opacity=opacity)


def add_stretch(plot: Plot, ends: tuple[float, float], line: Line) -> None:
    """Draw a slope's line: thick where it was measured, with grips at both ends of that stretch."""
    low, high = np.interp(ends, np.ravel(line.x), np.ravel(line.y)).tolist()
    inside = [x for x in np.ravel(line.x) if ends[0] < x < ends[1]]
    x = [ends[0], *inside, ends[1]]
    plot.marks["band"] = Band(*ends, Ink.ACCENT_WASH, line.opacity)
    plot.marks["slope"] = line
    plot.marks["stretch"] = Line(
        x, np.interp(x, ends, (low, high)), STRETCH, opacity=STRETCH_OPACITY * line.opacity
    )
    tip = "Drag to say where the risk runs straight"
    plot.grips["low"] = Grip(ends[0], low, tip, ink=Ink.SLOPE)
    plot.grips["high"] = Grip(ends[1], high, tip, ink=Ink.SLOPE)


def caption_stretch(plot: Plot, rows: Sequence[str]) -> None:
    """Write under the thick line, where a falling curve leaves room. The y axis must be final."""
    line, low, high = plot.marks["slope"], plot.grips["low"], plot.grips["high"]
    y = max(high.y, plot.y.value_at(0.02 + 0.075 * len(rows)))
    x = float(np.interp(y, (high.y, low.y), (high.x, low.x))) if high.y < low.y else high.x
    for row, text in enumerate(rows):
        mark = Text(x, text, Ink.SLOPE, line.opacity, y, row=row)
        if plot.x.share(x) < 0.33:  # there is no room on its left
            mark = Text(high.x, text, Ink.SLOPE, line.opacity, plot.y.value_at(0.55 - 0.08 * row))
        plot.marks[f"slope text {row}"] = mark

"""The styles and marks that all workspaces share for risk curves and the slope heuristic."""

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
JUMP = Stroke(Ink.ACCENT, 4)
PENALTY = Stroke(Ink.ACCENT, 1.2, "dashed")


def step_line(slopes: Array, heights: ArrayLike, opacity: float = 1.0) -> Line:
    """Make a step function of the penalty that extends far beyond its first and last steps."""
    ends = (slopes[0], slopes[-1]) if len(slopes) else (1.0, 1.0)
    edges = np.concatenate([[max(10.0, 1e3 * ends[0])], slopes, [min(1e-12, 1e-3 * ends[1])]])
    return Line(np.repeat(edges, 2)[1:-1], np.repeat(heights, 2), RISK, opacity=opacity)


def add_stretch(
    plot: Plot, ends: tuple[float, float], line: Line, caption: str = "slope measured here"
) -> None:
    """Shade where a slope was measured, with grips at its ends."""
    plot.marks["band"] = Band(*ends, Ink.ACCENT_WASH, line.opacity)
    plot.marks["slope"] = line
    plot.headline = Text(sum(ends) / 2, caption, Ink.MUTED, opacity=line.opacity)
    for name, end in zip(("low", "high"), ends, strict=True):
        plot.grips[name] = Grip(end, 0.86, "Drag to say where the risk runs straight")

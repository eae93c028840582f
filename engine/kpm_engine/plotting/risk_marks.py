"""The styles and marks that all workspaces share for risk curves and the slope heuristic."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from kpm_engine.plotting.marks import (
    Band,
    Grip,
    Line,
    Mark,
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
STRETCH = Stroke(Ink.SLOPE, 6)
STRETCH_OPACITY = 0.7
EXTENDED = Stroke(Ink.SLOPE, 1.3, "dashed")
JUMP = Stroke(Ink.ACCENT, 4)
PENALTY = Stroke(Ink.ACCENT, 1.2, "dashed")
CAPTION_WIDTH, ROW_HEIGHT = 0.64, 0.075  # as shares of a small window's frame
PRESENTED_WIDTH = 0.8  # of the caption in large letters, which must still spare the thick line
SAMPLES, COVERING_COST = 60, 0.03  # to cover one sample is as bad as to stand that much further off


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
    """Write near the thick line, where the fewest curves pass. The y axis must be final.

    The line at D is not avoided, or the words would hop about while D is dragged.
    """
    height = ROW_HEIGHT * len(rows)
    right, top = np.meshgrid(np.linspace(CAPTION_WIDTH, 1, 16), np.linspace(height + 0.02, 1, 24))
    x, y = right.ravel() - CAPTION_WIDTH / 2, top.ravel() - height / 2
    costs = np.hypot(
        *(np.array([x, y]) - _samples(plot, plot.marks["stretch"]).mean(axis=1)[:, None])
    )
    for mark in plot.marks.values():
        across, up = _samples(plot, mark)[:, :, None]
        is_stretch = mark is plot.marks["stretch"]
        width, cost = (PRESENTED_WIDTH, 1.0) if is_stretch else (CAPTION_WIDTH, COVERING_COST)
        is_covered = abs(across - right.ravel() + width / 2) < width / 2
        costs += cost * (is_covered & (abs(up - y) < height / 2 + 0.02)).sum(axis=0)
    best, opacity = costs.argmin(), plot.marks["slope"].opacity
    place = plot.x.value_at(right.flat[best]), plot.y.value_at(top.flat[best])
    for row, text in enumerate(rows):
        plot.marks[f"slope text {row}"] = Text(
            place[0], text, Ink.SLOPE, opacity, place[1], row=row
        )


def _samples(plot: Plot, mark: Mark) -> Array:
    """Give points along a line, as shares of the frame, with shape (2, points)."""
    if not isinstance(mark, Line) or not np.size(mark.x):
        return np.empty((2, 0))
    x, y = plot.x.shares(mark.x), plot.y.shares(mark.y)
    across = np.linspace(x[0], x[-1], SAMPLES)
    return np.array([across, np.interp(across, x, y)])

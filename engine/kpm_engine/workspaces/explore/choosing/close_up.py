"""Fit the risk's axis to what D is chosen from, and say what that leaves off the scale."""

import math
from dataclasses import replace

import numpy as np

from kpm_engine.data.task import amount_text
from kpm_engine.plotting.marks import Axis, Line, Mark, Plot, Text
from kpm_engine.plotting.palette import Ink
from kpm_engine.runtime.arrays import Array

# With its margins, an axis of this many falls of the line gives the line over a quarter of it.
MOST_FALLS = 3.5
MARGIN = 0.05
NEVER_LEFT_OUT = ("penalised",)


def fit_whole(plot: Plot) -> None:
    heights = [np.max(line.y) for line in plot.named_lines()]
    plot.y = replace(plot.y, low=0, high=(1 + MARGIN) * max(heights, default=1.0) or 1.0)


def fit_close_up(plot: Plot, start: int, held: Axis | None) -> None:
    """Show the stretch, something of every named curve, and what else fits from `start` on.

    A curve so far off that it would flatten the slope loses its name, and the headline gives it.
    An axis that is `held` by a drag only grows, and only as far as it must.
    """
    lines = {name: line for name, line in plot.marks.items() if line in plot.named_lines()}
    tails = [_from(line, start) for line in lines.values()]
    fall, whole_fall = (_fall(plot.marks.get(name)) for name in ("stretch", "slope"))
    ends = (
        [plot.grips[end].y for end in ("low", "high")]
        if plot.grips
        else [tails[0].min(), tails[0][0]]
    )
    low, high, rise = min(ends), max(ends), 0.0 if fall == math.inf else 0.3 * fall
    for name in sorted(lines, key=lambda name: name not in NEVER_LEFT_OUT):
        line = lines[name]
        assert isinstance(line, Line)
        least, most = float(np.min(line.y)), float(np.max(line.y))
        wider = min(low, least if name in NEVER_LEFT_OUT else most), max(high, least + rise)
        if name in NEVER_LEFT_OUT or wider[1] - wider[0] <= max(
            MOST_FALLS * whole_fall, high - low
        ):
            low, high = wider
    if held is not None:
        plot.y = replace(plot.y, low=min(held.low, max(low, 0)), high=max(held.high, high))
        return
    room = max(MOST_FALLS * fall - (high - low), 0)
    below = low - max(min(low - 2 * rise, *map(np.min, tails)), 0)
    above = max(high, *map(np.max, tails)) - high
    below = min(below, max(room / 2, room - above))
    low, high = low - below, high + min(above, room - below)
    margin = MARGIN * (high - low) or 0.1 * high or 0.1
    plot.y = replace(plot.y, low=max(low, 0) - margin, high=high + margin)


def mark_off_scale(plot: Plot, risk: Array) -> None:
    """Give the values of the steep start above the frame, and of any curve that is out of sight."""
    phrases, (low, high) = [], (plot.y.low, plot.y.high)
    if len(risk) and (count := int(np.argmax(np.append(risk, high) <= high))):
        steep = "D = 1" if count == 1 else f"D = 1 to {count}"
        phrases.append(f"↑ off the scale at {steep}: {_span(risk[:count])}")
    for name, line in plot.marks.items():
        if isinstance(line, Line) and line.label and np.size(line.y):
            values = np.asarray(line.y)
            if values.min() > high or values.max() < low:
                phrases.append(
                    f"{'↑' if values.min() > high else '↓'} {line.label}: {_span(values)}"
                )
                plot.marks[name] = replace(line, label="")
    plot.headline = Text(0, ";  ".join(phrases), Ink.MUTED)


def _from(line: Mark, start: int) -> Array:
    assert isinstance(line, Line)
    values = np.asarray(line.y)
    return values[min(start, len(values)) - 1 :]


def _fall(line: Mark | None) -> float:
    """Measure how far a line falls above zero. With no slope to show, the axis has no limit."""
    heights = np.maximum(line.y, 0) if isinstance(line, Line) else np.zeros(1)
    return float(heights[0] - heights[-1]) if heights[0] > heights[-1] else math.inf


def _span(values: Array) -> str:
    return " to ".join(dict.fromkeys(amount_text(end, 2) for end in (values.min(), values.max())))

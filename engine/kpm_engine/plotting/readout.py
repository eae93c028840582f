"""Say what lies under the pointer in any plot."""

import numpy as np

from kpm_engine.data.task import amount_text
from kpm_engine.plotting.marks import Axis, Bars, Cells, Line, Plot, Points

REACH = 0.06  # of the frame


def readout(plot: Plot, x: float, y: float) -> tuple[float | None, str]:
    """Return a place along x to mark, if there is one, and the values there in words."""
    if plot.message:
        return None, ""
    plots = [plot, *filter(None, [plot.lane])]
    named = [(one, line) for one in plots for line in one.named_lines()]
    if named:
        places = np.concatenate([np.ravel(line.x) for _, line in named])
        x = float(places[np.nanargmin(np.abs(plot.x.shares(places) - plot.x.share(x)))])
        values = (_value_on(one, line, x, one is not plot) for one, line in named)
        return x, f"{_named(plot.x, x)}: {', '.join(filter(None, values))}"
    for mark in plot.marks.values():
        if isinstance(mark, Cells) and (value := _cell_at(plot, mark, x, y)) is not None:
            return None, f"{_named(plot.x, x)}, {_named(plot.y, y)}: {_number(value)}"
    x, y = _nearest(plot, x, y)
    return None, f"{_named(plot.x, x)}, {_named(plot.y, y)}"


def _value_on(plot: Plot, line: Line, x: float, is_lane: bool) -> str:
    across, up = np.ravel(line.x), np.ravel(line.y)
    if not np.nanmin(across) <= x <= np.nanmax(across):
        return ""
    name = f"{line.label} {plot.y.title}" if is_lane else line.label
    return f"{name} {_text(plot.y, float(up[np.nanargmin(np.abs(across - x))]))}"


def _cell_at(plot: Plot, cells: Cells, x: float, y: float) -> float | None:
    if cells.values is None:
        return None
    (left, right), (bottom, top) = plot.x.place(cells.bounds[:2]), plot.y.place(cells.bounds[2:])
    rows, columns = cells.values.shape
    row = (plot.y.place(y) - bottom) / (top - bottom) * rows
    column = (plot.x.place(x) - left) / (right - left) * columns
    if not (0 <= row < rows and 0 <= column < columns):
        return None
    value = float(cells.values[int(row), int(column)])
    return value if np.isfinite(value) else None


def _nearest(plot: Plot, x: float, y: float) -> tuple[float, float]:
    """Move to the nearest point that is drawn, if one is within reach."""
    best, least = (x, y), REACH
    for mark in plot.marks.values():
        if isinstance(mark, Bars):
            across, up = (mark.heights, mark.x) if mark.is_horizontal else (mark.x, mark.heights)
        elif isinstance(mark, Line | Points) and np.size(mark.x):
            across, up = mark.x, mark.y
        else:
            continue
        distances = np.hypot(
            plot.x.shares(across) - plot.x.share(x), plot.y.shares(up) - plot.y.share(y)
        )
        if (near := np.flatnonzero(distances < least)).size:
            index = near[distances[near].argmin()]
            best, least = (np.ravel(across)[index], np.ravel(up)[index]), distances[index]
    return best


def _named(axis: Axis, value: float) -> str:
    """Write a value after its axis's symbol, such as the D of "dimension D", or else its title."""
    title = axis.title.partition(",")[0]
    symbol = title.rpartition(" ")[2]
    if len(symbol) == 1:
        return f"{symbol} = {_text(axis, value)}"
    return f"{title} {_text(axis, value)}".strip()


def _text(axis: Axis, value: float) -> str:
    if axis.names:
        return axis.names[min(max(round(value), 0), len(axis.names) - 1)]
    if axis.is_whole:
        return f"{round(value):,}"
    value = axis.reading(value) if axis.reading else value
    return f"{value:.1%}" if axis.is_percent else _number(value)


def _number(value: float) -> str:
    return amount_text(value).replace("-", "−")

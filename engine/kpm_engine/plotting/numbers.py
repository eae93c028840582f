"""The numbers behind the panels, as one long table."""

from collections.abc import Iterator

import numpy as np

from kpm_engine.data.formats.writing import Cell
from kpm_engine.plotting.marks import (
    Area,
    Axis,
    Band,
    Bars,
    Cells,
    Density,
    Image,
    Line,
    Listing,
    Mark,
    Plot,
    Points,
    Text,
    VerticalLine,
)
from kpm_engine.plotting.palette import WAVE_RAMP
from kpm_engine.plotting.panel import DrawnPanel

HEADER = ("panel", "series", "x", "y", "value")


def number_rows(parts: list[DrawnPanel]) -> Iterator[list[Cell]]:
    """Yield a header and the rows. A table that is on its own keeps its own columns."""
    if len(parts) == 1 and isinstance(alone := parts[0].content, Listing):
        yield [*alone.header]
        yield from map(list, alone.records())
        return
    yield [*HEADER]
    for part in parts:
        content = part.content
        if isinstance(content, Listing):
            for place, record in enumerate(content.records(), 1):
                for name, cell in zip(content.header[: content.results], record, strict=False):
                    yield [part.name, name, float(place), None, cell]
            continue
        named = (
            [("", plot) for plot in (content, content.lane) if plot]
            if isinstance(content, Plot)
            else zip(content.names, content.plots, strict=True)
        )
        for prefix, plot in named:
            for name, mark in plot.marks.items():
                for x, y, value in _records(mark, plot):
                    series = f"{prefix} {name}".strip()
                    yield [part.name, series, _named(plot.x, x), _named(plot.y, y), value]


def _records(mark: Mark, plot: Plot) -> Iterator[tuple[float | None, float | None, Cell]]:
    """Yield a mark's (x, y, value) rows. A row with no x is a break in a line.

    Plain text is left out, and so is the shading of a boundary.
    """
    match mark:
        case Points(kinds=kinds, names=names) if names and kinds is not None:
            yield from zip(_listed(mark.x), _listed(mark.y), (names[k] for k in kinds), strict=True)
        case Line(values=values) if values is not None:
            yield from zip(_listed(mark.x), _listed(mark.y), _listed(values), strict=True)
        case Bars(is_horizontal=True):
            lengths = zip(_listed(mark.heights), _listed(mark.x), strict=True)
            yield from ((length, lane, None) for length, lane in lengths)
        case Text(value=value) if value is not None:
            yield mark.x, None, float(value)
        case Line() | Points() | Bars():
            heights = mark.heights if isinstance(mark, Bars) else mark.y
            yield from (
                (x, y, None) for x, y in zip(_listed(mark.x), _listed(heights), strict=True)
            )
        case VerticalLine():
            yield mark.x, None, None
        case Band():
            yield from ((mark.low, None, "from"), (mark.high, None, "to"))
        case Area():
            for edge, heights in (("low", mark.low), ("high", mark.high)):
                yield from (
                    (x, y, edge) for x, y in zip(_listed(mark.x), _listed(heights), strict=True)
                )
        case Cells(values=values) if values is not None:
            across, up = (
                _centres(plot.x, mark.bounds[:2], values.shape[1]),
                _centres(plot.y, mark.bounds[2:], len(values)),
            )
            if mark.places is not None:
                across, up = (places.tolist() for places in mark.places)
            yield from (
                (across[j], up[i], float(value)) for (i, j), value in np.ndenumerate(values)
            )
        case Density():
            across = _centres(plot.x, mark.bounds[:2], mark.counts.shape[2])
            up = _centres(plot.y, mark.bounds[2:], mark.counts.shape[1])
            for code, i, j in np.argwhere(mark.counts):
                yield across[j], up[i], f"{mark.counts[code, i, j]} of {mark.names[code]}"
        case Image() if mark.ramp == WAVE_RAMP:
            across = np.linspace(*mark.bounds[:2], mark.shades.shape[1]).tolist()
            up = np.linspace(*mark.bounds[2:], len(mark.shades)).tolist()
            relative = (mark.shades / 127.5 - 1).round(2)
            yield from (
                (across[j], up[i], float(value)) for (i, j), value in np.ndenumerate(relative)
            )


def _centres(axis: Axis, ends: tuple[float, ...], count: int) -> list[float]:
    low, high = axis.place(ends)
    places = low + (np.arange(count) + 0.5) * ((high - low) / count)
    return (10**places if axis.is_log else places).tolist()


def _named(axis: Axis, place: float | None) -> Cell:
    if axis.reading is not None and place is not None:
        return axis.reading(place)
    names = axis.names
    is_lane = place is not None and place in range(len(names))
    return names[int(place)] if is_lane and place is not None else place


def _listed(values: object) -> list[float]:
    return np.asarray(values, dtype=float).ravel().tolist()

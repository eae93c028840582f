"""A part of a plot that the user has zoomed in on."""

from dataclasses import replace

import numpy as np
from msgspec import Struct

from kpm_engine.plotting.marks import Image, Plot, Text
from kpm_engine.runtime.arrays import Bounds
from kpm_engine.runtime.messages import require_number

MOST_MAGNIFIED = 1e4
MOST_WIDENED = 10.0  # for a picture of a plane; other plots end where their values do


class Zoom(Struct, frozen=True):
    titles: tuple[str, str]  # of the axes, since it means nothing on others
    bounds: Bounds

    def check(self) -> None:
        left, right, bottom, top = self.bounds
        require_number(
            "A zoomed view's size", min(abs(right - left), abs(top - bottom)), 1e-300, 1e300
        )


def zoomed(plot: Plot, zoom: Zoom | None) -> Plot:
    if zoom is None or zoom.titles != (plot.x.title, plot.y.title) or plot.message:
        return plot
    left, right, bottom, top = zoom.bounds
    x = replace(plot.x, low=left, high=right)
    y = replace(plot.y, low=bottom, high=top, is_scrolled=False)

    def is_in_sight(across: float, up: float | None) -> bool:
        return 0 <= x.share(across) <= 1 and (up is None or 0 <= y.share(up) <= 1)

    marks = {
        n: m for n, m in plot.marks.items() if not isinstance(m, Text) or is_in_sight(m.x, m.y)
    }
    grips = {n: g for n, g in plot.grips.items() if g.end or is_in_sight(g.x, g.y)}
    return replace(
        plot, x=x, y=y, marks=marks, grips=grips, lane=plot.lane and replace(plot.lane, x=x)
    )


def moved(whole: Plot, shown: Plot, shares: Bounds) -> Zoom | None:
    """Zoom to a box in shares of the frame on show. Return None once the whole plot is back."""
    is_plane = any(isinstance(mark, Image) for mark in whole.marks.values())
    ends: list[float] = []
    for axis, now, (low, high) in ((whole.x, shown.x, shares[:2]), (whole.y, shown.y, shares[2:])):
        low, high = axis.shares([now.value_at(low), now.value_at(high)])
        size = float(np.clip(high - low, 1 / MOST_MAGNIFIED, MOST_WIDENED if is_plane else 1))
        low = low if is_plane else min(max(low, 0), 1 - size)
        ends += [axis.value_at(low), axis.value_at(low + size)]
    if not is_plane and np.allclose(whole.x.shares(ends[:2]), [0, 1]):
        return None
    return Zoom((whole.x.title, whole.y.title), (ends[0], ends[1], ends[2], ends[3]))

"""Slide the points from one plane to another, so that the eye can follow each of them."""

from dataclasses import replace

import numpy as np
from PySide6.QtCore import QEasingCurve, QVariantAnimation

from kpm_engine.plotting.marks import Plot, Points
from kpm_engine.runtime.arrays import Array
from kpm_engine.workspaces.explore.settings import Settings
from kpm_engine.workspaces.explore.snapshot import Snapshot
from kpm_gui.widgets.panel_card import PanelCard

DURATION_MS = 900


class Morph(QVariantAnimation):
    def __init__(self, card: PanelCard[Snapshot, Settings]) -> None:
        super().__init__(card, duration=DURATION_MS, startValue=0.0, endValue=1.0)
        self.setEasingCurve(QEasingCurve.Type.InOutCubic)
        self._card = card
        self._last: tuple[Plot, Snapshot] | None = None
        self._origin = np.empty((2, 0))  # as shares of the frame
        self.valueChanged.connect(self._draw)

    def show(self, plot: Plot, snapshot: Snapshot, hold_axes: bool) -> None:
        """Show the plot: at once, unless it has the last one's points on another plane."""
        before, self._last = self._last, (plot, snapshot)
        if before is None or before[1].settings.source != snapshot.settings.source:
            self.stop()
        elif before[1].plane_name != snapshot.plane_name and self._card.isVisible():
            self._origin = _shares(self._card.view.plot or before[0])
            self.stop()
            self.start()
        if self.state() == self.State.Running:
            self._draw(self.currentValue())
        else:
            self._card.show_plot(plot, hold_axes)

    def _draw(self, share: float) -> None:
        assert self._last is not None
        plot, end = self._last[0], _shares(self._last[0])
        if (
            share < 1
            and end.shape == self._origin.shape
            and isinstance(points := plot.marks.get("points"), Points)
        ):
            across, up = self._origin + share * (end - self._origin)
            x, y = (
                axis.low + at * (axis.high - axis.low)
                for axis, at in ((plot.x, across), (plot.y, up))
            )
            plot = replace(plot, marks={"points": replace(points, x=x, y=y)})
        self._card.show_plot(plot)


def _shares(plot: Plot) -> Array:
    points = plot.marks.get("points")
    return np.array(
        [plot.x.shares(points.x), plot.y.shares(points.y)] if isinstance(points, Points) else []
    )

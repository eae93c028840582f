"""One stroke of the mouse over a painting."""

from typing import Literal

import numpy as np
from msgspec.structs import replace

from kpm_engine.data.sources.painted import Painted
from kpm_engine.runtime.arrays import Array, Bounds, Numbers

Tool = Literal["add", "spray", "move", "relabel", "erase"]

SPRAYED_AT_ONCE = 3
SPACING = 0.55  # between dabs along a stroke, as a share of the brush's radius


class BrushStroke:
    """A stroke in progress. `radius` is the brush's radius along each axis, in the user's units."""

    def __init__(
        self, painting: Painted, tool: Tool, label: int, radius: Array, view: Bounds
    ) -> None:
        self.painting = painting
        self._tool, self._label, self._radius = tool, label, radius
        self._view = view
        self._corners = np.reshape(view, (2, 2)).T
        self._last: Array | None = None
        self._dragged = np.zeros(len(painting.points), dtype=bool)
        self._random = np.random.default_rng(int(painting.points.digest, 16))

    def to(self, place: Array) -> Painted:
        if self._tool == "move":
            self._move(place)
        elif self._last is None:
            self._dab(place)
        else:
            # Interpolate, so that a fast stroke leaves no gaps.
            start, spacing = self._last, SPACING * (1 if self._tool in ("add", "spray") else 0.3)
            steps = np.hypot(*((place - start) / self._radius)) / spacing
            for step in range(1, int(steps) + 1):
                self._dab(start + (place - start) * step / steps)
        self._keep_in_view()
        return self.painting

    def _keep_in_view(self) -> None:
        """Clip the points to the view if any leaves the frame, where a resize could hide it."""
        points, (low, high) = self.painting.points.array, np.reshape(self.painting.frame, (2, 2)).T
        if ((points < low) | (points > high)).any():
            inside = Numbers(np.clip(points, *self._corners))
            self.painting = replace(self.painting, points=inside, frame=self._view)

    def _move(self, place: Array) -> None:
        """Drag the point right under the pointer, or else all the points under the brush."""
        if self._last is not None:
            self.painting = self.painting.moved(self._dragged, place - self._last)
        elif len(distances := self.painting.distances(place, self._radius)):
            nearest = distances.argmin()
            self._dragged = distances <= 1
            if distances[nearest] <= 0.3:
                self._dragged = np.arange(len(distances)) == nearest
        self._last = place

    def _dab(self, place: Array) -> None:
        painting, self._last = self.painting, place
        if self._tool == "add":
            self.painting = painting.added(place[None], self._label)
        elif self._tool == "spray":
            scatter = self._random.normal(scale=0.5, size=(SPRAYED_AT_ONCE, 2))
            self.painting = painting.added(place + self._radius * scatter, self._label)
        else:
            under = painting.distances(place, self._radius) <= 1
            is_erasing = self._tool == "erase"
            self.painting = (
                painting.erased(under) if is_erasing else painting.relabelled(under, self._label)
            )

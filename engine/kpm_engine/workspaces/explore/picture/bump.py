"""The kernel around one training point, k(x, ·), drawn in the main picture."""

import numpy as np

from kpm_engine.plotting.field import COARSE_RESOLUTION, shades
from kpm_engine.plotting.marks import Image, Plot, Points, Symbol, Text
from kpm_engine.plotting.palette import Ink
from kpm_engine.plotting.plane import Slice
from kpm_engine.runtime.arrays import Array
from kpm_engine.workspaces.explore.snapshot import Snapshot
from kpm_engine.workspaces.explore.tabs.gram import GRAM, Gram

CENTRE = Symbol(Ink.TEXT, 17, is_hollow=True)
BUMP_RAMP = (Ink.THIRD_WASH, Ink.PANEL, Ink.ACCENT_SOFT)
HALOS = tuple(Symbol(Ink.ACCENT_SOFT, size) for size in range(9, 25, 3))


def add_bump(plot: Plot, snapshot: Snapshot) -> None:
    """Colour the plane by the kernel around the chosen point, in place of the classifier's value.

    Where the points lie off the plane, each gets a halo that grows with the kernel instead.
    """
    gram, row, plane = snapshot.get(GRAM), snapshot.show.point, snapshot.plane
    if gram is None or row is None:
        return
    if gram.sample is not snapshot.sample or row >= len(gram.sample.x) or snapshot.is_preview:
        return
    places = np.empty_like(plane.training.coordinates)
    places[plane.training.rows] = plane.training.coordinates
    bump: Image | Points
    if isinstance(plane, Slice) and not snapshot.is_wide:
        grid = plane.grid(snapshot.boundary.bounds, COARSE_RESOLUTION)
        values = snapshot.machine.kernel(grid.points(slice(None)), gram.sample.x[[row]])
        field = shades(values.reshape(grid.shape) / gram.scale)
        bump, caption = Image(field, grid.bounds, BUMP_RAMP), "colour"
    elif (place := gram.place_of(row)) is not None:
        bump, caption = _halos(gram, place, places), "halos"
    else:
        return
    kept = {name: mark for name, mark in plot.marks.items() if name not in ("field", "margins")}
    plot.marks = {
        "bump": bump,
        **kept,
        "centre": Points(places[[row], 0], places[[row], 1], (CENTRE,)),
    }
    plot.colour_bar = gram.colour_bar(BUMP_RAMP) if isinstance(bump, Image) else None
    plot.headline = Text(plot.x.value_at(0.5), f"{caption}: k(x, ·) for the ringed x", Ink.MUTED)


def _halos(gram: Gram, place: int, places: Array) -> Points:
    levels = np.rint(len(HALOS) * gram.values[place] / gram.scale).astype(np.intp)
    x, y = places[gram.rows[levels > 0]].T
    return Points(x, y, HALOS, levels[levels > 0] - 1, 0.7)

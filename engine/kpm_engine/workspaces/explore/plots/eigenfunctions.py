"""The strip of eigenfunctions: empirical in colour, true as lines."""

from kpm_engine.plotting.marks import Axis, Gallery, Image, Line, Plot, Stroke, stale_opacity
from kpm_engine.plotting.palette import WAVE_RAMP, Ink
from kpm_engine.plotting.thumbnails import STRIP_LENGTH, Thumbnail
from kpm_engine.workspaces.explore.snapshot import Snapshot

BEYOND_D = 0.35


def eigenfunction_plot(snapshot: Snapshot, thumbnail: Thumbnail, aspect: float) -> Plot:
    """The picture is square, and centred in a frame of that width over height."""
    left, right, bottom, top = thumbnail.bounds
    opacity = 1.0 if thumbnail.index <= snapshot.dimension else BEYOND_D
    margin = (right - left) * (aspect - 1) / 2
    plot = Plot(Axis(left - margin, right + margin), Axis(bottom, top))
    plot.marks["field"] = Image(thumbnail.shades, thumbnail.bounds, WAVE_RAMP, opacity)
    outline = snapshot.comparison.outlines.get(thumbnail.index) if snapshot.comparison else None
    if outline is not None and not snapshot.settings.model.true_basis:
        opacity *= stale_opacity("comparison", snapshot.pending)
        x, y = outline.above.T
        plot.marks["above"] = Line(x, y, Stroke(Ink.TEXT), opacity=opacity)
        x, y = outline.below.T
        plot.marks["below"] = Line(x, y, Stroke(Ink.TEXT, 1, "dashed"), opacity=opacity)
        plot.note = "…" if "comparison" in snapshot.pending else f"{outline.match:.0%}"
    return plot


def strip_gallery(snapshot: Snapshot, _: object = None) -> Gallery:
    plots = [eigenfunction_plot(snapshot, thumbnail, 1.0) for thumbnail in snapshot.thumbnails]
    names = [f"j = {thumbnail.index}" for thumbnail in snapshot.thumbnails]
    captions = [f"{name}    {plot.note}".strip() for name, plot in zip(names, plots, strict=True)]
    return Gallery(plots, names, captions, STRIP_LENGTH, strip_key(snapshot))


def strip_key(snapshot: Snapshot) -> str:
    """How to read the strip."""
    if snapshot.settings.model.true_basis:
        return "colour: true      faded: beyond D"
    if snapshot.settings.model.joins_kernels:
        return "the kernels' functions take turns      faded: beyond D"
    key = ["colour: empirical", "faded: beyond D"]
    if snapshot.comparison is not None:
        truth = snapshot.comparison.truth
        key[1:1] = [f"lines: {truth.name}, {truth.origin}", "%: match"]
    elif "comparison" not in snapshot.pending:
        key.append("no larger sample to compare with")
    return "    ".join(key)

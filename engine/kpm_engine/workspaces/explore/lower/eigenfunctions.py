"""The strip of eigenfunctions: empirical in colour, true as lines."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from kpm_engine.basis.alignment import align
from kpm_engine.basis.eigenfunctions import Basis
from kpm_engine.machine.kpm import ProjectionFit
from kpm_engine.machine.model import Fit
from kpm_engine.machine.spec import BASIS_SIZES
from kpm_engine.plotting.field import COARSE_RESOLUTION, Shades, shades
from kpm_engine.plotting.marks import Axis, Gallery, Image, Line, Plot, Stroke
from kpm_engine.plotting.palette import WAVE_RAMP, Ink
from kpm_engine.plotting.plane import Plane, Slice, feature_slice
from kpm_engine.plotting.thumbnails import (
    STRIP_LENGTH,
    Canvas,
    Outline,
    Thumbnail,
    batch_of,
    draw_outlines,
    draw_thumbnails,
    make_canvas,
    strip_range,
)
from kpm_engine.runtime.arrays import Array, Bounds, Indices, quantile_bins
from kpm_engine.runtime.messages import quoted_list
from kpm_engine.theory.truth import MAX_FUNCTIONS, Truth, by_quadrature, compute_truth
from kpm_engine.workspaces.explore.lower.class_profiles import (
    Profile,
    Wave,
    profile_of,
    profile_plot,
    wave_plot,
    waves_of,
)
from kpm_engine.workspaces.explore.picture.classes import class_symbol
from kpm_engine.workspaces.explore.picture.planes import is_wide
from kpm_engine.workspaces.explore.request import Request
from kpm_engine.workspaces.explore.snapshot import Enlarged, ExplorePanel, Part, Snapshot

BEYOND_D = 0.35
THIRDS = {"high": Ink.HIGHER, "middle": Ink.MIDDLE, "low": Ink.LOWER}  # of a numeric target


@dataclass(frozen=True, eq=False)
class TrueFunctions:
    truth: Truth
    outlines: dict[int, Outline]  # of the functions on show, by their index
    matches: Array


def thumbnails(
    request: Request, result: ProjectionFit, last: int
) -> Sequence[Thumbnail | Profile | Wave]:
    """Draw the functions that the strip shows: the first ones, unless the user has turned it."""
    basis, sample = result.basis, result.sample
    shown = strip_range(request.view.first_function, min(last, basis.size))
    if is_wide(result):
        lanes, count = sample.labels, len(sample.class_names) or len(THIRDS)
        lanes = request.cache(_thirds, lanes) if sample.is_regression else lanes
        return [request.cache(profile_of, basis, lanes, count, j) for j in shown]
    if sample.is_regression and sample.x.shape[1] == 1:
        return request.cache(waves_of, sample, basis, shown)
    canvas = _canvas(request)
    batches = dict.fromkeys(batch_of(column, basis.kernel) for column in shown)
    drawn = (request.cache(draw_thumbnails, basis, canvas, batch) for batch in batches)
    return [picture for batch in drawn for picture in batch if picture.index - 1 in shown]


def _thirds(targets: Array) -> Indices:
    return len(THIRDS) - 1 - quantile_bins(targets, len(THIRDS))


def _lanes(snapshot: Snapshot) -> dict[str, Ink]:
    """Name and colour the lanes of a function's values."""
    looks = zip(snapshot.sample.class_names, snapshot.class_looks, strict=True)
    return {name: class_symbol(look, 1).ink for name, look in looks} or THIRDS


def _canvas(request: Request) -> Canvas:
    axes = request.view.axes if request.view.plane != "kernel" else (0, 1)
    return request.cache(make_canvas, request.cache(feature_slice, request.all_points, axes))


def enlarged(
    request: Request, result: Fit, basis: Basis, plane: Plane, bounds: Bounds
) -> Enlarged | None:
    """Draw the function that the user clicked over the whole plane, and find its weight."""
    index = request.view.function
    if index is None or index > basis.size:
        return None
    picture = None
    if isinstance(plane, Slice):
        picture = request.cache(_picture, basis, plane, bounds, index)
    classifier = result.on_basis(basis)[request.focus]
    gammas = classifier.coefficients[1:].round(10)  # a solver's zero is not exact
    weight = float(gammas[index - 1]) if index <= len(gammas) else 0.0
    return Enlarged(index, picture, weight, weight**2 / (float(gammas @ gammas) or 1.0))


def _picture(basis: Basis, plane: Slice, bounds: Bounds, index: int) -> Shades:
    grid, column = plane.grid(bounds, COARSE_RESOLUTION), slice(index - 1, index)
    peak = np.quantile(np.abs(basis.values[:, column]), 0.98) or 1.0
    return shades(0.6 * np.tanh(basis.evaluate_on_grid(grid, column)[0] / peak))


def weights_in_model(snapshot: Snapshot) -> Array:
    """Return the size of each eigenfunction's coefficient γ, scaled so that Σγ² = 1."""
    basis = snapshot.machine.basis
    gammas = np.abs(snapshot.fit.on_basis(basis)[snapshot.focus].coefficients[1:]).round(10)
    return np.pad(gammas, (0, basis.size - len(gammas))) / (np.linalg.norm(gammas) or 1.0)


def _true_functions(request: Request, snapshot: Snapshot) -> Iterator[TrueFunctions]:
    result, cache, law = snapshot.machine, request.cache, snapshot.sample.law
    if len(result.spec.basis.kernels) > 1:
        return
    count = BASIS_SIZES[0] if snapshot.last_dimension <= BASIS_SIZES[0] else MAX_FUNCTIONS
    truth: Truth | None
    if law is not None and snapshot.sample.has_planar_law:  # it serves every sample of the law
        truth = request.slowly(by_quadrature, result.kernel, law, count)
    else:
        truth = request.slowly(compute_truth, result.kernel, snapshot.sample, count)
    if truth is None:
        return
    alignment = request.slowly(align, result.basis, truth.basis, count)
    outlines: dict[int, Outline] = {}
    drawn = [one.index - 1 for one in snapshot.thumbnails if isinstance(one, Thumbnail)]
    for batch in {batch_of(column, result.kernel) for column in drawn}:
        canvas = _canvas(request)
        pictures = cache(draw_thumbnails, result.basis, canvas, batch)
        outlines |= cache(draw_outlines, truth.basis, alignment, canvas, pictures)
    yield TrueFunctions(truth, outlines, alignment.matches)


TRUE_FUNCTIONS = Part(_true_functions)


def outline_of(snapshot: Snapshot, thumbnail: Thumbnail | Profile | Wave) -> Outline | None:
    compared = snapshot.get(TRUE_FUNCTIONS)
    return compared.outlines.get(thumbnail.index) if compared else None


def eigenfunction_plot(
    snapshot: Snapshot, thumbnail: Thumbnail | Profile | Wave, aspect: float
) -> Plot:
    """Draw one function as a square, centred in a frame of that width over height."""
    opacity = 1.0 if thumbnail.index <= snapshot.functions_in_use else BEYOND_D
    if not isinstance(thumbnail, Thumbnail):
        if isinstance(thumbnail, Wave):
            plot = wave_plot(thumbnail, opacity)
        else:
            lanes = _lanes(snapshot)
            plot = profile_plot(thumbnail, tuple(lanes), list(lanes.values()), opacity)
        plot.note = _profile_note(snapshot, thumbnail.index)
        return plot
    left, right, bottom, top = thumbnail.bounds
    margin = (right - left) * (aspect - 1) / 2
    plot = Plot(Axis(left - margin, right + margin), Axis(bottom, top))
    plot.marks["field"] = Image(thumbnail.shades, thumbnail.bounds, WAVE_RAMP, opacity)
    outline = outline_of(snapshot, thumbnail)
    if outline is not None and snapshot.fit.spec.basis.is_estimated:
        opacity *= snapshot.opacity(TRUE_FUNCTIONS)
        x, y = outline.above.T
        plot.marks["above"] = Line(x, y, Stroke(Ink.TEXT), opacity=opacity)
        x, y = outline.below.T
        plot.marks["below"] = Line(x, y, Stroke(Ink.TEXT, 1, "dashed"), opacity=opacity)
        plot.note = "…" if TRUE_FUNCTIONS in snapshot.pending else f"{outline.match:.0%}"
    return plot


def _profile_note(snapshot: Snapshot, index: int) -> str:
    """Say how the risk changes when this function is added, and how well it matches its partner."""
    phrases, compared = [], snapshot.current(TRUE_FUNCTIONS)
    if index <= len(snapshot.risk):
        constant = snapshot.machine.problems[snapshot.focus].measure.constant_risk
        change = np.diff(snapshot.risk[:index], prepend=constant)[-1]
        # A squared error comes in any unit, so its change is given as a share of the variance.
        share = f"{change / constant:+.{1 + int(abs(change) < constant / 100)}%}"
        text = share if snapshot.sample.is_regression else f"{change:+.3f}"
        phrases.append(f"risk {text.replace('-', '−') if text.strip('+-0.%') else '±0'}")
    if compared is not None and index <= len(compared.matches):
        phrases.append(f"match {compared.matches[index - 1]:.0%}")
    return "; ".join(phrases)


def strip_gallery(snapshot: Snapshot) -> Gallery:
    plots = [eigenfunction_plot(snapshot, thumbnail, 1.0) for thumbnail in snapshot.thumbnails]
    names = [f"j = {thumbnail.index}" for thumbnail in snapshot.thumbnails]
    notes = (plot.note.replace("; ", "\n") for plot in plots)
    captions = [f"{name}    {note}".strip() for name, note in zip(names, notes, strict=True)]
    key, classes = strip_key(snapshot), snapshot.sample.class_names
    key += f"    from the top: {quoted_list(classes)}" * bool(snapshot.is_wide and classes)
    return Gallery(plots, names, captions, STRIP_LENGTH, key)


def strip_key(snapshot: Snapshot) -> str:
    """Say how to read the strip."""
    faded = f"faded: {'beyond D' if snapshot.is_on_path else 'not used'}"
    if snapshot.sample.is_regression and snapshot.sample.x.shape[1] != 2:
        lanes = "values at high, middle and low targets    " * snapshot.is_wide
        return f"{lanes}the share of the variance that each takes off the risk    {faded}"
    if snapshot.is_wide:
        subject = f" for {snapshot.focus_name}" * snapshot.has_many_classes
        return f"each one's values by class    what adding it does to the risk{subject}    {faded}"
    if not snapshot.fit.spec.basis.is_estimated:
        return "colour: true      faded: beyond D"
    if len(snapshot.fit.spec.basis.kernels) > 1:
        return "the kernels' functions take turns      faded: beyond D"
    key = ["colour: empirical", faded]
    if (compared := snapshot.get(TRUE_FUNCTIONS)) is not None:
        truth = compared.truth
        key[1:1] = [f"lines: {truth.name}, {truth.origin}", "%: match"]
    elif TRUE_FUNCTIONS not in snapshot.pending:
        key.append("no larger sample to compare with")
    return "    ".join(key)


PANEL = ExplorePanel(
    name="eigenfunctions",
    title="Eigenfunctions",
    help="The functions that the classifier is built from, largest eigenvalue first. They depend "
    "on where the points are, and on their labels only through a learned metric. Those in use are "
    "lit. Click one to enlarge it",
    plot=strip_gallery,
    is_shown=lambda snapshot: snapshot.lower_panel == "eigenfunctions",
)

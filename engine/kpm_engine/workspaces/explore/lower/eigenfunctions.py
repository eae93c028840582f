"""The strip of eigenfunctions: estimated in colour, true as lines, and each one's weight."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from kpm_engine.basis.eigenfunctions import Basis
from kpm_engine.machine.kpm import ProjectionFit
from kpm_engine.machine.model import Fit
from kpm_engine.plotting.field import COARSE_RESOLUTION, Shades, shades
from kpm_engine.plotting.marks import Gallery, Line, Plot, Stroke
from kpm_engine.plotting.palette import Ink
from kpm_engine.plotting.plane import Plane, Slice
from kpm_engine.plotting.thumbnails import (
    FULL_COLOUR,
    STRIP_LENGTH,
    Picture,
    match_text,
    strip_range,
)
from kpm_engine.runtime.arrays import Array, Bounds, Indices, quantile_bins
from kpm_engine.runtime.messages import quoted_list
from kpm_engine.workspaces.explore.lower import eigenvalues
from kpm_engine.workspaces.explore.lower.class_profiles import (
    Profile,
    Wave,
    profile_of,
    profile_plot,
    wave_plot,
    waves_of,
)
from kpm_engine.workspaces.explore.lower.eigenvalues import weights_in_model
from kpm_engine.workspaces.explore.lower.true_functions import (
    TRUE_FUNCTIONS,
    function_canvas,
    pictures_of,
)
from kpm_engine.workspaces.explore.picture.classes import class_symbol
from kpm_engine.workspaces.explore.picture.planes import is_wide
from kpm_engine.workspaces.explore.request import Request
from kpm_engine.workspaces.explore.snapshot import (
    Enlarged,
    ExplorePanel,
    Snapshot,
    Study,
    Thumbnails,
)

BEYOND_D = 0.35
BAR_SHARE = 0.1  # of a picture's height, added below it for the weight
WEIGHT = Stroke(Ink.ACCENT, 5)
THIRDS = {"high": Ink.HIGHER, "middle": Ink.MIDDLE, "low": Ink.LOWER}  # of a numeric target


def thumbnails(request: Request, result: ProjectionFit, last: int) -> Thumbnails:
    """Draw the functions that the strip shows: the first ones, unless the user has turned it."""
    basis, sample = result.basis, result.sample
    shown = strip_range(request.view.first_function, min(last, basis.size))
    drawn: Sequence[Picture | Profile | Wave]
    if is_wide(result):
        lanes, count = sample.labels, len(sample.class_names) or len(THIRDS)
        lanes = lanes if sample.class_names else request.cache(_thirds, lanes)
        drawn = [request.cache(profile_of, basis, lanes, count, j) for j in shown]
    elif not sample.class_names and sample.x.shape[1] == 1:
        drawn = request.cache(waves_of, sample, basis, shown)
    else:
        drawn = request.cache(pictures_of, basis, function_canvas(request), shown)
    return dict(enumerate(drawn, shown.start + 1))


def _thirds(targets: Array) -> Indices:
    return len(THIRDS) - 1 - quantile_bins(targets, len(THIRDS))


def _lanes(snapshot: Snapshot) -> dict[str, Ink]:
    """Name and colour the lanes of a function's values."""
    looks = zip(snapshot.sample.class_names, snapshot.class_looks, strict=True)
    return {name: class_symbol(look, 1).ink for name, look in looks} or THIRDS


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
    return shades(basis.evaluate_on_grid(grid, column)[0] / FULL_COLOUR)


def strip_plots(snapshot: Snapshot, aspect: float) -> dict[int, Plot]:
    """Draw each function in a frame of that width over height, with its weight as a bar below."""
    weights, plots = weights_in_model(snapshot), {}
    for number in snapshot.thumbnails:
        plots[number] = plot = _function_plot(snapshot, number, aspect * (1 + BAR_SHARE))
        x, y = plot.x, plot.y
        share = weights[number - 1] / (weights.max() or 1.0) if number <= len(weights) else 0.0
        plot.y = replace(y, low=y.value_at(-BAR_SHARE))
        if share:
            ends, height = [x.low, x.value_at(share)], y.value_at(-0.65 * BAR_SHARE)
            plot.marks["weight"] = Line(
                ends, [height] * 2, WEIGHT, values=weights[[number - 1] * 2]
            )
    return plots


def _function_plot(snapshot: Snapshot, number: int, aspect: float) -> Plot:
    opacity = 1.0 if number <= snapshot.functions_in_use else BEYOND_D
    thumbnail = snapshot.thumbnails[number]
    if not isinstance(thumbnail, Picture):
        if isinstance(thumbnail, Wave):
            plot = wave_plot(thumbnail, opacity)
        else:
            lanes = _lanes(snapshot)
            plot = profile_plot(thumbnail, tuple(lanes), list(lanes.values()), opacity)
        plot.note = _profile_note(snapshot, number)
        return plot
    compared, is_stale = snapshot.get(TRUE_FUNCTIONS), TRUE_FUNCTIONS in snapshot.pending
    if compared is None or number not in compared.pairs or not snapshot.fit.spec.basis.is_estimated:
        return thumbnail.plot(aspect, opacity)
    pair = compared.pairs[number]
    plot = (thumbnail.facing(pair.truth) if is_stale else pair.estimate).plot(aspect, opacity)
    pair.truth.outline(plot, opacity * snapshot.opacity(TRUE_FUNCTIONS))
    plot.note = "…" if is_stale else match_text(compared.comparison.matches[number - 1], 0)
    return plot


def _profile_note(snapshot: Snapshot, index: int) -> str:
    """Say how the risk changes when this function is added, and how well it matches its partner."""
    phrases, compared = [], snapshot.current(TRUE_FUNCTIONS)
    if index <= len(snapshot.risk):
        constant = snapshot.machine.problems[snapshot.focus].measure.constant_risk
        change = np.diff(snapshot.risk[:index], prepend=constant)[-1]
        text = snapshot.sample.task.change_text(change, constant)
        phrases.append(f"risk {text.replace('-', '−') if text.strip('+-0.%') else '±0'}")
    if compared is not None and index <= compared.comparison.size:
        phrases.append(match_text(compared.comparison.matches[index - 1], 0))
    return "; ".join(phrases)


def strip_gallery(snapshot: Snapshot) -> Gallery:
    plots = list(strip_plots(snapshot, 1.0).values())
    names = [f"j = {number}" for number in snapshot.thumbnails]
    notes = (plot.note.replace("; ", "\n") for plot in plots)
    captions = [f"{name}    {note}".strip() for name, note in zip(names, notes, strict=True)]
    key, classes = strip_key(snapshot), snapshot.sample.class_names
    if snapshot.is_wide and classes:
        key += f"    from the top: {quoted_list(classes)}"
    return Gallery(plots, names, captions, STRIP_LENGTH, key)


def strip_key(snapshot: Snapshot) -> str:
    """Say how to read the strip."""
    basis, compared, sample = snapshot.fit.spec.basis, snapshot.get(TRUE_FUNCTIONS), snapshot.sample
    if snapshot.is_wide:
        key = [
            "values by class" if sample.class_names else "values at high, middle and low targets"
        ]
    elif not sample.class_names and sample.x.shape[1] == 1:
        key = []
    elif len(basis.kernels) > 1:
        key = ["the kernels' functions take turns"]
    else:
        key = ["colour: estimated" if basis.is_estimated else "colour: true"]
        if compared is not None and basis.is_estimated:
            truth = compared.truth
            key.append(
                "lines: true" if truth.name == "true" else f"lines: reference, {truth.origin}"
            )
    key.append(
        f"bar: weight for {snapshot.focus_name}"
        if snapshot.has_many_classes
        else "bar: weight in the model"
    )
    if snapshot.functions_in_use < max(snapshot.thumbnails):
        key.append("faded: beyond D")
    return "    ".join(key)


STUDY = Study(
    name="eigenfunctions",
    title="Eigenfunctions",
    help="The functions that the model is built from, and their eigenvalues",
    is_quick=True,
    panels=(
        ExplorePanel(
            name="eigenfunctions",
            title="Eigenfunctions",
            help="The functions that the model is built from, largest eigenvalue first. They "
            "depend on the labels only through a learned metric. Green is "
            "positive and pink negative. The match is the cosine between a function and its true "
            "partner. With more than two features, each class has a lane that is thick where its "
            "values are common, and the figure is what adding the function does to the risk. Click "
            "one to enlarge it",
            plot=strip_gallery,
            page="eigenfunctions",
            parts=(TRUE_FUNCTIONS,),
            width=4,
        ),
        *eigenvalues.PANELS,
    ),
)

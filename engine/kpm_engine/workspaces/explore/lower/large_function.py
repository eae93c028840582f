"""One eigenfunction, large: the estimate, the truth, and their difference."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

from kpm_engine.plotting.marks import Axis, Plot, Points, Symbol
from kpm_engine.plotting.palette import Ink
from kpm_engine.plotting.thumbnails import FULL_COLOUR, MAGNIFIED, WAVE_BAR, Picture, match_text
from kpm_engine.theory.truth import Truth
from kpm_engine.workspaces.explore.lower.true_functions import (
    Pair,
    compare_with_truth,
    function_canvas,
    pairs_of,
)
from kpm_engine.workspaces.explore.request import Request
from kpm_engine.workspaces.explore.snapshot import ExplorePanel, Part, Snapshot

LARGE_RESOLUTION = 140
NO_TRUTH = "There is no true function to draw for these data."


@dataclass(frozen=True, eq=False)
class Large:
    number: int
    pair: Pair
    match: float
    truth: Truth


def _large(request: Request, snapshot: Snapshot) -> Iterator[Large]:
    number, is_planar = request.view.function, snapshot.sample.x.shape[1] == 2
    if (
        number
        and request.view.compares
        and is_planar
        and (found := compare_with_truth(request, snapshot))
    ):
        truth, comparison = found
        canvas = function_canvas(request, LARGE_RESOLUTION)
        for pair in pairs_of(request, comparison, canvas, range(number - 1, number)).values():
            yield Large(number, pair, float(comparison.matches[number - 1]), truth)


LARGE = Part(_large)


def is_large(snapshot: Snapshot) -> bool:
    return snapshot.get(LARGE) is not None


def making_way(panel: ExplorePanel) -> ExplorePanel:
    return replace(panel, is_shown=lambda snapshot: not is_large(snapshot))


def large_plot(name: str, snapshot: Snapshot) -> Plot:
    if (found := snapshot.get(LARGE)) is None:
        return Plot(Axis(0, 1), Axis(0, 1), message=NO_TRUTH)
    estimate, truth, opacity = found.pair.estimate, found.pair.truth, snapshot.opacity(LARGE)
    bar, sample = WAVE_BAR, snapshot.sample
    if name == "estimate":
        picture = estimate
        title = f"Estimate of function {found.number}"
        note = f"from {snapshot.size:,} points"
    elif name == "truth":
        picture = truth
        title = f"{found.truth.name.capitalize()} function {found.number}"
        note = found.truth.origin
    else:
        picture = Picture(truth.canvas, MAGNIFIED * (estimate.field - truth.field))
        title, note = "Their difference", match_text(found.match)
        bar = replace(
            bar,
            ticks=tuple(
                (at, f"{(2 * at - 1) * FULL_COLOUR / MAGNIFIED:.2g}".replace("-", "−"))
                for at, _ in bar.ticks
            ),
        )
    plot = picture.plot(1.0, opacity)
    if name != "difference":
        picture.outline(plot, opacity)
    if name == "estimate" and snapshot.density is None:
        x, y = sample.in_units(sample.x).T
        plot.marks["points"] = Points(x, y, (Symbol(Ink.TEXT, 2.4),), opacity=0.45)
    plot.x, plot.y = (
        replace(axis, title=one)
        for axis, one in zip((plot.x, plot.y), sample.feature_names, strict=True)
    )
    plot.title, plot.note, plot.hint, plot.colour_bar = title, note, "click to go back", bar
    plot.is_square = True
    return plot


PANELS = tuple(
    ExplorePanel(
        name=name,
        title=name.capitalize(),
        help=f"{text}. Lines join the values ±1 and ±2. Click to go back to the boundary",
        plot=partial(large_plot, name),
        is_shown=is_large,
        click=lambda settings, *_: settings.changed("view", function=None, compares=False),
    )
    for name, text in {
        "estimate": "The eigenfunction that the training points give",
        "truth": "The eigenfunction of the law that the points were drawn from",
        "difference": "The estimate less the truth, in stronger colours",
    }.items()
)

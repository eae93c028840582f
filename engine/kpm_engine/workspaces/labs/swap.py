"""Swap one training example, and plot how far that moves the ridge regression."""

import math

import numpy as np
from msgspec import structs
from numpy.typing import ArrayLike

from kpm_engine.plotting.marks import (
    Area,
    Axis,
    Line,
    Plot,
    Points,
    Stroke,
    Symbol,
    Text,
    VerticalLine,
)
from kpm_engine.plotting.palette import Ink
from kpm_engine.theory.labs.curves import Examples, OutputGrid
from kpm_engine.theory.labs.guarantees import Guarantees
from kpm_engine.theory.labs.ridge import Ridge
from kpm_engine.theory.labs.stability import (
    Experiment,
    worst_loss_change,
)
from kpm_engine.workspaces.labs.curve_data import CurveData
from kpm_engine.workspaces.labs.drawing import (
    figure,
    span,
)
from kpm_engine.workspaces.labs.settings import (
    LabSettings,
    StabilitySettings,
    Swap,
)
from kpm_engine.workspaces.labs.snapshot import (
    StabilityPanel,
    StabilitySnapshot,
    SwapEffect,
)

LINE = np.linspace(-0.04, 1.04, 163)  # of scaled inputs, a little beyond the data
DRAG_DECIMALS = 3  # below the leading digit of the data's range: finer than a pixel
BEFORE = Stroke(Ink.TEXT, 1.4, "dashed")
AFTER = Stroke(Ink.ACCENT, 2.2)
CHOSEN = Stroke(Ink.POSITIVE, 2.2)
AS_IT_WAS = Stroke(Ink.POSITIVE, 1.3, "dotted")
HANDLE = Symbol(Ink.POSITIVE, 14, has_halo=True)
MAX_CURVES, MAX_SAMPLES = 40, 100  # drawn in the background
ROOM_TO_DRAG = 0.35  # of the curves' range, on either side


def swap_effect(
    lab: StabilitySettings, data: CurveData, experiment: Experiment, ridge: Ridge, penalty: float
) -> SwapEffect:
    """Return the fit before and after the swap that the settings describe."""
    examples, swap, grid = ridge.examples, lab.swap, ridge.examples.grid
    row = min(swap.example, len(examples)) - 1
    along = min(lab.shown_input, len(data.spans)) - 1
    origin, span = data.origins[along], data.spans[along]
    cut = int(np.abs(grid.t - lab.shown_share).argmin())

    old = examples[row : row + 1]
    start = experiment.replacement(swap.draw) if swap.draw else old
    new = Examples(start.x.copy(), start.y + swap.lift, grid)
    if swap.input is not None:
        new.x[0, along] = (swap.input - origin) / span
    line = np.repeat(new.x, len(LINE), axis=0)
    line[:, along] = LINE

    fit, change = ridge.fit(penalty), next(ridge.changes(penalty, [row], new))
    mean = data.mean_curve
    before, moves = fit(line) + mean, change(line)
    probes = (experiment.probes(), old, new)
    return SwapEffect(
        input_name=data.input_names[along],
        inputs=origin + span * examples.x[:, along],
        positions=data.positions,
        curves=examples.y + mean,
        mean_curve=mean,
        row=row,
        cut=cut,
        new_input=float(origin + span * new.x[0, along]),
        new_curve=new.y[0] + mean,
        line=origin + span * LINE,
        line_before=before[:, cut],
        line_after=before[:, cut] + moves[:, cut],
        curve_before=fit(new.x)[0] + mean,
        curve_after=fit(new.x)[0] + mean + change(new.x)[0],
        is_swapped=not (np.array_equal(old.x, new.x) and np.array_equal(old.y, new.y)),
        largest_norm=max(data.law.largest_norm, new.largest_norm),
        largest_move=math.sqrt(grid.squared_norms(moves).max()),
        distance=math.sqrt(change.squared_norm(grid)),
        loss_change=max(worst_loss_change(fit, [change], each) for each in probes),
    )


def swap_summary(effect: SwapEffect, guarantees: Guarantees) -> str:
    promise = f"The theorem allows β = {figure(guarantees.beta)}"
    if not effect.is_swapped:
        return f"Drag or replace example {effect.row + 1} to see how far the fit moves. {promise}."
    return (
        f"Changing 1 example of {guarantees.m} moves a predicted curve by up to "
        f"{figure(effect.largest_move)}, and a loss by up to {figure(effect.loss_change)}. "
        f"{promise}, which falls as 1/m."
    )


def cut_plot(snapshot: StabilitySnapshot) -> Plot:
    """Plot each curve's value at one position t against its input."""
    effect = snapshot.effect
    line, values = effect.line, effect.curves[:, effect.cut]
    x = np.array([effect.inputs[effect.row], effect.new_input])
    y = np.array([values[effect.row], effect.new_curve[effect.cut]])
    others = np.arange(len(values)) != effect.row
    dot = Symbol(Ink.MUTED, 7 if len(values) <= 100 else 4.5, has_halo=True)
    table, allowed = snapshot.settings.stability.table, snapshot.guarantees.distance
    plot = Plot(
        span(min(line[0], x[1]), max(line[-1], x[1]), effect.input_name),
        _value_axis(
            effect, y, f"y(t) at t = {figure(effect.positions[effect.cut], 4 if table else 2)}"
        ),
        {
            "move": Area(line, effect.line_before, effect.line_after, Ink.ACCENT_SOFT, 0.6),
            "examples": Points(effect.inputs[others], values[others], (dot,)),
            "after": Line(line, effect.line_after, AFTER, "fit after"),
            "before": Line(line, effect.line_before, BEFORE, "fit before"),
            "trail": Line(x, y, AS_IT_WAS),
            "old": Points(x[:1], y[:1], (Symbol(CHOSEN.ink, 9, is_hollow=True),)),
            "new": Points(x[1:], y[1:], (HANDLE,)),
            "name": Text(x[1], f"example {effect.row + 1}: drag it", CHOSEN.ink, y=y[1]),
        },
        note="any dot can be dragged",
    )
    if effect.is_swapped:
        plot.note = f"the fit moves {figure(effect.distance)} in norm; bound {figure(allowed)}"
    if table is not None and table.inputs > 1:
        plot.headline = Text(line.mean(), "the other inputs are held at the example's", Ink.MUTED)
    return plot


def curve_plot(snapshot: StabilitySnapshot) -> Plot:
    """Plot the chosen example's whole curve, and the predictions before and after the swap."""
    effect, plot = snapshot.effect, all_curves_plot(snapshot.effect)
    t = effect.positions
    plot.y = _value_axis(effect, effect.new_curve, "y(t)")
    plot.marks |= {
        "cut": VerticalLine(t[effect.cut], Stroke(Ink.MUTED)),
        "move": Area(t, effect.curve_before, effect.curve_after, Ink.ACCENT_SOFT, 0.6),
        "old": Line(
            t, effect.curves[effect.row], AS_IT_WAS, "as it was" if effect.is_swapped else ""
        ),
        "after": Line(t, effect.curve_after, AFTER, "fit after"),
        "before": Line(t, effect.curve_before, BEFORE, "fit before"),
        "new": Line(t, effect.new_curve, CHOSEN, "example"),
        "handle": Points([t[effect.cut]], [effect.new_curve[effect.cut]], (Symbol(CHOSEN.ink, 9),)),
    }
    plot.note = "and the predictions at its input"
    return plot


def all_curves_plot(effect: SwapEffect) -> Plot:
    """Plot the training curves faintly, as a background."""
    rows, columns = (
        np.linspace(0, count - 1, min(count, most)).round().astype(int)
        for count, most in zip(effect.curves.shape, (MAX_CURVES, MAX_SAMPLES), strict=True)
    )
    curves, t = effect.curves[np.ix_(rows, columns)], effect.positions[columns]
    broken = np.column_stack([curves, np.full(len(curves), np.nan)]).ravel()
    across = np.tile(np.append(t, t[-1]), len(curves))
    frame = Axis.around(effect.curves)
    return Plot(
        span(t[0], t[-1], "position t"),
        span(frame.low, frame.high, "y(t)"),
        {"all": Line(across, broken, Stroke(Ink.FAINT), opacity=0.5)},
    )


def _value_axis(effect: SwapEffect, shown: ArrayLike, title: str) -> Axis:
    """Return an axis around the curves with room to drag, widened if `shown` lies outside."""
    low, high, bottom, top = effect.curves.min(), effect.curves.max(), np.min(shown), np.max(shown)
    room = ROOM_TO_DRAG * effect.height
    return span(
        bottom - room / 5 if bottom < low - room else low - room,
        top + room / 5 if top > high + room else high + room,
        title,
    )


def picked_up(
    snapshot: StabilitySnapshot, x: float, y: float, reach: tuple[float, float]
) -> Swap | None:
    """Return the swap of the example nearest to (x, y), or None if none is within `reach`."""
    effect = snapshot.effect
    inputs, values = effect.inputs.copy(), effect.curves[:, effect.cut].copy()
    inputs[effect.row], values[effect.row] = effect.new_input, effect.new_curve[effect.cut]
    distances = np.hypot((inputs - x) / reach[0], (values - y) / reach[1])
    if distances[effect.row] <= 1:  # its dot covers the others
        return snapshot.settings.stability.swap
    return Swap(example=int(distances.argmin()) + 1) if distances.min() <= 1 else None


def moved_to(snapshot: StabilitySnapshot, swap: Swap, x: float, y: float) -> Swap:
    """Return the swap that moves the example to input x, and its curve to y at the cut."""
    effect, shown = snapshot.effect, snapshot.settings.stability.swap
    # The snapshot may be from before this example was picked up.
    unlifted = effect.curves[min(swap.example, len(effect.curves)) - 1, effect.cut]
    if swap.draw:
        unlifted = effect.new_curve[effect.cut] - shown.lift
    return structs.replace(
        swap, input=_rounded(x, np.ptp(effect.line)), lift=_rounded(y - unlifted, effect.height)
    )


def _rounded(value: float, extent: float) -> float:
    return round(float(value), DRAG_DECIMALS - math.floor(math.log10(extent)))


def _drag_cut(settings: LabSettings, plot: Plot, x: float, _y: float) -> LabSettings:
    """Move the cut to the nearest position at which the curves are sampled."""
    curve = plot.marks["new"]
    assert isinstance(curve, Line)
    positions = np.asarray(curve.x)
    shares = positions if settings.stability.table is None else OutputGrid.through(positions).t
    nearest = np.abs(positions - x).argmin()
    return settings.with_stability(shown_share=round(float(shares[nearest]), 4))


PANELS = (
    # Dragging a dot needs the snapshot and a reach in pixels: see `picked_up` and `moved_to`.
    StabilityPanel(
        name="examples",
        title="Move one example",
        help="Each dot is one curve, read at one position. Drag one, and the fit follows",
        plot=cut_plot,
        page="stability",
        has_side_labels=True,
    ),
    StabilityPanel(
        name="curves",
        title="Its curve",
        help="The outputs are whole curves. Drag the line to choose where the dots are read",
        plot=curve_plot,
        page="stability",
        drag=_drag_cut,
        has_side_labels=True,
    ),
)

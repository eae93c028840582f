"""The training examples, and what one of them does to the fit."""

import numpy as np
from numpy.typing import ArrayLike

from kpm_engine.plotting.marks import Area, Axis, Line, Plot, Points, Rule, Stroke, Symbol, Text
from kpm_engine.plotting.palette import Ink
from kpm_engine.workspaces.labs.plots.axes import span
from kpm_engine.workspaces.labs.stability import StabilitySnapshot
from kpm_engine.workspaces.labs.swap import SwapEffect
from kpm_engine.workspaces.labs.wording import figure

BEFORE = Stroke(Ink.TEXT, 1.4, "dashed")
AFTER = Stroke(Ink.ACCENT, 2.2)
CHOSEN = Stroke(Ink.POSITIVE, 2.2)
AS_IT_WAS = Stroke(Ink.POSITIVE, 1.3, "dotted")
HANDLE = Symbol(Ink.POSITIVE, 14, has_halo=True)
MAX_CURVES, MAX_SAMPLES = 40, 100  # that are drawn faintly
ROOM_TO_DRAG = 0.35  # of the curves' range, on either side


def _value_axis(effect: SwapEffect, shown: ArrayLike, title: str) -> Axis:
    """The same for every move, unless that takes what must be shown out of the frame."""
    low, high, bottom, top = effect.curves.min(), effect.curves.max(), np.min(shown), np.max(shown)
    room = ROOM_TO_DRAG * effect.height
    return span(
        bottom - room / 5 if bottom < low - room else low - room,
        top + room / 5 if top > high + room else high + room,
        title,
    )


def cut_plot(snapshot: StabilitySnapshot) -> Plot:
    """Every curve at one position, against its input."""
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
    effect, plot = snapshot.effect, _among_all_curves(snapshot.effect)
    t = effect.positions
    plot.y = _value_axis(effect, effect.new_curve, "y(t)")
    plot.marks |= {
        "cut": Rule(t[effect.cut], Stroke(Ink.MUTED)),
        "move": Area(t, effect.curve_before, effect.curve_after, Ink.ACCENT_SOFT, 0.6),
        "old": Line(t, effect.curves[effect.row], AS_IT_WAS, "as it was" * effect.is_swapped),
        "after": Line(t, effect.curve_after, AFTER, "fit after"),
        "before": Line(t, effect.curve_before, BEFORE, "fit before"),
        "new": Line(t, effect.new_curve, CHOSEN, "example"),
        "handle": Points([t[effect.cut]], [effect.new_curve[effect.cut]], (Symbol(CHOSEN.ink, 9),)),
    }
    plot.note = "and the predictions at its input"
    return plot


def left_out_plot(snapshot: StabilitySnapshot) -> Plot:
    effect, validation = snapshot.effect, snapshot.validation
    assert validation is not None
    plot, t, curve = _among_all_curves(effect), effect.positions, effect.curves[effect.row]
    plot.marks |= {
        "miss": Area(t, curve, validation.left_out_curve, Ink.ACCENT_SOFT, 0.5),
        "example": Line(t, curve, CHOSEN, "example"),
        "without": Line(t, validation.left_out_curve, AFTER, "fit without"),
        "with": Line(t, validation.fitted_curve, BEFORE, "fit with it"),
    }
    plot.note = f"example {effect.row + 1} of {len(effect.curves)}"
    return plot


def _among_all_curves(effect: SwapEffect) -> Plot:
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

"""Projection against Tikhonov. Each keeps one colour in every plot."""

import numpy as np

from kpm_engine.plotting.marks import Area, Line, Plot, Points, Rule, Stroke, Symbol, Text
from kpm_engine.plotting.palette import Ink
from kpm_engine.runtime.arrays import Array
from kpm_engine.theory.labs.white_noise import ideal_filter, tikhonov_filter
from kpm_engine.workspaces.labs.noise import SIZES, SMOOTHNESSES, Method, NoiseSnapshot
from kpm_engine.workspaces.labs.plots.axes import log_span, span
from kpm_engine.workspaces.labs.wording import figure

PROJECTION = Stroke(Ink.ACCENT, 2.2)
TIKHONOV = Stroke(Ink.POSITIVE, 2.2)
SIGNAL = Stroke(Ink.TEXT, 0.9)
IDEAL = Stroke(Ink.TEXT, 1.4, "dashed")
OBSERVED = Symbol(Ink.FAINT, 5)
HERE = Stroke(Ink.MUTED, 1)
RING = Symbol(Ink.TEXT, 14, is_hollow=True)
USUAL_HEIGHT = 3.1  # of the signal's frame, with room for a rough one
USUAL_RISKS = (1e-4, 3.0)  # on show, unless a risk lies near or beyond them


def signal_plot(snapshot: NoiseSnapshot) -> Plot:
    height = max(
        USUAL_HEIGHT, 1.1 * np.abs(snapshot.signal).max(), 1.05 * np.abs(snapshot.observed).max()
    )
    return Plot(
        span(0, 1),
        span(-height, height, "value"),
        {
            "observed": Points(*_periodic(snapshot.observed), (OBSERVED,)),
            "tikhonov": Line(*_periodic(snapshot.tikhonov.curve), TIKHONOV, "Tikhonov"),
            "projection": Line(*_periodic(snapshot.projection.curve), PROJECTION, "projection"),
            "signal": Line(*_periodic(snapshot.signal), SIGNAL, "signal"),
        },
        note="dots: the noisy data",
    )


def error_plot(snapshot: NoiseSnapshot) -> Plot:
    """Errors span decades as s and n move, so a fixed axis needs them in a unit of their own."""
    projection, tikhonov = snapshot.projection, snapshot.tikhonov
    unit = np.sqrt(max(projection.error, tikhonov.error))
    cut, shrunk = ((method.curve - snapshot.signal) / unit for method in (projection, tikhonov))
    return Plot(
        span(0, 1),
        span(-3.5, 3.5, "relative"),
        {
            "zero": Line([0, 1], [0, 0], SIGNAL),
            "tikhonov": Line(*_periodic(shrunk), Stroke(TIKHONOV.ink, 1.6), "Tikhonov"),
            "projection": Line(*_periodic(cut), Stroke(PROJECTION.ink, 1.6), "projection"),
        },
        note=f"projection {figure(projection.error)}, Tikhonov {figure(tikhonov.error)}",
    )


def filter_plot(snapshot: NoiseSnapshot) -> Plot:
    lab, reach = snapshot.settings.noise, snapshot.projection.parameters[-1]
    j, edge = np.geomspace(0.9, reach, 100), snapshot.projection.parameter + 0.5
    ideal = ideal_filter(lab.smoothness, lab.n, j)
    shrunk = tikhonov_filter(lab.order, snapshot.tikhonov.parameter, j)
    return Plot(
        log_span(j[0], reach, "coefficient j"),
        span(-0.03, 1.06, "share kept"),
        {
            "wash": Area(j, np.zeros_like(j), ideal, Ink.BORDER, 0.6),
            "tikhonov": Line(j, shrunk, TIKHONOV),
            "ideal": Line(j, ideal, IDEAL),
            "projection": Line(
                np.array([j[0], edge, edge, reach]), np.repeat([1, 0], 2), PROJECTION
            ),
        },
        note="the nearer to ideal, the better",
        legend=[(IDEAL, "ideal"), (PROJECTION, "projection"), (TIKHONOV, "Tikhonov")],
        legend_side="margin",
    )


def projection_plot(snapshot: NoiseSnapshot) -> Plot:
    method, selected = snapshot.projection, snapshot.selected_dimension
    plot = _risk_plot(snapshot, method, PROJECTION, "dimension D")
    plot.x = log_span(0.85, method.parameters[-1], plot.x.title)
    plot.marks["selected"] = Rule(selected, Stroke(PROJECTION.ink, 1, "dashed"))
    plot.headline = Text(selected, f"the penalty picks D = {selected}", PROJECTION.ink)
    return plot


def tikhonov_plot(snapshot: NoiseSnapshot) -> Plot:
    best = snapshot.tikhonov.best_parameter
    plot = _risk_plot(snapshot, snapshot.tikhonov, TIKHONOV, "penalty ζ")
    plot.marks["selected"] = Rule(best, Stroke(TIKHONOV.ink, 1, "dashed"))
    plot.headline = Text(best, f"the best ζ is {figure(best)}", TIKHONOV.ink)
    return plot


def winner_plot(snapshot: NoiseSnapshot) -> Plot:
    projection, tikhonov = snapshot.projection, snapshot.tikhonov
    s, ratios = SMOOTHNESSES, tikhonov.least_by_smoothness / projection.least_by_smoothness
    here, ratio = snapshot.settings.noise.smoothness, tikhonov.least_risk / projection.least_risk
    ones, top = np.ones_like(s), max(5.0, 1.6 * ratios.max())
    dot = Symbol((PROJECTION if ratio > 1 else TIKHONOV).ink, 10, has_halo=True)
    return Plot(
        span(s[0], s[-1], "smoothness s"),
        log_span(0.5, top, "Tikhonov / projection"),
        {
            "above": Area(s, ones, np.maximum(ratios, 1), Ink.ACCENT_SOFT, 0.6),
            "below": Area(s, np.minimum(ratios, 1), ones, Ink.POSITIVE_WASH),
            "level": Line(s, ones, Stroke(Ink.FAINT)),
            "ratio": Line(s, ratios, Stroke(Ink.TEXT, 1.6)),
            "here": Rule(here, HERE),
            "dot": Points([here], [ratio], (dot,)),
            "projection": Text(s[0], "projection wins", PROJECTION.ink, y=top**0.88),
            "tikhonov": Text(s[0], "Tikhonov wins", TIKHONOV.ink, y=0.58),
        },
        note=f"risk ratio {ratio:.2f}",
    )


def rate_plot(snapshot: NoiseSnapshot) -> Plot:
    n = snapshot.settings.noise.n
    plot = Plot(
        log_span(SIZES[0], SIZES[-1], "n"),
        log_span(1e-8, 10, "least risk"),
        {"here": Rule(n, HERE)},
        legend_side="right",
    )
    for name, method, stroke in (
        ("projection", snapshot.projection, PROJECTION),
        ("Tikhonov", snapshot.tikhonov, TIKHONOV),
    ):
        plot.marks[name] = Line(SIZES, method.least_by_size, stroke)
        plot.legend.append((stroke, f"{name} {method.rate:.2f}".replace("-", "−")))
    plot.note = "with limiting slopes"
    return plot


def _risk_plot(snapshot: NoiseSnapshot, method: Method, stroke: Stroke, title: str) -> Plot:
    """Both methods share the axis of risk, so that their valleys can be compared."""
    x, risks = method.parameters, method.risks
    both = (snapshot.projection, snapshot.tikhonov)
    low = min(USUAL_RISKS[0], *(each.least_risk / 4 for each in both))
    high = max(USUAL_RISKS[1], *(2 * each.risk for each in both))
    dot = Symbol(stroke.ink, 9, has_halo=True)
    return Plot(
        log_span(x[0], x[-1], title),
        log_span(low, high),
        {
            "bias": Line(x, risks.squared_bias, Stroke(Ink.NEGATIVE, 1.4, "dashed"), "bias²"),
            "variance": Line(x, risks.variance, Stroke(Ink.GOOD, 1.4, "dashed"), "variance"),
            "risk": Line(x, risks.total, stroke, "risk"),
            "here": Rule(method.parameter, Stroke(stroke.ink, 1.5)),
            "best": Points([method.best_parameter], [method.least_risk], (RING,)),
            "dot": Points([method.parameter], [method.risk], (dot,)),
        },
        note=f"risk {figure(method.risk, 3)}",
    )


def _periodic(values: Array) -> tuple[Array, Array]:
    return np.linspace(0, 1, len(values) + 1), np.append(values, values[0])

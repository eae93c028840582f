"""Estimate a signal in white noise by projection and by Tikhonov, and plot both estimates."""

import numpy as np

from kpm_engine.plotting.marks import (
    Area,
    Line,
    Plot,
    Points,
    Stroke,
    Symbol,
    Text,
    VerticalLine,
)
from kpm_engine.plotting.palette import Ink
from kpm_engine.runtime.arrays import Array
from kpm_engine.runtime.cache import Cache
from kpm_engine.theory.labs import white_noise
from kpm_engine.theory.labs.white_noise import (
    COEFFICIENTS,
    TikhonovSearch,
    ideal_filter,
    tikhonov_filter,
)
from kpm_engine.workspaces.labs.drawing import (
    PROJECTION,
    TIKHONOV,
    figure,
    log_span,
    significant,
    span,
)
from kpm_engine.workspaces.labs.noise_rates import (
    SIZES,
    SMOOTHNESSES,
    has_more_plots,
    least_projection_risk,
    least_tikhonov_risks,
)
from kpm_engine.workspaces.labs.settings import (
    ZETA_RANGE,
    LabSettings,
    NoiseSettings,
)
from kpm_engine.workspaces.labs.snapshot import (
    Estimate,
    NoisePanel,
    NoiseSnapshot,
)

CURVE_POINTS = 400
OBSERVED_POINTS = 41  # drawn from 40 coefficients, as the basis has no constant function
USUAL_REACH = 200  # the last index on show, unless a choice lies beyond it
LEVEL = 1.02  # risks within this ratio count as equal
SIGNAL = Stroke(Ink.TEXT, 0.9)
IDEAL = Stroke(Ink.TEXT, 1.4, "dashed")
OBSERVED = Symbol(Ink.FAINT, 5)
RING = Symbol(Ink.TEXT, 14, is_hollow=True)
USUAL_HEIGHT = 2.6  # of the signal's frame, unless the signal or the data reach beyond it
USUAL_RISKS = (1e-3, 3.0)  # on show, unless a risk lies near or beyond them


def noise_snapshot(settings: LabSettings, cache: Cache) -> NoiseSnapshot:
    """Draw the noise, and return both methods' estimates and risks."""
    lab = settings.noise
    signal = white_noise.signal(lab.smoothness)
    observed = white_noise.observe(signal, lab.n, lab.seed)
    selected = white_noise.select_dimension(observed, lab.n)
    best = int(white_noise.best_dimension(lab.smoothness, lab.n))
    reach = min(max(USUAL_REACH, 2 * best, selected, lab.dimension or 0), COEFFICIENTS)
    projection = _projection(lab, observed, lab.dimension or selected, reach)
    tikhonov = _tikhonov(lab, observed, reach, cache)
    return NoiseSnapshot(
        settings,
        _summary(lab, selected, projection, tikhonov),
        white_noise.as_curve(signal, CURVE_POINTS),
        white_noise.as_curve(observed[: OBSERVED_POINTS - 1], OBSERVED_POINTS),
        selected,
        projection,
        tikhonov,
    )


def _projection(lab: NoiseSettings, observed: Array, dimension: int, reach: int) -> Estimate:
    s, n = lab.smoothness, lab.n
    estimate = np.where(np.arange(COEFFICIENTS) < dimension, observed, 0)
    dimensions = np.unique(np.geomspace(1, reach, 120).round())
    return Estimate(
        parameter=dimension,
        best_parameter=int(white_noise.best_dimension(s, n)),
        risk=float(white_noise.projection_risks(s, n, dimension).total),
        least_risk=float(least_projection_risk(s, n)),
        curve=white_noise.as_curve(estimate, CURVE_POINTS),
        error=white_noise.squared_error(estimate, s),
        parameters=dimensions,
        risks=white_noise.projection_risks(s, n, dimensions),
        least_by_size=least_projection_risk(s, SIZES),
        least_by_smoothness=least_projection_risk(SMOOTHNESSES, n),
        rate=white_noise.rate(s),
    )


def _tikhonov(lab: NoiseSettings, observed: Array, reach: int, cache: Cache) -> Estimate:
    s, n, order = lab.smoothness, lab.n, lab.order
    search = cache(TikhonovSearch, order)
    best, least_risk = search.best(s, n)
    zeta = lab.zeta or best
    estimate = observed * white_noise.tikhonov_filter(order, zeta, np.arange(1, COEFFICIENTS + 1))
    zetas = np.geomspace(min(reach ** (-2.0 * order), zeta), max(3.0, zeta), 100)
    return Estimate(
        parameter=zeta,
        best_parameter=best,
        risk=float(white_noise.tikhonov_risks(s, n, order, zeta).total),
        least_risk=least_risk,
        curve=white_noise.as_curve(estimate, CURVE_POINTS),
        error=white_noise.squared_error(estimate, s),
        parameters=zetas,
        risks=white_noise.tikhonov_risks(s, n, order, zetas),
        least_by_size=cache(least_tikhonov_risks, search, s, SIZES),
        least_by_smoothness=cache(least_tikhonov_risks, search, SMOOTHNESSES, n),
        rate=white_noise.rate(min(s, 2 * order)),
    )


def _summary(lab: NoiseSettings, selected: int, projection: Estimate, tikhonov: Estimate) -> str:
    """Return the sentence that says which method wins, and why."""
    ratio = tikhonov.least_risk / projection.least_risk
    low, high = (figure(risk, 3) for risk in sorted([projection.least_risk, tikhonov.least_risk]))
    risks = f"with a least risk of {low} against {high}."
    if ratio > LEVEL:
        reason = "A clean cut drops the noise that Tikhonov's gentle filter lets through."
        if lab.smoothness > 2 * lab.order:
            reason = f"Tikhonov's rate stops improving at smoothness 2γ = {2 * lab.order:g}."
        verdict = f"Projection wins, {risks} {reason}"
    elif ratio < 1 / LEVEL:
        verdict = f"Tikhonov wins, {risks} Shrinking a doubtful coefficient beats all or nothing."
    else:
        verdict = f"The two are level, with least risks of {low} and {high}."
    best = projection.best_parameter
    judgement = "the best" if selected == best else f"where the best is {best:g}"
    return f"{verdict} The penalty picks D = {selected}, {judgement}."


def signal_plot(snapshot: NoiseSnapshot) -> Plot:
    height = max(
        USUAL_HEIGHT, 1.1 * np.abs(snapshot.signal).max(), 1.05 * np.abs(snapshot.observed).max()
    )
    return Plot(
        span(0, 1, "t"),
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
    """Plot each estimate minus the signal.

    Errors vary over decades with s and n, so they are divided by the larger root mean square.
    """
    projection, tikhonov = snapshot.projection, snapshot.tikhonov
    unit = np.sqrt(max(projection.error, tikhonov.error))
    cut, shrunk = ((method.curve - snapshot.signal) / unit for method in (projection, tikhonov))
    return Plot(
        span(0, 1, "t"),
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
    plot.marks["selected"] = VerticalLine(selected, Stroke(PROJECTION.ink, 1, "dashed"))
    plot.headline = Text(selected, f"the penalty picks D = {selected}", PROJECTION.ink)
    return plot


def tikhonov_plot(snapshot: NoiseSnapshot) -> Plot:
    best = snapshot.tikhonov.best_parameter
    plot = _risk_plot(snapshot, snapshot.tikhonov, TIKHONOV, "penalty ζ")
    plot.marks["selected"] = VerticalLine(best, Stroke(TIKHONOV.ink, 1, "dashed"))
    plot.headline = Text(best, f"the best ζ is {figure(best)}", TIKHONOV.ink)
    return plot


def _risk_plot(snapshot: NoiseSnapshot, method: Estimate, stroke: Stroke, title: str) -> Plot:
    """Plot a method's bias, variance and risk against its parameter.

    Both methods get the same vertical axis, so that their minima can be compared.
    """
    x, risks = method.parameters, method.risks
    both = (snapshot.projection, snapshot.tikhonov)
    low = min(USUAL_RISKS[0], *(each.least_risk / 4 for each in both))
    high = max(USUAL_RISKS[1], *(2 * each.risk for each in both))
    dot = Symbol(stroke.ink, 9, has_halo=True)
    return Plot(
        log_span(x[0], x[-1], title),
        log_span(low, high, "risk"),
        {
            "bias": Line(x, risks.squared_bias, Stroke(Ink.NEGATIVE, 1.4, "dashed"), "bias²"),
            "variance": Line(x, risks.variance, Stroke(Ink.GOOD, 1.4, "dashed"), "variance"),
            "risk": Line(x, risks.total, stroke, "risk"),
            "here": VerticalLine(method.parameter, Stroke(stroke.ink, 1.5)),
            "best": Points([method.best_parameter], [method.least_risk], (RING,)),
            "dot": Points([method.parameter], [method.risk], (dot,)),
        },
        note=f"risk {figure(method.risk, 3)}",
    )


def _periodic(values: Array) -> tuple[Array, Array]:
    """Return x and y for one period, with the first value repeated at x = 1."""
    return np.linspace(0, 1, len(values) + 1), np.append(values, values[0])


def _drag_dimension(settings: LabSettings, _plot: Plot, x: float, _y: float) -> LabSettings:
    return settings.with_noise(dimension=max(round(x), 1))


def _drag_zeta(settings: LabSettings, _plot: Plot, x: float, _y: float) -> LabSettings:
    return settings.with_noise(zeta=max(significant(x), ZETA_RANGE[0]))


PANELS = (
    NoisePanel(
        name="signal",
        title="Signal and estimates",
        help="One draw of the noise, and what each method makes of it",
        plot=signal_plot,
        page="noise",
        has_side_labels=True,
    ),
    NoisePanel(
        name="errors",
        title="Their errors",
        help="Each estimate less the signal, scaled by the worse one. Above: their mean squares",
        plot=error_plot,
        page="noise",
        is_shown=has_more_plots,
        has_side_labels=True,
    ),
    NoisePanel(
        name="filters",
        title="Filters",
        help="How much of each coefficient is kept. The ideal needs the signal. Drag to set D",
        plot=filter_plot,
        page="noise",
        drag=_drag_dimension,
        has_side_labels=True,
    ),
    NoisePanel(
        name="projection",
        title="Projection",
        help="The risk against D. The ring marks the least. Drag to set D",
        plot=projection_plot,
        page="noise",
        drag=_drag_dimension,
        has_side_labels=True,
    ),
    NoisePanel(
        name="tikhonov",
        title="Tikhonov",
        help="The risk against ζ. The ring marks the least. Drag to set ζ",
        plot=tikhonov_plot,
        page="noise",
        drag=_drag_zeta,
        has_side_labels=True,
    ),
)

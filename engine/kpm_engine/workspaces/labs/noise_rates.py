"""Compare the least risks of projection and Tikhonov over the smoothness s and over n."""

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
from kpm_engine.theory.labs import white_noise
from kpm_engine.theory.labs.white_noise import (
    TikhonovSearch,
)
from kpm_engine.workspaces.labs.drawing import (
    HERE,
    PROJECTION,
    TIKHONOV,
    log_span,
    significant,
    span,
)
from kpm_engine.workspaces.labs.settings import (
    SMOOTHNESS_RANGE,
    LabSettings,
)
from kpm_engine.workspaces.labs.snapshot import (
    NoisePanel,
    NoiseSnapshot,
)

SMOOTHNESSES = np.linspace(*SMOOTHNESS_RANGE, 70)
SIZES = np.logspace(0.25, 8, 32)


def least_projection_risk(smoothness: Array | float, n: Array | float) -> Array:
    """Return projection's risk at the best D."""
    best = white_noise.best_dimension(smoothness, n)
    return white_noise.projection_risks(smoothness, n, best).total


def least_tikhonov_risks(
    search: TikhonovSearch, smoothness: Array | float, n: Array | float
) -> Array:
    """Return Tikhonov's risk at the best ζ, along whichever of the two is an array."""
    pairs = zip(*np.broadcast_arrays(smoothness, n), strict=True)
    return np.array([search.best(s, size)[1] for s, size in pairs])


def has_more_plots(snapshot: NoiseSnapshot) -> bool:
    return snapshot.settings.noise.more_plots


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
            "here": VerticalLine(here, HERE),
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
        {"here": VerticalLine(n, HERE)},
        legend_side="below",
    )
    for name, method, stroke in (
        ("projection", snapshot.projection, PROJECTION),
        ("Tikhonov", snapshot.tikhonov, TIKHONOV),
    ):
        plot.marks[name] = Line(SIZES, method.least_by_size, stroke)
        plot.legend.append((stroke, f"{name} {method.rate:.2f}".replace("-", "−")))
    plot.note = "with limiting slopes"
    return plot


def _drag_smoothness(settings: LabSettings, _plot: Plot, x: float, _y: float) -> LabSettings:
    return settings.with_noise(smoothness=significant(x))


PANELS = (
    NoisePanel(
        name="winner",
        title="Who wins",
        help="The ratio of the two least risks at this n. Drag to set the smoothness",
        plot=winner_plot,
        page="noise",
        is_shown=has_more_plots,
        drag=_drag_smoothness,
    ),
    NoisePanel(
        name="rates",
        title="Rates",
        help="Each method's least risk against n. The legend gives the slopes for large n",
        plot=rate_plot,
        page="noise",
        is_shown=has_more_plots,
    ),
)

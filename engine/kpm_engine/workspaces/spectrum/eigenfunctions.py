"""Evaluate the empirical and true eigenfunctions along a line or over a plane, and plot them."""

import numpy as np

from kpm_engine.data.dataset import Dataset
from kpm_engine.data.task import Classes
from kpm_engine.plotting.marks import (
    Area,
    Axis,
    Cells,
    Gallery,
    Line,
    Plot,
    Points,
    Stroke,
    Symbol,
)
from kpm_engine.plotting.palette import MIXING_RAMP, Ink
from kpm_engine.plotting.plane import component_slice, feature_slice
from kpm_engine.plotting.thumbnails import FULL_COLOUR, MAGNIFIED, Picture, canvas_of, match_text
from kpm_engine.runtime.arrays import Array
from kpm_engine.theory.comparison import Comparison
from kpm_engine.theory.populations import Population, Uniform
from kpm_engine.workspaces.spectrum.eigenvalues import (
    EMPIRICAL,
    TRUE,
    band,
    index_axis,
    quantile,
    series,
)
from kpm_engine.workspaces.spectrum.snapshot import (
    Domain,
    Pictures,
    SpectrumPanel,
    SpectrumSnapshot,
)

LINE_RESOLUTION = 240
SURVEY_SIZE = 1_500
FLOOR = 0.2  # of a plot's height, for the density and the sample
MAX_DOTS = 600
MAX_MIXED = 12


def make_domain(population: Population) -> Domain:
    """Return the line or plane that covers a large sample of the law."""
    points = population.sample(SURVEY_SIZE, (0,))
    if population.n_features == 1:
        low, high = (0, 1) if isinstance(population, Uniform) else (points.min(), points.max())
        x = np.linspace(low, high, LINE_RESOLUTION)
        return Domain(x, population.density(x), None)
    data, width = (
        Dataset.of(points, np.zeros(len(points), np.intp), Classes(("",))),
        population.n_features,
    )
    if width == 2:
        return Domain(None, None, canvas_of(feature_slice(data, (0, 1))))
    caption = f"a slice through the mean of all {width} features"
    return Domain(None, None, canvas_of(component_slice(data, (0, 1))), caption)


def page_of(first: int, length: int, total: int) -> range:
    """Return the indices, from 0, of a full page of functions that includes number `first`."""
    start = max(0, min(first - 1, total - length))
    return range(start, min(start + length, total))


def draw_pictures(
    domain: Domain, comparison: Comparison, columns: range, in_rkhs: bool
) -> Pictures:
    """Evaluate those empirical eigenfunctions, and their true partners, on the domain."""
    empirical = domain.evaluate(comparison.empirical, comparison.mixture(in_rkhs)[:, columns])
    true = domain.evaluate(comparison.true, np.diag(comparison.true_scales(in_rkhs))[:, columns])
    return Pictures(domain, columns, empirical, true)


def captions(snapshot: SpectrumSnapshot) -> list[str]:
    """Return a caption for each function on show."""
    matches = snapshot.figures.matches
    return [f"j = {j + 1}    {match_text(matches[j])}" for j in snapshot.pictures.columns]


def curve_plot(snapshot: SpectrumSnapshot, place: int, held: Axis | None = None) -> Plot:
    """Plot the function at that place on the page, above the law's density and the sample.

    `held` is a vertical axis to keep during a drag. The density is drawn from its lower end.
    """
    pictures, domain = snapshot.pictures, snapshot.pictures.stage
    x, true, points = domain.x, pictures.true[place], snapshot.figures.points[:MAX_DOTS]
    assert x is not None
    is_likely = (
        np.ones(len(x), bool)
        if domain.density is None
        else domain.density > 0.03 * domain.density.max()
    )
    low, high = min(true[is_likely].min(), 0), max(true[is_likely].max(), 0)
    span = (high - low) or 1.0
    y = held or Axis(low - 0.45 * span, high + 0.2 * span, "value")
    plot = Plot(Axis(x[0], x[-1], "x", in_drag="holds"), y)
    floor = FLOOR * (y.high - y.low)
    if domain.density is not None:
        heights = y.low + 0.8 * floor * domain.density / domain.density.max()
        plot.marks["density"] = Area(x, np.full(len(x), y.low), heights, Ink.BORDER)
    rug = y.low + floor * (0.08 + 0.3 * (np.arange(len(points)) * 0.618 % 1))
    plot.marks["sample"] = Points(points, rug, (Symbol(Ink.MUTED, 2.2),))
    if snapshot.spread is not None:
        ends = np.quantile(snapshot.spread.functions[:, place], [0.05, 0.95], axis=0)
        plot.marks["band"] = Area(x, ends[0], ends[1], Ink.ACCENT_SOFT, 0.7)
    plot.marks["empirical"] = Line(x, pictures.empirical[place], Stroke(Ink.ACCENT, 2.2))
    plot.marks["true"] = Line(x, true, Stroke(Ink.TEXT, 1.3, "dashed"))
    return plot


def field_plots(snapshot: SpectrumSnapshot, place: int, aspect: float) -> list[Plot]:
    """Return pictures of the empirical function, the true one and their magnified difference."""
    pictures, canvas = snapshot.pictures, snapshot.pictures.stage.canvas
    assert canvas is not None
    empirical, true = pictures.empirical[place], pictures.true[place]
    difference = empirical - true
    if snapshot.spread is not None:
        difference = np.sqrt(((snapshot.spread.functions[:, place] - true) ** 2).mean(axis=0))
    scale = FULL_COLOUR / (float(np.abs(true * canvas.cover).max()) or 1.0)
    return [
        Picture(canvas, scale * one).plot(aspect)
        for one in (empirical, true, MAGNIFIED * difference)
    ]


def gallery(snapshot: SpectrumSnapshot) -> Gallery:
    texts, names = captions(snapshot), [f"j = {j + 1}" for j in snapshot.pictures.columns]
    if snapshot.pictures.stage.canvas is None:
        curves = [curve_plot(snapshot, place) for place in range(len(texts))]
        return Gallery(curves, names, texts, 3, key(snapshot), has_axes=True)
    rows = zip(*(field_plots(snapshot, place, 1.0) for place in range(len(texts))), strict=True)
    names = [f"{name} {row}" for row in ("empirical", "true", "difference") for name in names]
    plots = [plot for row in rows for plot in row]
    return Gallery(plots, names, texts + [""] * 2 * len(texts), len(texts), key(snapshot))


def key(snapshot: SpectrumSnapshot) -> str:
    """Return the line of text that explains the gallery's colours or rows."""
    name, domain, has_spread = snapshot.truth_name, snapshot.pictures.stage, snapshot.spread
    if domain.canvas is None:
        parts = [
            "purple: empirical",
            f"dashed: {name}",
            "band: 90% of draws" if has_spread else "grey: the law",
        ]
    else:
        third = "typical difference" if has_spread else "difference"
        parts = [f"rows: empirical, {name}, {third} × {MAGNIFIED}", domain.caption]
    return "     ".join(parts)


def mixing_plot(snapshot: SpectrumSnapshot) -> Plot:
    products = np.abs(snapshot.figures.cosines[:MAX_MIXED, :MAX_MIXED])
    end = len(products) + 0.5
    plot = Plot(
        Axis(0.5, end, "empirical k", is_whole=True, in_drag="grows"),
        Axis(0.5, end, f"{snapshot.truth_name} j", is_whole=True, in_drag="grows"),
        note="0 to 1",
    )
    cells = (255 * np.minimum(products, 1)).astype(np.intp)
    plot.marks["products"] = Cells(cells, (0.5, end, 0.5, end), MIXING_RAMP, values=products)
    return plot


def match_plot(snapshot: SpectrumSnapshot) -> Plot:
    """Plot the matches on a log scale of what they lack, which spreads out those near 100%."""

    def lacking(matches: Array) -> Array:
        return np.maximum(1 - matches, 1e-6)

    lacks = lacking(snapshot.figures.matches)
    nines = tuple((-k, f"{1 - 10**-k:.{max(k - 2, 0)}%}") for k in range(7))
    up = Axis(
        1.3,
        min(lacks.min(), 1e-3) / 4,
        "match",
        is_log=True,
        in_drag="holds",
        ticks=nines,
        reading=lambda lack: 1 - lack,
        is_percent=True,
    )
    plot = Plot(index_axis(lacks, "index j"), up)
    if snapshot.spread is not None:
        plot.marks["band"] = band(lacking(snapshot.spread.matches))
        plot.marks["median"] = Line(*series(quantile(lacking(snapshot.spread.matches), 0.5)), TRUE)
        plot.legend, plot.legend_side = [(EMPIRICAL, "this sample"), (TRUE, "median")], "right"
    plot.marks["matches"] = Points(*series(lacks), (EMPIRICAL,))
    return plot


PANELS = (
    SpectrumPanel(
        name="eigenfunctions",
        title="Eigenfunctions",
        help="The functions that a sample gives, against the true ones of its law. Each match is "
        "their cosine under that law, once signs and rotations are matched",
        plot=gallery,
        page="functions",
    ),
    SpectrumPanel(
        name="products",
        title="Inner products",
        help="How much of each true function is in each empirical one, as a cosine. A perfect "
        "sample would colour only the diagonal. Colour beside it shows close eigenvalues "
        "mixing",
        plot=mixing_plot,
        page="functions",
    ),
    SpectrumPanel(
        name="errors",
        title="Match",
        help="The cosine between each empirical function and its true partner, under the law. "
        "It falls with j, and nears 100% as n grows",
        plot=match_plot,
        page="functions",
    ),
)

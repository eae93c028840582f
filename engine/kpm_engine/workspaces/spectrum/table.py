"""The page for a table with no label: its rows on two components, and how firm its spectrum is."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from kpm_engine.basis.kernels import natural_width
from kpm_engine.data.columns.levels import NO_LEVEL, category_key, count_levels, levels_of
from kpm_engine.data.columns.traits import FEW_NUMBERS, is_text_column
from kpm_engine.data.dataset import Dataset, count_rows
from kpm_engine.data.formats.limits import MAX_CLASSES
from kpm_engine.data.formats.table import Table
from kpm_engine.data.sources.data_file import DataFile
from kpm_engine.plotting.marks import (
    Axis,
    Bars,
    Density,
    Line,
    Listing,
    Plot,
    Points,
    Stroke,
    Symbol,
    Text,
)
from kpm_engine.plotting.palette import VALUE_INKS, Ink
from kpm_engine.plotting.panel import Panel
from kpm_engine.plotting.plane import Cloud, extent_of, shuffled, valid_axes
from kpm_engine.plotting.value_colours import MISSING, ValueScale
from kpm_engine.results.drivers import drivers_of
from kpm_engine.runtime.arrays import Bounds, Indices
from kpm_engine.runtime.cache import Cache
from kpm_engine.runtime.messages import InputError
from kpm_engine.theory.settings import SpectrumSettings
from kpm_engine.theory.table_spectrum import (
    LEVEL,
    MAX_TRUSTED_DEGREES,
    RESAMPLES,
    TableSpectrum,
    spectrum_of,
)
from kpm_engine.workspaces.explore.picture.classes import MANY_POINTS, class_symbol
from kpm_engine.workspaces.explore.picture.large_data import MAX_SINGLE_POINTS, Counts, count_points
from kpm_engine.workspaces.row_list import RowList, from_file, identities, numeric, one_line
from kpm_engine.workspaces.spectrum.eigenvalues import EMPIRICAL, index_axis, log_axis, series

MAX_DRIVER_LETTERS = 24
PAGE = "table"
MIN_ROWS = 3
DENSITY_ASPECT = 1.3


@dataclass(frozen=True, eq=False)
class Colours:
    """How each row is coloured."""

    codes: Indices
    symbols: tuple[Symbol, ...]
    names: tuple[str, ...]
    legend: list[tuple[Symbol, str]]
    caption: str


@dataclass(frozen=True, eq=False)
class TableSnapshot:
    settings: SpectrumSettings
    data: Dataset
    suitable_width: float  # the σ to use when none is set
    spectrum: TableSpectrum
    axes: tuple[int, int]
    cloud: Cloud  # whose labels are the codes of the colours
    bounds: Bounds
    colours: Colours
    density: Counts | None  # in place of the points, if there are very many
    drivers: list[list[str]]  # the columns behind each of the two axes
    is_finished: bool = True

    @property
    def component_names(self) -> list[str]:
        return [f"kernel PC {j + 1}" for j in range(len(self.spectrum.eigenvalues))]

    @property
    def summary(self) -> str:
        """Say which gaps can be trusted."""
        size, trusted = count_rows(len(self.data.x)), ", ".join(map(str, self.spectrum.trusted))
        start = f"The spectrum of {size}"
        if self.spectrum.is_approximate:
            start += " is approximate, and"
        if not trusted:
            return f"{start} has no gap wide enough to trust: every span turns under resampling."
        return f"{start} has a gap wide enough to trust after d = {trusted}."


def compute(settings: SpectrumSettings, cache: Cache) -> TableSnapshot:
    source = settings.law
    assert isinstance(source, DataFile)
    data = cache(source.load)
    if len(data.x) < MIN_ROWS or not (width := cache(_suitable_width, data)):
        raise InputError(
            f"{source.title}: a spectrum needs {MIN_ROWS} rows that are not all alike."
        )
    kernel = settings.make_kernel(width)
    spectrum = cache(spectrum_of, kernel, data.x, settings.centred, settings.seed)
    size, colours = (
        len(spectrum.eigenvalues),
        cache(colours_of, source.table, data, settings.colour),
    )
    across, up = (min(axis, size - 1) for axis in valid_axes(settings.axes, size))
    order = cache(shuffled, len(data.x))
    cloud = Cloud(order, spectrum.coordinates[:, [across, up]][order], colours.codes[order])
    bounds, density = extent_of(cloud.coordinates, cloud.coordinates[:0]), None
    if len(order) > MAX_SINGLE_POINTS:
        density = count_points(cloud, len(colours.symbols), bounds, DENSITY_ASPECT)
    drivers = [cache(drivers_of, data, spectrum.coordinates[:, axis]) for axis in (across, up)]
    return TableSnapshot(
        settings, data, width, spectrum, (across, up), cloud, bounds, colours, density, drivers
    )


def _suitable_width(data: Dataset) -> float:
    return float(f"{natural_width(data.x):.3g}")


def colours_of(table: Table, data: Dataset, column: int | None) -> Colours:
    """Colour the rows by a column of the file: by its categories, or in steps if it is numeric."""
    rows, size = data.row_numbers[0], 4 if len(data.x) > MANY_POINTS else 7
    one_colour = np.zeros(len(rows), np.intp), (Symbol(Ink.ACCENT, size - 1),), ("row",)
    if column is None or column >= len(table.columns):
        return Colours(*one_colour, [], "")
    count, caption = count_levels(table, column, MAX_CLASSES), f"colour: {table.names[column]}"
    if count > FEW_NUMBERS and not is_text_column(table, column):
        values = table.numbers(column)[rows]
        scale = ValueScale.of(values[np.isfinite(values)])
        symbols = (*(Symbol(ink, size, has_halo=size > 5) for ink in VALUE_INKS), MISSING)
        codes, names, legend = scale.codes(values), scale.names, scale.legend()
    elif count > MAX_CLASSES:
        return Colours(*one_colour, [], f"{table.names[column]} has too many values to colour by")
    else:
        levels = levels_of(table, column, category_key)
        codes, names = levels.codes[rows], (*levels.names, "missing")
        codes = np.where(codes == NO_LEVEL, len(levels.names), codes)
        symbols = (*(class_symbol(k, size, size > 5) for k in range(len(levels.names))), MISSING)
        legend = [(class_symbol(code, 8), name) for code, name in enumerate(levels.names)]
    if (codes == len(symbols) - 1).any():
        legend.append((MISSING, "missing"))
    return Colours(codes, symbols, names, legend, caption)


def _first_few(names: Sequence[str]) -> str:
    """List the first name, and as many more as an axis has room for."""
    lists = [", ".join(map(one_line, names[:count])) for count in range(len(names), 0, -1)]
    return next((one for one in lists if len(one) <= MAX_DRIVER_LETTERS), "".join(lists[-1:]))


def coordinate_plot(snapshot: TableSnapshot) -> Plot:
    spectrum, cloud, colours = snapshot.spectrum, snapshot.cloud, snapshot.colours
    shares, names = spectrum.eigenvalues / spectrum.trace, snapshot.component_names
    across, up = (
        f"{names[axis]} ({shares[axis]:.0%}), driven by {_first_few(drivers)}"
        for axis, drivers in zip(snapshot.axes, snapshot.drivers, strict=True)
    )
    left, right, bottom, top = snapshot.bounds
    plot = Plot(Axis(left, right, across), Axis(bottom, top, up), legend_side="below")
    plot.legend += colours.legend
    plot.headline = Text((left + right) / 2, colours.caption, Ink.MUTED)
    if snapshot.density is None:
        x, y = cloud.coordinates.T
        plot.marks["points"] = Points(x, y, colours.symbols, cloud.labels, names=colours.names)
    else:
        inks = tuple(symbol.ink for symbol in colours.symbols)
        plot.marks["density"] = Density(snapshot.density, snapshot.bounds, inks, colours.names)
    return plot


def eigenvalue_plot(snapshot: TableSnapshot) -> Plot:
    spectrum = snapshot.spectrum
    j, values = series(spectrum.eigenvalues)
    ends = spectrum.intervals[: len(j)]
    plot = Plot(
        index_axis(spectrum.eigenvalues, "index j"), log_axis("eigenvalue", values, ends[:, 1])
    )
    spans = np.column_stack([ends, j * np.nan]).ravel()
    plot.marks["resampled"] = Line(j.repeat(3), spans, Stroke(Ink.ACCENT_SOFT, 5))
    plot.marks["eigenvalues"] = Points(j, values, (Symbol(EMPIRICAL.ink, 4.5),))
    plot.note = f"bars: {LEVEL:.0%} of resamples"
    return plot


def stability_plot(snapshot: TableSnapshot) -> Plot:
    angles = snapshot.spectrum.angles
    d, is_trusted = np.arange(1, len(angles) + 1), snapshot.spectrum.is_trusted
    plot = Plot(index_axis(angles, "dimension d"), Axis(0, 92, "turn (degrees)"))
    for name, is_drawn, ink in (
        ("trusted", is_trusted, Ink.GOOD),
        ("moving", ~is_trusted, Ink.FAINT),
    ):
        plot.marks[name] = Bars(d[is_drawn], angles[is_drawn], 0.7, ink)
    ends = [plot.x.low, plot.x.high]
    plot.marks["limit"] = Line(ends, [MAX_TRUSTED_DEGREES] * 2, Stroke(Ink.GOOD, 1.2, "dashed"))
    plot.note = "green: can be trusted"
    return plot


def reconstruction_plot(snapshot: TableSnapshot) -> Plot:
    spectrum = snapshot.spectrum
    d, errors = np.arange(len(spectrum.tails) + 1), np.append(spectrum.trace, spectrum.tails)
    plot = Plot(
        Axis(-0.5, len(d) - 0.3, "dimension d", is_whole=True),
        Axis(0, 1.06 * spectrum.trace, "squared error"),
    )
    plot.marks["error"] = Line(d, errors, Stroke(Ink.ACCENT, 1.6))
    plot.marks["dots"] = Points(d, errors, (Symbol(Ink.ACCENT, 4.5),))
    return plot


def row_list(snapshot: TableSnapshot) -> RowList:
    """List the rows in the file's order: the two components on show, the cells, and the others."""
    data, names = snapshot.data, snapshot.component_names
    origin, coordinates = data.origins[0], snapshot.spectrum.coordinates
    components = [
        numeric(name, partial(_component, coordinates, j), "{:.4f}") for j, name in enumerate(names)
    ]
    shown = list(dict.fromkeys(snapshot.axes))
    own = [
        from_file(name, data, [index])
        for index, name in enumerate(origin.table.names)
        if index != origin.id_column
    ]
    others = [column for j, column in enumerate(components) if j not in shown]
    first = [*identities(data), *(components[j] for j in shown)]
    return RowList(
        first, own, others, np.arange(len(data.x)), None, (snapshot.spectrum, snapshot.axes)
    )


def _component(coordinates: np.ndarray, column: int, rows: Indices) -> np.ndarray:
    return coordinates[rows, column]


def describe_row(snapshot: TableSnapshot, row: int) -> list[str]:
    """Name a row, and give its value in the column that colours it."""
    data, colour, rows = snapshot.data, snapshot.settings.colour, np.array([row])
    lines = [", ".join(f"{one.title} {one.texts(rows)[0]}" for one in identities(data))]
    if snapshot.colours.legend and colour is not None:
        column = from_file(data.origins[0].table.names[colour], data, [colour])
        lines.append(f"{column.title}: {column.texts(rows)[0] or 'missing'}")
    return lines


def rows_listing(snapshot: TableSnapshot) -> Listing:
    listed = row_list(snapshot)
    return listed.listing(listed.order)


TablePanel = Panel[TableSnapshot, SpectrumSettings]
PANELS = (
    TablePanel(
        name="table-coordinates",
        title="Kernel principal components",
        help="Every row of the table, placed by two of its components. Each axis gives that "
        "component's share of the total. Point at a row to name it, and click or circle rows to "
        "select them",
        plot=coordinate_plot,
        page=PAGE,
    ),
    TablePanel(
        name="table-eigenvalues",
        title="Eigenvalues",
        help=f"The eigenvalues of the kernel matrix over n. The rows are resampled {RESAMPLES} "
        "times, and each bar shows how far that moves its eigenvalue",
        plot=eigenvalue_plot,
        page=PAGE,
    ),
    TablePanel(
        name="table-stability",
        title="Movement",
        help="The largest angle by which the span of the first d components turns, in nine "
        "resamples out of ten. It is small only where a wide gap follows eigenvalue d. Elsewhere, "
        "another sample would give other components",
        plot=stability_plot,
        page=PAGE,
    ),
    TablePanel(
        name="table-reconstruction",
        title="Reconstruction error",
        help="The mean squared distance of the rows, in the kernel's feature space, from the span "
        "of the first d components",
        plot=reconstruction_plot,
        page=PAGE,
    ),
    TablePanel(
        name="table-rows",
        title="Rows",
        help="Every row, with its components beside its own cells. Click a heading to sort. Rows "
        "that you select here are marked in the picture",
        plot=rows_listing,
        page=PAGE,
    ),
)

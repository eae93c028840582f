"""Which columns the model relies on, and how its score depends on one of them."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from kpm_engine.data.dataset import Dataset
from kpm_engine.data.own_rows import in_own_columns
from kpm_engine.data.sources.data_file import DataFile
from kpm_engine.data.sources.sources import Bundled, Source
from kpm_engine.machine.calibration import Calibration, Interval
from kpm_engine.machine.predictor import Predictor
from kpm_engine.plotting.marks import (
    Area,
    Axis,
    Bars,
    Line,
    Mark,
    Plot,
    Points,
    Stroke,
    Symbol,
    Text,
)
from kpm_engine.plotting.palette import Ink
from kpm_engine.results.importance import column_importances, probe_rows
from kpm_engine.runtime.arrays import Array
from kpm_engine.runtime.task import checkpoint
from kpm_engine.workspaces.explore.choosing.dimension_axis import WAITING
from kpm_engine.workspaces.explore.measures.row_scores import calibration_of, plain_predictor
from kpm_engine.workspaces.explore.picture.classes import class_symbol, shown_name
from kpm_engine.workspaces.explore.request import Request
from kpm_engine.workspaces.explore.settings import Settings
from kpm_engine.workspaces.explore.snapshot import ExplorePanel, Part, Snapshot, Study

MAX_BARS = 250
GRID_POINTS = 21
MAX_PROBES = 150
MEAN = Stroke(Ink.ACCENT, 2.2)
RANGE = Stroke(Ink.ACCENT_SOFT, 5)
CONSTANT = "This model gives every row the same answer."
BAND = (0.1, 0.9)


@dataclass(frozen=True, eq=False)
class Dependence:
    """The score of some rows, when one column is set to each of its values in turn."""

    values: Array  # in the user's units; for text, the numbers of the categories
    categories: tuple[str, ...]
    scores: Array  # [value, row], and then by class if there are more than two


@dataclass(frozen=True, eq=False)
class Columns:
    shares: dict[str, float]  # by name, largest first
    chosen: str
    dependence: Dependence

    @property
    def is_constant(self) -> bool:
        """Whether the model relies on no column, in which case they all get the same share."""
        return len(self.shares) > 1 and len(set(self.shares.values())) == 1


def _measure(request: Request, snapshot: Snapshot) -> Iterator[Columns]:
    sample, predictor = snapshot.sample, plain_predictor(request, snapshot.fit)
    shares = request.slowly(_ranked, sample, predictor, calibration_of(request, snapshot))
    chosen = request.view.column if request.view.column in shares else next(iter(shares))
    index = sample.encoding.names.index(chosen)
    yield Columns(shares, chosen, request.slowly(dependence_on, sample, predictor, index))


def _ranked(
    sample: Dataset, predictor: Predictor, calibration: Calibration | Interval
) -> dict[str, float]:
    shares = column_importances(sample, predictor, calibration)
    return dict(sorted(shares.items(), key=lambda item: -item[1]))


def dependence_on(sample: Dataset, predictor: Predictor, column: int) -> Dependence:
    """Compute the partial dependence on one of the user's columns."""
    features = sample.encoding.features
    first, levels = sum(len(one.titles) for one in features[:column]), features[column].levels
    own = slice(first, first + len(features[column].titles))
    if levels:
        values, indicators = np.arange(float(len(levels))), np.eye(len(levels))
        settings = (indicators[:, first - own.stop :] - sample.offset[own]) / sample.scale[own]
    else:
        seen = np.unique(sample.x[:, first])
        if len(seen) > GRID_POINTS:
            low, high = np.quantile(sample.x[:, first], [0.01, 0.99])
            low, high = (low, high) if low < high else (seen[0], seen[-1])
            seen = np.linspace(low, high, GRID_POINTS)
        values, settings = in_own_columns(sample, seen, first), seen[:, None]
    probes, scores = probe_rows(sample.x, predictor)[:MAX_PROBES], []
    for setting in settings:
        checkpoint()
        probes[:, own] = setting
        scores.append(predictor.scores(probes))
    return Dependence(values, levels or (), np.array(scores))


COLUMNS = Part(_measure)


def importance_plot(snapshot: Snapshot) -> Plot:
    found, opacity = snapshot.get(COLUMNS), snapshot.opacity(COLUMNS)
    if found is None:
        return Plot(Axis(0, 1), Axis(0, 1), message=WAITING)
    if found.is_constant:
        return Plot(Axis(0, 1), Axis(0, 1), message=CONSTANT)
    names = list(found.shares)[:MAX_BARS]
    shares, lanes = 100 * np.array([found.shares[name] for name in names]), np.arange(len(names))
    plot = Plot(
        Axis(0, 1.04 * shares[0], "importance (%)", is_whole=True),
        Axis.lanes(names, is_scrolled=True),
        keys=tuple(names),
    )
    plot.marks["importance"] = Bars(lanes, shares, 0.72, Ink.ACCENT_SOFT, opacity, True)
    chosen = lanes[[name == found.chosen for name in names]]
    plot.marks["chosen"] = Bars(chosen, shares[chosen], 0.72, Ink.ACCENT, opacity, True)
    return plot


def dependence_plot(snapshot: Snapshot) -> Plot:
    found, opacity = snapshot.get(COLUMNS), snapshot.opacity(COLUMNS)
    thresholds, names = snapshot.fit.predictor.thresholds, snapshot.sample.class_names
    if found is None or np.size(found.dependence.scores[0, 0]) != len(thresholds):
        return Plot(Axis(0, 1), Axis(0, 1), message=WAITING)
    if found.is_constant:
        return Plot(Axis(0, 1), Axis(0, 1), message=CONSTANT)
    values, categories = found.dependence.values, found.dependence.categories
    across = Axis(-0.5, len(values) - 0.5, found.chosen, names=categories)
    across = across if categories else Axis.around(values, found.chosen)
    scores, marks = found.dependence.scores, dict[str, Mark]()
    if snapshot.has_many_classes:
        caption, heights = "a line for each class", scores.mean(axis=1)
        for name, look, means in zip(names, snapshot.class_looks, heights.T, strict=True):
            symbol = class_symbol(look, 5, has_halo=False)
            stroke = Stroke(symbol.ink, 2.6 if name == names[snapshot.focus] else 1.2)
            marks |= _curve(f"mean for {name}", found.dependence, means, stroke, symbol, opacity)
    else:
        caption = f"higher favours {shown_name(names[1])}" if names else "the mean prediction"
        thresholds = thresholds[: len(names)]  # a regression has none
        low, high = np.quantile(scores, BAND, axis=1)
        heights, ends = np.array([*low, *high, *thresholds]), [across.low, across.high]
        marks["range"] = Area(values, low, high, Ink.ACCENT_WASH, opacity)
        if categories:
            spans = np.column_stack([low, high, low * np.nan]).ravel()
            marks["range"] = Line(values.repeat(3), spans, RANGE, opacity=opacity)
        for threshold in thresholds:
            marks["threshold"] = Line(ends, [threshold] * 2, Stroke(Ink.MUTED, 1, "dashed"))
        symbol = Symbol(Ink.ACCENT, 6)
        marks |= _curve("mean", found.dependence, scores.mean(axis=1), MEAN, symbol, opacity)
    headline = Text(across.value_at(0.5), caption, Ink.MUTED)
    up = Axis.around(heights, "score" if names else snapshot.sample.target_name)
    return Plot(across, up, marks, headline=headline)


def _curve(
    name: str, found: Dependence, means: Array, stroke: Stroke, symbol: Symbol, opacity: float
) -> dict[str, Mark]:
    """Draw the means as a line between numbers, and as points where the values are few."""
    marks: dict[str, Mark] = {}
    if not found.categories:
        marks[name] = Line(found.values, means, stroke, opacity=opacity)
    if found.categories or len(found.values) < GRID_POINTS:
        marks[f"{name}, points"] = Points(found.values, means, (symbol,), opacity=opacity)
    return marks


def _choose_column(settings: Settings, plot: Plot, _: float, lane: float) -> Settings:
    return settings.changed("view", column=plot.key_at(lane))


def telling_axes(snapshot: Snapshot) -> tuple[int, int]:
    """Pick two features for a plane: the most important numbers, as far as they are known."""
    encoding, found = snapshot.sample.encoding, snapshot.get(COLUMNS)
    shares = found.shares if found else {}
    ranks = [
        (feature.levels is not None, -shares.get(name, 0))
        for feature, name in zip(encoding.features, encoding.names, strict=True)
        for _ in feature.titles
    ]
    first, second, *_ = sorted(range(len(ranks)), key=ranks.__getitem__)
    return first, second


def can_leave_out(snapshot: Snapshot) -> bool:
    is_table = isinstance(snapshot.settings.source, DataFile | Bundled)
    return is_table and len(snapshot.sample.encoding.features) > 1


def without_column(settings: Settings, sample: Dataset, name: str) -> Settings:
    """Leave a column of the sample out of its source. The model's settings stay as they are."""
    source, place = settings.source, sample.encoding.names.index(name)
    if isinstance(source, Bundled):
        source = replace(source, left_out=(*source.left_out, name))
    elif isinstance(source, DataFile) and (index := sample.origins[0].columns[place]) is not None:
        source = replace(source, left_out=(*source.left_out, index))
    axes = settings.view.axes
    if settings.view.plane == "columns":  # the other features keep their places on the axes
        widths = [len(feature.titles) for feature in sample.encoding.features]
        first, width = sum(widths[:place]), widths[place]
        across, up = (axis - width * (axis >= first + width) for axis in axes)
        axes = (across, up)
    return replace(settings, source=source).changed("view", column=None, axes=axes)


def left_out_names(source: Source) -> tuple[str, ...]:
    if isinstance(source, DataFile):
        return tuple(source.table.names[index] for index in source.left_out)
    return source.left_out if isinstance(source, Bundled) else ()


STUDY = Study(
    name="columns",
    title="Columns",
    help="Which columns the model relies on, and how",
    is_quick=True,
    is_offered=lambda _, snapshot: snapshot is not None and snapshot.lists_rows,
    panels=(
        ExplorePanel(
            name="importance",
            title="Importance",
            help="Each column's share of the change in the model's answers when its values are "
            "swapped between rows. Click a bar to see how the score depends on that column, and "
            "scroll for the others",
            plot=importance_plot,
            page="columns",
            parts=(COLUMNS,),
            click=_choose_column,
        ),
        ExplorePanel(
            name="dependence",
            title="Effect",
            help="The mean score when this column is set to each value, and every other column "
            "is left as it is. With two classes, eight rows in ten lie in the shaded range, and "
            "the dashes are the boundary",
            plot=dependence_plot,
            page="columns",
            parts=(COLUMNS,),
        ),
    ),
)

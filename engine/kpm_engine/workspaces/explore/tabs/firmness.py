"""How firm the choice is: the rule's D under other largest Ds, and on resamples."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from msgspec import structs

from kpm_engine.data.dataset import Dataset
from kpm_engine.machine.fitting import fit
from kpm_engine.machine.selection.diagnostics import MAX_CURVE_LENGTH, diagnose_other_choices
from kpm_engine.machine.spec import Spec, basis_size_for
from kpm_engine.plotting.marks import Axis, Bars, Line, Plot, Points, Stroke, Text, VerticalLine
from kpm_engine.plotting.palette import Ink
from kpm_engine.plotting.risk_marks import CURRENT, CURRENT_POINT, RISK
from kpm_engine.runtime.cache import Cache
from kpm_engine.runtime.messages import Diagnostic
from kpm_engine.runtime.task import announce_slow_work, part_of
from kpm_engine.workspaces.explore.choosing.dimension_axis import WAITING, dimension_axis
from kpm_engine.workspaces.explore.request import Request
from kpm_engine.workspaces.explore.snapshot import ExplorePanel, Part, Snapshot

MAX_CUTS = 50
ROUNDS = 6  # of five resamples, each without a fifth of the rows
LARGE, LARGE_ROUNDS = 2_000, 2  # with more rows than the first, each resample takes seconds
PRESENT = Stroke(Ink.MUTED, 1.2, "dashed")


@dataclass(frozen=True, eq=False)
class Firmness:
    present: int  # the largest D in use
    chosen: int  # the rule's D
    farthest: int
    cuts: list[int]  # other largest Ds
    by_cut: list[int]  # the D chosen under each
    by_draw: list[int]  # the D chosen on each resample

    @property
    def usual(self) -> list[int]:
        """The range in which eight resamples in ten choose."""
        return np.quantile(self.by_draw, [0.1, 0.9], method="nearest").tolist()


class _Resamples:
    """The rule's D on samples that each lack a fifth of the rows."""

    def __init__(self, data: Dataset, spec: Spec, seed: int) -> None:
        self._data, self._spec = data, spec
        rounds = LARGE_ROUNDS if len(data.x) > LARGE else ROUNDS
        self.kept = [kept for k in range(rounds) for kept, _ in data.folds(seed + k)]
        self.dimensions: list[int] = []
        self._shared = Cache(capacity=0)  # keeps only what the last resample used

    def add_one(self) -> None:
        sample = self._data.of_rows(self.kept[len(self.dimensions)])
        spec = replace(self._spec, basis_size=min(self._spec.basis_size, len(sample.x)))
        self.dimensions.append(fit(sample, spec, self._shared).dimensions[0])
        is_last = len(self.dimensions) == len(self.kept)
        self._shared = Cache(capacity=0) if is_last else self._shared
        self._shared.trim()


def _measure(request: Request, snapshot: Snapshot) -> Iterator[Firmness]:
    model, data, n = snapshot.machine_model.by_rule(), request.data, len(request.data.x)
    own = request.project(request.spec(model))
    present = min(own.spec.selector.max_dim, own.basis.size)
    farthest = max(present, min(2 * present, MAX_CURVE_LENGTH, n // 2))
    size = max(own.spec.basis_size, basis_size_for(farthest, n))

    def spec_with(largest: int | None) -> Spec:
        spec = request.spec(structs.replace(model, max_dim=largest))
        # One class against the rest would learn another metric than all the classes did.
        return (
            replace(spec, basis=own.spec.basis, tunings=()) if snapshot.has_many_classes else spec
        )

    def cut_at(cut: int) -> Spec:
        return replace(spec_with(cut), basis_size=size)

    farthest = min(farthest, request.project(cut_at(1), data).basis.size)
    stride = -(-farthest // MAX_CUTS)
    cuts = sorted({*range(stride, farthest, stride), present, farthest})
    seed = (data.seed if model.seed is None else model.seed) or 0
    draws = request.cache(_Resamples, data, spec_with(model.max_dim), seed)
    by_cut: list[int] = []

    def so_far() -> Firmness:
        chosen = own.choices[request.focus].dimension
        done = cuts[: len(by_cut)]
        return Firmness(present, chosen, farthest, done, [*by_cut], [*draws.dimensions])

    yield so_far()
    # Side by side, so that neither plot waits for the other.
    for index in range(total := max(len(cuts), len(draws.kept))):
        with part_of("Testing the choice", index, total):
            if index < len(cuts):
                by_cut.append(request.slowly(_Cut(data, cut_at(cuts[index])).choose, request.cache))
            if len(draws.dimensions) <= index < len(draws.kept):
                announce_slow_work()
                draws.add_one()
        yield so_far()


@dataclass(frozen=True)
class _Cut:
    data: Dataset
    spec: Spec

    def choose(self, cache: Cache) -> int:
        return fit(self.data, self.spec, cache).dimensions[0]


FIRMNESS = Part(_measure)


def diagnose_firmness(snapshot: Snapshot) -> tuple[Diagnostic, ...]:
    """Warn if this study, once finished, shows that the largest D decides the rule's choice."""
    found = snapshot.current(FIRMNESS)
    if found is None or snapshot.filling is FIRMNESS or not snapshot.shows_machine:
        return ()
    if snapshot.settings.model.is_set_by_hand:
        return ()
    by_cut = dict(zip(found.cuts, found.by_cut, strict=True))
    others = [chosen for cut, chosen in by_cut.items() if 2 * cut >= found.present]
    return diagnose_other_choices(others, snapshot.dimension)


def by_largest_plot(snapshot: Snapshot) -> Plot:
    found, opacity = snapshot.get(FIRMNESS), snapshot.opacity(FIRMNESS)
    if found is None:
        return Plot(Axis(0, 100, "largest D"), Axis(0, 50), message=WAITING)
    highest = 10 * math.ceil(1.1 * max([found.chosen, *found.by_cut]) / 10)
    plot = Plot(
        Axis(0, 1.03 * found.farthest, "largest D", is_whole=True, in_drag="holds"),
        Axis(0, highest, "chosen D", is_whole=True, in_drag="grows"),
    )
    marks = plot.marks
    marks["present"] = VerticalLine(found.present, PRESENT, opacity)
    marks["choices"] = Line(found.cuts, found.by_cut, RISK, opacity=opacity)
    marks["chosen"] = Points([found.present], [found.chosen], (CURRENT_POINT,), opacity=opacity)
    return plot


def by_resample_plot(snapshot: Snapshot) -> Plot:
    found, opacity = snapshot.get(FIRMNESS), snapshot.opacity(FIRMNESS)
    plot = Plot(dimension_axis(snapshot, "chosen D"), Axis(0, 10, is_whole=True))
    if found is None or not found.by_draw:
        plot.message = WAITING
        return plot
    chosen, counts = np.unique(found.by_draw, return_counts=True)
    right = max(plot.x.high, 1.04 * float(chosen[-1]))
    plot.x = Axis(0, right, "chosen D", is_whole=True, in_drag="grows")
    plot.y = Axis(0, 10 * math.ceil(counts.max() / 10) + 1, "samples", is_whole=True)
    plot.marks["counts"] = Bars(chosen, counts, max(0.9, right / 60), Ink.MUTED, opacity)
    plot.marks["current"] = VerticalLine(snapshot.dimension, CURRENT)
    low, high = found.usual
    text = f"8 in 10 at {low}" if low == high else f"8 in 10 at {low} to {high}"
    plot.headline = Text(0, text, Ink.TEXT, opacity)
    return plot


PANELS = (
    ExplorePanel(
        name="by-largest",
        title="D by largest D",
        help="The rule's choice if you set another largest D. A firm choice lies on a long "
        "level stretch. Drag to set the largest D",
        plot=by_largest_plot,
        page="trust",
        parts=(FIRMNESS,),
        drag=lambda settings, _plot, x, _y: settings.with_largest(max(round(x), 2)),
    ),
    ExplorePanel(
        name="by-resample",
        title="D by sample",
        help="How often the rule chooses each D on samples of four fifths of the points",
        plot=by_resample_plot,
        page="trust",
        parts=(FIRMNESS,),
    ),
)

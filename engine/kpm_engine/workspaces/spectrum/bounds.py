"""Check the thesis's bounds on a sample, list them in a table, and plot one of them against n."""

from dataclasses import replace
from time import monotonic

import numpy as np

from kpm_engine.plotting.marks import (
    STALE,
    Axis,
    Line,
    Plot,
    Points,
    Stroke,
    Symbol,
)
from kpm_engine.plotting.palette import Ink
from kpm_engine.runtime.cache import Cache
from kpm_engine.runtime.messages import InputError
from kpm_engine.runtime.parallel.workers import using_workers
from kpm_engine.theory.bounds import BoundCheck, check_bounds
from kpm_engine.theory.comparison import Comparison
from kpm_engine.theory.convergence import SIZES, Convergence, ConvergenceCurve
from kpm_engine.theory.populations import Population
from kpm_engine.theory.quantities import LawQuantities
from kpm_engine.workspaces.spectrum.eigenvalues import (
    EMPIRICAL,
    log_axis,
)
from kpm_engine.workspaces.spectrum.snapshot import (
    Publish,
    SpectrumPanel,
    SpectrumSnapshot,
)

BOUND = Stroke(Ink.TEXT, 1.8)
OBSERVED = Stroke(Ink.ACCENT, 2)
VACUOUS = Symbol(Ink.DOUBT, 10, "triangle")
OUTSIDE = Symbol(Ink.BAD, 17, is_hollow=True)
HEADER = ["theorem", "statement", "needs", "bound", "observed", "times", "remark"]
TABLE_HELP = (
    "Each row is a theorem: what it promises for this sample, what is observed, and how "
    "many times larger the promise is. Select one to see it against n"
)
SECONDS_BETWEEN_UPDATES = 0.45


class BoundsStudy:
    """Runs the convergence experiment, and keeps its last curves to show until new ones exist."""

    def __init__(self, cache: Cache) -> None:
        self._cache = cache
        self._curves: list[ConvergenceCurve] | None = None

    def add_to(
        self,
        snapshot: SpectrumSnapshot,
        population: Population,
        comparison: Comparison,
        publish: Publish,
    ) -> SpectrumSnapshot:
        """Return the snapshot with its bounds. Publish it now and then as the experiment runs."""
        settings, cache = snapshot.settings, self._cache
        levels = (settings.confidence, settings.k)
        try:
            law = cache(LawQuantities, comparison.true.kernel, population, settings.d)
            sample = cache(law.measure, comparison.empirical.points)
        except InputError as error:
            return replace(snapshot, no_bounds=str(error))
        snapshot = replace(snapshot, checks=check_bounds(law, sample, *levels))
        experiment = cache(Convergence, population, law, *levels, settings.seed)

        def so_far() -> SpectrumSnapshot:
            if experiment.repeats:
                self._curves = experiment.curves()
            return replace(snapshot, curves=self._curves, has_old_curves=not experiment.repeats)

        next_update = 0.0

        def show_now_and_then() -> None:
            nonlocal next_update
            if experiment.repeats < settings.repeats and monotonic() >= next_update:
                publish(so_far())
                next_update = monotonic() + SECONDS_BETWEEN_UPDATES

        show_now_and_then()
        with using_workers():
            experiment.repeat_until(settings.repeats, show_now_and_then)
        return so_far() if experiment.repeats else snapshot


def bound_lines(snapshot: SpectrumSnapshot) -> list[list[str]]:
    return [HEADER, *map(_line, snapshot.checks or [])]


def convergence_plot(snapshot: SpectrumSnapshot) -> Plot:
    sizes = np.array(SIZES, dtype=float)
    plot = Plot(
        Axis(sizes[0] / 1.25, sizes[-1] * 1.3, "n", is_log=True), log_axis("deviation", np.ones(1))
    )
    if snapshot.checks is None or snapshot.curves is None:
        is_running = snapshot.settings.repeats > 0
        plot.message = snapshot.no_bounds or (
            "Computing…" if is_running else "The experiment was cancelled."
        )
        return plot
    row = min(snapshot.settings.bound, len(snapshot.curves) - 1)
    curve, seen = snapshot.curves[row], snapshot.curves[row].observed > 0
    plot.y = log_axis(
        "deviation", curve.observed, *([] if curve.values is None else [curve.values])
    )
    plot.note = _note(snapshot.checks[row], curve)
    plot.legend_side = "margin"
    if curve.values is not None:
        plot.marks["bound"] = Line(sizes, curve.values, BOUND)
        plot.legend.append((BOUND, f"bound{_rate(curve.bound_rate)}"))
        flagged = (
            (curve.is_vacuous, VACUOUS, "vacuous"),
            (curve.is_outside_conditions, OUTSIDE, "condition fails"),
        )
        for flags, symbol, name in flagged:
            plot.marks[name] = Points(sizes[flags], curve.values[flags], (symbol,))
            plot.legend += [(symbol, name)] * bool(flags.any())
    plot.marks["observed"] = Line(sizes[seen], curve.observed[seen], OBSERVED)
    plot.marks["dots"] = Points(sizes[seen], curve.observed[seen], (EMPIRICAL,))
    label = f"observed{_rate(curve.observed_rate)}" if seen.any() else "observed: below 0"
    plot.legend.append((OBSERVED, label))
    if snapshot.has_old_curves:
        plot.marks = {name: replace(mark, opacity=STALE) for name, mark in plot.marks.items()}
        plot.note = "updating…"
    if curve.values is None and not seen.any():
        plot.message, plot.legend = f"It does not apply: {_reason(snapshot.checks[row])}.", []
    return plot


def _line(check: BoundCheck) -> list[str]:
    bound, value, observed = check.bound, check.value, check.observed
    ratio = ""
    if value is not None and observed is not None and observed > 1e-12 * value:
        ratio = (
            f"{float(f'{value / observed:.2g}'):,.0f}×"
            if value >= 10 * observed
            else f"{value / observed:.1f}×"
        )
    numbers = ["" if x is None else f"{x:.3g}".replace("-", "−") for x in (value, observed)]
    remark = "; ".join(filter(None, ["vacuous" * check.is_vacuous, check.remark]))
    return [bound.name, bound.statement, bound.needs, *numbers, ratio, remark]


def _reason(check: BoundCheck) -> str:
    return check.remark if check.value is None else "small samples have a rank below d"


def _rate(rate: float | None) -> str:
    return "" if rate is None else f", slope {rate:z.2f}".replace("-", "−")


def _note(check: BoundCheck, curve: ConvergenceCurve) -> str:
    text = f"{check.bound.name}, {curve.repeats} repeats"
    if curve.coverage is None:
        return f"{text}: {_reason(check)}"
    text += f": held in {curve.coverage:.1%} of the draws"
    if curve.values is not None and curve.observed[-1] > 0:
        ratio = float(f"{curve.values[-1] / curve.observed[-1]:.2g}")
        text += f", and is {ratio:,.10g} times too large at n = {SIZES[-1]}"
    return text


PANELS = (
    SpectrumPanel(
        name="convergence",
        title="Against n",
        help="The selected bound against the sample's size, and the quantile of what it bounds "
        "at the same confidence. Parallel lines mean that the theorem has the right rate",
        plot=convergence_plot,
        page="bounds",
        has_side_labels=True,
    ),
)

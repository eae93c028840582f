"""The bounds as a table, and one bound against n."""

from dataclasses import replace

import numpy as np

from kpm_engine.plotting.marks import STALE, Axis, Line, Plot, Points, Stroke, Symbol
from kpm_engine.plotting.palette import Ink
from kpm_engine.theory.bounds import Reading
from kpm_engine.theory.convergence import SIZES, Course
from kpm_engine.workspaces.spectrum.explorer import SpectrumSnapshot
from kpm_engine.workspaces.spectrum.plots.values import EMPIRICAL, log_axis

BOUND = Stroke(Ink.TEXT, 1.8)
OBSERVED = Stroke(Ink.ACCENT, 2)
VACUOUS = Symbol(Ink.DOUBT, 10, "triangle")
OUTSIDE = Symbol(Ink.BAD, 17, is_hollow=True)
HEADER = ["theorem", "statement", "needs", "bound", "observed", "times", "remark"]


def bound_lines(snapshot: SpectrumSnapshot) -> list[list[str]]:
    return [HEADER, *map(_line, snapshot.readings or [])]


def convergence_plot(snapshot: SpectrumSnapshot) -> Plot:
    sizes = np.array(SIZES, dtype=float)
    plot = Plot(Axis(sizes[0] / 1.25, sizes[-1] * 1.3, "n", is_log=True), log_axis(np.ones(1)))
    if snapshot.readings is None or snapshot.courses is None:
        is_running = snapshot.settings.repeats > 0
        plot.message = snapshot.no_bounds or (
            "Computing…" if is_running else "The experiment was cancelled."
        )
        return plot
    row = min(snapshot.settings.bound, len(snapshot.courses) - 1)
    course, seen = snapshot.courses[row], snapshot.courses[row].observed > 0
    plot.y = log_axis(course.observed, *([] if course.values is None else [course.values]))
    plot.note = _note(snapshot.readings[row], course)
    plot.legend_side = "margin"
    if course.values is not None:
        plot.marks["bound"] = Line(sizes, course.values, BOUND)
        plot.legend.append((BOUND, f"bound{_rate(course.bound_rate)}"))
        flagged = (
            (course.is_vacuous, VACUOUS, "vacuous"),
            (course.is_outside_conditions, OUTSIDE, "condition fails"),
        )
        for flags, symbol, name in flagged:
            plot.marks[name] = Points(sizes[flags], course.values[flags], (symbol,))
            plot.legend += [(symbol, name)] * bool(flags.any())
    plot.marks["observed"] = Line(sizes[seen], course.observed[seen], OBSERVED)
    plot.marks["dots"] = Points(sizes[seen], course.observed[seen], (EMPIRICAL,))
    label = f"observed{_rate(course.observed_rate)}" if seen.any() else "observed: below 0"
    plot.legend.append((OBSERVED, label))
    if snapshot.has_old_courses:
        plot.marks = {name: replace(mark, opacity=STALE) for name, mark in plot.marks.items()}
        plot.note = "updating…"
    if course.values is None and not seen.any():
        plot.message, plot.legend = f"It does not apply: {_reason(snapshot.readings[row])}.", []
    return plot


def _line(reading: Reading) -> list[str]:
    bound, value, observed = reading.bound, reading.value, reading.observed
    ratio = ""
    if value is not None and observed is not None and observed > 1e-12 * value:
        ratio = (
            f"{float(f'{value / observed:.2g}'):,.0f}×"
            if value >= 10 * observed
            else f"{value / observed:.1f}×"
        )
    numbers = ["" if x is None else f"{x:.3g}".replace("-", "−") for x in (value, observed)]
    remark = "; ".join(filter(None, ["vacuous" * reading.is_vacuous, reading.remark]))
    return [bound.name, bound.statement, bound.needs, *numbers, ratio, remark]


def _reason(reading: Reading) -> str:
    return reading.remark if reading.value is None else "small samples have a rank below d"


def _rate(rate: float | None) -> str:
    return "" if rate is None else f", slope {rate:z.2f}".replace("-", "−")


def _note(reading: Reading, course: Course) -> str:
    text = f"{reading.bound.name}, {course.repeats} repeats"
    if course.coverage is None:
        return f"{text}: {_reason(reading)}"
    text += f": held in {course.coverage:.1%} of the draws"
    if course.values is not None and course.observed[-1] > 0:
        ratio = float(f"{course.values[-1] / course.observed[-1]:.2g}")
        text += f", and is {ratio:,.10g} times too large at n = {SIZES[-1]}"
    return text

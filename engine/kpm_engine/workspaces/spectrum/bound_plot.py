"""Draw one bound against n beside what is observed, and say what it promises."""

import math
from dataclasses import replace

import numpy as np

from kpm_engine.plotting.marks import (
    STALE,
    Axis,
    Band,
    Line,
    Plot,
    Points,
    Stroke,
    Symbol,
    Text,
    VerticalLine,
)
from kpm_engine.plotting.palette import Ink
from kpm_engine.theory.convergence import SIZES
from kpm_engine.theory.questions import ROWS, question_of
from kpm_engine.workspaces.spectrum.eigenvalues import EMPIRICAL, log_axis
from kpm_engine.workspaces.spectrum.snapshot import ShownBound, SpectrumPanel, SpectrumSnapshot

BOUND = Stroke(Ink.TEXT, 2)
TRIVIAL = Stroke(Ink.DOUBT, 1.5, "dashed")
OBSERVED = Stroke(Ink.ACCENT, 2)
OWN_SAMPLE = Symbol(Ink.ACCENT, 11, "diamond", is_hollow=True)
LEAST_SIZE = 10.0
USUAL_DECADES = 4  # of n, unless the bound is vacuous for longer
ROUNDING = 1e-12  # an observed value below this is zero


def bound_plot(snapshot: SpectrumSnapshot) -> Plot:
    question, answer = question_of(snapshot.settings.bound)
    shown = snapshot.bound
    largest = 10.0**USUAL_DECADES if shown is None else shown.sizes[-1]
    plot = Plot(
        Axis(LEAST_SIZE, largest, "points n", is_log=True, in_drag="holds"),
        log_axis(answer.quantity, np.ones(1)),
        title=question.text,
    )
    if shown is None:
        return replace(plot, message=snapshot.no_bounds)
    if shown.values is not None:
        _add_bound(plot, shown, f"Theorem {answer.theorem}")
    _add_observations(plot, snapshot, shown)
    lines = [mark for mark in plot.marks.values() if isinstance(mark, Line | Points)]
    if not lines:
        return replace(plot, message=f"The theorem does not apply: {shown.remark}.")
    if shown.values is None:
        plot.headline = Text(LEAST_SIZE, f"no bound: {shown.remark}", Ink.MUTED)
    plot.y = log_axis(answer.quantity, *(np.asarray(mark.y) for mark in lines))
    return plot


def _add_bound(plot: Plot, shown: ShownBound, name: str) -> None:
    assert shown.values is not None
    sizes, first = shown.sizes, shown.informative_from
    if first is None or first > LEAST_SIZE:
        plot.marks["vacuous"] = Band(LEAST_SIZE, first or sizes[-1], Ink.POSITIVE_WASH, 0.3)
    if shown.trivial > ROUNDING:
        plot.marks["trivial"] = Line(sizes[[0, -1]], [shown.trivial] * 2, TRIVIAL, "trivial bound")
    plot.marks["bound"] = Line(sizes, shown.values, BOUND, "bound")
    if first is None:
        plot.headline = Text(
            math.sqrt(LEAST_SIZE * sizes[-1]), f"{name} is vacuous at every n", Ink.TEXT
        )
    elif first > LEAST_SIZE:
        plot.marks["informative"] = VerticalLine(first, Stroke(Ink.DOUBT, 1.2))
        plot.headline = Text(first, f"{name} is vacuous until n = {_count(first)}", Ink.TEXT)
    else:
        plot.headline = Text(LEAST_SIZE, f"{name} says something from n = {first} on", Ink.TEXT)


def _add_observations(plot: Plot, snapshot: SpectrumSnapshot, shown: ShownBound) -> None:
    settings = snapshot.settings
    answer = question_of(settings.bound)[1]
    if shown.observed is not None and shown.observed > ROUNDING:
        plot.marks["sample"] = Points([settings.n], [shown.observed], (OWN_SAMPLE,))
        plot.legend.append((OWN_SAMPLE, "this sample"))
    plot.legend_side = "below"
    if snapshot.curves is None:
        plot.note = "drawing samples…" if settings.repeats else "the experiment was cancelled"
        return
    curve = snapshot.curves[ROWS[answer.observed_as or answer.name]]
    opacity, seen = STALE if snapshot.has_old_curves else 1.0, curve.observed > ROUNDING
    if seen.any():
        sizes, observed = np.array(SIZES, dtype=float)[seen], curve.observed[seen]
        plot.marks["observed"] = Line(sizes, observed, OBSERVED, opacity=opacity)
        plot.marks["dots"] = Points(sizes, observed, (EMPIRICAL,), opacity=opacity)
        plot.marks["label"] = Text(sizes[-1], "observed", OBSERVED.ink, opacity, observed[-1])
        level = f"{100 * settings.confidence:.4g}% of the samples lie below this"
        plot.legend.insert(0, (OBSERVED, level))
    own = snapshot.curves[answer.row]
    notes = [f"{curve.repeats:,} samples of each size"]
    if own.coverage is not None:
        notes.append(f"it held in {100 * own.coverage:.4g}%")
    if curve.observed_rate is not None and shown.rate is not None:
        rates = f"slope {shown.rate:z.2f}, observed {curve.observed_rate:z.2f}"
        notes.insert(0, rates.replace("-", "−"))
    plot.note = "updating…" if snapshot.has_old_curves else "; ".join(notes)


def describe_bound(snapshot: SpectrumSnapshot) -> str:
    """Return the sentences that say what the bound on show promises for this sample."""
    settings, shown = snapshot.settings, snapshot.bound
    assert shown is not None
    question, answer = question_of(settings.bound)
    if shown.value is None:
        return f"Theorem {answer.theorem} does not apply: {shown.remark}."
    text = f"At n = {settings.n:,}, {question.quantity} is at most {_number(shown.value)}"
    if shown.value >= shown.trivial:
        text += f". That is vacuous, as it can never exceed {_number(shown.trivial)}."
    else:
        text += f", with {100 * settings.confidence:.4g}% confidence."
    if shown.observed is not None:
        text += f" In this sample it is {_number(shown.observed)}."
    if shown.conditions_from is not None and settings.n < shown.conditions_from:
        text += f" The thesis states the theorem only from n = {_count(shown.conditions_from)}."
    return text


def _number(value: float) -> str:
    rounded = float(f"{value:.2g}") if abs(value) > ROUNDING else 0.0
    return np.format_float_positional(rounded, trim="-").replace("-", "−")


def _count(n: int) -> str:
    """Write a size to three significant digits, rounded up so that the claim stays true."""
    unit = 10 ** max(len(str(n)) - 3, 0)
    return f"{-(-n // unit) * unit:,}"


PANELS = (
    SpectrumPanel(
        name="convergence",
        title="Bound against n",
        help="What one theorem promises at each n, and what is observed on many samples. A bound "
        "is vacuous, and shaded, where it lies above the trivial bound, which needs no theorem. "
        "If it is parallel to the observed line, the theorem has the right rate",
        plot=bound_plot,
        page="bounds",
        has_side_labels=True,
    ),
)

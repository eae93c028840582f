"""The straight stretch as a handle: its line, its words, and what a drag makes of it."""

import math

import numpy as np

from kpm_engine.data.task import amount_text
from kpm_engine.plotting.marks import Grip, Line, Plot
from kpm_engine.plotting.risk_marks import EXTENDED, add_stretch
from kpm_engine.workspaces.explore.settings import Settings
from kpm_engine.workspaces.explore.snapshot import Decision, Snapshot

UNUSED_OPACITY = 0.6


def add_slope(plot: Plot, decision: Decision, opacity: float) -> None:
    if decision.measured is None or (stretch := decision.stretch) is None:
        return
    ends = (1, len(decision.measured.risk))
    opacity *= 1 if _is_used(decision) else UNUSED_OPACITY
    line = Line(ends, [stretch.height(end) for end in ends], EXTENDED, opacity=opacity)
    add_stretch(plot, (stretch.low, stretch.high), line)
    low, high = plot.grips["low"], plot.grips["high"]
    tip = "Drag to move the whole stretch, or click to try this D"
    plot.grips["both"] = Grip(low.x, low.y, tip, (high.x, high.y))


def slope_captions(snapshot: Snapshot, decision: Decision) -> list[str]:
    """Name the slope, as a chord and a fitted line over one stretch differ, and give λ."""
    stretch, measured = decision.stretch, decision.measured
    if stretch is None or measured is None:
        return []
    rows = [f"{stretch.kind} slope {_figure(stretch.slope)}"]
    if stretch.slope <= 0:
        return [*rows, "it does not fall, so λ = 0"]
    rows.append(
        f"λ = 2 × slope = {_figure(2 * stretch.slope)}"
        if _is_used(decision)
        else "not used for this choice"
    )
    if not snapshot.sample.class_names:
        # Beyond the signal, each dimension lowers the mean squared error by s²/n.
        noise = math.sqrt(stretch.slope * len(snapshot.sample.x))
        function = snapshot.sample.function
        truth = "" if function is None else f" (truly {function.noise:g})"
        name = "doubtful noise" if measured.diagnostics else "noise ≈"
        rows.append(f"{name} {amount_text(noise)}{truth}")
    return rows


def _is_used(decision: Decision) -> bool:
    measured = decision.measured
    return (
        measured is not None and decision.advice is measured and measured.linear_penalty is not None
    )


def _figure(value: float) -> str:
    return amount_text(value, 2).replace("-", "−")


def drag_stretch(settings: Settings, plot: Plot, grip: str, x: float) -> Settings:
    """Move one end, which stops at the other, or the whole stretch within the curve."""
    line = plot.marks.get("slope")
    if not isinstance(line, Line):
        return settings
    last = int(np.max(line.x))
    low, high = settings.model.stretch or (round(plot.grips["low"].x), round(plot.grips["high"].x))
    low, high, place = min(low, last - 1), min(high, last), round(x)
    if grip == "both":
        shift = min(max(place - low, 1 - low), last - high)
        ends = low + shift, high + shift
    elif grip == "low":
        ends = min(max(place, 1), high - 1), high
    else:
        ends = low, min(max(place, low + 1), last)
    # A touch that moves nothing must not turn the chord into a fitted line.
    return settings if ends == (low, high) else settings.choosing(stretch=ends)


def with_end(stretch: tuple[int, int], end: str, place: int, last: int) -> tuple[int, int]:
    """Set an end that was typed. Beyond the other end, it takes the whole stretch along."""
    low, high = stretch
    if end == "low":
        high = min(high if place < high else place + high - low, last)
        return min(max(place, 1), high - 1), high
    low = min(max(low if place > low else place - (high - low), 1), last - 1)
    return low, min(max(place, low + 1), last)

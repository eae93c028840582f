"""Provide the axes, strokes and number formats of the labs. The axes hold still in a drag."""

import math

import numpy as np
from numpy.typing import ArrayLike

from kpm_engine.plotting.marks import (
    Axis,
    Stroke,
)
from kpm_engine.plotting.palette import Ink

MAX_DECADES = 30
# Each method keeps one colour in every plot.
PROJECTION = Stroke(Ink.ACCENT, 2.2)
TIKHONOV = Stroke(Ink.POSITIVE, 2.2)
HERE = Stroke(Ink.MUTED)  # marks the present value of a setting


def log_span(low: float, high: float, title: str = "") -> Axis:
    return Axis(float(low), float(high), title, is_log=True, in_drag="holds")


def decades(*parts: ArrayLike, title: str = "", headroom: float = 0.2) -> Axis:
    """Return a log axis of whole decades around the values, with `headroom` decades above."""
    values = np.concatenate([np.ravel(part) for part in parts])
    logs = np.log10(values[values > 0]) if (values > 0).any() else np.zeros(1)
    top = math.ceil(logs.max() + headroom)
    return log_span(10.0 ** max(math.floor(logs.min() - 0.2), top - MAX_DECADES), 10.0**top, title)


def span(low: float, high: float, title: str = "") -> Axis:
    return Axis(float(low), float(high), title, in_drag="holds")


def figure(value: object, digits: int = 2) -> str:
    """Format a number to that many significant digits, with thousands written out."""
    rounded = float(format(value, f".{digits}g"))
    text = f"{rounded:,.0f}" if 10**digits <= abs(rounded) < 1e7 else f"{rounded:.{digits}g}"
    return text.replace("-", "−")


def significant(value: float) -> float:
    """Round a dragged value to three significant digits."""
    return float(f"{value:.3g}")

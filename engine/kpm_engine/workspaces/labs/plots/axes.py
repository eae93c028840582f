"""Axes for the labs. All of them hold still during a drag."""

import math

import numpy as np
from numpy.typing import ArrayLike

from kpm_engine.plotting.marks import Axis

MAX_DECADES = 30


def log_span(low: float, high: float, title: str = "") -> Axis:
    return Axis(float(low), float(high), title, is_log=True, in_drag="holds")


def decades(*parts: ArrayLike, title: str = "", headroom: float = 0.2) -> Axis:
    """Whole decades around the values. `headroom` is in decades."""
    values = np.concatenate([np.ravel(part) for part in parts])
    logs = np.log10(values[values > 0]) if (values > 0).any() else np.zeros(1)
    top = math.ceil(logs.max() + headroom)
    return log_span(10.0 ** max(math.floor(logs.min() - 0.2), top - MAX_DECADES), 10.0**top, title)


def span(low: float, high: float, title: str = "") -> Axis:
    return Axis(float(low), float(high), title, in_drag="holds")

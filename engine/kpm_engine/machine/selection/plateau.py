"""The slope by robust regression on every tail of the curve, as in the R package capushe."""

from dataclasses import dataclass

import numpy as np

from kpm_engine.machine.selection.staircase import Stretch, best_dimension, dimensions
from kpm_engine.runtime.arrays import Array
from kpm_engine.runtime.task import checkpoint

BISQUARE = 4.685
NORMAL_MEDIAN = 0.6745
MAX_ITERATIONS = 20
SETTLED = 1e-4
SHORTEST_RUN = 0.15  # as a share of the tails


@dataclass(frozen=True, eq=False)
class Plateau:
    """A run of neighbouring tails whose doubled slopes all select the same model."""

    model: int
    stretch: Stretch  # the line through the run's middle tail
    slopes: Array  # of the run's tails
    is_long: bool


def find_plateau(risk: Array, shape: Array | None = None) -> Plateau:
    """Find the last long run of tails, or else the longest. It needs two models or more."""
    shape = dimensions(risk) if shape is None else shape
    lines = np.array([_robust_line(shape[tail:], risk[tail:]) for tail in range(len(risk) - 1)])
    slopes, starts = lines.T
    models = np.array([best_dimension(risk, 2 * slope, shape) for slope in slopes])
    runs = np.split(np.arange(len(models)), np.flatnonzero(np.diff(models)) + 1)
    long_runs = [run for run in runs if len(run) >= SHORTEST_RUN * len(models)]
    run = long_runs[-1] if long_runs else max(runs, key=len)
    middle = int(run[len(run) // 2])
    stretch = Stretch(middle + 1, len(risk), float(slopes[middle]), float(starts[middle]), "robust")
    return Plateau(int(models[middle]), stretch, slopes[run], bool(long_runs))


def _robust_line(x: Array, y: Array) -> tuple[float, float]:
    """Fit a line by bisquare reweighting. Return its fall per unit of x and its height at x[0]."""
    checkpoint()
    x = x - x[0]
    rise, start = _weighted_line(x, y, np.ones(len(x)))
    residuals = y - start - rise * x
    for _ in range(MAX_ITERATIONS):
        sizes = np.sort(np.abs(residuals))
        scale = (sizes[(len(x) - 1) // 2] + sizes[len(x) // 2]) / 2 / NORMAL_MEDIAN
        if scale <= 1e-14 * max(abs(y[0]), 1e-300):  # zero, but for rounding
            break
        weights = np.maximum(1 - (residuals / (BISQUARE * scale)) ** 2, 0) ** 2
        rise, start = _weighted_line(x, y, weights)
        before, residuals = residuals, y - start - rise * x
        if (before - residuals) @ (before - residuals) <= SETTLED**2 * (before @ before):
            break
    return -rise, start


def _weighted_line(x: Array, y: Array, weights: Array) -> tuple[float, float]:
    weights = weights / weights.sum()
    x_mean, y_mean = weights @ x, weights @ y
    centred = x - x_mean
    rise = (weights * centred) @ (y - y_mean) / ((weights * centred) @ centred)
    return float(rise), float(y_mean - rise * x_mean)

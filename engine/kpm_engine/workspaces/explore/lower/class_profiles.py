"""An eigenfunction where it has no plane: as its values by class, or as a curve over one input."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from kpm_engine.basis.eigenfunctions import Basis
from kpm_engine.data.dataset import Dataset
from kpm_engine.plotting.marks import Area, Axis, Line, Plot, Stroke
from kpm_engine.plotting.palette import Ink
from kpm_engine.runtime.arrays import Array, Indices

BINS = 48
WAVE_POINTS = 300
SMOOTHING = 1.5  # bins
TAIL = 0.005  # the share of the values at each end that may pile up in the last bin
HALF_LANE = 0.47
FAINTEST = 0.02  # of a class's peak; below that, nothing is drawn


@dataclass(frozen=True, eq=False)
class Profile:
    values: Array  # the centres of the bins
    densities: Array  # [class, bin], each with a peak of 1


def profile_of(basis: Basis, labels: Indices, classes: int, column: int) -> Profile:
    values = basis.values[:, column]
    low, high = np.quantile(values, [TAIL, 1 - TAIL])
    margin = 0.1 * (high - low) or 1.0
    centres = np.linspace(low - margin, high + margin, BINS)
    bins = np.rint((values.clip(low, high) - centres[0]) / (centres[1] - centres[0]))
    counts = np.bincount(labels * BINS + bins.astype(np.intp), minlength=classes * BINS)
    steps = np.arange(BINS) / SMOOTHING
    densities = counts.reshape(classes, BINS) @ np.exp(-((steps[:, None] - steps) ** 2) / 2)
    return Profile(centres, densities / densities.max(axis=1, keepdims=True).clip(1e-9))


def profile_plot(
    profile: Profile, names: tuple[str, ...], inks: Sequence[Ink], opacity: float
) -> Plot:
    """Draw one lane for each class, as thick at each value as the class is dense there."""
    values, densities = profile.values, profile.densities
    plot = Plot(Axis(values[0], values[-1]), Axis(len(densities) - 0.4, -0.6))
    for lane, (density, name, ink) in enumerate(zip(densities, names, inks, strict=False)):
        half = HALF_LANE * density * (density > FAINTEST)
        plot.marks[name] = Area(values, lane - half, lane + half, ink, opacity)
    return plot


@dataclass(frozen=True, eq=False)
class Wave:
    x: Array  # in the user's units
    values: Array


def waves_of(sample: Dataset, basis: Basis, columns: range) -> list[Wave]:
    x = np.linspace(sample.x.min(), sample.x.max(), WAVE_POINTS)[:, None]
    values, places = basis.evaluate(x, columns.stop), sample.in_units(x)[:, 0]
    return [Wave(places, values[:, column]) for column in columns]


def wave_plot(wave: Wave, opacity: float) -> Plot:
    reach, ends = 1.12 * np.abs(wave.values).max() or 1.0, wave.x[[0, -1]]
    plot = Plot(Axis(*ends), Axis(-reach, reach))
    plot.marks["zero"] = Line(ends, [0, 0], Stroke(Ink.BORDER))
    plot.marks["function"] = Line(wave.x, wave.values, Stroke(Ink.ACCENT, 1.6), opacity=opacity)
    return plot

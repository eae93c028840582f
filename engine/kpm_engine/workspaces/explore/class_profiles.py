"""Each eigenfunction's values by class, which is all that can be drawn in many dimensions."""

from dataclasses import dataclass

import numpy as np

from kpm_engine.basis.eigenfunctions import Basis
from kpm_engine.plotting.marks import Area, Axis, Plot
from kpm_engine.runtime.arrays import Array, Indices
from kpm_engine.workspaces.explore.classes import class_symbol

BINS = 48
SMOOTHING = 1.5  # bins
TAIL = 0.005  # the share of the values at each end that may pile up in the last bin
HALF_LANE = 0.47
FAINTEST = 0.02  # of a class's peak; below that, nothing is drawn


@dataclass(frozen=True, eq=False)
class Profile:
    index: int  # from 1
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
    return Profile(column + 1, centres, densities / densities.max(axis=1, keepdims=True).clip(1e-9))


def profile_plot(
    profile: Profile, names: tuple[str, ...], looks: list[int], opacity: float
) -> Plot:
    """Draw one lane for each class, as thick at each value as the class is dense there."""
    values, densities = profile.values, profile.densities
    plot = Plot(Axis(values[0], values[-1]), Axis(len(densities) - 0.4, -0.6))
    for lane, (density, name, look) in enumerate(zip(densities, names, looks, strict=False)):
        half, ink = HALF_LANE * density * (density > FAINTEST), class_symbol(look, 1).ink
        plot.marks[name] = Area(values, lane - half, lane + half, ink, opacity)
    return plot

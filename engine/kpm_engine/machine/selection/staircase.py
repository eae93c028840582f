"""The staircase D̂(λ) = argmin J(D) + λ·shape(D), and its longest step: the dimension jump.

Models are numbered from 1. The penalty's shape is that number unless another is given.
"""

from dataclasses import dataclass

import numpy as np

from kpm_engine.runtime.arrays import Array, Indices

# Without this, rounding on a tail of zero risk poses as the longest step.
FLAT_SLOPE = 1e-9
TIE = 1e-12


@dataclass(frozen=True)
class Stretch:
    """A straight line through the risk from model `low` to model `high`."""

    low: int
    high: int
    slope: float  # the fall for each unit of the shape
    start: float  # the line's height at `low`
    kind: str = "chord"  # how it was found, since one stretch has several lines

    def height(self, model: float) -> float:
        return self.start - self.slope * (model - self.low)


@dataclass(frozen=True, eq=False)
class Staircase:
    corners: Indices  # the models on the lower convex hull of J, rising from 1
    slopes: Array  # the fall of J between neighbouring corners
    heights: Array  # J at the corners

    def at(self, penalties: Array) -> Indices:
        """Return the model that each penalty selects."""
        tie = TIE * scale_of(self.heights)
        return self.corners[np.searchsorted(-self.slopes, -(penalties + tie))]

    def jump_lengths(self, complexity: Array | None = None) -> Array:
        places = self.corners.astype(float) if complexity is None else complexity[self.corners - 1]
        return np.diff(places)

    def longest_jump(self, complexity: Array | None = None) -> Stretch | None:
        if not len(self.slopes):
            return None
        lengths = self.jump_lengths(complexity)
        step = int(np.argmax(lengths >= lengths.max() * (1 - 1e-9)))
        low, high = self.corners[step : step + 2].tolist()
        return Stretch(low, high, float(self.slopes[step]), float(self.heights[step]))


def scale_of(risk: Array) -> float:
    """Return the unit in which rounding errors are judged. Squared errors can be tiny.

    It is at most 1, so that one huge risk does not hide the differences between the others.
    """
    return min(float(np.abs(risk).max(initial=0)), 1.0)


def dimensions(risk: Array) -> Array:
    return np.arange(1.0, len(risk) + 1)


def staircase(risk: Array, shape: Array | None = None) -> Staircase:
    """Walk the lower convex hull of the risk for as long as it falls."""
    shape = dimensions(risk) if shape is None else shape
    corners, slopes, scale = [1], [], scale_of(risk)
    while (at := corners[-1]) < len(risk):
        falls = (risk[at - 1] - risk[at:]) / (shape[at:] - shape[at - 1])
        steepest = falls.item(falls.argmax())
        if steepest <= FLAT_SLOPE * scale:
            break
        farthest = (falls >= steepest - TIE * scale).nonzero()[0].item(-1)
        corners.append(at + farthest + 1)
        slopes.append(falls[farthest])
    return Staircase(np.array(corners), np.array(slopes), risk[np.array(corners) - 1])


def penalised_risk(risk: Array, penalty: float, shape: Array | None = None) -> Array:
    return risk + penalty * (dimensions(risk) if shape is None else shape)


def first_lowest(values: Array) -> int:
    """Return the position, from 1, of the first value that is least but for rounding."""
    return int(np.flatnonzero(values <= values.min() + TIE * scale_of(values))[0]) + 1


def best_dimension(risk: Array, penalty: float, shape: Array | None = None) -> int:
    """Return the D that minimises the penalised risk, and the smallest such D on a tie."""
    return first_lowest(penalised_risk(risk, penalty, shape))


def fit_stretch(risk: Array, low: int, high: int, shape: Array | None = None) -> Stretch:
    """Fit the least-squares line between two models. One model alone gives a level line."""
    x = (dimensions(risk) if shape is None else shape)[low - 1 : high]
    y, centred = risk[low - 1 : high], x - x.mean()
    slope = -float(centred @ y / (centred @ centred)) if high > low else 0.0
    return Stretch(low, high, slope, float(y.mean() - slope * centred[0]), "fitted")

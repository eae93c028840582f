"""A classifier's values over the plane, as shades and contour lines."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from contourpy import LineType, contour_generator
from numpy.typing import NDArray

from kpm_engine.core.arrays import Array, Mask
from kpm_engine.machine.classifier import ROUNDING, Classifier
from kpm_engine.machine.losses import predicted_signs
from kpm_engine.machine.path import HingePath
from kpm_engine.pipeline.plane import Plane
from kpm_engine.pipeline.settings import Bounds
from kpm_engine.spectrum.basis import Basis
from kpm_engine.spectrum.grid import Grid
from kpm_engine.spectrum.kernels import Kernel

FINE_RESOLUTION = 300
COARSE_RESOLUTION = 110
# A field can lie flat on ±1, where rounding would scribble a contour.
MARGIN_LEVEL = 1 - 1e-6

Shades = NDArray[np.uint8]


@dataclass(frozen=True, eq=False)
class Boundary:
    bounds: Bounds
    shades: Shades  # [v, u]: 0 at a score of −1 or less, 255 at +1 or more
    line: Array  # (points, 2), with a row of NaN between separate curves
    margins: Array
    mistakes: Mask  # over the training rows, from their real predictions


class Surface:
    """Evaluates classifiers of one basis over one rectangle."""

    def __init__(self, basis: Basis, plane: Plane, bounds: Bounds) -> None:
        self._basis = basis
        self._bounds = bounds
        self._fine = plane.grid(bounds, FINE_RESOLUTION)
        self._coarse = plane.grid(bounds, COARSE_RESOLUTION)

    @property
    def nbytes(self) -> int:
        return self._table.nbytes if "_table" in vars(self) else 0

    def boundary(self, classifier: Classifier, path: HingePath) -> Boundary:
        grid, field = self._field(classifier)
        is_averaged = classifier.weights is not None
        return Boundary(
            self._bounds,
            shades(field),
            contours(grid, field, [-ROUNDING]),
            contours(grid, field, [] if is_averaged else [-MARGIN_LEVEL, MARGIN_LEVEL]),
            predicted_signs(classifier.scores(self._basis.values)) != path.signs,
        )

    def _field(self, classifier: Classifier) -> tuple[Grid, Array]:
        basis = self._basis
        if classifier.weights is not None or not basis.kernel.factors_on_grid:
            return self._coarse, classifier.scores(self._table).reshape(self._coarse.shape)
        intercept, gamma = classifier.coefficients[0], classifier.coefficients[1:]
        expansion = basis.expansion(slice(len(gamma))) @ gamma
        field = basis.kernel.expand_on_grid(self._fine, basis.points, expansion)[0]
        return self._fine, field + intercept

    @cached_property
    def _table(self) -> Array:
        """Every eigenfunction on the coarse grid: paid for once, then any classifier is cheap."""
        basis = self._basis
        expansion = basis.expansion(slice(None))
        table = Kernel.expand_on_grid(basis.kernel, self._coarse, basis.points, expansion)
        return table.reshape(basis.size, -1).T


def shades(field: Array) -> Shades:
    return (np.clip(field, -1, 1) * 127.5 + 127.9).astype(np.uint8)


def contours(grid: Grid, field: Array, levels: list[float]) -> Array:
    tracer = contour_generator(grid.u, grid.v, field, line_type=LineType.ChunkCombinedNan)
    gap = np.full((1, 2), np.nan)
    curves = [np.empty((0, 2))]
    for level in levels:
        points = tracer.lines(level)[0][0]
        if points is not None:
            curves += [np.asarray(points), gap]
    return np.concatenate(curves)

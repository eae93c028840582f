"""A classifier's values over the plane, as shades and contour lines."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from contourpy import FillType, LineType, SerialContourGenerator, ZInterp
from numpy.typing import NDArray

from kpm_engine.basis.expansion import Expansion
from kpm_engine.basis.grid import Grid
from kpm_engine.basis.grid_expansion import GridExpansion
from kpm_engine.basis.kernels import Kernel
from kpm_engine.machine.predictor import Predictor
from kpm_engine.machine.solvers.classifier import ROUNDING
from kpm_engine.plotting.marks import ColourBar, Line, Stroke
from kpm_engine.plotting.palette import Ramp
from kpm_engine.runtime.arrays import Array, Bounds

FINE_RESOLUTION = 300
COARSE_RESOLUTION = 110
# A field can lie flat on ±1, where rounding errors would draw a ragged contour.
MARGIN_LEVEL = 1 - 1e-6
SCORE_TICKS = (-2, -1, 0, 1, 2)
SHADE_GAIN = 0.55  # half the full shade at the margin, so that the field shows beyond it

Shades = NDArray[np.uint8]


@dataclass(frozen=True, eq=False)
class Boundary:
    bounds: Bounds
    shades: Shades  # [v, u]: from 0 to 255 along the score; with many classes, the winner
    line: Array  # see `Contours.at`
    margins: Array
    cover: Shades | None = None  # fades the shades far from the data


def boundary_of(grid: Grid, field: Array, threshold: float) -> Boundary:
    """Trace the scores of a classifier for two classes."""
    contours = Contours(grid, field)
    line, margins = contours.at(threshold - ROUNDING), contours.at(-MARGIN_LEVEL, MARGIN_LEVEL)
    shaded = soft_shades(field - threshold if threshold else field)
    return Boundary(grid.bounds, shaded, line, margins)


def resolution_for(kernel: Kernel) -> int:
    return FINE_RESOLUTION if kernel.factors_on_grid else COARSE_RESOLUTION


class Surface:
    """A grid on which to evaluate the predictors that share some functions."""

    def __init__(self, functions: Expansion, grid: Grid) -> None:
        self._functions, self.grid = functions, grid

    @property
    def nbytes(self) -> int:
        if "_table" in vars(self):
            return self._table.nbytes
        return 8 * sum(self.grid.shape) * len(self._functions.anchors)  # the factors, at most

    def fields(self, predictor: Predictor) -> Array:
        """Evaluate each classifier, with shape (classifiers, v, u)."""
        functions, classifiers = self._functions, predictor.classifiers
        if not functions.kernel.factors_on_grid:
            return predictor.scores_from(self._table).T.reshape(-1, *self.grid.shape)
        sums = [functions.coefficients[:, : c.dimension] @ c.coefficients[1:] for c in classifiers]
        fields = self._expand(np.column_stack(sums))
        for field, classifier in zip(fields, classifiers, strict=True):
            field += classifier.coefficients[0]
        return predictor.link(fields) if predictor.link else fields

    @cached_property
    def _expand(self) -> GridExpansion:
        return self._functions.kernel.on_grid(self.grid, self._functions.anchors)

    @cached_property
    def _table(self) -> Array:
        """Evaluate the functions on the grid once, after which any classifier is cheap."""
        functions = self._functions
        fields = functions.kernel.on_grid(self.grid, functions.anchors)(functions.coefficients)
        return fields.reshape(len(fields), -1).T


class Contours:
    def __init__(self, grid: Grid, field: Array, is_coarse: bool = False) -> None:
        u, v = grid.mesh
        if is_coarse and min(field.shape) > COARSE_RESOLUTION:
            picks = np.ix_(*(np.linspace(0, n - 1, COARSE_RESOLUTION, dtype=int) for n in u.shape))
            u, v, field = u[picks], v[picks], field[picks]
        # Not `contour_generator`, whose checks of the input cost more than the tracing.
        self._tracer = SerialContourGenerator(
            u,
            v,
            field,
            None,  # type: ignore[arg-type]  # no mask
            corner_mask=False,
            line_type=LineType.ChunkCombinedNan,
            fill_type=FillType.OuterOffset,
            quad_as_tri=False,
            z_interp=ZInterp.Linear,
        )

    def at(self, *levels: float) -> Array:
        """Return the contours' points, of shape (n, 2), with a row of NaN between curves."""
        curves = [np.empty((0, 2))]
        for level in levels:
            points = self._tracer.lines(level)[0][0]
            if points is not None:
                curves += [np.asarray(points), np.full((1, 2), np.nan)]
        return np.concatenate(curves)


def contour_line(points: Array, stroke: Stroke, opacity: float = 1.0) -> Line:
    """Make a mark of the points that `Contours.at` returns."""
    return Line(points[:, 0], points[:, 1], stroke, opacity=opacity)


def shades(field: NDArray[np.floating]) -> Shades:
    return _as_shades(np.clip(field, -1, 1))


def soft_shades(field: Array) -> Shades:
    with np.errstate(over="ignore"):  # a polynomial's values can overflow float32
        heights = np.multiply(field, SHADE_GAIN, dtype=np.float32)
    return _as_shades(np.tanh(heights, out=heights))


def score_bar(ramp: Ramp, threshold: float = 0.0) -> ColourBar:
    """Make the colour bar of `soft_shades`."""
    shares = (1 + np.tanh(SHADE_GAIN * (np.array(SCORE_TICKS) - threshold))) / 2
    labels = (f"{score}".replace("-", "−") for score in SCORE_TICKS)
    return ColourBar(ramp, "score", tuple(zip(shares.tolist(), labels, strict=True)))


def _as_shades(values: NDArray[np.floating]) -> Shades:
    """Map values in [−1, 1] to shades from 0 to 255, overwriting the input."""
    values *= 127.5
    values += 127.9
    return values.astype(np.uint8)

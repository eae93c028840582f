"""Eigenfunctions evaluated for drawing: along a line, or over a plane."""

from dataclasses import dataclass

import numpy as np

from kpm_engine.basis.eigenfunctions import Basis
from kpm_engine.datasets.dataset import Dataset
from kpm_engine.plotting.plane import make_plane
from kpm_engine.plotting.thumbnails import Canvas, make_canvas
from kpm_engine.runtime.arrays import Array
from kpm_engine.theory.comparison import Comparison
from kpm_engine.theory.populations import Population, Uniform

ON_A_LINE = 6  # functions shown at once
IN_A_PLANE = 4
LINE_RESOLUTION = 240
SURVEY_SIZE = 1_500


@dataclass(frozen=True, eq=False)
class Stage:
    """Where a law's functions are drawn. It does not depend on the sample, so it keeps still."""

    x: Array | None  # on a line
    density: Array | None
    canvas: Canvas | None  # in a plane
    caption: str = ""

    @property
    def page_length(self) -> int:
        return ON_A_LINE if self.canvas is None else IN_A_PLANE

    def evaluate(self, basis: Basis, mixture: Array) -> Array:
        """Those mixtures of the basis's functions: shape (mixtures, ...)."""
        count = int(np.flatnonzero(mixture.any(axis=1))[-1]) + 1
        if self.canvas is None:
            assert self.x is not None
            return (basis.evaluate(self.x[:, None], count) @ mixture[:count]).T
        fields = basis.evaluate_on_grid(self.canvas.grid, slice(count))
        return np.tensordot(mixture[:count].T, fields, 1) * self.canvas.cover


@dataclass(frozen=True, eq=False)
class Pictures:
    stage: Stage
    columns: range  # the functions on show, from 0
    empirical: Array
    true: Array


@dataclass(frozen=True, eq=False)
class Spread:
    """Over other samples of the same size. The first axis is the draw."""

    functions: Array
    errors: Array  # NaN beyond a draw's rank
    eigenvalues: Array  # likewise


def make_stage(population: Population) -> Stage:
    points = population.sample(SURVEY_SIZE, (0,))
    if population.n_features == 1:
        low, high = (0, 1) if isinstance(population, Uniform) else (points.min(), points.max())
        x = np.linspace(low, high, LINE_RESOLUTION)
        return Stage(x, population.density(x), None)
    plane = make_plane(Dataset.of(points, np.zeros(len(points), np.intp), ("",)), True, (0, 1))
    return Stage(None, None, make_canvas(plane), plane.caption)


def page_of(first: int, length: int, total: int) -> range:
    start = max(0, min(first - 1, total - length))
    return range(start, min(start + length, total))


def draw_pictures(stage: Stage, comparison: Comparison, columns: range, in_rkhs: bool) -> Pictures:
    empirical = stage.evaluate(comparison.empirical, comparison.mixture(in_rkhs)[:, columns])
    true = stage.evaluate(comparison.true, np.diag(comparison.true_scales(in_rkhs))[:, columns])
    return Pictures(stage, columns, empirical, true)


def one_draw(pictures: Pictures, comparison: Comparison, in_rkhs: bool, size: int) -> list[Array]:
    """One row of each of `Spread`'s arrays. A function beyond the draw's rank is drawn as 0."""
    functions = np.zeros_like(pictures.true)
    if present := [column for column in pictures.columns if column < comparison.size]:
        mixture = comparison.mixture(in_rkhs)[:, present]
        functions[: len(present)] = pictures.stage.evaluate(comparison.empirical, mixture)
    rows = (comparison.errors(in_rkhs), comparison.empirical.eigenvalues)
    return [functions, *(np.append(row, np.full(size, np.nan))[:size] for row in rows)]

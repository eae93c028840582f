"""Compute the spectra that are known by formula."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from kpm_engine.basis.eigenfunctions import RANK_TOLERANCE, Basis
from kpm_engine.basis.grid import Grid
from kpm_engine.basis.kernels import Gaussian, Kernel
from kpm_engine.basis.unit_kernels import Brownian, Sobolev
from kpm_engine.runtime.arrays import Array
from kpm_engine.theory.populations import Normal, Population, Uniform

Formula = Callable[[Array], Array]  # points to the functions' values: (points, functions)
UNIFORM_NODES = 600


@dataclass(frozen=True, eq=False, kw_only=True)
class ClosedForm(Basis):
    """Evaluates its eigenfunctions by formula. Its points and weights are a quadrature rule."""

    formula: Formula
    is_coarse: bool  # its nodes lie too far apart for the sample's functions

    def evaluate(self, points: Array, count: int) -> Array:
        return self.formula(points)[:, :count]

    def evaluate_on_grid(self, grid: Grid, columns: slice) -> Array:
        return self.formula(grid.points(slice(None)))[:, columns].T.reshape(-1, *grid.shape)


def closed_form(kernel: Kernel, population: Population, count: int) -> ClosedForm | None:
    """Return the first `count` eigenpairs, or None if this kernel and law have no formula."""
    budget, is_coarse = UNIFORM_NODES, False
    if isinstance(kernel, Gaussian) and isinstance(population, Normal):
        fineness = population.scale / kernel.sigma
        if population.n_features == 1:
            eigenvalues, formula = gaussian(population.scale, kernel.sigma, count)
            budget = int(np.clip(50 * fineness, 150, 3_000))
            is_coarse = fineness > 150
        else:
            eigenvalues, formula = gaussian_product(population.scale, kernel.sigma, count)
            budget = int(np.clip(600 * fineness**2, 900, 8_000))
            is_coarse = fineness > 6
    elif isinstance(kernel, Sobolev) and isinstance(population, Uniform):
        eigenvalues, formula = sobolev(kernel.order, count)
    elif isinstance(kernel, Brownian) and isinstance(population, Uniform):
        eigenvalues, formula = brownian(count)
    else:
        return None
    size = int((eigenvalues >= RANK_TOLERANCE * eigenvalues[0]).sum())
    nodes, weights = population.quadrature(budget)
    values = formula(nodes)[:, :size]
    return ClosedForm(
        kernel, nodes, weights, eigenvalues[:size], values, formula=formula, is_coarse=is_coarse
    )


def gaussian(scale: float, sigma: float, count: int) -> tuple[Array, Formula]:
    """Return the eigenvalues and functions of the Gaussian kernel under N(0, scale²)."""
    a, b = 1 / (4 * scale**2), 1 / (2 * sigma**2)
    p = np.sqrt(a * a + 2 * a * b)
    ratio = b / (a + b + p)

    def formula(points: Array) -> Array:
        # Hermite's recurrence on the normalised functions, which cannot overflow.
        x, values = points[:, 0], np.zeros((count + 1, len(points)))
        values[1] = (p / a) ** 0.25 * np.exp(-(p - a) * x * x)
        for j in range(1, count):
            values[j + 1] = 2 * np.sqrt(p / j) * x * values[j] - np.sqrt(1 - 1 / j) * values[j - 1]
        return values[1:].T

    return (1 - ratio) * ratio ** np.arange(count), formula


def gaussian_product(scale: float, sigma: float, count: int) -> tuple[Array, Formula]:
    """Return the same in the plane, where each eigenpair is a product of two on the line."""
    levels = int(np.sqrt(2 * count)) + 1
    eigenvalues, along = gaussian(scale, sigma, levels)
    pairs = [(level - second, second) for level in range(levels) for second in range(level + 1)]
    first, second = np.array(pairs[:count]).T
    return (
        eigenvalues[first] * eigenvalues[second],
        lambda points: along(points[:, :1])[:, first] * along(points[:, 1:])[:, second],
    )


def sobolev(order: int, count: int) -> tuple[Array, Formula]:
    """Return the eigenpairs of the periodic Sobolev kernel under the uniform law on [0, 1]."""
    index = np.arange(count)
    frequencies = 2 * np.pi * ((index + 1) // 2).astype(float)
    eigenvalues = np.append(1.0, frequencies[1:] ** (-2.0 * order))
    phases = np.where(index % 2, np.pi / 2, 0)  # a cosine, then a sine
    phases[0] = np.pi / 4  # the constant 1
    return eigenvalues, partial(_waves, frequencies, phases)


def brownian(count: int) -> tuple[Array, Formula]:
    """Return the eigenpairs of the kernel min(x, x′) under the uniform law on [0, 1]."""
    frequencies = (np.arange(count) + 0.5) * np.pi
    return frequencies**-2.0, partial(_waves, frequencies, np.zeros(count))


def _waves(frequencies: Array, phases: Array, points: Array) -> Array:
    return np.sqrt(2) * np.sin(points * frequencies + phases)

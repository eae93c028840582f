"""The matrix whose product with (b, γ) gives each point's margin.

Its row i is y_i·(1, Ψ_1(x_i), ..., Ψ_D(x_i)). A large one is never stored, so that any number of
classes and rules share one copy of the eigenfunctions.
"""

import math
from dataclasses import dataclass

import numpy as np

from kpm_engine.runtime.arrays import Array, Indices, row_blocks

MAX_STORED_ENTRIES = 1_000_000


@dataclass(frozen=True, eq=False)
class LazyRows:
    """The array y_i·(1, values[i] − means)·scales, never stored. It supports @ and row indexing."""

    values: Array
    signs: Array
    means: Array
    scales: Array

    __array_ufunc__ = None  # makes `array @ self` call `__rmatmul__`

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.signs), len(self.scales)

    def __matmul__(self, coefficients: Array) -> Array:
        scaled, margins = coefficients * self.scales, np.empty(len(self.signs))
        intercept = scaled[0] - self.means @ scaled[1:]
        for block in row_blocks(*self.shape):
            np.multiply(
                self.values[block] @ scaled[1:] + intercept, self.signs[block], margins[block]
            )
        return margins

    def __rmatmul__(self, multipliers: Array) -> Array:
        total = np.zeros(len(self.scales))
        for block in row_blocks(*self.shape):
            signed = multipliers[block] * self.signs[block]
            total[0] += signed.sum()
            total[1:] += signed @ self.values[block]
        total[1:] -= total[0] * self.means
        return total * self.scales

    def __getitem__(self, chosen: Indices | slice) -> Array:
        signs = self.signs[chosen]
        rows = np.empty((len(signs), len(self.scales)), order="F")
        rows[:, 0] = 1
        if isinstance(chosen, slice) or not self.values.flags.f_contiguous:
            rows[:, 1:] = self.values[chosen]
        else:
            self.values.T.take(chosen, axis=1, out=rows.T[1:], mode="clip")
        rows[:, 1:] -= self.means
        rows *= self.scales
        rows *= signs[:, None]
        return rows


Rows = Array | LazyRows


def plain_rows(values: Array, signs: Array) -> LazyRows:
    count = values.shape[1]
    return LazyRows(values, signs, np.zeros(count), np.ones(count + 1))


def stored_if_small(rows: LazyRows) -> Rows:
    return np.ascontiguousarray(rows[:]) if math.prod(rows.shape) <= MAX_STORED_ENTRIES else rows


def smallest(values: Array, count: int) -> Indices:
    """Return the indices of the `count` smallest values, smallest first."""
    if len(values) <= 20 * count:
        return np.argsort(values)[:count]
    chosen = np.argpartition(values, count)[:count]
    return chosen[np.argsort(values[chosen])]

"""A rectangular grid on a plane through feature space."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kpm_engine.runtime.arrays import Array, Bounds


@dataclass(frozen=True, eq=False)
class Grid:
    """The points `origin + u·directions[0] + v·directions[1]`.

    The two directions are orthogonal, of any length, and u and v are evenly spaced.
    Values on a grid are indexed [v, u].
    """

    origin: Array
    directions: Array
    u: Array
    v: Array

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.v), len(self.u)

    @property
    def bounds(self) -> Bounds:
        return float(self.u[0]), float(self.u[-1]), float(self.v[0]), float(self.v[-1])

    @property
    def nbytes(self) -> int:
        return 16 * self.u.size * self.v.size  # the mesh

    @cached_property
    def mesh(self) -> tuple[Array, ...]:
        return tuple(np.meshgrid(self.u, self.v))

    def points(self, rows: slice) -> Array:
        """Return a slice of the grid's points, in row-major order."""
        v_index, u_index = np.divmod(
            np.arange(*rows.indices(self.u.size * self.v.size)), len(self.u)
        )
        return self.origin + np.column_stack([self.u[u_index], self.v[v_index]]) @ self.directions


def project(points: Array, origin: Array, directions: Array) -> Array:
    """Return the (u, v) of each point's projection on the plane; 0 along a zero direction."""
    squared_lengths = (directions**2).sum(axis=1)
    return (points - origin) @ directions.T / np.where(squared_lengths > 0, squared_lengths, 1.0)

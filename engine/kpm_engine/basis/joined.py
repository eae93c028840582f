"""One basis for several kernels, made by interleaving their leading eigenfunctions."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise

import numpy as np

from kpm_engine.basis.eigenfunctions import Basis
from kpm_engine.basis.grid import Grid
from kpm_engine.basis.grid_expansion import GridExpansion, SummedExpansion
from kpm_engine.basis.kernels import Kernel
from kpm_engine.runtime.arrays import Array, Indices, Mask
from kpm_engine.runtime.task import checkpoint

# Roughly the least singular value allowed for the functions kept, each scaled to unit norm.
COLLINEAR = 1e-3


@dataclass(frozen=True)
class Stacked(Kernel):
    """Several kernels side by side, each on its own slice of the anchors.

    It is not a positive semi-definite kernel: use it only to evaluate expansions.
    """

    kernels: tuple[Kernel, ...]
    counts: tuple[int, ...]

    @property
    def factors_on_grid(self) -> bool:  # type: ignore[override]
        return all(kernel.factors_on_grid for kernel in self.kernels)

    @property
    def anchor_slices(self) -> list[slice]:
        return [slice(*ends) for ends in pairwise(accumulate(self.counts, initial=0))]

    def __call__(self, left: Array, right: Array) -> Array:
        pairs = zip(self.kernels, self.anchor_slices, strict=True)
        return np.hstack([kernel(left, right[rows]) for kernel, rows in pairs])

    def expand(self, points: Array, anchors: Array, coefficients: Array) -> Array:
        pairs = zip(self.kernels, self.anchor_slices, strict=True)
        return np.sum([k.expand(points, anchors[rows], coefficients[rows]) for k, rows in pairs], 0)

    def on_grid(self, grid: Grid, anchors: Array) -> GridExpansion:
        pairs = zip(self.kernels, self.anchor_slices, strict=True)
        return SummedExpansion([(k.on_grid(grid, anchors[rows]), rows) for k, rows in pairs])


@dataclass(frozen=True, eq=False, kw_only=True)
class Joined(Basis):
    """Interleaved bases. The functions are not orthogonal; eigenvalues fall only within a part."""

    parts: tuple[Basis, ...]
    origins: Indices  # (size, 2): each function's part, and its column there

    @classmethod
    def of(cls, parts: Sequence[Basis], count: int) -> "Joined":
        origins = _interleave_independent(parts, count)
        return cls(
            Stacked(tuple(p.kernel for p in parts), tuple(len(p.anchors) for p in parts)),
            parts[0].points,
            parts[0].weights,
            np.array([parts[part].eigenvalues[column] for part, column in origins]),
            np.array([parts[part].values[:, column] for part, column in origins]).T,
            parts=tuple(parts),
            origins=np.array(origins),
        )

    @property
    def anchors(self) -> Array:
        return np.concatenate([part.anchors for part in self.parts])

    @property
    def decompositions(self) -> tuple[Basis, ...]:
        return tuple(one for part in self.parts for one in part.decompositions)

    def expansion(self, columns: slice) -> Array:
        owners, places = self.origins[columns].T
        needed = slice(places.max(initial=0) + 1)
        blocks = []
        for index, part in enumerate(self.parts):
            blocks.append(np.zeros((len(part.anchors), len(owners))))
            blocks[-1][:, owners == index] = part.expansion(needed)[:, places[owners == index]]
        return np.concatenate(blocks)

    def of_rows(self, kept: Mask) -> Basis:
        return Joined.of([part.of_rows(kept) for part in self.parts], self.size)

    def splits_eigenspace(self, dimension: int) -> bool:
        last_columns = dict(self.origins[:dimension].tolist())
        return any(self.parts[p].splits_eigenspace(last + 1) for p, last in last_columns.items())


def _interleave_independent(parts: Sequence[Basis], count: int) -> list[tuple[int, int]]:
    """Take the parts' functions in turn, and return (part, column) for the independent ones.

    This is Gram-Schmidt on the sample. A large residual is not enough to keep a function, because
    near dependences add up: the inverse of the triangular factor must stay small too.
    """
    longest = max(part.size for part in parts)
    candidates = [(p, j) for j in range(longest) for p, part in enumerate(parts) if j < part.size]
    orthonormal, inverse = np.empty((count, len(parts[0].points))), np.zeros((count, count))
    kept: list[tuple[int, int]] = []
    for part, column in candidates:
        checkpoint()
        size, values = len(kept), parts[part].values[:, column]
        values = values / (np.linalg.norm(values) or 1.0)
        overlaps = orthonormal[:size] @ values
        residual = values - overlaps @ orthonormal[:size]
        residual -= (orthonormal[:size] @ residual) @ orthonormal[:size]
        combination = np.append(-inverse[:size, :size] @ overlaps, 1.0)
        if (length := np.linalg.norm(residual)) >= COLLINEAR * np.linalg.norm(combination):
            orthonormal[size], inverse[: size + 1, size] = residual / length, combination / length
            kept.append((part, column))
            if len(kept) == count:
                break
    return kept

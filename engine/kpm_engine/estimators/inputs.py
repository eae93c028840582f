"""The forms of input that scikit-learn's users expect: sparse rows, weights and kernel matrices."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import issparse
from sklearn.utils import check_array

from kpm_engine.basis.eigenfunctions import MAX_EXACT_POINTS, ROUNDING, ZERO_KERNEL
from kpm_engine.data.schemes import ByGroup, Scheme
from kpm_engine.runtime.arrays import Array, Indices
from kpm_engine.runtime.memory import require_memory
from kpm_engine.runtime.messages import InputError, require_whole

PRECOMPUTED = "precomputed"
MAX_MEAN_REPEATS = 5


def dense(X: Any) -> Any:
    """Fill in a sparse matrix's zeros, since distances are computed on whole rows."""
    if not issparse(X):
        return X
    rows, advice = X.shape[0], "reduce the features first, for example with TruncatedSVD"
    require_memory(16.0 * rows * X.shape[-1], "A dense copy", rows, advice)
    return X.toarray()


def own_kernel(name: Any) -> Any:
    """Translate scikit-learn's name of a kernel. A kernel matrix becomes `Coordinates`."""
    return (
        {"rbf": "gaussian", PRECOMPUTED: "linear"}.get(name, name)
        if isinstance(name, str)
        else name
    )


@dataclass(frozen=True, eq=False)
class Coordinates:
    """Maps rows of a kernel matrix to points whose inner products are that kernel."""

    whitening: Array

    @classmethod
    def of(cls, gram: Array) -> "Coordinates":
        if gram.shape[0] != gram.shape[1]:
            shape = " by ".join(f"{size:,}" for size in gram.shape)
            raise InputError(f"A precomputed kernel must be a square matrix, not {shape}.")
        require_whole("The size of a precomputed kernel", len(gram), 1, MAX_EXACT_POINTS)
        if np.abs(gram - gram.T).max() > 1e-5 * np.abs(gram).max():
            raise InputError("A precomputed kernel must be a symmetric matrix.")
        values, vectors = np.linalg.eigh(gram)
        if not values[-1] > 0:
            raise InputError(ZERO_KERNEL)
        kept = values > ROUNDING * values[-1]
        return cls(vectors[:, kept] / np.sqrt(values[kept]))

    def __call__(self, rows: Array) -> Array:
        return rows @ self.whitening


def weighted_rows(sample_weight: ArrayLike | None, n: int) -> tuple[Indices, Array | None]:
    """Return the rows to fit, and their weights unless those are all equal.

    Small whole numbers are counts, so the row is repeated. A weight of 0 leaves it out.
    """
    if sample_weight is None:
        return np.arange(n), None
    if np.ndim(weights := np.asarray(sample_weight, dtype=float)) == 0:
        weights = np.full(n, weights)
    weights = check_array(weights, ensure_2d=False, input_name="sample_weight")
    if weights.shape != (n,):
        raise InputError(f"sample_weight has the shape {weights.shape}, and X has {n:,} rows.")
    if weights.min() < 0 or not weights.any():
        raise InputError("sample_weight must not be negative, and must not be all zero.")
    rows = np.flatnonzero(weights)
    if np.ptp(weights[rows]) == 0:
        return rows, None
    if (weights == weights.round()).all() and weights[rows].mean() <= MAX_MEAN_REPEATS:
        return np.repeat(np.arange(n), weights.astype(np.intp)), None
    return rows, weights[rows] / weights[rows].mean()


def scheme_for(groups: ArrayLike | None, n: int, rows: Indices) -> Scheme | None:
    """Make the scheme that keeps the groups of those of the n rows together."""
    if groups is None:
        return None
    if (names := np.asarray(groups)).shape != (n,):
        raise InputError(f"groups has the shape {names.shape}, and X has {n:,} rows.")
    scheme = ByGroup.of(names[rows].astype(str), "groups")
    if scheme.groups is None or not scheme.groups.any():
        raise InputError("groups must name at least two groups.")
    return scheme

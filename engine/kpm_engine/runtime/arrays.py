"""Array types, arrays as values, and ways to work through many rows in bounded memory."""

from collections.abc import Iterator
from hashlib import sha256
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kpm_engine.runtime.task import checkpoint

Array = NDArray[np.float64]
Indices = NDArray[np.intp]
Labels = NDArray[Any]  # the numbers of classes, or for regression the targets themselves
Mask = NDArray[np.bool_]
Bounds = tuple[float, float, float, float]  # left, right, bottom, top

BLOCK_ENTRIES = 250_000


def row_blocks(rows: int, columns: int) -> Iterator[slice]:
    """Cut a rows × columns computation into blocks of a few megabytes, each one cancellable."""
    height = max(1, BLOCK_ENTRIES // max(columns, 1))
    for start in range(0, rows, height):
        checkpoint()
        yield slice(start, start + height)


def column_moments(values: Array) -> tuple[Array, Array]:
    """Return each column's mean and variance, without copying the rows."""
    n, count = values.shape
    means = np.sum([values[rows].sum(axis=0) for rows in row_blocks(n, count)], axis=0) / n
    squares = [((values[rows] - means) ** 2).sum(axis=0) for rows in row_blocks(n, count)]
    return means, np.sum(squares, axis=0) / n


def deviations(values: Array) -> Array:
    """Return each column's standard deviation: exactly 0 if it is constant, and never otherwise."""
    spans = np.ptp(values, axis=0)
    # The squares of values such as 1e-180 would underflow. A power of two changes no digit.
    units = np.ldexp(1.0, np.frexp(spans)[1])
    return np.where(spans > 0, (values / units).std(axis=0) * units, 0.0)


def row_hashes(x: Array) -> NDArray[np.uint64]:
    """Hash each row to 64 bits, so that equal rows have equal hashes."""
    factors = np.random.default_rng(0).integers(2**64, size=x.shape[1], dtype=np.uint64) | 1
    hashes = np.empty(len(x), dtype=np.uint64)
    for rows in row_blocks(*x.shape):
        bits = np.add(x[rows], 0.0, dtype=float).view(np.uint64)  # −0 becomes 0
        for _ in range(2):
            bits ^= bits >> 32
            bits *= factors
        hashes[rows] = bits.sum(axis=1)
    return hashes


class Numbers:
    """A read-only array that compares by its contents, so that it can be part of the settings."""

    def __init__(self, array: NDArray[Any]) -> None:
        self.array = np.asarray(array, order="C")
        self.array.flags.writeable = False
        digest = sha256(f"{self.array.dtype.str}{self.array.shape}".encode())
        digest.update(self.array.reshape(-1).view(np.uint8).data)
        self.digest = digest.hexdigest()[:24]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Numbers) and other.digest == self.digest

    def __hash__(self) -> int:
        return hash(self.digest)

    def __len__(self) -> int:
        return len(self.array)

    def __repr__(self) -> str:
        return f"Numbers({self.digest})"

    def check(self, kind: str, *shape: int | None) -> None:
        """Raise `ValueError` unless the dtype's kind and the shape match. None means any length."""
        found = self.array.shape
        fits = len(found) == len(shape) and all(
            wanted in (None, size) for wanted, size in zip(shape, found, strict=True)
        )
        if self.array.dtype.kind != kind or not fits:
            raise ValueError(f"an array of {self.array.dtype} has the shape {found}")


def quantile_bins(values: Array, count: int = 5) -> Indices:
    """Sort the values into that many bins, or fewer if they are few. Equal values share one."""
    count = max(min(count, len(values) // 10), 1)
    return np.searchsorted(np.sort(values), values) * count // max(len(values), 1)

"""Find new rows that are far from every training row, and the feature most at fault.

Distances are Mahalanobis's, so values that are each usual but never occur together are far too.
"""

from collections import Counter

import numpy as np
from msgspec import Struct

from kpm_engine.data.columns.encoding import Encoding
from kpm_engine.data.dataset import Dataset, count_rows
from kpm_engine.data.formats.collector import list_lines
from kpm_engine.runtime.arrays import Array, Indices, Mask, Numbers, row_blocks
from kpm_engine.runtime.messages import Diagnostic

NOT_FAR = -1
MAX_COLUMNS_NAMED = 3
MIN_SAMPLE_ROWS, MAX_SAMPLE_ROWS = 200, 2_000
MAX_SAMPLE_CELLS = 400_000
TAIL = 0.01  # the share of training rows that may be strays, and so set no standard
MARGIN = 2.0  # a far row is this many times as distant as those at that tail
MIN_DISTANCE = 1.0  # in deviations, however dense the training rows are
MIN_VARIANCE = 0.01  # in any direction, as a share of one feature's


class Coverage(Struct, frozen=True, kw_only=True):
    """Where the training rows lie, in the user's units."""

    known: Numbers  # a sample of them, and then those that the sample leaves uncovered
    sampled: int
    limit: float  # the distance beyond which a row is far
    low: Numbers
    high: Numbers

    @classmethod
    def of(cls, training: Array, is_indicator: Mask) -> "Coverage":
        size = np.clip(MAX_SAMPLE_CELLS // training.shape[1], MIN_SAMPLE_ROWS, MAX_SAMPLE_ROWS)
        drawn = np.random.default_rng(0).permutation(len(training))[:size]
        sample, low, high = np.unique(training[drawn], axis=0), training.min(0), training.max(0)
        metric = _Metric(np.maximum(-low, high), sample, is_indicator)
        # A copy of a row would make every distance look like 0.
        spacing = _nearest(metric, training, sample, skips_copies=True)[0]
        usual = np.quantile(spacing, 1 - TAIL, method="lower") if len(sample) > 1 else 0.0
        limit = float(max(MARGIN * usual, MIN_DISTANCE))
        known = Numbers(np.concatenate([sample, training[spacing > limit]]))
        return cls(
            known=known, sampled=len(sample), limit=limit, low=Numbers(low), high=Numbers(high)
        )

    def check(self, width: int) -> None:
        self.known.check("f", None, width)
        self.low.check("f", width)
        self.high.check("f", width)
        if not 0 < self.sampled <= len(self.known):
            raise ValueError("the model lacks its sample of rows")


def coverage_of(data: Dataset) -> Coverage:
    training = data.in_units(np.concatenate([data.x, data.x_unlabelled]))
    return Coverage.of(training, _indicators(data.encoding))


def columns_at_fault(coverage: Coverage, encoding: Encoding, x: Array) -> list[str | None]:
    """Name the user's column most at fault in each far row. `x` is in the user's units."""
    owners = [feature for feature in encoding.features for _ in feature.titles]
    is_missing = x == np.concatenate([feature.fills for feature in encoding.features])
    faults = find_far_rows(coverage, x, is_missing, _indicators(encoding))
    return [None if fault == NOT_FAR else owners[fault].name for fault in faults.tolist()]


def _indicators(encoding: Encoding) -> Mask:
    return np.array([one.levels is not None for one in encoding.features for _ in one.titles])


def far_diagnostic(all_lines: Indices, far: list[str | None], where: str = "") -> Diagnostic:
    lines = [line for line, name in zip(all_lines.tolist(), far, strict=True) if name]
    commonest = Counter(filter(None, far)).most_common(MAX_COLUMNS_NAMED)
    columns = ", ".join(f"column {name!r} in {count_rows(count)}" for name, count in commonest)
    return Diagnostic(
        "far-rows",
        f"The prediction is a guess in {count_rows(len(lines))}{where} far from all the training "
        f"rows ({list_lines(lines)}). Most at fault: {columns}. "
        "Check the values and their units.",
    )


def find_far_rows(coverage: Coverage, x: Array, is_missing: Mask, is_indicator: Mask) -> Indices:
    """Return the feature most at fault in each row of `x`, or NOT_FAR."""
    known, limit = coverage.known.array, coverage.limit
    low, high = coverage.low.array, coverage.high.array
    metric = _Metric(np.maximum(-low, high), known[: coverage.sampled], is_indicator)
    distances, neighbours = _nearest(metric, x, known)
    # A mean that stands in for a missing value may not suit the rest of its row.
    if len(doubtful := np.flatnonzero((distances > limit) & is_missing.any(axis=1))):
        x = x.copy()
        x[doubtful] = metric.completed(x[doubtful], is_missing[doubtful])
        distances[doubtful], neighbours[doubtful] = _nearest(metric, x[doubtful], known)
    faults, far = np.full(len(x), NOT_FAR), np.flatnonzero(distances > limit)
    for block in row_blocks(len(far), x.shape[1]):
        rows = far[block]
        shares = metric.shares(x[rows] - known[neighbours[rows]])
        faults[rows] = np.where(is_missing[rows], -1, shares).argmax(axis=1)

    # Among many features, one wild value adds little to the distance.
    reach = MARGIN * np.maximum(high - low, metric.scale)
    for block in row_blocks(*x.shape):
        excess = np.where(is_missing[block], 0, np.maximum(low - x[block], x[block] - high) / reach)
        faults[block] = np.where(excess.max(axis=1) > 1, excess.argmax(axis=1), faults[block])
    return faults


class _Metric:
    """The training rows' covariance, as a few directions and a variance in all the others."""

    def __init__(self, sizes: Array, sample: Array, is_indicator: Mask) -> None:
        low = np.quantile(sample, TAIL, axis=0, method="higher")
        high = np.quantile(sample, 1 - TAIL, axis=0, method="lower")
        inner = np.clip(sample, 2 * low - high, 2 * high - low)  # a stray cell sets no scale
        self.centre = inner.mean(axis=0)
        self.scale = np.select(
            [is_indicator, high > low],
            [1.0, inner.std(axis=0)],
            # A feature that hardly ever varies has only its size to go by.
            np.maximum(sizes, 1.0),
        )
        scaled = (inner - self.centre) / self.scale / np.sqrt(len(inner))
        _, deviations, self._directions = np.linalg.svd(scaled, full_matrices=False)
        # Few rows in many features show thin directions by chance.
        self._floor = MIN_VARIANCE + sample.shape[1] / len(sample)
        self._variances = deviations**2 + self._floor
        self._excess = 1 / self._variances - 1 / self._floor

    def whitened(self, x: Array) -> Array:
        """Return coordinates in which the distance is Euclid's."""
        return self._times((x - self.centre) / self.scale, power=-0.5)

    def shares(self, differences: Array) -> Array:
        """Return how much of each squared distance a change of one feature could take away."""
        diagonal = 1 / self._floor + self._excess @ self._directions**2
        return self._times(differences / self.scale, power=-1) ** 2 / diagonal

    def completed(self, x: Array, is_missing: Mask) -> Array:
        """Return the rows with each missing value regressed on the others."""
        scaled = (x - self.centre) / self.scale
        gradients = self._times(scaled, power=-1)
        for block in row_blocks(*x.shape):
            for row, gaps, gradient in zip(
                scaled[block], is_missing[block], gradients[block], strict=True
            ):
                part = self._directions[:, gaps]
                precision = (part.T * self._excess) @ part + np.eye(part.shape[1]) / self._floor
                row[gaps] -= np.linalg.solve(precision, gradient[gaps])
        return scaled * self.scale + self.centre

    def _times(self, scaled: Array, power: float) -> Array:
        """Multiply by that power of the covariance."""
        factors = self._variances**power - self._floor**power
        along = scaled @ self._directions.T
        return scaled * self._floor**power + (along * factors) @ self._directions


def _nearest(
    metric: _Metric, x: Array, known: Array, skips_copies: bool = False
) -> tuple[Array, Indices]:
    """Return each row's distance to the nearest known row, and which that is."""
    targets = metric.whitened(known)
    lengths, doubled = (targets**2).sum(axis=1), -2 * targets.T
    distances, neighbours = np.empty(len(x)), np.empty(len(x), dtype=np.intp)
    for rows in row_blocks(len(x), max(known.shape)):
        points = metric.whitened(x[rows])
        squares = points @ doubled
        squares += lengths
        found = squares.argmin(axis=1)
        if skips_copies:
            copies = np.flatnonzero((x[rows] == known[found]).all(axis=1))
            squares[copies, found[copies]] = np.inf
            found[copies] = squares[copies].argmin(axis=1)
        distances[rows], neighbours[rows] = np.linalg.norm(points - targets[found], axis=1), found
    return distances, neighbours

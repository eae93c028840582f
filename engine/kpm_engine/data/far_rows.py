"""Find new rows that are far from every training row, and the feature most at fault.

Distances are Mahalanobis's, so values that are each usual but never occur together are far too.
"""

from collections import Counter

import numpy as np
from msgspec import Struct, structs

from kpm_engine.data.columns.encoding import Encoding
from kpm_engine.data.dataset import Dataset, count_rows
from kpm_engine.data.formats.collector import list_lines
from kpm_engine.runtime.arrays import Array, Indices, Mask, Numbers, deviations, row_blocks
from kpm_engine.runtime.messages import Diagnostic
from kpm_engine.runtime.task import checkpoint

NOT_FAR = -1
MAX_COLUMNS_NAMED = 3
MIN_SAMPLE_ROWS, MAX_SAMPLE_ROWS = 200, 2_000
MAX_SAMPLE_CELLS = 400_000
MAX_JUDGED_ROWS = 20_000
TAIL = 0.01  # the share of training rows that may be strays, and so set no standard
MARGIN = 2.0  # a far row is this many times as distant as those at that tail
MIN_DISTANCE = 1.0  # in deviations, however dense the training rows are
SAME_ROW = 1e-9  # in deviations
MIN_VARIANCE = 0.01  # in any direction, as a share of one feature's


class Coverage(Struct, frozen=True, kw_only=True):
    """How the training rows spread, in the user's units. It holds none of those rows."""

    centre: Numbers
    scale: Numbers
    directions: Numbers  # (directions, features), of the scaled rows' covariance
    variances: Numbers  # along them
    floor: float  # the variance in every other direction
    low: Numbers
    high: Numbers
    limit: float = 0.0  # the distance from the known rows beyond which a row is far

    @classmethod
    def of(cls, training: Array, known: Array, is_indicator: Mask) -> "Coverage":
        """Measure how near the training rows come to the `known` ones, which stand for them."""
        low, high = training.min(axis=0), training.max(axis=0)
        spread = cls.around(_sample_of(training), low, high, is_indicator)
        judged = training[np.random.default_rng(0).permutation(len(training))[:MAX_JUDGED_ROWS]]
        # A copy of a row would make every distance look like 0.
        spacing = _nearest(spread, judged, spread.or_centre(known), skips_copies=True)[0]
        usual = np.quantile(spacing, 1 - TAIL, method="lower")
        return structs.replace(spread, limit=float(max(MARGIN * usual, MIN_DISTANCE)))

    @classmethod
    def around(cls, sample: Array, low: Array, high: Array, is_indicator: Mask) -> "Coverage":
        """Estimate the covariance from a sample of the rows, given each feature's extremes."""
        bottom = np.quantile(sample, TAIL, axis=0, method="higher")
        top = np.quantile(sample, 1 - TAIL, axis=0, method="lower")
        inner = np.clip(sample, 2 * bottom - top, 2 * top - bottom)  # a stray cell sets no scale
        # A feature that hardly ever varies has only its size to go by.
        sizes, centre = np.max([-low, high, np.ones(len(low))], axis=0), inner.mean(axis=0)
        scale = np.select([is_indicator, top > bottom], [1.0, deviations(inner)], sizes)
        scaled = (inner - centre) / scale / np.sqrt(len(inner))
        _, lengths, directions = np.linalg.svd(scaled, full_matrices=False)
        floor = MIN_VARIANCE + sample.shape[1] / len(sample)  # few rows look thin by chance
        return cls(
            centre=Numbers(centre),
            scale=Numbers(scale),
            directions=Numbers(directions),
            variances=Numbers(lengths**2 + floor),
            floor=floor,
            low=Numbers(low),
            high=Numbers(high),
        )

    def check(self, width: int) -> None:
        for numbers in (self.centre, self.scale, self.low, self.high):
            numbers.check("f", width)
        self.variances.check("f", None)
        self.directions.check("f", len(self.variances), width)

    def or_centre(self, known: Array) -> Array:
        """Return the distinct known rows. If a model keeps none, the centre stands for them."""
        return np.unique(known, axis=0) if len(known) else self.centre.array[None]

    def whitened(self, x: Array) -> Array:
        """Return coordinates in which the distance is Euclid's."""
        return self._times((x - self.centre.array) / self.scale.array, power=-0.5)

    def shares(self, differences: Array) -> Array:
        """Return how much of each squared distance a change of one feature could take away."""
        diagonal = 1 / self.floor + self._factors(-1) @ self.directions.array**2
        return self._times(differences / self.scale.array, power=-1) ** 2 / diagonal

    def completed(self, x: Array, is_missing: Mask) -> Array:
        """Return the rows with each missing value regressed on the others."""
        scaled, excess = (x - self.centre.array) / self.scale.array, self._factors(-1)
        for row, gaps, gradient in zip(scaled, is_missing, self._times(scaled, -1), strict=True):
            checkpoint()
            part = self.directions.array[:, gaps]
            precision = (part.T * excess) @ part + np.eye(part.shape[1]) / self.floor
            row[gaps] -= np.linalg.solve(precision, gradient[gaps])
        return scaled * self.scale.array + self.centre.array

    def _factors(self, power: float) -> Array:
        return self.variances.array**power - self.floor**power

    def _times(self, scaled: Array, power: float) -> Array:
        """Multiply by that power of the covariance."""
        along = scaled @ self.directions.array.T
        return scaled * self.floor**power + (along * self._factors(power)) @ self.directions.array


def coverage_of(data: Dataset, known: Array) -> Coverage:
    training = data.in_units(np.concatenate([data.x, data.x_unlabelled]))
    return Coverage.of(training, known, indicators_of(data.encoding))


def sample_of_rows(data: Dataset) -> Array:
    return data.in_units(_sample_of(data.x))


def _sample_of(rows: Array) -> Array:
    size = np.clip(MAX_SAMPLE_CELLS // rows.shape[1], MIN_SAMPLE_ROWS, MAX_SAMPLE_ROWS)
    return np.unique(rows[np.random.default_rng(0).permutation(len(rows))[:size]], axis=0)


def columns_at_fault(
    coverage: Coverage, known: Array, encoding: Encoding, x: Array
) -> list[str | None]:
    """Name the user's column most at fault in each far row. `x` is in the user's units."""
    owners = [feature for feature in encoding.features for _ in feature.titles]
    is_missing = x == np.concatenate([feature.fills for feature in encoding.features])
    faults = find_far_rows(coverage, known, x, is_missing)
    return [None if fault == NOT_FAR else owners[fault].name for fault in faults.tolist()]


def indicators_of(encoding: Encoding) -> Mask:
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


def find_far_rows(coverage: Coverage, known: Array, x: Array, is_missing: Mask) -> Indices:
    """Return the feature most at fault in each row of `x`, or NOT_FAR."""
    known = coverage.or_centre(known)
    limit, low, high = coverage.limit, coverage.low.array, coverage.high.array
    distances, neighbours = _nearest(coverage, x, known)
    # A mean that stands in for a missing value may not suit the rest of its row.
    if len(doubtful := np.flatnonzero((distances > limit) & is_missing.any(axis=1))):
        x = x.copy()
        x[doubtful] = coverage.completed(x[doubtful], is_missing[doubtful])
        nearest = known[_nearest(coverage, x[doubtful], known)[1]]
        # A blend of categories is near no row, so the nearest row's own values stand in.
        x[doubtful] = np.where(is_missing[doubtful], nearest, x[doubtful])
        distances[doubtful], neighbours[doubtful] = _nearest(coverage, x[doubtful], known)
    faults, far = np.full(len(x), NOT_FAR), np.flatnonzero(distances > limit)
    for block in row_blocks(len(far), x.shape[1]):
        rows = far[block]
        shares = coverage.shares(x[rows] - known[neighbours[rows]])
        faults[rows] = np.where(is_missing[rows], -1, shares).argmax(axis=1)

    # Among many features, one wild value adds little to the distance.
    reach = MARGIN * np.maximum(high - low, coverage.scale.array)
    for block in row_blocks(*x.shape):
        excess = np.where(is_missing[block], 0, np.maximum(low - x[block], x[block] - high) / reach)
        faults[block] = np.where(excess.max(axis=1) > 1, excess.argmax(axis=1), faults[block])
    return faults


def _nearest(
    coverage: Coverage, x: Array, known: Array, skips_copies: bool = False
) -> tuple[Array, Indices]:
    """Return each row's distance to the nearest known row, and which that is."""
    targets = coverage.whitened(known)
    lengths, doubled = (targets**2).sum(axis=1), -2 * targets.T
    distances, neighbours = np.empty(len(x)), np.empty(len(x), dtype=np.intp)
    for rows in row_blocks(len(x), max(known.shape)):
        points = coverage.whitened(x[rows])
        squares = points @ doubled
        squares += lengths
        found = squares.argmin(axis=1)
        if skips_copies and len(known) > 1:
            copies = np.flatnonzero(np.abs(points - targets[found]).max(axis=1) < SAME_ROW)
            squares[copies, found[copies]] = np.inf
            found[copies] = squares[copies].argmin(axis=1)
        distances[rows], neighbours[rows] = np.linalg.norm(points - targets[found], axis=1), found
    return distances, neighbours

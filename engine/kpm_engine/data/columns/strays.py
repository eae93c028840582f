"""Find stray cells: the few outliers so extreme that scaling would flatten their column."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from kpm_engine.data.columns.encoding import MAX_FEATURE
from kpm_engine.data.columns.targets import amounts_in
from kpm_engine.data.formats.collector import list_lines
from kpm_engine.data.formats.table import Table
from kpm_engine.runtime.arrays import Array, Indices, Mask, Numbers
from kpm_engine.runtime.messages import Diagnostic
from kpm_engine.runtime.task import checkpoint

# A stray cell is this many times as far from the median as the farthest ordinary one.
MIN_RATIO = 15.0
MIN_RATIO_IN_LONG_TAIL = 100.0
MIN_RATIO_OF_CODE = 3.0
MAX_SHARE = 0.05
# Beside a compact column, strays of many sizes are known by the farthest of them.
COMPACT = 5.0  # the farthest ordinary cell's distance over that of the upper quartile
MAX_SHARE_BESIDE_COMPACT = 0.1
MAX_SHARE_OF_CODES = 0.25
MAX_IN_SHORT_COLUMN = 3
MAX_COLUMNS_REPORTED = 10
CODES = 10.0 ** np.arange(2, 16) - 1  # 99, 999, …, which often stand for a missing value


@dataclass(frozen=True, eq=False)
class Strays:
    column: int
    rows: Indices
    substitutes: Array  # the nearest ordinary value, or NaN for a code


def find_strays(table: Table, columns: Iterable[int], classes: Indices) -> tuple[Strays, ...]:
    """List the stray cells of those columns. Outliers that identify a class are not stray."""
    found = (_strays_in(table, index, np.empty(0)) for index in columns)
    return tuple(s for s in found if s is not None and not _marks_a_class(s, classes))


def find_test_strays(
    test: Table, training: Table, pairs: Iterable[tuple[int, int]]
) -> tuple[Strays, ...]:
    """List a test file's stray cells. Each pair is a column of it and the same one in training."""
    found = (_strays_in(test, index, training.numbers(same)) for index, same in pairs)
    return tuple(strays for strays in found if strays is not None)


def without_stray_targets(table: Table, index: int, keep: bool) -> tuple[Array, list[Diagnostic]]:
    """Read a numeric target, in which a code such as 999999 means that it is missing.

    Any other stray value is only reported, since it may be just what should be predicted.
    """
    amounts, strays = amounts_in(table, index), _strays_in(table, index, np.empty(0))
    if strays is None:
        return amounts, []
    is_dropped = np.isnan(strays.substitutes) & (not keep)
    rows = strays.rows[is_dropped] if is_dropped.any() else strays.rows
    message = (
        f"The target {table.names[index]!r} has the stray value {amounts[rows[0]]:.10g} in "
        f"{list_lines(table.lines.array[rows].tolist())}: "
        f"{'taken as missing' if is_dropped.any() else 'kept, though it will pull on the fit'}."
    )
    amounts = amounts.copy()
    amounts[strays.rows[is_dropped]] = np.nan
    return amounts, [Diagnostic("stray-values", message)]


def without_strays(table: Table, found: tuple[Strays, ...]) -> Table:
    """Return the table with a substitute in each stray cell."""
    if not found:
        return table
    cells = table.cells.array.copy()
    for strays in found:
        cells[strays.column, strays.rows] = strays.substitutes
    return replace(table, cells=Numbers(cells))


def stray_diagnostics(
    table: Table, found: tuple[Strays, ...], are_kept: bool, where: str = ""
) -> list[Diagnostic]:
    """Name each column's stray cells by line, and say what became of them."""
    messages = []
    for strays in found[:MAX_COLUMNS_REPORTED]:
        is_code = np.isnan(strays.substitutes)
        actions = ["filled in with the training mean"] * bool(is_code.any())
        actions += ["replaced by the nearest ordinary value"] * (not is_code.all())
        value = f"{table.numbers(strays.column)[strays.rows[0]]:.10g}"
        messages.append(
            f"The column {table.columns[strays.column].name!r}{where} has "
            f"{f'stray values such as {value}' if len(strays.rows) > 1 else f'a stray {value}'} "
            f"in {list_lines(table.lines.array[strays.rows].tolist())}: "
            f"{'kept, as you asked' if are_kept else ' or '.join(actions)}."
        )
    if (more := len(found) - MAX_COLUMNS_REPORTED) > 0:
        messages.append(f"Further columns{where} with stray values, treated alike: {more:,}.")
    return [Diagnostic("stray-values", message) for message in messages]


def _strays_in(table: Table, index: int, known: Array) -> Strays | None:
    """Find a column's stray cells, judged together with `known` values from another table."""
    checkpoint()
    numbers = table.numbers(index)
    values = np.concatenate([numbers, known])
    values = np.sort(values[np.abs(values) <= MAX_FEATURE])
    if (ordinary := _ordinary_range(values)) is None:
        return None
    low, high = ordinary
    # A value beyond `MAX_FEATURE` is refused, or counts as missing, elsewhere.
    rows = np.flatnonzero(((numbers < low) | (numbers > high)) & (abs(numbers) <= MAX_FEATURE))
    substitutes = np.where(_is_code(numbers[rows]), np.nan, np.clip(numbers[rows], low, high))
    return Strays(index, rows, substitutes) if len(rows) else None


def _ordinary_range(values: Array) -> tuple[float, float] | None:
    """Return the ends of the sorted values that lie before the first wide gap, if there is one."""
    if not (most := int(MAX_SHARE_OF_CODES * len(values))):
        return None
    median = values[len(values) // 2]
    distances = np.abs(values - median)
    ordered = np.sort(distances)
    inner, outer = ordered[-most - 1 : -1], ordered[-most:]
    for step in np.flatnonzero(outer > MIN_RATIO_OF_CODE * inner):
        is_far = distances > inner[step]
        if _are_stray(values[is_far], ordered[: len(values) - most + step], median):
            return float(values[~is_far][0]), float(values[~is_far][-1])
    return None


def _are_stray(far: Array, distances: Array, median: float) -> bool:
    """Return whether far values are stray, given the others' sorted `distances` to the median."""
    nearest, is_code = np.abs(far - median).min(), _is_code(far)
    few = max(MAX_SHARE * (len(far) + len(distances)), MAX_IN_SHORT_COLUMN)
    radius = distances[-1] or abs(median)
    # A value of 99, or one that is frequent, may as well be a price: it needs the usual gap.
    if is_code.all() and len(far) <= few and np.abs(far).min() >= CODES[1]:
        return True
    # Among nothing but zeros, no variation is flattened: the column is a rare indicator.
    if radius == 0:
        return False
    usual, count = distances[int(0.75 * len(distances))], np.count_nonzero(~is_code)
    is_flattened = np.abs(far - median).max() > MIN_RATIO_IN_LONG_TAIL * radius
    if is_flattened and 0 < distances[-1] <= COMPACT * usual:
        few = max(few, MAX_SHARE_BESIDE_COMPACT * (len(far) + len(distances)))
        return bool(count <= few)
    if count > few:
        return False
    if is_code.all():
        return bool(nearest > MIN_RATIO * radius)
    # A skewed or sparse column has wide gaps by nature, so the gap must be wider still.
    tail = MIN_RATIO_IN_LONG_TAIL if radius > MIN_RATIO_IN_LONG_TAIL * usual else radius / usual
    return bool(nearest > max(MIN_RATIO, tail) * radius)


def _is_code(values: Array) -> Mask:
    return np.isin(np.floor(np.abs(values)), CODES)


def _marks_a_class(strays: Strays, classes: Indices) -> bool:
    """Say whether the far values all lie in one class, and in at least half of its rows."""
    theirs = classes[strays.rows[~np.isnan(strays.substitutes)]]
    if len(theirs) < 2 or np.ptp(theirs) or theirs[0] < 0:
        return False
    return bool(2 * len(theirs) >= np.count_nonzero(classes == theirs[0]))

"""Clean a numeric column of its codes for a missing value, and of its stray cells: the few outliers
so extreme that scaling would flatten the rest."""

from collections.abc import Iterable, Mapping

import numpy as np
from msgspec import Struct

from kpm_engine.data.columns.cells import MAX_FEATURE, numbers_in
from kpm_engine.data.columns.codes import NINES, find_codes, is_nines
from kpm_engine.data.formats.collector import list_lines
from kpm_engine.data.formats.table import Table
from kpm_engine.runtime.arrays import Array, Indices, Mask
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
MIN_SURE_CODE = 999  # a smaller one may as well be a price


class Cleaning(Struct, frozen=True, kw_only=True):
    """What a numeric column's values ordinarily are. It judges training and new rows alike."""

    codes: tuple[float, ...]  # that stand for a missing value
    low: float
    median: float
    high: float
    reach: float  # a value farther than this from the median is stray

    def __call__(self, values: Array) -> Array:
        """Put NaN in place of a code, and the nearest ordinary value in place of a stray one."""
        if not ((values < self.low) | (values > self.high)).any():
            return values
        distances = np.abs(values - self.median)
        radius = max(self.high - self.median, self.median - self.low)
        is_stray = distances > self.reach
        is_apart = (distances > MIN_RATIO_OF_CODE * radius) & (np.abs(values) >= MIN_SURE_CODE)
        is_code = np.isin(values, self.codes) | (is_nines(values) & (is_stray | is_apart))
        if self.low >= 0:
            is_code |= np.isin(-values, NINES)
        return np.select([is_code, is_stray], [np.nan, values.clip(self.low, self.high)], values)


def learn_cleanings(table: Table, columns: Iterable[int], classes: Indices) -> dict[int, Cleaning]:
    codes = find_codes(table, columns)
    found = {k: _cleaning(numbers_in(table, k), own, classes) for k, own in codes.items()}
    return {index: cleaning for index, cleaning in found.items() if cleaning is not None}


def changed(values: Array, cleaned: Array) -> Mask:
    return (values != cleaned) & ~np.isnan(values)


def diagnose_strays(
    table: Table, cleanings: Mapping[int, Cleaning], are_kept: bool = False, where: str = ""
) -> list[Diagnostic]:
    """Name each column's stray cells by line, and say what became of them."""
    messages = []
    for index, cleaning in cleanings.items():
        values = numbers_in(table, index)
        if not len(rows := np.flatnonzero(changed(values, cleaned := cleaning(values)))):
            continue
        is_code, first = np.isnan(cleaned[rows]), rows[0]
        actions = {
            "filled in with the training mean": is_code.any(),
            "replaced by the nearest ordinary value": not is_code.all(),
        }
        done = " or ".join(action for action, applies in actions.items() if applies)
        is_word = table.has_word(index)[first]
        value = table.texts(index, rows[:1])[0] if is_word else f"{values[first]:.10g}"
        strays = f"stray values such as {value}" if len(rows) > 1 else f"a stray {value}"
        messages.append(
            f"The column {table.names[index]!r}{where} has {strays} in "
            f"{list_lines(table.lines.array[rows].tolist())}: "
            f"{'kept, as you asked' if are_kept else done}."
        )
    if (more := len(messages) - MAX_COLUMNS_REPORTED) > 0:
        messages[-more:] = [f"Further columns{where} with stray values, treated alike: {more:,}."]
    return [Diagnostic("stray-values", message) for message in messages]


def _cleaning(numbers: Array, codes: set[float], classes: Indices) -> Cleaning | None:
    checkpoint()
    values = np.sort(numbers[~np.isnan(numbers) & ~np.isin(numbers, list(codes))])
    if not len(values):
        return None
    median = float(values[len(values) // 2])
    low, high = _ordinary_range(values) or values[[0, -1]].tolist()
    is_far = (numbers < low) | (numbers > high)
    codes |= set(numbers[is_far & is_nines(numbers)].tolist())
    is_far &= ~np.isin(numbers, list(codes))
    if _marks_a_class(classes[is_far], classes):
        low, high = min(low, numbers[is_far].min()), max(high, numbers[is_far].max())
        is_far[:] = False
    distances = np.sort(np.abs(values[(values >= low) & (values <= high)] - median))
    radius, usual = distances[-1], distances[int(0.75 * len(distances))]
    reach = _ratio(radius, usual) * radius if radius else MAX_FEATURE
    reach = np.nextafter(np.abs(numbers[is_far] - median), 0).min(initial=reach)
    return Cleaning(
        codes=tuple(sorted(codes)),
        low=float(low),
        median=median,
        high=float(high),
        reach=float(reach),
    )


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
    nearest, is_code = np.abs(far - median).min(), is_nines(far)
    few = max(MAX_SHARE * (len(far) + len(distances)), MAX_IN_SHORT_COLUMN)
    radius = distances[-1] or abs(median)
    # A value of 99, or one that is frequent, may as well be a price: it needs the usual gap.
    if is_code.all() and len(far) <= few and np.abs(far).min() >= MIN_SURE_CODE:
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
    return bool(nearest > _ratio(radius, usual) * radius)


def _ratio(radius: float, usual: float) -> float:
    """A skewed or sparse column has wide gaps by nature, so a stray must lie farther still."""
    is_long = radius > MIN_RATIO_IN_LONG_TAIL * usual
    return MIN_RATIO_IN_LONG_TAIL if is_long else max(MIN_RATIO, radius / usual)


def _marks_a_class(theirs: Indices, classes: Indices) -> bool:
    """Say whether the far values all lie in one class, and in at least half of its rows."""
    if len(theirs) < 2 or np.ptp(theirs) or theirs[0] < 0:
        return False
    return bool(2 * len(theirs) >= np.count_nonzero(classes == theirs[0]))

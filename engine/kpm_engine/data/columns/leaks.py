"""Find the columns that give the label away: ids, and the label under other names."""

import math
import re
from dataclasses import dataclass

import numpy as np

from kpm_engine.data.columns.cells import numbers_in
from kpm_engine.data.columns.levels import NO_LEVEL, SCREENING_ROWS, category_key, levels_of
from kpm_engine.data.columns.traits import is_text_column, is_whole, max_classes
from kpm_engine.data.formats.spelling import is_gap
from kpm_engine.data.formats.table import Table
from kpm_engine.runtime.arrays import Array, Indices

MAX_CHANCE = 0.01  # that some column of a table of noise is taken for a leak
MAX_RUNS_PER_CLASS = 2
MAX_SCREENED_PER_CLASS = 100
MAX_UNEVENNESS = 1.6  # Kolmogorov's statistic times √n, which uniform draws pass 99 times in 100
MIN_ID_ROWS = 10
MIN_DENSITY = 0.9  # of serial numbers, within their range
MIN_RUN_DEFICIT = 4.0  # in standard deviations
_NUMBERING = re.compile(
    r"(?i:(.*[\s_.-])?(id|no|nr|num|number|code|key|serial|ref|idx)\.?|.*#)"
    r"|(?i:record|case|pat(ient|no)|subject|participant|respondent|customer|accession|obs)"
    r"|.*[a-z](No|Nr|Num|Number|Code|Key|Id|ID)"
)


@dataclass(frozen=True)
class Leak:
    reason: str
    is_left_out: bool


class LeakFinder:
    """Compares a table's columns with its label, allowing for what chance does in a small table."""

    def __init__(self, table: Table, label: int) -> None:
        self._table, self._classes = table, levels_of(table, label).codes
        self._rows = np.flatnonzero(self._classes != NO_LEVEL)
        self._limit = math.log(MAX_CHANCE / len(table.columns))
        by_class = (np.flatnonzero(self._classes == c) for c in range(self._classes.max() + 1))
        spread = [rows[:: len(rows) // MAX_SCREENED_PER_CLASS + 1] for rows in by_class]
        self._screened = np.concatenate([self._rows[:0], *spread])

    def leak_in(self, index: int, is_text: bool) -> Leak | None:
        """Say how a feature gives the label away, if it does."""
        is_worded_text = is_text and is_text_column(self._table, index)
        values = self._categories(index) if is_text else numbers_in(self._table, index)
        if self._is_missing_by_class(values):
            return Leak("whether it is filled in gives the label away", True)
        count = self._deciding_values(values)
        if not is_text and self._is_id(index, decides=count > 0):
            return Leak("it looks like an id", True)
        if not count:
            return None
        if count == len(np.unique(self._classes[self._rows][~np.isnan(values[self._rows])])):
            return Leak("it is the label under other names", True)
        if is_worded_text:
            return Leak("it is a finer code of the label", True)
        return Leak("it alone predicts the label perfectly", False)

    def indicators_of_label(self, numeric: list[int]) -> list[int]:
        """Return the columns that each mark one class, if together they spell out the label."""
        codes, marked = self._classes[self._rows], {}
        for index in numeric:
            if len(np.unique(self._table.numbers(index)[self._screened])) != 2:
                continue
            values = self._table.numbers(index)[self._rows]
            is_on = values == values.max()
            if is_on.any() and np.array_equal(is_on, codes == codes[is_on.argmax()]):
                marked[index] = codes[is_on.argmax()]
        classes = codes.max() + 1
        is_spelt = len(set(marked.values())) >= max(classes - 1, 2)
        return list(marked) if is_spelt and len(codes) >= MIN_ID_ROWS else []

    def orders_classes(self, index: int) -> bool:
        """Return whether sorting by a column of ids groups the classes. Text keeps file order."""
        rows = self._rows[:: len(self._rows) // SCREENING_ROWS + 1]
        classes = self._classes[rows[np.argsort(self._table.numbers(index)[rows], kind="stable")]]
        if len(classes) < MIN_ID_ROWS:
            return False
        change = 1 - float(((np.bincount(classes) / len(classes)) ** 2).sum())
        expected = change * len(classes)
        deviation = change * math.sqrt(len(classes))
        return bool(np.count_nonzero(np.diff(classes)) < expected - MIN_RUN_DEFICIT * deviation)

    def _categories(self, index: int) -> Array:
        levels = levels_of(self._table, index, category_key)
        codes = [np.nan if is_gap(name) else code for code, name in enumerate(levels.names)]
        # Among two or three words, a dash or "none" is more likely a category than a gap.
        allows_gaps = np.count_nonzero(~np.isnan(codes)) > 1
        return np.array([*(codes if allows_gaps else range(len(codes))), np.nan])[levels.codes]

    def _is_missing_by_class(self, values: Array) -> bool:
        is_missing = np.isnan(values[self._screened])
        if not is_missing.any() or is_missing.all():
            return False
        return self._deciding_values(np.isnan(values).astype(float)) > 0

    def _deciding_values(self, values: Array) -> int:
        """Count the column's values if they predict the class beyond chance, or else return 0."""
        # A sample of each class rules out nearly every column, without sorting all its rows.
        if self._pattern(values, self._screened) is None:
            return 0
        count, chance = self._pattern(values, self._rows) or (0, 0.0)
        return count if chance < self._limit else 0

    def _pattern(self, values: Array, rows: Indices) -> tuple[int, float] | None:
        """Return the count of values, and the log-probability of such an order by chance.

        Return None unless each value has one class, and either the values or the runs of a class
        are few.
        """
        rows = rows[~np.isnan(values[rows])]
        rows = rows[np.argsort(values[rows])]
        ordered, classes = values[rows], self._classes[rows]
        is_new, changes = ordered[1:] != ordered[:-1], classes[1:] != classes[:-1]
        if (changes & ~is_new).any():
            return None
        count, runs = int(is_new.sum()) + 1, int(changes.sum()) + 1
        sizes = np.bincount(classes)
        sizes = sizes[sizes > 0]
        has_few_runs = runs <= MAX_RUNS_PER_CLASS * max(len(sizes), 1)
        if count > max_classes(self._table) and not has_few_runs:
            return None
        if len(sizes) < 2:
            return count, 0.0
        # Of all arrangements of the labels, these many have as few runs between the same values.
        alike = _log_arrangements([runs - 1, count - runs]) + math.log(len(sizes))
        alike += (runs - 1) * math.log(len(sizes) - 1)
        return count, alike - _log_arrangements(sizes.tolist())

    def _is_id(self, index: int, decides: bool) -> bool:
        """Return whether a column holds ids, judging by its heading, order and spacing."""
        if (spacing := Spacing.of(self._table, index)) is None:
            return False
        if spacing.is_named:
            return decides or spacing.is_numbering
        # Measurements that fill their range would repeat, and seldom order a file without a tie.
        is_unnamed = not self._table.columns[index].heading
        is_listed = spacing.is_sorted and (index == 0 or (spacing.is_even and is_unnamed))
        return spacing.is_unique and (spacing.is_serial or is_listed) and self.orders_classes(index)


@dataclass(frozen=True)
class Spacing:
    """How a column of many different whole numbers is spread."""

    is_named: bool  # as a numbering
    is_sorted: bool
    is_even: bool
    is_unique: bool
    is_serial: bool

    @classmethod
    def of(cls, table: Table, index: int) -> "Spacing | None":
        numbers, first = table.numbers(index), table.numbers(index)[:SCREENING_ROWS]
        is_named = bool(_NUMBERING.fullmatch(table.columns[index].heading))
        if not is_whole(first) or not (
            is_named or len(np.unique(first)) >= MIN_DENSITY * len(first)
        ):
            return None
        numbers = numbers[np.isfinite(numbers)]
        distinct, steps = np.unique(numbers), np.diff(numbers)
        if len(distinct) < max(MIN_ID_ROWS, max_classes(table) + 1) or not is_whole(distinct):
            return None
        places = (distinct - distinct[0]) / np.ptp(distinct)
        unevenness = np.abs(places - np.linspace(0, 1, len(places))).max() * math.sqrt(len(places))
        return cls(
            is_named=is_named,
            is_sorted=bool((steps >= 0).all() or (steps <= 0).all()),
            is_even=bool(unevenness < MAX_UNEVENNESS),
            is_unique=len(distinct) == len(numbers),
            is_serial=bool(np.mean(np.diff(distinct) == 1) >= MIN_DENSITY),
        )

    @property
    def is_numbering(self) -> bool:
        return self.is_named and (self.is_sorted or (self.is_even and self.is_unique))


def _log_arrangements(counts: list[int]) -> float:
    """Return the log of the multinomial coefficient of these counts."""
    return math.lgamma(sum(counts) + 1) - sum(math.lgamma(count + 1) for count in counts)

"""Find the numbers that stand for a missing value, such as −9, 999 or one labelled "Refused"."""

import re
from collections.abc import Iterable

import numpy as np

from kpm_engine.data.columns.cells import numbers_in
from kpm_engine.data.columns.dates import is_dates
from kpm_engine.data.columns.traits import FEW_NUMBERS, is_whole
from kpm_engine.data.formats.table import Table
from kpm_engine.runtime.arrays import Array, Indices, Mask
from kpm_engine.runtime.task import checkpoint

NINES = 10.0 ** np.arange(1, 16) - 1  # 9, 99, 999, …
MAX_NEGATIVE_CODES = 6
LAST_EPOCH = 1970.01  # programs count days from 1970 or earlier, and write day 0 for no date
ROUND_SETTINGS = (-50, -9)  # a number between these, such as −20, is more often a real level
MIN_STEPS, MIN_SPANS = 3.0, 2.0  # of the other values, between them and a code
NEAR_NINES = 0.75  # the share of 9, 99 or 999 from which 7, 88 or 997 go with it
_NO_ANSWER = re.compile(
    r"refus(ed|al)|declined|missing|unknown|n.?t (know|appl|ask|answer|avail|stated|sure|record)"
    r"|n.?t (choose|say|rem)|no (answer|opinion)|inapplic|^\W*(dk|n/?a|niu)\b",
    re.IGNORECASE,
)


def find_codes(table: Table, columns: Iterable[int]) -> dict[int, set[float]]:
    """Find each column's codes. A negative one that a column has is looked for in the others too.

    That does not go for −1, which is so often a value.
    """
    own = {index: _codes_in(table, index) for index in columns}
    shared = {code for codes in own.values() for code in codes if code < -1}
    for index, codes in own.items() if shared else ():
        values = numbers_in(table, index)
        if len(rest := values[~np.isnan(values) & ~np.isin(values, [*codes, *shared])]):
            lowest = rest.min() - MIN_SPANS * np.ptp(rest) if rest.min() < 0 else 0
            codes |= {code for code in shared if code < lowest}
    return own


def is_nines(values: Array) -> Mask:
    """Mark the values such as 99, −999 and 9999.9."""
    return np.isin(np.floor(np.abs(values)), NINES[1:])


def _codes_in(table: Table, index: int) -> set[float]:
    """Find the values that the file labels as no answer, or that lie apart from the rest."""
    checkpoint()
    values, labels = numbers_in(table, index), table.columns[index].spellings
    codes = {value for value, label in labels if _NO_ANSWER.search(label)}
    values = values[~np.isnan(values) & ~np.isin(values, list(codes))]
    distinct, counts = np.unique(values, return_counts=True)
    if len(distinct) < 3:
        return codes
    if is_dates(table.columns[index].words):  # an unknown date is often written as 1900-01-01
        is_apart = counts[0] > 1 and distinct[1] - distinct[0] > MIN_SPANS * np.ptp(distinct[1:])
        return {float(distinct[0])} if is_apart and distinct[0] < LAST_EPOCH else set()
    low = _low_codes(distinct, counts)
    return codes | {*low.tolist(), *_high_codes(distinct[len(low) :], counts[-1]).tolist()}


def _low_codes(distinct: Array, counts: Indices) -> Array:
    """Take the few negative values of a column that has no others, or else one far below all."""
    count = np.count_nonzero(distinct < 0)
    negatives, rest = distinct[:count], distinct[count:]
    is_usual = is_nines(negatives) | (negatives == -9)
    is_round = (ROUND_SETTINGS[0] < negatives) & (negatives < ROUND_SETTINGS[1])
    could_be = is_usual | ((counts[:count] > 1) & (negatives % 1 == 0) & ~is_round)
    if not count or not could_be[0] or (distinct[0], distinct[-1]) == (-1, 1):
        return distinct[:0]
    if count <= MAX_NEGATIVE_CODES and could_be.all() and len(rest) > 1:
        step = np.median(np.diff(rest))
        is_apart = np.diff(distinct[: count + 1]).max() > MIN_STEPS * step
        is_off_scale = len(rest) > FEW_NUMBERS and -distinct[0] < step  # as −9 among incomes
        if is_apart or is_off_scale or is_nines(distinct[0]):
            return negatives
    spans = 1 if is_nines(distinct[0]) else MIN_SPANS
    return distinct[: int(distinct[1] - distinct[0] > spans * np.ptp(distinct[1:]))]


def _high_codes(distinct: Array, count_of_top: int) -> Array:
    """Take a recurring 9, 99 or 999 well above a scale of whole numbers, with those near it."""
    if count_of_top < 2 or distinct[-1] not in NINES or not is_whole(distinct):
        return distinct[:0]
    scale, top = np.split(distinct, [np.searchsorted(distinct, NEAR_NINES * distinct[-1])])
    is_scale = len(scale) > 1 and np.median(np.diff(scale)) == 1
    return top if is_scale and top[0] - scale[-1] >= np.ptp(scale) else distinct[:0]

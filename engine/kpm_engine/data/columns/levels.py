"""Read a column as classes or categories."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from unicodedata import normalize

import numpy as np

from kpm_engine.data.formats.spelling import class_key, is_gap, plain_number
from kpm_engine.data.formats.table import Table
from kpm_engine.runtime.arrays import Indices

Key = tuple[float, str]
NO_LEVEL = -1
TRUTH_VALUES = {"false": 0.0, "true": 1.0}
_MIDNIGHT = re.compile(r"(?<=\d-\d\d)[ T]00:00:00(\.0+)?Z?\s*$")
SCREENING_ROWS = 2_000  # enough to show that a column of measurements has many values


@dataclass(frozen=True, eq=False)
class Levels:
    codes: Indices  # each row's index into `names`, or NO_LEVEL
    names: tuple[str, ...]  # numbers first, then words in alphabetical order; as first written
    merged: tuple[str, str] | None  # two spellings of one word


def levels_of(table: Table, index: int, key_of: Callable[[str], Key] = class_key) -> Levels:
    column, numbers = table.columns[index], table.numbers(index)
    is_number = np.isfinite(numbers)
    values, places = np.unique(numbers[is_number], return_inverse=True)
    spellings = dict(column.spellings)
    written = [spellings.get(value) or plain_number(value) for value in values.tolist()]
    names = {name: code for code, name in enumerate(dict.fromkeys(written))}  # codes share labels
    codes = np.full(table.height, NO_LEVEL)
    codes[is_number] = np.array([names[name] for name in written], int)[places]
    if column.codes is None:
        return Levels(codes, tuple(names), None)

    keys = [key_of(word) if _is_level(word, len(values)) else None for word in column.words]
    firsts = dict(zip(keys[::-1], column.words[::-1], strict=True))
    order = {key: len(names) + rank for rank, key in enumerate(sorted(filter(None, firsts)))}
    by_word = np.array([NO_LEVEL if key is None else order[key] for key in keys])
    has_word = column.codes.array >= 0
    codes[has_word] = by_word[column.codes.array[has_word]]
    merged = (
        (w, firsts[key])
        for w, key in zip(column.words, keys, strict=True)
        if key and normalize("NFC", w) != normalize("NFC", firsts[key])
    )
    return Levels(codes, (*names, *(firsts[key].strip() for key in order)), next(merged, None))


def category_key(word: str) -> Key:
    """Return a key like `class_key`, but keep the case of short codes such as AA, Aa and aa.

    Truth values and dates get one key in every file format.
    """
    number, folded = class_key(_MIDNIGHT.sub("", word))
    if folded in TRUTH_VALUES:
        return TRUTH_VALUES[folded], ""
    is_code = 0 < len(folded) <= 2 and folded not in ("no", "y", "n", "m", "f")
    return (number, word.strip()) if is_code else (number, folded)


def _is_level(word: str, numbers: int) -> bool:
    """Return whether a word is a level. Among numbers a dash is a gap; + and − can be classes."""
    return not (numbers > 1 and is_gap(word) and not word.strip().isalpha())


def count_levels(table: Table, index: int, most: int) -> int:
    """Count a column's distinct values. The count is exact only up to `most`."""
    seen = np.unique(table.numbers(index)[:SCREENING_ROWS], equal_nan=True)
    if len(seen) > most + 3 or len(table.columns[index].words) > 20 * most:
        return most + 1
    return len(levels_of(table, index).names)

"""Simple tests on a column, from which its role is guessed."""

import re

import numpy as np

from kpm_engine.runtime.arrays import Array
from kpm_engine.tables.collector import MAX_CLASSES
from kpm_engine.tables.table import Table

_REMARKS = re.compile(r"(remark|comment|notes|description)s?", re.IGNORECASE)
SPLIT_NAMES = {"train", "training", "test", "unlabelled"}
FEW_NUMBERS = 10  # a column with at most this many values may hold categories


def max_classes(table: Table) -> int:
    return min(MAX_CLASSES, max(table.height // 2, 3))


def is_text_column(table: Table, index: int) -> bool:
    if not table.columns[index].words:
        return False
    numbers = np.count_nonzero(~np.isnan(table.numbers(index)))
    return not numbers or bool(table.has_word(index, gaps_too=False).sum() > numbers)


def is_whole(numbers: Array) -> bool:
    return bool((np.isnan(numbers) | (numbers == np.round(numbers))).all())


def is_remark(table: Table, index: int) -> bool:
    return bool(_REMARKS.fullmatch(table.columns[index].heading)) and is_text_column(table, index)


def is_split_column(table: Table, index: int) -> bool:
    words = table.columns[index].words
    return 0 < len(words) < 9 and {word.strip().casefold() for word in words} <= SPLIT_NAMES

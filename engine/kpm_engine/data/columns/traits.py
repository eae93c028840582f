"""Simple tests on a column, from which its role is guessed."""

import re

import numpy as np

from kpm_engine.data.formats.limits import MAX_CLASSES
from kpm_engine.data.formats.spelling import name_key
from kpm_engine.data.formats.table import Table
from kpm_engine.runtime.arrays import Array

_REMARKS = re.compile(r"(remark|comment|notes|description)s?", re.IGNORECASE)
ROW_NAMES = ("", "id", "index", "rownames", "row.names", "unnamed: 0")
ID_NAME = re.compile(r"(?i:.*[\s_.-]id|id[\s_.-].*)|.*[a-z]I[dD]")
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


def is_id_column(table: Table, index: int, count: int) -> bool:
    """Say whether a column with `count` different values seems only to name the rows."""
    heading, numbers = table.columns[index].heading, table.numbers(index)
    if table.has_header and name_key(heading) in ROW_NAMES[1:]:
        return True
    if count <= max_classes(table) or not is_whole(numbers):
        return False
    is_first = index == 0 and len(table.columns) > 2
    return bool(ID_NAME.fullmatch(heading)) or is_first or is_text_column(table, index)


def is_remark(table: Table, index: int) -> bool:
    return bool(_REMARKS.fullmatch(table.columns[index].heading)) and is_text_column(table, index)


def is_split_column(table: Table, index: int) -> bool:
    words = table.columns[index].words
    return 0 < len(words) < 9 and {word.strip().casefold() for word in words} <= SPLIT_NAMES

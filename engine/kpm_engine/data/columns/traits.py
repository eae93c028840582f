"""Simple tests on a column, from which its role is guessed."""

import re

import numpy as np

from kpm_engine.data.columns.levels import count_levels
from kpm_engine.data.formats.limits import MAX_CLASSES
from kpm_engine.data.formats.spelling import as_limit, is_gap, name_key, words_of
from kpm_engine.data.formats.table import Table
from kpm_engine.runtime.arrays import Array

_REMARKS = re.compile(r"(remark|comment|notes|description)s?", re.IGNORECASE)
ROW_NAMES = ("", "id", "index", "rownames", "row.names", "unnamed: 0")
_SPLIT_NAME = re.compile(r"train(ing)?|test(ing)?|val(id(ation)?)?|dev|hold.?out|unlabelled")
# A column that is just called "test" may be a medical test, and the label.
_SPLIT_HEADING = re.compile(
    r"((is|in) ?)?(train(ing)?|holdout)( ?(set|flag|test))?|(is|in) ?(test|valid\w*)( ?set)?"
    r"|test ?set|split|(k|cv)? ?fold( id)?"
)
# Many words merely end in "id", as "paid", "acid", "lipid" and "humid" do.
_GLUED_ID = re.compile(
    r"(?!.*(aid|[ac]cid|[ai]pid|[auyn]mid|[olu]id|alid|bid|rid|ovid|\bkid)$)\w+id|seqn|[gu]?uid"
)
FEW_NUMBERS = 10  # a column with at most this many values may hold categories


def max_classes(table: Table) -> int:
    return min(MAX_CLASSES, max(table.height // 2, 3))


def is_text_column(table: Table, index: int) -> bool:
    """Say whether words outnumber the numbers. Beside numbers, a limit such as <0.5 is one."""
    column = table.columns[index]
    if column.codes is None:
        return False
    numbers = np.count_nonzero(~np.isnan(table.numbers(index)))
    if not numbers:
        return True
    is_word = np.array([*(not is_gap(w) and as_limit(w) is None for w in column.words), False])
    return bool(is_word[column.codes.array].sum() > numbers)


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
    return is_named_as_id(heading) or is_first or is_text_column(table, index)


def is_remark(table: Table, index: int) -> bool:
    return bool(_REMARKS.fullmatch(table.columns[index].heading)) and is_text_column(table, index)


def is_split_column(table: Table, index: int) -> bool:
    """Say whether a column marks training and test rows, by its words or by its heading."""
    column = table.columns[index]
    words, heading = column.words[:FEW_NUMBERS], " ".join(words_of(column.heading))
    if words and all(_SPLIT_NAME.fullmatch(word.strip().casefold()) for word in words):
        return True
    most = FEW_NUMBERS if "fold" in heading or heading == "split" else 2
    return bool(_SPLIT_HEADING.fullmatch(heading)) and count_levels(table, index, most) <= most


def is_named_as_id(heading: str) -> bool:
    """Say whether a heading is that of an id, such as patient_id, RecordNo or CASEID."""
    words = words_of(heading)
    if not words or name_key(heading) in ROW_NAMES:
        return name_key(heading) in ROW_NAMES[1:]
    is_numbering = (words[1:] and words[-1] in ("no", "nr")) or _GLUED_ID.fullmatch(words[-1])
    return bool(is_numbering) or "id" in (words[0], words[-1])

"""Guess what each column of a table is for. Every guess that could be wrong is reported."""

import re
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from kpm_engine.core.arrays import Array
from kpm_engine.core.messages import InputError, Notice, quoted_list
from kpm_engine.core.task import checkpoint
from kpm_engine.data.levels import GLANCE, count_levels
from kpm_engine.tables.collector import MOST_CLASSES
from kpm_engine.tables.layout import LABEL_NAMES
from kpm_engine.tables.spelling import decimal_marks, is_gap, name_key
from kpm_engine.tables.table import Role, Table

Chosen = tuple[tuple[int, Role], ...]  # the user's own roles, by the index of the column

LIKELY_LABELS = ("y", "labels", "classes", "outcome", "diagnosis", "species", "variety", "response")
ROW_NAMES = ("", "id", "index", "rownames", "row.names", "unnamed: 0")
_ID = re.compile(r"(?i:.*[\s_.-]id|id[\s_.-].*)|.*[a-z]I[dD]")
_COUNTER = re.compile(r"(no|nr|row|obs|case|record|number|idx|s\.?no)\.?", re.IGNORECASE)
_REMARKS = re.compile(r"(remark|comment|notes|description)s?", re.IGNORECASE)
PARTS = {"train", "training", "test", "unlabelled"}
FEWEST_COUNTED_ROWS = 10
FEW_NUMBERS = 10  # a column with no more, beside words, holds categories such as 2, 3, 4, "more"
LARGE_ID = 100_000
WEAK_TIE = 0.3  # as a rank correlation


class LabelError(InputError):
    """The label column is unknown or unsuitable."""


@dataclass(frozen=True)
class Roles:
    roles: tuple[Role, ...]
    reasons: dict[int, str]  # why a column was left out
    notices: tuple[Notice, ...]

    @property
    def label(self) -> int | None:
        return self.roles.index("label") if "label" in self.roles else None

    @property
    def features(self) -> list[int]:
        return [index for index, role in enumerate(self.roles) if role in ("number", "text")]


def most_classes(table: Table) -> int:
    return min(MOST_CLASSES, max(table.height // 2, 3))


@lru_cache(maxsize=2)
def assign_roles(table: Table, chosen: Chosen, needs_label: bool = True) -> Roles:
    given = dict(chosen)
    notices: list[Notice] = []
    if needs_label and "label" not in given.values():
        given[_guess_label(table, given, notices)] = "label"
    roles: list[Role] = []
    reasons = {}
    for index, column in enumerate(table.columns):
        checkpoint()
        if index not in given and (reason := _reason_to_ignore(table, index, notices)):
            reasons[index] = reason
        role = "ignored" if index in reasons or given.get(index) == "other" else given.get(index)
        declared = column.declared if column.declared in ("number", "text") else None
        roles.append(
            role if role and role != "feature" else declared or _kind(table, index, notices)
        )
    return Roles(tuple(roles), reasons, tuple(notices))


def _guess_label(table: Table, given: dict[int, Role], notices: list[Notice]) -> int:
    columns, most = table.columns, most_classes(table)
    free = [
        i
        for i, c in enumerate(columns)
        if given.get(i, "other") == "other" and c.declared != "ignored"
    ]
    named = [i for i in free if columns[i].declared == "label"]
    if named := named or [i for i in free if name_key(columns[i].heading) in LABEL_NAMES]:
        return named[-1]
    counts = {index: count_levels(table, index, most) for index in free}
    varied = [
        i for i in free if counts[i] > 1 and not (_marks_parts(table, i) or _is_remark(table, i))
    ]
    if not any(counts.values()) or len(columns) < 2:
        raise InputError("Only one column was found, and a table needs features and a label.")
    last = (varied or free)[-1]
    texts = [i for i in varied if counts[i] <= most and _is_worded(table, i)]
    fit = [
        i
        for i in varied
        if counts[i] <= most and (i in (last, *texts) or _is_whole(table.numbers(i)))
    ]
    likely = [i for i in fit if name_key(columns[i].heading) in LIKELY_LABELS]
    if any(name_key(column.heading) == "x" for column in columns) or last in texts:
        likely = [i for i in likely if i == last or i in texts]  # that y is a coordinate
    constant = [i for i in free if counts[i] == 1 and (_is_worded(table, i) or i == free[-1])]
    if constant and (
        not fit
        or (constant[-1] > last and _is_worded(table, constant[-1]) and counts[last] > FEW_NUMBERS)
    ):
        return constant[-1]  # a file of one class

    first_is_rival = varied[0] in texts and last not in texts
    if likely:
        guess = likely[-1]
    elif last in fit and not (first_is_rival and counts[last] > 2):
        guess = last
    elif len(fit) == 1 or (last not in fit and len(texts) == 1):
        guess = (texts or fit)[0]
    else:
        cause = f"Column {columns[last].name!r} has too many different values to be classes. "
        names = quoted_list([columns[index].name for index in fit or free])
        raise LabelError(
            f"{cause * (last not in fit)}Say which column is the label, with --label: "
            f"{'it could be' if fit else 'one of'} {names}."
        )
    has_rival = varied[0] in fit and (first_is_rival or counts[varied[0]] < counts[last])
    if guess != last or (has_rival and not likely):
        others = quoted_list([columns[index].name for index in fit if index != guess], 4)
        message = f"The column {columns[guess].name!r} is taken as the label"
        notices.append(Notice("label-guess", message + f", not {others}" * bool(others) + "."))
    return guess


def _reason_to_ignore(table: Table, index: int, notices: list[Notice]) -> str:
    column, numbers = table.columns[index], table.numbers(index)
    heading = column.heading

    def doubted(reason: str, code: str = "left-out") -> str:
        notices.append(Notice(code, f"The column {column.name!r} is left out: {reason}."))
        return reason

    if column.declared in ("ignored", "number"):
        return "the file says so" * (column.declared == "ignored")
    if all(map(is_gap, column.words)) and np.isnan(numbers).all() and len(column.words) < 2:
        return "it is empty"
    is_named_id = name_key(heading) in ROW_NAMES and (heading or table.has_header)
    if (is_named_id or _ID.fullmatch(heading)) and _is_whole(numbers):
        if is_named_id and (heading or column.number == 1 or column.words):
            return "row names"
        if count_levels(table, index, most_classes(table)) > most_classes(table):
            return "ids"
    if _is_remark(table, index):
        return doubted("it holds remarks")
    if _marks_parts(table, index):
        return doubted("it marks training and test rows")
    if _is_worded(table, index):
        most = most_classes(table)
        if count_levels(table, index, most) > most and not _is_undecided(table, index):
            return doubted(f"it is text with more than {most} different values")
    elif len(table.columns) > 2 and table.height >= FEWEST_COUNTED_ROWS:
        is_first = column.number == 1 and not heading
        # In a file sorted by class, a column of row numbers gives the label away.
        if numbers[1] - numbers[0] == 1 and _is_whole(numbers) and (np.diff(numbers) == 1).all():
            if (is_first and numbers[0] == 1) or heading == "#" or _COUNTER.fullmatch(heading):
                return doubted("it just counts the rows", "row-numbers")
            message = f"The feature {column.name!r} just counts the rows. Leave it out?"
            notices.append(Notice("row-numbers", message))
        elif is_first and _looks_like_codes(table, index):
            return doubted("its large whole numbers look like ids")
    return ""


def _kind(table: Table, index: int, notices: list[Notice]) -> Role:
    """A few words among many numbers are slips, which the encoding will point at."""
    column, numbers = table.columns[index], table.numbers(index)
    words = [word.strip() for word in column.words if not is_gap(word)]
    if _is_undecided(table, index):
        return "number"
    if np.isnan(numbers).all():
        return "text"
    if not words:
        return "number"
    worded = table.has_word(index, gaps_too=False)
    is_few = len(np.unique(numbers)) <= FEW_NUMBERS + 1 and worded.sum() > 2 * len(words)
    if not (is_few and _is_whole(numbers)) and not _is_worded(table, index):
        return "number"
    message = f"The column {column.name!r} mixes numbers with {words[0]!r}, and is read as text."
    notices.append(Notice("mixed-column", message))
    return "text"


def _is_worded(table: Table, index: int) -> bool:
    if not table.columns[index].words:
        return False
    numbers = np.count_nonzero(~np.isnan(table.numbers(index)))
    return not numbers or bool(table.has_word(index, gaps_too=False).sum() > numbers)


def _is_undecided(table: Table, index: int) -> bool:
    """Whether its words are numbers such as 1,234, which have two readings."""
    words = [word for word in table.columns[index].words[:20] if not is_gap(word)]
    return bool(words) and all(decimal_marks(word) == ".," for word in words)


def _is_remark(table: Table, index: int) -> bool:
    return bool(_REMARKS.fullmatch(table.columns[index].heading)) and _is_worded(table, index)


def _marks_parts(table: Table, index: int) -> bool:
    words = table.columns[index].words
    return 0 < len(words) < 9 and {word.strip().casefold() for word in words} <= PARTS


def _is_whole(numbers: Array) -> bool:
    return bool((np.isnan(numbers) | (numbers == np.round(numbers))).all())


def _looks_like_codes(table: Table, index: int) -> bool:
    """Large, nearly all different, and unrelated to every other column, as no measurement is."""
    numbers = table.numbers(index)[:GLANCE]
    if not (np.isfinite(numbers).all() and _is_whole(numbers) and np.median(numbers) >= LARGE_ID):
        return False
    if len(np.unique(numbers)) < 0.8 * len(numbers):
        return False
    ranks = np.argsort(np.argsort(numbers)).astype(float)
    limit = max(WEAK_TIE, 3 / np.sqrt(len(ranks)))
    for other in np.nan_to_num(table.cells.array[index + 1 : index + 200, :GLANCE]):
        _, places, counts = np.unique(other, return_inverse=True, return_counts=True)
        others = (np.cumsum(counts) - counts / 2)[places]
        if len(counts) > 3 and abs(np.corrcoef(ranks, others)[0, 1]) > limit:
            return False
    return True

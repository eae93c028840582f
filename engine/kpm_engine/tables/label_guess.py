"""Guess which column is the label, and warn if another column could."""

from kpm_engine.runtime.messages import Diagnostic, InputError, quoted_list
from kpm_engine.tables.layout import LABEL_NAMES
from kpm_engine.tables.levels import count_levels
from kpm_engine.tables.spelling import name_key
from kpm_engine.tables.table import Table
from kpm_engine.tables.targets import Task, holds_amounts
from kpm_engine.tables.traits import (
    FEW_NUMBERS,
    is_remark,
    is_split_column,
    is_text_column,
    is_whole,
    max_classes,
)

LIKELY_NAMES = ("y", "labels", "classes", "outcome", "diagnosis", "species", "variety", "response")
TARGET_NAMES = ("y", "response", "outcome", "output", "price")  # y may be a mere coordinate


class LabelError(InputError):
    """The label column is unknown or unsuitable."""


def guess_label(table: Table, free: list[int], task: Task | None) -> tuple[int, list[Diagnostic]]:
    """Choose the label among the `free` columns, and return it with any warning.

    With no task given, it may hold classes or amounts.
    """
    columns, most = table.columns, max_classes(table)
    keys = {index: name_key(columns[index].heading) for index in free}
    if declared := [index for index in free if columns[index].declared == "label"]:
        return declared[-1], []
    if named := [index for index in free if keys[index] in LABEL_NAMES]:
        last = free[-1]
        has_alternative = named[-1] not in (free[0], last) and count_levels(table, last, 2) == 2
        return named[-1], [_guess_warning(table, named[-1], [last])] * has_alternative
    counts = {index: count_levels(table, index, most) for index in free}
    if not any(counts.values()) or len(columns) < 2:
        raise InputError("Only one column was found, and a table needs features and a label.")
    varied = [
        i for i in free if counts[i] > 1 and not (is_split_column(table, i) or is_remark(table, i))
    ]
    last, few = (varied or free)[-1], [index for index in varied if counts[index] <= most]
    texts = [index for index in few if is_text_column(table, index)]
    candidates = [
        index for index in few if index in (last, *texts) or is_whole(table.numbers(index))
    ]

    if task == "regression":
        # A constant last column is a constant target, which is refused by that name.
        is_constant = counts[free[-1]] == 1 and not is_text_column(table, free[-1])
        return _guess_target(table, varied + free[-1:] * is_constant or free)

    # A file of one class.
    for index in reversed([index for index in free if counts[index] == 1]):
        is_word = is_text_column(table, index) and not is_remark(table, index)
        if (is_word or index == free[-1]) and not candidates:
            return index, []
        if is_word and index > last and counts[last] > FEW_NUMBERS:
            return index, []

    likely = [index for index in candidates if keys[index] in LIKELY_NAMES]
    if "x" in keys.values() or last in texts:  # that y may be a coordinate
        likely = [index for index in likely if index == last or index in texts]
    likely = [index for index in likely if task or not holds_amounts(table, index)]
    if task is None and not likely and _ends_in_a_target(table, varied, candidates, counts):
        others = [index for index in candidates if index != last]
        return last, [_guess_warning(table, last, others)] * (keys[last] not in TARGET_NAMES)
    if likely:
        guess = likely[-1]
    elif last in candidates and (last in texts or varied[0] not in texts or counts[last] == 2):
        guess = last
    elif len(candidates) == 1 or (last not in candidates and len(texts) == 1):
        guess = (texts or candidates)[0]
    else:
        cause = f"Column {columns[last].name!r} has too many different values to be classes. "
        names = quoted_list([columns[index].name for index in candidates or free])
        raise LabelError(
            f"{cause * (last not in candidates)}Say which column is the label, with --label: "
            f"{'it could be' if candidates else 'one of'} {names}."
        )

    def is_alternative(index: int) -> bool:
        is_first = index == varied[0] and counts[index] < counts[last]
        return index in texts or is_first or (last in texts and counts[index] == 2)

    others = [index for index in candidates if index != guess]
    is_sure = guess == last and (bool(likely) or not any(map(is_alternative, others)))
    return guess, [] if is_sure else [_guess_warning(table, guess, others)]


def _ends_in_a_target(
    table: Table, varied: list[int], candidates: list[int], counts: dict[int, int]
) -> bool:
    """Say whether the last column holds amounts, and no early column looks more like classes."""
    if not varied or not holds_amounts(table, varied[-1]):
        return False
    if name_key(table.columns[varied[-1]].heading) in TARGET_NAMES[1:]:
        return True
    first, second = (varied + varied)[:2]

    def is_like_classes(index: int, most: int) -> bool:
        return index in candidates and (is_text_column(table, index) or counts[index] <= most)

    return not (is_like_classes(first, FEW_NUMBERS) or is_like_classes(second, 2))


def _guess_target(table: Table, varied: list[int]) -> tuple[int, list[Diagnostic]]:
    numeric = [index for index in varied if not is_text_column(table, index)]
    named = [index for index in numeric if name_key(table.columns[index].heading) in TARGET_NAMES]
    guess = (named or numeric or varied)[-1]
    return guess, [] if named or guess == varied[-1] else [_guess_warning(table, guess, [])]


def _guess_warning(table: Table, guess: int, others: list[int]) -> Diagnostic:
    names = quoted_list([table.columns[index].name for index in others], 4)
    message = f"The column {table.columns[guess].name!r} is taken as the label"
    return Diagnostic("label-guess", message + f", not {names}" * bool(others) + ".")

"""Read a table's label column for training, and warn of what looks wrong in it."""

from collections.abc import Iterable, Iterator

import numpy as np

from kpm_engine.data.columns.cells import MAX_FEATURE, diagnose_limits
from kpm_engine.data.columns.codes import find_codes
from kpm_engine.data.columns.label_guess import LabelError
from kpm_engine.data.columns.levels import NO_LEVEL, Key, Levels, count_levels, levels_of
from kpm_engine.data.columns.roles import Roles
from kpm_engine.data.columns.targets import classes_in, clean_target, require_usable
from kpm_engine.data.columns.traits import is_text_column, max_classes
from kpm_engine.data.formats.collector import list_lines
from kpm_engine.data.formats.spelling import as_number, class_key
from kpm_engine.data.formats.table import Table
from kpm_engine.runtime.arrays import Array
from kpm_engine.runtime.messages import Diagnostic, InputError, quoted_list, require_number

MAX_SHARE_CODED = 0.15  # of the rows; a commoner 9 is a class, as among digits


def read_labels(
    table: Table, roles: Roles, cut: float | None, keeps_strays: bool, named: Iterable[str]
) -> tuple[Levels, Array | None, list[Diagnostic]]:
    """Read the label as classes or as amounts. For amounts, the classes mark the labelled rows.

    A class that the user has `named` is never taken for a code.
    """
    label = roles.label
    if label is None or roles.task == "no label":
        return Levels(np.zeros(table.height, np.intp), (), None), np.zeros(table.height), []
    if cut is not None:
        require_number("The cut", cut, -MAX_FEATURE, MAX_FEATURE)
        return _either_side(table, label, cut), None, []
    if roles.task == "classification":
        classes = _classes(table, label)
        remarks: list[Diagnostic] = []
        if not keeps_strays:
            classes, remarks = _without_codes(table, label, classes, {*map(class_key, named)})
        return classes, None, [*remarks, *_class_diagnostics(table, classes)]
    amounts, remarks = clean_target(table, label, keeps_strays)
    remarks += diagnose_limits(table.columns[label])
    return Levels(np.where(np.isnan(amounts), NO_LEVEL, 0), (), None), amounts, remarks


def _either_side(table: Table, index: int, cut: float) -> Levels:
    classes, numbers = classes_in(table, index, cut), table.numbers(index)
    if not np.nanmin(numbers) <= cut < np.nanmax(numbers):
        raise InputError(
            f"A cut at {cut:g} leaves one class: {table.names[index]!r} runs from "
            f"{np.nanmin(numbers):g} to {np.nanmax(numbers):g}."
        )
    return classes


def _classes(table: Table, index: int) -> Levels:
    require_usable(table, index)
    name, most = table.names[index], max_classes(table)
    count = count_levels(table, index, most)
    if 0 < count <= most:
        return levels_of(table, index)
    cause, advice = "is empty", "Name the label"
    if count:
        cause = f"has more than {most} different values, too many to be classes"
    if count and not is_text_column(table, index):
        advice = "Use regression, cut it in two, or name another"
    others = quoted_list([other for other in table.names if other != name])
    raise LabelError(f"Column {name!r} {cause}. {advice} column: one of {others}.")


def _without_codes(
    table: Table, index: int, classes: Levels, spared: set[Key]
) -> tuple[Levels, list[Diagnostic]]:
    """Take the label from the few rows whose class is a code for no answer, such as −9."""
    is_code = np.isin(table.numbers(index), [*find_codes(table, [index])[index]])
    is_code &= np.array([class_key(name) not in spared for name in classes.names])[classes.codes]
    kept = np.unique(classes.codes[~is_code & (classes.codes != NO_LEVEL)])
    if not 0 < is_code.mean() <= MAX_SHARE_CODED or len(kept) < 2:
        return classes, []
    message = (
        f"The label {table.names[index]!r} has the code "
        f"{classes.names[classes.codes[is_code][0]]!r} in "
        f"{list_lines(table.lines.array[is_code].tolist())}: taken as missing."
    )
    codes = np.where(np.isin(classes.codes, kept), kept.searchsorted(classes.codes), NO_LEVEL)
    names = tuple(classes.names[code] for code in kept)
    return Levels(codes, names, classes.merged), [Diagnostic("stray-values", message)]


def _class_diagnostics(table: Table, classes: Levels) -> Iterator[Diagnostic]:
    if classes.merged is not None:
        yield Diagnostic(
            "merged-classes", "{!r} and {!r} are read as one class.".format(*classes.merged)
        )
    # A class of one row among several others is more often a typing error than a class.
    lone = np.flatnonzero(np.bincount(classes.codes + 1)[1:] == 1)
    if len(classes.names) > 2 and len(lone):
        line, name = table.lines.array[np.argmax(classes.codes == lone[0])], classes.names[lone[0]]
        is_count = all(as_number(one) is not None for one in classes.names)
        other = ", or is the label a number to predict (--task regression)" if is_count else ""
        message = f"Only line {line} has the class {name!r}. Is it a slip{other}?"
        yield Diagnostic("lone-class", message)

"""Guess what each column of a table is for. Every guess that could be wrong is reported."""

import re
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from kpm_engine.data.columns.cells import awkward_cells, diagnose_limits, diagnose_slips
from kpm_engine.data.columns.dates import is_dates
from kpm_engine.data.columns.label_guess import guess_label
from kpm_engine.data.columns.leaks import Leak, LeakFinder, Spacing
from kpm_engine.data.columns.levels import SCREENING_ROWS, count_levels
from kpm_engine.data.columns.structure import find_group
from kpm_engine.data.columns.targets import TaskName, holds_amounts, other_targets
from kpm_engine.data.columns.traits import (
    FEW_NUMBERS,
    ROW_NAMES,
    is_named_as_id,
    is_remark,
    is_split_column,
    is_text_column,
    is_whole,
    max_classes,
)
from kpm_engine.data.formats.layout import LABEL_NAMES
from kpm_engine.data.formats.spelling import decimal_marks, is_gap, name_key
from kpm_engine.data.formats.table import Role, Table
from kpm_engine.runtime.messages import Diagnostic
from kpm_engine.runtime.task import checkpoint

Chosen = tuple[tuple[int, Role], ...]  # the user's own roles, by the index of the column

_COUNTER = re.compile(r"(no|nr|row|obs|case|record|number|idx|s\.?no)\.?", re.IGNORECASE)
MIN_COUNTED_ROWS = 10
MAX_DIAGNOSTICS = 20  # beyond this, leaking columns that are kept are not reported
# A text with more values than there can be classes is a feature if they recur this much.
MIN_ROWS_PER_CATEGORY, MAX_CATEGORIES = 4, 500
LARGE_ID = 100_000
MAX_ID_CORRELATION = 0.3  # of ranks, between an id and any other column


@dataclass(frozen=True)
class Roles:
    roles: tuple[Role, ...]
    reasons: dict[int, str]  # why a column was left out
    diagnostics: tuple[Diagnostic, ...]
    ids: tuple[int, ...]  # the columns that name the rows
    task: TaskName
    group: int | None = None  # the column that names the rows' subjects, whether or not it is used
    with_slips: frozenset[int] = frozenset()  # numeric columns whose few words count as missing

    @property
    def label(self) -> int | None:
        return self.roles.index("label") if "label" in self.roles else None

    @property
    def features(self) -> list[int]:
        return [index for index, role in enumerate(self.roles) if role in ("number", "text")]

    def without(self, features: tuple[int, ...]) -> "Roles":
        """Leave out those of the columns that are features, and change no other guess."""
        unwanted = set(features).intersection(self.features)
        uses = tuple("ignored" if k in unwanted else role for k, role in enumerate(self.roles))
        return replace(self, roles=uses)


@lru_cache(maxsize=2)
def assign_roles(table: Table, chosen: Chosen, task: TaskName | None = None) -> Roles:
    """Give each column a role. With no task, the label's own values decide it."""
    given, needs_label = dict(chosen), task != "no label"
    diagnostics: list[Diagnostic] = []
    if needs_label and "label" not in given.values():
        unused = (i for i, column in enumerate(table.columns) if column.declared != "ignored")
        label, diagnostics = guess_label(
            table, [i for i in unused if given.get(i, "other") == "other"], task
        )
        given[label] = "label"
    if task is None:
        label = next(index for index, role in given.items() if role == "label")
        task = "regression" if holds_amounts(table, label) else "classification"
    finder = _leak_finder(table, given) if task == "classification" else None
    roles: list[Role] = []
    reasons, group = _ties(table, given, diagnostics) if needs_label else ({}, None)
    ids: list[int] = []
    for index, column in enumerate(table.columns):
        checkpoint()
        if index in reasons:
            pass
        elif index not in given and not needs_label and name_key(column.heading) in LABEL_NAMES:
            reasons[index] = "it is named as a label"
        elif index not in given:
            if reason := _reason_to_ignore(table, index, diagnostics, finder, ids):
                reasons[index] = reason
        elif given[index] in ("ignored", "other"):
            _reason_to_ignore(table, index, [], None, ids)  # it may still name the rows
        role = "ignored" if index in reasons or given.get(index) == "other" else given.get(index)
        declared = column.declared if column.declared in ("number", "text") else None
        roles.append(
            role if role and role != "feature" else declared or _kind(table, index, diagnostics)
        )
    guessed = Roles(tuple(roles), reasons, tuple(diagnostics), tuple(ids), task, group)
    guessed = _without_awkward_cells(table, guessed, given)
    return guessed if finder is None else _without_leaks(table, guessed, finder, given)


def _ties(
    table: Table, given: dict[int, Role], diagnostics: list[Diagnostic]
) -> tuple[dict[int, str], int | None]:
    """Leave out the label's fellow targets and the column of groups, and find the latter."""
    label, reasons = next(index for index, role in given.items() if role == "label"), {}
    for index in set(other_targets(table, label)) - set(given):
        reasons[index] = f"it is named as another target, beside {table.names[label]!r}"
        diagnostics.append(_left_out(table.names[index], reasons[index], "label-leak"))
    unused = (k for k in range(len(table.columns)) if given.get(k, "other") in ("other", "ignored"))
    group = next((index for index, role in given.items() if role == "group"), None)
    if group is None:
        group = find_group(table, label, (index for index in unused if index not in reasons))
    if group is not None:
        reasons[group] = "it names groups of rows"
    return reasons, group


def _without_awkward_cells(table: Table, roles: Roles, given: dict[int, Role]) -> Roles:
    """Deal with each numeric feature that holds other things too, unless the user has."""
    reasons, slips, diagnostics = {}, set(), list(roles.diagnostics)
    for index in roles.features:
        checkpoint()
        if roles.roles[index] != "number" or given.get(index) == "number":
            continue
        diagnostics += diagnose_limits(table.columns[index])
        if (found := awkward_cells(table, index)) is None:
            continue
        if found.are_slips or (index in given and not found.is_fault):
            slips.add(index)
            diagnostics.append(diagnose_slips(table, index, found.rows))
        elif index not in given:
            reasons[index] = found.reason
            diagnostics.append(_left_out(table.names[index], found.reason, "left-out"))
    # A doubt that concerns most columns is about the whole file, which is then refused.
    if 2 * len(reasons) > len(roles.features):
        reasons, diagnostics = {}, list(roles.diagnostics)
    left_out = dict(sorted((roles.reasons | reasons).items()))
    changed = replace(roles.without(tuple(reasons)), reasons=left_out, with_slips=frozenset(slips))
    return replace(changed, diagnostics=tuple(diagnostics))


def _leak_finder(table: Table, given: dict[int, Role]) -> LeakFinder | None:
    """Make a `LeakFinder`, or return None for an unsuitable label, which is reported elsewhere."""
    label, most = next(i for i, role in given.items() if role == "label"), max_classes(table)
    return LeakFinder(table, label) if 1 < count_levels(table, label, most) <= most else None


def _without_leaks(table: Table, roles: Roles, finder: LeakFinder, given: dict[int, Role]) -> Roles:
    """Leave out what gives the label away, unless the user chose it or no feature would remain."""
    leaks = {}
    for index in roles.features:
        checkpoint()
        if leak := finder.leak_in(index, roles.roles[index] == "text"):
            leaks[index] = leak
    numeric = [index for index in roles.features if roles.roles[index] == "number"]
    for index in finder.indicators_of_label(numeric):
        leaks.setdefault(index, Leak("it is one of the label's indicator columns", True))
    unwanted = {i: leak.reason for i, leak in leaks.items() if leak.is_left_out and i not in given}
    if len(unwanted) == len(roles.features):
        unwanted = {}
    diagnostics = list(roles.diagnostics)
    for index, leak in leaks.items():
        name = table.columns[index].name
        if index in unwanted:
            diagnostics.append(_left_out(name, leak.reason, "label-leak"))
        elif len(diagnostics) < MAX_DIAGNOSTICS:
            message = (
                f"The column {name!r} is kept, but {leak.reason}. "
                "Leave it out if it would not be known for a new row."
            )
            diagnostics.append(Diagnostic("label-leak", message))
    uses = tuple("ignored" if i in unwanted else role for i, role in enumerate(roles.roles))
    reasons = dict(sorted((roles.reasons | unwanted).items()))
    return replace(roles, roles=uses, reasons=reasons, diagnostics=tuple(diagnostics))


def _left_out(name: str, reason: str, code: str) -> Diagnostic:
    return Diagnostic(code, f"The column {name!r} is left out: {reason}.")


def _reason_to_ignore(
    table: Table,
    index: int,
    diagnostics: list[Diagnostic],
    finder: LeakFinder | None,
    ids: list[int],
) -> str:
    """Say why the column is no feature, if it is none. Add it to `ids` if it names the rows."""
    column, numbers = table.columns[index], table.numbers(index)
    heading = column.heading

    def warn(reason: str, code: str = "left-out") -> str:
        diagnostics.append(_left_out(column.name, reason, code))
        return reason

    def as_id(reason: str, code: str = "") -> str:
        ids.append(index)
        if finder is not None and finder.orders_classes(index):
            warn(f"{reason}, and its order gives the label away", "label-leak")
        elif code:
            warn(reason, code)
        return reason

    if column.declared in ("ignored", "number"):
        return "the file says so" if column.declared == "ignored" else ""
    if all(map(is_gap, column.words)) and np.isnan(numbers).all() and len(column.words) < 2:
        return warn(column.fault) if column.fault else "it is empty"
    # A label that was kept apart has a heading, even where the features have none.
    is_named_id = name_key(heading) in ROW_NAMES and (
        heading or any(one.heading and one.declared != "label" for one in table.columns)
    )
    if (is_named_id or is_named_as_id(heading)) and is_whole(numbers):
        if is_named_id and (heading or column.number == 1 or column.words):
            return as_id("it holds row names")
        if count_levels(table, index, max_classes(table)) > max_classes(table):
            return as_id("it holds ids")
    if is_remark(table, index):
        return warn("it holds remarks")
    if is_split_column(table, index):
        return warn("it marks training and test rows")
    if is_dates(column.words):
        return ""
    if is_text_column(table, index):
        filled = np.count_nonzero(table.has_word(index) | ~np.isnan(numbers))
        most = max(max_classes(table), min(int(filled) // MIN_ROWS_PER_CATEGORY, MAX_CATEGORIES))
        if count_levels(table, index, most) > most and not _has_ambiguous_numbers(table, index):
            reason = f"it is text with more than {most} different values"
            is_id = len(column.words) == table.height
            return as_id(reason, "left-out") if is_id else warn(reason)
    elif len(table.columns) > 2 and table.height >= MIN_COUNTED_ROWS:
        is_first = column.number == 1 and not heading
        # In a file sorted by class, a column of row numbers gives the label away.
        if numbers[1] - numbers[0] == 1 and is_whole(numbers) and (np.diff(numbers) == 1).all():
            is_named = heading == "#" or _COUNTER.fullmatch(heading)
            # Without classes, as in a regression on time, a counter may be the input.
            if finder is not None or is_named or (is_first and numbers[0] == 1):
                return as_id("it just counts the rows", "row-numbers")
            message = f"The feature {column.name!r} just counts the rows, and is kept."
            diagnostics.append(Diagnostic("row-numbers", message))
        elif is_first and _looks_like_ids(table, index):
            return as_id("its large whole numbers look like ids", "left-out")
        elif finder is None and (spacing := Spacing.of(table, index)) and spacing.is_numbering:
            return as_id("it looks like an id", "left-out")
    return ""


def _kind(table: Table, index: int, diagnostics: list[Diagnostic]) -> Role:
    """Decide whether a column holds numbers or text.

    A few words among many different numbers are typing errors or codes; see `awkward_cells`.
    Among few different numbers they are categories, as in 2, 3, 4, more.
    """
    column, numbers = table.columns[index], table.numbers(index)
    words = [word.strip() for word in column.words if not is_gap(word)]
    if _has_ambiguous_numbers(table, index) or is_dates(column.words):
        return "number"
    if np.isnan(numbers).all():
        return "text"
    if not words:
        return "number"
    worded = table.has_word(index, gaps_too=False)
    is_few = len(np.unique(numbers)) <= FEW_NUMBERS + 1 and worded.sum() > 2 * len(words)
    if not (is_few and is_whole(numbers)) and not is_text_column(table, index):
        return "number"
    message = f"The column {column.name!r} mixes numbers with {words[0]!r}, and is read as text."
    diagnostics.append(Diagnostic("mixed-column", message))
    return "text"


def _has_ambiguous_numbers(table: Table, index: int) -> bool:
    """Return whether the column's words are numbers such as 1,234, which have two readings."""
    words = [word for word in table.columns[index].words[:20] if not is_gap(word)]
    return bool(words) and all(decimal_marks(word) == ".," for word in words)


def _looks_like_ids(table: Table, index: int) -> bool:
    """Return whether the numbers are large, nearly all different, and unrelated to other columns.

    Ids are like that, and measurements are not.
    """
    numbers = table.numbers(index)[:SCREENING_ROWS]
    if not (np.isfinite(numbers).all() and is_whole(numbers) and np.median(numbers) >= LARGE_ID):
        return False
    if len(np.unique(numbers)) < 0.8 * len(numbers):
        return False
    ranks = np.argsort(np.argsort(numbers)).astype(float)
    limit = max(MAX_ID_CORRELATION, 3 / np.sqrt(len(ranks)))
    for other in np.nan_to_num(table.cells.array[index + 1 : index + 200, :SCREENING_ROWS]):
        _, places, counts = np.unique(other, return_inverse=True, return_counts=True)
        others = (np.cumsum(counts) - counts / 2)[places]
        if len(counts) > 3 and abs(np.corrcoef(ranks, others)[0, 1]) > limit:
            return False
    return True

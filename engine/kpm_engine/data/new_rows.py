"""Prepare the rows of another table as the training rows were: for testing and for predicting."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from kpm_engine.data.columns.cells import diagnose_slips, require_numbers, unreadable
from kpm_engine.data.columns.dates import diagnose_dates
from kpm_engine.data.columns.encoding import Encoding, Feature
from kpm_engine.data.columns.levels import NO_LEVEL, Levels
from kpm_engine.data.columns.strays import changed, diagnose_strays
from kpm_engine.data.columns.targets import classes_in, clean_target
from kpm_engine.data.dataset import count_rows
from kpm_engine.data.far_rows import Coverage, columns_at_fault
from kpm_engine.data.formats.spelling import class_key
from kpm_engine.data.formats.table import Table
from kpm_engine.data.task import UNUSED, Classes, Task
from kpm_engine.runtime.arrays import Array, Indices, Mask
from kpm_engine.runtime.messages import Diagnostic, quoted_list
from kpm_engine.runtime.task import checkpoint


@dataclass(frozen=True, eq=False)
class NewRows:
    x: Array  # in the user's units
    columns: list[int | None]  # each feature's place in the table
    label: int | None  # likewise
    is_filled: Mask  # [row, feature]: the training mean stands in for the cell
    strays: list[str | None]  # in each row, a column whose value was drawn in
    diagnostics: list[Diagnostic]

    @property
    def is_empty(self) -> Mask:
        """Mark the rows that have no feature at all."""
        return np.asarray(self.is_filled.all(axis=1))

    @property
    def has_gaps(self) -> Mask:
        return np.asarray(self.is_filled.any(axis=1))

    def far(self, coverage: Coverage, known: Array, encoding: Encoding) -> list[str | None]:
        """Name the column most at fault in each row that is far from all the `known` rows."""
        found = zip(columns_at_fault(coverage, known, encoding, self.x), self.strays, strict=True)
        return [stray or name for name, stray in found]


def prepare(encoding: Encoding, table: Table, where: str = "") -> NewRows:
    """Find the features in the table and encode its rows. `where` names it in the warnings."""
    columns, label, diagnostics = encoding.match(table)
    is_filled = np.full((table.height, len(columns)), not table.is_sparse)
    strays, cleanings = np.full(table.height, None), {}
    for place, (feature, index) in enumerate(zip(encoding.features, columns, strict=True)):
        checkpoint()
        if index is None:
            continue
        feature = encoding.as_read(feature, table, index)
        if feature.levels is not None:
            places, own = feature.categories(table, index)
            is_filled[:, place] = places == NO_LEVEL
            diagnostics += _unseen_categories(feature, places, own)
            continue
        numbers = feature.numbers(table, index)
        slips = unreadable(table, index, numbers)
        require_numbers(table, index, slips, words_are_gaps=True)
        if len(slips):
            diagnostics.append(diagnose_slips(table, index, slips, where))
        if feature.dates:
            diagnostics += diagnose_dates(table.columns[index], feature.dates)
        cleaned = feature.cleaning(numbers) if feature.cleaning else numbers
        is_filled[:, place] = np.isnan(cleaned)
        if feature.cleaning and (is_changed := changed(numbers, cleaned)).any():
            strays[is_changed & ~np.isnan(cleaned)] = feature.name
            cleanings[index] = feature.cleaning
    diagnostics += diagnose_strays(table, cleanings, where=where)
    x = encoding.apply(table, columns, np.arange(table.height))
    return NewRows(x, columns, label, is_filled, strays.tolist(), diagnostics)


def diagnose_gaps(has_gaps: Mask, are_dropped: bool, where: str = "") -> list[Diagnostic]:
    action = "rows dropped" if are_dropped else "filled in with training means"
    message = f"Values are missing in {count_rows(has_gaps.sum())}{where}: {action}."
    return [Diagnostic("missing-values", message)] if has_gaps.any() else []


def _unseen_categories(feature: Feature, places: Indices, own: Levels) -> list[Diagnostic]:
    unseen = own.codes[(places == NO_LEVEL) & (own.codes != NO_LEVEL)]
    if not len(unseen):
        return []
    message = (
        f"In {len(unseen):,} of the {len(places):,} rows, {feature.name!r} has a category such as "
        f"{own.names[unseen.min()][:40]!r}, which counts as missing. "
        f"Training saw {quoted_list(feature.levels or (), 4)}."
    )
    return [Diagnostic("unknown-categories", message)]


def known_labels(
    table: Table, index: int, task: Task, cut: float | None
) -> tuple[Array, list[Diagnostic]]:
    """Read another table's labels as those of a task: NaN if missing, `UNUSED` if not learnt."""
    if not isinstance(task, Classes):
        return clean_target(table, index, keep=False)[0], []
    members = task.members or tuple((name,) for name in task.names)
    known = {class_key(name): code for code, names in enumerate(members) for name in names}
    written = classes_in(table, index, cut)
    levels, diagnostics = without_final_dots(written, [name for names in members for name in names])
    codes = [*(known.get(class_key(name), UNUSED) for name in levels.names), np.nan]
    return np.array(codes)[levels.codes], diagnostics


def without_final_dots(classes: Levels, known: Sequence[str]) -> tuple[Levels, list[Diagnostic]]:
    """Match a class such as "yes." to the known "yes", as some public test files need."""
    keys = set(map(class_key, known))
    dotted = [n for n in classes.names if class_key(n) not in keys and class_key(n[:-1]) in keys]
    if not (dotted := [name for name in dotted if name.endswith(".")]):
        return classes, []
    names = tuple(name[:-1] if name in dotted else name for name in classes.names)
    message = f"Labels that end in a dot, such as {dotted[0]!r}, are read without it."
    return replace(classes, names=names), [Diagnostic("merged-classes", message)]

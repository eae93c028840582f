"""A user's table as a source of points. It holds the table itself, so a scene can carry it."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import numpy as np

from kpm_engine.data.columns.cells import numbers_in, require_numbers, unreadable
from kpm_engine.data.columns.dates import diagnose_dates
from kpm_engine.data.columns.encoding import Encoding, Feature, learn_feature
from kpm_engine.data.columns.label_guess import LabelError
from kpm_engine.data.columns.labels import read_labels
from kpm_engine.data.columns.levels import NO_LEVEL, Levels, category_key, levels_of
from kpm_engine.data.columns.roles import Chosen, Roles, assign_roles
from kpm_engine.data.columns.strays import Cleaning, diagnose_strays, learn_cleanings
from kpm_engine.data.columns.structure import find_time, scheme_of
from kpm_engine.data.columns.targets import (
    TaskName,
)
from kpm_engine.data.copies import find_copies
from kpm_engine.data.dataset import Dataset, Origin, count_rows
from kpm_engine.data.formats.model_table import ModelTableError, is_model_header
from kpm_engine.data.formats.table import Column, Table
from kpm_engine.data.new_rows import diagnose_gaps
from kpm_engine.data.schemes import ByGroup, Fold, Scheme
from kpm_engine.data.sources.separate_test import with_test_file
from kpm_engine.data.sources.tabular import Tabular
from kpm_engine.data.task import Amounts, Classes, NoLabel, Task
from kpm_engine.runtime.arrays import Array, Indices, Labels, Mask
from kpm_engine.runtime.files import naming
from kpm_engine.runtime.messages import Diagnostic, InputError, quoted_list
from kpm_engine.runtime.task import checkpoint


@dataclass(frozen=True, eq=False)
class InterpretedTable:
    """A table with its columns' roles, before any row is dropped or column recoded."""

    roles: Roles
    label: int | None
    classes: Levels  # without classes, it has no names and only marks the rows that are labelled
    amounts: Array | None  # the targets of a regression
    missing: dict[int, int]  # by feature
    is_incomplete: Mask
    cleanings: dict[int, Cleaning]  # by numeric feature, unless the user keeps the strays
    group: int | None  # the column by which rows are held out together
    time: int | None  # or else the one by which they are held out in order
    diagnostics: tuple[Diagnostic, ...]


class DataFile(Tabular, frozen=True, kw_only=True):
    """A table and the user's choices about it. `name` is its path, which is never read again."""

    table: Table
    roles: Chosen = ()
    left_out: tuple[int, ...] = ()  # features that are set aside, and keep their roles for later
    task: TaskName | None = None  # None lets the label's values decide
    cut: float | None = None  # makes two classes of a numeric label: up to this, and above it
    missing: Literal["impute", "drop"] = "impute"
    strays: Literal["replace", "keep"] = "replace"
    time: int | None = None  # the column of dates; None finds one that the rows are sorted by
    by_groups: bool = True  # False holds rows out singly, even if a column names their groups
    by_time: bool = True  # likewise for dates
    test_name: str = ""
    test_table: Table | None = None

    def __post_init__(self) -> None:
        named = (*dict(self.roles), *self.left_out, self.time or 0)
        if not all(0 <= index < len(self.table.columns) for index in named):
            raise ValueError("a role is given to a column that is not there")

    @property
    def title(self) -> str:
        return Path(self.name).name

    @property
    def test_title(self) -> str:
        return Path(self.test_name).name

    def meaning(self) -> InterpretedTable:
        table, keeps_strays = self.table, self.strays == "keep"
        named = [name for side in self.classes for name in side]
        with naming(self.name):
            if self.cut is not None and self.task == "regression":
                raise InputError("A cut makes two classes, so it does not apply to regression.")
            try:
                task = self.task if self.cut is None else "regression"
                roles = assign_roles(table, self.roles, task).without(self.left_out)
                if roles.task == "regression" and self.task is None and self.cut is None:
                    self._refuse_models()
                classes, amounts, remarks = read_labels(table, roles, self.cut, keeps_strays, named)
            except LabelError:
                self._refuse_models()
                raise
            numeric = self._checked_numeric(roles)
        cleanings = learn_cleanings(table, numeric, classes.codes)
        diagnostics = (
            *table.diagnostics,
            *roles.diagnostics,
            *remarks,
            *diagnose_strays(table, cleanings, keeps_strays),
            *(one for index in numeric for one in diagnose_dates(table.columns[index])),
        )
        cleanings = {} if keeps_strays else cleanings
        missing, is_incomplete = _gaps(table, roles, cleanings)
        group, time = self._ties(roles)
        return InterpretedTable(
            roles=roles,
            label=roles.label,
            classes=classes,
            amounts=amounts,
            missing=missing,
            is_incomplete=is_incomplete,
            cleanings=cleanings,
            group=group,
            time=time,
            diagnostics=diagnostics,
        )

    def _checked_numeric(self, roles: Roles) -> list[int]:
        """List the numeric features. Refuse a table with no feature, or with an unusable one."""
        table = self.table
        if not roles.features:
            beside = "" if roles.label is None else " beside the label"
            names = quoted_list([table.names[index] for index in roles.reasons])
            left_out = f" Left out: {names}." if names else ""
            raise InputError(f"There is no column of features{beside}.{left_out}")
        numeric = [index for index in roles.features if roles.roles[index] == "number"]
        lenient = {*roles.with_slips, *(k for k, role in self.roles if role == "number")}
        for index in numeric:
            slips = unreadable(table, index, numbers_in(table, index))
            require_numbers(table, index, slips[:0] if index in lenient else slips, False)
        return numeric

    def _ties(self, roles: Roles) -> tuple[int | None, int | None]:
        """Choose the column of groups, or else that of dates. Named dates beat guessed groups."""
        is_wanted = self.time is None or not self.by_time or "group" in dict(self.roles).values()
        if roles.group is not None and self.by_groups and is_wanted:
            return roles.group, None
        if not self.by_time or roles.label is None:
            return None, None
        return None, self.date_column(roles)

    def date_column(self, roles: Roles) -> int | None:
        others = (k for k in range(len(self.table.columns)) if k != roles.label)
        return find_time(self.table, others) if self.time is None else self.time

    def require_label(self) -> None:
        if self.task == "no label":
            raise InputError(f"{self.title} is opened with no label, so there is nothing to fit.")

    def _refuse_models(self) -> None:
        if not self.roles and is_model_header(self.table.names):
            raise ModelTableError("This is a table of models, for the command slope.") from None

    def load(self, fold: Fold | None = None) -> Dataset:
        """Encode the table, or only one fold of its training rows."""
        table, meaning = self.table, self.meaning()
        codes, columns = meaning.classes.codes, meaning.roles.features
        drops_gaps = self.missing == "drop"
        diagnostics = [*meaning.diagnostics, *diagnose_gaps(meaning.is_incomplete, drops_gaps)]
        is_kept = ~(meaning.is_incomplete & drops_gaps)
        rows, unlabelled = (np.flatnonzero(is_kept & m) for m in (codes >= 0, codes == NO_LEVEL))
        if len(unlabelled):
            message = f"No label in {count_rows(len(unlabelled))}: kept as unlabelled."
            diagnostics.append(Diagnostic("unlabelled-rows", message))
        labels, task = self._labels_of(meaning, rows)

        with naming(self.name):
            scheme = given = scheme_of(table, meaning.group, meaning.time, rows)
            if self.test_share and self.test_table is None and scheme is None:
                points = _encoding(table, meaning, rows).apply(table, columns, rows)
                scheme = Scheme.of(find_copies(points))
            parts = self._divide(labels, task, scheme if self.test_table is None else None, fold)
            training, test = rows[parts.training], rows[parts.test]
            encoding = _encoding(table, meaning, training)
            by_part = {"train": training, "unlabelled": unlabelled, "test": test}
            x, x_unlabelled, x_test = (encoding.apply(table, columns, r) for r in by_part.values())
        id_column = next(iter(meaning.roles.ids), meaning.roles.group)
        data = replace(
            Dataset.of(x, parts.labels[parts.training], parts.task, encoding.titles),
            x_test=x_test,
            labels_test=parts.labels[parts.test],
            x_unlabelled=x_unlabelled,
            all_classes=task.names,
            encoding=encoding,
            label_column=None if meaning.label is None else table.names[meaning.label],
            left_out=tuple(table.names[index] for index in meaning.roles.reasons),
            origins=(
                Origin(table, tuple(columns), meaning.label, by_part, id_column, meaning.group),
            ),
            rows=(training, test),
            given_scheme=given and given.of_rows(parts.training),
            test_groups=given.of_rows(parts.test).groups if isinstance(given, ByGroup) else None,
            diagnostics=tuple(diagnostics),
        )
        if self.test_table is not None:
            with naming(self.test_name):
                data = with_test_file(
                    data, self.test_table, task, self.classes, self.cut, drops_gaps
                )
        return self._finished(data, self.title, scheme)

    def _labels_of(self, meaning: InterpretedTable, rows: Indices) -> tuple[Labels, Task]:
        if meaning.amounts is not None:
            return meaning.amounts[rows], NoLabel() if meaning.label is None else Amounts()
        present, labels = np.unique(meaning.classes.codes[rows], return_inverse=True)
        if len(present) < 2 <= len(meaning.classes.names):
            raise InputError(
                f"{self.title}: dropping incomplete rows leaves {count_rows(len(rows))}, "
                "and fewer than two classes. Impute the missing values instead."
            )
        return labels, Classes(tuple(meaning.classes.names[code] for code in present))


def _encoding(table: Table, meaning: InterpretedTable, rows: Indices) -> Encoding:
    features = []
    for index in meaning.roles.features:
        checkpoint()
        is_text = meaning.roles.roles[index] == "text"
        features.append(learn_feature(table, index, is_text, meaning.cleanings.get(index), rows))
    label = Column(heading="", number=0) if meaning.label is None else table.columns[meaning.label]
    return Encoding(
        features=tuple(features),
        label=Feature(heading=label.heading, number=label.number, unit=label.unit),
        width=table.columns[-1].number,
    )


def _gaps(
    table: Table, roles: Roles, cleanings: dict[int, Cleaning]
) -> tuple[dict[int, int], Mask]:
    """Count each feature's missing values, and mark the rows that have any."""
    missing, is_incomplete = {}, np.zeros(table.height, dtype=bool)
    for index in roles.features:
        checkpoint()
        if roles.roles[index] == "text":
            gaps = levels_of(table, index, category_key).codes == NO_LEVEL
        else:
            gaps = np.isnan(cleanings.get(index, np.asarray)(numbers_in(table, index)))
        missing[index] = int(gaps.sum())
        is_incomplete |= gaps
    return missing, is_incomplete

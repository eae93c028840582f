"""A user's table as a source of points. It holds the table itself, so a scene can carry it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import numpy as np

from kpm_engine.data.columns.cells import MAX_FEATURE, numbers_in, require_numbers, unreadable
from kpm_engine.data.columns.dates import diagnose_dates
from kpm_engine.data.columns.encoding import Encoding, Feature, learn_feature
from kpm_engine.data.columns.label_guess import LabelError
from kpm_engine.data.columns.levels import NO_LEVEL, Levels, category_key, count_levels, levels_of
from kpm_engine.data.columns.roles import Chosen, Roles, assign_roles
from kpm_engine.data.columns.strays import Cleaning, diagnose_strays, learn_cleanings
from kpm_engine.data.columns.structure import find_time, scheme_of
from kpm_engine.data.columns.targets import (
    TaskName,
    classes_in,
    clean_target,
    require_usable,
)
from kpm_engine.data.columns.traits import is_text_column, max_classes
from kpm_engine.data.copies import count_copied, find_copies
from kpm_engine.data.dataset import Dataset, Origin, count_rows
from kpm_engine.data.far_rows import coverage_of, far_diagnostic, sample_of_rows
from kpm_engine.data.formats.model_table import ModelTableError, is_model_header
from kpm_engine.data.formats.spelling import as_number
from kpm_engine.data.formats.table import Column, Table
from kpm_engine.data.new_rows import known_labels, prepare
from kpm_engine.data.schemes import ByGroup, Fold, Scheme
from kpm_engine.data.sources.tabular import Tabular
from kpm_engine.data.task import UNUSED, Amounts, Classes, NoLabel, Task
from kpm_engine.runtime.arrays import Array, Indices, Labels, Mask
from kpm_engine.runtime.files import naming
from kpm_engine.runtime.messages import Diagnostic, InputError, quoted_list, require_number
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
    time: int | None = (
        None  # the column that dates the rows; None finds one that they are sorted by
    )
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
        table = self.table
        with naming(self.name):
            try:
                task = self.task if self.cut is None else "regression"
                roles = assign_roles(table, self.roles, task).without(self.left_out)
                if roles.task == "regression" and self.task is None and self.cut is None:
                    self._refuse_models()
                classes, amounts, remarks = self._labels(roles)
            except LabelError:
                self._refuse_models()
                raise
            if not roles.features:
                left_out = quoted_list([table.names[index] for index in roles.reasons])
                raise InputError(
                    f"There is no column of features{' beside the label' * (task != 'no label')}."
                    + f" Left out: {left_out}." * bool(left_out)
                )
            numeric = [index for index in roles.features if roles.roles[index] == "number"]
            lenient = {*roles.with_slips, *(k for k, role in self.roles if role == "number")}
            for index in numeric:
                slips = unreadable(table, index, numbers_in(table, index))
                require_numbers(table, index, slips[: 0 if index in lenient else None], False)
        cleanings = learn_cleanings(table, numeric, classes.codes)
        diagnostics = (
            *table.diagnostics,
            *roles.diagnostics,
            *remarks,
            *diagnose_strays(table, cleanings, self.strays == "keep"),
            *(one for index in numeric for one in diagnose_dates(table.columns[index])),
        )
        cleanings = {} if self.strays == "keep" else cleanings
        missing, is_incomplete = _gaps(table, roles, cleanings)
        labels, holes = (roles.label, classes, amounts), (missing, is_incomplete, cleanings)
        return InterpretedTable(roles, *labels, *holes, *self._ties(roles), diagnostics)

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

    def _labels(self, roles: Roles) -> tuple[Levels, Array | None, list[Diagnostic]]:
        """Read the label column as classes or as amounts, with any warnings about it."""
        table, label = self.table, roles.label
        if label is None or roles.task == "no label":
            return Levels(np.zeros(table.height, np.intp), (), None), np.zeros(table.height), []
        if self.cut is not None:
            require_number("The cut", self.cut, -MAX_FEATURE, MAX_FEATURE)
            if self.task == "regression":
                raise InputError("A cut makes two classes, so it does not apply to regression.")
            return _either_side(table, label, self.cut), None, []
        if roles.task == "classification":
            classes = _classes(table, label)
            return classes, None, [*_class_diagnostics(table, classes)]
        amounts, remarks = clean_target(table, label, self.strays == "keep")
        return Levels(np.where(np.isnan(amounts), NO_LEVEL, 0), (), None), amounts, remarks

    def load(self, fold: Fold | None = None) -> Dataset:
        """Encode the table, or only one fold of its training rows."""
        table, meaning = self.table, self.meaning()
        codes, columns = meaning.classes.codes, meaning.roles.features
        diagnostics = [*meaning.diagnostics, *self._gap_diagnostics(meaning.is_incomplete, "")]
        is_kept = ~meaning.is_incomplete | (self.missing == "impute")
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
                data = self._with_test_file(data, task, self.test_table)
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

    def _with_test_file(self, data: Dataset, task: Task, test: Table) -> Dataset:
        """Add the test file's rows. `task` has all the classes, before any were chosen."""
        where, encoding, origin = " of the test file", data.encoding, data.origins[0]
        new = prepare(encoding, test, where)
        if new.label is None:
            raise InputError(f"A test file needs the label, {encoding.label.name!r}.")
        labels, diagnostics = known_labels(test, new.label, task, self.cut)
        if strangers := np.flatnonzero(labels == UNUSED).tolist() if task.names else []:
            stranger = test.texts(new.label, np.array(strangers))[0]
            raise InputError(
                f"The training rows have no class {stranger!r}. "
                f"Theirs are {quoted_list(task.names)}."
            )
        gaps = new.has_gaps
        diagnostics += [*test.diagnostics, *new.diagnostics, *self._gap_diagnostics(gaps, where)]
        if unlabelled := np.count_nonzero(np.isnan(labels)):
            message = f"No label in {count_rows(unlabelled)}{where}: not used."
            diagnostics.append(Diagnostic("unlabelled-rows", message))
        rows = np.flatnonzero(
            ~np.isnan(labels) & ~(gaps if self.missing == "drop" else new.is_empty)
        )
        labels = task.chosen(self.classes, labels[rows].astype(data.labels.dtype))[1]
        if self.classes:
            rows, labels = rows[labels != UNUSED], labels[labels != UNUSED]
        ids, groups = (
            _same_column(test, self.table, k) for k in (origin.id_column, origin.group_column)
        )
        diagnostics += _overlap_diagnostics(data.x, new.x[rows])
        diagnostics += _shared_groups(origin, test, groups, rows)
        if len(data.x) and len(rows):
            known = sample_of_rows(data)
            far = new.far(coverage_of(data, known), known, encoding)
            if any(far := [far[row] for row in rows]):
                diagnostics.append(far_diagnostic(test.lines.array[rows], far, where))
        return replace(
            data,
            x_test=new.x[rows],
            labels_test=labels,
            origins=(
                origin,
                Origin(test, tuple(new.columns), new.label, {"test": rows}, ids, groups),
            ),
            rows=(data.row_numbers[0], rows),
            test_groups=None,
            diagnostics=(*data.diagnostics, *diagnostics),
        )

    def _gap_diagnostics(self, is_incomplete: Mask, where: str) -> list[Diagnostic]:
        count = np.count_nonzero(is_incomplete)
        action = "filled in with training means" if self.missing == "impute" else "rows dropped"
        message = f"Values are missing in {count_rows(count)}{where}: {action}."
        return [Diagnostic("missing-values", message)] if count else []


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


def _shared_groups(
    training: Origin, test: Table, index: int | None, rows: Indices
) -> Iterator[Diagnostic]:
    if training.group_column is None or index is None:
        return
    seen = set(training.table.texts(training.group_column, training.parts["train"])) - {""}
    if count := sum(name in seen for name in test.texts(index, rows)):
        yield Diagnostic(
            "repeated-rows",
            f"In {count_rows(count)} of the test file, the {test.names[index]!r} is one that the "
            "training rows have too, so the test error may be too low for new groups.",
        )


def _same_column(test: Table, training: Table, index: int | None) -> int | None:
    """Find the test table's column that has the name of one of the training table's."""
    name = None if index is None else training.names[index]
    return test.names.index(name) if name in test.names else None


def _overlap_diagnostics(x: Array, x_test: Array) -> Iterator[Diagnostic]:
    if count := count_copied(x, x_test):
        yield Diagnostic(
            "repeated-rows",
            f"The test file repeats training rows in {count:,} of its {count_rows(len(x_test))}, "
            "so the test error may be too low.",
        )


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
    if not 0 < count <= most:
        cause = (
            f"has more than {most} different values, too many to be classes"
            if count
            else "is empty"
        )
        is_numeric = count and not is_text_column(table, index)
        advice = (
            "Use regression, cut it in two, or name another" if is_numeric else "Name the label"
        )
        others = quoted_list([other for other in table.names if other != name])
        raise LabelError(f"Column {name!r} {cause}. {advice} column: one of {others}.")
    return levels_of(table, index)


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
        other = ", or is the label a number to predict (--task regression)" * is_count
        message = f"Only line {line} has the class {name!r}. Is it a slip{other}?"
        yield Diagnostic("lone-class", message)

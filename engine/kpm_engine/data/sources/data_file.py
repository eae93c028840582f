"""A user's table as a source of points. It holds the table itself, so a scene can carry it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import numpy as np

from kpm_engine.data.columns.encoding import (
    MAX_FEATURE,
    Encoding,
    Feature,
    learn_feature,
    missing_in,
)
from kpm_engine.data.columns.label_guess import LabelError
from kpm_engine.data.columns.levels import NO_LEVEL, Levels, count_levels, levels_of
from kpm_engine.data.columns.roles import Chosen, Roles, assign_roles
from kpm_engine.data.columns.strays import (
    Strays,
    find_strays,
    find_test_strays,
    stray_diagnostics,
    without_stray_targets,
    without_strays,
)
from kpm_engine.data.columns.targets import (
    TaskName,
    amounts_in,
    classes_in,
    require_usable,
    without_final_dots,
)
from kpm_engine.data.columns.traits import is_text_column, max_classes
from kpm_engine.data.copies import count_copied
from kpm_engine.data.dataset import Dataset, Origin, count_rows
from kpm_engine.data.far_rows import columns_at_fault, coverage_of, far_diagnostic
from kpm_engine.data.formats.model_table import ModelTableError, is_model_header
from kpm_engine.data.formats.spelling import as_number, class_key
from kpm_engine.data.formats.table import Column, Table
from kpm_engine.data.sources.tabular import Tabular
from kpm_engine.runtime.arrays import Array, Indices, Mask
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
    forced_numeric: frozenset[int]  # the columns whose words count as missing
    strays: tuple[Strays, ...]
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
    test_name: str = ""
    test_table: Table | None = None

    def __post_init__(self) -> None:
        if not all(0 <= k < len(self.table.columns) for k in (*dict(self.roles), *self.left_out)):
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
            forced_numeric = frozenset(index for index, role in self.roles if role == "number")
            forced_numeric |= roles.with_slips
            missing, is_incomplete = {}, np.zeros(table.height, dtype=bool)
            for index in roles.features:
                checkpoint()
                gaps = missing_in(
                    table, index, roles.roles[index] == "text", index in forced_numeric
                )
                missing[index] = int(gaps.sum())
                is_incomplete |= gaps
        numeric = (index for index in roles.features if roles.roles[index] == "number")
        strays = find_strays(table, numeric, classes.codes)
        diagnostics = (
            *table.diagnostics,
            *roles.diagnostics,
            *remarks,
            *stray_diagnostics(table, strays, self.strays == "keep"),
        )
        labels, holes = (roles.label, classes, amounts), (missing, is_incomplete, forced_numeric)
        return InterpretedTable(roles, *labels, *holes, strays, diagnostics)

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
        amounts, remarks = without_stray_targets(table, label, self.strays == "keep")
        return Levels(np.where(np.isnan(amounts), NO_LEVEL, 0), (), None), amounts, remarks

    def load(self, held: Mask | None = None) -> Dataset:
        """Encode the table. `held` marks training rows that become the test rows of a fold."""
        meaning = self.meaning()
        table = self._with_strays_handled(self.table, meaning.strays)
        codes, diagnostics = meaning.classes.codes, [*meaning.diagnostics]
        is_kept = ~meaning.is_incomplete | (self.missing == "impute")
        diagnostics += self._gap_diagnostics(meaning.is_incomplete, "")
        rows, unlabelled = (np.flatnonzero(is_kept & m) for m in (codes >= 0, codes == NO_LEVEL))
        if len(unlabelled):
            message = f"No label in {count_rows(len(unlabelled))}: kept as unlabelled."
            diagnostics.append(Diagnostic("unlabelled-rows", message))
        present, labels = np.unique(codes[rows], return_inverse=True)
        if len(present) < 2 <= len(meaning.classes.names):
            raise InputError(
                f"{self.title}: dropping incomplete rows leaves {count_rows(len(rows))}, "
                "and fewer than two classes. Impute the missing values instead."
            )
        # Rows are chosen by their numbers first, as the encoding learns from the training rows.
        names = tuple(name for code, name in enumerate(meaning.classes.names) if code in present)
        targets = labels if meaning.amounts is None else meaning.amounts[rows]
        numbered = Dataset.of(rows[:, None].astype(float), targets, names)
        if self.test_table is None:
            numbered = self._split(numbered, lambda: self._points(meaning, rows))
        else:
            numbered = self._with_test_rows(numbered, meaning, self.test_table, diagnostics)
        numbered = numbered.with_classes(self.classes)
        numbered = numbered if held is None else numbered.with_test_rows(held)
        training, test = (part[:, 0].astype(np.intp) for part in (numbered.x, numbered.x_test))

        with naming(self.name):
            encoding, columns = _encoding(table, meaning, training), meaning.roles.features
            x, x_unlabelled = (encoding.apply(table, columns, r) for r in (training, unlabelled))
        parts = {"train": training, "unlabelled": unlabelled}
        id_column = next(iter(meaning.roles.ids), None)
        origins = [Origin(self.table, tuple(columns), meaning.label, parts, id_column)]
        if self.test_table is None:
            x_test, parts["test"] = encoding.apply(table, columns, test), test
        else:
            with naming(self.test_name):
                places, label, _ = encoding.match(self.test_table)
                assert label is not None
                ids = _same_column(self.test_table, table, id_column)
                origins.append(Origin(self.test_table, tuple(places), label, {"test": test}, ids))
                x_test = self._test_points(encoding, table, origins, diagnostics)
        data = replace(
            Dataset.of(x, numbered.labels, numbered.class_names, encoding.titles),
            x_test=x_test,
            labels_test=numbered.labels_test,
            x_unlabelled=x_unlabelled,
            all_classes=names,
            members=numbered.members,
            encoding=encoding,
            label_column=None if meaning.label is None else table.names[meaning.label],
            left_out=tuple(table.names[index] for index in meaning.roles.reasons),
            origins=tuple(origins),
            rows=(training, test),
            diagnostics=(*diagnostics, *numbered.diagnostics),
        )
        data = self._scaled(data, self.title)
        if self.test_table is None:
            return data
        diagnostics = [*data.diagnostics, *_overlap_diagnostics(x, x_test)]
        if (
            len(x)
            and len(test)
            and any(far := columns_at_fault(coverage_of(data), encoding, x_test))
        ):
            lines = self.test_table.lines.array[test]
            diagnostics.append(far_diagnostic(lines, far, " of the test file"))
        return replace(data, diagnostics=tuple(diagnostics))

    def _with_strays_handled(self, table: Table, strays: tuple[Strays, ...]) -> Table:
        return table if self.strays == "keep" else without_strays(table, strays)

    def _points(self, meaning: InterpretedTable, rows: Indices) -> Array:
        """Encode all those rows, so that copies among them can be found before the split."""
        with naming(self.name):
            encoding = _encoding(self.table, meaning, rows)
            return encoding.apply(self.table, meaning.roles.features, rows)

    def _test_points(
        self,
        encoding: Encoding,
        training: Table,
        origins: list[Origin],
        diagnostics: list[Diagnostic],
    ) -> Array:
        """Encode the test file's rows, whose cells are judged against the training table's."""
        first, test = origins
        places = zip(encoding.features, test.columns, first.columns, strict=True)
        pairs = [
            (index, same)
            for feature, index, same in places
            if feature.levels is None and index is not None and same is not None
        ]
        strays = find_test_strays(test.table, training, pairs)
        diagnostics += stray_diagnostics(
            test.table, strays, self.strays == "keep", " of the test file"
        )
        return encoding.apply(
            self._with_strays_handled(test.table, strays), test.columns, test.parts["test"]
        )

    def _with_test_rows(
        self,
        numbered: Dataset,
        meaning: InterpretedTable,
        test: Table,
        diagnostics: list[Diagnostic],
    ) -> Dataset:
        encoding = _encoding(self.table, meaning, numbered.x[:, 0].astype(np.intp))
        with naming(self.test_name):
            columns, label, match_diagnostics = encoding.match(test)
            if label is None:
                raise InputError(f"A test file needs the label, {encoding.label.name!r}.")
            gaps, amounts = encoding.gaps(test, columns), None
            if meaning.amounts is None:
                written = classes_in(test, label, self.cut)
                classes, dots = without_final_dots(written, numbered.class_names)
                diagnostics += dots
            else:
                amounts = amounts_in(test, label)
                classes = Levels(np.where(np.isnan(amounts), NO_LEVEL, 0), (), None)
            known = {class_key(name): code for code, name in enumerate(numbered.class_names)}
            if unknown := [name for name in classes.names if class_key(name) not in known]:
                raise InputError(
                    f"The training rows have no class {unknown[0]!r}. "
                    f"Theirs are {quoted_list(numbered.class_names)}."
                )
        diagnostics += [
            *test.diagnostics,
            *match_diagnostics,
            *self._gap_diagnostics(gaps, " of the test file"),
            *encoding.unseen_categories(test, columns),
        ]
        if unlabelled := np.count_nonzero(classes.codes == NO_LEVEL):
            message = f"No label in {count_rows(unlabelled)} of the test file: not used."
            diagnostics.append(Diagnostic("unlabelled-rows", message))
        rows = np.flatnonzero((classes.codes >= 0) & (~gaps | (self.missing == "impute")))
        codes = np.array([known[class_key(name)] for name in classes.names], dtype=np.intp)
        labels = codes[classes.codes[rows]] if amounts is None else amounts[rows]
        return replace(numbered, x_test=rows[:, None].astype(float), labels_test=labels)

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
        features.append(learn_feature(table, index, is_text, index in meaning.forced_numeric, rows))
    label = Column(heading="", number=0) if meaning.label is None else table.columns[meaning.label]
    return Encoding(
        features=tuple(features),
        label=Feature(heading=label.heading, number=label.number, unit=label.unit),
        width=table.columns[-1].number,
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

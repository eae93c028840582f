"""Add the rows of a separate test file to a table's points, and warn if they are no fair test."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from kpm_engine.data.columns.structure import groups_in
from kpm_engine.data.copies import count_copied
from kpm_engine.data.dataset import Dataset, Origin, count_rows
from kpm_engine.data.far_rows import coverage_of, far_diagnostic, sample_of_rows
from kpm_engine.data.formats.table import Table
from kpm_engine.data.new_rows import diagnose_gaps, known_labels, prepare
from kpm_engine.data.task import UNUSED, Groups, Task
from kpm_engine.runtime.arrays import Indices
from kpm_engine.runtime.messages import Diagnostic, InputError, quoted_list

WHERE = " of the test file"


def with_test_file(
    data: Dataset, test: Table, task: Task, chosen: Groups, cut: float | None, drops_gaps: bool
) -> Dataset:
    """`task` has all the table's classes, before any were `chosen`."""
    encoding, origin = data.encoding, data.origins[0]
    new = prepare(encoding, test, WHERE)
    if new.label is None:
        raise InputError(f"A test file needs the label, {encoding.label.name!r}.")
    labels, diagnostics = known_labels(test, new.label, task, cut)
    if task.names and (labels == UNUSED).any():
        stranger = test.texts(new.label, np.flatnonzero(labels == UNUSED))[0]
        raise InputError(
            f"The training rows have no class {stranger!r}. Theirs are {quoted_list(task.names)}."
        )
    diagnostics += [*test.diagnostics, *new.diagnostics]
    diagnostics += diagnose_gaps(new.has_gaps, drops_gaps, WHERE)
    if unlabelled := np.count_nonzero(np.isnan(labels)):
        message = f"No label in {count_rows(unlabelled)}{WHERE}: not used."
        diagnostics.append(Diagnostic("unlabelled-rows", message))
    rows = np.flatnonzero(~np.isnan(labels) & ~(new.has_gaps if drops_gaps else new.is_empty))
    labels = task.chosen(chosen, labels[rows].astype(data.labels.dtype))[1]
    if chosen:
        rows, labels = rows[labels != UNUSED], labels[labels != UNUSED]
    ids = _same_column(test, origin.table, origin.id_column)
    groups = _same_column(test, origin.table, origin.group_column)
    own = Origin(test, tuple(new.columns), new.label, {"test": rows}, ids, groups)
    tested = replace(
        data,
        x_test=new.x[rows],
        labels_test=labels,
        origins=(origin, own),
        rows=(data.row_numbers[0], rows),
        test_groups=None if groups is None else groups_in(test, groups, rows),
    )
    diagnostics += _overlaps(tested, rows)
    if len(data.x) and len(rows):
        known = sample_of_rows(data)
        far = new.far(coverage_of(data, known), known, encoding)
        if any(far := [far[row] for row in rows]):
            diagnostics.append(far_diagnostic(test.lines.array[rows], far, WHERE))
    return replace(tested, diagnostics=(*data.diagnostics, *diagnostics))


def _same_column(test: Table, training: Table, index: int | None) -> int | None:
    """Find the test table's column that has the name of one of the training table's."""
    name = None if index is None else training.names[index]
    return test.names.index(name) if name in test.names else None


def _overlaps(data: Dataset, rows: Indices) -> Iterator[Diagnostic]:
    """Warn of test rows that are copies of training rows, or that belong to their groups."""
    if count := count_copied(data.x, data.x_test):
        yield Diagnostic(
            "repeated-rows",
            f"The test file repeats training rows in {count:,} of its {count_rows(len(rows))}, "
            "so the test error may be too low.",
        )
    training, test = data.origins
    if training.group_column is None or test.group_column is None:
        return
    seen = set(training.table.texts(training.group_column, training.parts["train"])) - {""}
    if count := sum(name in seen for name in test.table.texts(test.group_column, rows)):
        yield Diagnostic(
            "repeated-rows",
            f"In {count_rows(count)}{WHERE}, the {test.table.names[test.group_column]!r} is one "
            "that the training rows have too, so the test error may be too low for new groups.",
        )

"""What would come of opening a table as it is set now, or what stands in the way."""

from dataclasses import dataclass

import numpy as np

from kpm_engine.data.columns.dates import is_dates
from kpm_engine.data.columns.roles import Roles, assign_roles
from kpm_engine.data.dataset import count_rows
from kpm_engine.data.formats.model_table import ModelTableError
from kpm_engine.data.formats.table import Role
from kpm_engine.data.sources.data_file import DataFile, InterpretedTable
from kpm_engine.data.task import amount_text
from kpm_engine.machine.diagnostics import check_training
from kpm_engine.runtime.messages import InputError

MAX_CLASSES_LISTED = 8


@dataclass(frozen=True, eq=False)
class Preview:
    source: DataFile
    roles: Roles
    missing: dict[int, int]  # by feature
    summary: str = ""
    remarks: tuple[str, ...] = ()
    error: InputError | None = None
    group: int | None = None  # the column by which rows are held out together
    time: int | None = None  # or in order

    def use_of(self, column: int) -> Role:
        return "group" if column == self.group else self.roles.roles[column]

    def hold_outs(self) -> list[tuple[str, tuple[int | None, int | None]]]:
        """List the ways in which the rows could be held out, with their titles."""
        columns, group = self.source.table.columns, self.roles.group
        dated = [k for k, one in enumerate(columns) if k == self.time or is_dates(one.words)]
        by_group = [] if group is None else [(f"by {columns[group].name}", (group, None))]
        by_time = [(f"latest {columns[index].name}", (None, index)) for index in dated]
        return [("any rows", (None, None)), *by_group, *by_time]


def preview_of(source: DataFile) -> Preview:
    meaning = None
    try:
        meaning = source.meaning()
        data = source.load()
        if source.task != "no label":
            check_training(data)
    except ModelTableError:
        raise
    except InputError as error:
        roles = meaning.roles if meaning else assign_roles(source.table, source.roles, "no label")
        return Preview(source, roles, meaning.missing if meaning else {}, error=error)
    features, width = len(meaning.roles.features), data.x.shape[1]
    encoded = f", {width:,} once text is encoded" if width != features else ""
    use = f": {len(data.x):,} for training and {len(data.x_test):,} for testing"
    summary = (
        f"{count_rows(source.table.height)}{use * (source.task != 'no label')}. "
        f"Features: {features:,}{encoded}. {_describe_label(source, meaning)}."
    )
    remarks = tuple(diagnostic.message for diagnostic in data.diagnostics)
    return Preview(
        source, meaning.roles, meaning.missing, summary, remarks, None, meaning.group, meaning.time
    )


def _describe_label(source: DataFile, meaning: InterpretedTable) -> str:
    if source.task == "no label":
        return "There is no label, so the table opens in Spectrum"
    if (amounts := meaning.amounts) is not None:
        low, high = (amount_text(end(amounts), 6) for end in (np.nanmin, np.nanmax))
        return f"Regression on a number, from {low} to {high}"
    counts = np.bincount(meaning.classes.codes + 1)[1:]
    pairs = zip(meaning.classes.names, counts, strict=True)
    classes = [f"{name} ({count:,})" for name, count in pairs]
    listed = ", ".join(classes[:MAX_CLASSES_LISTED]) + ", …" * (len(classes) > MAX_CLASSES_LISTED)
    return f"Classes: {listed}"


def middle_of_label(preview: Preview) -> float:
    """Suggest where to cut the label in two: at a round number near its median."""
    label, table = preview.roles.label, preview.source.table
    numbers = table.numbers(len(table.columns) - 1 if label is None else label)
    known = numbers[np.isfinite(numbers)]
    if not len(known):
        return 0.0
    median = float(np.median(known))
    cuts = (float(f"{median:.3g}"), median, float(known[known < median].max(initial=known.min())))
    return next((cut for cut in cuts if known.min() <= cut < known.max()), median)

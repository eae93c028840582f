"""What would come of opening a table as it is set now, or what stands in the way."""

from dataclasses import dataclass

import numpy as np

from kpm_engine.data.columns.roles import Roles, assign_roles
from kpm_engine.data.dataset import count_rows
from kpm_engine.data.formats.model_table import ModelTableError
from kpm_engine.data.sources.data_file import DataFile, InterpretedTable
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
    return Preview(source, meaning.roles, meaning.missing, summary, remarks)


def _describe_label(source: DataFile, meaning: InterpretedTable) -> str:
    if source.task == "no label":
        return "There is no label, so the table opens in Spectrum"
    if (amounts := meaning.amounts) is not None:
        return f"Regression on a number, from {np.nanmin(amounts):g} to {np.nanmax(amounts):g}"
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

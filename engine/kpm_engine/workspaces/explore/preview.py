"""What would come of opening a table as it is set now, or what stands in the way."""

from dataclasses import dataclass

import numpy as np

from kpm_engine.datasets.data_file import DataFile
from kpm_engine.datasets.dataset import count_rows
from kpm_engine.diagnostics import check_training
from kpm_engine.runtime.messages import InputError
from kpm_engine.tables.model_table import ModelTableError
from kpm_engine.tables.roles import Roles, assign_roles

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
        check_training(data)
    except ModelTableError:
        raise
    except InputError as error:
        roles = meaning.roles if meaning else assign_roles(source.table, source.roles, False)
        return Preview(source, roles, meaning.missing if meaning else {}, error=error)
    counts = np.bincount(meaning.classes.codes + 1)[1:]
    classes = [
        f"{name} ({count:,})" for name, count in zip(meaning.classes.names, counts, strict=True)
    ]
    listed = ", ".join(classes[:MAX_CLASSES_LISTED]) + ", …" * (len(classes) > MAX_CLASSES_LISTED)
    features, width = len(meaning.roles.features), data.x.shape[1]
    encoded = f", {width:,} once text is encoded" if width != features else ""
    summary = (
        f"{count_rows(source.table.height)}: {len(data.x):,} for training and "
        f"{len(data.x_test):,} for testing. Features: {features:,}{encoded}. Classes: {listed}."
    )
    remarks = tuple(diagnostic.message for diagnostic in data.diagnostics)
    return Preview(source, meaning.roles, meaning.missing, summary, remarks)

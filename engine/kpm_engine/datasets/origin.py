"""Where in the user's files the points come from."""

from dataclasses import dataclass

from kpm_engine.runtime.arrays import Indices
from kpm_engine.tables.table import Table


@dataclass(frozen=True, eq=False)
class Origin:
    """One table as it was read, and its rows that are in use."""

    table: Table
    columns: tuple[int | None, ...]  # of the features; None where a sparse table has only zeros
    label: int
    parts: dict[str, Indices]  # the rows under "train", "test" and "unlabelled"

"""Hold the rows that are selected, which the picture, the table and the matrices share."""

import numpy as np
from PySide6.QtCore import QObject, Signal

from kpm_engine.data.dataset import Dataset
from kpm_engine.runtime.arrays import Indices
from kpm_engine.workspaces.row_list import has_same_rows


class Selection(QObject):
    """It is no part of the scene, so it is neither saved nor undone."""

    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.rows: Indices = np.empty(0, np.intp)
        self._sample: Dataset | None = None

    def select(self, rows: Indices, adds: bool = False) -> None:
        rows = np.union1d(rows, self.rows if adds else []).astype(np.intp)
        if not np.array_equal(rows, self.rows):
            self.rows = rows
            self.changed.emit()

    def follow(self, sample: Dataset | None) -> None:
        """Drop the selection once its numbers would mean other rows."""
        old, self._sample = self._sample, sample
        if len(self.rows) and not (old and self._sample and has_same_rows(old, self._sample)):
            self.rows = self.rows[:0]

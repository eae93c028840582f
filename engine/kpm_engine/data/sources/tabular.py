"""The base of the sources that come with no split or scaling: files and bundled sets."""

from dataclasses import dataclass, replace

import numpy as np
from msgspec import Struct

from kpm_engine.data.dataset import Dataset
from kpm_engine.data.schemes import Fold, Scheme
from kpm_engine.data.task import UNUSED, Groups, Task
from kpm_engine.runtime.arrays import Indices, Labels
from kpm_engine.runtime.messages import require_number, require_whole

LARGEST_TEST_SHARE = 0.9
USUAL_TEST_SHARE = 0.3


@dataclass(frozen=True, eq=False)
class Division:
    """Which of a table's labelled rows are for training, and which for testing."""

    task: Task
    labels: Labels  # of all those rows
    training: Indices
    test: Indices


class Tabular(Struct, frozen=True, kw_only=True, tag=True):
    name: str
    classes: Groups = ()
    test_share: float = 0.0
    seed: int = 1
    standardize: bool = True

    def _divide(
        self, labels: Labels, task: Task, scheme: Scheme | None, fold: Fold | None
    ) -> Division:
        """Hold out the test share by that scheme, if there is one. A `fold` divides the rest."""
        require_number("test share", self.test_share, 0, LARGEST_TEST_SHARE)
        require_whole("seed", self.seed, 0)
        is_test, is_used = np.zeros(len(labels), dtype=bool), np.ones(len(labels), dtype=bool)
        if self.test_share and scheme is not None:
            is_test = scheme.test_rows(labels, task, self.test_share, self.seed)
        if self.classes:  # only now, so that the choice does not change which rows are held out
            task, labels = task.chosen(self.classes, labels)
            is_used = labels != UNUSED
        training, test = np.flatnonzero(is_used & ~is_test), np.flatnonzero(is_used & is_test)
        if fold is not None:
            training, test = training[fold[0]], training[fold[1]]
        return Division(task, labels, training, test)

    def _finished(self, data: Dataset, title: str, scheme: Scheme | None) -> Dataset:
        """Scale the points, and say how the rows were or will be held out."""
        data = data.standardized() if self.standardize and len(data.x) else data
        diagnostics = (*data.diagnostics, *(scheme or data.scheme).diagnose())
        return replace(data, title=title, seed=self.seed, is_table=True, diagnostics=diagnostics)

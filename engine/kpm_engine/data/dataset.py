"""Labelled points, ready for the kernel."""

from dataclasses import dataclass, replace
from functools import cached_property
from hashlib import sha256

import numpy as np

from kpm_engine.data.columns.encoding import Encoding
from kpm_engine.data.copies import find_copies
from kpm_engine.data.formats.table import Table
from kpm_engine.data.schemes import Fold, Scheme
from kpm_engine.data.sources.functions import Function
from kpm_engine.data.sources.law import Law
from kpm_engine.data.task import Amounts, Classes, Groups, Task
from kpm_engine.runtime.arrays import (
    Array,
    Bounds,
    Indices,
    Labels,
    Mask,
    deviations,
)
from kpm_engine.runtime.messages import Diagnostic

MIN_POINTS = 4
MAX_TRAINING_POINTS = 2_000_000
SIGN_NAMES = ("-1", "+1")


@dataclass(frozen=True, eq=False)
class Origin:
    """A user's table as it was read, and which of its rows and columns became the points."""

    table: Table
    columns: tuple[int | None, ...]  # of the features; None where a sparse table has only zeros
    label: int | None
    parts: dict[str, Indices]  # the rows under "train", "test" and "unlabelled"
    id_column: int | None = None
    group_column: int | None = None


@dataclass(frozen=True, eq=False, kw_only=True)
class Dataset:
    """Training and test points as the kernel sees them. The user's values are x·scale + offset."""

    x: Array
    labels: Labels  # as the task has them
    x_test: Array
    labels_test: Labels
    x_unlabelled: Array
    task: Task
    feature_names: tuple[str, ...]
    offset: Array
    scale: Array
    encoding: Encoding  # how the rows of a file become points
    title: str = ""
    law: Law | None = None
    function: Function | None = None  # the truth behind generated numbers
    sigma: float | None = None  # a width that comes with the data: published, or the law's own
    max_dim: int | None = None  # a published largest D
    seed: int | None = 1  # of the draw, which the folds follow; None for an official split
    all_classes: tuple[str, ...] = ()  # of the source, before any were chosen
    label_column: str | None = None  # for a file
    left_out: tuple[str, ...] = ()  # a file's unused columns
    origins: tuple[Origin, ...] = ()  # for a file: its table, then any test table
    rows: tuple[Indices, Indices] | None = None  # see `row_numbers`
    given_scheme: Scheme | None = None  # of the training rows, if they have groups or dates
    test_groups: Indices | None = None  # of the test rows, if they have any
    frame: Bounds | None = None  # a painting's own
    is_table: bool = False  # a file or a bundled set
    is_official: bool = False  # a published split, whose folds stay as published
    diagnostics: tuple[Diagnostic, ...] = ()

    @classmethod
    def of(
        cls,
        x: Array,
        labels: Labels,
        task: Task,
        feature_names: tuple[str, ...] | None = None,
    ) -> "Dataset":
        """Make a data set of unscaled training rows, with no test rows."""
        width = x.shape[1]
        feature_names = feature_names or tuple(f"x{index + 1}" for index in range(width))
        return cls(
            x=x,
            labels=labels,
            x_test=x[:0],
            labels_test=labels[:0],
            task=task,
            x_unlabelled=x[:0],
            feature_names=feature_names,
            encoding=Encoding.plain(feature_names),
            offset=np.zeros(width),
            scale=np.ones(width),
            all_classes=task.names,
        )

    @property
    def class_names(self) -> tuple[str, ...]:
        return self.task.names

    @property
    def members(self) -> Groups:
        """The source's classes that make up each class, if they were chosen."""
        return self.task.members if isinstance(self.task, Classes) else ()

    @property
    def is_regression(self) -> bool:
        return isinstance(self.task, Amounts)

    @property
    def target_name(self) -> str:
        return self.encoding.label.titles[0] if self.label_column else "y"

    @cached_property
    def strata(self) -> Indices:
        return self.task.strata(self.labels)

    @property
    def has_planar_law(self) -> bool:
        return self.law is not None and self.law.n_features == 2

    @property
    def row_numbers(self) -> tuple[Indices, Indices]:
        """Return the places of the training rows and of the test rows in their table, from 0."""
        n = len(self.x)
        return self.rows or (np.arange(n), np.arange(n, n + len(self.x_test)))

    @cached_property
    def digest(self) -> str:
        """Hash the contents, for cache keys."""
        digest = sha256(repr((self.x.shape, self.feature_names, self.frame)).encode())
        arrays = (self.x, self.labels, self.x_test, self.labels_test, self.x_unlabelled)
        for array in (*arrays, self.offset, self.scale):
            digest.update(np.ascontiguousarray(array).data)
        return digest.hexdigest()[:32]

    @cached_property
    def scheme(self) -> Scheme:
        """How the training rows are held out."""
        return self.given_scheme or Scheme.of(None if self.is_official else find_copies(self.x))

    def folds(self, seed: int | None) -> list[Fold]:
        return self.scheme.folds(self.labels, self.task, seed)

    def of_rows(self, kept: Indices | Mask) -> "Dataset":
        """Keep only those of the training rows."""
        return replace(
            self,
            x=self.x[kept],
            labels=self.labels[kept],
            rows=(self.row_numbers[0][kept], self.row_numbers[1]),
            given_scheme=self.given_scheme and self.given_scheme.of_rows(kept),
        )

    def in_units(self, x: Array) -> Array:
        return x * self.scale + self.offset

    def against_the_rest(self, name: str) -> "Dataset":
        task, labels = self.task.chosen(((name,),), self.labels)
        labels_test = self.task.chosen(((name,),), self.labels_test)[1]
        return replace(self, task=task, labels=labels, labels_test=labels_test)

    def standardized(self) -> "Dataset":
        """Scale by the training rows' means and deviations. A constant feature is only centred."""
        deviation = deviations(self.x)
        offset = np.where(deviation > 0, self.x.mean(axis=0), self.x[0])
        return self.rescaled(offset, np.where(deviation > 0, deviation, 1.0))

    def rescaled(self, offset: Array, scale: Array) -> "Dataset":
        """Measure the same rows from another offset and in another scale."""
        shift, factor = offset - self.offset, scale / self.scale
        x, x_test, x_unlabelled = (
            (one - shift / self.scale) / factor for one in (self.x, self.x_test, self.x_unlabelled)
        )
        return replace(
            self, x=x, x_test=x_test, x_unlabelled=x_unlabelled, offset=offset, scale=scale
        )


def count_rows(count: int | np.integer) -> str:
    return "1 row" if count == 1 else f"{count:,} rows"

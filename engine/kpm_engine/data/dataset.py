"""Labelled points, ready for the kernel."""

from dataclasses import dataclass, replace
from functools import cached_property
from hashlib import sha256

import numpy as np

from kpm_engine.data.columns.encoding import Encoding
from kpm_engine.data.copies import find_copies
from kpm_engine.data.formats.spelling import class_key
from kpm_engine.data.formats.table import Table
from kpm_engine.data.sources.functions import Function
from kpm_engine.data.sources.law import Law
from kpm_engine.runtime.arrays import Array, Bounds, Indices, Labels, Mask, quantile_bins
from kpm_engine.runtime.messages import Diagnostic, InputError, quoted_list

MIN_POINTS = 4
MAX_TRAINING_POINTS = 2_000_000
SIGN_NAMES = ("-1", "+1")
THE_REST = "the rest"

# The classes on the positive side, then those on the negative side unless they are all the rest.
Groups = tuple[tuple[str, ...], ...]


@dataclass(frozen=True, eq=False)
class Origin:
    """A user's table as it was read, and which of its rows and columns became the points."""

    table: Table
    columns: tuple[int | None, ...]  # of the features; None where a sparse table has only zeros
    label: int | None
    parts: dict[str, Indices]  # the rows under "train", "test" and "unlabelled"
    id_column: int | None = None


@dataclass(frozen=True, eq=False, kw_only=True)
class Dataset:
    """Training and test points as the kernel sees them. The user's values are x·scale + offset."""

    x: Array
    labels: Labels  # into class_names, of which the second is positive; or else the targets
    x_test: Array
    labels_test: Labels
    x_unlabelled: Array
    class_names: tuple[str, ...]  # empty for regression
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
    members: Groups = ()  # those of them that make up each class, if they were chosen
    label_column: str | None = None  # for a file
    left_out: tuple[str, ...] = ()  # a file's unused columns
    origins: tuple[Origin, ...] = ()  # for a file: its table, then any test table
    rows: tuple[Indices, Indices] | None = None  # see `row_numbers`
    frame: Bounds | None = None  # a painting's own
    is_table: bool = False  # a file or a bundled set
    is_official: bool = False  # a published split, whose folds stay as published
    diagnostics: tuple[Diagnostic, ...] = ()

    @classmethod
    def of(
        cls,
        x: Array,
        labels: Labels,
        class_names: tuple[str, ...],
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
            class_names=class_names,
            x_unlabelled=x[:0],
            feature_names=feature_names,
            encoding=Encoding.plain(feature_names),
            offset=np.zeros(width),
            scale=np.ones(width),
            all_classes=class_names,
        )

    @property
    def is_regression(self) -> bool:
        return not self.class_names

    @property
    def target_name(self) -> str:
        return self.encoding.label.titles[0] if self.label_column else "y"

    @cached_property
    def strata(self) -> Indices:
        """Group the training rows so that a sample can keep their mix: by class, or by size."""
        return quantile_bins(self.labels) if self.is_regression else self.labels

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
    def copy_groups(self) -> Indices | None:
        """Number the training rows so that copies share a number; None if there are no copies."""
        return None if self.is_official else find_copies(self.x)

    def in_units(self, x: Array) -> Array:
        return x * self.scale + self.offset

    def with_classes(self, groups: Groups) -> "Dataset":
        """Keep two groups of classes, or set one against the rest."""
        if not groups:
            return self
        if self.is_regression:
            raise InputError("Choosing classes does not apply, since this target is a number.")
        sides = [self._codes_of(group) for group in groups]
        chosen = [code for side in sides for code in side]
        if len(sides) > 2 or len(set(chosen)) < len(chosen) or not all(sides):
            raise InputError("Name one class, to set against the rest, or two different ones.")
        if len(sides) == 1:
            sides.append([code for code in range(len(self.class_names)) if code not in chosen])
        positive, negative = (", ".join(self.class_names[code] for code in side) for side in sides)
        negative = THE_REST if len(groups) == 1 and len(sides[1]) != 1 else negative

        def select(x: Array, labels: Indices) -> tuple[Array, Indices]:
            kept = np.isin(labels, [*sides[0], *sides[1]])
            return x if kept.all() else x[kept], np.isin(labels[kept], sides[0]).astype(np.intp)

        (x, labels), (x_test, labels_test) = (
            select(self.x, self.labels),
            select(self.x_test, self.labels_test),
        )
        return replace(
            self,
            x=x,
            labels=labels,
            x_test=x_test,
            labels_test=labels_test,
            class_names=(negative, positive),
            members=tuple(tuple(self.class_names[code] for code in side) for side in sides[::-1]),
        )

    def _codes_of(self, group: tuple[str, ...]) -> list[int]:
        """Return the codes of a group's classes. An unknown name is split at its commas."""
        known = {class_key(name): code for code, name in enumerate(self.class_names)}
        names = [part for n in group for part in ([n] if class_key(n) in known else n.split(","))]
        for name in names:
            if class_key(name) not in known:
                raise InputError(
                    f"There is no class {name!r}. The classes are {quoted_list(self.class_names)}."
                )
        return sorted(known[class_key(name)] for name in names)

    def with_test_rows(self, is_test: Mask) -> "Dataset":
        """Move those training rows to the test rows."""
        return replace(
            self,
            x=self.x[~is_test],
            labels=self.labels[~is_test],
            x_test=self.x[is_test],
            labels_test=self.labels[is_test],
        )

    def standardized(self) -> "Dataset":
        """Scale by the training rows' means and deviations. A constant feature is only centred."""
        varies, deviation = np.ptp(self.x, axis=0) > 0, self.x.std(axis=0)
        offset = np.where(varies, self.x.mean(axis=0), self.x[0])
        scale = np.where(varies & (deviation > 0), deviation, 1.0)
        return replace(
            self,
            x=(self.x - offset) / scale,
            x_test=(self.x_test - offset) / scale,
            x_unlabelled=(self.x_unlabelled - offset) / scale,
            offset=offset,
            scale=scale,
        )


def count_rows(count: int | np.integer) -> str:
    return "1 row" if count == 1 else f"{count:,} rows"

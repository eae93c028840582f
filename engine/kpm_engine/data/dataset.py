"""Labelled points, ready for the kernel."""

from dataclasses import dataclass, replace
from functools import cached_property
from hashlib import blake2b

import numpy as np

from kpm_engine.core.arrays import Array, Indices
from kpm_engine.core.messages import InputError, Notice, quoted_list
from kpm_engine.data.law import Law
from kpm_engine.data.spelling import class_key

MOST_TRAINING_POINTS = 2_000_000
LARGEST_FEATURE = 1e50
SIGN_NAMES = ("-1", "+1")


@dataclass(frozen=True, eq=False, kw_only=True)
class Dataset:
    """`x` and `x_test` are what the kernel sees; the user's own values are x·scale + offset."""

    x: Array
    labels: Indices  # into class_names; with two classes, 1 is the positive one
    x_test: Array
    labels_test: Indices
    class_names: tuple[str, ...]
    feature_names: tuple[str, ...]
    offset: Array
    scale: Array
    title: str = ""
    law: Law | None = None
    sigma: float | None = None  # a width that comes with the data: published, or the law's own
    max_dim: int | None = None  # a published largest D
    seed: int | None = 1  # of the draw, which the folds follow; None for an official split
    all_classes: tuple[str, ...] = ()  # of the source, before any were chosen
    label_column: str | None = None  # for a file
    columns: tuple[str, ...] = ()  # for a file
    left_out: tuple[str, ...] = ()  # a file's columns of row names
    notices: tuple[Notice, ...] = ()

    @classmethod
    def of(
        cls,
        x: Array,
        labels: Indices,
        class_names: tuple[str, ...],
        feature_names: tuple[str, ...] | None = None,
    ) -> "Dataset":
        """Unscaled training rows, with no test rows."""
        width = x.shape[1]
        return cls(
            x=x,
            labels=labels,
            x_test=x[:0],
            labels_test=labels[:0],
            class_names=class_names,
            feature_names=feature_names or tuple(f"x{index + 1}" for index in range(width)),
            offset=np.zeros(width),
            scale=np.ones(width),
            all_classes=class_names,
        )

    @property
    def has_planar_law(self) -> bool:
        return self.law is not None and self.law.n_features == 2

    @cached_property
    def digest(self) -> str:
        """Identifies the contents, for cache keys."""
        digest = blake2b(repr((self.x.shape, self.feature_names)).encode(), digest_size=16)
        for array in (self.x, self.labels, self.x_test, self.labels_test, self.offset, self.scale):
            digest.update(np.ascontiguousarray(array).data)
        return digest.hexdigest()

    def with_classes(self, chosen: tuple[str, ...]) -> "Dataset":
        """Keep a pair of classes, or set one against the rest. The first named is positive."""
        if not chosen:
            return self
        known = [class_key(name) for name in self.class_names]
        for name in chosen:
            if class_key(name) not in known:
                raise InputError(
                    f"There is no class {name!r}. The classes are {quoted_list(self.class_names)}."
                )
        codes = [known.index(class_key(name)) for name in chosen]
        if len(codes) > 2 or len(set(codes)) < len(codes):
            raise InputError("Name one class, to set against the rest, or two different ones.")
        chosen = tuple(self.class_names[code] for code in codes)
        others = [name for name in self.class_names if name != chosen[0]]
        negative = chosen[1] if len(chosen) == 2 else others[0] if len(others) == 1 else "the rest"

        def select(x: Array, labels: Indices) -> tuple[Array, Indices]:
            kept = np.isin(labels, codes) | (len(chosen) == 1)
            return x[kept], (labels[kept] == codes[0]).astype(np.intp)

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
            class_names=(negative, chosen[0]),
        )

    def with_test_share(self, share: float, seed: int) -> "Dataset":
        """Hold out that share of each class at random, always leaving one row to train on."""
        draws = np.random.default_rng(seed).random(len(self.x))
        is_test = np.zeros(len(self.x), dtype=bool)
        for code in np.unique(self.labels):
            rows = np.flatnonzero(self.labels == code)
            count = min(round(share * len(rows)), len(rows) - 1)
            is_test[rows[np.argsort(draws[rows])[:count]]] = True
        return replace(
            self,
            x=self.x[~is_test],
            labels=self.labels[~is_test],
            x_test=self.x[is_test],
            labels_test=self.labels[is_test],
        )

    def standardized(self) -> "Dataset":
        """Scale by the training rows' means and deviations. A constant feature is only centred."""
        offset, deviation = self.x.mean(axis=0), self.x.std(axis=0)
        scale = np.where((np.ptp(self.x, axis=0) > 0) & (deviation > 0), deviation, 1.0)
        return replace(
            self,
            x=(self.x - offset) / scale,
            x_test=(self.x_test - offset) / scale,
            offset=offset,
            scale=scale,
        )

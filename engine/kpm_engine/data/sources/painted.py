"""Points in a plane that the user has drawn or changed."""

from dataclasses import replace

import numpy as np
from msgspec import Struct, structs

from kpm_engine.data.columns.encoding import Encoding
from kpm_engine.data.columns.levels import NO_LEVEL
from kpm_engine.data.dataset import MIN_POINTS, SIGN_NAMES, Dataset
from kpm_engine.data.task import Amounts, Classes
from kpm_engine.runtime.arrays import Array, Bounds, Indices, Mask, Numbers
from kpm_engine.runtime.messages import InputError, require_whole

MAX_PAINTED = 100_000
MAX_TEST_POINTS = 10_000
BLANK_SIGMA = 1.0
BLANK_CURVE_SIGMA = 0.25
BLANK_HALF_WIDTH = 3.0


class Painted(Struct, frozen=True, kw_only=True, tag=True):
    """A painting. Its scale, σ and frame are fixed, so that a new point moves only the boundary."""

    name: str = "Painting"
    points: Numbers  # in the user's units
    labels: Numbers  # NO_LEVEL for a point without one
    test_points: Numbers
    test_labels: Numbers
    class_names: tuple[str, ...]
    encoding: Encoding
    offset: tuple[float, float]
    scale: tuple[float, float]
    sigma: float
    frame: Bounds
    seed: int = 1
    is_curve: bool = False  # a point's height is then its target, and its class means nothing

    def __post_init__(self) -> None:
        for points, labels, least in (
            (self.points, self.labels, NO_LEVEL),
            (self.test_points, self.test_labels, 0),
        ):
            points.check("f", len(labels), 2)
            labels.check("i", None)
            is_known = (labels.array >= least) & (labels.array < len(self.class_names))
            if not (is_known.all() and np.isfinite(points.array).all()):
                raise ValueError("a painted point has no place or class")
        sizes = (*self.scale, self.sigma, *np.diff(self.frame)[::2])
        if (
            min(sizes) <= 0
            or len(self.encoding.titles) != 2 - self.is_curve
            or len(self.class_names) < 2
        ):
            raise ValueError("the painting's plane is impossible")

    @classmethod
    def blank(cls, is_curve: bool = False) -> "Painted":
        empty = Dataset.of(np.empty((0, 2)), np.empty(0, np.intp), Classes(SIGN_NAMES))
        empty = Dataset.of(np.empty((0, 1)), np.empty(0), Amounts(), ("x",)) if is_curve else empty
        sigma = BLANK_CURVE_SIGMA if is_curve else BLANK_SIGMA
        frame = (-BLANK_HALF_WIDTH, BLANK_HALF_WIDTH, -BLANK_HALF_WIDTH, BLANK_HALF_WIDTH)
        return structs.replace(cls.over(empty, sigma, frame), name="Painting")

    @staticmethod
    def can_cover(data: Dataset) -> bool:
        is_planar = data.x.shape[1] == (2 if data.class_names else 1)
        return is_planar and len(data.x) + len(data.x_unlabelled) <= MAX_PAINTED

    @classmethod
    def over(cls, data: Dataset, sigma: float, frame: Bounds) -> "Painted":
        """Copy two-dimensional data into a painting, which gives the same fit until changed."""
        if not data.class_names:
            return cls._over_curve(data, sigma, frame)
        points = np.concatenate([data.x, data.x_unlabelled])
        kept = np.random.default_rng(0).permutation(len(data.x_test))[:MAX_TEST_POINTS]
        kept.sort()
        return cls(
            name=f"{data.title}, painted",
            points=Numbers(data.in_units(points)),
            labels=Numbers(np.append(data.labels, np.full(len(data.x_unlabelled), NO_LEVEL))),
            test_points=Numbers(data.in_units(data.x_test[kept])),
            test_labels=Numbers(data.labels_test[kept]),
            class_names=data.class_names,
            encoding=data.encoding,
            offset=tuple(data.offset.tolist()),
            scale=tuple(data.scale.tolist()),
            sigma=sigma,
            frame=frame,
            seed=data.seed or 1,
        )

    @classmethod
    def _over_curve(cls, data: Dataset, sigma: float, frame: Bounds) -> "Painted":
        """Copy data with one input, as points in the plane of that input and the target."""
        planar = replace(
            Dataset.of(
                np.column_stack([data.x, data.labels]),
                np.zeros(len(data.x), np.intp),
                Classes(SIGN_NAMES),
            ),
            x_test=np.column_stack([data.x_test, data.labels_test]),
            labels_test=np.zeros(len(data.x_test), np.intp),
            offset=np.append(data.offset, 0),
            scale=np.append(data.scale, 1),
            title=data.title,
            seed=data.seed,
        )
        return structs.replace(
            cls.over(planar, sigma, frame), encoding=data.encoding, is_curve=True
        )

    @property
    def missing_message(self) -> str:
        """Return a message on what must still be painted to get a boundary, or an empty string."""
        is_labelled = self.labels.array != NO_LEVEL
        labels = self.labels.array[is_labelled]
        if not len(labels):
            return "Click or drag to paint some points" + (
                " of a class." if len(is_labelled) else "."
            )
        if self.is_curve:
            is_spread = len(labels) >= MIN_POINTS and np.ptp(self.points.array, axis=0).all()
            return "" if is_spread else f"A curve needs {MIN_POINTS} points, at different heights."
        if labels.min() == labels.max():
            return "Now paint some points of another class. The right button swaps the class."
        firsts = self.points.array[np.flatnonzero(is_labelled)[:100]]
        if len(labels) < MIN_POINTS or (firsts == firsts[0]).all():
            return f"A boundary needs at least {MIN_POINTS} points. Paint a few more."
        return ""

    def load(self) -> Dataset:
        require_whole("seed", self.seed, 0)
        x, labels = self._scaled(self.points), self.labels.array.astype(np.intp)
        # Of several classes, one that has been erased is not learnt.
        present = np.unique(labels[labels != NO_LEVEL])
        present = present if len(present) > 1 else np.arange(len(self.class_names))
        names = tuple(self.class_names[code] for code in present)
        is_labelled, is_tested = labels != NO_LEVEL, np.isin(self.test_labels.array, present)
        data = Dataset.of(
            x[is_labelled], np.searchsorted(present, labels[is_labelled]), Classes(names)
        )
        data = replace(
            data,
            x_test=self._scaled(self.test_points)[is_tested],
            labels_test=np.searchsorted(present, self.test_labels.array[is_tested]),
            x_unlabelled=x[~is_labelled],
            feature_names=self.encoding.titles,
            all_classes=self.class_names,
            encoding=structs.replace(self.encoding, takes_indicators=True),
            offset=np.array(self.offset),
            scale=np.array(self.scale),
            title=self.name,
            sigma=self.sigma,
            seed=self.seed,
            frame=self.frame,
        )
        return _as_curve(data) if self.is_curve else data

    def distances(self, centre: Array, radius: Array) -> Array:
        """Return each point's distance from the centre, in units of `radius` along each axis."""
        return np.hypot(*((self.points.array - centre) / radius).T)

    def added(self, points: Array, label: int) -> "Painted":
        _check_count(len(self.points) + len(points))
        labels = np.append(self.labels.array, np.full(len(points), label))
        return self._with(np.concatenate([self.points.array, points]), labels)

    def erased(self, chosen: Mask) -> "Painted":
        return self._with(self.points.array[~chosen], self.labels.array[~chosen])

    def relabelled(self, chosen: Mask, label: int) -> "Painted":
        return self._with(self.points.array, np.where(chosen, label, self.labels.array))

    def moved(self, chosen: Mask, shift: Array) -> "Painted":
        return self._with(self.points.array + chosen[:, None] * shift, self.labels.array)

    def _with(self, points: Array, labels: Indices) -> "Painted":
        return structs.replace(self, points=Numbers(points), labels=Numbers(labels))

    def _scaled(self, points: Numbers) -> Array:
        return (points.array - self.offset) / self.scale


def _as_curve(data: Dataset) -> Dataset:
    """Make the second feature the target."""
    return replace(
        data,
        x=data.x[:, :1].copy(),
        labels=data.x[:, 1].copy(),
        x_test=data.x_test[:, :1].copy(),
        labels_test=data.x_test[:, 1].copy(),
        x_unlabelled=data.x_unlabelled[:, :1],
        task=Amounts(),
        all_classes=(),
        offset=data.offset[:1],
        scale=data.scale[:1],
    )


def _check_count(count: int) -> None:
    if count > MAX_PAINTED:
        raise InputError(f"A painting holds at most {MAX_PAINTED:,} points.")

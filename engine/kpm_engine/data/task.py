"""What is to be predicted: a class, a number, or nothing.

A task owns its targets, its error and the wording of that error, and the guess to beat.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike

from kpm_engine.data.columns.targets import TaskName
from kpm_engine.data.formats.spelling import class_key, plain_class
from kpm_engine.runtime.arrays import Array, Indices, Labels, quantile_bins
from kpm_engine.runtime.messages import InputError, quoted_list

THE_REST = "the rest"
UNUSED = -1  # the label of a row whose class was not chosen
MIN_STRATUM = 5
MIN_LOG_RANGE = 4.0  # the largest target over the smallest
LARGEST_WRITTEN_OUT = 1e12

# The classes on the positive side, then those on the negative side unless they are all the rest.
Groups = tuple[tuple[str, ...], ...]

# Names that say which of two classes is the event.
EVENTS = {"1", "+1", "true", "yes", "y", "positive", "pos", "event", "case", "ill", "sick", "dead"}
NON_EVENTS = {"0", "-1", "false", "no", "n", "negative", "neg", "none", "control", THE_REST}


@dataclass(frozen=True)
class Task(ABC):
    names: tuple[str, ...] = ()  # of the classes, if there are any

    name: ClassVar[TaskName]
    error_name: ClassVar[str]  # as people read it
    error_key: ClassVar[str]  # in JSON
    risk_name: ClassVar[str]
    guess_name: ClassVar[str]
    least_penalty: ClassVar[float]  # that is worth trying, as a share of a large risk

    @abstractmethod
    def strata(self, labels: Labels) -> Indices:
        """Group the rows so that a sample can keep their mix."""

    @abstractmethod
    def scaled_targets(self, labels: Labels) -> list[Array]:
        """List what a least-squares fit could aim at. Each has one column for each score."""

    @abstractmethod
    def losses(self, labels: Labels, predicted: Labels) -> Array:
        """Return each row's mistake, or its squared error."""

    @abstractmethod
    def error_of(self, mean_loss: ArrayLike) -> Array:
        """Turn mean losses into errors."""

    @abstractmethod
    def guess(self, labels: Labels) -> float:
        """Return the best prediction that ignores the features."""

    @abstractmethod
    def text(self, error: float, more_digits: int = 0) -> str: ...

    @abstractmethod
    def change_text(self, change: float, constant_risk: float) -> str:
        """Write a change of the risk, with its sign."""

    @abstractmethod
    def large_rise(self, least_risk: float) -> float:
        """Say how far above the least a risk must be for anything higher to look alike."""

    def error(self, labels: Labels, predicted: Labels) -> float:
        return float(self.error_of(self.losses(labels, predicted).mean()))

    def chosen(self, groups: Groups, labels: Labels) -> "tuple[Task, Labels]":
        """Keep two groups of classes, or set one against the rest. Other rows become `UNUSED`."""
        if groups:
            raise InputError("Choosing classes does not apply, since this target is a number.")
        return self, labels


@dataclass(frozen=True)
class Classes(Task):
    """Labels are indices into `names`. Of two classes, a positive score means the second."""

    members: Groups = ()  # the source's classes that make up each class, if they were chosen

    name = "classification"
    error_name = error_key = "error"
    risk_name = "clipped hinge risk"
    guess_name = "the largest class"
    least_penalty = 1e-5

    def strata(self, labels: Labels) -> Indices:
        return labels

    def scaled_targets(self, labels: Labels) -> list[Array]:
        codes = np.arange(len(self.names)) if self.names[2:] else [1]
        return [np.where(labels[:, None] == codes, 1.0, -1.0)]

    def losses(self, labels: Labels, predicted: Labels) -> Array:
        return 1.0 * (labels != predicted)

    def error_of(self, mean_loss: ArrayLike) -> Array:
        return np.asarray(mean_loss)

    def guess(self, labels: Labels) -> float:
        return int(np.bincount(labels).argmax())

    def text(self, error: float, more_digits: int = 0) -> str:
        return f"{error:.{1 + more_digits}%}"

    def change_text(self, change: float, constant_risk: float) -> str:
        return f"{change:+.3f}"

    def large_rise(self, least_risk: float) -> float:
        return 0.35

    def event(self, labels: Labels) -> int:
        """Find the one of two classes that is looked for: as chosen, as named, or the rarer."""
        keys = [plain_class(name).strip().casefold() for name in self.names]
        first, second = ((key in EVENTS) - (key in NON_EVENTS) for key in keys)
        if self.members or first != second:
            return int(bool(self.members) or second > first)
        return int(2 * labels.sum() <= len(labels))

    def chosen(self, groups: Groups, labels: Labels) -> tuple[Task, Labels]:
        if not groups:
            return self, labels
        sides = [self._codes_of(group) for group in groups]
        named = [code for side in sides for code in side]
        if len(sides) > 2 or len(set(named)) < len(named) or not all(sides):
            raise InputError("Name one class, to set against the rest, or two different ones.")
        if len(sides) == 1:
            sides.append([code for code in range(len(self.names)) if code not in named])
        members = tuple(tuple(self.names[code] for code in side) for side in sides[::-1])
        negative, positive = map(", ".join, members)
        negative = THE_REST if len(groups) == 1 and len(sides[1]) != 1 else negative
        codes = np.full(len(self.names), UNUSED)
        codes[sides[0]], codes[sides[1]] = 1, 0
        return Classes((negative, positive), members), codes[labels]

    def _codes_of(self, group: tuple[str, ...]) -> list[int]:
        """Return the codes of a group's classes. An unknown name is split at its commas."""
        known = {class_key(name): code for code, name in enumerate(self.names)}
        names = [part for n in group for part in ([n] if class_key(n) in known else n.split(","))]
        for name in names:
            if class_key(name) not in known:
                raise InputError(
                    f"There is no class {name!r}. The classes are {quoted_list(self.names)}."
                )
        return sorted(known[class_key(name)] for name in names)


@dataclass(frozen=True)
class Amounts(Task):
    """Labels are the numbers to predict."""

    name: ClassVar[TaskName] = "regression"
    error_name, error_key = "RMSE", "rmse"
    risk_name = "mean squared error"
    guess_name = "the mean"
    least_penalty = 1e-7

    def strata(self, labels: Labels) -> Indices:
        """Bin the rows by size. A tiny bin joins the largest, or it might never be held out."""
        bins = quantile_bins(labels)
        sizes = np.bincount(bins, minlength=1)
        return np.where(sizes[bins] < MIN_STRATUM, sizes.argmax(), bins)

    def scaled_targets(self, labels: Labels) -> list[Array]:
        """List the numbers, and their logarithms if those are much more than a rescaling."""
        has_logarithm = 0 < MIN_LOG_RANGE * labels.min() < labels.max()
        return [labels[:, None], np.log(labels)[:, None]] if has_logarithm else [labels[:, None]]

    def losses(self, labels: Labels, predicted: Labels) -> Array:
        return (labels - predicted) ** 2

    def error_of(self, mean_loss: ArrayLike) -> Array:
        return np.sqrt(mean_loss)

    def guess(self, labels: Labels) -> float:
        return float(labels.mean())

    def text(self, error: float, more_digits: int = 0) -> str:
        return amount_text(error, 3 + more_digits)

    def change_text(self, change: float, constant_risk: float) -> str:
        """A squared error comes in any unit, so give its change as a share of the variance."""
        return f"{change / constant_risk:+.{1 + int(abs(change) < constant_risk / 100)}%}"

    def large_rise(self, least_risk: float) -> float:
        return 1.5 * least_risk


class NoLabel(Amounts):
    """Nothing is predicted. The labels are zeros, which only count the rows."""

    name = "no label"


def amount_text(value: float, digits: int = 3) -> str:
    """Round to that many digits, but write a large amount such as a price out in full."""
    rounded = float(text := f"{value:.{digits}g}")
    return f"{rounded:,.0f}" if 10 ** (digits - 1) <= abs(rounded) < LARGEST_WRITTEN_OUT else text

"""Only what is needed to score new points, whatever the method."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from kpm_engine.basis.expansion import Expansion
from kpm_engine.data.task import Task
from kpm_engine.machine.solvers.classifier import Classifier, linear_scores
from kpm_engine.runtime.arrays import Array, Indices, Labels, row_blocks

TIE = 1e-7  # scores this close differ only by the solver's rounding


@dataclass(frozen=True)
class Link:
    """Turns a regression's function into its prediction."""

    floor: float | None = None  # 0 if no target was negative
    log_ceiling: float | None = None  # if the function is a logarithm, the most that it may be

    @classmethod
    def of(cls, targets: Array) -> "Link":
        return cls(0.0 if targets.min() >= 0 else None)

    def __call__(self, values: Array) -> Array:
        if self.log_ceiling is not None:
            return np.exp(np.minimum(values, self.log_ceiling))
        return values if self.floor is None else np.maximum(values, self.floor)


@dataclass(frozen=True, eq=False)
class Predictor:
    functions: Expansion
    classifiers: tuple[Classifier, ...]  # on those: one, or of many classes one for each
    class_sizes: Indices  # in the training rows
    link: Link | None  # None for classes
    thresholds: Array  # of each classifier; see `results.thresholds`

    @classmethod
    def of(
        cls, functions: Expansion, classifiers: Sequence[Classifier], task: Task, labels: Labels
    ) -> "Predictor":
        zeros = np.zeros(len(classifiers))
        if not task.names:
            return cls(functions, tuple(classifiers), np.empty(0, np.intp), Link.of(labels), zeros)
        sizes = np.bincount(labels, minlength=len(task.names))
        return cls(functions, tuple(classifiers), sizes, None, zeros)

    @property
    def nbytes(self) -> int:
        return sum(one.coefficients.nbytes for one in self.classifiers)  # the functions are shared

    def scores(self, x: Array) -> Array:
        """Score points: shape (points, classes) for many classes, and otherwise (points,)."""
        blocks = row_blocks(len(x), self.functions.size + x.shape[1])
        scores = [self.scores_from(self.functions(x[rows])) for rows in blocks]
        return np.concatenate(scores) if scores else self.scores_from(self.functions(x))

    def scores_from(self, values: Array) -> Array:
        """Score points at which the functions' values are known already."""
        if self.link is not None:
            return self.link(linear_scores(values, self.classifiers[0].coefficients[:, None])[:, 0])
        scores = np.column_stack([one.scores(values) for one in self.classifiers])
        return scores[:, 0] if len(self.classifiers) == 1 else break_ties(scores, self.class_sizes)

    def predictions(self, scores: Array) -> Labels:
        """Turn scores into classes. For regression they are the predictions already."""
        return classes_of(scores - self.thresholds) if self.link is None else scores

    def predict(self, x: Array) -> Labels:
        return self.predictions(self.scores(x))


def break_ties(scores: Array, class_sizes: Indices) -> Array:
    """Raise the largest class of each tie a little, in place. The last axis is the classes'."""
    best = scores.max(axis=-1, keepdims=True)
    is_tied = scores >= best - TIE
    where = np.nonzero(is_tied.sum(axis=-1) > 1)
    winners = np.where(is_tied[where], class_sizes, -1).argmax(axis=-1)
    scores[*where, winners] = best[*where, 0] + TIE
    return scores


def classes_of(scores: Array) -> Indices:
    """Turn `Predictor.scores` into classes. With two classes, a score of 0 gives the second."""
    return (scores >= 0).astype(np.intp) if scores.ndim == 1 else scores.argmax(axis=1)

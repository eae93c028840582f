"""What a fit gives: a `Predictor` for new points, and a `Fit` that holds the training state too."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from kpm_engine.basis.eigenfunctions import Basis
from kpm_engine.basis.kernels import Kernel
from kpm_engine.data.dataset import Dataset
from kpm_engine.machine.selection.problem import Problem
from kpm_engine.machine.selection.selector import DEFAULT_MAX_DIM, Choice
from kpm_engine.machine.solvers.classifier import Classifier, Regressor
from kpm_engine.machine.spec import Spec
from kpm_engine.runtime.arrays import Array, Indices, Labels, row_blocks
from kpm_engine.runtime.messages import Diagnostic

TIE = 1e-7  # scores this close differ only by the solver's rounding
UNBALANCED = 1.5  # the largest class over the smallest


@dataclass(frozen=True, eq=False)
class Predictor:
    """Holds only what is needed to score new points."""

    kernel: Kernel
    anchors: Array  # (anchors, features)
    expansion: Array  # Ψ_j(x) = Σ_i expansion[i, j]·k(anchors[i], x), for the functions in use
    classifiers: tuple[Classifier, ...]  # one for two classes, else one for each against the rest
    class_sizes: Indices  # in the training rows
    thresholds: Array  # of each classifier; see `kpm_engine.results.thresholds`

    @classmethod
    def of(cls, basis: Basis, classifiers: Sequence[Classifier], labels: Labels) -> "Predictor":
        used = slice(max(classifier.dimension for classifier in classifiers))
        is_regression = isinstance(classifiers[0], Regressor)
        codes = np.empty(0, np.intp) if is_regression else labels
        sizes = np.bincount(codes, minlength=len(classifiers))
        functions = (basis.kernel, basis.anchors, basis.expansion(used))
        return cls(*functions, tuple(classifiers), sizes, np.zeros(len(classifiers)))

    @property
    def nbytes(self) -> int:
        return self.expansion.nbytes  # the anchors belong to the basis

    def scores(self, x: Array) -> Array:
        """Score points: shape (points,) for two classes, and otherwise (points, classes)."""
        scores = np.empty((len(x), len(self.classifiers)))
        for rows in row_blocks(len(x), self.expansion.shape[1]):
            scores[rows] = self._score(self.kernel.expand(x[rows], self.anchors, self.expansion))
        return scores[:, 0] if len(self.classifiers) == 1 else scores

    def predict(self, x: Array) -> Labels:
        return self.predictions(self.scores(x))

    @property
    def is_regression(self) -> bool:
        return isinstance(self.classifiers[0], Regressor)

    def predictions(self, scores: Array) -> Labels:
        """Turn scores into classes. For regression they are the predictions already."""
        return scores if self.is_regression else classes_of(scores - self.thresholds)

    def error(self, labels: Labels, predicted: Labels) -> float:
        """Return the share of mistakes, or for regression the root mean squared error."""
        return (
            rmse(labels - predicted) if self.is_regression else float(np.mean(labels != predicted))
        )

    def test_error(self, sample: Dataset) -> float:
        return self.error(sample.labels_test, self.predict(sample.x_test))

    def test_confusion(self, sample: Dataset) -> "Confusion":
        predicted = self.predict(sample.x_test)
        return Confusion.of(sample.labels_test, predicted, len(sample.class_names))

    def scores_from(self, functions: Array) -> Array:
        """Score points where the eigenfunctions are known already."""
        scores = self._score(functions)
        return scores[:, 0] if len(self.classifiers) == 1 else scores

    def training_predictions(self, basis: Basis) -> Labels:
        # The basis is the argument, because a memo would have to hash its whole table of values.
        return self.predictions(self.scores_from(basis.values))

    def _score(self, functions: Array) -> Array:
        scores = np.column_stack([one.scores(functions) for one in self.classifiers])
        return scores if len(self.classifiers) == 1 else break_ties(scores, self.class_sizes)


def rmse(residuals: Array) -> float:
    return float(np.sqrt(np.mean(residuals**2)))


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


@dataclass(frozen=True, eq=False)
class Confusion:
    """Which classes are taken for which."""

    counts: Indices  # [true class, predicted class]

    @classmethod
    def of(cls, labels: Indices, predicted: Indices, classes: int) -> "Confusion":
        counts = np.bincount(labels * classes + predicted, minlength=classes**2)
        return cls(counts.reshape(classes, classes))

    @property
    def error(self) -> float:
        return float((self.counts.sum() - self.counts.trace()) / self.counts.sum())

    @property
    def balanced_error(self) -> float:
        """The mean of the error rates of the classes that occur."""
        sizes = self.counts.sum(axis=1)
        return float(1 - (self.counts.diagonal()[sizes > 0] / sizes[sizes > 0]).mean())

    @property
    def is_unbalanced(self) -> bool:
        sizes = self.counts.sum(axis=1)
        return bool(sizes.max() > UNBALANCED * sizes[sizes > 0].min())


@dataclass(frozen=True, eq=False)
class Fit:
    sample: Dataset
    spec: Spec  # as tuned
    basis: Basis
    problems: list[Problem]  # one for two classes, else one for each class against the rest
    choices: list[Choice]  # likewise
    predictor: Predictor
    predicted: Labels  # at each training point
    diagnostics: tuple[Diagnostic, ...]

    @property
    def kernel(self) -> Kernel:
        """The kernel that was chosen, or else the first."""
        return self.spec.basis.kernels[0]

    @property
    def has_metric(self) -> bool:
        return self.kernel.has_metric

    @property
    def eigenvalues(self) -> Array:
        longest = max(max(len(choice.risk), choice.dimension) for choice in self.choices)
        return self.basis.eigenvalues[: max(longest, DEFAULT_MAX_DIM)]

    def risks(self) -> list[Array]:
        """Return each J(D), to at least the chosen D. After a vote it is solved only now."""
        pairs = zip(self.problems, self.choices, strict=True)
        return [risk_through(problem, self.spec, choice.dimension) for problem, choice in pairs]

    def tau_bounds(self) -> list[float]:
        """Bound τ_D for each classifier. It is infinite unless the basis has a guarantee."""
        classifiers = self.predictor.classifiers
        return [self.spec.basis.tau_bound(self.basis, one.dimension) for one in classifiers]

    def train_error(self) -> float:
        return self.predictor.error(self.sample.labels, self.predicted)

    def train_confusion(self) -> Confusion:
        return Confusion.of(self.sample.labels, self.predicted, len(self.sample.class_names))

    def test_confusion(self) -> Confusion | None:
        """Count the predictions on the test rows, if there are any."""
        return self.predictor.test_confusion(self.sample) if len(self.sample.x_test) else None


def risk_through(problem: Problem, spec: Spec, dimension: int) -> Array:
    """Solve the curve that goes with the Spec's choice, to at least that dimension."""
    return problem.risk(max(spec.selector.curve_length(problem), dimension))

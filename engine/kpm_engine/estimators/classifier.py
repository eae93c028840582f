"""The Kernel Projection Machine as a scikit-learn classifier."""

import dataclasses
import warnings
from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassifierMixin
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import (
    check_consistent_length,
    column_or_1d,
    validate_data,
)

from kpm_engine.data.dataset import Dataset
from kpm_engine.data.task import Classes
from kpm_engine.estimators.base import KPMEstimator
from kpm_engine.estimators.inputs import dense, scheme_for, weighted_rows
from kpm_engine.machine.calibration import Calibration
from kpm_engine.machine.compilation import compile_settings
from kpm_engine.machine.fitting import fit
from kpm_engine.runtime.arrays import Array, Mask, Numbers
from kpm_engine.runtime.messages import InputError


class KPMClassifier(ClassifierMixin, KPMEstimator):
    """A classifier on kernel eigenfunctions: the average, or the Kernel Projection Machine.

    The default is the average, of many ridge fits on three kernels. Any other `select`, or a
    `dim`, gives the projection machine: the least hinge risk on the first D eigenfunctions, with D
    as the only regulariser. The input is not scaled; put a `StandardScaler` before this estimator
    if the features have different units.

    Parameters
    ----------
    kernel : str, optional
        The kernel's name, as for the flag `--kernel`. "rbf" is "gaussian". With "precomputed", X
        holds the kernel's values between its rows and the training rows. By default it is the
        Gaussian, and with no `sigma` the average adds a rough and a linear kernel.
    sigma : float, "scale" or "auto", optional
        The kernel's width. "scale" takes σ² as half the sum of the features' variances, and
        "auto" searches around that for the fewest mistakes on points left out. By default it is
        "scale", or √2 times that with a learned metric, which also learns a width of its own.
    learn_metric : bool, optional
        Whether to learn from the labels how much each feature counts in a distance. By default
        only the rule "auto" does, and only if no `sigma` is given.
    degree : int, default=3
        The degree of the polynomial kernel.
    kernel_params : dict, optional
        Any further parameters of the kernel, by name.
    select : str, default="auto"
        How D is chosen: "auto", "slope", "regression", "cv-dim", "cv-penalty", "cv-squared" or
        "holdout". "auto" is the average, which may improve between releases.
    dim : int, optional
        Use this D. Overrides `penalty`, `stretch` and `select`.
    penalty : float, optional
        Use the D that minimises the clipped risk plus `penalty * D`. Overrides `stretch` and
        `select`.
    stretch : pair of int, optional
        Take the penalty as twice the risk's slope between these dimensions. Overrides `select`.
    max_dim : int, optional
        The largest D considered. By default each rule finds its own.
    class_weight : "balanced" or dict, optional
        Weights on the classes' losses. "balanced" gives both sides of each two-class problem
        the same total weight.
    semi_supervised : {"alone", "pooled"}, optional
        Take the eigenfunctions from the unlabelled rows: alone, or pooled with the labelled.
    unlabelled : label, default=-1
        The value of y that marks an unlabelled row. It is read only with `semi_supervised`.
        With classes -1 and +1, choose another, such as 0 or NaN.
    extra_kernels : sequence, default=()
        Further kernels: each a width for a kernel of the same kind, a name, or "name:width".
    combine : {"join", "choose"}, default="join"
        Join the kernels' eigenfunctions in one span, or choose the pair (kernel, D) under one
        penalty. "choose" takes two classes.
    norm_bound : float, optional
        The largest RKHS norm R of the classifier. With it, "auto" cross-validates D.
    random_state : int, RandomState or None, default=None
        The seed of the folds, for the rules that have any. None gives the same folds each time.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
    method_ : {"average", "projection"}
    kernel_shares_ : dict
        Each kernel's share of an average of several, by its name.
    kernel_ : str
    sigma_ : float
        Of the kernel chosen, or else of the first.
    dim_ : int, or ndarray of shape (n_classes,) with more than two classes
        The chosen D, or the average's effective dimension.
    penalty_ : float, or ndarray of shape (n_classes,)
        NaN if `dim` was given, or the rule has no penalty.
    eigenvalues_ : ndarray
        The leading eigenvalues of K/n, not centred, largest first.
    risk_path_ : ndarray, or a list of one for each class
        The projection machine's clipped hinge risk on the training data, from D = 1. Beside the
        average, it and `eigenvalues_` are solved when one of them is first read.
    feature_importances_ : ndarray of shape (n_features,)
        Each feature's share of the changes in the probabilities. It is measured when first read.
    warnings_ : list of dict
        Doubts about the result, each with a "code" and a "message".

    References
    ----------
    L. Zwald, "Statistical performances of learning algorithm: Kernel Projection Machine and
    Kernel Principal Component Analysis", PhD thesis, Université Paris-Sud, 2005.
    """

    def __init__(
        self,
        *,
        kernel: str | None = None,
        sigma: float | str | None = None,
        learn_metric: bool | None = None,
        degree: int = 3,
        kernel_params: Mapping[str, float] | None = None,
        select: str = "auto",
        dim: int | None = None,
        penalty: float | None = None,
        stretch: tuple[int, int] | None = None,
        max_dim: int | None = None,
        class_weight: str | Mapping[Any, float] | None = None,
        semi_supervised: str | None = None,
        unlabelled: Any = -1,
        extra_kernels: Sequence[float | str] = (),
        combine: str = "join",
        norm_bound: float | None = None,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.kernel = kernel
        self.sigma = sigma
        self.learn_metric = learn_metric
        self.degree = degree
        self.kernel_params = kernel_params
        self.select = select
        self.dim = dim
        self.penalty = penalty
        self.stretch = stretch
        self.max_dim = max_dim
        self.class_weight = class_weight
        self.semi_supervised = semi_supervised
        self.unlabelled = unlabelled
        self.extra_kernels = extra_kernels
        self.combine = combine
        self.norm_bound = norm_bound
        self.random_state = random_state

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Fit on X, of shape (n_samples, n_features), and the labels y.

        Weights that are small whole numbers repeat their rows. Others multiply the rows' losses.
        Rows with equal `groups`, such as those of one patient, are always left out together.
        """
        settings = self._settings(
            balanced=self.class_weight == "balanced", norm_bound=self.norm_bound
        )
        points, targets, is_labelled = self._training_rows(dense(X), y)
        check_classification_targets(targets)
        points = self._own_coordinates(points)
        rows, row_weights = weighted_rows(sample_weight, len(points))
        kept, places = is_labelled[rows], np.cumsum(is_labelled) - 1
        scheme = scheme_for(groups, len(points), rows[kept])
        others, rows = points[rows[~kept]], rows[kept]
        points, targets = points[rows], targets[places[rows]]
        classes, labels = np.unique(targets, return_inverse=True)
        data = Dataset.of(points, labels, Classes(tuple(str(name) for name in classes)))
        data = dataclasses.replace(data, x_unlabelled=others, given_scheme=scheme)
        weights = self._class_weights(classes, targets)
        own_weights = None if row_weights is None else Numbers(row_weights[kept])
        result = fit(*compile_settings(settings, data, None, weights, own_weights))

        self.classes_ = classes
        self._keep(result, settings)
        # As in scikit-learn, the probabilities describe the classes as `class_weight` weighs them.
        assert isinstance(self._calibration, Calibration)
        self._calibration = self._calibration.as_weighed()
        return self

    def decision_function(self, X: ArrayLike) -> Array:
        """Score each row.

        With two classes the shape is (n_samples,), and a positive score means `classes_[1]`.
        With more it is (n_samples, n_classes), and the highest score wins.
        """
        points = self._new_points(X)
        return self._predictor.scores(points)

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """Predict each row's class. With two classes, a score of 0 gives `classes_[1]`."""
        points = self._new_points(X)
        return self.classes_[self._predictor.predict(points)]

    def predict_proba(self, X: ArrayLike) -> Array:
        """Give each class's probability. The class that `predict` gives has the highest."""
        scores = self.decision_function(X)
        return self._calibration(scores)

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """Return the accuracy. Under `semi_supervised`, unlabelled rows do not count."""
        if self.semi_supervised is None:
            return super().score(X, y, sample_weight)
        check_consistent_length(X, y, sample_weight)
        is_labelled, targets = self._labelled(y)
        weights = None if sample_weight is None else np.asarray(sample_weight)[is_labelled]
        return float(np.average(self.predict(X)[is_labelled] == targets, weights=weights))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = self.combine != "choose"
        return tags

    def _training_rows(self, X: ArrayLike, y: ArrayLike) -> tuple[Array, NDArray[Any], Mask]:
        """Return the points, the labels of those that have one, and which those are."""
        if self.semi_supervised is None or y is None:
            points, targets = validate_data(self, X, y, dtype=np.float64, order="C")
            return points, targets, np.ones(len(points), dtype=bool)
        points = validate_data(self, X, dtype=np.float64, order="C")
        check_consistent_length(points, y)
        is_labelled, targets = self._labelled(y)
        if not is_labelled.all() and (targets == targets[0]).all():
            raise InputError(
                f"The labelled rows hold only one class, as {self.unlabelled!r} marks a row with "
                "no label. Label a row of each class; or, if that value is a class, mark the "
                "unlabelled rows with another and pass it as `unlabelled`."
            )
        if str(self.unlabelled) == "-1":
            _doubt_the_mark(targets, len(points) - len(targets))
        return points, targets, is_labelled

    def _labelled(self, y: ArrayLike) -> tuple[Mask, NDArray[Any]]:
        """Return a mask of the rows that have a label, and those labels."""
        values, mark = column_or_1d(y, warn=True), self.unlabelled
        is_missing = np.fromiter(map(_is_missing, values), bool, len(values))
        if values.dtype.kind == "U":  # numpy has made a word of the mark, too
            is_labelled = values != str(mark)
        elif _is_missing(mark):
            is_labelled = ~is_missing
        elif is_missing.any():
            raise InputError("Some labels are missing. To use those rows, pass unlabelled=None.")
        else:
            is_labelled = values != mark
        if not is_labelled.any():
            raise InputError(f"No row has a label: all are marked {mark!r}.")
        targets = values[is_labelled]
        # The mark may be all that made them objects.
        return is_labelled, np.array(targets.tolist()) if targets.dtype == object else targets

    def _class_weights(
        self, classes: NDArray[Any], targets: NDArray[Any]
    ) -> tuple[float, ...] | None:
        if self.class_weight is None or self.class_weight == "balanced":
            return None
        weights = compute_class_weight(self.class_weight, classes=classes, y=targets)
        if not (np.isfinite(weights) & (weights > 0)).all():
            raise InputError(f"class_weight must hold positive numbers, not {self.class_weight}.")
        return tuple(weights.tolist())


def _is_missing(value: Any) -> bool:
    """Say whether the value is None, NaN, or pandas's NA, which has no truth value."""
    return value is None or not isinstance(same := value == value, bool | np.bool_) or not same


def _doubt_the_mark(targets: NDArray[Any], hidden: int) -> None:
    """Warn if few labels are ±1 and many are 0, since 0 then probably marks the unlabelled."""
    if targets.dtype.kind in "if" and set(targets.tolist()) == {0, 1}:
        ones = int(targets.sum())
        if hidden and len(targets) - ones > 2 * (hidden + ones):
            warnings.warn(
                "The rows marked −1 are taken as unlabelled, and the many marked 0 as a class. "
                "If your classes are ±1, pass unlabelled=0.",
                stacklevel=4,
            )

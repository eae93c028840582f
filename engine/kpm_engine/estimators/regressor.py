"""The Kernel Projection Machine with the squared loss, as a scikit-learn regressor."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import RegressorMixin
from sklearn.utils.validation import check_consistent_length, column_or_1d, validate_data

from kpm_engine.data.dataset import Dataset
from kpm_engine.data.task import Amounts
from kpm_engine.estimators.base import KPMEstimator
from kpm_engine.estimators.inputs import dense, scheme_for, weighted_rows
from kpm_engine.machine.compilation import compile_settings
from kpm_engine.machine.fitting import fit
from kpm_engine.runtime.arrays import Array, Numbers
from kpm_engine.runtime.messages import InputError


class KPMRegressor(RegressorMixin, KPMEstimator):
    """Least squares on kernel eigenfunctions: the average, or the Kernel Projection Machine.

    The input is not scaled; put a `StandardScaler` before this estimator if the features have
    different units. The target may be in any unit.

    Parameters
    ----------
    kernel, sigma, degree, kernel_params, select, dim, stretch, max_dim, extra_kernels, combine,
    random_state
        As for `KPMClassifier`.
    learn_metric : bool, optional
        Whether to learn from the target how much each feature counts in a distance, and to even
        out skewed features. By default only the rule "auto" does, and only if no `sigma` is given.
    penalty : float, optional
        Use the D that minimises the mean squared error plus `penalty * D`. Mallows' penalty is
        twice the noise's variance over the number of rows.
    semi_supervised : {"alone", "pooled"}, optional
        Take the eigenfunctions from the rows whose target is NaN: alone, or pooled with the others.

    Attributes
    ----------
    method_, kernel_shares_, kernel_, sigma_, dim_, penalty_, eigenvalues_, warnings_
        As for `KPMClassifier`.
    risk_path_ : ndarray
        The projection machine's mean squared error on the training data, from D = 1.
    feature_importances_ : ndarray of shape (n_features,)
        Each feature's share of the changes in the predictions. It is measured when first read.

    References
    ----------
    L. Zwald, "Statistical performances of learning algorithm: Kernel Projection Machine and
    Kernel Principal Component Analysis", PhD thesis, Université Paris-Sud, 2005, section 5.2.1.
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
        semi_supervised: str | None = None,
        extra_kernels: Sequence[float | str] = (),
        combine: str = "join",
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
        self.semi_supervised = semi_supervised
        self.extra_kernels = extra_kernels
        self.combine = combine
        self.random_state = random_state

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Fit on X, of shape (n_samples, n_features), and the numbers y.

        Weights that are small whole numbers repeat their rows. Others multiply the rows' losses.
        Rows with equal `groups`, such as those of one patient, are always left out together.
        """
        settings = self._settings()
        points, targets = self._training_rows(dense(X), y)
        points = self._own_coordinates(points)
        rows, weights = weighted_rows(sample_weight, len(points))
        kept = ~np.isnan(targets[rows])
        data = Dataset.of(points[rows[kept]], targets[rows[kept]], Amounts())
        scheme = scheme_for(groups, len(points), rows[kept])
        data = dataclasses.replace(data, x_unlabelled=points[rows[~kept]], given_scheme=scheme)
        row_weights = None if weights is None else Numbers(weights[kept])
        self._keep(fit(*compile_settings(settings, data, row_weights=row_weights)), settings)
        return self

    def predict(self, X: ArrayLike) -> Array:
        """Predict each row's target."""
        points = self._new_points(X)
        return self._predictor.scores(points)

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """Return R². Under `semi_supervised`, rows whose target is NaN do not count."""
        if self.semi_supervised is None:
            return super().score(X, y, sample_weight)
        targets = _numbers(column_or_1d(y))
        weights = ~np.isnan(targets) * np.asarray(1.0 if sample_weight is None else sample_weight)
        return super().score(X, np.nan_to_num(targets), weights)

    def _training_rows(self, X: ArrayLike, y: ArrayLike) -> tuple[Array, Array]:
        if self.semi_supervised is None or y is None:
            points, targets = validate_data(self, X, y, dtype=np.float64, order="C")
            if np.isnan(targets := _numbers(targets)).any():
                raise InputError("The target holds NaN. Drop those rows, or set semi_supervised.")
            return points, targets
        points = validate_data(self, X, dtype=np.float64, order="C")
        check_consistent_length(points, y)
        return points, _numbers(column_or_1d(y, warn=True))


def _numbers(targets: np.ndarray) -> Array:
    try:
        return targets.astype(np.float64)
    except ValueError as error:
        raise InputError(f"The target must hold numbers ({error}). Use KPMClassifier.") from None

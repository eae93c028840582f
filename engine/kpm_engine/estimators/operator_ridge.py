"""Ridge regression with curves as outputs, as a scikit-learn regressor."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from kpm_engine.basis.eigenfunctions import MAX_EXACT_POINTS
from kpm_engine.basis.kernels import Gaussian, natural_width
from kpm_engine.data.columns.cells import MAX_FEATURE
from kpm_engine.estimators.inputs import dense, weighted_rows
from kpm_engine.runtime.arrays import Array
from kpm_engine.runtime.messages import InputError, require_number, require_one_of, require_whole
from kpm_engine.theory.labs.curves import OPERATORS, Examples, OutputGrid
from kpm_engine.theory.labs.ridge import Ridge, best_penalty
from kpm_engine.theory.settings import SIGMA_RANGE

PENALTY_RANGE = (1e-15, 1e15)


class OperatorRidge(MultiOutputMixin, RegressorMixin, BaseEstimator):
    """Minimises (1/m) Σ ‖y_i − f(x_i)‖² + λ‖f‖² for the kernel exp(−‖x − x′‖²/2σ²)·g(t).

    Each row of y is a curve, sampled at t = ½/T, ..., (T − ½)/T, and ‖y‖² is the mean of its
    squares. The input is not scaled, and there is no intercept.

    Parameters
    ----------
    sigma : float or "scale", default="scale"
        "scale" takes σ² as half the sum of the features' variances.
    penalty : float or "loo", default="loo"
        λ, above 0. "loo" chooses it by exact leave-one-out, from 1e-8 to 10.
    operator : {"identity", "multiplication"}, default="identity"
        g(t) = 1, or g(t) = (exp(−t²) + 1)²/4. With the identity, the predictions are those of
        scikit-learn's `KernelRidge(kernel="rbf", gamma=1 / (2 * sigma**2), alpha=m * penalty)`.

    Attributes
    ----------
    sigma_, penalty_ : float
        As used.
    loo_error_ : float
        The mean squared error of exact leave-one-out at `penalty_`.

    References
    ----------
    Julien Audiffren and Hachem Kadri, "Stabilité uniforme de la régression non linéaire par
    moindres carrés régularisés avec des noyaux à valeurs opérateurs".
    """

    def __init__(
        self,
        *,
        sigma: float | str = "scale",
        penalty: float | str = "loo",
        operator: str = "identity",
    ) -> None:
        self.sigma = sigma
        self.penalty = penalty
        self.operator = operator

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit on X, of shape (m, n_features), and y, of shape (m, T) or (m,).

        With weights, the mean over the examples is a weighted one.
        """
        require_one_of("operator", self.operator, list(OPERATORS))
        sigma = _number_unless("scale", "sigma", self.sigma, SIGMA_RANGE)
        penalty = _number_unless("loo", "penalty", self.penalty, PENALTY_RANGE)
        _require_equal_lengths(y)
        inputs = {"dtype": np.float64, "ensure_min_samples": 2}
        outputs = {"dtype": np.float64, "ensure_2d": False}
        points, curves = validate_data(self, dense(X), y, validate_separately=(inputs, outputs))
        if len(points) != len(curves):
            raise InputError(f"X has {len(points):,} rows, but y has {len(curves):,}.")
        rows, weights = weighted_rows(sample_weight, len(points))
        points, curves = points[rows], curves[rows]
        require_whole("The number of examples", len(points), 2, MAX_EXACT_POINTS)
        if max(np.abs(points).max(), np.abs(curves).max()) > MAX_FEATURE:
            raise InputError(f"Some values exceed {MAX_FEATURE:g} in size. Rescale the data.")

        self._curve_shape = curves.shape[1:]
        curves = curves.reshape(len(points), -1)
        self.sigma_ = sigma or float(np.clip(natural_width(points) or 1.0, *SIGMA_RANGE))
        examples = Examples(points, curves, OutputGrid.even(curves.shape[1]))
        ridge = Ridge(Gaussian(self.sigma_), self.operator, examples, weights)
        self.penalty_ = penalty or best_penalty(ridge.left_out_risks())
        self.loo_error_ = ridge.left_out_risk(self.penalty_)
        self._function = ridge.fit(self.penalty_)
        return self

    def predict(self, X: ArrayLike) -> Array:
        """Predict one curve for each row, or one number if y had one dimension."""
        check_is_fitted(self, "penalty_")
        points = validate_data(self, dense(X), dtype=np.float64, reset=False)
        return self._function(points).reshape(len(points), *self._curve_shape)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


def _number_unless(word: str, name: str, value: Any, span: tuple[float, float]) -> float | None:
    if isinstance(value, str) and value == word:
        return None
    require_number(f"{name}, unless it is {word!r},", value, *span)
    return float(value)


def _require_equal_lengths(curves: Any) -> None:
    """numpy's own complaint about a ragged list does not say which row is at fault."""
    is_objects = getattr(curves, "dtype", None) == np.dtype(object) and np.ndim(curves) == 1
    if is_objects or isinstance(curves, list | tuple):
        lengths = [np.size(curve) for curve in curves]
        for row, length in enumerate(lengths):
            if length != lengths[0]:
                raise InputError(
                    f"The curves are of unequal length: y[{row}] has {length} samples, "
                    f"and y[0] has {lengths[0]}."
                )

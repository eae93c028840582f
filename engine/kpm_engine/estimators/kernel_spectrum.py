"""Kernel PCA as a scikit-learn transformer."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.linear_model import RidgeCV
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from kpm_engine.basis.eigenfunctions import MAX_EXACT_POINTS, compute_basis
from kpm_engine.basis.kernels import Gaussian, natural_width
from kpm_engine.estimators.inputs import PRECOMPUTED, Coordinates, dense, own_kernel, weighted_rows
from kpm_engine.runtime.arrays import Array
from kpm_engine.runtime.messages import (
    Diagnostic,
    InputError,
    require_number,
    require_one_of,
    require_whole,
)
from kpm_engine.theory.comparison import Comparison, tails
from kpm_engine.theory.draws import truth_diagnostics
from kpm_engine.theory.populations import LAWS, make_population
from kpm_engine.theory.settings import COMPUTED, SHOWN, SIGMA_RANGE, SpectrumSettings
from kpm_engine.theory.truth import truth_of

MAX_LANDMARKS = 500
RIDGES = np.geomspace(1e-9, 100, 12)


class PreImage:
    """Ridge regression of the points on their coordinates and on bumps around some of those.

    The ridge is chosen by leave-one-out. With a linear kernel the linear part alone is exact.
    """

    def __init__(self, coordinates: Array, points: Array) -> None:
        self._unit = natural_width(coordinates) or 1.0
        rows = np.random.default_rng(0).permutation(len(points))[:MAX_LANDMARKS]
        self._landmarks = coordinates[rows] / self._unit
        self._ridge = RidgeCV(RIDGES).fit(self._features(coordinates), points)

    def __call__(self, coordinates: Array) -> Array:
        return self._ridge.predict(self._features(coordinates)).reshape(len(coordinates), -1)

    def _features(self, coordinates: Array) -> Array:
        scaled = coordinates / self._unit
        bumps = Gaussian(1.0)(scaled, self._landmarks)
        # The coordinates weigh so much that the ridge leaves a linear map almost free.
        return np.hstack([10 * scaled, bumps])


class KernelSpectrum(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """The leading eigenfunctions of a kernel under a sample. The input is not scaled.

    Parameters
    ----------
    n_components : int or None, default=20
        Lowered to the numerical rank if that is less, with an entry in `warnings_`. None takes
        as many as the rank.
    kernel : str, default="gaussian"
        Also "laplacian", "polynomial", "linear", and on [0, 1] "sobolev" and "brownian".
        "rbf" is "gaussian". With "precomputed", X holds the kernel's values between its rows and
        the training rows.
    sigma : float or "scale", default="scale"
        "scale" takes σ² as half the sum of the features' variances.
    degree : int, default=3
        Of the polynomial kernel.
    order : {1, 2, 3}, default=1
        Of the Sobolev kernel.
    kernel_params : dict, optional
        Any further parameters of the kernel, by name.
    centered : bool, default=False
        If true, the output is that of scikit-learn's `KernelPCA`, up to signs.
    normalization : {"rkhs", "l2"}, default="rkhs"
        In which norm each function has length 1. "rkhs" gives kernel-PCA coordinates.

    Attributes
    ----------
    eigenvalues_ : ndarray of shape (n_components_,)
        Of K/n, largest first.
    reconstruction_errors_ : ndarray of shape (n_components_,)
        The mean squared distance of the training points from the first d functions' span.
    n_components_ : int
    sigma_ : float
    warnings_ : list of dict
    """

    def __init__(
        self,
        n_components: int | None = SHOWN,
        *,
        kernel: str = "gaussian",
        sigma: float | str = "scale",
        degree: int = 3,
        order: int = 1,
        kernel_params: dict[str, float] | None = None,
        centered: bool = False,
        normalization: str = "rkhs",
    ) -> None:
        self.n_components = n_components
        self.kernel = kernel
        self.sigma = sigma
        self.degree = degree
        self.order = order
        self.kernel_params = kernel_params
        self.centered = centered
        self.normalization = normalization

    def fit(self, X: ArrayLike, y: object = None, sample_weight: ArrayLike | None = None) -> Self:
        """Fit on X, of shape (n_samples, n_features). Weights are the rows' probabilities."""
        if self.n_components is not None:
            require_whole("n_components", self.n_components, 1)
        require_one_of("normalization", self.normalization, ["rkhs", "l2"])
        points = validate_data(self, dense(X), dtype=np.float64, order="C", ensure_min_samples=2)
        self._coordinates = Coordinates.of(points) if self.kernel == PRECOMPUTED else None
        rows, weights = weighted_rows(sample_weight, len(points))
        points = points[rows] if self._coordinates is None else self._coordinates(points[rows])
        require_whole("The number of points", len(points), 2, MAX_EXACT_POINTS)
        sigma: Any = self.sigma
        if isinstance(sigma, str) and sigma == "scale":
            sigma = float(np.clip(natural_width(points) or 1.0, *SIGMA_RANGE))
        require_number("sigma", sigma, *SIGMA_RANGE)
        if not isinstance(self.centered, bool | np.bool_):
            raise InputError(f"centered must be True or False, not {self.centered!r}.")
        settings = SpectrumSettings(
            kernel=own_kernel(self.kernel),
            sigma=sigma,
            degree=self.degree,
            order=self.order,
            kernel_params=tuple(dict(self.kernel_params or {}).items()),
        )
        settings.check()
        # A few more than asked, so that `compare` sees the whole of a repeated eigenvalue.
        wanted = self.n_components or len(points)
        count, measure = (
            wanted + COMPUTED - SHOWN,
            None if weights is None else weights / len(weights),
        )
        self._basis = basis = compute_basis(
            settings.make_kernel(), points, count, measure, bool(self.centered)
        )
        self._pre_images: list[PreImage] = []  # filled when first needed
        self.sigma_ = float(sigma)
        self.n_components_ = self._n_features_out = size = min(int(wanted), basis.size)
        self.eigenvalues_ = basis.eigenvalues[:size].copy()
        self.reconstruction_errors_ = tails(basis)[:size]
        message = (
            f"There are {size} components, not {self.n_components}: that is the numerical rank."
        )
        is_short = size < (self.n_components or 0)
        self.warnings_ = [Diagnostic("rank", message).as_dict()] if is_short else []
        return self

    def transform(self, X: ArrayLike) -> Array:
        """Evaluate the eigenfunctions at each row, with shape (n_samples, n_components_)."""
        check_is_fitted(self, "eigenvalues_")
        points = validate_data(self, dense(X), dtype=np.float64, reset=False)
        points = points if self._coordinates is None else self._coordinates(points)
        values = self._basis.evaluate(points, self.n_components_)
        return values * np.sqrt(self.eigenvalues_) if self.normalization == "rkhs" else values

    def inverse_transform(self, X: ArrayLike) -> Array:
        """Find the points that have those coordinates, with shape (n_samples, n_features).

        As in `KernelPCA`, this is a regression on the training rows, so it is approximate. It is
        learnt at the first call, and needs no `fit_inverse_transform`.
        """
        check_is_fitted(self, "eigenvalues_")
        if self._coordinates is not None:
            raise InputError("A precomputed kernel has no points to go back to.")
        given, roots = check_array(X, dtype=np.float64), np.sqrt(self.eigenvalues_)
        if given.shape[1] != len(roots):
            raise InputError(f"X has {given.shape[1]} components, and the fit has {len(roots)}.")
        if not self._pre_images:
            coordinates = self._basis.values[:, : len(roots)] * roots
            self._pre_images.append(PreImage(coordinates, self._basis.points))
        return self._pre_images[0](given if self.normalization == "rkhs" else given * roots)

    def compare(self, law: str = "gaussian", scale: float = 1.0) -> dict[str, Any]:
        """Set the fitted spectrum beside the true one of a law.

        `law` is "gaussian", "two-bumps", "uniform" or "gaussian-2d". The keys are `empirical`
        and `true` (eigenvalues), `errors` (L2, of the aligned functions) and `warnings`.
        """
        check_is_fitted(self, "eigenvalues_")
        require_one_of("law", law, list(LAWS))
        if self._coordinates is not None:
            raise InputError("A precomputed kernel has no true spectrum to compare with.")
        population, basis = make_population(law, scale), self._basis
        if population.n_features != self.n_features_in_:
            raise InputError(
                f"The law {law!r} has {population.n_features} features, "
                f"and the data had {self.n_features_in_}."
            )
        truth = truth_of(basis.kernel, population, basis.size, basis.offsets is not None)
        errors = Comparison(basis, truth.basis).errors(self.normalization == "rkhs")
        size = min(self.n_components_, len(errors))
        return {
            "empirical": basis.eigenvalues[:size].copy(),
            "true": truth.basis.eigenvalues[:size],
            "errors": errors[:size],
            "warnings": [
                diagnostic.as_dict() for diagnostic in truth_diagnostics(truth, population)
            ],
        }

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse, tags.input_tags.pairwise = True, self.kernel == PRECOMPUTED
        return tags

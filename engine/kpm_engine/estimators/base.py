"""What the classifier and the regressor share: their settings, and what they keep of a fit."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from msgspec.structs import replace
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from kpm_engine.basis.registry import kernel_name
from kpm_engine.estimators.inputs import PRECOMPUTED, Coordinates, dense, own_kernel
from kpm_engine.machine.curves import Curves
from kpm_engine.machine.model import Fit
from kpm_engine.machine.settings import ModelSettings
from kpm_engine.results.importance import importances, probe_rows
from kpm_engine.results.stored.record import FitRecord
from kpm_engine.runtime.arrays import Array
from kpm_engine.runtime.messages import InputError

COMPUTED_WHEN_READ = ("eigenvalues_", "risk_path_", "feature_importances_")


class KPMEstimator(BaseEstimator):
    kernel: str | None
    sigma: float | str | None
    learn_metric: bool | None
    degree: int
    kernel_params: Mapping[str, float] | None
    select: str
    dim: int | None
    penalty: float | None
    stretch: tuple[int, int] | None
    max_dim: int | None
    semi_supervised: str | None
    extra_kernels: Sequence[float | str]
    combine: str
    random_state: int | np.random.RandomState | None

    @property
    def risk_path_(self) -> Array | list[Array]:
        risks = self._solved_curves().risks
        return risks[0] if len(risks) == 1 else risks

    @property
    def eigenvalues_(self) -> Array:
        return self._solved_curves().eigenvalues

    @property
    def feature_importances_(self) -> Array:
        check_is_fitted(self, "dim_")
        if self._coordinates is not None:
            raise AttributeError("A precomputed kernel has no features to weigh.")
        if not self._importances:
            widths = [1] * self.n_features_in_
            self._importances.append(
                importances(self._predictor, self._calibration, self._probes, widths)
            )
        return self._importances[0]

    def __dir__(self) -> list[str]:
        """List the attributes, less the slow ones: a notebook reads all that are listed."""
        names = object.__dir__(self)
        return [name for name in names if name not in COMPUTED_WHEN_READ and hasattr(self, name)]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse, tags.input_tags.pairwise = True, self.kernel == PRECOMPUTED
        return tags

    def _own_coordinates(self, points: Array) -> Array:
        """Turn a precomputed kernel into points, and remember how."""
        self._coordinates = Coordinates.of(points) if self.kernel == PRECOMPUTED else None
        return points if self._coordinates is None else self._coordinates(points)

    def _solved_curves(self) -> Curves:
        check_is_fitted(self, "dim_")
        curves = self._curves[0]
        self._curves[0] = curves = curves if isinstance(curves, Curves) else curves()
        return curves

    def _keep(self, result: Fit, settings: ModelSettings) -> None:
        dimensions = result.dimensions
        penalties = [np.nan if penalty is None else penalty for penalty in result.penalties]
        self.method_, self.kernel_shares_ = result.method, result.kernel_shares
        self.kernel_ = PRECOMPUTED if self._coordinates else kernel_name(result.kernel)
        self.sigma_ = result.kernel.width or result.spec.sigma
        self.dim_ = np.array(dimensions) if dimensions[1:] else dimensions[0]
        self.penalty_ = np.array(penalties) if dimensions[1:] else penalties[0]
        self.warnings_ = [diagnostic.as_dict() for diagnostic in result.diagnostics]
        self._predictor, self._fitted_settings = result.predictor, settings
        self._calibration, self._record = result.calibration(), FitRecord.of(result)
        self._probes = probe_rows(result.sample.x, result.predictor)
        # These two are filled in when first read, since that can take longer than the fit.
        self._importances: list[Array] = []
        self._curves: list[Curves | Callable[[], Curves]] = [
            Curves.of(result) or partial(Curves.solved, result.sample, result.spec, dimensions[0])
        ]

    def _new_points(self, X: ArrayLike) -> Array:
        check_is_fitted(self, "dim_")
        points = validate_data(self, dense(X), dtype=np.float64, reset=False)
        return points if self._coordinates is None else self._coordinates(points)

    def _settings(self, **own: Any) -> ModelSettings:
        sigma: Any = self.sigma
        if isinstance(sigma, str) and sigma not in ("scale", "auto"):
            raise InputError(f"sigma must be a positive number, 'scale' or 'auto', not {sigma!r}.")
        if self.kernel == PRECOMPUTED and (self.learn_metric or len(self.extra_kernels)):
            raise InputError("learn_metric and extra_kernels need features, not a kernel matrix.")
        stretch: Any = self.stretch
        extras: Any = self.extra_kernels
        is_scale, learn_metric = isinstance(sigma, str) and sigma == "scale", self.learn_metric
        settings = ModelSettings(
            kernel=own_kernel(self.kernel),
            sigma=None if is_scale else sigma,
            learn_metric=False if is_scale and learn_metric is None else learn_metric,
            degree=self.degree,
            kernel_params=tuple(dict(self.kernel_params or {}).items()),
            select=self.select,
            dim=self.dim,
            penalty=self.penalty,
            stretch=tuple(stretch) if isinstance(stretch, list | np.ndarray) else stretch,
            max_dim=self.max_dim,
            semi_supervised=self.semi_supervised,
            extra_kernels=tuple(extras) if isinstance(extras, list | np.ndarray) else extras,
            combine=self.combine,
            **own,
        )
        settings.check()
        return replace(settings, seed=self._seed()) if settings.uses_folds else settings

    def _seed(self) -> int | None:
        if self.random_state is None or isinstance(self.random_state, int | np.integer):
            return None if self.random_state is None else int(self.random_state)
        return int(check_random_state(self.random_state).randint(2**31 - 1))

"""Map kernel-PCA coordinates back to the points that they most likely came from."""

import numpy as np
from sklearn.linear_model import RidgeCV

from kpm_engine.basis.kernels import Gaussian, natural_width
from kpm_engine.runtime.arrays import Array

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

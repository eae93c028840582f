"""The generators for regression: a known function on [0, 1] or its square, with normal noise."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from kpm_engine.runtime.arrays import Array


@dataclass(frozen=True)
class Function:
    title: str
    values: Callable[[Array], Array]  # of points with shape (n, features)
    noise: float  # the standard deviation
    sigma: float  # narrow enough that the kernel has the dimensions to fit noise
    n_features: int = 1

    def sample(self, size: int, seed: tuple[int, ...]) -> tuple[Array, Array]:
        """Draw points and their targets. A larger sample begins with the smaller one."""
        x = np.random.default_rng([*seed, 0]).random((size, self.n_features))
        return x, self.values(x) + self.noise * np.random.default_rng([*seed, 1]).normal(size=size)


def _smooth(x: Array) -> Array:
    return np.sin(2 * np.pi * x[:, 0]) + 0.5 * np.sin(5 * np.pi * x[:, 0])


def _jump(x: Array) -> Array:
    return np.sin(np.pi * x[:, 0]) * np.where(x[:, 0] < 0.6, 1.0, -1.0)


def _chirp(x: Array) -> Array:
    return np.sin(12 * np.pi * x[:, 0] ** 2.5)


def _hills(x: Array) -> Array:
    def hill(centre: tuple[float, float], width: float) -> Array:
        return np.exp(-((x - centre) ** 2).sum(axis=1) / (2 * width**2))

    return 2 * hill((0.3, 0.35), 0.17) - 1.5 * hill((0.72, 0.68), 0.13) + hill((0.8, 0.2), 0.12)


FUNCTIONS: dict[str, Function] = {
    "smooth": Function("Smooth curve", _smooth, 0.3, 0.03),
    "jump": Function("Curve with a jump", _jump, 0.25, 0.015),
    "chirp": Function("Varying frequency", _chirp, 0.25, 0.015),
    "hills": Function("Hills, in two dimensions", _hills, 0.3, 0.12, n_features=2),
}

"""Define laws of unlabelled points, each with a sampler and a quadrature rule."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from kpm_engine.data.dataset import Dataset
from kpm_engine.data.sources.generators import GENERATORS
from kpm_engine.data.sources.law import Law
from kpm_engine.data.sources.sources import Generated, Source
from kpm_engine.runtime.arrays import Array
from kpm_engine.runtime.messages import require_number

REFERENCE_SIZE = 2_000
SCALE_RANGE = (1e-3, 1e3)
Seed = tuple[int, ...]


class Population(ABC):
    is_bounded: ClassVar[bool] = False
    n_features: int

    @abstractmethod
    def sample(self, size: int, seed: Seed) -> Array:
        """Draw `size` points. With the same seed, a larger sample extends a smaller one."""

    @abstractmethod
    def quadrature(self, budget: int) -> tuple[Array, Array]:
        """Return about `budget` nodes, and positive weights that sum to 1."""

    def density(self, x: Array) -> Array | None:
        """Return the density at x, or None unless the law has one feature and a density."""
        return None


@dataclass(frozen=True)
class Normal(Population):
    scale: float
    n_features: int = 1

    def sample(self, size: int, seed: Seed) -> Array:
        return self.scale * np.random.default_rng(seed).standard_normal((size, self.n_features))

    def quadrature(self, budget: int) -> tuple[Array, Array]:
        # Even steps integrate smooth, decaying functions to rounding error.
        reach, count = (10, budget) if self.n_features == 1 else (8, round(1.13 * budget**0.5))
        axes = np.meshgrid(*[np.linspace(-reach, reach, count)] * self.n_features)
        nodes = np.column_stack([axis.ravel() for axis in axes])
        nodes = nodes[(nodes**2).sum(axis=1) <= reach**2]
        weights = np.exp(-(nodes**2).sum(axis=1) / 2)
        return self.scale * nodes, weights / weights.sum()

    def density(self, x: Array) -> Array:
        return np.exp(-((x / self.scale) ** 2) / 2) / (self.scale * np.sqrt(2 * np.pi))


@dataclass(frozen=True)
class TwoBumps(Population):
    """Mixes two Gaussians: 60% of the mass around −scale, and 40% around +scale."""

    scale: float
    n_features: int = 1

    def sample(self, size: int, seed: Seed) -> Array:
        sides, noise = np.random.default_rng(seed).spawn(2)
        centres = np.where(sides.random(size) < 0.6, -1.0, 1.0)
        return self.scale * (centres + 0.4 * noise.standard_normal(size))[:, None]

    def quadrature(self, budget: int) -> tuple[Array, Array]:
        nodes = np.linspace(-5, 5, budget) * self.scale
        return nodes[:, None], self.density(nodes) / self.density(nodes).sum()

    def density(self, x: Array) -> Array:
        bump = Normal(0.4 * self.scale).density
        return 0.6 * bump(x + self.scale) + 0.4 * bump(x - self.scale)


@dataclass(frozen=True)
class Uniform(Population):
    is_bounded = True
    n_features: int = 1

    def sample(self, size: int, seed: Seed) -> Array:
        return np.random.default_rng(seed).random((size, 1))

    def quadrature(self, budget: int) -> tuple[Array, Array]:
        return (np.arange(budget)[:, None] + 0.5) / budget, np.full(budget, 1 / budget)

    def density(self, x: Array) -> Array:
        return np.ones(len(x))


@dataclass(frozen=True)
class Planar(Population):
    """Draws from a two-dimensional generator, and drops its labels."""

    law: Law
    n_features: int = 2

    def sample(self, size: int, seed: Seed) -> Array:
        return self.law.sample(size, seed)[0]

    def quadrature(self, budget: int) -> tuple[Array, Array]:
        return self.law.quadrature(budget)


class Reference(Population):
    """Uses a data set's rows in place of its unknown law, and draws them with replacement."""

    is_bounded = True

    def __init__(self, data: Dataset) -> None:
        self.rows = reference_rows(data)
        self.n_features = self.rows.shape[1]

    @property
    def nbytes(self) -> int:
        return self.rows.nbytes

    def sample(self, size: int, seed: Seed) -> Array:
        return self.rows[(np.random.default_rng(seed).random(size) * len(self.rows)).astype(int)]

    def quadrature(self, budget: int) -> tuple[Array, Array]:
        return self.rows, np.full(len(self.rows), 1 / len(self.rows))


def reference_rows(data: Dataset) -> Array:
    """Return up to `REFERENCE_SIZE` rows that represent the data's law."""
    if data.law is not None:
        return data.x_test[:REFERENCE_SIZE]
    pool = np.concatenate([data.x, data.x_test])
    return pool[np.random.default_rng(0).permutation(len(pool))[:REFERENCE_SIZE]]


LAWS = {
    "gaussian": "Gaussian on a line",
    "two-bumps": "Two bumps on a line",
    "uniform": "Uniform on [0, 1]",
    "gaussian-2d": "Gaussian in the plane",
}
SCALED_LAWS = ("gaussian", "two-bumps", "gaussian-2d")


def make_population(law: str | Source, scale: float) -> Population:
    """Return the population for a key of `LAWS`, or for any source of data."""
    require_number("scale", scale, *SCALE_RANGE)
    if isinstance(law, str):
        kinds = [Normal(scale), TwoBumps(scale), Uniform(), Normal(scale, 2)]
        return dict(zip(LAWS, kinds, strict=True))[law]
    if isinstance(law, Generated) and law.name in GENERATORS:
        known = Law(GENERATORS[law.name].pieces, law.noise, law.balance)
        if known.n_features == 2:
            return Planar(known)
    return Reference(law.load())

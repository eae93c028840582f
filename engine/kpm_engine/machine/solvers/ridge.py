"""Ridge regression on the first D principal components of some features, for every D and λ at once.

Let F hold the centred features, FᵀF = V diag(e) Vᵀ and G = FV. The fit of any target Y is HY, with

    H = 11ᵀ/n + G diag(gains) Gᵀ,    gains_j = 1/(e_j + λ) for j ≤ D, and 0 beyond.

Leaving out a group g of rows turns their residuals r_g into (I − H_gg)⁻¹ r_g, exactly. So one
decomposition serves every class, every D, every λ and every row that is left out.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from kpm_engine.data.dataset import Dataset
from kpm_engine.data.schemes import Fold, ForwardInTime
from kpm_engine.runtime.arrays import BLOCK_ENTRIES, Array, Indices, row_blocks
from kpm_engine.runtime.task import report

RIDGES = np.geomspace(1e-9, 1, 19)  # the values of λ, as shares of Σe
MIN_RIDGE = 1e-4  # of the least e in use; with less, I − H of a fit that interpolates is rounding
ROUNDING = 1e-13
MIN_SPREAD = 1e-150  # keeps the gains of constant features finite
BLOCK_ROWS, SHIFT_ROWS = 2_000, 100
MAX_KEPT_ROWS = 10_000  # the features of more are computed again whenever they are needed
MAX_JUDGED_ROWS = 5_000
MAX_GROUP_ROWS = 50  # the formula is cubic in these, so larger groups are left out by refitting

Features = Callable[[Indices], Array]  # of the rows with those numbers


@dataclass(frozen=True, eq=False)
class Ridge:
    """The decomposition of some rows' features, and their products with the targets."""

    means: Array  # of the features
    turns: Array  # V
    spreads: Array  # e, falling
    target_means: Array
    products: Array  # GᵀY, with shape (components, targets)
    weight: float  # of all the rows

    @classmethod
    def of(cls, features: Features, rows: Indices, targets: Array, weights: Array) -> "Ridge":
        weight = weights[rows].sum()
        target_means = weights[rows] @ targets[rows] / weight
        shift = features(rows[:SHIFT_ROWS]).mean(axis=0)  # or a large mean would cancel
        moments = np.zeros([1 + len(shift) + len(target_means)] * 2)
        for block in _blocks(len(rows)):
            report("Averaging", block.start / len(rows))
            own = rows[block]
            values = np.hstack([np.ones((len(own), 1)), features(own), targets[own]])
            values[:, 1:] -= np.append(shift, target_means)
            values *= np.sqrt(weights[own, None])
            moments += values.T @ values
        inside, beyond = slice(1, 1 + len(shift)), slice(1 + len(shift), None)
        means = moments[0, inside] / weight
        spreads, turns = np.linalg.eigh(moments[inside, inside] - weight * np.outer(means, means))
        rank = max(np.count_nonzero(spreads > ROUNDING * spreads[-1]), 1)
        spreads, turns = spreads[::-1][:rank].clip(MIN_SPREAD), turns[:, ::-1][:, :rank].copy()
        products = turns.T @ moments[inside, beyond]
        return cls(shift + means, turns, spreads, target_means, products, weight)

    def gains(self, dimension: int) -> Array:
        """Return the gains of the first components, with a column for each of the `RIDGES`."""
        spreads = self.spreads[:dimension, None]
        return 1 / (spreads + np.maximum(self.spreads.sum() * RIDGES, MIN_RIDGE * spreads[-1]))

    def blended_gains(self, shares: Mapping[int, Array]) -> Array:
        """Average the gains, given each D's share at each λ. The result is one column."""
        gains = np.zeros((len(self.spreads), 1))
        for dimension, by_ridge in shares.items():
            gains[:dimension] += self.gains(dimension) @ by_ridge[:, None]
        return gains


@dataclass(frozen=True, eq=False)
class Judge:
    """Scores some rows as a `Ridge` would that had not seen them."""

    ridge: Ridge
    rows: Indices
    components: Array  # G, at those rows
    targets: Array
    weights: Array
    batches: tuple[Indices, ...] = ()  # the places of the groups that it has seen, by their size

    @classmethod
    def of(
        cls, ridge: Ridge, features: Features, rows: Indices, targets: Array, weights: Array
    ) -> "Judge":
        """Judge rows that the ridge has not seen."""
        components = np.empty((len(rows), len(ridge.spreads)))
        for block in _blocks(len(rows)):
            components[block] = (features(rows[block]) - ridge.means) @ ridge.turns
        return cls(ridge, rows, components, targets[rows], weights[rows])

    def fitted_scores(self, gains: Array) -> Array:
        """Score the rows under each column of gains, with shape (rows, columns, targets)."""
        dimension, columns = gains.shape
        coefficients = gains[:, :, None] * self.ridge.products[:dimension, None]
        scores = self.components[:, :dimension] @ coefficients.reshape(dimension, -1)
        return scores.reshape(len(self.rows), columns, -1) + self.ridge.target_means

    def scores(self, gains: Array) -> Array:
        """Do likewise, with each row's own group left out of the fit."""
        scores = self.fitted_scores(gains)
        for batch in self.batches:
            size = batch.shape[1]
            for block in row_blocks(len(batch), size**2 * len(gains) // 4):
                places = batch[block]
                freedom = (1 + ROUNDING) * np.eye(size) - self._hats(places, gains)
                targets = self.targets[places, None]
                residuals = (targets - scores[places]).swapaxes(1, 2)
                left_out = residuals / freedom if size == 1 else np.linalg.solve(freedom, residuals)
                scores[places] = targets - left_out.swapaxes(1, 2)
        return scores

    def _hats(self, places: Indices, gains: Array) -> Array:
        """Give H_gg for groups of one size, with shape (groups, columns of gains, size, size)."""
        own, (count, size) = self.components[places, : len(gains)], places.shape
        pairs = (own[:, :, None] * own[:, None]).reshape(-1, len(gains))
        hats = (1 / self.ridge.weight + pairs @ gains).reshape(count, size, size, -1)
        return np.moveaxis(hats, -1, 1) * self.weights[places][:, None, None]


def fit_ridges(
    features: Features, targets: Array, weights: Array, sample: Dataset
) -> tuple[Ridge, list[Judge]]:
    """Decompose the features of all the sample's rows, and set up their held-out scores."""
    everyone, scheme = np.arange(len(targets)), sample.scheme
    if len(everyone) <= MAX_KEPT_ROWS:
        features = features(everyone).__getitem__
    whole = Ridge.of(features, everyone, targets, weights)
    groups = everyone if scheme.groups is None else scheme.groups
    if isinstance(scheme, ForwardInTime) or np.bincount(groups).max() > MAX_GROUP_ROWS:
        if judges := _refitted(features, targets, weights, sample.folds(0)):
            return whole, judges
        groups = everyone
    rows, batches = _drawn(groups)
    return whole, [replace(Judge.of(whole, features, rows, targets, weights), batches=batches)]


def _refitted(features: Features, targets: Array, weights: Array, folds: list[Fold]) -> list[Judge]:
    """Fit again without each fold, until enough rows are judged."""
    judges: list[Judge] = []
    for kept, held in folds:
        if sum(len(one.rows) for one in judges) < MAX_JUDGED_ROWS / 2:
            ridge = Ridge.of(features, np.flatnonzero(kept), targets, weights)
            rows = np.random.default_rng(0).permutation(np.flatnonzero(held))[:MAX_JUDGED_ROWS]
            judges.append(Judge.of(ridge, features, rows, targets, weights))
    return judges


def _drawn(groups: Indices) -> tuple[Indices, tuple[Indices, ...]]:
    """Draw whole groups to be judged. Return their rows, and the batches of places among those."""
    sizes = np.bincount(groups)
    order = np.random.default_rng(0).permutation(len(sizes))
    rows = np.flatnonzero(np.isin(groups, order[np.cumsum(sizes[order]) <= MAX_JUDGED_ROWS]))
    places = np.argsort(groups[rows], kind="stable")
    sizes = sizes[groups[rows[places]]]
    return rows, tuple(places[sizes == size].reshape(-1, size) for size in np.unique(sizes))


def _blocks(rows: int) -> Iterator[slice]:
    """Cut the rows into blocks that are tall enough for quick products."""
    return row_blocks(rows, BLOCK_ENTRIES // BLOCK_ROWS)

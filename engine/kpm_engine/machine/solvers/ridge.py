"""Ridge regression on the first D principal components of some features, for every D and λ at once.

Let F hold the centred features, FᵀF = V diag(e) Vᵀ and G = FV. The fit of any target Y is HY, with

    H = 11ᵀ/n + G diag(gains) Gᵀ,    gains_j = 1/(e_j + λ) for j ≤ D, and 0 beyond.

Leaving out a group g of rows turns their residuals r_g into (I − H_gg)⁻¹ r_g, exactly. So one
decomposition serves every class, every D, every λ and every row that is left out.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from kpm_engine.data.dataset import Dataset
from kpm_engine.data.schemes import ForwardInTime
from kpm_engine.runtime.arrays import Array, Indices, row_blocks
from kpm_engine.runtime.task import report

RIDGES = np.geomspace(1e-9, 1, 19)  # the values of λ, as shares of Σe
ROUNDING = 1e-13
BLOCK_ROWS = 2_000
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
        weight, moments, shift = weights[rows].sum(), 0.0, None
        target_means = weights[rows] @ targets[rows] / weight
        for start in range(0, len(rows), BLOCK_ROWS):
            report("Averaging", start / len(rows))
            own = rows[start : start + BLOCK_ROWS]
            values = features(own)
            shift = values.mean(axis=0) if shift is None else shift  # or a large mean would cancel
            block = np.column_stack(
                [np.ones(len(own)), values - shift, targets[own] - target_means]
            )
            block *= np.sqrt(weights[own, None])
            moments = moments + block.T @ block
        assert shift is not None and isinstance(moments, np.ndarray)  # noqa: PT018
        inside, beyond = slice(1, 1 + len(shift)), slice(1 + len(shift), None)
        means = moments[0, inside] / weight
        spreads, turns = np.linalg.eigh(moments[inside, inside] - weight * np.outer(means, means))
        kept = np.arange(len(spreads))[::-1][: max(np.sum(spreads > ROUNDING * spreads[-1]), 1)]
        products = turns[:, kept].T @ moments[inside, beyond]
        spreads = np.maximum(spreads[kept], np.finfo(float).tiny ** 0.5)
        return cls(shift + means, turns[:, kept], spreads, target_means, products, weight)

    def gains(self, dimension: int) -> Array:
        """Return the gains of the first components, with a column for each of the `RIDGES`."""
        return 1 / (self.spreads[:dimension, None] + self.spreads.sum() * RIDGES)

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
    batches: list[Indices]  # the places of the groups that it has seen, one matrix for each size

    def fitted_scores(self, gains: Array) -> Array:
        """Score the rows under each column of gains, with shape (rows, columns, targets)."""
        used, ridge = slice(len(gains)), self.ridge
        coefficients = (gains[:, :, None] * ridge.products[used, None]).reshape(len(gains), -1)
        scores = (self.components[:, used] @ coefficients).reshape(
            len(self.rows), gains.shape[1], -1
        )
        return scores + ridge.target_means

    def scores(self, gains: Array) -> Array:
        """Do likewise, with each row's own group left out of the fit."""
        scores = self.fitted_scores(gains)
        for batch in self.batches:
            size = batch.shape[1]
            for block in row_blocks(len(batch), size**2 * len(gains) // 4):
                places = batch[block]
                own = self.components[places, : len(gains)]
                pairs = (own[:, :, None] * own[:, None]).reshape(-1, len(gains))
                hat = (1 / self.ridge.weight + pairs @ gains).reshape(len(places), size, size, -1)
                hat = np.moveaxis(hat * self.weights[places][:, None, :, None], -1, 1)
                freedom, targets = (1 + ROUNDING) * np.eye(size) - hat, self.targets[places, None]
                residuals = (targets - scores[places]).swapaxes(1, 2)
                left_out = residuals / freedom if size == 1 else np.linalg.solve(freedom, residuals)
                scores[places] = targets - left_out.swapaxes(1, 2)
        return scores


def fit_ridges(
    features: Features, targets: Array, weights: Array, sample: Dataset
) -> tuple[Ridge, list[Judge]]:
    """Decompose the features of all the sample's rows, and set up their held-out scores."""
    everyone, scheme = np.arange(len(targets)), sample.scheme
    whole = Ridge.of(features, everyone, targets, weights)

    def judge(ridge: Ridge, rows: Indices, batches: list[Indices]) -> Judge:
        components = np.empty((len(rows), len(ridge.spreads)))
        for start in range(0, len(rows), BLOCK_ROWS):
            block = slice(start, start + BLOCK_ROWS)
            components[block] = (features(rows[block]) - ridge.means) @ ridge.turns
        return Judge(ridge, rows, components, targets[rows], weights[rows], batches)

    groups = everyone if scheme.groups is None else scheme.groups
    sizes = np.bincount(groups)
    needs_folds = isinstance(scheme, ForwardInTime) or sizes.max() > MAX_GROUP_ROWS
    judges: list[Judge] = []
    for kept, held in sample.folds(0) if needs_folds else ():
        if sum(len(one.rows) for one in judges) < MAX_JUDGED_ROWS / 2:
            rows = np.random.default_rng(0).permutation(everyone[held])[:MAX_JUDGED_ROWS]
            judges.append(judge(Ridge.of(features, everyone[kept], targets, weights), rows, []))
    if judges:
        return whole, judges
    if needs_folds:  # but there are none
        groups, sizes = everyone, np.ones_like(everyone)
    drawn = np.random.default_rng(0).permutation(len(sizes))
    rows = everyone[np.isin(groups, drawn[np.cumsum(sizes[drawn]) <= MAX_JUDGED_ROWS])]
    places = np.argsort(groups[rows], kind="stable")
    own_sizes = sizes[groups[rows[places]]]
    batches = [places[own_sizes == size].reshape(-1, size) for size in np.unique(own_sizes)]
    return whole, [judge(whole, rows, batches)]

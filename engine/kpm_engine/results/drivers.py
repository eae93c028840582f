"""Find the columns that drive a component."""

import numpy as np

from kpm_engine.data.dataset import Dataset
from kpm_engine.runtime.arrays import Array

BINS, MAX_ROWS = 8, 2_000
MOST_NAMED = 3
LEAST_SHARE = 0.5  # of the strongest column's


def drivers_of(data: Dataset, component: Array) -> list[str]:
    """Name the columns whose values explain most of its variance, the strongest first.

    This is the correlation ratio over bins of the column, so a curved relation counts too.
    """
    step = len(data.x) // MAX_ROWS + 1
    x, centred = data.x[::step], component[::step] - component[::step].mean()
    edges, explained = np.quantile(x, np.linspace(0, 1, BINS + 1)[1:-1], axis=0), []
    for column, cuts in zip(x.T, edges.T, strict=True):
        bins = cuts.searchsorted(column, "left") + cuts.searchsorted(column, "right")
        explained.append((np.bincount(bins, centred) ** 2 / np.bincount(bins).clip(1)).sum())
    starts = np.cumsum([0, *(len(one.titles) for one in data.encoding.features[:-1])])
    shares = np.maximum.reduceat(explained, starts)
    leading = np.argsort(-shares)[:MOST_NAMED]
    return [data.encoding.names[k] for k in leading if shares[k] >= LEAST_SHARE * shares.max()]

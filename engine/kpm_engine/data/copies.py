"""Tell copies of a row from rows that coincide because their columns take few values."""

import numpy as np

from kpm_engine.runtime.arrays import Array, Indices, Mask, row_hashes
from kpm_engine.runtime.task import checkpoint

MAX_PROBES = 100  # the repeated rows whose chances are estimated
MAX_COMPARED_CELLS = 200_000  # for each of them
MIN_COMPARED_ROWS = 200
MAX_CONDITIONS = 50  # the columns whose dependence on each other is estimated
MIN_EXCESS = 15  # repeats found for each one that chance explains
MAX_CHANCE = 1e-4  # of finding that many
MIN_COMMON_SIZE = 10  # a smaller group of equal rows counts as copies even if chance made it
ROOT_MARGIN = 2.0  # four standard deviations of a count's square root


def find_copies(x: Array) -> Indices | None:
    """Number the rows from 0 so that copies share a number, or return None if there are none."""
    if len(x) < 2 or not x.shape[1] or _has_unique_column(x):
        return None
    _, firsts, groups, sizes = np.unique(
        row_hashes(x), return_index=True, return_inverse=True, return_counts=True
    )
    if len(firsts) in (1, len(x)):
        return None
    if not (_has_excess_group_size(sizes) or _exceeds_chance(x, firsts, sizes)):
        return None
    is_copied, is_frequent = sizes > 1, sizes >= MIN_COMMON_SIZE
    is_copied[is_frequent] = ~_is_common(x, firsts[is_frequent], sizes[is_frequent])
    if not is_copied.any():
        return None
    representatives = np.where(is_copied[groups], firsts[groups], np.arange(len(x)))
    return (np.cumsum(representatives == np.arange(len(x))) - 1)[representatives]


def count_copied(training: Array, test: Array) -> int:
    """Count the test rows that are copies of training rows."""
    if not len(test):
        return 0
    groups = find_copies(np.concatenate([training, test]))
    if groups is None:
        return 0
    # Numbers rise with the first appearance, so the training rows have the lowest.
    return int(np.count_nonzero(groups[len(training) :] <= groups[: len(training)].max(initial=-1)))


def _has_unique_column(x: Array) -> bool:
    """Return whether the most varied column has no repeats, which quickly rules out copies."""
    changes = np.count_nonzero(np.diff(np.sort(x[:MIN_COMPARED_ROWS], axis=0), axis=0), axis=0)
    return bool(np.diff(np.sort(x[:, changes.argmax()])).all())


def _has_excess_group_size(sizes: Indices) -> bool:
    """Return whether too many rows occur exactly k times, as when a table is appended to itself.

    Independent draws from any distribution give mixed Poisson counts. So if f(k) rows occur k
    times, k!·f(k) is log-convex, however the columns depend on each other.
    """
    roots = np.sqrt(np.append(np.bincount(sizes), 0))
    k = np.arange(2, len(roots) - 1)
    low, high = np.maximum(roots - ROOT_MARGIN, 0) ** 2, (roots + ROOT_MARGIN) ** 2
    return bool((k * low[k] ** 2 > (k + 1) * high[k - 1] * high[k + 1]).any())


def _exceeds_chance(x: Array, firsts: Indices, sizes: Indices) -> bool:
    """Return whether far more rows repeat than chance explains, among the least probable rows."""
    random = np.random.default_rng(0)
    repeated = firsts[sizes > 1]
    probes = random.permutation(repeated)[:MAX_PROBES]
    others = random.permutation(firsts)[: max(MAX_COMPARED_CELLS // x.shape[1], MIN_COMPARED_ROWS)]
    chances = np.sort(_chances(x[probes], x[others]))
    found = np.arange(1, len(probes) + 1) * len(repeated) / len(probes)
    expected = np.maximum(len(firsts) ** 2 * chances, np.finfo(float).tiny)
    log_tail = found * (1 + np.log(expected) - np.log(found))  # Chernoff's bound for Poisson counts
    return bool(((found > MIN_EXCESS * expected) & (log_tail < np.log(MAX_CHANCE))).any())


def _chances(probes: Array, distinct: Array) -> Array:
    """Estimate the probability that a new row equals each probe.

    Each other row redraws just the cells in which it differs from the probe. Correlated columns
    leave many near misses, and so raise the estimate.
    """
    gaps = np.diff(np.sort(distinct, axis=0), axis=0)
    span = np.maximum(gaps.sum(axis=0), np.finfo(float).tiny)
    # A value that no other row has is as likely as one step of its column's resolution.
    steps = np.where(gaps > 0, gaps, span).min(axis=0) / span
    unseen = np.clip(steps, np.finfo(float).tiny, 1 / len(distinct))
    chances = np.empty(len(probes))
    for index, probe in enumerate(probes):
        checkpoint()
        differs = distinct != probe
        differs = differs[differs.any(axis=1)]
        shares = np.maximum(_shares_given_rarer(~differs), unseen)
        chances[index] = np.exp(differs @ np.log(shares)).mean()
    return chances


def _shares_given_rarer(agrees: Mask) -> Array:
    """Return each column's share of agreeing rows, given the rarer column that raises it most."""
    counts = agrees.sum(axis=0)
    shares = counts / len(agrees)
    rarest = np.argsort(counts)[:MAX_CONDITIONS]
    flags = agrees[:, rarest].astype(np.float32)
    # Only rarer columns are conditions, so that two columns cannot explain each other.
    given = np.triu(flags.T @ flags, 1) / (counts[rarest, None] + 1)
    shares[rarest] = np.maximum(shares[rarest], given.max(axis=0))
    return shares


def _is_common(x: Array, rows: Indices, sizes: Indices) -> Mask:
    """Mark the rows, such as one of zeros, that are frequent only because their values are."""
    expected = np.full(len(rows), float(len(x)))
    for column in x.T:
        checkpoint()
        undecided = np.flatnonzero(2 * expected >= sizes)
        if not len(undecided):
            break
        ordered, values = np.sort(column), column[rows[undecided]]
        counts = ordered.searchsorted(values, "right") - ordered.searchsorted(values)
        expected[undecided] *= (counts - sizes[undecided]) / (len(x) - sizes[undecided])
    return 2 * expected >= sizes

"""The evidence for a kernel: the marginal likelihood of the targets as a Gaussian process.

For targets Y and the covariance K, with its scale fitted, the negative logarithm of that is

    ½ log det K + ½ n log trace(YᵀK⁻¹Y)

See Rasmussen and Williams, Gaussian Processes for Machine Learning, 2006, chapter 5.
"""

import math
from collections.abc import Callable
from itertools import count

import numpy as np

from kpm_engine.data.schemes import Scheme
from kpm_engine.data.task import Task
from kpm_engine.runtime.arrays import Array, Indices, Labels
from kpm_engine.runtime.task import announce_slow_work, report

MAX_SKEWNESS = 2.0
MAX_DEVIATIONS = 6.0  # of a parameter from its prior's mean; a trial step beyond could overflow


def most_probable(
    evidence: Callable[[Array], tuple[float, Array]], precisions: Array, evaluations: int
) -> Array:
    """Minimise the negative log likelihood, given with its gradient, under a normal prior at 0."""
    from scipy.optimize import minimize

    done = count()

    def posterior(parameters: Array) -> tuple[float, Array]:
        report("Learning the metric", min(next(done) / evaluations, 1))
        value, gradient = evidence(parameters.clip(-MAX_DEVIATIONS, MAX_DEVIATIONS))
        gradient[np.abs(parameters) > MAX_DEVIATIONS] = 0
        return value + float(precisions @ parameters**2) / 2, gradient + precisions * parameters

    announce_slow_work()
    start, options = np.zeros(len(precisions)), {"maxfun": evaluations, "maxiter": evaluations}
    found = minimize(posterior, start, jac=True, method="L-BFGS-B", options=options)
    return found.x.clip(-MAX_DEVIATIONS, MAX_DEVIATIONS)


def marginal_likelihood(kernel: Array, targets: Array, noise: float) -> tuple[float, Array, float]:
    """Return the negative log likelihood, the lower triangle of twice its derivative by the kernel
    matrix, and its derivative by the noise. The noise is added to the kernel's diagonal."""
    from scipy.linalg.blas import dsyrk
    from scipy.linalg.lapack import dpotrf, dpotri, dpotrs

    n = len(kernel)
    np.fill_diagonal(kernel, 1 + noise)
    factor = dpotrf(kernel, lower=True)[0]
    duals = dpotrs(factor, targets, lower=True)[0]
    misfit = np.vdot(targets, duals)
    value = np.log(factor.diagonal()).sum() + n / 2 * math.log(misfit)
    inverse = dpotri(factor, lower=True, overwrite_c=True)[0]
    pulls = dsyrk(-n / misfit, duals, 1.0, inverse, lower=True, overwrite_c=True)
    return value, pulls, pulls.trace() / 2


def blocks_of(
    labels: Labels, task: Task, scheme: Scheme, size: int, count: int, most: int
) -> list[Indices]:
    """Deal up to `most` rows into up to `count` blocks of about that size, with like labels.

    The cost is cubic in a block's rows, so the blocks are taken as independent. Rows of one group
    that have the same label count once.
    """
    rows, strata = np.arange(len(labels)), task.strata(labels)
    if scheme.groups is not None:
        rows = np.unique(np.column_stack([scheme.groups, labels]), axis=0, return_index=True)[1]
    count = min(math.ceil(len(rows) / size), count)
    rows = np.random.default_rng(0).permutation(rows)
    rows = rows[np.argsort(strata[rows], kind="stable")]
    kept = np.linspace(0, len(rows) - 1, min(len(rows), most)).round().astype(np.intp)
    blocks = (rows[kept[first::count]] for first in range(count))
    return [block for block in blocks if np.ptp(labels[block]) > 0]


def centred_targets(labels: Labels, task: Task) -> Array:
    """Return the targets to learn a metric from. With a long tail, they are logarithms."""
    scales = task.scaled_targets(labels)
    targets = scales[-1] if scales[1:] and _skewness(scales[0]) > MAX_SKEWNESS else scales[0]
    return (targets - targets.mean(axis=0)) / np.ptp(targets)


def _skewness(targets: Array) -> float:
    deviations = (targets - targets.mean()) / np.ptp(targets)
    return np.mean(deviations**3) / deviations.std() ** 3

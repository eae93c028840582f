"""Learn the average's rough kernel, exp(−Σ_j w_j |h_j − h′_j|).

h_j is the mean of feature j's standardised rank and of its standardised value, so a long tail
cannot swamp it. The weights w maximise the evidence, under a prior that is centred on equal ones.
"""

import math
from functools import partial

import numpy as np

from kpm_engine.basis.kernels import MAX_EXPONENT, Kernel, Manhattan
from kpm_engine.basis.metric import Metric, Piecewise, WithMetric
from kpm_engine.data.schemes import Scheme
from kpm_engine.data.task import Task
from kpm_engine.machine.tuning.evidence import (
    blocks_of,
    centred_targets,
    marginal_likelihood,
    most_probable,
)
from kpm_engine.runtime.arrays import Array, Indices, Labels
from kpm_engine.runtime.task import checkpoint

KNOTS = 64  # between which a feature's ranks are interpolated
MAX_RANKED_ROWS = 20_000
MAX_VALUE = 4.0  # in standard deviations
USUAL_LOG_NOISE, NOISE_SPREAD, MIN_NOISE = -1.0, 2.0, 1e-5
WIDENING = math.sqrt(2)  # as for the smooth kernel
MAX_EVALUATIONS = 12
BLOCK_ROWS, MAX_BLOCKS = 250, 16
MAX_DIFFERENCES = 600  # features times blocks, of a quarter of a megabyte each


def learn_rough_kernel(x: Array, labels: Labels, task: Task, scheme: Scheme) -> Kernel:
    ranks, features = _ranks(x[:: len(x) // MAX_RANKED_ROWS + 1]), x.shape[1]
    count, targets = min(MAX_BLOCKS, MAX_DIFFERENCES // features), centred_targets(labels, task)
    blocks = [
        (_differences(ranks(x[rows])), targets[rows] - targets[rows].mean(axis=0))
        for rows in blocks_of(labels, task, scheme, BLOCK_ROWS, count, count * BLOCK_ROWS)
    ]
    found = most_probable(partial(_evidence, blocks), np.ones(2 + features), MAX_EVALUATIONS)
    return WithMetric(Manhattan(), Metric(_weights(found) / WIDENING, warp=ranks))


def _ranks(x: Array) -> Piecewise:
    knots, heights = np.zeros((2, x.shape[1], KNOTS))
    for index, column in enumerate(x.T):
        checkpoint()
        values, counts = np.unique(column, return_counts=True)
        if len(values) == 1:
            continue
        ranks, is_few = np.cumsum(counts) - counts / 2, len(values) <= KNOTS
        places = np.linspace(0, len(values) - 1, KNOTS).round().astype(np.intp)
        if not is_few:
            places = np.searchsorted(ranks, np.linspace(ranks[0], ranks[-1], KNOTS))
        standard = _standardised(values, counts).clip(-MAX_VALUE, MAX_VALUE)
        knots[index] = values[places]
        heights[index] = (standard + _standardised(ranks, counts))[places] / 2
    return Piecewise(knots, heights)


def _standardised(values: Array, counts: Indices) -> Array:
    centred = (values - np.average(values, weights=counts)) / np.ptp(values)
    return centred / np.sqrt(np.average(centred**2, weights=counts))


def _differences(points: Array) -> Array:
    """Tabulate how far each pair of points differs, with shape (features, pairs)."""
    from scipy.spatial.distance import pdist

    checkpoint()
    return np.array([pdist(column[:, None], "cityblock") for column in points.T])


def _weights(parameters: Array) -> Array:
    """The parameters stand for the logarithms of a common weight, the noise, and each weight."""
    return np.exp(parameters[0] + parameters[2:]) / len(parameters[2:])


def _evidence(blocks: list[tuple[Array, Array]], parameters: Array) -> tuple[float, Array]:
    from scipy.spatial.distance import squareform

    weights, noise = _weights(parameters), math.exp(USUAL_LOG_NOISE + NOISE_SPREAD * parameters[1])
    value, gradient = 0.0, np.zeros(len(parameters))
    for differences, targets in blocks:
        pairs = np.exp(-np.minimum(weights @ differences, MAX_EXPONENT / 4))
        part, pulls, by_noise = marginal_likelihood(squareform(pairs), targets, MIN_NOISE + noise)
        by_weight = -weights * (differences @ (pairs * squareform(pulls.T, checks=False)))
        value += part
        gradient += [by_weight.sum(), NOISE_SPREAD * noise * by_noise, *by_weight]
    return value, gradient

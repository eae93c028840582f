"""Learn from the labels how much each feature, and each mix of features, should count.

The map L maximises the evidence for K = exp(−½‖xL − x′L‖²) + λI, under a prior that is centred on
the plain kernel of the standardised features. So L departs from that only as far as the labels
give reason to, and stays near it when the rows are few.
"""

import math
from dataclasses import dataclass, replace
from statistics import NormalDist

import numpy as np

from kpm_engine.basis.kernels import MAX_EXPONENT, natural_width
from kpm_engine.basis.metric import Arcsinh, HalfPlain, Metric, WithMetric
from kpm_engine.data.dataset import Dataset
from kpm_engine.data.schemes import Scheme
from kpm_engine.data.task import Amounts, Classes, Task
from kpm_engine.machine.spec import Spec
from kpm_engine.machine.tuning.evidence import (
    blocks_of,
    centred_targets,
    marginal_likelihood,
    most_probable,
)
from kpm_engine.runtime.arrays import Array, Labels, column_moments
from kpm_engine.runtime.cache import Memo
from kpm_engine.runtime.task import announce_slow_work, checkpoint

NOISE_SPREAD = 3.0  # the prior's standard deviation for log λ
WIDENING = math.sqrt(2)  # the machine does better with a smoother kernel than the process
MAX_EVALUATIONS = 25
BLOCK_ROWS, MAX_BLOCKS, MAX_ROWS = 500, 4, 1_500
MAX_MIXED_FEATURES = 300  # with more, the features are only stretched

WARP_WIDTHS = (1, 0.3, 0.1, 0.03, 0.01)  # in standard deviations
MIN_WARPED_VALUES = 6
NO_WARP = 1e4  # a width so large that the warp is a straight line
# A warp must bring a feature this much nearer to a normal one: a share of its misfit, and a margin.
WARP_GAIN, WARP_MARGIN = 0.6, 0.01


@dataclass(frozen=True)
class Prior:
    stretch_spread: float  # the standard deviation of the logarithm of a feature's own stretch
    mixing_spread: float  # that of the mixture which is added to each mapped feature
    log_noise: float  # the mean of log λ
    min_noise: float
    warps: bool  # whether skewed features are evened out first
    kernel: type[WithMetric]


# A number says more than a class does, so a useless feature may fade out altogether.
PRIORS = {
    Classes: Prior(0.8, 0.7, -1.0, 1e-3, warps=False, kernel=HalfPlain),
    Amounts: Prior(1.5, 0.3, -2.0, 1e-5, warps=True, kernel=WithMetric),
}


@dataclass(frozen=True)
class MetricLearning:
    sets_width: bool  # or else the kernels keep their σ

    def tune(self, sample: Dataset, spec: Spec, memo: Memo) -> Spec:
        metric = memo(learn_metric, sample.x, sample.labels, sample.task, sample.scheme)
        if self.sets_width:
            spec = spec.with_sigma(WIDENING * spec.sigma)
        kind = PRIORS[type(sample.task)].kernel
        return replace(spec, basis=spec.basis.map_kernels(lambda base: kind(base, metric)))


def learn_metric(x: Array, labels: Labels, task: Task, scheme: Scheme) -> Metric:
    """Return the map under which the most probable kernel has the points' natural width."""
    announce_slow_work()
    prior = PRIORS[type(task)]
    blocks = blocks_of(labels, task, scheme, BLOCK_ROWS, MAX_BLOCKS, MAX_ROWS)
    means, variances = column_moments(x)
    # The search starts from equal shares of a total variance of 1, whatever the features' units.
    varies, scales = (x.max(axis=0) > x.min(axis=0)) & (variances > 0), np.zeros(x.shape[1])
    scales[varies] = 1 / np.sqrt(variances[varies] * varies.sum())
    warp = _fit_warp(x[np.concatenate(blocks)]) if prior.warps and blocks else None
    points = ((x[rows] - means if warp is None else warp(x[rows])) * scales for rows in blocks)
    targets = centred_targets(labels, task)
    pairs = [
        (z, targets[rows] - targets[rows].mean(axis=0))
        for z, rows in zip(points, blocks, strict=True)
    ]
    evidence = Evidence(pairs, x.shape[1], prior)
    metric = evidence.metric(most_probable(evidence, evidence.precisions, MAX_EVALUATIONS))
    return Metric(metric.stretches * scales * natural_width(x), metric.mixing, warp)


class Evidence:
    """The negative log likelihood of blocks of points and targets, and its gradient.

    The parameters are log(1/σ), log λ, the stretches and the mixtures, each measured from its
    prior's mean. All but λ are in units of their prior's spread.
    """

    def __init__(self, blocks: list[tuple[Array, Array]], features: int, prior: Prior) -> None:
        self._blocks, self._features, self._prior = blocks, features, prior
        self._is_mixed = features <= MAX_MIXED_FEATURES
        self._mixing_unit = prior.mixing_spread / math.sqrt(features)
        self.precisions = np.ones(2 + features + self._is_mixed * features**2)
        self.precisions[1] = NOISE_SPREAD**-2

    def metric(self, parameters: Array) -> Metric:
        d = self._features
        stretches = np.exp(parameters[0] + self._prior.stretch_spread * parameters[2 : 2 + d])
        if not self._is_mixed:
            return Metric(stretches)
        return Metric(stretches, np.eye(d) + parameters[2 + d :].reshape(d, d) * self._mixing_unit)

    def __call__(self, parameters: Array) -> tuple[float, Array]:
        d, metric, prior = self._features, self.metric(parameters), self._prior
        value, gradient = 0.0, np.zeros(len(parameters))
        noise = math.exp(prior.log_noise + parameters[1])
        for x, targets in self._blocks:
            stretched = x * metric.stretches
            part, by_point, by_noise = _likelihood(metric(x), targets, prior.min_noise + noise)
            if metric.mixing is not None:
                gradient[2 + d :] += (stretched.T @ by_point).ravel() * self._mixing_unit
                by_point = by_point @ metric.mixing.T
            by_stretch = (stretched * by_point).sum(axis=0)
            gradient[:2] += by_stretch.sum(), by_noise * noise
            gradient[2 : 2 + d] += prior.stretch_spread * by_stretch
            value += part
        return value, gradient


def _likelihood(z: Array, targets: Array, noise: float) -> tuple[float, Array, float]:
    """Return the negative log likelihood, and its derivatives by the points z and by the noise."""
    halves, ones = np.vecdot(z, z) / 2, np.ones(len(z))
    kernel = (np.column_stack([z, -halves, ones]) @ np.column_stack([z, ones, -halves]).T).T
    np.exp(kernel.clip(-MAX_EXPONENT / 4, 0, out=kernel), out=kernel)  # products stay normal
    value, pulls, by_noise = marginal_likelihood(kernel, targets, noise)
    pulls *= kernel
    padded = np.column_stack([z, ones])
    sums = pulls @ padded + pulls.T @ padded
    return value, sums[:, :-1] - sums[:, -1:] * z, by_noise


def _fit_warp(x: Array) -> Arcsinh:
    """Find for each feature the warp under which its quantiles are most like a normal law's."""
    ordered, n = np.sort(x, axis=0), len(x)
    normal = np.array([NormalDist().inv_cdf((rank + 0.5) / n) for rank in range(n)])
    means, spreads = x.mean(axis=0), np.where(np.ptp(x, axis=0) > 0, x.std(axis=0), 1.0)

    def misfit(values: Array) -> Array:
        return 1 - (normal @ values) ** 2 / (n * (normal @ normal) * values.var(axis=0) + 1e-300)

    centres, widths = means.copy(), NO_WARP * spreads
    is_varied = np.count_nonzero(np.diff(ordered, axis=0), axis=0) >= MIN_WARPED_VALUES - 1
    least = (WARP_GAIN * misfit(ordered - means) - WARP_MARGIN) * is_varied
    for centre in ordered[[0, n // 2, -1]]:
        for width in np.outer(WARP_WIDTHS, spreads):
            checkpoint()
            misfits = misfit(np.arcsinh((ordered - centre) / width))
            is_better = is_varied & (misfits < least)
            for best, own in ((least, misfits), (centres, centre), (widths, width)):
                best[is_better] = own[is_better]
    warped = np.arcsinh((x - centres) / widths)
    gains = np.where(np.ptp(warped, axis=0) > 0, spreads / (warped.std(axis=0) + 1e-300), widths)
    return Arcsinh(centres, widths, gains, -gains * warped.mean(axis=0), np.zeros(len(gains)))

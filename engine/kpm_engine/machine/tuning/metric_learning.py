"""Learn from the labels how much each feature, and each mix of features, should count.

The class indicators Y are modelled as a Gaussian process, with K = exp(−½‖z − z′‖²) + λI on the
mapped points z = xL. L and λ minimise the negative log marginal likelihood,

    ½ log det K + ½ n log trace(YᵀK⁻¹Y),

under a prior that is centred on the plain kernel of the standardised features. So L departs from
that only as far as the labels give evidence, and stays near it when the rows are few.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from kpm_engine.basis.kernels import MAX_EXPONENT, natural_width
from kpm_engine.basis.metric import Metric, WithMetric
from kpm_engine.data.dataset import Dataset
from kpm_engine.machine.spec import Spec
from kpm_engine.runtime.arrays import Array, Indices, column_moments
from kpm_engine.runtime.cache import Memo
from kpm_engine.runtime.task import announce_slow_work, report

# The priors are normal, with these standard deviations.
STRETCH_SPREAD = 0.8  # of the logarithm of each feature's own stretch; that of the width has 1
MIXING_SPREAD = 0.7  # of the mixture that is added to each mapped feature
NOISE_SPREAD = 3.0  # of log λ
USUAL_LOG_NOISE = -1.0
MIN_NOISE = 1e-3
MAX_DEVIATIONS = 6.0  # a trial step beyond them could overflow

WIDENING = math.sqrt(2)  # the machine does better with a smoother kernel than the regression
MAX_EVALUATIONS = 25
BLOCK_ROWS = 500  # the cost is cubic in these, so more rows are split into independent blocks
MAX_BLOCKS, MAX_ROWS = 4, 1_500
MAX_MIXED_FEATURES = 300  # with more, the features are only stretched


@dataclass(frozen=True)
class MetricLearning:
    sets_width: bool  # or else the kernels keep their σ

    def tune(self, sample: Dataset, spec: Spec, memo: Memo) -> Spec:
        metric = memo(learn_metric, sample.x, sample.labels, sample.copy_groups)
        if self.sets_width:
            spec = spec.with_sigma(WIDENING * spec.sigma)
        return replace(spec, basis=spec.basis.map_kernels(lambda k: WithMetric(k, metric)))


def learn_metric(x: Array, labels: Indices, copies: Indices | None) -> Metric:
    """Return the map under which the most probable kernel has the points' natural width."""
    from scipy.optimize import minimize

    announce_slow_work()
    means, variances = column_moments(x)
    # The search starts from equal shares of a total variance of 1, whatever the features' units.
    varies, scales = (x.max(axis=0) > x.min(axis=0)) & (variances > 0), np.zeros(x.shape[1])
    scales[varies] = 1 / np.sqrt(variances[varies] * varies.sum())
    blocks = [((x[rows] - means) * scales, labels[rows]) for rows in blocks_of(labels, copies)]
    evidence = Evidence(blocks, is_mixed=x.shape[1] <= MAX_MIXED_FEATURES)
    options = {"maxfun": MAX_EVALUATIONS, "maxiter": MAX_EVALUATIONS}
    start = np.zeros(evidence.size)
    found = minimize(evidence, start, jac=True, method="L-BFGS-B", options=options)
    metric = evidence.metric(found.x)
    return replace(metric, stretches=metric.stretches * scales * natural_width(x))


class Evidence:
    """The negative log posterior, and its gradient.

    The parameters are log(1/σ), log λ, the stretches and the mixtures, each measured from its
    prior's mean. All but λ are in units of their prior's spread.
    """

    def __init__(self, blocks: list[tuple[Array, Indices]], is_mixed: bool) -> None:
        self._blocks = [(x, _indicators(labels)) for x, labels in blocks if np.ptp(labels) > 0]
        self._features = features = blocks[0][0].shape[1]
        self._is_mixed, self._evaluations = is_mixed, 0
        self.size = 2 + features + is_mixed * features**2
        self._precisions = np.ones(self.size)
        self._precisions[1] = NOISE_SPREAD**-2

    def metric(self, parameters: Array) -> Metric:
        d, parameters = self._features, parameters.clip(-MAX_DEVIATIONS, MAX_DEVIATIONS)
        stretches = np.exp(parameters[0] + STRETCH_SPREAD * parameters[2 : 2 + d])
        if not self._is_mixed:
            return Metric(stretches, None)
        mixtures = parameters[2 + d :].reshape(d, d) * (MIXING_SPREAD / math.sqrt(d))
        return Metric(stretches, np.eye(d) + mixtures)

    def __call__(self, parameters: Array) -> tuple[float, Array]:
        report("Learning the metric", min(self._evaluations / MAX_EVALUATIONS, 1))
        self._evaluations += 1
        d, metric, gradient = self._features, self.metric(parameters), np.zeros(self.size)
        noise = math.exp(USUAL_LOG_NOISE + parameters[1].clip(-MAX_DEVIATIONS, MAX_DEVIATIONS))
        value = float(self._precisions @ parameters**2) / 2
        for x, indicators in self._blocks:
            stretched = x * metric.stretches
            part, by_point, by_noise = _likelihood(metric(x), indicators, MIN_NOISE + noise)
            if metric.mixing is not None:
                by_mixture = stretched.T @ by_point
                gradient[2 + d :] += by_mixture.ravel() * (MIXING_SPREAD / math.sqrt(d))
                by_point = by_point @ metric.mixing.T
            by_stretch = (stretched * by_point).sum(axis=0)
            gradient[:2] += by_stretch.sum(), by_noise * noise
            gradient[2 : 2 + d] += STRETCH_SPREAD * by_stretch
            value += part
        gradient[np.abs(parameters) > MAX_DEVIATIONS] = 0
        return value, gradient + self._precisions * parameters


def _likelihood(z: Array, indicators: Array, noise: float) -> tuple[float, Array, float]:
    """Return the negative log likelihood, and its derivatives by the points z and by the noise."""
    halves, ones = np.vecdot(z, z) / 2, np.ones(len(z))
    kernel = (np.column_stack([z, -halves, ones]) @ np.column_stack([z, ones, -halves]).T).T
    np.exp(kernel.clip(-MAX_EXPONENT / 4, 0, out=kernel), out=kernel)  # products stay normal
    value, pulls, by_noise = marginal_likelihood(kernel, indicators, noise)
    pulls *= kernel
    padded = np.column_stack([z, ones])
    sums = pulls @ padded + pulls.T @ padded
    return value, sums[:, :-1] - sums[:, -1:] * z, by_noise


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


def _indicators(labels: Indices) -> Array:
    indicators = (labels[:, None] == np.unique(labels)).astype(float)
    return indicators - indicators.mean(axis=0)


def blocks_of(labels: Indices, copies: Indices | None) -> list[Indices]:
    """Deal the rows into blocks with equal shares of each class. Copies count once."""
    rows = np.arange(len(labels))
    if copies is not None:
        rows = np.unique(copies * (labels.max() + 1) + labels, return_index=True)[1]
    count = min(math.ceil(len(rows) / BLOCK_ROWS), MAX_BLOCKS)
    rows = np.random.default_rng(0).permutation(rows)
    rows = rows[np.argsort(labels[rows], kind="stable")]
    kept = np.linspace(0, len(rows) - 1, min(len(rows), MAX_ROWS)).round().astype(np.intp)
    return [rows[kept[first::count]] for first in range(count)]

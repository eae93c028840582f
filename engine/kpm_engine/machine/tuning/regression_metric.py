"""Learn from a numeric target how much each feature counts, and how to even out the skewed ones.

As for classes, the target is modelled as a Gaussian process, and the parameters minimise the
negative log marginal likelihood under a prior that is centred on the plain kernel. A number says
more than a class does, so the prior lets a useless feature fade out altogether.
"""

import math
from dataclasses import dataclass, replace
from statistics import NormalDist

import numpy as np

from kpm_engine.basis.kernels import MAX_EXPONENT, natural_width
from kpm_engine.basis.warped_metric import NARROWING, AtTwoScales, Warp, WarpedMetric
from kpm_engine.data.dataset import Dataset
from kpm_engine.machine.spec import Spec
from kpm_engine.machine.tuning.metric_learning import MAX_DEVIATIONS, blocks_of, marginal_likelihood
from kpm_engine.runtime.arrays import Array, Indices, column_moments, quantile_bins
from kpm_engine.runtime.cache import Memo
from kpm_engine.runtime.task import announce_slow_work, checkpoint, report

# Each parameter has a standard normal prior, and these turn it into a logarithm or a logit.
STRETCH_SPREAD = 1.5
SPREAD = 2.0  # of the noise, the narrow kernel's share, and each feature's warped share
USUAL_LOG_NOISE = -2.0
USUAL_NARROW_LOGIT = -2.5
MIN_NOISE = 1e-5
MAX_EVALUATIONS = 30
WARP_WIDTHS = (1, 0.3, 0.1, 0.03, 0.01)  # in standard deviations
MIN_WARPED_VALUES = 6
NO_WARP = 1e4  # a width so large that the warp is a straight line
# A warp must bring a feature this much nearer to a normal one: a share of its misfit, and a margin.
WARP_GAIN, WARP_MARGIN = 0.6, 0.01


@dataclass(frozen=True)
class RegressionMetricLearning:
    def tune(self, sample: Dataset, spec: Spec, memo: Memo) -> Spec:
        found = memo(learn_warped_metric, sample.x, sample.labels, sample.copy_groups)
        return replace(spec, basis=spec.basis.map_kernels(lambda k: AtTwoScales(k, *found)))


def learn_warped_metric(x: Array, y: Array, copies: Indices | None) -> tuple[WarpedMetric, float]:
    """Return the map under which the most probable kernel has the points' natural width, and the
    share of the narrow kernel."""
    from scipy.optimize import minimize

    announce_slow_work()
    (means, variances), blocks = column_moments(x), blocks_of(quantile_bins(y), copies)
    varies, scales = (x.max(axis=0) > x.min(axis=0)) & (variances > 0), np.zeros(x.shape[1])
    scales[varies] = 1 / np.sqrt(variances[varies] * varies.sum())
    warp = fit_warp(x[np.concatenate(blocks)])
    evidence = Evidence(
        [
            ((x[rows] - means) * scales, (warp(x[rows]) - x[rows]) * scales, y[rows])
            for rows in blocks
        ]
    )
    options = {"maxfun": MAX_EVALUATIONS, "maxiter": MAX_EVALUATIONS}
    found = minimize(
        evidence, np.zeros(evidence.size), jac=True, method="L-BFGS-B", options=options
    )
    stretches, warped_shares, _, narrow_share = evidence.unpack(found.x)
    stretches *= scales * natural_width(x)
    return WarpedMetric(stretches, None, means, warp, warped_shares), narrow_share


def fit_warp(x: Array) -> Warp:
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
    return Warp(centres, widths, gains, means - gains * warped.mean(axis=0))


class Evidence:
    """The negative log posterior, and its gradient.

    The parameters stand for 1/σ, the noise, the narrow kernel's share, each feature's stretch,
    and each feature's warped share.
    """

    def __init__(self, blocks: list[tuple[Array, Array, Array]]) -> None:
        """Each block has its points, what the warp adds to them, and their targets."""
        varied = [block for block in blocks if np.ptp(block[2]) > 0]
        self._blocks = [(x, bend, ((y - y.mean()) / y.std())[:, None]) for x, bend, y in varied]
        self.size, self._evaluations = 3 + 2 * blocks[0][0].shape[1], 0

    def unpack(self, parameters: Array) -> tuple[Array, Array, float, float]:
        """Return the stretches, the warped shares, the noise and the narrow kernel's share."""
        parameters = parameters.clip(-MAX_DEVIATIONS, MAX_DEVIATIONS)
        stretches, logits = np.split(parameters[3:], 2)
        return (
            np.exp(parameters[0] + STRETCH_SPREAD * stretches),
            1 / (1 + np.exp(-SPREAD * logits)),
            math.exp(USUAL_LOG_NOISE + SPREAD * parameters[1]),
            1 / (1 + math.exp(-USUAL_NARROW_LOGIT - SPREAD * parameters[2])),
        )

    def __call__(self, parameters: Array) -> tuple[float, Array]:
        report("Learning the metric", min(self._evaluations / MAX_EVALUATIONS, 1))
        self._evaluations += 1
        stretches, shares, noise, narrow_share = self.unpack(parameters)
        value, gradient = float(parameters @ parameters) / 2, np.zeros(self.size)
        for x, bend, y in self._blocks:
            z = (x + shares * bend) * stretches
            part, by_point, by_noise, by_share = _likelihood(z, y, MIN_NOISE + noise, narrow_share)
            by_stretch = (z * by_point).sum(axis=0)
            by_warp = (bend * by_point).sum(axis=0) * stretches * shares * (1 - shares)
            value += part
            gradient[0] += by_stretch.sum()
            gradient[1] += SPREAD * by_noise * noise
            gradient[2] += SPREAD * by_share * narrow_share * (1 - narrow_share)
            gradient[3:] += np.append(STRETCH_SPREAD * by_stretch, SPREAD * by_warp)
        gradient[np.abs(parameters) > MAX_DEVIATIONS] = 0
        return value, gradient + parameters


def _likelihood(
    z: Array, y: Array, noise: float, narrow_share: float
) -> tuple[float, Array, float, float]:
    """Return the negative log likelihood, and its derivatives by z, the noise and the share."""
    halves, ones = np.vecdot(z, z) / 2, np.ones(len(z))
    exponents = (np.column_stack([z, -halves, ones]) @ np.column_stack([z, ones, -halves]).T).T
    wide, narrow = (
        np.exp((factor * exponents).clip(-MAX_EXPONENT / 4, 0)) for factor in (1, NARROWING**2)
    )
    value, pulls, by_noise = marginal_likelihood(wide + narrow_share * (narrow - wide), y, noise)
    wide *= pulls
    narrow *= pulls
    by_share = narrow.sum() - wide.sum()  # the lower triangle stands for both
    pulls = (1 - narrow_share) * wide + narrow_share * NARROWING**2 * narrow
    padded = np.column_stack([z, ones])
    sums = pulls @ padded + pulls.T @ padded
    return value, sums[:, :-1] - sums[:, -1:] * z, by_noise, by_share

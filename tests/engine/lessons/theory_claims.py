"""The claims of the lessons on theory, in the form that `test_claims.py` describes."""

import numpy as np

from kpm_engine.theory.convergence import SIZES
from kpm_engine.theory.labs import white_noise
from kpm_engine.theory.labs.margin_law import KPM_BOUND_RATE, svm_bound_rate
from kpm_engine.workspaces.labs.explorer import LabExplorer
from kpm_engine.workspaces.labs.oracle.results import MARGINS, theorem_shape
from kpm_engine.workspaces.spectrum.bound_plot import bound_plot


def oracle(law, penalty, margins, rates):
    one, margin = law.sample, law.settings.oracle.margin
    area = np.trapezoid(abs(one.kpm - one.bayes), one.nodes)
    agreement = np.mean(one.signs == np.sign(np.interp(one.points, one.nodes, one.bayes)))
    yield [
        (f"agrees with it {0.5 + margin:.0%} of the time", abs(agreement - 0.5 - margin) < 0.06),
        f"the margin h₀ = {margin}",
        ("gives its excess risk", np.isclose(2 * margin * area, one.kpm_excess, rtol=0.01)),
    ]
    here = penalty.by_penalty
    yield [
        ("Too small a λ fits the noise", here.excess[0] > 1.5 * here.selected),
        ("too large a λ blurs the jumps", here.excess[-1] > 1.5 * here.selected),
        ("about twice the oracle's", 1.7 < here.selected / here.best < 2.3),
    ]
    lab, ranges = margins.settings.oracle, [one.good_range for one in margins.by_margin]
    yield [
        (
            "more as the margin shrinks",
            (np.diff(theorem_shape(np.array(MARGINS), lab.n)) < 0).all(),
        ),
        (f"λ = {lab.constant:g}/n lies in", all(a < lab.constant < b for a, b in ranges)),
    ]
    by_size = rates.by_size
    slopes = [by_size.rate(risks) for risks in (by_size.selected, by_size.best, by_size.svm)]
    yield [
        ("falls faster than its bound on the SVM", svm_bound_rate(by_size.order) > KPM_BOUND_RATE),
        ("fall faster than either bound", max(slopes) < KPM_BOUND_RATE - 0.1),
        ("stays near the best D", (by_size.svm < 1.7 * by_size.best).all()),
        ("ahead of the selected D", (by_size.svm < by_size.selected).all()),
    ]


def bounds(covariance, two, three):
    def vacuous_until(snapshot):
        return bound_plot(snapshot).headline.text.partition(" is ")[2]

    curve = covariance.curves[covariance.settings.bound]
    yield [
        ("held in every sample", curve.coverage == 1),
        ("over five times too large", (curve.values > 5 * curve.observed).all()),
        ("about parallel", abs(curve.observed_rate - curve.bound_rate) < 0.1),
        ("four times the points halve", np.isclose(curve.bound_rate, -0.5)),
    ]
    yield [
        ("first two eigenfunctions", two.settings.d == 2),
        f"never exceeds {two.bound.trivial:g}",
        (f"{two.bound.value:.2g} at {two.settings.n} points", two.bound.value > two.bound.trivial),
        vacuous_until(two),
        ("states it only for a still larger n", two.bound.conditions_from > 3_460),
    ]
    gaps, observed = -np.diff(three.figures.true), three.curves[three.settings.bound].observed
    yield [
        ("divides by the gap", np.isclose(three.bound.value * gaps[2], two.bound.value * gaps[1])),
        ("With three eigenfunctions", three.settings.d == 3),
        ("about a tenth as wide", 0.08 < gaps[2] / gaps[1] < 0.12),
        vacuous_until(three),
        ("small long before that", observed[SIZES.index(800)] < three.bound.trivial / 10),
    ]


def projection(smooth, balance, _, rough, smoother):
    def turns(curve):
        return np.count_nonzero(np.diff(np.sign(np.diff(curve))))

    cut, shrunk = smooth.projection.curve, smooth.tikhonov.curve
    yield [
        f"keeps the first {smooth.projection.parameter} whole",
        ("flattens the peaks", np.ptp(shrunk) < 0.95 * min(np.ptp(cut), np.ptp(smooth.signal))),
        ("lets ripples through", turns(shrunk) > turns(cut)),
    ]
    cut, shrunk = balance.projection, balance.tikhonov
    yield [
        ("which is bias", (np.diff(cut.risks.squared_bias) < 0).all()),
        ("which is variance", (np.diff(cut.risks.variance) > 0).all()),
        ("projection wins", cut.least_risk < shrunk.least_risk),
        f"a risk of {cut.least_risk:.2g} against {shrunk.least_risk:.2g}",
    ]
    lab = rough.settings.noise
    sizes = abs(white_noise.signal(lab.smoothness)) * np.sqrt(lab.n)
    yield [
        ("many coefficients about as large as the noise", ((sizes > 0.5) & (sizes < 2)).sum() > 10),
    ]
    cut, shrunk = rough.projection, rough.tikhonov
    yield [
        ("Tikhonov's method", shrunk.least_risk < cut.least_risk),
        f"a risk of {shrunk.least_risk:.2g} against {cut.least_risk:.2g}",
    ]
    limit = 2 * smoother.settings.noise.order
    at_limit = LabExplorer().compute(smoother.settings.with_noise(smoothness=limit))
    rates = [f"−{-method.rate:.2f}" for method in (smoother.projection, smoother.tikhonov)]
    yield [
        ("the faster projection's risk falls", smoother.projection.rate < balance.projection.rate),
        f"tends to {rates[0]}",
        f"stays at {rates[1]}",
        (f"above {limit:g}", at_limit.tikhonov.rate == smoother.tikhonov.rate),
    ]

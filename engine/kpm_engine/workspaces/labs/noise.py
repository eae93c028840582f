"""The white-noise lab's snapshot."""

from dataclasses import dataclass

import numpy as np

from kpm_engine.runtime.arrays import Array
from kpm_engine.runtime.cache import Cache
from kpm_engine.runtime.messages import Diagnostic
from kpm_engine.theory.labs import white_noise
from kpm_engine.theory.labs.white_noise import COEFFICIENTS, Risks, TikhonovSearch
from kpm_engine.workspaces.labs.settings import SMOOTHNESS_RANGE, LabSettings, NoiseSettings
from kpm_engine.workspaces.labs.wording import figure

CURVE_POINTS = 400
OBSERVED_POINTS = 41  # they carry one coefficient fewer, as the basis has no constant
SMOOTHNESSES = np.linspace(*SMOOTHNESS_RANGE, 70)
SIZES = np.logspace(0.25, 8, 32)
USUAL_REACH = 600  # the last index on show, unless a choice lies beyond it
LEVEL = 1.02  # risks within this ratio are a draw


@dataclass(frozen=True, eq=False)
class Method:
    """Projection, whose parameter is D, or Tikhonov, whose parameter is ζ."""

    parameter: float
    best_parameter: float
    risk: float
    least_risk: float
    curve: Array  # the estimate
    error: float  # squared, on this draw
    parameters: Array
    risks: Risks  # at each of `parameters`
    least_by_size: Array
    least_by_smoothness: Array
    rate: float


@dataclass(frozen=True, eq=False)
class NoiseSnapshot:
    settings: LabSettings
    summary: str
    signal: Array  # at evenly spaced x, from 0
    observed: Array  # likewise
    selected_dimension: int
    projection: Method
    tikhonov: Method
    diagnostics: tuple[Diagnostic, ...] = ()
    is_finished: bool = True


def noise_snapshot(settings: LabSettings, cache: Cache) -> NoiseSnapshot:
    lab = settings.noise
    signal = white_noise.signal(lab.smoothness)
    observed = white_noise.observe(signal, lab.n, lab.seed)
    selected = white_noise.select_dimension(observed, lab.n)
    best = int(white_noise.best_dimension(lab.smoothness, lab.n))
    reach = min(max(USUAL_REACH, 2 * best, selected, lab.dimension or 0), COEFFICIENTS)
    projection = _projection(lab, observed, lab.dimension or selected, reach)
    tikhonov = _tikhonov(lab, observed, reach, cache)
    return NoiseSnapshot(
        settings,
        _summary(lab, selected, projection, tikhonov),
        white_noise.as_curve(signal, CURVE_POINTS),
        white_noise.as_curve(observed[: OBSERVED_POINTS - 1], OBSERVED_POINTS),
        selected,
        projection,
        tikhonov,
    )


def _projection(lab: NoiseSettings, observed: Array, dimension: int, reach: int) -> Method:
    s, n = lab.smoothness, lab.n

    def least(smoothness: Array | float, size: Array | float) -> Array:
        best = white_noise.best_dimension(smoothness, size)
        return white_noise.projection_risks(smoothness, size, best).total

    estimate = np.where(np.arange(COEFFICIENTS) < dimension, observed, 0)
    dimensions = np.unique(np.geomspace(1, reach, 120).round())
    return Method(
        parameter=dimension,
        best_parameter=int(white_noise.best_dimension(s, n)),
        risk=float(white_noise.projection_risks(s, n, dimension).total),
        least_risk=float(least(s, n)),
        curve=white_noise.as_curve(estimate, CURVE_POINTS),
        error=white_noise.squared_error(estimate, s),
        parameters=dimensions,
        risks=white_noise.projection_risks(s, n, dimensions),
        least_by_size=least(s, SIZES),
        least_by_smoothness=least(SMOOTHNESSES, n),
        rate=white_noise.rate(s),
    )


def _tikhonov(lab: NoiseSettings, observed: Array, reach: int, cache: Cache) -> Method:
    s, n, order = lab.smoothness, lab.n, lab.order
    search = cache.get(("search", order), lambda: TikhonovSearch(order))
    best, least_risk = search.best(s, n)
    zeta = lab.zeta or best
    estimate = observed * white_noise.tikhonov_filter(order, zeta, np.arange(1, COEFFICIENTS + 1))
    zetas = np.geomspace(min(reach ** (-2.0 * order), zeta), max(3.0, zeta), 100)
    return Method(
        parameter=zeta,
        best_parameter=best,
        risk=float(white_noise.tikhonov_risks(s, n, order, zeta).total),
        least_risk=least_risk,
        curve=white_noise.as_curve(estimate, CURVE_POINTS),
        error=white_noise.squared_error(estimate, s),
        parameters=zetas,
        risks=white_noise.tikhonov_risks(s, n, order, zetas),
        least_by_size=cache.get(
            ("by size", order, s), lambda: np.array([search.best(s, size)[1] for size in SIZES])
        ),
        least_by_smoothness=cache.get(
            ("by smoothness", order, n),
            lambda: np.array([search.best(other, n)[1] for other in SMOOTHNESSES]),
        ),
        rate=white_noise.rate(min(s, 2 * order)),
    )


def _summary(lab: NoiseSettings, selected: int, projection: Method, tikhonov: Method) -> str:
    ratio = tikhonov.least_risk / projection.least_risk
    low, high = (figure(risk, 3) for risk in sorted([projection.least_risk, tikhonov.least_risk]))
    risks = f"with a least risk of {low} against {high}."
    if ratio > LEVEL:
        reason = "A clean cut drops the noise that Tikhonov's gentle filter lets through."
        if lab.smoothness > 2 * lab.order:
            reason = f"Tikhonov's rate stops improving at smoothness 2γ = {2 * lab.order:g}."
        verdict = f"Projection wins, {risks} {reason}"
    elif ratio < 1 / LEVEL:
        verdict = f"Tikhonov wins, {risks} Shrinking a doubtful coefficient beats all or nothing."
    else:
        verdict = f"The two are level, with least risks of {low} and {high}."
    best = projection.best_parameter
    judgement = "the best" if selected == best else f"where the best is {best:g}"
    return f"{verdict} The penalty picks D = {selected}, {judgement}."

"""Minimise the exact hinge risk under a bound on the norm, by a primal-dual interior-point method.

    minimise Σ w_i ξ_i   subject to   ξ ≥ 0,   rows @ (b, u) + ξ ≥ 1,   ‖u‖ ≤ 1

The bound is the second-order cone ‖u‖ ≤ t at t = 1. Steps follow Mehrotra's predictor and
corrector under Nesterov and Todd's scaling, and each solves for (b, u) alone.
"""

from dataclasses import dataclass

import numpy as np

from kpm_engine.machine.solvers.classifier import hinge_risks_of_margins
from kpm_engine.runtime.arrays import Array
from kpm_engine.runtime.task import checkpoint

MAX_STEPS = 100
GAP_TOLERANCE = 1e-9  # between the hinge risk and the dual's value
STEP_FRACTION = 0.99  # of the way to the cones' boundary


@dataclass(frozen=True, eq=False)
class _Point:
    """An iterate, or a step from one."""

    coefficients: Array  # (b, u)
    slacks: Array  # (2, n): of the margins' constraints, and ξ
    multipliers: Array  # likewise
    cone_slack: Array  # (1, u)
    cone_multiplier: Array

    @property
    def complementarity(self) -> float:
        linear = np.vdot(self.slacks, self.multipliers)
        return float(linear + self.cone_slack @ self.cone_multiplier)

    def moved(self, step: "_Point", length: float) -> "_Point":
        pairs = zip(vars(self).values(), vars(step).values(), strict=True)
        return _Point(*(here + length * shift for here, shift in pairs))

    def max_step(self, step: "_Point") -> float:
        """Return the longest multiple of the step that stays inside the cones."""
        rates = (
            -(step.slacks / self.slacks).min(),
            -(step.multipliers / self.multipliers).min(),
            _exit_rate(self.cone_slack, step.cone_slack),
            _exit_rate(self.cone_multiplier, step.cone_multiplier),
        )
        return 1 / max(*rates, 1e-9)


def minimise_in_ball(rows: Array, weights: Array) -> tuple[Array, float]:
    """Return (b, u) and the duality gap, which bounds its excess risk. The weights have mean 1."""
    n, count = rows.shape
    axis = np.eye(count)[0]
    slacks, halves = np.outer([1.0, 2.0], np.ones(n)), np.outer([0.5, 0.5], weights)
    cone_start = 1 + np.linalg.norm(halves[0] @ rows)
    point = _Point(np.zeros(count), slacks, halves, axis, cone_start * axis)
    best, least_risk, lower_bound = point.coefficients, np.inf, 0.0
    for _ in range(MAX_STEPS):
        checkpoint()
        risk = hinge_risks_of_margins(rows @ point.coefficients, weights)[0]
        if risk < least_risk:
            best, least_risk = point.coefficients, risk
        lower_bound = max(lower_bound, _dual_value(rows, point.multipliers[0]))
        if least_risk - lower_bound <= GAP_TOLERANCE:
            break
        try:
            with np.errstate(divide="raise", invalid="raise", over="raise"):
                point = _advance(rows, point)
        except (FloatingPointError, np.linalg.LinAlgError):
            break  # rounding has put it on a cone's edge, and the gap says how good it is
    return best, least_risk - lower_bound


def _dual_value(rows: Array, multipliers: Array) -> float:
    """Return a lower bound on the risk, after scaling both classes' multipliers to the same sum."""
    is_positive = rows[:, 0] > 0
    positive, negative = multipliers @ is_positive, multipliers @ ~is_positive
    balanced = multipliers * (min(positive, negative) / np.where(is_positive, positive, negative))
    return float(balanced.sum() - np.linalg.norm((balanced @ rows)[1:])) / len(rows)


def _advance(rows: Array, point: _Point) -> _Point:
    slacks, multipliers = point.slacks, point.multipliers
    unscale = _inverse_scaling(point.cone_slack, point.cone_multiplier)
    scaled, cone_hessian = unscale @ point.cone_slack, unscale @ unscale
    ratios = slacks / multipliers
    curvatures = 1 / ratios.sum(axis=0)
    rooted = rows * np.sqrt(curvatures)[:, None]
    normal = rooted.T @ rooted
    normal[1:, 1:] += cone_hessian[1:, 1:]
    residual = multipliers[0] @ rows
    residual[1:] += point.cone_multiplier[1:]

    def newton(targets: Array, cone_target: Array) -> _Point:
        """Return the step that changes each slack times its multiplier by the target."""
        scaled_targets, scaled_cone_target = (
            targets / multipliers,
            unscale @ _cone_quotient(cone_target, scaled),
        )
        right = residual + (curvatures * (scaled_targets[0] - scaled_targets[1])) @ rows
        right[1:] += scaled_cone_target[1:]
        shift = np.linalg.solve(normal, right)
        multiplier_step = curvatures * (scaled_targets[0] - scaled_targets[1] - rows @ shift)
        multiplier_steps, cone_shift = (
            np.array([multiplier_step, -multiplier_step]),
            np.concatenate([[0.0], shift[1:]]),
        )
        return _Point(
            shift,
            scaled_targets - ratios * multiplier_steps,
            multiplier_steps,
            cone_shift,
            scaled_cone_target - cone_hessian @ cone_shift,
        )

    products, cone_product = slacks * multipliers, _cone_product(scaled, scaled)
    predictor = newton(-products, -cone_product)
    gap, predicted_gap = (
        point.complementarity,
        point.moved(predictor, min(point.max_step(predictor), 1)).complementarity,
    )
    centre = (predicted_gap / gap) ** 3 * gap / (slacks.size + 1)
    scaled_shift = unscale @ predictor.cone_slack
    cone_target = -cone_product - _cone_product(scaled_shift, -scaled - scaled_shift)
    cone_target[0] += centre
    step = newton(centre - products - predictor.slacks * predictor.multipliers, cone_target)
    return point.moved(step, min(STEP_FRACTION * point.max_step(step), 1))


def _cone_norm(vector: Array) -> float:
    """Return √(t² − ‖u‖²), which is 0 on the cone's boundary."""
    length = np.sqrt(vector[1:] @ vector[1:])
    return np.sqrt((vector[0] - length) * (vector[0] + length))


def _inverse_scaling(slack: Array, multiplier: Array) -> Array:
    """Return the symmetric V that maps the cone onto itself, with V²·slack = multiplier."""
    norms = _cone_norm(slack), _cone_norm(multiplier)
    slack, multiplier = slack / norms[0], multiplier / norms[1]
    middle = np.concatenate([[multiplier[0] + slack[0]], multiplier[1:] - slack[1:]])
    middle /= np.sqrt(2 + 2 * slack @ multiplier)
    matrix = np.eye(len(slack)) + np.outer(middle, middle) / (1 + middle[0])
    matrix[0] = matrix[:, 0] = middle
    return matrix * np.sqrt(norms[1] / norms[0])


def _cone_product(first: Array, second: Array) -> Array:
    product = first[0] * second + second[0] * first
    product[0] = first @ second
    return product


def _cone_quotient(product: Array, factor: Array) -> Array:
    head = (factor[0] * product[0] - factor[1:] @ product[1:]) / _cone_norm(factor) ** 2
    quotient = (product - head * factor) / factor[0]
    quotient[0] = head
    return quotient


def _exit_rate(inside: Array, step: Array) -> float:
    """Return 1 / (the step length to the cone's boundary); not positive if it is never reached."""
    norm = _cone_norm(inside)
    unit, step = inside / norm, step / norm
    along = unit[0] * step[0] - unit[1:] @ step[1:]
    across = step[1:] - unit[1:] * (along + step[0]) / (1 + unit[0])
    return float(np.sqrt(across @ across) - along)

"""The exact hinge risk over a ball, by a primal-dual interior-point method.

    minimise Σ w_i ξ_i   subject to   ξ ≥ 0,   rows @ (b, u) + ξ ≥ 1,   ‖u‖ ≤ 1

The ball is the second-order cone ‖u‖ ≤ t at t = 1. Steps follow Mehrotra's predictor and
corrector under Nesterov and Todd's scaling, and each solves for (b, u) alone.
"""

from dataclasses import dataclass

import numpy as np

from kpm_engine.runtime.arrays import Array
from kpm_engine.runtime.task import checkpoint
from kpm_engine.solvers.risks import hinge_risks_of_margins

MAX_STEPS = 100
SETTLED = 1e-9  # between the hinge risk and the dual's value
SHORT_OF_THE_EDGE = 0.99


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

    def room(self, step: "_Point") -> float:
        """How far the step can go before it leaves the cones."""
        rates = (
            -(step.slacks / self.slacks).min(),
            -(step.multipliers / self.multipliers).min(),
            _exit_rate(self.cone_slack, step.cone_slack),
            _exit_rate(self.cone_multiplier, step.cone_multiplier),
        )
        return 1 / max(*rates, 1e-9)


def minimise_in_ball(rows: Array, weights: Array) -> tuple[Array, float]:
    """(b, u), and the most by which its risk can exceed the least. The weights have mean 1."""
    n, count = rows.shape
    axis = np.eye(count)[0]
    slacks, halves = np.outer([1.0, 2.0], np.ones(n)), np.outer([0.5, 0.5], weights)
    pull = 1 + np.linalg.norm(halves[0] @ rows)
    point = _Point(np.zeros(count), slacks, halves, axis, pull * axis)
    best, least_risk, floor = point.coefficients, np.inf, 0.0
    for _ in range(MAX_STEPS):
        checkpoint()
        risk = hinge_risks_of_margins(rows @ point.coefficients, weights)[0]
        if risk < least_risk:
            best, least_risk = point.coefficients, risk
        floor = max(floor, _dual_value(rows, point.multipliers[0]))
        if least_risk - floor <= SETTLED:
            break
        try:
            with np.errstate(divide="raise", invalid="raise", over="raise"):
                point = _advance(rows, point)
        except (FloatingPointError, np.linalg.LinAlgError):
            break  # rounding has put it on a cone's edge, and the gap says how good it is
    return best, least_risk - floor


def _dual_value(rows: Array, multipliers: Array) -> float:
    """A lower bound on the risk, once both classes' multipliers are scaled to the same sum."""
    is_positive = rows[:, 0] > 0
    positive, negative = multipliers @ is_positive, multipliers @ ~is_positive
    level = multipliers * (min(positive, negative) / np.where(is_positive, positive, negative))
    return float(level.sum() - np.linalg.norm((level @ rows)[1:])) / len(rows)


def _advance(rows: Array, point: _Point) -> _Point:
    slacks, multipliers = point.slacks, point.multipliers
    unscale = _inverse_scaling(point.cone_slack, point.cone_multiplier)
    scaled, stiffness = unscale @ point.cone_slack, unscale @ unscale
    ratios = slacks / multipliers
    curvatures = 1 / ratios.sum(axis=0)
    rooted = rows * np.sqrt(curvatures)[:, None]
    normal = rooted.T @ rooted
    normal[1:, 1:] += stiffness[1:, 1:]
    residual = multipliers[0] @ rows
    residual[1:] += point.cone_multiplier[1:]

    def newton(targets: Array, cone_target: Array) -> _Point:
        """The step that changes each slack times its multiplier by the target."""
        aims, cone_aim = targets / multipliers, unscale @ _cone_quotient(cone_target, scaled)
        right = residual + (curvatures * (aims[0] - aims[1])) @ rows
        right[1:] += cone_aim[1:]
        shift = np.linalg.solve(normal, right)
        rise = curvatures * (aims[0] - aims[1] - rows @ shift)
        rises, cone_shift = np.array([rise, -rise]), np.concatenate([[0.0], shift[1:]])
        return _Point(
            shift, aims - ratios * rises, rises, cone_shift, cone_aim - stiffness @ cone_shift
        )

    products, cone_product = slacks * multipliers, _cone_product(scaled, scaled)
    guess = newton(-products, -cone_product)
    gap, left = point.complementarity, point.moved(guess, min(point.room(guess), 1)).complementarity
    centre = (left / gap) ** 3 * gap / (slacks.size + 1)
    scaled_shift = unscale @ guess.cone_slack
    cone_target = -cone_product - _cone_product(scaled_shift, -scaled - scaled_shift)
    cone_target[0] += centre
    step = newton(centre - products - guess.slacks * guess.multipliers, cone_target)
    return point.moved(step, min(SHORT_OF_THE_EDGE * point.room(step), 1))


def _depth(vector: Array) -> float:
    """√(t² − ‖u‖²), which is 0 on the cone's edge."""
    length = np.sqrt(vector[1:] @ vector[1:])
    return np.sqrt((vector[0] - length) * (vector[0] + length))


def _inverse_scaling(slack: Array, multiplier: Array) -> Array:
    """The symmetric V that maps the cone onto itself, with V²·slack = multiplier."""
    depths = _depth(slack), _depth(multiplier)
    slack, multiplier = slack / depths[0], multiplier / depths[1]
    middle = np.concatenate([[multiplier[0] + slack[0]], multiplier[1:] - slack[1:]])
    middle /= np.sqrt(2 + 2 * slack @ multiplier)
    matrix = np.eye(len(slack)) + np.outer(middle, middle) / (1 + middle[0])
    matrix[0] = matrix[:, 0] = middle
    return matrix * np.sqrt(depths[1] / depths[0])


def _cone_product(first: Array, second: Array) -> Array:
    product = first[0] * second + second[0] * first
    product[0] = first @ second
    return product


def _cone_quotient(product: Array, factor: Array) -> Array:
    head = (factor[0] * product[0] - factor[1:] @ product[1:]) / _depth(factor) ** 2
    quotient = (product - head * factor) / factor[0]
    quotient[0] = head
    return quotient


def _exit_rate(inside: Array, step: Array) -> float:
    """One over the length at which the step reaches the cone's edge; not positive if never."""
    depth = _depth(inside)
    unit, step = inside / depth, step / depth
    along = unit[0] * step[0] - unit[1:] @ step[1:]
    across = step[1:] - unit[1:] * (along + step[0]) / (1 + unit[0])
    return float(np.sqrt(across @ across) - along)

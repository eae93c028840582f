"""The SVM beside the machine: its boundary at one C, and its risk along a grid of them."""

from collections.abc import Iterator
from functools import cache as once
from functools import partial

import numpy as np

from kpm_engine.benchmark import svm_baseline as svm
from kpm_engine.plotting.field import COARSE_RESOLUTION, Contours
from kpm_engine.runtime.arrays import Array
from kpm_engine.runtime.messages import require_number
from kpm_engine.runtime.task import part_of
from kpm_engine.selection.staircase import first_lowest
from kpm_engine.solvers.risks import clipped_risks, error_rates
from kpm_engine.workspaces.explore.findings import Rival, SvmScore
from kpm_engine.workspaces.explore.stages import Stages


def rival(stages: Stages) -> Iterator[Rival]:
    """Yields the result as it fills in: first the boundary, if its C is set by hand."""
    path, data, seed, cost = stages.path, stages.data, stages.model.seed, stages.view.svm_cost
    kernel, cache = stages.kernel, stages.cache
    key = ("svm", data.digest, kernel, stages.model.balanced)
    problem = once(lambda: svm.SvmProblem(kernel, data.x, path.signs, path.weights))

    def machine(cost: float) -> svm.Svm:
        return cache.get((key, cost), lambda: problem().fit(cost), is_slow=True)

    def measure(cost: float) -> SvmScore:
        risk = machine(cost).clipped_risk
        if not len(data.x_test):
            return SvmScore(cost, risk, None, None)
        scores, signs = svm.svm_scores([machine(cost)], data.x_test), stages.test_signs
        error, test_risk = error_rates(scores, signs)[0], clipped_risks(scores, signs)[0]
        return SvmScore(cost, risk, float(error), float(test_risk))

    def trace(cost: float) -> Array:
        fitted, grid = machine(cost), stages.plane.grid(stages.bounds, COARSE_RESOLUTION)
        support = np.flatnonzero(fitted.coefficients)
        field = kernel.on_grid(grid, data.x[support])(fitted.coefficients[support, None])[0]
        return Contours(grid, field + fitted.intercept).at(0.0)

    def score(cost: float) -> SvmScore:
        return cache.get((key, cost, "score"), partial(measure, cost))

    def shown(cost: float | None) -> tuple[SvmScore | None, Array | None]:
        if cost is None:
            return None, None
        where = (key, cost, stages.plane_key, stages.bounds)
        return score(cost), cache.get(where, partial(trace, cost))

    def validate(cost: float) -> float:
        return problem().held_out_error(cost, seed)

    if cost is not None:
        require_number("C", cost, *svm.COST_RANGE)
    curve: list[SvmScore] = []
    held_out: list[float] = []
    for done, tried in enumerate(svm.COSTS.tolist()):
        yield Rival(*shown(cost), [*curve], [*held_out], None)
        with part_of("Cross-validating the SVM", done, len(svm.COSTS)):
            curve.append(score(tried))
            where = (key, tried, "held out", seed)
            held_out.append(cache.get(where, partial(validate, tried), is_slow=True))
    validated = curve[first_lowest(np.array(held_out)) - 1].cost
    yield Rival(*shown(cost or validated), curve, held_out, validated)

"""What each variant is set beside: the supervised fit, and each kernel on its own."""

import math
from dataclasses import replace
from functools import partial

from kpm_engine.core.arrays import Array
from kpm_engine.model.decision import Decision, decide, extent
from kpm_engine.model.extra_kernels import kernel_label
from kpm_engine.model.settings import ModelSettings
from kpm_engine.model.unlabelled import has_tau_bound, tau_bound
from kpm_engine.pipeline.findings import Supervised, Variants
from kpm_engine.pipeline.held_out import error_of
from kpm_engine.pipeline.regions import Contest
from kpm_engine.pipeline.stages import Stages


def variants(stages: Stages, decision: Decision) -> Variants | None:
    model, basis = stages.model, stages.basis
    if not (model.semi_supervised or model.extra_kernels):
        return None
    found = Variants()
    if model.semi_supervised:
        found = replace(found, supervised=_supervised(stages))
    if has_tau_bound(basis):
        dimensions = range(1, basis.size + 1)  # the bound only grows along them
        reach = next((d - 1 for d in dimensions if math.isinf(tau_bound(basis, d))), basis.size)
        found = replace(found, tau=tau_bound(basis, decision.classifier.dimension), tau_reach=reach)
    if model.extra_kernels:
        chosen = kernel_label(stages.kernel, model.make_kernels()) if model.chooses_kernel else ""
        found = replace(found, curves=_kernel_curves(stages), chosen=chosen)
    return found


def _supervised(stages: Stages) -> Supervised:
    """The same settings and width, on the labelled points' own basis."""
    twin = stages.with_model(semi_supervised=None, sigma=stages.model.sigma)
    model, data = twin.model, twin.whole

    def fit() -> Supervised:
        if twin.has_many_classes:
            contest = Contest.of(twin, None)
            error = contest.on_test_rows().error if len(data.x_test) else None
            return Supervised(contest.regions().line, error)
        choice = None if model.is_set_by_hand else twin.choice_for(model)
        classifier = decide(twin.problem, model, choice).classifier
        error = error_of(twin, twin.basis, classifier) if len(data.x_test) else None
        return Supervised(twin.boundary(classifier).line, error)

    key = ("supervised", data.digest, model, stages.plane_key, stages.bounds)
    return stages.cache.get(key, fit, is_slow=True)


def _kernel_curves(stages: Stages) -> dict[str, Array]:
    model, curves = stages.model, {}
    count = extent(stages.problem.longest_path, model)

    def solve(one: ModelSettings) -> Array:
        problem = stages.problem_for(one)[1]
        risk = problem.risk(count)
        problem.path.release_solver()
        return risk

    for one in model.for_each_kernel():
        key = ("curve", stages.key_of_path(one), count)
        label = kernel_label(one.make_kernel(), model.make_kernels())
        curves[label] = stages.cache.get(key, partial(solve, one), is_slow=model.joins_kernels)
    return curves

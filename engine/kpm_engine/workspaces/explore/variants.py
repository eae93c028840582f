"""What each variant is set beside: the supervised fit, and each kernel on its own."""

import math
from dataclasses import replace
from functools import partial

from kpm_engine.model.decision import Decision, decide, extent, reach
from kpm_engine.model.extra_kernels import kernel_label
from kpm_engine.model.unlabelled import has_tau_bound, tau_bound
from kpm_engine.runtime.arrays import Array
from kpm_engine.selection.rule import DEFAULT_MAX_DIM
from kpm_engine.settings import ModelSettings
from kpm_engine.solvers.norm_path import rkhs_norm
from kpm_engine.workspaces.explore.findings import Counterpart, Variants
from kpm_engine.workspaces.explore.held_out import error_of
from kpm_engine.workspaces.explore.regions import Contest
from kpm_engine.workspaces.explore.stages import Stages


def variants(stages: Stages, decision: Decision) -> Variants | None:
    model, basis = stages.model, stages.basis
    if not (model.semi_supervised or model.extra_kernels or model.norm_bound):
        return None
    found = Variants()
    if model.semi_supervised:
        found = replace(found, supervised=_counterpart(stages, semi_supervised=None))
    if model.norm_bound:
        found = replace(found, norm=rkhs_norm(basis, decision.classifier.mean_coefficients))
    if has_tau_bound(basis):
        dimensions = range(1, basis.size + 1)  # the bound only grows along them
        reach = next((d - 1 for d in dimensions if math.isinf(tau_bound(basis, d))), basis.size)
        found = replace(found, tau=tau_bound(basis, decision.classifier.dimension), tau_reach=reach)
    if model.extra_kernels:
        chosen = kernel_label(stages.kernel, model.make_kernels()) if model.chooses_kernel else ""
        found = replace(found, curves=_kernel_curves(stages), chosen=chosen)
    if model.joins_kernels and len(stages.data.x_test):
        found = replace(found, errors_alone=_errors_alone(stages))
    return found


def _counterpart(stages: Stages, **fields: object) -> Counterpart:
    """The fit with those settings changed, at the same width unless that is among them."""
    twin = stages.with_model(**{"sigma": stages.model.sigma, **fields})
    model, data = twin.model, twin.whole

    def fit() -> Counterpart:
        if twin.has_many_classes:
            contest = Contest.of(twin, None)
            error = contest.on_test_rows().error if len(data.x_test) else None
            return Counterpart(contest.regions().line, error)
        choice = None if model.is_set_by_hand else twin.choice_for(model)
        classifier = decide(twin.problem, model, choice).classifier
        twin.path.release_solver()
        error = error_of(twin, twin.basis, classifier) if len(data.x_test) else None
        return Counterpart(twin.boundary(classifier).line, error)

    key = ("counterpart", data.digest, model, stages.plane_key, stages.bounds)
    return stages.cache.get(key, fit, is_slow=True)


def _errors_alone(stages: Stages) -> dict[str, float]:
    model, errors = stages.model, {}
    for one in model.for_each_kernel():
        fit = _counterpart(stages, extra_kernels=(), kernel=one.kernel, sigma=one.sigma)
        if fit.test_error is not None:
            errors[kernel_label(one.make_kernel(), model.make_kernels())] = fit.test_error
    return errors


def _kernel_curves(stages: Stages) -> dict[str, Array]:
    model, curves = stages.model, {}
    count = max(extent(stages.problem.longest_path, model), reach(stages.path, model))
    count = min(count, max(model.max_dim or DEFAULT_MAX_DIM, model.dim or 1))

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

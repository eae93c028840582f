"""The steps of a fit. `Fitter` runs them in order; the window caches each one."""

from collections.abc import Hashable

import numpy as np
from msgspec.structs import replace

from kpm_engine.basis.eigenfunctions import MAX_EXACT_POINTS, Basis
from kpm_engine.basis.kernels import natural_width
from kpm_engine.datasets.dataset import Dataset
from kpm_engine.model.bases import basis_recipe, basis_size, make_basis, rank_diagnostics
from kpm_engine.model.checks import check_training, width_diagnostics
from kpm_engine.model.decision import Decision, ask_rule, decide, extent, solve
from kpm_engine.model.fitted import Model
from kpm_engine.model.footprint import check_memory
from kpm_engine.model.kernel_choice import winning_kernel
from kpm_engine.model.unlabelled import (
    basis_points,
    unlabelled_diagnostics,
    with_known_labels,
)
from kpm_engine.model.width import search_width
from kpm_engine.runtime.arrays import Array, Indices
from kpm_engine.runtime.messages import Diagnostic, InputError
from kpm_engine.runtime.task import part_of, report
from kpm_engine.selection.contenders import Contenders
from kpm_engine.selection.problem import Problem
from kpm_engine.settings import SIGMA_RANGE, ModelSettings
from kpm_engine.solvers.norm_path import NormPath
from kpm_engine.solvers.path import HingePath

RULE_UNDER_A_BOUND = "cv-dim"  # for a rule whose voters set their own norms


def data_scale(data: Dataset, with_unlabelled: bool = False) -> float:
    points = basis_points(data, "pooled" if with_unlabelled else None)
    return float(np.clip(natural_width(points), *SIGMA_RANGE))


def checked_sigma(data: Dataset, with_unlabelled: bool = False) -> float:
    """The default σ, of data that are fit to train on."""
    check_training(data.x, data.labels, data.class_names)
    return data.sigma or data_scale(data, with_unlabelled)


def resolve(settings: ModelSettings, data: Dataset, default: float | None = None) -> ModelSettings:
    """Fill in what the data decide at once. `default` is their `checked_sigma`, if it is known."""
    settings.check()
    default = default or checked_sigma(data, bool(settings.semi_supervised))
    if settings.chooses_kernel and len(data.class_names) > 2:
        raise InputError(
            "Only binary classification is supported when choosing among kernels. Pick two "
            "classes, or join the kernels in one span."
        )
    if settings.norm_bound is not None and settings.rule.votes:
        settings = replace(settings, select=RULE_UNDER_A_BOUND)
    max_dim = settings.max_dim or (data.max_dim if settings.rule.needs_max_dim else None)
    sigma = settings.sigma if settings.seeks_sigma else float(settings.sigma or default)
    seed = data.seed if settings.seed is None else settings.seed
    return replace(settings, sigma=sigma, max_dim=max_dim, seed=seed)


def signs_and_weights(
    labels: Indices, positive: int, balanced: bool, weights: Array | None = None
) -> tuple[Array, Array]:
    """Of one class against the rest. The weights have mean 1."""
    is_positive = labels == positive
    if balanced:
        weights = 1 / np.where(is_positive, is_positive.sum(), (~is_positive).sum())
    elif weights is None:
        weights = np.ones(len(labels))
    return np.where(is_positive, 1.0, -1.0), weights / weights.mean()


def start_path(
    basis: Basis,
    labels: Indices,
    positive: int,
    settings: ModelSettings,
    weights: Array | None = None,
) -> HingePath:
    """The path of one class against the rest, not yet solved."""
    path = HingePath(basis, *signs_and_weights(labels, positive, settings.balanced, weights))
    return path if settings.norm_bound is None else NormPath(path, settings.norm_bound)


def positives(data: Dataset) -> list[int]:
    """The class that each two-class problem sets against the rest."""
    return [1] if len(data.class_names) == 2 else list(range(len(data.class_names)))


def with_sigma(
    settings: ModelSettings, data: Dataset, weights: Array | None = None
) -> ModelSettings:
    """Resolved settings, after the search for σ if they ask for one."""
    if not settings.seeks_sigma:
        return settings
    scale = data_scale(data)
    scaled = replace(settings, sigma=scale)
    kernel = scaled.make_kernel()
    if "sigma" not in kernel.parameters():
        return scaled
    labellings = [
        signs_and_weights(data.labels, positive, settings.balanced, weights)
        for positive in positives(data)
    ]
    return replace(settings, sigma=search_width(kernel, scale, data.x, labellings))


def sample_diagnostics(data: Dataset, settings: ModelSettings) -> tuple[Diagnostic, ...]:
    """Where the points do not suit the settings. Of several kernels, one good width is enough."""
    points = basis_points(data, settings.semi_supervised)
    widths = [width_diagnostics(kernel, points) for kernel in settings.make_kernels()]
    return unlabelled_diagnostics(data, settings) + (widths[0] if all(widths) else ())


def _settle(problem: Problem, settings: ModelSettings) -> Decision:
    """Solve the path and decide, with progress."""
    if settings.rule.resamples and not settings.is_set_by_hand:
        problem.solve_path_with_folds()
        return decide(problem, settings, ask_rule(problem, settings))
    stages = 2 if settings.rule.is_slow else 1
    with part_of("Solving", 0, stages):
        for dimension in solve(problem.path, settings):
            report("Solving", dimension / extent(problem.path, settings))
    with part_of("Choosing D", stages - 1, stages):
        return decide(problem, settings, None)


class Fitter:
    """Fits the training rows, with optional weights on their losses. What one fit has solved
    serves the next. The data have lost their hidden labels already."""

    def __init__(self, data: Dataset, weights: Array | None = None) -> None:
        self._data, self._weights = data, weights
        self._problems: dict[Hashable, list[Problem]] = {}

    def fit(self, settings: ModelSettings) -> Model:
        data = self._data
        settings = resolve(settings, data)
        if settings.dim is not None and settings.max_dim is None:
            settings = replace(settings, max_dim=settings.dim)
        if not self._problems:
            check_memory(settings, data, basis_size(settings, len(data.x)))
        settings = with_sigma(settings, data, self._weights)
        problems = self.problems(settings)
        basis = problems[0].path.basis
        diagnostics = [*data.diagnostics, *sample_diagnostics(data, settings)]
        diagnostics += rank_diagnostics(problems[0].longest_path.basis, settings)
        decisions = []
        for done, problem in enumerate(problems):
            with part_of("Fitting", done, len(problems)):
                decisions.append(_settle(problem, settings))
            problem.path.release_solver()
            if len(problems) > 1 and len(data.x) > MAX_EXACT_POINTS:
                problems[done] = Problem(problem.path)  # every class's folds would not fit at once
            prefix = f"Class {data.class_names[done]!r}: " if len(problems) > 1 else ""
            diagnostics += [
                Diagnostic(n.code, prefix + n.message, n.remedies)
                for n in decisions[-1].diagnostics
            ]
        paths = tuple(problem.path for problem in problems)
        if isinstance(problems[0], Contenders):
            settings = settings.for_each_kernel()[problems[0].lead]
        return Model(settings, basis, tuple(decisions), paths, tuple(diagnostics))

    def problems(self, settings: ModelSettings) -> list[Problem]:
        """One for two classes, else one for each class. The settings are resolved."""
        if settings.chooses_kernel:
            each = [self.problems(one)[0] for one in settings.for_each_kernel()]
            with part_of("Comparing the kernels", 0, 1):
                return [Contenders(each, winning_kernel(each, settings))]
        data = self._data
        size = basis_size(settings, len(data.x))
        key = (basis_recipe(settings), size, settings.balanced, settings.norm_bound)
        if key not in self._problems:
            report("Computing the spectrum", 0.0)
            basis = make_basis(settings, data, size)
            self._problems[key] = [
                Problem(start_path(basis, data.labels, positive, settings, self._weights))
                for positive in positives(data)
            ]
        return self._problems[key]


def fit_model(data: Dataset, settings: ModelSettings, weights: Array | None = None) -> Model:
    """`weights` are of the points that keep their labels."""
    settings.check()
    return Fitter(with_known_labels(data, settings.known_labels), weights).fit(settings)

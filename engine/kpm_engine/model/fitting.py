"""The steps of a fit. `Fitter` runs them in order; the window caches each one."""

from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from kpm_engine.core.arrays import Array, Indices, row_blocks
from kpm_engine.core.messages import InputError, Notice
from kpm_engine.core.task import part_of, report
from kpm_engine.data.dataset import Dataset
from kpm_engine.machine.classifier import member_scores
from kpm_engine.machine.losses import predicted_signs
from kpm_engine.machine.path import HingePath
from kpm_engine.model.checks import approximation_notices, check_training, width_notices
from kpm_engine.model.decision import Decision, ask_rule, decide, extent, solve
from kpm_engine.model.footprint import check_memory
from kpm_engine.model.settings import SIGMA_RANGE, ModelSettings
from kpm_engine.model.width import search_width
from kpm_engine.selection.averaging import SHORTEST_LADDER
from kpm_engine.selection.problem import Problem
from kpm_engine.selection.rule import DEFAULT_MAX_DIM
from kpm_engine.spectrum.basis import MOST_EXACT_POINTS, Basis, Borrowed, compute_basis
from kpm_engine.spectrum.kernels import Kernel, natural_width
from kpm_engine.theory.truth import MOST_FUNCTIONS, by_quadrature

# Bases come in a few sizes, so that a small change of the largest D reuses the cached one.
BASIS_SIZES = (64, 128, 320)
TIE_BREAK = 1e-9


@dataclass(frozen=True, eq=False)
class Model:
    settings: ModelSettings  # resolved
    basis: Basis
    decisions: tuple[Decision, ...]  # one for two classes, else one for each against the rest
    paths: tuple[HingePath, ...]  # likewise
    notices: tuple[Notice, ...]

    @property
    def eigenvalues(self) -> Array:
        longest = max(max(len(d.risk), d.dimension) for d in self.decisions)
        return self.basis.eigenvalues[: max(longest, DEFAULT_MAX_DIM)]

    def risks(self) -> list[Array]:
        """Each J(D), to at least the chosen D. A vote needs none of it, so this can be slow."""
        curves = []
        for decision, path in zip(self.decisions, self.paths, strict=True):
            count = max(len(decision.risk), decision.dimension)
            path.extend(count)
            path.release_solver()
            curves.append(path.risk(count))
        return curves

    def scores(self, x: Array) -> Array:
        """Shape (points,) for two classes, else (points, classes)."""
        count = max(decision.classifier.dimension for decision in self.decisions)
        scores = np.empty((len(x), len(self.decisions)))
        for rows in row_blocks(len(x), count):
            functions = self.basis.evaluate(x[rows], count)
            for column, decision in enumerate(self.decisions):
                classifier = decision.classifier
                scores[rows, column] = classifier.scores(functions)
                if classifier.weights is not None and len(self.decisions) > 1:
                    # Clipped votes tie at ±1; the unclipped ones then say which class is nearer.
                    unclipped = member_scores(functions, classifier.coefficients)
                    scores[rows, column] += TIE_BREAK * np.arcsinh(unclipped @ classifier.weights)
        return scores[:, 0] if len(self.decisions) == 1 else scores

    def predict(self, x: Array) -> Indices:
        return self.classes_of(self.scores(x))

    @staticmethod
    def classes_of(scores: Array) -> Indices:
        if scores.ndim == 1:
            return (predicted_signs(scores) > 0).astype(np.intp)
        return scores.argmax(axis=1)

    def error(self, x: Array, labels: Indices) -> float:
        return float((self.predict(x) != labels).mean())


def data_scale(data: Dataset) -> float:
    return float(np.clip(natural_width(data.x), *SIGMA_RANGE))


def checked_sigma(data: Dataset) -> float:
    """The default σ, of data that are fit to train on."""
    check_training(data.x, data.labels, data.class_names)
    return data.sigma or data_scale(data)


def resolve(settings: ModelSettings, data: Dataset, default: float | None = None) -> ModelSettings:
    """Fill in what the data decide at once. `default` is their `checked_sigma`, if it is known."""
    settings.check()
    default = default or checked_sigma(data)
    max_dim = settings.max_dim or (data.max_dim if settings.rule.needs_max_dim else None)
    sigma = settings.sigma if settings.seeks_sigma else float(settings.sigma or default)
    seed = data.seed if settings.seed is None else settings.seed
    return replace(settings, sigma=sigma, max_dim=max_dim, seed=seed)


def basis_size(settings: ModelSettings, n: int) -> int:
    needed = settings.ceiling(n) + 1  # one more, to see a repeated eigenvalue at the end
    return min(n, next((size for size in BASIS_SIZES if size >= needed), needed))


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
    basis: Basis, labels: Indices, positive: int, balanced: bool, weights: Array | None = None
) -> HingePath:
    """The path of one class against the rest, not yet solved."""
    return HingePath(basis, *signs_and_weights(labels, positive, balanced, weights))


def make_basis(kernel: Kernel, data: Dataset, size: int, is_true: bool) -> Basis:
    if not is_true:
        return compute_basis(kernel, data.x, size)
    if not data.has_planar_law:
        raise InputError("The true eigenfunctions are known only for the 2-D generators.")
    assert data.law is not None
    truth = by_quadrature(kernel, data.law, min(size, MOST_FUNCTIONS))
    if truth.name != "true":
        raise InputError(
            "The true eigenfunctions cannot be computed accurately for this kernel. "
            "Use a wider or smoother one, or a smaller largest D."
        )
    return Borrowed.at(truth.basis, data.x)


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


def rank_notices(basis: Basis, settings: ModelSettings) -> tuple[Notice, ...]:
    """Where the basis falls short of the settings, in length or in accuracy."""
    largest = min(settings.ceiling(len(basis.points)), basis.size)
    return _length_notices(basis, settings) + approximation_notices(basis, largest)


def _length_notices(basis: Basis, settings: ModelSettings) -> tuple[Notice, ...]:
    n, rank = len(basis.points), basis.size
    asked = max(settings.dim or 0, settings.max_dim or 0)
    if settings.max_dim is None and settings.rule.needs_max_dim:
        asked = max(asked, settings.rule.ceiling(n))
    if settings.dim is not None and settings.dim > rank:
        asked = settings.dim
    if rank < asked:
        message = f"D stops at {rank}, not {asked}: that is the kernel matrix's numerical rank."
    elif not asked and rank < min(SHORTEST_LADDER, n):
        message = f"D stops at {rank}: that is the kernel matrix's numerical rank."
    else:
        return ()
    if isinstance(basis, Borrowed) and rank in (n, MOST_FUNCTIONS):
        message = f"D stops at {rank}: the true basis goes up to n or {MOST_FUNCTIONS}."
    if rank < min(basis.points.shape):
        message += " Standardise the features, and look for stray values."
    return (Notice("rank", message),)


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
    serves the next."""

    def __init__(self, data: Dataset, weights: Array | None = None) -> None:
        self._data, self._weights = data, weights
        self._problems: dict[tuple[Kernel, int, bool, bool], list[Problem]] = {}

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
        notices = [*data.notices, *width_notices(basis.kernel, data.x)]
        notices += rank_notices(basis, settings)
        decisions = []
        for done, problem in enumerate(problems):
            with part_of("Fitting", done, len(problems)):
                decisions.append(_settle(problem, settings))
            problem.path.release_solver()
            if len(problems) > 1 and len(data.x) > MOST_EXACT_POINTS:
                problems[done] = Problem(problem.path)  # every class's folds would not fit at once
            prefix = f"Class {data.class_names[done]!r}: " if len(problems) > 1 else ""
            notices += [
                Notice(n.code, prefix + n.message, n.remedies) for n in decisions[-1].notices
            ]
        paths = tuple(problem.path for problem in problems)
        return Model(settings, basis, tuple(decisions), paths, tuple(notices))

    def problems(self, settings: ModelSettings) -> list[Problem]:
        """One for two classes, else one for each class. The settings are resolved."""
        data, kernel = self._data, settings.make_kernel()
        size = basis_size(settings, len(data.x))
        key = (kernel, size, settings.balanced, settings.true_basis)
        if key not in self._problems:
            report("Computing the spectrum", 0.0)
            basis = make_basis(kernel, data, size, settings.true_basis)
            self._problems[key] = [
                Problem(start_path(basis, data.labels, positive, settings.balanced, self._weights))
                for positive in positives(data)
            ]
        return self._problems[key]


def fit_model(data: Dataset, settings: ModelSettings, weights: Array | None = None) -> Model:
    return Fitter(data, weights).fit(settings)

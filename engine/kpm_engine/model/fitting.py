"""The steps of a fit. `fit_model` runs them in order; the window caches each one."""

from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from kpm_engine.core.arrays import Array, Indices, row_blocks
from kpm_engine.core.messages import Notice
from kpm_engine.core.task import report
from kpm_engine.data.dataset import Dataset
from kpm_engine.machine.classifier import member_scores
from kpm_engine.machine.losses import predicted_signs
from kpm_engine.machine.path import HingePath
from kpm_engine.model.checks import check_training, width_notices
from kpm_engine.model.decision import Decision, decide, extent, solve
from kpm_engine.model.settings import SIGMA_RANGE, ModelSettings
from kpm_engine.selection.averaging import SHORTEST_PATH
from kpm_engine.selection.rule import DEFAULT_MAX_DIM
from kpm_engine.spectrum.basis import Basis, compute_basis

# Bases come in a few sizes, so that a small change of the largest D reuses the cached one.
BASIS_SIZES = (64, 128, 320)


@dataclass(frozen=True, eq=False)
class Model:
    settings: ModelSettings  # resolved
    basis: Basis
    decisions: tuple[Decision, ...]  # one for two classes, else one for each against the rest
    notices: tuple[Notice, ...]

    @property
    def eigenvalues(self) -> Array:
        longest = max(len(decision.risk) for decision in self.decisions)
        return self.basis.eigenvalues[: max(longest, DEFAULT_MAX_DIM)]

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
                    scores[rows, column] += 1e-9 * np.arcsinh(unclipped @ classifier.weights)
        return scores[:, 0] if len(self.decisions) == 1 else scores

    def predict(self, x: Array) -> Indices:
        scores = self.scores(x)
        if scores.ndim == 1:
            return (predicted_signs(scores) > 0).astype(np.intp)
        return scores.argmax(axis=1)

    def error(self, x: Array, labels: Indices) -> float:
        return float((self.predict(x) != labels).mean())


def default_sigma(data: Dataset) -> float:
    """The width that comes with the data, else the one with 2σ² equal to their total variance."""
    return data.sigma or float(np.clip(np.sqrt(data.x.var(axis=0).sum() / 2), *SIGMA_RANGE))


def resolve(settings: ModelSettings, data: Dataset) -> ModelSettings:
    """Check the settings and the data, and fill in what the data decide."""
    settings.check()
    check_training(data.x, data.labels, data.class_names)
    max_dim = settings.max_dim or (data.max_dim if settings.rule.needs_max_dim else None)
    return replace(settings, sigma=float(settings.sigma or default_sigma(data)), max_dim=max_dim)


def basis_size(settings: ModelSettings, n: int) -> int:
    needed = settings.ceiling(n) + 1  # one more, to see a repeated eigenvalue at the end
    return min(n, next((size for size in BASIS_SIZES if size >= needed), needed))


def start_path(
    basis: Basis, labels: Indices, positive: int, balanced: bool, weights: Array | None = None
) -> HingePath:
    """The path of one class against the rest, not yet solved."""
    is_positive = labels == positive
    if balanced:
        weights = 1 / np.where(is_positive, is_positive.sum(), (~is_positive).sum())
    elif weights is None:
        weights = np.ones(len(labels))
    return HingePath(basis, np.where(is_positive, 1.0, -1.0), weights)


def rank_notices(basis: Basis, settings: ModelSettings) -> tuple[Notice, ...]:
    n, rank = len(basis.points), basis.size
    asked = max(settings.dim or 0, settings.max_dim or 0)
    if settings.max_dim is None and settings.rule.needs_max_dim:
        asked = max(asked, settings.rule.ceiling(n))
    if settings.dim is not None and settings.dim > rank:
        asked = settings.dim
    if rank < asked:
        message = f"D stops at {rank}, not {asked}: that is the kernel matrix's numerical rank."
    elif not asked and rank < min(SHORTEST_PATH, n):
        message = f"D stops at {rank}: that is the kernel matrix's numerical rank."
    else:
        return ()
    if rank < min(basis.points.shape):
        message += " Standardise the features, and look for stray values."
    return (Notice("rank", message),)


def fit_model(data: Dataset, settings: ModelSettings, weights: Array | None = None) -> Model:
    """Fit the training rows, with optional weights on their losses."""
    settings = resolve(settings, data)
    if settings.dim is not None and settings.max_dim is None:
        settings = replace(settings, max_dim=settings.dim)
    kernel = settings.make_kernel()
    report("Computing the spectrum", 0.0)
    basis = compute_basis(kernel, data.x, basis_size(settings, len(data.x)))
    notices = [*data.notices, *width_notices(kernel, data.x), *rank_notices(basis, settings)]

    positives = [1] if len(data.class_names) == 2 else list(range(len(data.class_names)))
    decisions = []
    for done, positive in enumerate(positives):
        path = start_path(basis, data.labels, positive, settings.balanced, weights)
        for dimension in solve(path, settings):
            report("Solving", (done + dimension / extent(path, settings)) / len(positives))
        decisions.append(decide(path, settings))
        prefix = f"Class {data.class_names[positive]!r}: " if len(positives) > 1 else ""
        notices += [Notice(n.code, prefix + n.message) for n in decisions[-1].notices]
    return Model(settings, basis, tuple(decisions), tuple(notices))

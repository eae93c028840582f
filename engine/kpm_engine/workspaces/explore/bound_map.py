"""The error over both regularisers, D and R, from D = 1 to the rank."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from msgspec.structs import replace

from kpm_engine.benchmark import svm_baseline as svm
from kpm_engine.model.bases import make_basis
from kpm_engine.model.fitting import start_path
from kpm_engine.runtime.arrays import Array, row_blocks
from kpm_engine.runtime.task import part_of
from kpm_engine.solvers.classifier import member_scores
from kpm_engine.solvers.norm_path import ON_THE_BOUND, NormPath, rkhs_norm
from kpm_engine.solvers.path import HingePath
from kpm_engine.solvers.risks import error_rates
from kpm_engine.workspaces.explore.findings import BoundMap
from kpm_engine.workspaces.explore.stages import Stages

COLUMNS = 16
MAX_DIMENSIONS = 400
BOUNDS = np.geomspace(1, 10_000, 13)  # for a kernel of trace 1


def bound_map(stages: Stages) -> Iterator[BoundMap | None]:
    data, model = stages.data, replace(stages.sole(stages.model), norm_bound=None)
    if len(stages.loaded.x) > svm.MAX_POINTS:
        yield None
        return
    size, key = min(len(data.x), MAX_DIMENSIONS), ("bound map", stages.key_of_path(model))
    free = stages.cache.get(
        key, lambda: start_path(make_basis(model, data, size), data.labels, 1, model), is_slow=True
    )
    rank, is_tested = free.basis.size, len(data.x_test) > 0
    rows = (data.x_test, stages.test_signs) if is_tested else (data.x, free.signs)
    is_own = not (model.semi_supervised or model.true_basis or model.extra_kernels)
    reaches_svm = is_own and (rank < size or rank == len(data.x))
    dimensions = np.geomspace(1, max(rank, 2), COLUMNS).round().astype(np.intp).clip(max=rank)
    bounds = BOUNDS * 10 ** np.round(-np.log10(free.basis.eigenvalues.max()) / 2 - 0.4)
    errors, norms = np.full((len(bounds) + 1, COLUMNS), np.nan), np.full(COLUMNS, np.nan)
    for column, dimension in enumerate(dimensions.tolist()):
        yield BoundMap(dimensions, bounds, errors.copy(), norms.copy(), is_tested, reaches_svm)
        with part_of("Mapping D and R", column, COLUMNS):
            measure = partial(_column, free, dimension, bounds, *rows)
            errors[:, column], norms[column] = stages.cache.get((key, dimension), measure, True)
    free.release_solver()
    yield BoundMap(dimensions, bounds, errors, norms, is_tested, reaches_svm)


def _column(
    free: HingePath, dimension: int, bounds: Array, x: Array, signs: Array
) -> tuple[Array, float]:
    """The error under each bound and then under none, and the unbounded classifier's norm."""
    fits = []
    for bound in bounds.tolist():
        fits.append(NormPath(free, bound).solution_at(dimension).coefficients)
        if rkhs_norm(free.basis, fits[-1]) < ON_THE_BOUND * bound:
            break
    fits.append(free.solution_at(dimension).coefficients)
    coefficients, mistakes = np.column_stack(fits), np.zeros(len(fits))
    for rows in row_blocks(len(x), dimension):
        scores = member_scores(free.basis.evaluate(x[rows], dimension), coefficients)
        mistakes += len(scores) * error_rates(scores, signs[rows])
    errors = np.pad(mistakes[:-1], (0, len(bounds) + 1 - len(fits)), mode="edge")
    return np.append(errors, mistakes[-1]) / len(x), rkhs_norm(free.basis, fits[-1])

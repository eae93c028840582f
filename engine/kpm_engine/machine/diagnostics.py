"""Refuse data that cannot be fitted, and collect the warnings about a fit."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from kpm_engine.basis.eigenfunctions import Basis
from kpm_engine.basis.kernels import Kernel
from kpm_engine.data.columns.cells import MAX_FEATURE
from kpm_engine.data.dataset import MAX_TRAINING_POINTS, MIN_POINTS, Dataset
from kpm_engine.machine.model import Fit
from kpm_engine.machine.selection.diagnostics import MIN_DIMENSIONS
from kpm_engine.machine.selection.problem import Problem
from kpm_engine.machine.selection.selector import Choice
from kpm_engine.machine.solvers.ridge import MAX_KEPT_ROWS
from kpm_engine.machine.spec import MAX_LANDMARKS, BasisSpec, Spec
from kpm_engine.runtime.arrays import Array, row_blocks
from kpm_engine.runtime.cache import Memo
from kpm_engine.runtime.memory import require_memory
from kpm_engine.runtime.messages import Diagnostic, InputError, Remedy, quoted_list

WORKING_COLUMNS = 30  # margins, weights, multipliers and the like, each as long as the data
SQUARE_MATRICES = 10  # over the landmarks, that the average holds at once
PROBES = 50
FLAT_KERNEL = 0.05  # the least that a kernel's values may vary over the data
SWAMPING = 100  # widths from the origin
FAITHFUL = 0.01  # the share by which an eigenvalue may be off without a warning
SEARCH = Remedy("Choose σ for me", "sigma", "auto")
BALANCE = Remedy("Weigh classes equally", "balanced", True)


def check_training(data: Dataset) -> None:
    x, labels, class_names = data.x, data.labels, data.class_names
    if len(x) < MIN_POINTS:
        samples = "1 sample" if len(x) == 1 else f"{len(x)} samples"
        raise InputError(f"Too few points: got {samples}, and training needs {MIN_POINTS}.")
    if len(x) > MAX_TRAINING_POINTS:
        raise InputError(
            f"Too many points: got {len(x):,}, and the limit for training is "
            f"{MAX_TRAINING_POINTS:,}. Train on a subsample."
        )
    largest = np.max([np.abs(x[rows]).max() for rows in row_blocks(*x.shape)])
    if not np.isfinite(largest):
        row, column = np.argwhere(~np.isfinite(x))[0]
        value = "NaN" if np.isnan(x[row, column]) else "infinity"
        raise InputError(f"Row {row + 1} holds {value} in feature {column + 1}.")
    if largest > MAX_FEATURE:
        raise InputError(f"Some values exceed {MAX_FEATURE:g} in size. Rescale the features.")
    if not class_names:
        _check_target(data)
    elif (labels == labels[0]).all():
        raise InputError(
            f"The training points hold only one class, {class_names[labels[0]]!r}. "
            "The label is constant, and a classifier needs at least two."
        )
    if all((x[rows] == x[0]).all() for rows in row_blocks(*x.shape)):
        left_out = f" Left out: {quoted_list(data.left_out)}." if data.left_out else ""
        raise InputError(
            f"All the training points are identical, so no fit can part them.{left_out}"
        )


def _check_target(data: Dataset) -> None:
    name = f" {data.label_column!r}" if data.label_column else ""
    if not np.abs(data.labels).max() <= MAX_FEATURE:
        raise InputError(f"The target{name} holds infinity, or values beyond ±{MAX_FEATURE:g}.")
    if 0 < np.ptp(data.labels) < 1 / MAX_FEATURE:
        raise InputError(f"The target{name} varies by less than {1 / MAX_FEATURE:g}. Rescale it.")
    if np.ptp(data.labels) == 0:
        raise InputError(
            f"The target{name} is constant: it is {data.labels[0]:g} in every training row, so "
            "there is nothing to learn."
        )


def check_memory(sample: Dataset, basis: BasisSpec, size: int, folds: int) -> None:
    """Refuse a fit that would not fit in memory. `folds` more bases are held beside its own."""
    (n, features), kernels = sample.x.shape, len(basis.kernels)
    fold_columns = size * (kernels + (kernels > 1)) + features + 4
    columns = WORKING_COLUMNS + 2 * len(sample.class_names) + folds * fold_columns
    advice = "choose a rule that does not cross-validate" if folds > 1 else "lower the largest D"
    require_memory(basis.nbytes(sample, size) + 8 * n * columns, "A fit", n, advice)


def check_memory_of_average(sample: Dataset) -> None:
    (n, features), outputs = sample.x.shape, len(sample.class_names) + 1
    landmarks = min(n, MAX_LANDMARKS)
    fixed = landmarks * (SQUARE_MATRICES * landmarks + min(n, MAX_KEPT_ROWS))
    needed = 8 * (fixed + n * (WORKING_COLUMNS + 5 * outputs + features))
    require_memory(needed, "A fit", n, "close other programs")


def diagnose(result: Fit, memo: Memo, checks_width: bool = True) -> tuple[Diagnostic, ...]:
    """List the warnings that any method can have: about the data, the kernel and the classes."""
    found = _diagnose_request(result, memo, checks_width)
    for code in range(len(result.dimensions)):
        found += _of_class(result, code, _no_boundary(result, code, can_grow=False))
    return tuple(found)


def diagnose_projection(
    result: Fit, problems: list[Problem], choices: list[Choice], memo: Memo
) -> tuple[Diagnostic, ...]:
    """List the warnings about the data, the basis, and each class's choice, in that order."""
    basis, found = problems[0].path.basis, _diagnose_request(result, memo)
    rank = max(basis.size, *(len(choice.risk) for choice in choices))  # of any kernel compared
    found += _diagnose_rank(result.sample, result.spec, rank)
    largest = min(max(result.spec.selector.max_dim, 1), basis.size)
    found += [
        one for part in basis.decompositions for one in _diagnose_approximation(part, largest)
    ][:1]
    for code, (problem, choice) in enumerate(zip(problems, choices, strict=True)):
        own = _no_boundary(result, code, can_grow=choice.dimension < problem.rank)
        found += _of_class(
            result, code, [*own, *_diagnose_solution(problem, choice), *choice.diagnostics]
        )
    return tuple(found)


def _diagnose_request(result: Fit, memo: Memo, checks_width: bool = True) -> list[Diagnostic]:
    sample, spec = result.sample, result.spec
    of_kernels = memo(_diagnose_kernels, sample, spec.basis) if checks_width else ()
    return [*sample.diagnostics, *spec.notes, *of_kernels]


def _of_class(result: Fit, code: int, found: list[Diagnostic]) -> list[Diagnostic]:
    prefix = f"Class {result.sample.class_names[code]!r}: " if result.dimensions[1:] else ""
    return [replace(one, message=prefix + one.message) for one in found]


def _diagnose_kernels(sample: Dataset, basis: BasisSpec) -> tuple[Diagnostic, ...]:
    """Warn where the points do not suit the basis. Of several kernels, one good width is enough."""
    points = basis.points(sample)
    widths = [_diagnose_width(kernel, points) for kernel in basis.kernels]
    return basis.diagnose(sample) + (widths[0] if all(widths) else ())


def _diagnose_rank(sample: Dataset, spec: Spec, rank: int) -> Iterator[Diagnostic]:
    """Warn if D cannot go as far as was asked, or not far enough for any rule."""
    n, asked = len(sample.x), 0 if spec.selector.is_open_ended else spec.selector.max_dim
    if rank >= (asked or min(MIN_DIMENSIONS, n)):
        return
    cause = spec.basis.rank_cause
    if rank == n and len(sample.x_unlabelled):
        cause = "that is the number of labelled points"
    message = f"D stops at {rank}{f', not {asked}' if asked else ''}: {cause}."
    if rank < min(sample.x.shape):
        message += " Standardise the features, and look for stray values."
    yield Diagnostic("rank", message)


def _no_boundary(result: Fit, code: int, can_grow: bool) -> list[Diagnostic]:
    sample, predicted, is_binary = result.sample, result.predicted, len(result.dimensions) == 1
    if not sample.class_names or (np.ptp(predicted) if is_binary else (predicted == code).any()):
        return []
    fact = "There is no boundary: every training point gets the same class."
    advice = f"Try {'a larger D' if can_grow else 'another kernel or width'}"
    message = f"{fact if is_binary else 'No training point gets this class.'} {advice}"
    if result.spec.loss.weights_of_classes(sample.labels, len(sample.class_names)) is not None:
        return [Diagnostic("no-boundary", f"{message}.")]
    return [Diagnostic("no-boundary", f"{message}, or weigh the classes equally.", (BALANCE,))]


def _diagnose_solution(problem: Problem, choice: Choice) -> Iterator[Diagnostic]:
    """Warn if the linear programme's space is not unique, or its optimum is not proved."""
    dimension, solutions = choice.dimension, problem.path.solutions[: len(choice.risk)]
    if problem.path.basis.splits_eigenspace(dimension):
        yield Diagnostic(
            "repeated-eigenvalue",
            f"Eigenvalues {dimension} and {dimension + 1} are equal, "
            f"so the space of D = {dimension} is not unique.",
        )
    unproved = [number for number, one in enumerate(solutions, 1) if not one.is_optimal]
    # A few, far from the chosen D, hardly move the curve.
    if dimension in unproved or len(unproved) > len(solutions) / 10:
        yield Diagnostic(
            "not-optimal",
            f"The programme is ill-conditioned at {len(unproved)} of the dimensions, from "
            f"D = {unproved[0]}, so the risk there may be too high. Try another σ.",
        )


def _diagnose_approximation(basis: Basis, largest: int) -> tuple[Diagnostic, ...]:
    """Warn if a low-rank basis may have any of its first eigenvalues far too low."""
    if basis.approximation is None:
        return ()
    errors = basis.approximation.relative_errors[:largest]
    if errors[-1] <= FAITHFUL:
        return ()
    message = (
        f"The basis is approximate: {basis.approximation.rank:,} of the {len(basis.points):,} "
        "points do not span so slowly decaying a spectrum. "
        f"Up to D = {largest}, its eigenvalues are too low by as much as about {errors[-1]:.0%}. "
        "A wider kernel is approximated better."
    )
    return (Diagnostic("approximate-basis", message),)


def _diagnose_width(kernel: Kernel, x: Array) -> tuple[Diagnostic, ...]:
    """Warn of a σ under which the points see no neighbours, or all look alike."""
    sigma = kernel.width
    if sigma is None:
        return ()
    probes = x[:: max(1, len(x) // PROBES)]
    least, most, neighbours = np.inf, -np.inf, np.zeros(len(probes))
    for rows in row_blocks(len(x), max(probes.shape)):
        similarity = kernel(probes, x[rows])
        least, most = min(least, similarity.min()), max(most, similarity.max())
        neighbours += similarity.sum(axis=1)
    if most - least < FLAT_KERNEL * most:
        message = f"σ = {sigma:.3g} is far too large: all the points look alike to the kernel."
        return (Diagnostic("sigma-too-large", message, (SEARCH,)),)
    if kernel.is_radial:
        is_small = np.median(neighbours) - 1 < min(1.0, len(x) / 100)
        effect = "most points have no neighbour within reach"
    else:
        is_small = np.median(np.linalg.norm(probes, axis=1)) > SWAMPING * sigma
        effect = "the terms of the highest degree swamp the others"
    message = f"σ = {sigma:.3g} is far too small: {effect}."
    return (Diagnostic("sigma-too-small", message, (SEARCH,)),) if is_small else ()

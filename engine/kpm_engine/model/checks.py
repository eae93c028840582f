"""What makes training data unusable, and what makes a kernel's width unwise."""

import numpy as np

from kpm_engine.basis.eigenfunctions import Basis, OutOfSampleBasis
from kpm_engine.basis.kernels import Kernel
from kpm_engine.datasets.dataset import MAX_TRAINING_POINTS, MIN_POINTS
from kpm_engine.runtime.arrays import Array, Indices, row_blocks
from kpm_engine.runtime.messages import Diagnostic, InputError, Remedy
from kpm_engine.tables.encoding import LARGEST_FEATURE

PROBES = 50
FLAT_KERNEL = 0.05  # the least that a kernel's values may vary over the data
SWAMPING = 100  # widths from the origin
FAITHFUL = 0.01  # the share by which an eigenvalue may be off without a warning
SEARCH = Remedy("Choose σ for me", "sigma", "auto")


def check_training(x: Array, labels: Indices, class_names: tuple[str, ...]) -> None:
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
    if largest > LARGEST_FEATURE:
        raise InputError(f"Some values exceed {LARGEST_FEATURE:g} in size. Rescale the features.")
    if (labels == labels[0]).all():
        raise InputError(
            f"The training points hold only one class, {class_names[labels[0]]!r}. "
            "A classifier needs at least two."
        )
    if all((x[rows] == x[0]).all() for rows in row_blocks(*x.shape)):
        raise InputError("All the training points are identical, so no boundary can part them.")


def approximation_diagnostics(basis: Basis, largest: int) -> tuple[Diagnostic, ...]:
    """Warn if a low-rank basis may have any of its first eigenvalues far too low."""
    if basis.approximation is None:
        return ()
    errors = basis.approximation.relative_errors[:largest]
    if errors[-1] <= FAITHFUL:
        return ()
    points = (basis.owner if isinstance(basis, OutOfSampleBasis) else basis).points
    message = (
        f"The basis is approximate: {basis.approximation.rank:,} of the {len(points):,} "
        "points do not span so slowly decaying a spectrum. "
        f"Up to D = {largest}, its eigenvalues are too low by as much as about {errors[-1]:.0%}. "
        "A wider kernel is approximated better."
    )
    return (Diagnostic("approximate-basis", message),)


def width_diagnostics(kernel: Kernel, x: Array) -> tuple[Diagnostic, ...]:
    """Warn of a σ under which the points see no neighbours, or all look alike."""
    sigma = getattr(kernel, "sigma", None)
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

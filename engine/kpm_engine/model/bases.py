"""The basis that some settings ask for, and where it falls short of them."""

from collections.abc import Hashable

from kpm_engine.basis.eigenfunctions import Basis, OutOfSampleBasis, compute_basis
from kpm_engine.basis.joined import Joined
from kpm_engine.datasets.dataset import Dataset
from kpm_engine.model.checks import approximation_diagnostics
from kpm_engine.model.unlabelled import (
    SemiSupervised,
)
from kpm_engine.runtime.messages import Diagnostic, InputError
from kpm_engine.selection.averaging import SHORTEST_LADDER
from kpm_engine.settings import ModelSettings
from kpm_engine.theory.truth import MAX_FUNCTIONS, by_quadrature

# Bases come in a few sizes, so that a small change of the largest D reuses the cached one.
BASIS_SIZES = (64, 128, 320)


def basis_size(settings: ModelSettings, n: int) -> int:
    needed = settings.ceiling(n) + 1  # one more, to see a repeated eigenvalue at the end
    return min(n, next((size for size in BASIS_SIZES if size >= needed), needed))


def basis_recipe(settings: ModelSettings) -> Hashable:
    """All that `make_basis` reads of the settings."""
    return settings.make_kernels(), settings.true_basis, settings.semi_supervised


def make_basis(settings: ModelSettings, data: Dataset, size: int) -> Basis:
    """Several kernels are joined."""
    if settings.extra_kernels:
        return Joined.of([make_basis(one, data, size) for one in settings.for_each_kernel()], size)
    kernel = settings.make_kernel()
    if settings.semi_supervised is not None:
        return SemiSupervised.of(kernel, data, size, settings.semi_supervised)
    if not settings.true_basis:
        return compute_basis(kernel, data.x, size)
    if not data.has_planar_law:
        raise InputError("The true eigenfunctions are known only for the 2-D generators.")
    assert data.law is not None
    truth = by_quadrature(kernel, data.law, min(size, MAX_FUNCTIONS))
    if truth.name != "true":
        raise InputError(
            "The true eigenfunctions cannot be computed accurately for this kernel. "
            "Use a wider or smoother one, or a smaller largest D."
        )
    return OutOfSampleBasis.at(truth.basis, data.x)


def rank_diagnostics(basis: Basis, settings: ModelSettings) -> tuple[Diagnostic, ...]:
    """Where the basis falls short of the settings, in length or in accuracy."""
    largest = min(settings.ceiling(len(basis.points)), basis.size)
    parts = basis.parts if isinstance(basis, Joined) else (basis,)
    rough = [
        diagnostic for part in parts for diagnostic in approximation_diagnostics(part, largest)
    ]
    return (*_length_diagnostics(basis, settings), *rough[:1])


def _length_diagnostics(basis: Basis, settings: ModelSettings) -> tuple[Diagnostic, ...]:
    n, rank = len(basis.points), basis.size
    asked = max(settings.dim or 0, settings.max_dim or 0)
    if settings.max_dim is None and settings.rule.needs_max_dim:
        asked = max(asked, settings.rule.ceiling(n))
    if settings.dim is not None and settings.dim > rank:
        asked = settings.dim
    if rank == n and (settings.semi_supervised or settings.known_labels):
        # Few labels are what the user asked for, so only a D asked for too is worth a word.
        asked = max(settings.dim or 0, settings.max_dim or 0)
        message = f"D stops at {rank}, not {asked}: that is the number of labelled points."
        return (Diagnostic("rank", message),) if rank < asked else ()
    if rank < asked:
        message = f"D stops at {rank}, not {asked}: that is the kernel matrix's numerical rank."
    elif not asked and rank < min(SHORTEST_LADDER, n):
        message = f"D stops at {rank}: that is the kernel matrix's numerical rank."
    else:
        return ()
    if settings.true_basis and rank in (n, MAX_FUNCTIONS):
        message = f"D stops at {rank}: the true basis goes up to n or {MAX_FUNCTIONS}."
    elif isinstance(basis, Joined):
        message = f"D stops at {rank}: the kernels' further functions add nothing to the span."
    if rank < min(basis.points.shape):
        message += " Standardise the features, and look for stray values."
    return (Diagnostic("rank", message),)

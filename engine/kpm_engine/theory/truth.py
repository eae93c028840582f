"""Compute the true spectrum by formula or quadrature, or a reference from a larger sample."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from kpm_engine.basis.eigenfunctions import Basis, compute_basis
from kpm_engine.basis.kernels import Kernel
from kpm_engine.data.dataset import Dataset
from kpm_engine.data.sources.law import Law
from kpm_engine.runtime.arrays import Array
from kpm_engine.theory.closed_forms import closed_form
from kpm_engine.theory.populations import REFERENCE_SIZE, Planar, Population, Reference

QUADRATURE_BUDGETS = (400, 600, 1_300, 2_200)
FEW_FUNCTIONS = 32  # with more functions than this, the coarsest quadrature is skipped
BUDGETS_ON_A_LINE = (150, 300, 600, 1_100, 2_200)
CONVERGED = 0.01
MAX_FUNCTIONS = 128


@dataclass(frozen=True, eq=False)
class Truth:
    basis: Basis
    name: str  # "true" only for a closed form or a converged quadrature
    origin: str
    change: float | None = None  # the largest relative change of an eigenvalue at the last step


def compute_truth(kernel: Kernel, data: Dataset, count: int) -> Truth | None:
    """Return the spectrum to compare a fit with, or None if no law or larger sample exists."""
    if data.law is not None and data.law.n_features == 2:
        return by_quadrature(kernel, data.law, count)
    # Painted data have a frame. Their test rows no longer follow the same law as their points.
    if data.frame is not None or len(data.x) >= REFERENCE_SIZE or not len(data.x_test):
        return None
    return truth_of(kernel, Reference(data), count)


def truth_of(kernel: Kernel, population: Population, count: int, centred: bool = False) -> Truth:
    """Return the first `count` eigenpairs of a population, by the most exact method there is."""
    if isinstance(population, Reference):
        basis = compute_basis(kernel, population.rows, count, centred=centred)
        return Truth(basis, "reference", f"from {len(population.rows):,} points")
    if not centred and (known := closed_form(kernel, population, count)) is not None:
        return Truth(known, "true", "in closed form")
    return by_quadrature(kernel, population, count, centred)


def by_quadrature(
    kernel: Kernel, law: Law | Population, count: int, centred: bool = False
) -> Truth:
    """Return the spectrum from finer and finer quadratures, stopping when two in a row agree."""
    coarser, change = None, None
    budgets: tuple[int, ...] = BUDGETS_ON_A_LINE if law.n_features == 1 else QUADRATURE_BUDGETS
    if count > FEW_FUNCTIONS or not _is_even(law, budgets[0]):
        budgets = budgets[1:]  # two rough rules could agree by chance
    for budget in budgets:
        nodes, weights = _quadrature(law, budget)
        basis = compute_basis(kernel, nodes, count, weights, centred)
        if coarser is not None:
            shared = min(coarser.size, basis.size)
            ratios = coarser.eigenvalues[:shared] / basis.eigenvalues[:shared]
            change = float(np.abs(ratios - 1).max())
            if change <= CONVERGED and abs(coarser.size - basis.size) <= 1:
                return Truth(basis, "true", "by quadrature", change)
        coarser = basis
    return Truth(basis, "reference", f"from {len(nodes):,} nodes", change)


@lru_cache(maxsize=8)
def _is_even(law: Law | Population, budget: int) -> bool:
    """Return whether the quadrature of that size has its nodes on a regular grid."""
    law = law.law if isinstance(law, Planar) else law
    return not isinstance(law, Law) or law.grid_rule(budget) is not None


@lru_cache(maxsize=8)
def _quadrature(law: Law | Population, budget: int) -> tuple[Array, Array]:
    return law.quadrature(budget)

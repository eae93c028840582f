"""What the empirical spectrum is compared with: a quadrature, else a larger sample."""

from dataclasses import dataclass

import numpy as np

from kpm_engine.data.dataset import Dataset
from kpm_engine.data.law import Law
from kpm_engine.spectrum.basis import Basis, compute_basis
from kpm_engine.spectrum.kernels import Kernel

QUADRATURE_BUDGETS = (600, 1_300, 2_200)
CONVERGED = 0.01
REFERENCE_SIZE = 2_000
MOST_FUNCTIONS = 128


@dataclass(frozen=True, eq=False)
class Truth:
    basis: Basis
    name: str  # "true" only for a converged quadrature
    origin: str


def compute_truth(kernel: Kernel, data: Dataset, count: int) -> Truth | None:
    """None if the data offer nothing beyond their training rows."""
    if data.law is not None and data.law.n_features == 2:
        return by_quadrature(kernel, data.law, count)
    if data.law is not None:
        points = data.x_test[:REFERENCE_SIZE]
    elif len(data.x_test):
        pool = np.concatenate([data.x, data.x_test])
        points = pool[np.random.default_rng(0).permutation(len(pool))[:REFERENCE_SIZE]]
    else:
        return None
    if len(points) <= len(data.x):
        return None
    return Truth(compute_basis(kernel, points, count), "reference", f"from {len(points):,} points")


def by_quadrature(kernel: Kernel, law: Law, count: int) -> Truth:
    """Refine the rule until two in a row agree on every eigenvalue."""
    coarser = None
    for budget in QUADRATURE_BUDGETS:
        nodes, weights = law.quadrature(budget)
        basis = compute_basis(kernel, nodes, count, weights)
        if coarser is not None and abs(coarser.size - basis.size) <= 1:
            shared = min(coarser.size, basis.size)
            ratios = coarser.eigenvalues[:shared] / basis.eigenvalues[:shared]
            if np.abs(ratios - 1).max() <= CONVERGED:
                return Truth(basis, "true", "by quadrature")
        coarser = basis
    return Truth(basis, "reference", f"from {len(nodes):,} nodes")

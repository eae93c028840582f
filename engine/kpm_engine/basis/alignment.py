"""Pair empirical eigenfunctions with true ones, which are defined only up to sign and rotation."""

import numpy as np

from kpm_engine.runtime.arrays import Array

# Eigenvalues this close are treated as one: no sample of classroom size tells them apart.
NEARLY_EQUAL = 0.02
EQUAL = 1e-4  # a quadrature splits a repeated eigenvalue by up to this share


def procrustes(products: Array, eigenvalues: Array, tolerance: float = NEARLY_EQUAL) -> Array:
    """Return the orthogonal matrix that best maps the rows' functions onto the columns'.

    `products` holds their inner products, and `eigenvalues` belongs to the rows. Functions are
    mixed only if their eigenvalues are equal within the tolerance.
    """
    rotation, count = np.zeros(products.shape), products.shape[1]
    starts = [0]
    for index in range(1, len(eigenvalues)):
        # Compare with the block's first eigenvalue, or a slow decay would form one long block.
        is_far = eigenvalues[index] < (1 - tolerance) * eigenvalues[starts[-1]]
        if is_far and eigenvalues[index] < (1 - EQUAL) * eigenvalues[index - 1]:
            starts.append(index)
    for block in np.split(np.arange(len(eigenvalues)), starts[1:]):
        if block[0] >= count:
            break
        entries = np.ix_(block, block[block < count])
        left, _, right = np.linalg.svd(products[entries], full_matrices=False)
        rotation[entries] = left @ right
    return rotation


def feature_signs(values: Array, x: Array) -> Array:
    """Give each column of values the sign under which it mostly rises with the features.

    Unlike an eigensolver's sign, this changes seldom as the kernel's width does.
    """
    agreements = values.T @ (x - x.mean(axis=0)) / (x.std(axis=0) + 1e-300)
    agreements /= np.abs(agreements).max(axis=1, keepdims=True) + 1e-300
    return np.where(agreements**3 @ np.linspace(2, 1, x.shape[1]) >= 0, 1.0, -1.0)

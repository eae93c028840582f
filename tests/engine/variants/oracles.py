"""The textbook's way to the same numbers."""

import numpy as np
from scipy.optimize import linprog
from sklearn.metrics.pairwise import rbf_kernel


def eigenfunctions(points, sigma, count, at):
    n, gamma = len(points), 1 / (2 * sigma**2)
    values, vectors = np.linalg.eigh(rbf_kernel(points, gamma=gamma) / n)
    leading = vectors[:, -count:] / (np.sqrt(n) * values[-count:])
    return rbf_kernel(at, points, gamma=gamma) @ leading


def least_hinge(functions, labels):
    n, count = functions.shape
    rows = (2.0 * labels - 1)[:, None] * np.column_stack([np.ones(n), functions])
    costs = np.append(np.zeros(count + 1), np.full(n, 1 / n))
    bounds = [(None, None)] * (count + 1) + [(0, None)] * n
    return linprog(costs, -np.hstack([rows, np.eye(n)]), -np.ones(n), bounds=bounds).fun

"""OperatorRidge against the full Kronecker solve, which needs about 1 GB, and its own memory."""

import tracemalloc
from statistics import median
from timeit import repeat, timeit

import numpy as np
from scipy.linalg import solve

from kpm_engine import OperatorRidge
from kpm_engine.basis.kernels import Gaussian
from kpm_engine.theory.labs.curves import OPERATORS, OutputGrid
from kpm_engine.theory.labs.laws import Waves

SIGMA, PENALTY, OPERATOR = 0.2, 0.01, "multiplication"
SHAPES = [(200, 50), (400, 50), (1_600, 50), (200, 800), (200, 12_800), (1_600, 1_600)]
MAX_NUMBERS = 8  # held at once, for each of m² + mT


def waves(m, points):
    return Waves(0.15, OutputGrid.even(points)).draw(m, (1,))


def fit(examples, penalty=PENALTY):
    return OperatorRidge(sigma=SIGMA, penalty=penalty, operator=OPERATOR).fit(
        examples.x, examples.y
    )


def test_against_the_kronecker_solve(show):
    examples, solutions = waves(200, 50), []
    gram, gains = Gaussian(SIGMA)(examples.x, examples.x), OPERATORS[OPERATOR](examples.grid.t)
    whole = np.kron(gram, np.diag(gains))
    whole[np.diag_indices_from(whole)] += 200 * PENALTY

    def solve_whole():  # by Cholesky in place, the quickest dense way; building it is not timed
        options = {"assume_a": "pos", "overwrite_a": True, "check_finite": False}
        solutions.append(solve(whole.T, examples.y.ravel(), **options).reshape(200, 50))

    theirs = timeit(solve_whole, number=1)
    ours = median(repeat(lambda: fit(examples), number=1, repeat=15))
    tuned = median(repeat(lambda: fit(examples, "loo"), number=1, repeat=15))
    show(f"Kronecker {theirs:.1f} s; ours {1000 * ours:.1f} ms, {theirs / ours:.0f}×")
    show(f"; with λ by leave-one-out {1000 * tuned:.1f} ms, {theirs / tuned:.0f}×")
    expected = gains * (gram @ solutions[0])
    np.testing.assert_allclose(fit(examples).predict(examples.x), expected, atol=1e-9)
    assert theirs >= 2 * ours


def test_memory_grows_as_m_squared_plus_m_t(show):
    """Counts numpy's arrays. LAPACK's own workspace, about 3m² numbers, is not seen."""
    fit(waves(5, 4))  # imports are not counted
    for m, points in SHAPES:
        examples = waves(m, points)
        tracemalloc.start()
        fit(examples).predict(examples.x)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        numbers = peak / 8 / (m * m + m * points)
        show(f"m {m}, T {points}: {peak / 1e6:.1f} MB, {numbers:.1f} × (m² + mT)")
        assert numbers <= MAX_NUMBERS

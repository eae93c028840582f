"""Measure what the guarantees bound: how far one example moves the loss, and the gap in risk."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from kpm_engine.basis.kernels import Kernel
from kpm_engine.runtime.arrays import Array
from kpm_engine.runtime.task import checkpoint
from kpm_engine.theory.labs.curves import OPERATORS, Examples, OutputGrid
from kpm_engine.theory.labs.laws import CurveLaw, Rows
from kpm_engine.theory.labs.ridge import PENALTIES, CurveFunction, Ridge

SIZES = np.array([6, 12, 25, 50, 100, 200, 400])
GRID_SIZES = 2 ** np.arange(2, 10)
STUDIED_PENALTIES = PENALTIES[::3]
SWAPS = 24
PROBES = 100
GAP_SAMPLES = 12
TRAINING, PROBING, SWAPPING, REPLACING, REPEATING = range(5)  # independent streams of one seed


def worst_loss_change(
    fit: CurveFunction, changes: Iterable[CurveFunction], probes: Examples
) -> float:
    """Return the largest change in loss that any of the changes causes at any probe."""
    before = fit(probes.x)
    # As a product, since the difference of two nearly equal losses would lose its digits.
    moves = (change(probes.x) for change in changes)
    differences = (move * (move + 2 * (before - probes.y)) @ probes.grid.weights for move in moves)
    return max(float(np.abs(difference).max()) for difference in differences)


def operator_sizes(operator: str) -> tuple[Array, Array]:
    """Return the trace of K(x, x) and its operator norm, at each of `GRID_SIZES`."""
    gains = [OPERATORS[operator](OutputGrid.even(points).t) for points in GRID_SIZES.tolist()]
    return np.array([g.sum() for g in gains]), np.array([g.max() for g in gains])


@dataclass(frozen=True)
class Experiment:
    law: CurveLaw
    kernel: Kernel
    operator: str
    seed: int

    def sample(self, m: int) -> Examples:
        """Draw m training examples. A table of m rows is returned as it is."""
        if isinstance(self.law, Rows) and m == len(self.law.examples):
            return self.law.examples
        return self.law.draw(m, (self.seed, TRAINING))

    def ridge(self, m: int) -> Ridge:
        return Ridge(self.kernel, self.operator, self.sample(m))

    def probes(self) -> Examples:
        """Draw the test examples at which changes in loss are measured."""
        return self.law.draw(PROBES, (self.seed, PROBING))

    def replacement(self, number: int) -> Examples:
        return self.law.draw(1, (self.seed, REPLACING, number))

    def stability(self, ridge: Ridge, penalty: float) -> float:
        """Return the largest change in loss over random swaps and probes.

        The true worst case, over all swaps and examples, is at least this large.
        """
        rows = np.linspace(0, len(ridge.examples), SWAPS, endpoint=False).astype(int)
        changes = ridge.changes(penalty, rows, self.law.draw(SWAPS, (self.seed, SWAPPING)))
        return worst_loss_change(ridge.fit(penalty), changes, self.probes())

    def stability_by_size(self, penalty: float) -> Array:
        return np.array([self.stability(self.ridge(m), penalty) for m in SIZES])

    def stability_by_penalty(self, m: int) -> Array:
        ridge = self.ridge(m)
        return np.array([self.stability(ridge, penalty) for penalty in STUDIED_PENALTIES])

    def stability_by_grid(self, m: int, penalty: float) -> Array:
        laws = (self.law.regridded(OutputGrid.even(points)) for points in GRID_SIZES.tolist())
        experiments = (Experiment(law, self.kernel, self.operator, self.seed) for law in laws)
        return np.array([each.stability(each.ridge(m), penalty) for each in experiments])

    def gaps(self, penalty: float) -> Array:
        """Return |R_emp − R| on independent samples, with the shape (samples, sizes)."""
        gaps = np.empty((GAP_SAMPLES, len(SIZES)))
        for repeat, size in np.ndindex(gaps.shape):
            checkpoint()
            examples = self.law.draw(SIZES[size], (self.seed, REPEATING, repeat))
            ridge = Ridge(self.kernel, self.operator, examples)
            gaps[repeat, size] = ridge.training_risk(penalty) - self.law.risk(ridge.fit(penalty))
        return np.abs(gaps)

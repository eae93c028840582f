"""One two-class problem, with all that rules have solved on it so far."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import partial

import numpy as np

from kpm_engine.basis.eigenfunctions import MAX_EXACT_POINTS
from kpm_engine.runtime.arrays import Array, Indices, Mask, row_blocks
from kpm_engine.runtime.parallel.sweep import Task, sweep
from kpm_engine.runtime.task import announce_slow_work, report
from kpm_engine.selection.folds import held_rows
from kpm_engine.solvers.classifier import member_scores
from kpm_engine.solvers.dimension_grid import RidgeFits, solve_ridge_fits
from kpm_engine.solvers.path import Path
from kpm_engine.solvers.risks import predicted_signs

QUICK_ENTRIES = 2_000  # points times dimensions, which are solved in a moment


@dataclass(frozen=True, eq=False)
class Trial:
    """A path fitted without some rows, and tried on them. Each array runs from D = 1."""

    clipped_risk: Array
    hinge_risk: Array
    mistakes: Array  # weighted, on the rows held out
    held: float  # their total weight


@dataclass(eq=False)
class _Fold:
    """The rows held out, and what has been solved without them."""

    held: Mask
    path: Path | None = None
    functions: Array | None = None  # the path's basis, at the rows held out

    @property
    def nbytes(self) -> int:
        if self.path is None or self.functions is None:
            return 0
        return 2 * self.path.nbytes + self.functions.nbytes

    def reaches(self, count: int) -> bool:
        return self.path is not None and len(self.path) >= min(count, self.path.basis.size)

    def solve(self, whole: Path, count: int) -> "_Fold":
        """Solve the fold's path, and return the fold so that a worker can send it back."""
        if self.path is None:
            report("Computing the spectrum", 0.0)
            path = whole.of_rows(~self.held)
            self.functions = path.basis.evaluate(whole.basis.points[self.held], path.basis.size)
            self.path = path
        try:
            _extend(self.path, count)
        finally:
            self.path.release_solver()
        return self

    def trial(self, signs: Array, weights: Array, count: int) -> Trial:
        path, held = self.path, self.held
        assert path is not None
        assert self.functions is not None
        solved = min(count, path.basis.size)
        coefficients, signs, weights = path.coefficients(solved), signs[held], weights[held]
        mistakes = np.zeros(solved)
        for rows in row_blocks(len(signs), solved):
            answers = predicted_signs(member_scores(self.functions[rows], coefficients))
            mistakes += weights[rows] @ (answers != signs[rows, None])
        # Beyond the fold's own rank, its last classifier stands in.
        mistakes = np.pad(mistakes, (0, count - solved), mode="edge")
        return Trial(path.risk(solved), path.hinge_risk(solved), mistakes, float(weights.sum()))


class RiskCurve(ABC):
    """What a selector reads. Each risk runs from D = 1, and is solved when it is asked for."""

    signs: Array
    weights: Array  # of mean 1
    rank: int  # the largest D there is

    @property
    def size(self) -> int:
        return len(self.signs)

    @property
    def constant_risk(self) -> float:
        """The clipped risk of giving every point the class of greater weight."""
        return 1 - abs(float(self.weights @ self.signs)) / self.size

    @abstractmethod
    def risk(self, count: int) -> Array:
        """Return the clipped risk J(D)."""

    @abstractmethod
    def hinge_risk(self, count: int) -> Array: ...

    @abstractmethod
    def trials(self, folds: int, used: int, seed: int | None, count: int) -> list[Trial]:
        """Hold out, in turn, the first `used` of that many folds."""


class Problem(RiskCurve):
    """Keeps the path, the folds and the ridge fits, so that work is shared and can resume."""

    def __init__(self, path: Path, copies: Indices | None = None) -> None:
        """Wrap a path. Rows with equal numbers in `copies` are always held out together."""
        self.path, self.copies = path, copies
        self.signs, self.weights, self.rank = path.signs, path.weights, path.basis.size
        self._folds: dict[bytes, _Fold] = {}
        self._folds_seed: int | None = None
        self._trials: dict[tuple[int, int, int | None, int], list[Trial]] = {}
        self._ridge_fits: dict[int, RidgeFits] = {}

    @property
    def nbytes(self) -> int:
        folds = sum(fold.nbytes for fold in self._folds.values())
        fits = self._ridge_fits.values()
        ridge = sum(fit.coefficients.nbytes + fit.clipped_margins.nbytes for fit in fits)
        return self.path.nbytes + folds + ridge

    def risk(self, count: int) -> Array:
        if (min(count, self.rank) - len(self.path)) * self.size > QUICK_ENTRIES:
            announce_slow_work()
        try:
            _extend(self.path, count)
        finally:
            self.path.release_solver()
        return self.path.risk(count)

    def hinge_risk(self, count: int) -> Array:
        self.risk(count)
        return self.path.hinge_risk(count)

    def ridge_fits(self, dimension: int) -> RidgeFits:
        if dimension not in self._ridge_fits:
            self._ridge_fits[dimension] = solve_ridge_fits(self.path, dimension, self.copies)
        return self._ridge_fits[dimension]

    def trials(self, folds: int, used: int, seed: int | None, count: int) -> list[Trial]:
        if (asked := (folds, used, seed, count)) not in self._trials:
            self._trials[asked] = self._validate(*asked)
        return self._trials[asked]

    def _validate(self, folds: int, used: int, seed: int | None, count: int) -> list[Trial]:
        announce_slow_work()
        if seed != self._folds_seed:
            self._folds, self._folds_seed = {}, seed
        path, rows = self.path, held_rows(self.signs, folds, seed, self.copies)[:used]
        masks = {held.tobytes(): held for held in rows}
        activity = "Cross-validating" if used > 1 else "Validating"
        tasks = [
            Task(
                activity,
                partial(fold.solve, path.unsolved(), count),
                partial(self._folds.__setitem__, key),
            )
            for key, held in masks.items()
            if not (fold := self._folds.setdefault(key, _Fold(held))).reaches(count)
        ]
        done = len(masks) - len(tasks)
        if len(path) < min(count, self.rank):  # five folds alone would leave one of two cores idle
            whole = partial(_extend, path, count)
            tasks.insert(0, Task(activity, whole, lambda _: None, stays_here=True))
        try:
            sweep(tasks, len(tasks), done)
        finally:
            path.release_solver()
        trials = [self._folds[key].trial(path.signs, path.weights, count) for key in masks]
        if self.size > MAX_EXACT_POINTS:
            self._folds = {}  # those of several classes would not fit in memory together
        return trials


def _extend(path: Path, count: int) -> None:
    count = min(count, path.basis.size)
    while len(path) < count:
        report("Solving", len(path) / count)
        path.extend(len(path) + 1)

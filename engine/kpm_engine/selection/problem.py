"""One two-class problem, with all that rules have solved on it so far."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from kpm_engine.runtime.arrays import Array, Mask, row_blocks
from kpm_engine.runtime.parallel.sweep import Task, sweep
from kpm_engine.runtime.task import report
from kpm_engine.selection.folds import held_rows
from kpm_engine.solvers.classifier import member_scores
from kpm_engine.solvers.dimension_grid import RidgeFits, solve_ridge_fits
from kpm_engine.solvers.path import HingePath
from kpm_engine.solvers.risks import predicted_signs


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
    path: HingePath | None = None
    functions: Array | None = None  # the path's basis, at the rows held out

    @property
    def nbytes(self) -> int:
        if self.path is None or self.functions is None:
            return 0
        return 2 * self.path.nbytes + self.functions.nbytes

    def reaches(self, count: int) -> bool:
        return self.path is not None and len(self.path) >= min(count, self.path.basis.size)

    def solve(self, whole: HingePath, count: int) -> "_Fold":
        """Given the whole problem. Returns itself, which is how a worker's copy comes back."""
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


class Problem:
    """An interruption loses little: asked again, it goes on from what is solved."""

    def __init__(self, path: HingePath) -> None:
        self.path = path
        self._folds: dict[bytes, _Fold] = {}
        self._folds_seed: int | None = None
        self._rungs: dict[int, RidgeFits] = {}
        self._is_path_wanted = False

    @property
    def size(self) -> int:
        return len(self.path.signs)

    @property
    def longest_path(self) -> HingePath:
        """The one that says how far `risk` can go."""
        return self.path

    @property
    def nbytes(self) -> int:
        folds = sum(fold.nbytes for fold in self._folds.values())
        rungs = sum(r.coefficients.nbytes + r.clipped_margins.nbytes for r in self._rungs.values())
        return self.path.nbytes + folds + rungs

    def risk(self, count: int) -> Array:
        """The clipped risk J(D), from D = 1."""
        self.path.extend(count)
        return self.path.risk(count)

    def hinge_risk(self, count: int) -> Array:
        self.path.extend(count)
        return self.path.hinge_risk(count)

    def rung(self, dimension: int) -> RidgeFits:
        if dimension not in self._rungs:
            self._rungs[dimension] = solve_ridge_fits(self.path, dimension)
        return self._rungs[dimension]

    def solve_path_with_folds(self) -> None:
        """Let `trials` extend the whole path too: five folds alone leave one of two cores idle."""
        self._is_path_wanted = True

    def trials(self, folds: int, used: int, seed: int | None, count: int) -> list[Trial]:
        """Hold out, in turn, the first `used` of that many folds."""
        if seed != self._folds_seed:
            self._folds, self._folds_seed = {}, seed
        path = self.path
        masks = {held.tobytes(): held for held in held_rows(path.signs, folds, seed)[:used]}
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
        if self._is_path_wanted and len(path) < count:
            whole = partial(_extend, path, count)
            tasks.insert(0, Task(activity, whole, lambda _: None, stays_here=True))
        sweep(tasks, len(tasks), done)
        return [self._folds[key].trial(path.signs, path.weights, count) for key in masks]

    def without(self, held: Mask) -> "Problem":
        """That of the other rows, on a basis of their own."""
        return Problem(self.path.of_rows(~held))


def _extend(path: HingePath, count: int) -> None:
    count = min(count, path.basis.size)
    while len(path) < count:
        report("Solving", len(path) / count)
        path.extend(len(path) + 1)

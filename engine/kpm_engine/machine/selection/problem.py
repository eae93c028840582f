"""One target, of two classes or of numbers, with all that rules have solved on it so far."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import partial

import numpy as np

from kpm_engine.basis.eigenfunctions import MAX_EXACT_POINTS
from kpm_engine.data.schemes import Scheme
from kpm_engine.machine.solvers.error_measure import ErrorMeasure
from kpm_engine.machine.solvers.path import RiskPath
from kpm_engine.runtime.arrays import Array, Mask, row_blocks
from kpm_engine.runtime.parallel.sweep import WorkItem, sweep
from kpm_engine.runtime.task import announce_slow_work, report

QUICK_ENTRIES = 2_000  # points times dimensions, which are solved in a moment


@dataclass(frozen=True, eq=False)
class Trial:
    """A path fitted without some rows, and tried on them. Each array runs from D = 1."""

    clipped_risk: Array
    hinge_risk: Array
    mistakes: Array  # or squared errors: weighted, and summed over the rows held out
    held: float  # their total weight


@dataclass(frozen=True)
class FoldPlan:
    """Hold out, in turn, the first `used` of that many folds, and try D up to `count` on each."""

    folds: int
    used: int
    seed: int | None
    count: int
    stops_early: bool  # where a fold's path becomes ill-conditioned


@dataclass(eq=False)
class _Fold:
    """The rows held out, and what has been solved without them."""

    kept: Mask
    held: Mask
    path: RiskPath | None = None
    functions: Array | None = None  # the path's basis, at the rows held out

    @property
    def nbytes(self) -> int:
        if self.path is None or self.functions is None:
            return 0
        return 2 * self.path.nbytes + self.functions.nbytes

    def reaches(self, count: int, stops_early: bool) -> bool:
        return self.path is not None and len(self.path) >= _length(self.path, count, stops_early)

    def solve(self, whole: RiskPath, count: int, stops_early: bool) -> "_Fold":
        """Solve the fold's path, and return the fold so that a worker can send it back."""
        if self.path is None:
            report("Computing the spectrum", 0.0)
            path = whole.of_rows(self.kept)
            self.functions = path.basis.evaluate(whole.basis.points[self.held], path.basis.size)
            self.path = path
        _extend(self.path, count, stops_early)
        return self

    def trial(self, measure: ErrorMeasure, count: int, stops_early: bool) -> Trial:
        path, held = self.path, self.held
        assert path is not None
        assert self.functions is not None
        solved = _length(path, count, stops_early)
        coefficients = path.coefficients(solved)
        targets, weights = measure.targets[held], measure.weights[held]
        mistakes = np.zeros(solved)
        for rows in row_blocks(len(targets), solved):
            losses = measure.losses(self.functions[rows], coefficients, targets[rows])
            mistakes += weights[rows] @ losses
        # Beyond the end of the fold's path, its last classifier stands in.
        mistakes = np.pad(mistakes, (0, count - solved), mode="edge")
        return Trial(path.risk(solved), path.hinge_risk(solved), mistakes, float(weights.sum()))


class RiskCurve(ABC):
    """What a selector reads. Each risk runs from D = 1, and is solved when it is asked for."""

    measure: ErrorMeasure
    targets: Array
    weights: Array  # of mean 1
    rank: int  # the largest D there is

    @property
    def size(self) -> int:
        return len(self.targets)

    @abstractmethod
    def risk(self, count: int) -> Array:
        """Return J(D): the clipped risk, or the mean squared error."""

    @abstractmethod
    def hinge_risk(self, count: int) -> Array: ...

    @abstractmethod
    def stable_length(self, count: int) -> int:
        """Solve up to `count`, and return it, or the D where the path became ill-conditioned."""

    @abstractmethod
    def trials(self, plan: FoldPlan) -> list[Trial]: ...


class Problem(RiskCurve):
    """Keeps the path and the folds, so that work is shared and can resume."""

    def __init__(self, path: RiskPath, scheme: Scheme) -> None:
        self.path, self.scheme, self.measure = path, scheme, path.measure
        self.targets, self.weights, self.rank = path.targets, path.weights, path.basis.size
        self._folds: dict[bytes, _Fold] = {}
        self._folds_seed: int | None = None
        self._trials: dict[FoldPlan, list[Trial]] = {}

    @property
    def nbytes(self) -> int:
        return self.path.nbytes + sum(fold.nbytes for fold in self._folds.values())

    def risk(self, count: int) -> Array:
        self._solve(count, stops_early=False)
        return self.path.risk(count)

    def stable_length(self, count: int) -> int:
        self._solve(count, stops_early=True)
        stable = self.path.stable_length(count)
        return self.path.solved_up_to(stable) if stable <= len(self.path) else stable

    def hinge_risk(self, count: int) -> Array:
        self.risk(count)
        return self.path.hinge_risk(count)

    def trials(self, plan: FoldPlan) -> list[Trial]:
        if plan not in self._trials:
            self._trials[plan] = self._validate(plan)
        return self._trials[plan]

    def _solve(self, count: int, stops_early: bool) -> None:
        if (_length(self.path, count, stops_early) - len(self.path)) * self.size > QUICK_ENTRIES:
            announce_slow_work()
        _extend(self.path, count, stops_early)

    def _validate(self, plan: FoldPlan) -> list[Trial]:
        announce_slow_work()
        if plan.seed != self._folds_seed:
            self._folds, self._folds_seed = {}, plan.seed
        path, reach = self.path, (plan.count, plan.stops_early)
        request = (self.measure.labels, self.measure.task, plan.seed, plan.folds)
        # A class that occurs only in the latest rows has no folds forward in time.
        folds = self.scheme.folds(*request) or Scheme().folds(*request)
        masks = {held.tobytes(): (kept, held) for kept, held in folds[: plan.used]}
        activity = "Cross-validating" if plan.used > 1 else "Validating"
        tasks = [
            WorkItem(
                activity,
                partial(fold.solve, path.unsolved(), *reach),
                partial(self._folds.__setitem__, key),
            )
            for key, rows in masks.items()
            if not (fold := self._folds.setdefault(key, _Fold(*rows))).reaches(*reach)
        ]
        done = len(masks) - len(tasks)
        if len(path) < _length(path, *reach):  # five folds alone would leave one of two cores idle
            whole = partial(_extend, path, *reach)
            tasks.insert(0, WorkItem(activity, whole, lambda _: None, is_local=True))
        sweep(tasks, len(tasks), done)
        trials = [self._folds[key].trial(self.measure, *reach) for key in masks]
        if self.size > MAX_EXACT_POINTS:
            self._folds = {}  # those of several classes would not fit in memory together
        return trials


def _length(path: RiskPath, count: int, stops_early: bool) -> int:
    count = min(count, path.basis.size)
    return path.stable_length(count) if stops_early else count


def _extend(path: RiskPath, count: int, stops_early: bool) -> None:
    try:
        while len(path) < (length := _length(path, count, stops_early)):
            report("Solving", len(path) / length)
            path.extend(len(path) + 1)
    finally:
        path.release_solver()

"""One two-class problem, with all that rules have solved on it so far."""

from dataclasses import dataclass

import numpy as np

from kpm_engine.core.arrays import Array, Mask
from kpm_engine.core.task import part_of, report
from kpm_engine.machine.classifier import member_scores
from kpm_engine.machine.ladder import Rung, solve_rung
from kpm_engine.machine.losses import predicted_signs
from kpm_engine.machine.path import HingePath
from kpm_engine.selection.folds import held_rows


@dataclass(frozen=True, eq=False)
class Trial:
    """A path fitted without some rows, and tried on them. Each array runs from D = 1."""

    clipped_risk: Array
    hinge_risk: Array
    mistakes: Array  # weighted, on the rows held out
    held: float  # their total weight


class Problem:
    """An interruption loses little: asked again, it goes on from what is solved."""

    def __init__(self, path: HingePath) -> None:
        self.path = path
        self._folds: dict[bytes, tuple[HingePath, Array]] = {}
        self._folds_seed: int | None = None
        self._rungs: dict[int, Rung] = {}

    @property
    def size(self) -> int:
        return len(self.path.signs)

    @property
    def nbytes(self) -> int:
        folds = sum(2 * path.nbytes + held.nbytes for path, held in self._folds.values())
        rungs = sum(r.coefficients.nbytes + r.clipped_margins.nbytes for r in self._rungs.values())
        return self.path.nbytes + folds + rungs

    def risk(self, count: int) -> Array:
        """The clipped risk J(D), from D = 1."""
        self.path.extend(count)
        return self.path.risk(count)

    def rung(self, dimension: int) -> Rung:
        if dimension not in self._rungs:
            self._rungs[dimension] = solve_rung(self.path, dimension)
        return self._rungs[dimension]

    def trials(self, folds: int, used: int, seed: int | None, count: int) -> list[Trial]:
        """Hold out, in turn, the first `used` of that many folds."""
        if seed != self._folds_seed:
            self._folds, self._folds_seed = {}, seed
        masks = held_rows(self.path.signs, folds, seed)[:used]
        trials = []
        for done, held in enumerate(masks):
            with part_of("Cross-validating" if used > 1 else "Validating", done, len(masks)):
                trials.append(self._trial(held, count))
        return trials

    def without(self, held: Mask) -> HingePath:
        """The path of the other rows, on a basis of their own."""
        path, kept = self.path, ~held
        return HingePath(path.basis.of_rows(kept), path.signs[kept], path.weights[kept])

    def _trial(self, held: Mask, count: int) -> Trial:
        key = held.tobytes()
        if key not in self._folds:
            report("Computing the spectrum", 0.0)
            path = self.without(held)
            functions = path.basis.evaluate(self.path.basis.points[held], path.basis.size)
            self._folds[key] = path, functions
        path, functions = self._folds[key]
        solved = min(count, path.basis.size)
        try:
            while len(path) < solved:
                report("Solving", len(path) / solved)
                path.extend(len(path) + 1)
        finally:
            path.release_solver()
        answers = predicted_signs(member_scores(functions, path.coefficients(solved)))
        weights = self.path.weights[held]
        mistakes = weights @ (answers != self.path.signs[held, None])
        # Beyond the fold's own rank, its last classifier stands in.
        mistakes = np.pad(mistakes, (0, count - solved), mode="edge")
        return Trial(path.risk(solved), path.hinge_risk(solved), mistakes, float(weights.sum()))

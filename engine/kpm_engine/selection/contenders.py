"""Several kernels under one penalty. At each D the kernel of least clipped risk stands for all,
so a rule that chooses D on that lower envelope chooses the pair (kernel, D)."""

from collections.abc import Sequence

import numpy as np

from kpm_engine.runtime.arrays import Array, Indices, Mask
from kpm_engine.runtime.task import part_of, report
from kpm_engine.selection.problem import Problem, Trial
from kpm_engine.selection.staircase import TIE
from kpm_engine.solvers.dimension_grid import RidgeFits
from kpm_engine.solvers.path import HingePath


class Contenders(Problem):
    """Its curves are the envelope's, and its path and voters those of the `lead`."""

    def __init__(self, problems: Sequence[Problem], lead: int) -> None:
        super().__init__(problems[lead].path)
        self.problems, self.lead = problems, lead

    @property
    def longest_path(self) -> HingePath:
        return max((problem.path for problem in self.problems), key=lambda path: path.basis.size)

    def curves(self, count: int) -> list[Array]:
        """Each kernel's clipped risk, up to its own rank."""
        for done, path in enumerate(problem.path for problem in self.problems):
            while len(path) < min(count, path.basis.size):
                report("Solving", (done + len(path) / count) / len(self.problems))
                path.extend(len(path) + 1)
        return [problem.path.risk(count) for problem in self.problems]

    def winners(self, count: int) -> Indices:
        return _winners(self.curves(count))

    def risk(self, count: int) -> Array:
        return _picked(self.curves(count), self.winners(count))

    def hinge_risk(self, count: int) -> Array:
        return _picked([p.hinge_risk(count) for p in self.problems], self.winners(count))

    def rung(self, dimension: int) -> RidgeFits:
        return self.problems[self.lead].rung(dimension)

    def trials(self, folds: int, used: int, seed: int | None, count: int) -> list[Trial]:
        by_kernel = []
        for done, problem in enumerate(self.problems):
            with part_of("Validating each kernel", done, len(self.problems)):
                by_kernel.append(problem.trials(folds, used, seed, count))
        return [_envelope(trials, count) for trials in zip(*by_kernel, strict=True)]

    def without(self, held: Mask) -> Problem:
        return Contenders([problem.without(held) for problem in self.problems], self.lead)


def _envelope(trials: Sequence[Trial], count: int) -> Trial:
    winners = _winners([trial.clipped_risk for trial in trials])
    mistakes = _picked([trial.mistakes for trial in trials], winners)
    return Trial(
        _picked([trial.clipped_risk for trial in trials], winners),
        _picked([trial.hinge_risk for trial in trials], winners),
        np.pad(mistakes, (0, count - len(mistakes)), mode="edge"),
        trials[0].held,
    )


def _winners(curves: list[Array]) -> Indices:
    """The first kernel on a tie."""
    table = np.full((len(curves), max(map(len, curves))), np.inf)
    for row, curve in zip(table, curves, strict=True):
        row[: len(curve)] = curve
    return (table <= table.min(axis=0) + TIE).argmax(axis=0)


def _picked(curves: list[Array], winners: Indices) -> Array:
    return np.array([curves[winner][index] for index, winner in enumerate(winners)])

"""Fit the KPM and an SVM to one sample of a law, and measure their true excess risks."""

import math
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from kpm_engine.data.schemes import Scheme
from kpm_engine.machine.selection.staircase import Staircase, staircase
from kpm_engine.machine.solvers.classifier import linear_scores
from kpm_engine.machine.solvers.error_measure import Mistakes
from kpm_engine.machine.solvers.loss import HingeLoss
from kpm_engine.machine.solvers.path import RiskPath
from kpm_engine.results.baselines import Machine, Svm
from kpm_engine.runtime.arrays import Array
from kpm_engine.theory.labs.margin_law import MarginLaw, SobolevWithoutConstant, true_basis

DIMENSIONS_PER_ROOT = 3  # the best D is usually below this multiple of √n
COSTS = 10 ** np.arange(-1.5, 6.1, 0.5)  # for a kernel whose first eigenvalue is 1
HOPELESS = 1.2  # the search for C ends where the risk has risen to this multiple of its least


@dataclass(frozen=True, eq=False)
class KpmTrial:
    """Holds one sample's path. Each array runs from D = 1."""

    risk: Array  # J(D), on the sample
    excess: Array  # the true excess hinge risk of the clipped f_D

    @classmethod
    def of(cls, path: RiskPath, law: MarginLaw) -> "KpmTrial":
        functions = _functions_at_nodes(law.jumps, len(path))
        scores = linear_scores(functions, path.coefficients(len(path)))
        return cls(path.risk(), law.excess_risks(scores))

    @cached_property
    def staircase(self) -> Staircase:
        return staircase(self.risk)

    @property
    def slope_penalty(self) -> float:
        """Return the λ of the slope heuristic."""
        jump = self.staircase.longest_jump()
        return 0.0 if jump is None else 2 * jump.slope

    def excess_at(self, penalties: Array) -> Array:
        """Return the excess risk of the D that each λ selects."""
        return self.excess[self.staircase.at(penalties) - 1]


def largest_dimension(n: int) -> int:
    return round(DIMENSIONS_PER_ROOT * math.sqrt(n))


def solve_path(law: MarginLaw, n: int, seed: int, number: int) -> RiskPath:
    """Solve every D on the true eigenfunctions, for the sample of that number."""
    points, signs = law.sample(n, seed, number)
    path = HingeLoss().path(true_basis(points, largest_dimension(n)), (signs, np.ones(n)))
    path.extend(path.basis.size)
    path.release_solver()
    return path


def kpm_trial(law: MarginLaw, n: int, seed: int, number: int) -> KpmTrial:
    return KpmTrial.of(solve_path(law, n, seed, number), law)


def best_svm(law: MarginLaw, n: int, order: int, seed: int, number: int) -> tuple[Machine, float]:
    """Return the SVM whose C has the least true excess risk on this sample, and that risk."""
    points, signs = law.sample(n, seed, number)
    kernel = SobolevWithoutConstant(order)
    problem = Svm(kernel, points, Mistakes(signs, np.ones(n)), Scheme())
    at_nodes, tried = kernel(law.quadrature()[0], points), []
    for cost in COSTS * (2 * np.pi) ** (2 * order):
        svm = problem.fit(cost)
        scores = at_nodes @ svm.coefficients[:, None] + svm.intercept
        tried.append((svm, float(law.excess_risks(scores)[0])))
        best = min(tried, key=lambda pair: pair[1])
        is_unbound = np.abs(svm.coefficients).max() < 0.999 * cost  # a larger C changes nothing
        if is_unbound or tried[-1][1] > HOPELESS * best[1]:
            break
    return best


def svm_trial(law: MarginLaw, n: int, order: int, seed: int, number: int) -> float:
    return best_svm(law, n, order, seed, number)[1]


@lru_cache(maxsize=6)
def _functions_at_nodes(jumps: int, count: int) -> Array:
    return true_basis(MarginLaw(0.5, jumps).quadrature()[0], count).values

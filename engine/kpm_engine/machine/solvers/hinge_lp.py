"""Solve one dimension's linear programme by a fast solver, check it, and fall back on HiGHS."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from kpm_engine.basis.eigenfunctions import Basis
from kpm_engine.machine.solvers.certificate import is_proved
from kpm_engine.machine.solvers.classifier import hinge_risks_of_margins
from kpm_engine.machine.solvers.dual import MIN_CAP, DualSolution, HingeDual
from kpm_engine.machine.solvers.margin import central_intercept, widest_margin
from kpm_engine.machine.solvers.rows import LazyRows, Rows, plain_rows
from kpm_engine.machine.solvers.simplex import Simplex
from kpm_engine.machine.solvers.working_set import WorkingSet
from kpm_engine.runtime.arrays import Array, Indices, row_blocks, row_hashes
from kpm_engine.runtime.memory import require_memory
from kpm_engine.runtime.task import checkpoint

WORKING_SET_FROM = 2_500  # points
LEAST_SQUARES_SCALE = 2.0  # the hinge's scores are larger than those of least squares
HIGHS_BYTES = 60  # for each entry of the programme, roughly
RISK_TOLERANCE = 1e-6
GAP_TOLERANCE = 1e-5
MAX_COEFFICIENT = 1e8  # a coefficient this large magnifies the basis's rounding error to a margin
LARGE_COEFFICIENT = 1e4
SEPARATED_RISK = 1e-10
ROUNDED_RISK = 1e-9


SAMPLE_SIZE = 5_000
MAX_DISTINCT_SHARE = 0.6  # merge only if no more of the points are distinct


def distinct_points(points: Array, signs: Array, weights: Array) -> tuple[Indices, Array] | None:
    """Return one row for each distinct labelled point, and their weights, scaled to mean 1.

    Return None if there are too few copies to matter.
    """
    sample = np.random.default_rng(0).choice(
        len(points), min(SAMPLE_SIZE, len(points)), replace=False
    )
    if len(np.unique(_labelled_hashes(points[sample], signs[sample]))) == len(sample):
        return None
    hashes = _labelled_hashes(points, signs)
    order = hashes.argsort()
    checkpoint()
    hashes = hashes[order]
    starts = np.flatnonzero(np.concatenate([[True], hashes[1:] != hashes[:-1]]))
    if len(starts) > MAX_DISTINCT_SHARE * len(points):
        return None
    totals = np.add.reduceat(weights[order], starts)
    return order[starts], totals / totals.mean()


def _labelled_hashes(points: Array, signs: Array) -> NDArray[np.uint64]:
    return row_hashes(points) + (signs > 0)


@dataclass(frozen=True, eq=False)
class Solution:
    """The solution at one dimension."""

    coefficients: Array  # (b, γ_1, ..., γ_D)
    hinge_risk: float
    clipped_risk: float
    is_optimal: bool  # its risk equals the dual's value, and no coefficient is capped

    @cached_property
    def is_ill_conditioned(self) -> bool:
        return not self.is_optimal or bool(np.abs(self.coefficients).max() >= 0.999 * MIN_CAP)

    @cached_property
    def is_nearly_degenerate(self) -> bool:
        """Whether it all but separates the classes, after which the fast solvers often fail."""
        return bool(np.abs(self.coefficients).max() >= LARGE_COEFFICIENT)


class HingeLP:
    """The programme of one target, warm-started from one D to the next. The weights have mean 1."""

    def __init__(self, basis: Basis, signs: Array, weights: Array) -> None:
        values = basis.values
        is_large = len(signs) >= WORKING_SET_FROM
        distinct = distinct_points(basis.points, signs, weights) if is_large else None
        if distinct is not None:
            kept, weights = distinct
            values, signs = np.empty((len(kept), basis.size), order="F"), signs[kept]
            for columns in row_blocks(basis.size, len(kept)):
                values[:, columns] = basis.values[kept, columns]
        self._values, self._signs, self._weights = values, signs, weights
        self._eigenvalues = basis.eigenvalues
        self._stored = plain_rows(values, signs)[:] if len(signs) < WORKING_SET_FROM else None
        self._simplex: Simplex | None = None
        self._working_set = WorkingSet(weights)
        self._highs: HingeDual | None = None

    def solve_after(self, last: Solution | None) -> Solution:
        """Solve the programme with one more eigenfunction than `last` has."""
        previous = np.zeros(2) if last is None else np.append(last.coefficients, 0.0)
        rows = self._rows(len(previous) - 1)
        if last is not None and last.hinge_risk <= SEPARATED_RISK:
            # Once the classes are separated they stay so, and a = 0 solves the dual.
            dual = DualSolution(previous, np.zeros(len(self._signs)), 0.0)
            return self._break_ties(rows, dual, self._assess(rows, previous, True), previous)
        max_risk = np.inf if last is None else last.hinge_risk + RISK_TOLERANCE
        return self._solve_quickly(rows, previous) or self._solve_with_highs(
            rows, previous, max_risk
        )

    def solve_alone(self, dimension: int) -> Solution | None:
        """Solve one dimension with no warm start, or return None if the fast solvers fail."""
        rows = self._rows(dimension)
        # The functions are about orthonormal, so this is near the least-squares fit.
        solution = self._solve_quickly(
            rows, LEAST_SQUARES_SCALE * (self._weights @ rows) / len(self._weights)
        )
        return solution if solution is not None and solution.is_optimal else None

    def _rows(self, dimension: int) -> Rows:
        if self._stored is not None:
            return self._stored[:, : dimension + 1]
        return plain_rows(self._values[:, :dimension], self._signs)

    def _solve_quickly(self, rows: Rows, previous: Array) -> Solution | None:
        """Try the simplex method or the working set. Return None unless the duality gap closes."""
        if self._highs is not None and self._stored is not None:
            return None  # the simplex method would fail again, and HiGHS is warm now
        # An interruption leaves a solver half-way, so it is put back only on success.
        simplex, self._simplex = self._simplex, None
        if isinstance(rows, LazyRows):
            dual = self._working_set.solve(rows, previous)
        else:
            simplex = simplex or Simplex(self._weights, rows @ previous)
            dual = simplex.solve(rows)
        if dual is None:
            return None
        solution = self._assess(rows, dual.coefficients, not dual.is_capped)
        if dual.is_capped:  # by HiGHS on a working set; on all the points it would do no better
            return solution if abs(solution.hinge_risk - dual.bound) <= GAP_TOLERANCE else None
        if not is_proved(rows, self._weights, dual, solution.hinge_risk):
            return None
        solution = self._break_ties(rows, dual, solution, previous)
        self._simplex = simplex
        return solution

    def _solve_with_highs(self, rows: Rows, previous: Array, max_risk: float) -> Solution:
        """Solve with HiGHS. If its checks fail, return the best classifier, marked not optimal."""
        if self._highs is None:
            n, count = rows.shape
            job = "An ill-conditioned programme"
            require_memory(HIGHS_BYTES * n * (count + 10), job, n, "try another σ")
            self._highs = HingeDual(self._weights)
        highs = self._highs
        candidates = [previous]
        for is_retry in (False, True):
            if is_retry:
                highs.restart_capped(reached=float(np.abs(previous).max()))
            dual = highs.solve(rows)
            if dual is None:
                continue
            solution = self._assess(rows, dual.coefficients, not dual.is_capped)
            is_gap_closed = abs(solution.hinge_risk - dual.bound) <= GAP_TOLERANCE
            is_too_large = np.abs(dual.coefficients).max() > MAX_COEFFICIENT
            if is_gap_closed and solution.hinge_risk <= max_risk and not is_too_large:
                solution = self._break_ties(rows, dual, solution, previous)
                return (
                    solution
                    if solution.is_optimal
                    else self._recheck_uncapped(rows, dual, solution)
                )
            if is_retry:
                candidates.append(solution.coefficients)
        solutions = [self._assess(rows, candidate, is_optimal=False) for candidate in candidates]
        return min(solutions, key=lambda solution: solution.hinge_risk)

    def _recheck_uncapped(self, rows: Rows, capped: DualSolution, solution: Solution) -> Solution:
        """Check again whether the solution is optimal, now without the cap.

        HiGHS can reach the cap even where a classifier with small coefficients does as well.
        """
        uncapped = DualSolution(
            solution.coefficients, capped.multipliers, float(capped.multipliers.mean())
        )
        return replace(
            solution, is_optimal=is_proved(rows, self._weights, uncapped, solution.hinge_risk)
        )

    def _break_ties(
        self, rows: Rows, dual: DualSolution, optimum: Solution, guess: Array
    ) -> Solution:
        eigenvalues = self._eigenvalues[: rows.shape[1] - 1]
        widest = widest_margin(rows, eigenvalues, dual.multipliers / self._weights, guess)
        if widest is None:
            return optimum
        widest[0] = 0
        widest[0] = central_intercept(self._signs * (rows @ widest), self._signs, self._weights)
        solution = self._assess(rows, widest, optimum.is_optimal)
        return (
            solution if abs(solution.hinge_risk - optimum.hinge_risk) <= RISK_TOLERANCE else optimum
        )

    def _assess(self, rows: Rows, coefficients: Array, is_optimal: bool) -> Solution:
        hinge, clipped = hinge_risks_of_margins(rows @ coefficients, self._weights)
        # Rounding must not decide which of several perfect fits has the least risk.
        return Solution(coefficients, hinge, clipped if clipped > ROUNDED_RISK else 0.0, is_optimal)

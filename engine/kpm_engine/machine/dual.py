"""The dual of the hinge-loss programme, kept warm in HiGHS as functions are added.

    maximise Σ a_i   subject to   0 ≤ a_i ≤ w_i,   Σ_i a_i y_i Φ_ij = 0 for each column j of Φ

A further function is one more row, and the row duals are the classifier's coefficients.
"""

import highspy
import numpy as np

from kpm_engine.core.arrays import Array


class HingeDual:
    def __init__(self, signs: Array, weights: Array) -> None:
        self._signs = signs
        self._indices = np.arange(len(signs), dtype=np.int32)
        self._highs = highspy.Highs()
        self._highs.setOptionValue("output_flag", False)
        self._highs.setOptionValue("presolve", "off")
        self._highs.setOptionValue("solver", "simplex")
        # Far above what any solve takes: it only ends a cycle.
        self._highs.setOptionValue("simplex_iteration_limit", 10_000 + 20 * len(signs))
        self._highs.addVars(len(signs), np.zeros(len(signs)), weights)
        self._highs.changeColsCost(len(signs), self._indices, -np.ones(len(signs)))

    @property
    def function_count(self) -> int:
        return self._highs.getNumRow()

    def add_function(self, values: Array) -> None:
        self._highs.addRow(0.0, 0.0, len(values), self._indices, self._signs * values)

    def solve(self, *, afresh: bool = False) -> tuple[Array, Array] | None:
        """The coefficients (b, γ_1, ...) and the multipliers a, or None if HiGHS gave up."""
        if afresh:
            self._highs.clearSolver()
        self._highs.run()
        if self._highs.getModelStatus() != highspy.HighsModelStatus.kOptimal:
            return None
        solution = self._highs.getSolution()
        return -np.array(solution.row_dual, float), np.array(solution.col_value, float)

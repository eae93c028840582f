"""The dual of the hinge-loss programme, kept warm in HiGHS as functions are added.

    maximise Σ a_i   subject to   0 ≤ a_i ≤ w_i,   Σ_i a_i y_i Φ_ij = 0 for each column j of Φ

A further function is one more row, and the row duals are the classifier's coefficients.
"""

from dataclasses import dataclass
from threading import Event, Thread

import highspy
import numpy as np

from kpm_engine.machine.solvers.rows import Rows
from kpm_engine.runtime.arrays import Array
from kpm_engine.runtime.task import checkpoint

# A narrow kernel's eigenfunctions are almost zero at most points. The optimum can then need
# coefficients too large for floating point, and the simplex method stalls. A cap prevents that.
MIN_CAP = 1e6
POLLING_SECONDS = 0.02
BRIEF_ENTRIES = 40_000  # a programme this small ends too soon to need cancelling


@dataclass(frozen=True, eq=False)
class DualSolution:
    coefficients: Array  # (b, γ_1, ..., γ_D)
    multipliers: Array
    bound: float  # the dual's value, as a risk
    is_capped: bool = False  # some coefficient has reached the cap


class HingeDual:
    def __init__(self, weights: Array) -> None:
        self._indices = np.arange(len(weights), dtype=np.int32)
        self._cap = np.inf
        self._thread: Thread | None = None
        self._highs = highspy.Highs()
        options: dict[str, bool | int | float | str] = {
            "output_flag": False,
            # A pool of threads would not speed up the simplex method, and on Windows a thread
            # that has started one can deadlock when it ends.
            "threads": 1,
            "presolve": "off",
            "solver": "simplex",
            # The rows have unit norm already, and scaling would magnify their tiny entries.
            "simplex_scale_strategy": 0,
            "small_matrix_value": 1e-12,
            # Slightly faster without perturbation. The iteration limit ends any stall.
            "dual_simplex_cost_perturbation_multiplier": 0.0,
            # Far above what a well-conditioned programme takes.
            "simplex_iteration_limit": 3_000 + 5 * len(weights),
        }
        for name, value in options.items():
            self._highs.setOptionValue(name, value)
        self._highs.addVars(len(weights), np.zeros(len(weights)), weights)
        self._highs.changeColsCost(len(weights), self._indices, -np.ones(len(weights)))

    @property
    def is_capped(self) -> bool:
        return self._cap < np.inf

    def restart_capped(self, reached: float) -> None:
        """Forget the warm start, and from now on keep every coefficient within a cap.

        The cap is at least `reached`, the size of the largest coefficient so far.
        """
        if not self.is_capped:
            self._cap = max(MIN_CAP, reached)
            for row in range(self._highs.getNumRow()):
                self._apply_cap(row)
        self._highs.clearSolver()

    def solve(self, rows: Rows) -> DualSolution | None:
        """Solve the dual, or return None if HiGHS gives up.

        `rows` must begin with the columns of the last call.
        """
        highs, (n, count) = self._highs, rows.shape
        self._wait()
        for column in range(highs.getNumRow(), count):
            checkpoint()
            highs.addRow(0.0, 0.0, n, self._indices, rows @ np.eye(count)[column])
            if self.is_capped:
                self._apply_cap(column)
        self._run_in_thread(can_stop=n * count > BRIEF_ENTRIES)
        if highs.getModelStatus() != highspy.HighsModelStatus.kOptimal:
            return None
        found = highs.getSolution()
        multipliers = np.fromiter(found.col_value, float, n)
        coefficients = -np.array(found.row_dual)
        is_capped = self.is_capped and np.abs(coefficients).max() >= 0.999 * self._cap
        return DualSolution(
            coefficients, multipliers, -highs.getObjectiveValue() / n, bool(is_capped)
        )

    def _run_in_thread(self, can_stop: bool) -> None:
        """Run HiGHS on its own thread, so that a caller who cancels need not wait for it.

        One iteration can take seconds, and HiGHS checks for an interruption only between them.
        Besides, HiGHS keeps one count of threads for each thread that calls it, and refuses to run
        with another. The caller's thread may have its own, from the user's use of HiGHS.
        """
        highs, is_cancelled = self._highs, Event()
        highs.cbSimplexInterrupt.clear()
        if can_stop:
            highs.cbSimplexInterrupt.subscribe(lambda event: event.interrupt(is_cancelled.is_set()))
        self._thread = Thread(target=highs.run, daemon=True)
        self._thread.start()
        try:
            self._wait()
        finally:
            is_cancelled.set()

    def _wait(self) -> None:
        while self._thread is not None and self._thread.is_alive():
            checkpoint()
            self._thread.join(POLLING_SECONDS)

    def _apply_cap(self, row: int) -> None:
        """Cap one coefficient: slack variables that cost `cap` bound their row's dual by `cap`."""
        for sign in (1.0, -1.0):
            entry = np.array([row], dtype=np.int32), np.array([sign])
            self._highs.addCol(self._cap, 0.0, np.inf, 1, *entry)

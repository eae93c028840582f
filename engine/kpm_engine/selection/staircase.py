"""The staircase D̂(λ) = argmin J(D) + λD, and its longest step: the dimension jump."""

from dataclasses import dataclass

import numpy as np

from kpm_engine.core.arrays import Array, Indices

# Without this, rounding on a tail of zero risk poses as the longest step.
FLAT_SLOPE = 1e-9
TIE = 1e-12


@dataclass(frozen=True)
class Jump:
    """The step from D = `high` down to D = `low`, where λ passes `slope`."""

    low: int
    high: int
    slope: float


@dataclass(frozen=True, eq=False)
class Staircase:
    corners: Indices  # the D on the lower convex hull of J, rising from 1
    slopes: Array  # the fall of J per dimension between neighbouring corners

    def longest_jump(self) -> Jump | None:
        if not len(self.slopes):
            return None
        step = int(np.diff(self.corners).argmax())
        return Jump(int(self.corners[step]), int(self.corners[step + 1]), float(self.slopes[step]))


def staircase(risk: Array) -> Staircase:
    """Walk the lower convex hull of J(D) = risk[D − 1] for as long as it falls."""
    corners, slopes = [1], []
    while corners[-1] < len(risk):
        ahead = risk[corners[-1] :]
        falls = (risk[corners[-1] - 1] - ahead) / np.arange(1, len(ahead) + 1)
        if falls.max() <= FLAT_SLOPE:
            break
        farthest = int(np.flatnonzero(falls >= falls.max() - TIE)[-1])
        corners.append(corners[-1] + farthest + 1)
        slopes.append(falls[farthest])
    return Staircase(np.array(corners), np.array(slopes))


def penalised_risk(risk: Array, penalty: float) -> Array:
    return risk + penalty * np.arange(1, len(risk) + 1)


def best_dimension(risk: Array, penalty: float) -> int:
    """The D that minimises J(D) + λD; the smallest on a tie."""
    criterion = penalised_risk(risk, penalty)
    return int(np.flatnonzero(criterion <= criterion.min() + TIE)[0]) + 1

"""Average the trials of the oracle experiment into the curves that its panels draw."""

import math
from dataclasses import dataclass

import numpy as np

from kpm_engine.runtime.arrays import Array, Indices
from kpm_engine.workspaces.labs.oracle.settings import OracleSettings
from kpm_engine.workspaces.labs.oracle.trials import KpmTrial

MARGINS = (0.05, 0.1, 0.2, 0.3, 0.4, 0.5)
SCALED_PENALTIES = np.geomspace(0.2, 190, 121)  # values of nλ
GOOD_RATIO = 1.25  # a penalty is good if its risk is within this ratio of the best penalty's
NEAR_END = 0.95  # of the largest D


@dataclass(frozen=True, eq=False)
class OneSample:
    """Holds the first sample, and clipped classifiers at the quadrature's nodes."""

    points: Array
    signs: Array
    nodes: Array
    bayes: Array
    dimension: int
    kpm: Array
    kpm_excess: float
    svm: Array | None = None  # None until it is fitted
    svm_excess: float | None = None


@dataclass(frozen=True, eq=False)
class ByPenalty:
    """Holds mean excess risks at one margin and one n."""

    samples: int
    excess: Array  # of the selected D, at each of `SCALED_PENALTIES`
    best: float  # of each sample's best D
    selected: float  # under the user's rule
    scaled_penalty: float  # that rule's nλ; the median, for the slope heuristic
    dimension: float  # the median that it selects
    best_dimension: float  # the median
    share_at_end: float  # of the samples whose best D is near the end of the path

    @classmethod
    def of(cls, trials: list[KpmTrial], lab: OracleSettings, margin: float, n: int) -> "ByPenalty":
        penalties = np.array([penalty_of(trial, lab, margin, n) for trial in trials])
        excesses = np.array([trial.excess for trial in trials])
        dimensions: Indices = np.array(
            [trial.staircase.at(penalty) for trial, penalty in zip(trials, penalties, strict=True)]
        )
        best_dimensions = excesses.argmin(axis=1) + 1
        return cls(
            len(trials),
            np.mean([trial.excess_at(SCALED_PENALTIES / n) for trial in trials], axis=0),
            float(excesses.min(axis=1).mean()),
            float(excesses[range(len(trials)), dimensions - 1].mean()),
            n * float(np.median(penalties)),
            float(np.median(dimensions)),
            float(np.median(best_dimensions)),
            float(np.mean(best_dimensions >= NEAR_END * excesses.shape[1])),
        )

    @property
    def good_range(self) -> tuple[float, float]:
        """Return the least and the greatest nλ that do nearly as well as the best one."""
        good = SCALED_PENALTIES[self.excess <= GOOD_RATIO * self.excess.min()]
        return float(good[0]), float(good[-1])


@dataclass(frozen=True, eq=False)
class BySize:
    """Holds mean excess risks at each of `sizes`."""

    sizes: Array
    kpm: list[ByPenalty]
    svm: Array | None  # None until it is fitted
    order: int  # of the SVM's kernel
    samples: int  # the fewest behind any mean

    @property
    def selected(self) -> Array:
        return np.array([one.selected for one in self.kpm])

    @property
    def best(self) -> Array:
        return np.array([one.best for one in self.kpm])

    def rate(self, excess: Array) -> float:
        """Return the exponent of n, by least squares on log axes."""
        return float(np.polyfit(np.log(self.sizes), np.log(np.maximum(excess, 1e-12)), 1)[0])


def penalty_of(trial: KpmTrial, lab: OracleSettings, margin: float, n: int) -> float:
    """Return the λ that the user's rule gives on this sample."""
    return trial.slope_penalty if lab.rule == "slope" else lab.scaled_penalty(margin, n) / n


def theorem_shape(margins: Array, n: int) -> Array:
    """Return the nλ that Theorem 6.2.1 asks for, but for its unknown constant C₁K."""
    return math.log(n) / margins

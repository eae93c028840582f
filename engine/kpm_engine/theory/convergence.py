"""Check the bounds on many samples of several sizes, and summarise the results in fixed memory."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from kpm_engine.runtime.arrays import Array
from kpm_engine.runtime.parallel.sweep import WorkItem, sweep
from kpm_engine.runtime.task import checkpoint
from kpm_engine.theory.bounds import BOUNDS, check_bounds
from kpm_engine.theory.populations import Population
from kpm_engine.theory.quantities import LawQuantities, SampleQuantities

SIZES = (25, 50, 100, 200, 400, 800)
# Observations are counted in bins 4% wide. The first holds all that are zero or negative.
EDGES = np.append(0.0, np.geomspace(1e-13, 1e7, 1_201))


@dataclass(frozen=True, eq=False)
class ConvergenceCurve:
    """Holds one bound and the quantity that it bounds, at each of `SIZES`."""

    observed: Array  # the quantile at the confidence level; 0 where that is not positive
    values: Array | None  # the bound's mean; None if it does not apply
    coverage: float | None  # the share of the samples on which the bound held
    repeats: int

    @property
    def observed_rate(self) -> float | None:
        return rate_of(self.observed)

    @property
    def bound_rate(self) -> float | None:
        return None if self.values is None else rate_of(self.values)


class Convergence:
    """Keeps a histogram of the observed values for each bound and sample size."""

    def __init__(
        self, population: Population, law: LawQuantities, confidence: float, k: float, seed: int
    ) -> None:
        self._population, self._law, self._seed = population, law, seed
        self._confidence, self._k = confidence, k
        self.repeats = 0
        self._counts = np.zeros((len(BOUNDS), len(SIZES), len(EDGES)), dtype=np.int32)
        # The last axis sums three things over the samples: whether the bound applies, whether it
        # holds, and its value.
        self._sums = np.zeros((len(BOUNDS), len(SIZES), 3))

    @property
    def nbytes(self) -> int:
        return self._counts.nbytes + self._sums.nbytes

    def repeat_until(self, repeats: int, on_tally: Callable[[], None] = lambda: None) -> None:
        """Draw one sample of every size, again and again, until `repeats` rounds are counted.

        `on_tally` is called after each round. An interruption keeps the finished rounds.
        """
        early: dict[int, list[SampleQuantities]] = {}

        def keep(number: int, samples: list[SampleQuantities]) -> None:
            # Always in the same order, as the sums' rounding depends on it.
            early[number] = samples
            while self.repeats in early:
                self._tally(early.pop(self.repeats))
                on_tally()

        measure = partial(_measure, self._population, self._law, self._seed)
        numbers = range(self.repeats, repeats)
        tasks = (
            WorkItem("Repeating the experiment", partial(measure, n), partial(keep, n))
            for n in numbers
        )
        sweep(tasks, len(numbers), self.repeats)

    def _tally(self, samples: list[SampleQuantities]) -> None:
        for column, sample in enumerate(samples):
            checks = check_bounds(self._law, sample, self._confidence, self._k)
            for row, check in enumerate(checks):
                observed, value = check.observed or 0.0, check.value
                self._counts[row, column, int(EDGES[:-1].searchsorted(observed))] += 1
                if value is not None:
                    self._sums[row, column] += (1, observed <= value, value)
        self.repeats += 1

    def curves(self) -> list[ConvergenceCurve]:
        """Return a curve for each of `BOUNDS`. At least one round must have been counted."""
        reached = self._counts.cumsum(axis=2) >= self._confidence * self.repeats
        curves = []
        for quantiles, sums in zip(EDGES[reached.argmax(axis=2)], self._sums, strict=True):
            applies, holds, values = sums.T / self.repeats
            is_valid = bool((applies == 1).all())
            coverage = float(holds.mean()) if is_valid else None
            means = values if is_valid else None
            curves.append(ConvergenceCurve(quantiles, means, coverage, self.repeats))
        return curves


def _measure(
    population: Population, law: LawQuantities, seed: int, number: int
) -> list[SampleQuantities]:
    samples = []
    for size in SIZES:
        checkpoint()
        samples.append(law.measure(population.sample(size, (seed, 2, number, size))))
    return samples


def rate_of(values: Array) -> float | None:
    """Return the exponent of n, by least squares on log axes, or None with too few values."""
    kept = values > 0
    if kept.sum() < 3:
        return None
    return float(np.polyfit(np.log(np.array(SIZES)[kept]), np.log(values[kept]), 1)[0])

"""What Audiffren and Kadri's theorem promises of ridge regression, for a kernel with κ = 1."""

from dataclasses import dataclass

import numpy as np

from kpm_engine.runtime.arrays import Array

CONFIDENCE = 0.95


@dataclass(frozen=True, eq=False)
class Guarantees:
    largest_norm: float  # C_y, of any curve
    m: float | Array
    penalty: float | Array

    @property
    def norm(self) -> Array:
        """Of the fit."""
        return self.largest_norm / np.sqrt(self.penalty)

    @property
    def residual(self) -> Array:
        """C: the most by which a prediction can miss."""
        return self.largest_norm + self.norm

    @property
    def largest_loss(self) -> Array:
        """Also a trivial bound on any difference of losses. The paper has 2C for it."""
        return self.residual**2

    @property
    def distance(self) -> Array:
        """Between the fits on two samples that differ in one example."""
        return 4 * self.residual / (self.m * self.penalty)

    @property
    def beta(self) -> Array:
        """The most by which those two fits' losses can differ, at any example."""
        return 2 * self.residual * self.distance

    @property
    def gap(self) -> Array:
        """On |R_emp − R|, from P(|R_emp − R| > ε + β) ≤ 2·exp(−2mε²/(2mβ + C²)²).

        The paper prints this without the square and with C for C², which is false.
        """
        spread = 2 * self.m * self.beta + self.largest_loss
        return self.beta + spread * np.sqrt(np.log(2 / (1 - CONFIDENCE)) / (2 * self.m))

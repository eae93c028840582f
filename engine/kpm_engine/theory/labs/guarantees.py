"""Evaluate Audiffren and Kadri's bounds on ridge regression, for a kernel with κ = 1."""

from dataclasses import dataclass

import numpy as np

from kpm_engine.runtime.arrays import Array

CONFIDENCE = 0.95


@dataclass(frozen=True, eq=False)
class Guarantees:
    largest_norm: float  # C_y, a bound on the norm of every curve
    m: float | Array
    penalty: float | Array

    @property
    def norm(self) -> Array:
        """Return the bound on the fitted function's RKHS norm."""
        return self.largest_norm / np.sqrt(self.penalty)

    @property
    def residual(self) -> Array:
        """Return C, the bound on the distance between a curve and its prediction."""
        return self.largest_norm + self.norm

    @property
    def largest_loss(self) -> Array:
        """Return C², which bounds any loss and any difference of losses. The paper has 2C."""
        return self.residual**2

    @property
    def distance(self) -> Array:
        """Return the bound on the RKHS distance between two fits that differ in one example."""
        return 4 * self.residual / (self.m * self.penalty)

    @property
    def beta(self) -> Array:
        """Return the stability β, which bounds the difference of those two fits' losses."""
        return 2 * self.residual * self.distance

    @property
    def gap(self) -> Array:
        """Return the bound on |R_emp − R| that holds with probability `CONFIDENCE`.

        It follows from P(|R_emp − R| > ε + β) ≤ 2·exp(−2mε²/(2mβ + C²)²). The paper prints this
        without the square and with C for C², which is false.
        """
        spread = 2 * self.m * self.beta + self.largest_loss
        return self.beta + spread * np.sqrt(np.log(2 / (1 - CONFIDENCE)) / (2 * self.m))

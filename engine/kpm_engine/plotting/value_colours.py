"""Colour points by a number, in a few steps from blue through grey to orange."""

from dataclasses import dataclass

import numpy as np

from kpm_engine.plotting.marks import Points, Symbol
from kpm_engine.plotting.palette import VALUE_INKS, Ink
from kpm_engine.runtime.arrays import Array, Indices

TAIL = 0.02  # the share of the values at each end that may lie beyond the scale
MISSING = Symbol(Ink.FAINT, 4, "square")


@dataclass(frozen=True)
class ValueScale:
    low: float
    high: float

    @classmethod
    def of(cls, values: Array) -> "ValueScale":
        known = values[~np.isnan(values)]
        if not len(known):
            return cls(0, 1)
        low, high = np.quantile(known, [TAIL, 1 - TAIL])
        low, high = (low, high) if low < high else (known.min(), known.max())
        return cls(float(low), float(high if low < high else low + 1))

    def shares(self, values: Array) -> Array:
        return ((values - self.low) / (self.high - self.low)).clip(0, 1)

    def codes(self, values: Array) -> Indices:
        """Return each value's step. A missing one gets the code after the last step."""
        steps = np.rint(self.shares(values) * (len(VALUE_INKS) - 1))
        return np.nan_to_num(steps, nan=len(VALUE_INKS)).astype(np.intp)

    @property
    def names(self) -> tuple[str, ...]:
        """Word each step's value, with enough digits to tell the steps apart."""
        levels, step = np.linspace(self.low, self.high, len(VALUE_INKS), retstep=True)
        digits = int(np.clip(np.log10(np.abs(levels).max() / step) + 2, 2, 12))
        rounded = (float(f"{level:.{digits}g}") * (abs(level) > step / 100) for level in levels)
        return (*(f"{level + 0:.12g}".replace("-", "−") for level in rounded), "missing")

    def points(self, coordinates: Array, values: Array, size: float, opacity: float = 1) -> Points:
        symbols = (*(Symbol(ink, size, has_halo=size > 5) for ink in VALUE_INKS), MISSING)
        x, y = coordinates.T
        return Points(x, y, symbols, self.codes(values), opacity, self.names)

    def legend(self) -> list[tuple[Symbol, str]]:
        return [(Symbol(ink, 8), name) for ink, name in zip(VALUE_INKS, self.names, strict=False)][
            ::2
        ]

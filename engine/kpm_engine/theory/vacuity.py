"""Follow a bound to any n by its formula, and find the n from which it is no longer vacuous."""

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass

from kpm_engine.theory.bounds import Bound, Terms, terms_for
from kpm_engine.theory.quantities import LawQuantities

MAX_SIZE = 10**15


@dataclass(frozen=True, eq=False)
class BoundBySize:
    """Evaluates a bound that applies to the law, on a typical sample of each size."""

    bound: Bound
    law: LawQuantities
    confidence: float
    k: float

    def value(self, n: int) -> float:
        return self.bound.value(self._terms(n))

    @property
    def trivial(self) -> float:
        return self.bound.trivial(self._terms(1))

    def informative_from(self) -> int | None:
        """Return the least n at which the bound beats the trivial one, or None if it never does."""
        trivial = self.trivial
        return _first_size(lambda n: self.value(n) < trivial)

    def conditions_from(self) -> int | None:
        """Return the least n that meets the thesis's condition, or None if it has none."""
        if self.bound.condition is None:
            return None
        condition = self.bound.condition
        return _first_size(lambda n: condition(self._terms(n)))

    def _terms(self, n: int) -> Terms:
        return terms_for(self.bound, self.law, self.law.typical_sample(n), self.confidence, self.k)


def _first_size(holds: Callable[[int], bool]) -> int | None:
    """Search by bisection, as every bound falls with n."""
    return bisect_left(range(1, MAX_SIZE), True, key=holds) + 1 if holds(MAX_SIZE) else None

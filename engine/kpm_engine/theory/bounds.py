"""State the bounds of the thesis's chapters 3 and 4, each in the form: observed ≤ bound."""

from collections.abc import Callable
from dataclasses import dataclass
from math import log, sqrt

from kpm_engine.theory.quantities import LawQuantities, SampleQuantities


@dataclass(frozen=True)
class Terms:
    """Provides the symbols that the formulas use. `questions.SYMBOLS` defines them."""

    law: LawQuantities
    sample: SampleQuantities
    xi: float
    k: float  # the free constant K > 1

    @property
    def m(self) -> float:
        return self.law.peak

    @property
    def n(self) -> int:
        return self.sample.n

    @property
    def g(self) -> float:
        return 2 * sqrt(self.law.d * self.sample.mean_square_diagonal / self.n)

    @property
    def e(self) -> float:
        return self.m * sqrt(self.xi / (2 * self.n))

    @property
    def root(self) -> float:
        return self.m * sqrt(self.xi / self.n)

    @property
    def epsilon(self) -> float:
        return 2 * self.m * (1 + sqrt(self.xi / 2)) / sqrt(self.n)

    @property
    def excess(self) -> float:
        """Return Ŝ − S, the amount by which the sample overrates the first d eigenvalues."""
        return self.sample.top - self.law.top

    @property
    def centred_excess(self) -> float:
        return self.sample.centred_top - self.law.centred_top

    def fast_rate(self) -> float:
        """Return the bound of Theorem 3.4.2."""
        b = sqrt(self.law.mean_fourth_power) / self.law.half_gap
        return (
            7 * self.law.local_complexity(b, 4, self.n) + self.xi * (11 * self.m + 6 * b) / self.n
        )

    def local_upper(self) -> float:
        """Return the upper bound of Theorem 3.3.4."""
        complexity = self.law.local_complexity(self.m, 2, self.n)
        return 6 * self.k * complexity + self.m * self.xi * (11 + 5 * self.k) / self.n


Formula = Callable[[Terms], float]


@dataclass(frozen=True)
class Bound:
    name: str  # the theorem's number, and which side of it
    statement: str
    c: int  # the bound holds with probability 1 − c·exp(−ξ)
    observed: Formula
    value: Formula
    trivial: Formula  # a bound on the observed quantity that needs no theorem
    needs_gap: bool = False
    condition: Callable[[Terms], bool] | None = None  # under which the thesis states it


BOUNDS = (
    Bound("3.3.2 upper", "Ŝ − S ≤ G + 3e", 3,
          lambda t: t.excess, lambda t: t.g + 3 * t.e, lambda t: t.m - t.law.top),
    Bound("3.3.2 lower", "S − Ŝ ≤ e", 3,
          lambda t: -t.excess, lambda t: t.e, lambda t: t.law.top),
    Bound("3.3.4 upper", "Ŝ − (1 + 1/K)S ≤ 6K·I(M, 2) + Mξ(11 + 5K)/n", 1,
          lambda t: t.excess - t.law.top / t.k, Terms.local_upper,
          lambda t: t.m - (1 + 1 / t.k) * t.law.top),
    Bound("3.3.4 lower", "(1 − 1/K)S − Ŝ ≤ 5KMξ/6n", 1,
          lambda t: -t.excess - t.law.top / t.k, lambda t: 5 * t.k * t.m * t.xi / (6 * t.n),
          lambda t: (1 - 1 / t.k) * t.law.top),
    Bound("3.3.8 upper", "centred: Ŝ − S ≤ G + 15M√(ξ/n)", 5,
          lambda t: t.centred_excess, lambda t: t.g + 15 * t.root,
          lambda t: t.m - t.law.centred_top),
    Bound("3.3.8 lower", "centred: S − Ŝ ≤ 2M√(ξ/n)", 5,
          lambda t: -t.centred_excess, lambda t: 2 * t.root, lambda t: t.law.centred_top),
    Bound("3.4.1", "R − T̂ ≤ G + 3e", 2,
          lambda t: t.sample.reconstruction_error - t.sample.tail, lambda t: t.g + 3 * t.e,
          lambda t: t.law.trace),
    Bound("3.4.1 excess", "R − T ≤ 2√(d·E k(X, X)²/n) + 2e", 1,
          lambda t: t.sample.reconstruction_error - t.law.tail,
          lambda t: 2 * sqrt(t.law.d * t.law.mean_square_diagonal / t.n) + 2 * t.e,
          lambda t: t.law.top),
    Bound("3.4.2", "R − T ≤ 7·I(B, 4) + ξ(11M + 6B)/n", 1,
          lambda t: t.sample.reconstruction_error - t.law.tail, Terms.fast_rate,
          lambda t: t.law.top, True),
    Bound("3.4.4", "centred: R − T̂ ≤ G + 18M√(ξ/n)", 3,
          lambda t: t.sample.centred_reconstruction_error - t.sample.centred_tail,
          lambda t: t.g + 18 * t.root, lambda t: t.law.centred_trace),
    Bound("4.2.1", "‖Cₙ − C‖ ≤ ε", 1,
          lambda t: t.sample.operator_distance, lambda t: t.epsilon, lambda t: sqrt(2) * t.m),
    Bound("4.3.1", "‖P − P̂‖ ≤ ‖Cₙ − C‖/δ", 1,
          lambda t: t.sample.eigenspace_distance or 0.0,
          lambda t: t.sample.operator_distance / t.law.half_gap, lambda t: sqrt(2 * t.law.d), True,
          lambda t: t.sample.operator_distance < t.law.half_gap / 2),
    Bound("4.3.2", "‖P − P̂‖ ≤ ε/δ", 1,
          lambda t: t.sample.eigenspace_distance or 0.0, lambda t: t.epsilon / t.law.half_gap,
          lambda t: sqrt(2 * t.law.d), True, lambda t: t.epsilon <= t.law.half_gap),
)  # fmt: skip


@dataclass(frozen=True)
class BoundCheck:
    """Holds one bound's value on one sample, beside the quantity that it bounds."""

    bound: Bound
    observed: float | None
    value: float | None  # None where the theorem does not apply
    trivial: float
    remark: str  # why it does not apply, or which of the thesis's conditions fails

    @property
    def is_vacuous(self) -> bool:
        """Return whether the bound is no better than the trivial one."""
        return self.value is not None and self.value >= self.trivial


def check_bounds(
    law: LawQuantities, sample: SampleQuantities, confidence: float, k: float
) -> list[BoundCheck]:
    """Evaluate each of `BOUNDS` on a sample, at that confidence and constant K."""
    return [_check(bound, terms_for(bound, law, sample, confidence, k)) for bound in BOUNDS]


def terms_for(
    bound: Bound, law: LawQuantities, sample: SampleQuantities, confidence: float, k: float
) -> Terms:
    return Terms(law, sample, log(bound.c / (1 - confidence)), k)


def _check(bound: Bound, terms: Terms) -> BoundCheck:
    law = terms.law
    if bound.needs_gap and not law.half_gap:
        return BoundCheck(bound, None, None, 0, f"no gap after d = {law.d}")
    if bound.name.startswith("4.3") and terms.sample.eigenspace_distance is None:
        return BoundCheck(bound, None, None, 0, "the sample's rank is below d")
    if not law.is_bounded:
        return BoundCheck(bound, bound.observed(terms), None, 0, "k is unbounded on this law")
    remark = ""
    if bound.condition is not None and not bound.condition(terms):
        needed = terms.n * (terms.epsilon / law.half_gap) ** 2
        remark = "unmet: ‖Cₙ−C‖ < δ/2" if bound.name == "4.3.1" else f"unmet: n ≥ {needed:,.0f}"
    return BoundCheck(
        bound, bound.observed(terms), bound.value(terms), bound.trivial(terms), remark
    )

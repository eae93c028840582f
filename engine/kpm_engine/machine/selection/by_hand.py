"""The selectors behind a D, a penalty or a straight stretch that the user sets."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

from kpm_engine.machine.selection.diagnostics import diagnose_stretch_by_hand
from kpm_engine.machine.selection.problem import Problem, RiskCurve
from kpm_engine.machine.selection.selector import Choice, Rule, Selector
from kpm_engine.machine.selection.staircase import best_dimension, fit_stretch
from kpm_engine.runtime.cache import Memo
from kpm_engine.runtime.messages import Diagnostic


@dataclass(frozen=True)
class FixedDimension(Selector):
    dimension: int
    max_dim: int  # how much of the curve is solved with it; 0 for none
    is_open_ended: bool = False

    def select(self, curve: RiskCurve) -> Choice:
        dimension, risk = min(self.dimension, curve.rank), curve.risk(self.curve_length(curve))
        return Choice(dimension, None, risk, f"D = {dimension} is set by hand.")


class _OnRulesCurve(Selector):
    """Penalises the curve that a rule would read."""

    rule: Rule

    def __post_init__(self) -> None:
        object.__setattr__(self, "max_dim", self.rule.max_dim)
        object.__setattr__(self, "is_open_ended", self.rule.is_open_ended)

    def needs_longer_curve(self, curve: RiskCurve) -> bool:
        return self.rule.needs_longer_curve(curve)

    def with_max_dim(self, max_dim: int) -> Self:
        return replace(self, rule=self.rule.with_max_dim(max_dim))  # type: ignore[type-var]


@dataclass(frozen=True)
class FixedPenalty(_OnRulesCurve):
    penalty: float
    rule: Rule

    def curve_length(self, curve: RiskCurve) -> int:
        return self.rule.curve_length(curve)

    def select(self, curve: RiskCurve) -> Choice:
        risk = curve.risk(self.curve_length(curve))
        dimension = best_dimension(risk, self.penalty)
        summary = f"λ = {self.penalty:.3g} is set by hand, and gives D = {dimension}."
        return Choice(dimension, self.penalty, risk, summary)


@dataclass(frozen=True)
class FixedStretch(_OnRulesCurve):
    """The slope heuristic, on a stretch of the curve that the user calls straight."""

    low: int
    high: int
    rule: Rule

    def curve_length(self, curve: RiskCurve) -> int:
        return max(self.rule.curve_length(curve), min(self.high, self.max_dim, curve.rank))

    def needs_longer_curve(self, curve: RiskCurve) -> bool:
        return self.high > self.max_dim or super().needs_longer_curve(curve)

    def select(self, curve: RiskCurve) -> Choice:
        risk = curve.risk(self.curve_length(curve))
        end = min(self.high, len(risk))
        stretch = fit_stretch(risk, min(self.low, max(end - 1, 1)), end)
        penalty = max(0.0, 2 * stretch.slope)
        dimension = best_dimension(risk, penalty)
        diagnostics = diagnose_stretch_by_hand(curve, risk, stretch, dimension)
        if end < self.high:
            message = f"The curve ends at D = {end}, short of {self.high}."
            diagnostics = (Diagnostic("stretch-cut", message), *diagnostics)
        return Choice(
            dimension,
            penalty,
            risk,
            summary=f"Your stretch from {stretch.low} to {stretch.high} gives D = {dimension}.",
            evidence=f"Twice the slope of the line fitted there is λ = {penalty:.3g}.",
            diagnostics=diagnostics,
            stretch=stretch,
        )


@dataclass(frozen=True)
class OneClass(_OnRulesCurve):
    """Lets the rule choose for one of many classes alone, where only that one's curve is drawn."""

    code: int
    rule: Rule

    def select(self, curve: RiskCurve) -> Choice:
        return FixedDimension(1, 1).select(curve)

    def select_all(self, problems: Sequence[Problem], memo: Memo) -> list[Choice]:
        return [
            memo((self.rule if k == self.code else self).select, one)
            for k, one in enumerate(problems)
        ]

    def curves_read(self, curves: Sequence[RiskCurve]) -> Sequence[RiskCurve]:
        return [curves[self.code]]

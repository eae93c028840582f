"""Where no largest D is set, let the risk curve run on for as long as the selector needs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from kpm_engine.data.dataset import Dataset
from kpm_engine.machine.kpm import build_basis, problems_of
from kpm_engine.machine.selection.diagnostics import longest_curve
from kpm_engine.machine.selection.problem import RiskCurve
from kpm_engine.machine.selection.selector import Selector
from kpm_engine.machine.spec import Spec
from kpm_engine.runtime.cache import Memo
from kpm_engine.runtime.task import part_of


@dataclass(frozen=True)
class CurveLength:
    def tune(self, sample: Dataset, spec: Spec, memo: Memo) -> Spec:
        def curves(spec: Spec) -> Sequence[RiskCurve]:
            return problems_of(sample, build_basis(sample, spec, memo), spec.loss, memo)

        return lengthened(sample, spec, curves, memo)


def lengthened(
    sample: Dataset, spec: Spec, curves_of: Callable[[Spec], Sequence[RiskCurve]], memo: Memo
) -> Spec:
    """Double the largest D until it is enough for every class's curve, or reaches the limit."""
    n = len(sample.x)
    while spec.selector.is_open_ended and spec.selector.max_dim < longest_curve(n):
        selector, curves = spec.selector, curves_of(spec)
        with part_of("Fitting", 0, 1):
            if not any(
                memo(_needs_more, selector, curve) for curve in selector.curves_read(curves)
            ):
                break
        longer = selector.with_max_dim(min(2 * selector.max_dim, longest_curve(n)))
        spec = spec.with_selector(longer, n)
    return spec


def _needs_more(selector: Selector, curve: RiskCurve) -> bool:
    """Say whether the selector wants more, and neither the rank nor the solver has ended it."""
    if curve.rank <= selector.max_dim or not selector.needs_longer_curve(curve):
        return False
    return curve.stable_length(selector.max_dim) == selector.max_dim

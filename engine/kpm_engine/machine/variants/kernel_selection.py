"""Choose the pair (kernel, D) under one penalty (section 6.2.3 of the thesis).

At each D, the kernel with the least clipped risk stands for them all. Choosing D on that lower
envelope of the risk curves therefore chooses the kernel too.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from kpm_engine.data.dataset import Dataset
from kpm_engine.machine.kpm import build_basis, problems_of
from kpm_engine.machine.selection.problem import FoldPlan, Problem, RiskCurve, Trial
from kpm_engine.machine.selection.selector import Choice, Selector
from kpm_engine.machine.selection.staircase import TIE, scale_of
from kpm_engine.machine.spec import Spec
from kpm_engine.machine.tuning.curve_length import lengthened
from kpm_engine.machine.variants.extra_kernels import JoinedKernels
from kpm_engine.runtime.arrays import Array, Indices
from kpm_engine.runtime.cache import Memo
from kpm_engine.runtime.task import part_of


@dataclass(frozen=True)
class KernelSelection:
    """Turns a Spec with several kernels into one with the best of them."""

    def tune(self, sample: Dataset, spec: Spec, memo: Memo) -> Spec:
        assert isinstance(spec.basis, JoinedKernels)
        parts = spec.basis.parts

        def envelope_of(spec: Spec) -> Envelope:
            bases = (build_basis(sample, replace(spec, basis=part), memo) for part in parts)
            return memo(Envelope, [problems_of(sample, one, spec.loss, memo)[0] for one in bases])

        with part_of("Comparing the kernels", 0, 1):
            spec = lengthened(sample, spec, lambda spec: [envelope_of(spec)], memo)
            envelope, selector = envelope_of(spec), spec.selector
            choice = memo(selector.select, envelope)
            winner = parts[envelope.winners(choice.dimension)[-1]]
        chosen = _Chosen(choice, selector.max_dim, selector.is_open_ended)
        return replace(spec, basis=winner, selector=chosen)


class Envelope(RiskCurve):
    """The least risk at each D, over one problem for each kernel."""

    def __init__(self, problems: Sequence[Problem]) -> None:
        self.problems, self.measure = problems, problems[0].measure
        self.targets, self.weights = problems[0].targets, problems[0].weights
        self.rank = max(problem.rank for problem in problems)

    def winners(self, count: int) -> Indices:
        return _winners([problem.risk(count) for problem in self.problems])

    def risk(self, count: int) -> Array:
        return _picked([problem.risk(count) for problem in self.problems], self.winners(count))

    def hinge_risk(self, count: int) -> Array:
        return _picked([p.hinge_risk(count) for p in self.problems], self.winners(count))

    def stable_length(self, count: int) -> int:
        return min(problem.stable_length(count) for problem in self.problems)

    def trials(self, plan: FoldPlan) -> list[Trial]:
        by_kernel = []
        for done, problem in enumerate(self.problems):
            with part_of("Validating each kernel", done, len(self.problems)):
                by_kernel.append(problem.trials(plan))
        return [_envelope(trials, plan.count) for trials in zip(*by_kernel, strict=True)]


@dataclass(frozen=True)
class _Chosen(Selector):
    """Gives the winning kernel's path the choice that was made on the envelope."""

    choice: Choice
    max_dim: int
    is_open_ended: bool

    def select(self, curve: RiskCurve) -> Choice:
        return self.choice


def _envelope(trials: Sequence[Trial], count: int) -> Trial:
    winners = _winners([trial.clipped_risk for trial in trials])
    mistakes = _picked([trial.mistakes for trial in trials], winners)
    return Trial(
        _picked([trial.clipped_risk for trial in trials], winners),
        _picked([trial.hinge_risk for trial in trials], winners),
        np.pad(mistakes, (0, count - len(mistakes)), mode="edge"),
        trials[0].held,
    )


def _winners(curves: list[Array]) -> Indices:
    """Find the lowest curve at each D, and the first of them on a tie."""
    table = np.full((len(curves), max(map(len, curves))), np.inf)
    for row, curve in zip(table, curves, strict=True):
        row[: len(curve)] = curve
    return (table <= table.min(axis=0) + TIE * scale_of(curves[0])).argmax(axis=0)


def _picked(curves: list[Array], winners: Indices) -> Array:
    return np.array([curves[winner][index] for index, winner in enumerate(winners)])

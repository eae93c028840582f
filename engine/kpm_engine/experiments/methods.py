"""The ways to get a test error from one split."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from msgspec.structs import replace

from kpm_engine.core.arrays import Array
from kpm_engine.core.messages import InputError
from kpm_engine.core.task import report
from kpm_engine.data.benchmarks import BENCHMARKS
from kpm_engine.data.dataset import Dataset
from kpm_engine.data.sources import Source, split_of
from kpm_engine.machine.classifier import member_scores
from kpm_engine.machine.losses import error_rates
from kpm_engine.model import svm
from kpm_engine.model.fitting import Fitter, resolve, signs_and_weights, with_sigma
from kpm_engine.model.settings import ModelSettings
from kpm_engine.selection.rule import DEFAULT_MAX_DIM
from kpm_engine.selection.rules import RULES
from kpm_engine.selection.staircase import first_lowest

THESIS_COSTS = np.geomspace(0.01, 100, 101)  # times the published C
PROTOCOL_SPLITS = 5


@dataclass(frozen=True)
class Outcome:
    error: float
    model: ModelSettings  # gives this result again, or its counterpart beside an SVM
    dimension: int | None = None
    cost: float | None = None  # the SVM's C
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True)
class Split:
    origin: Source  # of all the splits
    number: int
    model: ModelSettings  # the kernel, and what else all methods share

    @cached_property
    def data(self) -> Dataset:
        return split_of(self.origin, self.number).load()

    @cached_property
    def resolved(self) -> ModelSettings:
        return with_sigma(resolve(self.model, self.data), self.data)

    @cached_property
    def fitter(self) -> Fitter:
        return Fitter(self.data)

    @property
    def test_signs(self) -> Array:
        return signs_and_weights(self.data.labels_test, 1, balanced=False)[0]

    def fit(self, **fields: str | int) -> Outcome:
        asked = replace(self.model, **fields)
        model = self.fitter.fit(replace(asked, sigma=self.resolved.sigma))
        return Outcome(
            model.error(self.data.x_test, self.data.labels_test),
            asked,
            max(decision.dimension for decision in model.decisions),
            warnings=tuple(notice.code for notice in model.notices),
        )


@dataclass(frozen=True)
class Method(ABC):
    name: str  # `select` in the JSON
    title: str

    def check(self, data: Dataset) -> None:  # noqa: B027 (most methods take any data)
        """Refuse data that it cannot take."""

    @abstractmethod
    def run(self, split: Split) -> Outcome: ...


@dataclass(frozen=True)
class ByRule(Method):
    def run(self, split: Split) -> Outcome:
        return split.fit(select=self.name)


@dataclass(frozen=True)
class PublishedDimension(Method):
    def run(self, split: Split) -> Outcome:
        dimension = BENCHMARKS[split.origin.name].dimension
        assert dimension is not None
        return split.fit(select="slope", dim=dimension)


@dataclass(frozen=True)
class MedianDimension(Method):
    """Rätsch's protocol: the median of the cross-validated D on the first five splits."""

    _medians: dict[object, int] = field(default_factory=dict, compare=False)

    def run(self, split: Split) -> Outcome:
        key = (split.origin, split.model)
        if key not in self._medians:
            firsts = [Split(split.origin, 1 + k, split.model) for k in range(PROTOCOL_SPLITS)]
            chosen = sorted(first.fit(select="cv-dim").dimension or 1 for first in firsts)
            self._medians[key] = chosen[PROTOCOL_SPLITS // 2]
        return split.fit(select="slope", dim=self._medians[key])


@dataclass(frozen=True)
class BestDimension(Method):
    """In hindsight, on the test rows."""

    def run(self, split: Split) -> Outcome:
        data, largest = split.data, split.data.max_dim or DEFAULT_MAX_DIM
        (problem,) = split.fitter.problems(replace(split.resolved, max_dim=largest))
        path, count = problem.path, len(problem.risk(largest))
        scores = member_scores(path.basis.evaluate(data.x_test, count), path.coefficients(count))
        errors = error_rates(scores, split.test_signs)
        best = first_lowest(errors)
        return Outcome(float(errors.min()), replace(split.model, select="slope", dim=best), best)


@dataclass(frozen=True)
class SupportVectors(Method):
    """Tries each of the costs, and keeps the best by cross-validation or in hindsight."""

    costs: tuple[float, ...]
    are_relative: bool = False  # to the published C
    in_hindsight: bool = False

    def check(self, data: Dataset) -> None:
        if len(data.class_names) > 2:
            raise InputError("The SVM takes two classes. Choose two, or one against the rest.")
        if len(data.x) > svm.MOST_POINTS:
            raise InputError(f"The SVM takes at most {svm.MOST_POINTS:,} training points.")

    def run(self, split: Split) -> Outcome:
        data, model = split.data, split.resolved
        unit = BENCHMARKS[split.origin.name].cost if self.are_relative else 1
        costs = [unit * cost for cost in self.costs]
        signs, weights = signs_and_weights(data.labels, 1, model.balanced)
        problem = svm.SvmProblem(model.make_kernel(), data.x, signs, weights)
        if len(costs) > 1 and not self.in_hindsight:
            held_out = []
            for done, cost in enumerate(costs):
                report("Cross-validating the SVM", done / len(costs))
                held_out.append(problem.held_out_error(cost, model.seed))
            costs = [costs[first_lowest(np.array(held_out)) - 1]]
        scores = svm.svm_scores([problem.fit(cost) for cost in costs], data.x_test)
        errors = error_rates(scores, split.test_signs)
        cost = costs[first_lowest(errors) - 1]
        return Outcome(float(errors.min()), replace(split.model, select="slope"), cost=cost)


# Those that suit any data.
METHODS: dict[str, Method] = {
    **{name: ByRule(name, rule.title) for name, rule in RULES.items()},
    "svm": SupportVectors("svm", "SVM, cross-validated", tuple(svm.COSTS.tolist())),
}

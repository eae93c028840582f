"""The ways to get a test error from one split."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from msgspec.structs import replace

from kpm_engine.benchmark import svm_baseline as svm
from kpm_engine.compilation import compile_settings
from kpm_engine.datasets.benchmarks import BENCHMARKS
from kpm_engine.datasets.dataset import Dataset
from kpm_engine.kpm import fit, tuned
from kpm_engine.model import Fit
from kpm_engine.runtime.cache import Cache
from kpm_engine.runtime.messages import InputError
from kpm_engine.runtime.task import part_of, report
from kpm_engine.selection.rules import RULES
from kpm_engine.selection.selector import DEFAULT_MAX_DIM
from kpm_engine.selection.staircase import first_lowest
from kpm_engine.settings import ModelSettings
from kpm_engine.solvers.classifier import member_scores
from kpm_engine.solvers.risks import error_rates

THESIS_COSTS = np.geomspace(0.01, 100, 101)  # times the published C
PILOT_SPLITS = 5


@dataclass(frozen=True)
class Outcome:
    error: float
    model: ModelSettings  # gives this result again, or its counterpart beside an SVM
    dimension: int | None = None
    cost: float | None = None  # the SVM's C
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True)
class Split:
    """Carries its data, so it runs on a machine that has none of the user's files."""

    name: str  # of the set
    data: Dataset
    model: ModelSettings  # the kernel, and what else all methods share

    def outcomes(self, methods: "list[Method]") -> list[Outcome]:
        """Run the methods in turn. They share a cache, so each reuses what the others solved."""
        outcomes = []
        for done, method in enumerate(methods):
            with part_of(method.title, done, len(methods)):
                outcomes.append(method.run(self))
        return outcomes

    @cached_property
    def _cache(self) -> Cache:
        return Cache()

    def fit(self, model: ModelSettings) -> Fit:
        return fit(*compile_settings(model, self.data, self._cache), self._cache)

    def outcome(self, **fields: str | int) -> Outcome:
        """Fit with those settings changed, and measure the test error."""
        asked = replace(self.model, **fields)
        result = self.fit(asked)
        return Outcome(
            float(np.mean(result.predictor.predict(self.data.x_test) != self.data.labels_test)),
            asked,
            max(choice.dimension for choice in result.choices),
            warnings=tuple(diagnostic.code for diagnostic in result.diagnostics),
        )

    def svm_problem(self) -> svm.SvmProblem:
        """Set up the SVM with the first kernel, and the same labels and weights."""
        plain = replace(self.model, dim=1, extra_kernels=())
        sample, spec = compile_settings(plain, self.data, self._cache)
        spec = tuned(sample, spec, self._cache)
        (target,) = spec.loss.targets(sample.labels, 2)
        return svm.SvmProblem(spec.basis.kernels[0], sample.x, *target, sample.copy_groups)


@dataclass(frozen=True)
class Method(ABC):
    name: str  # `select` in the JSON
    title: str

    def check(self, data: Dataset) -> None:  # noqa: B027 (most methods take any data)
        """Refuse data that it cannot take."""

    @property
    def pilot(self) -> "Method | None":
        """A method whose outcomes on the first few splits this one needs."""
        return None

    def after_pilot(self, outcomes: tuple[Outcome, ...]) -> "Method":
        return self

    @abstractmethod
    def run(self, split: Split) -> Outcome: ...


@dataclass(frozen=True)
class ByRule(Method):
    def run(self, split: Split) -> Outcome:
        return split.outcome(select=self.name)


@dataclass(frozen=True)
class PublishedDimension(Method):
    def run(self, split: Split) -> Outcome:
        dimension = BENCHMARKS[split.name].dimension
        assert dimension is not None
        return split.outcome(select="slope", dim=dimension)


@dataclass(frozen=True)
class MedianDimension(Method):
    """Rätsch's protocol: the median of the cross-validated D on the first five splits."""

    median: int | None = None

    @property
    def pilot(self) -> Method:
        return METHODS["cv-dim"]

    def after_pilot(self, outcomes: tuple[Outcome, ...]) -> Method:
        if len(outcomes) < PILOT_SPLITS:
            return self
        chosen = sorted(outcome.dimension or 1 for outcome in outcomes)
        return MedianDimension(self.name, self.title, chosen[PILOT_SPLITS // 2])

    def run(self, split: Split) -> Outcome:
        assert self.median is not None
        return split.outcome(select="slope", dim=self.median)


@dataclass(frozen=True)
class BestDimension(Method):
    """Takes the D with the lowest test error, in hindsight."""

    def run(self, split: Split) -> Outcome:
        data, largest = split.data, split.data.max_dim or DEFAULT_MAX_DIM
        path = split.fit(replace(split.model, dim=largest)).problems[0].path
        count = min(largest, path.basis.size)
        scores = member_scores(path.basis.evaluate(data.x_test, count), path.coefficients(count))
        errors = error_rates(scores, 2.0 * data.labels_test - 1)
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
        if len(data.x) > svm.MAX_POINTS:
            raise InputError(f"The SVM takes at most {svm.MAX_POINTS:,} training points.")

    def run(self, split: Split) -> Outcome:
        data, model = split.data, split.model
        unit = BENCHMARKS[split.name].cost if self.are_relative else 1
        costs = [unit * cost for cost in self.costs]
        problem, seed = split.svm_problem(), data.seed if model.seed is None else model.seed
        if len(costs) > 1 and not self.in_hindsight:
            held_out = []
            for done, cost in enumerate(costs):
                report("Cross-validating the SVM", done / len(costs))
                held_out.append(problem.held_out_error(cost, seed))
            costs = [costs[first_lowest(np.array(held_out)) - 1]]
        scores = svm.svm_scores([problem.fit(cost) for cost in costs], data.x_test)
        errors = error_rates(scores, 2.0 * data.labels_test - 1)
        cost = costs[first_lowest(errors) - 1]
        return Outcome(float(errors.min()), replace(split.model, select="slope"), cost=cost)


# Those that suit any data.
METHODS: dict[str, Method] = {
    **{name: ByRule(name, rule.title) for name, rule in RULES.items()},
    "svm": SupportVectors("svm", "SVM, cross-validated", tuple(svm.COSTS.tolist())),
}

"""The ways to get a test error from one split."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from msgspec.structs import replace

from kpm_engine.data.dataset import Dataset
from kpm_engine.data.sources.benchmarks import BENCHMARKS
from kpm_engine.machine.compilation import compile_settings
from kpm_engine.machine.fitting import fit, tuned
from kpm_engine.machine.kpm import ProjectionFit
from kpm_engine.machine.model import Confusion, Fit
from kpm_engine.machine.predictor import classes_of
from kpm_engine.machine.selection.selector import DEFAULT_MAX_DIM
from kpm_engine.machine.selection.staircase import first_lowest
from kpm_engine.machine.settings import WAYS, ModelSettings
from kpm_engine.machine.solvers.classifier import error_rates, member_scores
from kpm_engine.machine.solvers.error_measure import Mistakes
from kpm_engine.results import baselines
from kpm_engine.results.baselines import Svm, scores_of
from kpm_engine.runtime.arrays import Array, Mask
from kpm_engine.runtime.cache import Cache
from kpm_engine.runtime.messages import InputError
from kpm_engine.runtime.task import part_of, report

THESIS_COSTS = np.geomspace(0.01, 100, 101)  # times the published C
PILOT_SPLITS = 5


def measure(scores: Array, data: Dataset) -> tuple[float, float, float | None]:
    """Return the error, the balanced error and the AUC, given scores like `Predictor.scores`.

    With many classes the AUC is the mean over the classes that occur, each against the rest.
    """
    labels, present = data.labels_test, np.unique(data.labels_test)
    confusion = Confusion.of(labels, classes_of(scores), len(data.class_names))
    auc = None
    if len(present) > 1 and scores.ndim == 1:
        auc = _auc(scores, labels == 1)
    elif len(present) > 1:
        auc = float(np.mean([_auc(scores[:, code], labels == code) for code in present]))
    return confusion.error, confusion.balanced_error, auc


def _auc(scores: Array, is_positive: Mask) -> float:
    """Return the chance that a positive row outscores a negative one. A tie counts half."""
    negative, positive = np.sort(scores[~is_positive]), scores[is_positive]
    beaten = negative.searchsorted(positive, "left") + negative.searchsorted(positive, "right")
    return float(beaten.mean() / (2 * len(negative)))


@dataclass(frozen=True)
class Outcome:
    error: float
    balanced_error: float
    auc: float | None  # None if the test rows hold one class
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
            *measure(result.predictor.scores(self.data.x_test), self.data),
            asked,
            max(result.dimensions),
            warnings=tuple(diagnostic.code for diagnostic in result.diagnostics),
        )

    def svm_problems(self) -> list[Svm]:
        """Set up an SVM for each of the machine's two-class problems, with the first kernel."""
        plain = replace(self.model.for_each_kernel()[0], dim=1)
        sample, spec = compile_settings(plain, self.data, self._cache)
        spec = tuned(sample, spec, self._cache)
        targets = spec.loss.targets(sample.labels, len(sample.class_names))
        kernel = spec.basis.kernels[0]
        return [Svm(kernel, sample.x, Mistakes(*one), sample.scheme) for one in targets]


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
        result = split.fit(replace(split.model, dim=largest))
        assert isinstance(result, ProjectionFit)
        path = result.problems[0].path
        count = min(largest, path.basis.size)
        scores = member_scores(path.basis.evaluate(data.x_test, count), path.coefficients(count))
        errors = error_rates(scores, 2.0 * data.labels_test - 1)
        best = first_lowest(errors)
        model = replace(split.model, select="slope", dim=best)
        return Outcome(*measure(scores[:, best - 1], data), model, best)


@dataclass(frozen=True)
class SupportVectors(Method):
    """Tries each of the costs, and keeps the best by cross-validation or in hindsight."""

    costs: tuple[float, ...]
    are_relative: bool = False  # to the published C
    in_hindsight: bool = False

    def check(self, data: Dataset) -> None:
        if len(data.x) > baselines.MAX_POINTS:
            raise InputError(f"The SVM takes at most {baselines.MAX_POINTS:,} training points.")

    def run(self, split: Split) -> Outcome:
        data, model = split.data, split.model
        unit = BENCHMARKS[split.name].cost if self.are_relative else 1
        costs = [unit * cost for cost in self.costs]
        problems, seed = split.svm_problems(), data.seed if model.seed is None else model.seed
        if len(costs) > 1 and not self.in_hindsight:
            costs = [_validated_cost(problems, costs, seed)]
        by_class = []
        for problem in problems:
            by_class.append(scores_of([problem.fit(cost) for cost in costs], data.x_test))
            problem.release_matrix()
        by_cost = by_class[0].T if len(problems) == 1 else np.transpose(by_class)
        results = [measure(scores, data) for scores in by_cost]
        best = first_lowest(np.array([error for error, _, _ in results])) - 1
        return Outcome(*results[best], replace(split.model, select="slope"), cost=costs[best])


def _validated_cost(problems: list[Svm], costs: list[float], seed: int | None) -> float:
    """Find the C with the fewest held-out mistakes, over all the two-class problems."""
    held_out = np.zeros(len(costs))
    for done, problem in enumerate(problems):
        for index, cost in enumerate(costs):
            report("Cross-validating the SVM", (done + index / len(costs)) / len(problems))
            held_out[index] += problem.held_out_loss(cost, seed)
        if len(problems) > 1:
            problem.release_matrix()
    return costs[first_lowest(held_out) - 1]


# Those that suit any data.
METHODS: dict[str, Method] = {
    **{name: ByRule(name, rule.title) for name, rule in WAYS.items()},
    "svm": SupportVectors("svm", "SVM, cross-validated", tuple(Svm.costs.tolist())),
}

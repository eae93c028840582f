"""The Kernel Projection Machine, as in chapter 6 of Zwald's thesis.

Given n points X_i with labels Y_i = ±1, and a kernel k:

1. Basis. Kernel PCA gives the eigenfunctions Ψ_1, Ψ_2, ... of the kernel matrix, in order of
   falling eigenvalue. They depend on where the points are, and never on the labels.
2. Path. For each dimension D, a linear programme finds the function

       f_D = b + γ_1 Ψ_1 + ... + γ_D Ψ_D

   with the least hinge loss Σ max(0, 1 − Y_i f(X_i)). Nothing penalises its norm, so D is the
   only regulariser.
3. Choice. J(D) is the mean hinge loss of f_D, once its values are clipped to [−1, 1]. The machine
   takes the D that minimises J(D) + λD, and predicts the sign of f_D. The slope heuristic reads
   λ from the curve J itself, and other selectors choose D in other ways.

With more than two classes, each class is set against the rest on the same basis, and the highest
score wins. For regression Y_i is a number, and the squared loss takes the place of the hinge.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from kpm_engine.basis.eigenfunctions import Basis
from kpm_engine.basis.expansion import Expansion
from kpm_engine.data.dataset import Dataset
from kpm_engine.data.schemes import Scheme
from kpm_engine.data.task import Task
from kpm_engine.machine.calibration import Calibration, Interval
from kpm_engine.machine.diagnostics import check_memory, diagnose_projection
from kpm_engine.machine.left_out import left_out_scores
from kpm_engine.machine.model import Fit
from kpm_engine.machine.predictor import Predictor
from kpm_engine.machine.selection.problem import Problem
from kpm_engine.machine.selection.selector import Choice
from kpm_engine.machine.solvers.classifier import Classifier
from kpm_engine.machine.solvers.hinge_lp import Solution
from kpm_engine.machine.solvers.loss import Loss, Target
from kpm_engine.machine.spec import BASIS_SIZES, Spec
from kpm_engine.runtime.arrays import Labels
from kpm_engine.runtime.cache import Memo
from kpm_engine.runtime.task import report

BATCH = BASIS_SIZES[0]


@dataclass(frozen=True)
class Projection:
    suits_threads: ClassVar[bool] = False

    def fit(self, sample: Dataset, spec: Spec, memo: Memo) -> "ProjectionFit":
        basis = build_basis(sample, spec, memo)
        problems = problems_of(sample, basis, spec.loss, memo)
        choices = spec.selector.select_all(problems, memo)
        dimensions = [choice.dimension for choice in choices]
        solutions = [one.path.solution_at(d) for one, d in zip(problems, dimensions, strict=True)]
        # The functions come in batches, so that what is known of them serves the next D too.
        functions = memo(Expansion.of, basis, BATCH * math.ceil(max(dimensions) / BATCH))
        result = ProjectionFit(
            sample=sample,
            spec=spec,
            predictor=memo(_predictor, functions, solutions, sample.task, sample.labels),
            values=basis.values,
            dimensions=dimensions,
            basis=basis,
            problems=problems,
            choices=choices,
        )
        return replace(result, diagnostics=diagnose_projection(result, problems, choices, memo))


def build_basis(sample: Dataset, spec: Spec, memo: Memo) -> Basis:
    """Step 1: compute the eigenfunctions, unless the fit would need more memory than is free."""
    memo(check_memory, sample, spec.basis, spec.basis_size, spec.selector.bases_kept(len(sample.x)))
    report("Computing the spectrum", 0.0)
    return spec.basis.build(sample, spec.basis_size, memo)


def problems_of(sample: Dataset, basis: Basis, loss: Loss, memo: Memo) -> list[Problem]:
    """Step 2: set up each path over D. A path is solved only as far as a selector reads it."""
    targets = memo(loss.targets, sample.labels, len(sample.class_names))
    return [memo(_problem, basis, loss, target, sample.scheme) for target in targets]


def _problem(basis: Basis, loss: Loss, target: Target, scheme: Scheme) -> Problem:
    return Problem(loss.path(basis, target), scheme)


def _predictor(
    functions: Expansion, solutions: list[Solution], task: Task, labels: Labels
) -> Predictor:
    return Predictor.of(
        functions, [Classifier(one.coefficients) for one in solutions], task, labels
    )


@dataclass(frozen=True, eq=False, kw_only=True)
class ProjectionFit(Fit):
    basis: Basis
    problems: list[Problem]  # one for two classes, else one for each class against the rest
    choices: list[Choice]  # likewise

    method = "projection"

    @property
    def title(self) -> str:
        low, high = min(self.dimensions), max(self.dimensions)
        return f"D = {low}" if low == high else f"D = {low} to {high}"

    @property
    def penalties(self) -> list[float | None]:
        return [choice.penalty for choice in self.choices]

    def describe(self) -> list[str]:
        if len(self.choices) == 1:
            return [self.choices[0].summary]
        pairs = zip(self.sample.class_names, self.choices, strict=True)
        return [f"{name} against the rest: {choice.summary}" for name, choice in pairs]

    def tau_bounds(self) -> list[float]:
        return [self.spec.basis.tau_bound(self.basis, one) for one in self.dimensions]

    def curve_lengths(self) -> list[int]:
        return [max(len(choice.risk), choice.dimension) for choice in self.choices]

    def on_basis(self, basis: Basis) -> Sequence[Classifier]:
        return self.predictor.classifiers

    def calibration(self) -> Calibration | Interval:
        sample, loss, link = self.sample, self.spec.loss, self.predictor.link
        by_class = np.column_stack([self.training_scores]).T
        found = [
            left_out_scores(sample, *one)
            for one in zip(self.problems, self.dimensions, by_class, strict=True)
        ]
        rows, scores = found[0][0], np.column_stack([own for _, own in found])
        if link is not None:
            return Interval.of(link(scores[:, 0]), sample.labels[rows])
        weights = loss.weights_of_rows(len(sample.x))[rows]
        class_weights = loss.weights_of_classes(sample.labels, len(sample.class_names))
        return Calibration.fitted(scores, sample.labels[rows], weights, class_weights)

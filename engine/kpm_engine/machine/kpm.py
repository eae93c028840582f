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

The estimator, the commands, the benchmarks and the window all call `fit`.
"""

from dataclasses import replace

from kpm_engine.basis.eigenfunctions import Basis
from kpm_engine.data.dataset import Dataset
from kpm_engine.machine.diagnostics import check_memory, diagnose
from kpm_engine.machine.model import Fit, Predictor
from kpm_engine.machine.selection.problem import Problem
from kpm_engine.machine.selection.selector import Choice, Selector
from kpm_engine.machine.solvers.classifier import Classifier
from kpm_engine.machine.solvers.loss import Loss, Target
from kpm_engine.machine.spec import Spec
from kpm_engine.runtime.arrays import Indices
from kpm_engine.runtime.cache import Cache, Memo
from kpm_engine.runtime.task import report


def fit(sample: Dataset, spec: Spec, memo: Memo | None = None) -> Fit:
    """Fit the machine to the sample's training rows.

    Each costly step goes through `memo`. The window passes its cache, so that a new D reuses the
    basis and the path. Without one, nothing is remembered beyond this call.
    """
    memo = memo or Cache()
    spec = tuned(sample, spec, memo)

    basis = build_basis(sample, spec, memo)
    problems = problems_of(sample, basis, spec.loss, memo)
    choices = choose_dimensions(problems, spec.selector, memo)

    classifiers = [_classifier(*pair, memo) for pair in zip(problems, choices, strict=True)]
    predictor = memo(Predictor.of, basis, classifiers, sample.labels)
    predicted = memo(predictor.training_predictions, basis)
    diagnostics = diagnose(sample, spec, problems, choices, predicted, memo)
    return Fit(sample, spec, basis, problems, choices, predictor, predicted, diagnostics)


def tuned(sample: Dataset, spec: Spec, memo: Memo) -> Spec:
    """Settle what the Spec leaves to the data, such as the kernel's width or the largest D."""
    while spec.tunings:
        spec = spec.tunings[0].tune(sample, replace(spec, tunings=spec.tunings[1:]), memo)
    return spec


def build_basis(sample: Dataset, spec: Spec, memo: Memo) -> Basis:
    """Step 1: compute the eigenfunctions, unless the fit would need more memory than is free."""
    memo(check_memory, sample, spec.basis, spec.basis_size, spec.selector.bases_kept(len(sample.x)))
    report("Computing the spectrum", 0.0)
    return spec.basis.build(sample, spec.basis_size, memo)


def problems_of(sample: Dataset, basis: Basis, loss: Loss, memo: Memo) -> list[Problem]:
    """Step 2: set up each path over D. A path is solved only as far as a selector reads it."""
    targets = memo(loss.targets, sample.labels, len(sample.class_names))
    return [memo(_problem, basis, loss, target, sample.copy_groups) for target in targets]


def choose_dimensions(problems: list[Problem], selector: Selector, memo: Memo) -> list[Choice]:
    """Step 3: choose a D on each path."""
    return selector.select_all(problems, memo)


def _problem(basis: Basis, loss: Loss, target: Target, copies: Indices | None) -> Problem:
    return Problem(loss.path(basis, target), copies)


def _classifier(problem: Problem, choice: Choice, memo: Memo) -> Classifier:
    """Take f_D from the path, unless the selector has averaged several, or brings its own."""
    if choice.classifier:
        return choice.classifier
    if choice.vote:
        return choice.vote.classifier
    return memo(problem.measure.function, problem.path.solution_at(choice.dimension).coefficients)

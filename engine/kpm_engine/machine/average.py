"""The average: the default method, which is not in the thesis and needs no choice of D.

It joins three of the thesis's own suggestions: the squared loss (section 5.2.1), a ridge beside the
projection (4.5) and several kernels (6.5.2). Let Y hold the classes as ±1, or the numbers.

1. Features. Each kernel gives features by kernel PCA, on all the points or on landmarks among them
   (Williams and Seeger, Using the Nyström method to speed up kernel machines, 2001). Unless a
   kernel or a σ is given, there are three: a smooth one, a rough one and a linear one.
2. Members. For each dimension D and ridge λ, least squares fits Y on the first D components. Each
   member's squared error S with every row or group left out in turn is known in closed form.
3. Within a kernel, the members are averaged with the weights exp(−S/T). The temperature T is half
   the standard deviation of the least S, so members that chance could reorder share the weight.
4. Across the kernels, weights of at least 0 are fitted to those left-out scores (Breiman, Stacked
   regressions, 1996): by least squares for numbers, and by the log loss for classes. So a class's
   score is half its log odds.

The effective dimension is the trace of the hat matrix, which counts a component that is fitted
freely as 1, and one that is shrunk as less.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import ClassVar

import numpy as np

from kpm_engine.basis.expansion import QUICK_POINTS, Expansion, landmark_features
from kpm_engine.basis.kernels import Linear
from kpm_engine.data.dataset import Dataset
from kpm_engine.machine.calibration import (
    Calibration,
    Interval,
    fit_softmax,
    of_each_class,
)
from kpm_engine.machine.diagnostics import check_memory_of_average, diagnose
from kpm_engine.machine.model import Fit
from kpm_engine.machine.predictor import Link, Predictor
from kpm_engine.machine.solvers.classifier import Classifier
from kpm_engine.machine.solvers.loss import Loss
from kpm_engine.machine.solvers.ridge import MAX_JUDGED_ROWS, Judge, fit_ridges
from kpm_engine.machine.spec import MAX_LANDMARKS, BasisSpec, Spec
from kpm_engine.machine.tuning.rough_kernel import learn_rough_kernel
from kpm_engine.machine.variants.extra_kernels import JoinedKernels, kernel_label
from kpm_engine.runtime.arrays import Array, Indices, deviations
from kpm_engine.runtime.cache import Memo
from kpm_engine.runtime.messages import Diagnostic, Remedy
from kpm_engine.runtime.parallel.threads import on_threads
from kpm_engine.runtime.task import announce_slow_work

DIMENSIONS = (1, 2, 3, 5, 8, 12, 20, 32, 50, 80, 128, 200, 320, 500, 800)
TEMPERATURE = 0.5
NEGLIGIBLE = 0.005  # a kernel with a smaller share is dropped, which makes predicting quicker
EVEN_PULL = 10  # draws the kernels' weights for numbers towards equal ones, as that many rows would
MAX_EXCESS = 10  # by way of the logarithm, no prediction exceeds this times the largest target
STILL_IMPROVING = 0.9  # of the weight, at the largest D that the user allows


@dataclass(frozen=True)
class Average:
    adds_kernels: bool = False  # the rough and the linear one, beside the Spec's own
    chooses_kernel: bool = False  # the best one takes all the weight
    max_dim: int | None = None

    suits_threads: ClassVar[bool] = True
    title: ClassVar = "Automatic (average)"
    description: ClassVar = "Averages many ridge fits, each by how well it predicts unseen points."

    def fit(self, sample: Dataset, spec: Spec, memo: Memo) -> "AverageFit":
        memo(check_memory_of_average, sample)
        weights = spec.loss.weights_of_rows(len(sample.x))
        names, features = self._features(sample, spec.basis, memo)
        works = [partial(memo, blend, one, sample, weights, self.max_dim) for one in features]
        blends = on_threads("Averaging", works)
        if self.chooses_kernel:
            assert isinstance(spec.basis, JoinedKernels)
            best = int(np.argmin([by_scale[0].loss for by_scale in blends]))
            spec = replace(spec, basis=spec.basis.parts[best])
            names, blends = (names[best],), [blends[best]]
        stack = memo(stacked, blends, sample, spec.loss)
        result = AverageFit(
            sample=sample,
            spec=spec,
            predictor=stack.predictor,
            values=memo(stack.predictor.functions, sample.x),
            dimensions=[stack.dimension] * len(stack.predictor.classifiers),
            stack=stack,
            kernel_names=names,
        )
        doubts = diagnose(result, memo, checks_width=not self.adds_kernels)
        return replace(result, diagnostics=doubts + self._diagnose_limit(blends[0][0]))

    def _features(
        self, sample: Dataset, basis: BasisSpec, memo: Memo
    ) -> tuple[tuple[str, ...], list[Expansion]]:
        """Step 1: give the kernels' names, and their features."""
        own = basis.features(sample, memo)
        if not self.adds_kernels:
            return tuple(kernel_label(one, basis.kernels) for one in basis.kernels), own
        kernel = memo(learn_rough_kernel, sample.x, sample.labels, sample.task, sample.scheme)
        rough = memo(landmark_features, kernel, sample.x, MAX_LANDMARKS)
        return ("smooth", "rough", "linear"), [own[0], rough, memo(_linear, sample.x)]

    def _diagnose_limit(self, first: "Blend") -> tuple[Diagnostic, ...]:
        if self.max_dim is None or first.share_at_limit < STILL_IMPROVING:
            return ()
        message = f"The average is still improving at the largest D, {self.max_dim}."
        more = Remedy(f"Go up to D = {2 * self.max_dim}", "max_dim", 2 * self.max_dim)
        return (Diagnostic("at-largest-dim", message, (more,)),)


def _linear(x: Array) -> Expansion:
    """Give the standardised features, or with very many their products with some rows."""
    spreads = deviations(x[:: len(x) // MAX_JUDGED_ROWS + 1])
    scales = np.divide(1, spreads, out=np.zeros(len(spreads)), where=spreads > 0)
    rows = x[np.random.default_rng(0).permutation(len(x))[:MAX_LANDMARKS]]
    found = landmark_features(Linear(), (rows - rows.mean(axis=0)) * scales, MAX_LANDMARKS)
    return Expansion(Linear(), found.anchors * scales, found.coefficients)


@dataclass(frozen=True, eq=False)
class Blend:
    """One kernel's members, averaged."""

    functions: Expansion  # one for each score
    intercepts: Array
    dimension: float  # the effective one
    rows: Indices  # that were judged
    left_out: Array  # their scores, with shape (rows, scores)
    loss: float  # the summed squared error of those
    share_at_limit: float  # of the weight, at a largest D that the features would let it pass


def blend(features: Expansion, sample: Dataset, weights: Array, max_dim: int | None) -> list[Blend]:
    """Steps 2 and 3, for each scale on which the task's targets can be fitted."""
    if len(sample.x) > QUICK_POINTS:
        announce_slow_work()
    scales = sample.task.scaled_targets(sample.labels)
    whole, judges = fit_ridges(
        lambda rows: features(sample.x[rows]), np.hstack(scales), weights, sample
    )
    rank, rows = len(whole.spreads), np.concatenate([judge.rows for judge in judges])
    largest = min(max_dim or rank, rank)
    dimensions = [*(one for one in DIMENSIONS if 1.2 * one < largest), largest]
    losses = np.array(
        [np.concatenate([_losses(one, d, len(scales)) for one in judges]) for d in dimensions]
    )
    blends = []
    for scale, columns in enumerate(np.split(np.arange(len(whole.target_means)), len(scales))):
        shares = dict(zip(dimensions, member_weights(losses[..., scale]), strict=True))
        gains = whole.blended_gains(shares)
        slopes = whole.turns @ (gains * whole.products[:, columns])
        scores = [one.scores(one.ridge.blended_gains(shares))[:, 0, columns] for one in judges]
        left_out = np.concatenate(scores)
        blends.append(
            Blend(
                functions=features.combined(slopes),
                intercepts=whole.target_means[columns] - whole.means @ slopes,
                dimension=float(whole.spreads @ gains[:, 0]),
                rows=rows,
                left_out=left_out,
                loss=float(weights[rows] @ ((left_out - scales[scale][rows]) ** 2).sum(axis=1)),
                share_at_limit=shares[largest].sum() if largest < rank else 0.0,
            )
        )
    return blends


def _losses(judge: Judge, dimension: int, scales: int) -> Array:
    """Give the left-out squared errors at that D, with shape (rows, λ, scales)."""
    squares = (judge.scores(judge.ridge.gains(dimension)) - judge.targets[:, None]) ** 2
    by_scale = squares.reshape(*squares.shape[:2], scales, -1).sum(axis=3)
    return judge.weights[:, None, None] * by_scale


def member_weights(losses: Array) -> Array:
    """Weigh each member by exp(−S/T), given its losses with shape (D, rows, λ)."""
    totals = losses.sum(axis=1)
    dimension, ridge = np.unravel_index(totals.argmin(), totals.shape)
    deviation = math.sqrt(losses.shape[1]) * losses[dimension, :, ridge].std()
    temperature = TEMPERATURE * deviation + 1e-14 * totals.max()  # or rounding would decide
    weights = np.exp((totals.min() - totals) / (temperature or 1))
    return weights / weights.sum()


@dataclass(frozen=True, eq=False)
class Stack:
    """The kernels' blends, weighed and added up."""

    predictor: Predictor
    calibration: Calibration | Interval
    shares: Array  # of each kernel
    dimension: int  # the effective one

    @classmethod
    def of(
        cls,
        blends: Sequence[Blend],
        weights: Array,
        offsets: Array,
        sample: Dataset,
        calibration: Calibration | Interval,
    ) -> "Stack":
        """Make the scores Σ_k weights[k]·f_k + offsets, where f_k are those of `blends[k]`."""
        shares, outputs = weights / (weights.sum() or 1), np.eye(len(offsets))
        pairs = zip(blends, weights, strict=True)
        parts = [one.functions.combined(weight * outputs) for one, weight in pairs if weight]
        zero = Expansion(Linear(), np.zeros((len(offsets), sample.x.shape[1])), outputs)
        functions = Expansion.side_by_side(parts) if parts else zero
        intercepts = offsets + weights @ [one.intercepts for one in blends]
        classifiers = [Classifier(column) for column in np.vstack([intercepts, outputs]).T]
        predictor = Predictor.of(functions, classifiers, sample.task, sample.labels)
        dimension = round(float(shares @ [one.dimension for one in blends]))
        return cls(predictor, calibration, shares, max(dimension, 1))


def stacked(blends: list[list[Blend]], sample: Dataset, loss: Loss) -> Stack:
    """Step 4, given each kernel's blend on each scale of the targets."""
    by_scale, weights = list(zip(*blends, strict=True)), loss.weights_of_rows(len(sample.x))
    if sample.class_names:
        class_weights = loss.weights_of_classes(sample.labels, len(sample.class_names))
        return _for_classes(by_scale[0], sample, weights, class_weights)
    stacks = [_for_amounts(one, sample, weights, bool(k)) for k, one in enumerate(by_scale)]
    return min(stacks, key=lambda pair: pair[0])[1]


def _for_classes(
    blends: Sequence[Blend], sample: Dataset, row_weights: Array, class_weights: Array | None
) -> Stack:
    rows, scores = blends[0].rows, np.array([of_each_class(one.left_out) for one in blends])
    weights, offsets = fit_softmax(scores, sample.labels[rows], row_weights[rows])
    if class_weights is not None:  # this moves the threshold, and the calibration moves it back
        offsets += np.log(class_weights)
    offsets -= offsets.mean()
    offsets = offsets[1:] if len(offsets) == 2 else offsets  # two classes share one score
    calibration = Calibration.of(1.0, len(rows), class_weights)
    return Stack.of(blends, _pruned(weights), offsets, sample, calibration)


def _for_amounts(
    blends: Sequence[Blend], sample: Dataset, row_weights: Array, is_logarithm: bool
) -> tuple[float, Stack]:
    """Stack on one scale, and also return the left-out squared error in the user's own unit."""
    labels, row_weights = sample.labels[blends[0].rows], row_weights[blends[0].rows]
    targets, roots = np.log(labels) if is_logarithm else labels, np.sqrt(row_weights)
    mean = np.average(targets, weights=row_weights)
    scores = np.column_stack([one.left_out for one in blends]) - mean
    weights = _pruned(_least_squares(roots[:, None] * scores, roots * (targets - mean)))
    left_out, link, lift = mean + scores @ weights, Link.of(sample.labels), 0.0
    if is_logarithm:  # the exponential of a mean logarithm is too low, by a factor that is measured
        link = Link(0.0, math.log(MAX_EXCESS * sample.labels.max()))
        lift = math.log(row_weights @ labels / (row_weights @ link(left_out)))
    predicted, offset = link(left_out + lift), mean * (1 - weights.sum()) + lift
    stack = Stack.of(blends, weights, np.array([offset]), sample, Interval.of(predicted, labels))
    error = float(row_weights @ (predicted - labels) ** 2)
    return error, replace(stack, predictor=replace(stack.predictor, link=link))


def _least_squares(scores: Array, targets: Array) -> Array:
    """Weigh the columns of scores by at least 0, drawing the weights towards equal ones."""
    from scipy.optimize import nnls

    (rows, count), unit = scores.shape, np.abs(targets).max() or 1.0
    scores, targets = scores / unit, targets / unit
    pulls = math.sqrt(EVEN_PULL / rows) * nnls(scores, targets)[1] * np.eye(count)
    return nnls(np.vstack([scores, pulls]), np.append(targets, pulls.mean(axis=0)))[0]


def _pruned(weights: Array) -> Array:
    return np.where(weights < NEGLIGIBLE * weights.sum(), 0, weights)


@dataclass(frozen=True, eq=False, kw_only=True)
class AverageFit(Fit):
    stack: Stack
    kernel_names: tuple[str, ...]

    method = title = "average"

    @property
    def kernel_shares(self) -> dict[str, float]:
        shares = dict(zip(self.kernel_names, self.stack.shares.tolist(), strict=True))
        return shares if len(shares) > 1 else {}

    def describe(self) -> list[str]:
        shares = ", ".join(f"{name} {share:.0%}" for name, share in self.kernel_shares.items())
        subject = f"{len(self.kernel_names)} kernels ({shares})" if shares else "many ridge fits"
        link = self.predictor.link
        scale = ", on the logarithm of the target" if link and link.log_ceiling is not None else ""
        size = f"Its effective dimension is {self.stack.dimension}."
        return [f"The model is the average of {subject}{scale}. {size}"]

    def calibration(self) -> Calibration | Interval:
        return self.stack.calibration

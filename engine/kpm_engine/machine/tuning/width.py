"""Choose the kernel's width from the training data."""

import math
from dataclasses import dataclass

import numpy as np

from kpm_engine.basis.expansion import landmark_features
from kpm_engine.basis.kernels import Kernel
from kpm_engine.data.dataset import Dataset
from kpm_engine.machine.average import blend
from kpm_engine.machine.calibration import of_each_class
from kpm_engine.machine.spec import Spec
from kpm_engine.runtime.arrays import Array, Indices, Mask
from kpm_engine.runtime.cache import Memo
from kpm_engine.runtime.task import announce_slow_work, checkpoint, part_of

OCTAVES = (2, 1, 0, -1, -2, -3, -4)  # from the data's own scale, widest first
USUAL_OCTAVE = 1
PRICE_OF_AN_OCTAVE = 0.3  # in standard deviations of the count of mistakes
PAST_THE_BEST = 3.0  # likewise
MAX_POINTS = 1_500
MAX_FUNCTIONS = 300
SPARE_MISTAKES = 10  # keeps their deviation from vanishing on clean data


@dataclass(frozen=True)
class WidthSearch:
    """Searches around the Spec's σ, and gives the result to every kernel that has that σ."""

    def tune(self, sample: Dataset, spec: Spec, memo: Memo) -> Spec:
        first, scale = spec.basis.kernels[0], spec.sigma
        if first.width is None:
            return spec
        # Every variant gets the width of the plain machine.
        weights = spec.loss.weights_of_rows(len(sample.x))
        by_class = spec.loss.weights_of_classes(sample.labels, len(sample.class_names))
        weights = weights if by_class is None else weights * by_class[sample.labels]
        return spec.with_sigma(memo(search_width, first, scale, sample, weights))


def search_width(kernel: Kernel, scale: float, sample: Dataset, weights: Array) -> float:
    """Find the width under which the average has the least error on points left out."""
    announce_slow_work()
    rows, totals = _subsample(sample.strata), list[float]()
    small, weights = sample.of_rows(rows), weights[rows] / weights[rows].mean()

    def deviation() -> float:
        """Estimate the standard deviation of the least count of mistakes, or sum of squares."""
        if sample.class_names:
            return math.sqrt(min(totals) + SPARE_MISTAKES)
        return min(totals) * math.sqrt(2 / len(small.x))

    for done, octave in enumerate(OCTAVES):
        with part_of("Trying widths", done, len(OCTAVES)):
            candidate = kernel.with_width(scale * 2.0**octave)
            features = landmark_features(candidate, small.x, MAX_POINTS // 2)
            found = blend(features, small, weights, MAX_FUNCTIONS)[0]
        scores = found.left_out
        predicted = of_each_class(scores).argmax(axis=1) if sample.class_names else scores[:, 0]
        totals.append(weights[found.rows] @ sample.task.losses(small.labels[found.rows], predicted))
        if octave < 0 and totals[-1] > min(totals) + PAST_THE_BEST * deviation():
            break
    octaves = np.array(OCTAVES[: len(totals)])
    prices = PRICE_OF_AN_OCTAVE * deviation() * np.abs(octaves - USUAL_OCTAVE)
    return float(scale * 2.0 ** octaves[np.argmin(totals + prices)])


def _subsample(labels: Indices) -> Mask:
    """Pick the same share of each class at random, and at least one row of each."""
    kept = np.zeros(len(labels), dtype=bool)
    for code in np.unique(labels):
        checkpoint()
        rows = np.flatnonzero(labels == code)
        count = int(np.ceil(len(rows) * min(MAX_POINTS / len(labels), 1)))
        kept[np.random.default_rng(0).choice(rows, count, replace=False)] = True
    return kept

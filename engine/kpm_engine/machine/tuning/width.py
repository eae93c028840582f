"""Choose the kernel's width from the training data."""

import math
from dataclasses import dataclass

import numpy as np

from kpm_engine.basis.eigenfunctions import MAX_EXACT_IN_FIT, NystromBasis, compute_basis
from kpm_engine.basis.kernels import Kernel
from kpm_engine.data.dataset import Dataset
from kpm_engine.machine.selection.averaging import Averaging, grid_end, temperature
from kpm_engine.machine.selection.problem import Problem
from kpm_engine.machine.solvers.loss import Loss
from kpm_engine.machine.spec import Spec
from kpm_engine.runtime.arrays import Indices, Mask
from kpm_engine.runtime.cache import Cache, Memo
from kpm_engine.runtime.task import announce_slow_work, checkpoint, part_of

OCTAVES = (2, 1, 0, -1, -2, -3, -4)  # from the data's own scale, widest first
USUAL_OCTAVE = 1
PRICE_OF_AN_OCTAVE = 0.3  # in standard deviations of the count of mistakes
PAST_THE_BEST = 3.0  # likewise
MAX_POINTS = 1_500


@dataclass(frozen=True)
class WidthSearch:
    """Searches around the Spec's σ, and gives the result to every kernel that has that σ."""

    def tune(self, sample: Dataset, spec: Spec, memo: Memo) -> Spec:
        first, scale = spec.basis.kernels[0], spec.sigma
        if first.width is None:
            return spec
        # Every variant gets the width of the plain machine.
        loss = spec.loss.unconstrained()
        return spec.with_sigma(memo(search_width, first, scale, sample, loss))


def search_width(kernel: Kernel, scale: float, sample: Dataset, loss: Loss) -> float:
    """Find the width under which the automatic rule makes the fewest leave-one-out mistakes."""
    announce_slow_work()
    rows, classes = _subsample(sample.strata), len(sample.class_names)
    targets = [(y[rows], weights[rows]) for y, weights in loss.targets(sample.labels, classes)]
    x, copies = sample.x[rows], None if sample.copy_groups is None else sample.copy_groups[rows]
    # A width is judged on the kind of basis that the fit will have.
    make_basis = NystromBasis.of if len(sample.x) > MAX_EXACT_IN_FIT else compute_basis
    mistakes: list[float] = []

    def deviation() -> float:
        """Estimate the standard deviation of the least count of mistakes, or sum of squares."""
        least = min(mistakes)
        return least * math.sqrt(2 / len(x)) if sample.is_regression else temperature(least)

    for done, octave in enumerate(OCTAVES):
        with part_of("Trying widths", done, len(OCTAVES)):
            candidate = kernel.with_width(scale * 2.0**octave)
            basis = make_basis(candidate, x, grid_end(len(x)))
            mistakes.append(_mistakes([Problem(loss.path(basis, one), copies) for one in targets]))
        if octave < 0 and mistakes[-1] > min(mistakes) + PAST_THE_BEST * deviation():
            break
    octaves = np.array(OCTAVES[: len(mistakes)])
    prices = PRICE_OF_AN_OCTAVE * deviation() * np.abs(octaves - USUAL_OCTAVE)
    return float(scale * 2.0 ** octaves[np.argmin(mistakes + prices)])


def _mistakes(problems: list[Problem]) -> float:
    vote = Averaging(problems[0].rank).select_all(problems, Cache())[0].vote
    assert vote is not None
    return problems[0].size * float(vote.weights @ vote.errors)


def _subsample(labels: Indices) -> Mask:
    """Pick the same share of each class at random, and at least one row of each."""
    kept = np.zeros(len(labels), dtype=bool)
    for code in np.unique(labels):
        checkpoint()
        rows = np.flatnonzero(labels == code)
        count = int(np.ceil(len(rows) * min(MAX_POINTS / len(labels), 1)))
        kept[np.random.default_rng(0).choice(rows, count, replace=False)] = True
    return kept

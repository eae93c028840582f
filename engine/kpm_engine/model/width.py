"""Choose the kernel's width from the training data."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from kpm_engine.basis.eigenfunctions import MAX_EXACT_POINTS, Basis, NystromBasis, compute_basis
from kpm_engine.basis.kernels import Kernel
from kpm_engine.runtime.arrays import Array, Mask
from kpm_engine.runtime.task import checkpoint, part_of
from kpm_engine.selection.averaging import Averaging, temperature
from kpm_engine.selection.problem import Problem
from kpm_engine.solvers.path import HingePath

OCTAVES = (2, 1, 0, -1, -2, -3, -4)  # from the data's own scale, widest first
USUAL_OCTAVE = 1
PRICE_OF_AN_OCTAVE = 0.3  # in standard deviations of the count of mistakes
PAST_THE_BEST = 3.0  # likewise
MAX_POINTS = 1_500

Labelling = tuple[Array, Array]  # the signs and weights of one two-class problem


def search_width(kernel: Kernel, scale: float, x: Array, labellings: list[Labelling]) -> float:
    """The width under which the automatic rule's voters make the fewest left-out mistakes."""
    rows = _subsample(labellings, len(x))
    labellings = [(signs[rows], weights[rows]) for signs, weights in labellings]
    sample = x[rows]
    # A width is judged on the kind of basis that the fit will have.
    make_basis = NystromBasis.of if len(x) > MAX_EXACT_POINTS else compute_basis
    with_width: Callable[..., Kernel] = replace
    mistakes: list[float] = []
    for done, octave in enumerate(OCTAVES):
        with part_of("Trying widths", done, len(OCTAVES)):
            candidate = with_width(kernel, sigma=scale * 2.0**octave)
            basis = make_basis(
                candidate, sample, min(Averaging().ceiling(len(sample)), len(sample))
            )
            mistakes.append(_mistakes(basis, labellings))
        if octave < 0 and mistakes[-1] > min(mistakes) + PAST_THE_BEST * temperature(min(mistakes)):
            break
    octaves = np.array(OCTAVES[: len(mistakes)])
    prices = PRICE_OF_AN_OCTAVE * temperature(min(mistakes)) * np.abs(octaves - USUAL_OCTAVE)
    return float(scale * 2.0 ** octaves[np.argmin(mistakes + prices)])


def _mistakes(basis: Basis, labellings: list[Labelling]) -> float:
    rule, total = Averaging(), 0.0
    for signs, weights in labellings:
        vote = rule.choose(Problem(HingePath(basis, signs, weights)), basis.size, seed=None).vote
        assert vote is not None
        total += len(signs) * float(vote.weights @ vote.errors)
    return total


def _subsample(labellings: list[Labelling], n: int) -> Mask:
    """A random share of each class, with at least one row of each."""
    # With two classes there is one labelling, and the other class is what it leaves.
    classes = [signs > 0 for signs, _ in labellings]
    if len(classes) == 1:
        classes.append(~classes[0])
    kept = np.zeros(n, dtype=bool)
    for rows in map(np.flatnonzero, classes):
        checkpoint()
        count = int(np.ceil(len(rows) * min(MAX_POINTS / n, 1)))
        kept[np.random.default_rng(0).choice(rows, count, replace=False)] = True
    return kept

"""Measure how much the model relies on each of the user's columns.

A column's values are swapped between rows, and its importance is the mean squared change in the
probabilities, or in the predicted number.
This is Sobol's total effect, so it counts a column's joint effects with others too.
"""

from collections.abc import Sequence
from itertools import accumulate, pairwise

import numpy as np

from kpm_engine.data.dataset import Dataset
from kpm_engine.machine.calibration import Calibration, Interval
from kpm_engine.machine.predictor import Predictor
from kpm_engine.runtime.arrays import Array, Indices
from kpm_engine.runtime.task import report

MIN_PROBES, MAX_PROBES = 20, 300
BUDGET = 1e9  # columns × probes × anchors × features
MAX_GROUPS = 250
NO_CHANGE = 1e-5  # in a probability


def probe_rows(x: Array, predictor: Predictor) -> Array:
    """Draw the rows whose values are swapped. With many features, fewer are affordable."""
    cost = min(x.shape[1], 2 * MAX_GROUPS) * predictor.functions.anchors.size
    count = int(np.clip(BUDGET / cost, MIN_PROBES, MAX_PROBES))
    return x[np.random.default_rng(0).permutation(len(x))[:count]]


def column_importances(
    sample: Dataset, predictor: Predictor, calibration: Calibration | Interval
) -> dict[str, float]:
    """Return the share of each of the sample's own columns, by its name."""
    widths = [len(feature.titles) for feature in sample.encoding.features]
    shares = importances(predictor, calibration, probe_rows(sample.x, predictor), widths)
    return dict(zip(sample.encoding.names, shares.tolist(), strict=True))


def importances(
    predictor: Predictor, calibration: Calibration | Interval, probes: Array, widths: Sequence[int]
) -> Array:
    """Return each column's share. `widths` counts its features, such as a text's indicators."""
    if isinstance(calibration, Calibration):
        calibration = calibration.as_weighed()  # as the model was asked to see the classes
    features = [np.arange(*ends) for ends in pairwise(accumulate(widths, initial=0))]
    usual, donors = calibration(predictor.scores(probes)), np.roll(probes, 1, axis=0)

    def effect(columns: Indices) -> float:
        report("Weighing the columns", columns[0] / len(widths))
        swapped, chosen = probes.copy(), np.concatenate([features[k] for k in columns])
        swapped[:, chosen] = donors[:, chosen]
        return float(((calibration(predictor.scores(swapped)) - usual) ** 2).sum())

    # Very many columns are swapped in groups, and only the groups that matter most are split.
    groups = np.array_split(np.arange(len(widths)), min(len(widths), MAX_GROUPS))
    totals = np.array([effect(group) for group in groups])
    split = np.argsort(-totals)[: max(MAX_GROUPS // len(groups[0]), 1)]
    effects = np.empty(len(widths))
    for index, group in enumerate(groups):
        is_split = len(group) > 1 and index in split
        effects[group] = (
            [effect(k) for k in group[:, None]] if is_split else totals[index] / len(group)
        )
    # A model that is constant but for rounding relies on no column.
    is_used = effects.sum() > len(probes) * NO_CHANGE**2
    return effects / effects.sum() if is_used else np.full(len(widths), 1 / len(widths))

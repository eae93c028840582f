"""How good some scores are on a split's test rows."""

import numpy as np

from kpm_engine.data.dataset import Dataset
from kpm_engine.machine.model import Confusion, classes_of
from kpm_engine.runtime.arrays import Array, Mask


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

"""How many of the folds a large table needs."""

import math

import numpy as np

from kpm_engine.data.schemes import FOLDS
from kpm_engine.data.task import Task
from kpm_engine.runtime.arrays import Labels

ENOUGH_ROWS = 1_500  # held out; an error is then known to within about a point
ENOUGH_RARE_ROWS = 100  # of the rarer of two classes
MOST_FITTED_ROWS = 25_000  # over all the folds that a rare class asks for


def folds_needed(labels: Labels, task: Task) -> int:
    n, share = len(labels), ENOUGH_ROWS / len(labels)
    if len(task.names) == 2:
        rarer = max(np.bincount(labels, minlength=2).min(), 1)
        share = max(share, min(ENOUGH_RARE_ROWS / rarer, MOST_FITTED_ROWS / FOLDS / n))
    return min(math.ceil(FOLDS * share), FOLDS)

"""Data that are too many to fit at once or to draw one by one."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from kpm_engine.data.dataset import Dataset
from kpm_engine.plotting.plane import Cloud
from kpm_engine.runtime.arrays import Bounds, Indices, row_blocks

MAX_SINGLE_POINTS = 3_000
PREVIEW_POINTS = 500
MIN_OF_A_CLASS = 5
DENSITY_ROWS = 170
Counts = NDArray[np.uint32]


def is_large(data: Dataset) -> bool:
    return len(data.x) > MAX_SINGLE_POINTS


def has_preview(size: int, is_table: bool) -> bool:
    """Say whether a subsample is fitted first. A table's metric makes it slow at fewer rows."""
    return size > (2 * PREVIEW_POINTS if is_table else MAX_SINGLE_POINTS)


def subsample(data: Dataset) -> Dataset:
    """Draw the rows of a preview. Each class keeps its share, and a rare one does not vanish."""
    draws = np.random.default_rng(0).random(len(data.x))
    picks = []
    for code in np.unique(data.strata):
        rows = np.flatnonzero(data.strata == code)
        count = max(round(PREVIEW_POINTS * len(rows) / len(draws)), MIN_OF_A_CLASS)
        picks.append(
            rows if count >= len(rows) else rows[np.argpartition(draws[rows], count)[:count]]
        )
    kept = np.sort(np.concatenate(picks))
    unlabelled = data.x_unlabelled[:: max(1, len(data.x_unlabelled) // PREVIEW_POINTS)]
    return replace(data.of_rows(kept), x_unlabelled=unlabelled)


def count_points(cloud: Cloud, classes: int, bounds: Bounds, aspect: float) -> Counts:
    """Count each class's points in square cells over the bounds, with shape (classes, v, u)."""
    low, high = np.reshape(bounds, (2, 2)).T
    shape = np.array([round(DENSITY_ROWS * aspect), DENSITY_ROWS])
    counts: Indices = np.zeros(classes * shape.prod(), dtype=np.intp)
    for rows in row_blocks(len(cloud.labels), 2):
        cells = np.floor((cloud.coordinates[rows] - low) / (high - low) * shape)
        inside = ((cells >= 0) & (cells < shape)).all(axis=1)
        u, v = cells[inside].astype(np.intp).T
        places = (cloud.labels[rows][inside] * shape[1] + v) * shape[0] + u
        counts += np.bincount(places, minlength=len(counts))
    return counts.reshape(classes, *shape[::-1]).astype(np.uint32)

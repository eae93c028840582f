"""Trace a fit over the plane: its boundary, or with many classes the region that each one wins."""

import math

import numpy as np

from kpm_engine.model import Fit, Predictor, break_ties
from kpm_engine.plotting.field import Boundary, Contours, Surface, resolution_for
from kpm_engine.runtime.task import checkpoint
from kpm_engine.spec import BASIS_SIZES
from kpm_engine.workspaces.explore.request import Request


def trace(request: Request, result: Fit) -> Boundary:
    cache, predictor = request.cache, result.predictor
    grid = cache(request.plane.grid, request.bounds, resolution_for(result.basis.kernel))
    # Tables of function values grow in large steps, so that one serves many dimensions.
    count = BASIS_SIZES[0] * math.ceil(predictor.expansion.shape[1] / BASIS_SIZES[0])
    # A vote is traced once, and a table of its hundreds of functions would take tens of megabytes.
    surface = cache(Surface, result.basis, 0 if result.choices[0].vote else count, grid)
    if len(predictor.classifiers) == 1:
        return cache(surface.boundary, predictor.classifiers[0])
    return cache(_regions, surface, predictor)


def _regions(surface: Surface, predictor: Predictor) -> Boundary:
    """Give each point of the grid its class as its shade, and outline each class's region."""
    fields = np.moveaxis(surface.fields(predictor.classifiers), 0, -1)
    fields = break_ties(fields, predictor.class_sizes)
    second, first = np.moveaxis(np.sort(fields, axis=-1)[..., -2:], -1, 0)
    winners, lines = fields.argmax(axis=-1), []
    for code in np.unique(winners):
        checkpoint()
        lead = fields[..., code] - np.where(winners == code, second, first)
        lines.append(Contours(surface.grid, lead).at(0.0))
    no_margins = np.empty((0, 2))
    return Boundary(surface.bounds, winners.astype(np.uint8), np.concatenate(lines), no_margins)

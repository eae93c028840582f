"""The true eigenfunctions, each with the estimate that is turned to match it."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from kpm_engine.basis.eigenfunctions import Basis
from kpm_engine.data.dataset import Dataset
from kpm_engine.data.sources.law import Law
from kpm_engine.data.task import Classes
from kpm_engine.machine.spec import BASIS_SIZES
from kpm_engine.plotting.plane import feature_slice
from kpm_engine.plotting.thumbnails import RESOLUTION, Canvas, Picture, canvas_of
from kpm_engine.theory.comparison import Comparison
from kpm_engine.theory.truth import MAX_FUNCTIONS, Truth, by_quadrature, compute_truth
from kpm_engine.workspaces.explore.request import Request
from kpm_engine.workspaces.explore.snapshot import Part, Snapshot

SURVEY_SIZE = 3_000


@dataclass(frozen=True, eq=False)
class Pair:
    estimate: Picture
    truth: Picture


@dataclass(frozen=True, eq=False)
class TrueFunctions:
    truth: Truth
    comparison: Comparison
    pairs: dict[int, Pair]  # of the functions in the strip, by their number


def function_canvas(request: Request, resolution: int = RESOLUTION) -> Canvas:
    """Frame the law, if there is one, so that a new sample moves nothing that is called true."""
    data, cache = request.all_points, request.cache
    if data.law is not None and data.has_planar_law:
        data = cache(_survey, data.law, data.feature_names)
    return cache(canvas_of, cache(feature_slice, data, (0, 1)), resolution)


def _survey(law: Law, names: tuple[str, ...]) -> Dataset:
    return Dataset.of(*law.sample(SURVEY_SIZE, 0), Classes(("-1", "+1")), names)


def compare_with_truth(request: Request, snapshot: Snapshot) -> tuple[Truth, Comparison] | None:
    machine, law = snapshot.machine, snapshot.sample.law
    if len(machine.spec.basis.kernels) > 1:
        return None
    count = BASIS_SIZES[0] if snapshot.last_dimension <= BASIS_SIZES[0] else MAX_FUNCTIONS
    truth: Truth | None
    if law is not None and snapshot.sample.has_planar_law:  # it serves every sample of the law
        truth = request.slowly(by_quadrature, machine.kernel, law, count)
    else:
        truth = request.slowly(compute_truth, machine.kernel, snapshot.sample, count)
    return (truth, request.slowly(Comparison, machine.basis, truth.basis)) if truth else None


def pairs_of(
    request: Request, comparison: Comparison, canvas: Canvas, shown: range
) -> dict[int, Pair]:
    """Draw those functions, as far as they have partners, and number them from 1."""
    if not (shown := range(shown.start, min(shown.stop, comparison.size))):
        return {}
    estimates = request.cache(_estimates, comparison, canvas, shown)
    truths = request.cache(pictures_of, comparison.true, canvas, shown)
    return {j + 1: Pair(*pair) for j, *pair in zip(shown, estimates, truths, strict=True)}


def pictures_of(basis: Basis, canvas: Canvas, shown: range) -> list[Picture]:
    return canvas.pictures(basis, np.eye(shown.stop)[:, shown])


def _estimates(comparison: Comparison, canvas: Canvas, shown: range) -> list[Picture]:
    return canvas.pictures(comparison.empirical, comparison.mixture(in_rkhs=False)[:, shown])


def _true_functions(request: Request, snapshot: Snapshot) -> Iterator[TrueFunctions]:
    if (found := compare_with_truth(request, snapshot)) is not None:
        pairs, numbers = {}, snapshot.thumbnails
        if any(isinstance(one, Picture) for one in numbers.values()):
            shown = range(min(numbers) - 1, max(numbers))
            pairs = pairs_of(request, found[1], function_canvas(request), shown)
        yield TrueFunctions(*found, pairs)


TRUE_FUNCTIONS = Part(_true_functions)

"""The cached stages of one request: data → basis → path → decision → pictures.

A stage's key is its own settings plus its parent's key, so a new D or λ solves nothing.
"""

import math
from collections.abc import Callable, Hashable
from functools import partial

import numpy as np

from kpm_engine.core.arrays import Array
from kpm_engine.core.messages import Notice
from kpm_engine.data.dataset import Dataset
from kpm_engine.data.sources import Source
from kpm_engine.machine.classifier import Classifier, member_scores
from kpm_engine.machine.losses import predicted_signs
from kpm_engine.model.checks import width_notices
from kpm_engine.model.decision import Decision
from kpm_engine.model.fitting import BASIS_SIZES, basis_size, rank_notices, resolve, start_path
from kpm_engine.pipeline import svm
from kpm_engine.pipeline.cache import Cache
from kpm_engine.pipeline.field import Boundary, Surface, resolution_for
from kpm_engine.pipeline.plane import make_plane
from kpm_engine.pipeline.settings import Settings
from kpm_engine.pipeline.snapshot import Comparison, HeldOut, Rival
from kpm_engine.pipeline.thumbnails import (
    Outline,
    Thumbnail,
    batch_of,
    draw_outlines,
    draw_thumbnails,
    make_canvas,
    strip_range,
)
from kpm_engine.pipeline.truth import MOST_FUNCTIONS, compute_truth
from kpm_engine.spectrum.alignment import align
from kpm_engine.spectrum.basis import compute_basis

Pause = Callable[[], None]  # called before slow work begins


class Stages:
    """Construction runs the stages that every picture needs; the methods run the others."""

    def __init__(self, settings: Settings, cache: Cache) -> None:
        self._cache = cache
        self._view = view = settings.view
        self.data = data = cache.get(("data", settings.source), lambda: _load(settings.source))
        self.model = model = resolve(settings.model, data)
        self._kernel = kernel = model.make_kernel()

        size = basis_size(model, len(data.x))
        self._basis_key = ("basis", data.digest, kernel, size)
        self.basis = cache.get(self._basis_key, lambda: compute_basis(kernel, data.x, size))
        self._path_key = ("path", self._basis_key, model.balanced)
        self.path = cache.get(
            self._path_key, lambda: start_path(self.basis, data.labels, 1, model.balanced)
        )
        self._plane_key = ("plane", data.digest, view.components, view.axes)
        self.plane = cache.get(
            self._plane_key, lambda: make_plane(data, view.components, view.axes)
        )
        self._canvas = cache.get(("canvas", self._plane_key), lambda: make_canvas(self.plane))
        self._bounds = view.bounds or self.plane.bounds(view.aspect)

    def notices(self) -> tuple[Notice, ...]:
        notices = self.data.notices + self._cache.get(
            ("width", self._basis_key), lambda: width_notices(self._kernel, self.data.x)
        )
        notices += rank_notices(self.basis, self.model)
        if self._view.svm and len(self.data.x) > svm.MOST_POINTS:
            limit = f"The SVM is drawn for at most {svm.MOST_POINTS:,} training points."
            notices += (Notice("svm-limit", limit),)
        return notices

    def boundary(self, classifier: Classifier) -> Boundary:
        resolution = resolution_for(self._kernel)
        where = ("grid", self._plane_key, self._bounds, resolution)
        grid = self._cache.get(where, lambda: self.plane.grid(self._bounds, resolution))
        count = _rounded_up(classifier.dimension)
        surface = self._cache.get(
            ("surface", self._basis_key, count, where),
            lambda: Surface(self.basis, count, grid),
        )
        return self._cache.get(
            ("boundary", self._classifier_key(classifier), where),
            lambda: surface.boundary(classifier, self.path),
        )

    def thumbnails(self, dimension: int, last_dimension: int) -> list[Thumbnail]:
        total = min(last_dimension, self.basis.size)
        shown = strip_range(self._view.first_function, dimension, total)
        batches = dict.fromkeys(batch_of(column, self._kernel) for column in shown)
        pictures = [picture for batch in batches for picture in self._thumbnail_batch(batch)]
        return [picture for picture in pictures if picture.index - 1 in shown]

    def held_out(self, decision: Decision, pause: Pause) -> HeldOut | None:
        if not len(self.data.x_test):
            return None
        count, signs = len(decision.risk), self._test_signs()
        functions = self._cache.get(
            ("test functions", self._basis_key, _rounded_up(count)),
            lambda: self.basis.evaluate(self.data.x_test, _rounded_up(count)),
            pause,
        )

        def errors() -> Array:
            scores = member_scores(functions, self.path.coefficients(count))
            return (predicted_signs(scores) != signs[:, None]).mean(axis=0)

        def averaged_error() -> float:
            return float((predicted_signs(decision.classifier.scores(functions)) != signs).mean())

        curve = self._cache.get(("test errors", self._path_key, count), errors)
        if decision.classifier.weights is None:
            return HeldOut(curve, float(curve[decision.dimension - 1]))
        key = ("test error", self._classifier_key(decision.classifier))
        return HeldOut(curve, self._cache.get(key, averaged_error))

    def comparison(
        self, thumbnails: list[Thumbnail], last_dimension: int, pause: Pause
    ) -> Comparison | None:
        count = BASIS_SIZES[0] if last_dimension <= BASIS_SIZES[0] else MOST_FUNCTIONS
        law = self.data.law
        # A law's true spectrum serves every sample drawn from it.
        origin = law if law is not None and law.n_features == 2 else self.data.digest
        truth = self._cache.get(
            ("truth", origin, self._kernel, count),
            lambda: compute_truth(self._kernel, self.data, count),
            pause,
        )
        if truth is None:
            return None
        key = ("alignment", self._basis_key, origin, count)
        alignment = self._cache.get(key, lambda: align(self.basis, truth.basis, count), pause)
        outlines: dict[int, Outline] = {}
        for batch in {batch_of(thumbnail.index - 1, self._kernel) for thumbnail in thumbnails}:
            pictures = self._thumbnail_batch(batch)
            draw = partial(draw_outlines, truth.basis, alignment, self._canvas, pictures)
            outlines |= self._cache.get(("outlines", key, self._plane_key, batch), draw)
        return Comparison(truth, outlines)

    def rival(self, pause: Pause) -> Rival | None:
        if not self._view.svm or len(self.data.x) > svm.MOST_POINTS:
            return None
        key = ("svm", self.data.digest, self._kernel, self.model.balanced)
        machine = self._cache.get(key, lambda: svm.fit_svm(self.path), pause)

        def describe() -> Rival:
            x_test = self.data.x_test
            error = machine.error(x_test, self._test_signs()) if len(x_test) else None
            return Rival(machine.cost, machine.line(self.plane, self._bounds), error)

        return self._cache.get((key, self._plane_key, self._bounds), describe)

    def _thumbnail_batch(self, batch: range) -> list[Thumbnail]:
        return self._cache.get(
            ("thumbnails", self._basis_key, self._plane_key, batch),
            lambda: draw_thumbnails(self.basis, self._canvas, batch),
        )

    def _classifier_key(self, classifier: Classifier) -> Hashable:
        weights = None if classifier.weights is None else classifier.weights.tobytes()
        return self._path_key, classifier.dimension, weights

    def _test_signs(self) -> Array:
        return np.where(self.data.labels_test == 1, 1.0, -1.0)


def _rounded_up(count: int) -> int:
    """Tables of function values grow in large steps, so that one serves many dimensions."""
    return BASIS_SIZES[0] * math.ceil(count / BASIS_SIZES[0])


def _load(source: Source) -> Dataset:
    """The view shows one two-class problem: by default, the last class against the rest."""
    data = source.load()
    return data.with_classes(data.class_names[-1:]) if len(data.class_names) > 2 else data

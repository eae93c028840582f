"""The cached stages of one request: data → basis → path → decision → pictures.

A stage's key is its own settings plus its parent's key, so a new D or λ solves nothing.
"""

import math
from collections.abc import Hashable
from functools import cached_property, partial

import numpy as np
from msgspec.structs import replace

from kpm_engine.basis.alignment import align
from kpm_engine.basis.eigenfunctions import Basis
from kpm_engine.basis.grid import Grid
from kpm_engine.basis.kernels import Kernel
from kpm_engine.benchmark import svm_baseline as svm
from kpm_engine.datasets.dataset import Dataset
from kpm_engine.model.bases import (
    BASIS_SIZES,
    basis_recipe,
    basis_size,
    make_basis,
    rank_diagnostics,
)
from kpm_engine.model.decision import ask_rule, reach
from kpm_engine.model.fitting import (
    checked_sigma,
    resolve,
    sample_diagnostics,
    start_path,
    with_sigma,
)
from kpm_engine.model.footprint import check_memory
from kpm_engine.model.kernel_choice import winning_kernel
from kpm_engine.model.unlabelled import with_known_labels
from kpm_engine.plotting.field import (
    COARSE_RESOLUTION,
    Boundary,
    Surface,
    resolution_for,
    shades,
)
from kpm_engine.plotting.plane import make_plane
from kpm_engine.plotting.thumbnails import (
    Canvas,
    Outline,
    Thumbnail,
    batch_of,
    draw_outlines,
    draw_thumbnails,
    make_canvas,
    strip_range,
)
from kpm_engine.runtime.arrays import Array
from kpm_engine.runtime.cache import Cache
from kpm_engine.runtime.messages import Diagnostic
from kpm_engine.selection.contenders import Contenders
from kpm_engine.selection.problem import Problem
from kpm_engine.selection.rule import Choice
from kpm_engine.settings import ModelSettings
from kpm_engine.solvers.classifier import Classifier
from kpm_engine.solvers.path import HingePath
from kpm_engine.theory.truth import MAX_FUNCTIONS, compute_truth
from kpm_engine.workspaces.explore.large_data import Counts, count_points, is_large, subsample
from kpm_engine.workspaces.explore.settings import Settings
from kpm_engine.workspaces.explore.snapshot import Comparison, Enlarged


class Stages:
    """Construction readies the data and their plane; the methods run the other stages."""

    def __init__(self, settings: Settings, cache: Cache, is_preview: bool = False) -> None:
        """A preview of crowded data is fitted on a subsample."""
        self.cache = cache
        self._settings, self.asked = settings, settings.model
        self.view = view = settings.view
        settings.model.check()
        source, known = settings.source, settings.model.known_labels
        loaded = labelled = cache.get(("data", source), source.load)
        if known is not None:
            loaded = cache.get(("data", source, known), lambda: with_known_labels(labelled, known))
        self.loaded, self.whole, self.labels_available = loaded, loaded, len(labelled.x)
        self.default_sigma, self.model = self._resolve(settings.model)
        self.is_preview = (is_preview or view.preview) and is_large(loaded)
        if self.is_preview:
            key = ("subsample", loaded.digest, loaded.class_names, loaded.diagnostics)
            self.whole = cache.get(key, lambda: subsample(loaded))
        self.data = self._in_focus(view.focus)
        self.plane_key = ("plane", loaded.digest, view.components, view.axes)
        self.plane = cache.get(
            self.plane_key, lambda: make_plane(loaded, view.components, view.axes)
        )
        self.bounds = view.bounds or self.plane.bounds(view.aspect)
        resolution = min(map(resolution_for, self.model.make_kernels()))
        self._grid_key = ("grid", self.plane_key, self.bounds, resolution)

    @cached_property
    def kernel(self) -> Kernel:
        """The one chosen, or else the first."""
        return self.sole(self.model).make_kernel()

    @cached_property
    def basis_key(self) -> Hashable:
        return self._key_of_basis(self.sole(self.model))

    @cached_property
    def problem(self) -> Problem:
        return self.problem_for(self.model)[1]

    @property
    def path_key(self) -> Hashable:
        return self.key_of_path(self.sole(self.model))

    @property
    def path(self) -> HingePath:
        return self.problem.path

    @property
    def basis(self) -> Basis:
        return self.path.basis

    @property
    def is_begun(self) -> bool:
        model = self.model.for_each_kernel()[-1] if self.model.chooses_kernel else self.model
        return self.key_of_path(model) in self.cache and len(self.problem_for(model)[1].path) > 0

    @cached_property
    def _canvas(self) -> Canvas:
        return self.cache.get(("canvas", self.plane_key), lambda: make_canvas(self.plane))

    @property
    def has_many_classes(self) -> bool:
        return len(self.whole.class_names) > 2

    @property
    def grid(self) -> Grid:
        return self.cache.get(self._grid_key, lambda: self.plane.grid(*self._grid_key[2:]))

    def with_model(self, **fields: object) -> "Stages":
        settings = replace(self._settings, model=replace(self.asked, **fields))
        return Stages(settings, self.cache, self.is_preview)

    def sole(self, model: ModelSettings) -> ModelSettings:
        """With only the winner, if the settings choose among kernels."""
        return (
            model.for_each_kernel()[self._contenders(model).lead] if model.chooses_kernel else model
        )

    def for_class(self, name: str) -> "Stages":
        return Stages(
            replace(self._settings, view=replace(self.view, focus=name)),
            self.cache,
            self.is_preview,
        )

    @property
    def test_signs(self) -> Array:
        return np.where(self.data.labels_test == 1, 1.0, -1.0)

    @property
    def has_rival(self) -> bool:
        return self.view.svm and len(self.loaded.x) <= svm.MAX_POINTS

    def problem_for(self, model: ModelSettings) -> tuple[Hashable, Problem]:
        """With its key. The settings are resolved."""
        if model.chooses_kernel:
            return self.key_of_path(model), self._contenders(model)
        data, basis_key = self.data, self._key_of_basis(model)
        if basis_key not in self.cache:
            check_memory(model, self.whole, basis_key[3])
        basis = self.cache.get(basis_key, lambda: make_basis(model, data, basis_key[3]))
        key = self.key_of_path(model)
        return key, self.cache.get(key, lambda: Problem(start_path(basis, data.labels, 1, model)))

    def choice_for(self, model: ModelSettings) -> Choice:
        """The rule's own."""
        key, problem = self.problem_for(model)
        if model.rule.votes:  # on one kernel's functions
            key = self.key_of_path(self.sole(model))
        return self.cache.get(
            ("choice", key, model.select, reach(problem.longest_path, model), model.seed),
            lambda: ask_rule(problem, model),
            model.rule.is_slow,
        )

    def diagnostics(self) -> tuple[Diagnostic, ...]:
        diagnostics = self.loaded.diagnostics + self.cache.get(
            ("width", self._key_of_basis(self.model)),
            lambda: sample_diagnostics(self.data, self.model),
        )
        diagnostics += rank_diagnostics(self.problem.longest_path.basis, self.model)
        if self.view.svm and not self.has_rival:
            limit = f"The SVM is drawn for at most {svm.MAX_POINTS:,} training points."
            diagnostics += (Diagnostic("svm-limit", limit),)
        return diagnostics

    def surface(self, dimension: int) -> Surface:
        count, grid = _rounded_up(dimension), self.grid
        key = ("surface", self.basis_key, count, self._grid_key)
        return self.cache.get(key, lambda: Surface(self.basis, count, grid))

    def boundary(self, classifier: Classifier) -> Boundary:
        surface = self.surface(classifier.dimension)
        return self.cache.get(
            ("boundary", self.classifier_key(classifier), self._grid_key),
            lambda: surface.boundary(classifier, self.path),
        )

    def density(self) -> Counts | None:
        if not is_large(self.loaded):
            return None
        where = (len(self.loaded.class_names), self.bounds, self.view.aspect)
        return self.cache.get(
            ("density", self.plane_key, where), lambda: count_points(self.plane.training, *where)
        )

    def enlarged(self, classifier: Classifier) -> Enlarged | None:
        index = self.view.function
        if index is None or index > self.basis.size:
            return None
        grid, column = self.plane.grid(self.bounds, COARSE_RESOLUTION), slice(index - 1, index)
        peak = np.quantile(np.abs(self.basis.values[:, column]), 0.98) or 1.0
        picture = self.cache.get(
            ("enlarged", self.basis_key, self.plane_key, self.bounds, index),
            lambda: shades(0.6 * np.tanh(self.basis.evaluate_on_grid(grid, column)[0] / peak)),
        )
        gammas = classifier.mean_coefficients[1:].round(10)  # a solver's zero is not exact
        weight = float(gammas[index - 1]) if index <= len(gammas) else 0.0
        return Enlarged(index, picture, weight, weight**2 / (float(gammas @ gammas) or 1.0))

    def thumbnails(self, dimension: int, last_dimension: int) -> list[Thumbnail]:
        total = min(last_dimension, self.basis.size)
        shown = strip_range(self.view.first_function, dimension, total)
        batches = dict.fromkeys(batch_of(column, self.basis.kernel) for column in shown)
        pictures = [picture for batch in batches for picture in self._thumbnail_batch(batch)]
        return [picture for picture in pictures if picture.index - 1 in shown]

    def comparison(self, thumbnails: list[Thumbnail], last_dimension: int) -> Comparison | None:
        if self.model.joins_kernels:
            return None
        count = BASIS_SIZES[0] if last_dimension <= BASIS_SIZES[0] else MAX_FUNCTIONS
        # A law's true spectrum serves every sample drawn from it.
        origin = self.data.law if self.data.has_planar_law else self.whole.digest
        truth = self.cache.get(
            ("truth", origin, self.kernel, count),
            lambda: compute_truth(self.kernel, self.data, count),
            is_slow=True,
        )
        if truth is None:
            return None
        key = ("alignment", self.basis_key, origin, count)
        alignment = self.cache.get(key, lambda: align(self.basis, truth.basis, count), is_slow=True)
        outlines: dict[int, Outline] = {}
        for batch in {batch_of(thumbnail.index - 1, self.kernel) for thumbnail in thumbnails}:
            pictures = self._thumbnail_batch(batch)
            draw = partial(draw_outlines, truth.basis, alignment, self._canvas, pictures)
            outlines |= self.cache.get(("outlines", key, self.plane_key, batch), draw)
        return Comparison(truth, outlines)

    def _resolve(self, asked: ModelSettings) -> tuple[float, ModelSettings]:
        """With the default σ. The data are checked and measured once, not at each change."""
        data, cache = self.loaded, self.cache
        pools = asked.semi_supervised is not None
        sigma = cache.get(("default sigma", data.digest, pools), lambda: checked_sigma(data, pools))
        model = resolve(asked, data, sigma)
        if model.seeks_sigma:
            key = ("sigma", data.digest, model.kernel, model.degree, model.balanced)
            model = replace(model, sigma=cache.get(key, lambda: with_sigma(model, data).sigma))
        return sigma, model

    def _in_focus(self, name: str | None) -> Dataset:
        whole = self.whole
        if not self.has_many_classes:
            return whole
        name = name if name in whole.class_names else whole.class_names[-1]
        key = ("focus", whole.digest, whole.class_names, name)
        return self.cache.get(key, lambda: whole.with_classes(((str(name),),)))

    def key_of_path(self, model: ModelSettings) -> Hashable:
        loss = (self.data.digest, model.balanced, model.norm_bound)
        return "path", self._key_of_basis(model), model.chooses_kernel, loss

    def _contenders(self, model: ModelSettings) -> Contenders:
        each = [self.problem_for(one)[1] for one in model.for_each_kernel()]
        key = ("winner", self.data.digest, model)
        return Contenders(each, self.cache.get(key, lambda: winning_kernel(each, model)))

    def _key_of_basis(self, model: ModelSettings) -> tuple[str, Hashable, Hashable, int]:
        data, size = self.whole, basis_size(model, len(self.whole.x))
        points = data.digest if model.semi_supervised else data.points_digest
        return "basis", (points, data.law), basis_recipe(model), size

    def _thumbnail_batch(self, batch: range) -> list[Thumbnail]:
        return self.cache.get(
            ("thumbnails", self.basis_key, self.plane_key, batch),
            lambda: draw_thumbnails(self.basis, self._canvas, batch),
        )

    def classifier_key(self, classifier: Classifier) -> Hashable:
        weights = None if classifier.weights is None else classifier.weights.tobytes()
        return self.path_key, classifier.dimension, weights


def _rounded_up(count: int) -> int:
    """Tables of function values grow in large steps, so that one serves many dimensions."""
    return BASIS_SIZES[0] * math.ceil(count / BASIS_SIZES[0])

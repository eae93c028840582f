"""Turn the Spectrum view's settings into snapshots, computing only the page on show."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from functools import partial
from time import monotonic

import numpy as np
from msgspec import structs

from kpm_engine.basis.alignment import procrustes
from kpm_engine.basis.kernels import Kernel, natural_width
from kpm_engine.runtime.arrays import Array
from kpm_engine.runtime.cache import Cache
from kpm_engine.runtime.messages import Diagnostic, InputError
from kpm_engine.runtime.parallel.workers import using_workers
from kpm_engine.runtime.task import report
from kpm_engine.theory.bounds import Reading, read_bounds
from kpm_engine.theory.closed_forms import ClosedForm
from kpm_engine.theory.comparison import Comparison, tails
from kpm_engine.theory.convergence import Convergence, Course
from kpm_engine.theory.draws import describe, draw, truth_diagnostics
from kpm_engine.theory.populations import Population, make_population
from kpm_engine.theory.quantities import Constants
from kpm_engine.theory.settings import COMPUTED, SHOWN, SpectrumSettings
from kpm_engine.theory.truth import Truth, truth_of
from kpm_engine.workspaces.spectrum.pictures import (
    Pictures,
    Spread,
    draw_pictures,
    make_stage,
    one_draw,
    page_of,
)

DRAWS = 40
TIED = 1e-3  # eigenvalues this close leave their functions free to turn
SECONDS_BETWEEN_UPDATES = 0.15


@dataclass(frozen=True, eq=False)
class Figures:
    """Each array runs from j = 1, or d = 1."""

    empirical: Array
    true: Array
    empirical_tails: Array
    true_tails: Array
    reconstruction_errors: Array
    errors: Array
    cosines: Array
    points: Array  # the sample's first feature
    coordinates: Array  # on the first two empirical functions


@dataclass(frozen=True, eq=False)
class SpectrumSnapshot:
    settings: SpectrumSettings
    truth_name: str
    summary: str
    diagnostics: tuple[Diagnostic, ...]
    law_scale: float  # a width that suits the law
    figures: Figures
    pictures: Pictures
    spread: Spread | None = None
    readings: list[Reading] | None = None
    no_bounds: str = ""  # why there are no readings
    courses: list[Course] | None = None
    has_old_courses: bool = False  # of the last experiment, until this one has any
    is_finished: bool = False


Publish = Callable[[SpectrumSnapshot], None]


class SpectrumExplorer:
    """Remembers results between requests. Use it from one thread."""

    def __init__(self) -> None:
        self.cache = Cache()
        self._truth: tuple[tuple[Hashable, ...], Truth] | None = None
        self._courses: list[Course] | None = None
        self._turns = 0  # how often the truth has changed, and so may have been turned

    def compute(self, settings: SpectrumSettings) -> SpectrumSnapshot:
        snapshots: list[SpectrumSnapshot] = []
        self.run(settings, snapshots.append)
        return snapshots[-1]

    def run(self, settings: SpectrumSettings, publish: Publish) -> None:
        try:
            settings.check()
            report("Computing the spectrum", 0.0)
            self._run(settings, publish)
        finally:
            self.cache.trim()

    def _run(self, settings: SpectrumSettings, publish: Publish) -> None:
        cache, law = self.cache, ("law", settings.law, settings.scale)
        population = cache.get(law, lambda: make_population(settings.law, settings.scale))
        stage = cache.get(("stage", law), lambda: make_stage(population))
        scale = cache.get(("scale", law), lambda: _scale(population))
        kernel = structs.replace(settings, sigma=settings.sigma or scale).make_kernel()
        truth = self._steady_truth(law, settings.centred, kernel, population)
        sample = (self._turns, settings.n, settings.seed)
        comparison = cache.get(sample, lambda: draw(settings, population, truth.basis, 0))
        size = min(comparison.size, SHOWN)
        columns = page_of(settings.first, stage.page_length, size)
        snapshot = SpectrumSnapshot(
            settings,
            truth.name,
            describe(truth, comparison),
            truth_diagnostics(truth, population),
            scale,
            _figures(comparison, size, settings.in_rkhs),
            draw_pictures(stage, comparison, columns, settings.in_rkhs),
        )
        if settings.page == "bounds":
            snapshot = self._with_bounds(snapshot, law, population, comparison, publish)
        elif settings.resample:
            key, rows, next_update = (sample, columns, settings.in_rkhs), [], 0.0

            def redraw(round_: int) -> list[Array]:
                other = draw(settings, population, truth.basis, round_)
                return one_draw(snapshot.pictures, other, settings.in_rkhs, size)

            for done in range(DRAWS):
                if monotonic() >= next_update and (key, done) not in cache:
                    publish(snapshot)
                    next_update = monotonic() + SECONDS_BETWEEN_UPDATES
                report("Resampling", done / DRAWS)
                rows.append(cache.get((key, done), partial(redraw, done + 1)))
                snapshot = replace(snapshot, spread=Spread(*map(np.array, zip(*rows, strict=True))))
        publish(replace(snapshot, is_finished=True))

    def _steady_truth(
        self, law: Hashable, centred: bool, kernel: Kernel, population: Population
    ) -> Truth:
        """A computed spectrum has arbitrary signs, so it is turned to meet the last one shown."""
        key = (law, centred, kernel)
        if self._truth is not None and self._truth[0] == key:
            return self._truth[1]
        truth = self.cache.get(key, lambda: truth_of(kernel, population, COMPUTED, centred))
        basis = truth.basis
        if self._truth and self._truth[0][:2] == key[:2] and not isinstance(basis, ClosedForm):
            before = self._truth[1].basis
            shared = min(basis.size, before.size)
            products = np.eye(basis.size) * 1e-9  # a function with no forerunner stays as it is
            is_same_rule = np.array_equal(before.points, basis.points)
            values = before.values if is_same_rule else before.evaluate(basis.points, shared)
            products[:, :shared] += (basis.values.T * basis.weights) @ values[:, :shared]
            turn = procrustes(products, basis.eigenvalues, TIED)
            offsets = None if basis.offsets is None else basis.offsets @ turn
            truth = replace(
                truth, basis=replace(basis, values=basis.values @ turn, offsets=offsets)
            )
        self._truth, self._turns = (key, truth), self._turns + 1
        return truth

    def _with_bounds(
        self,
        snapshot: SpectrumSnapshot,
        law: Hashable,
        population: Population,
        comparison: Comparison,
        publish: Publish,
    ) -> SpectrumSnapshot:
        settings, cache, kernel = snapshot.settings, self.cache, comparison.true.kernel
        key, levels = (law, kernel, "d", settings.d), (settings.confidence, settings.k)
        try:
            constants = cache.get(key, lambda: Constants(kernel, population, settings.d))
            points = comparison.empirical.points
            sample = cache.get((key, settings.n, settings.seed), lambda: constants.measure(points))
        except InputError as error:
            return replace(snapshot, no_bounds=str(error))
        snapshot = replace(snapshot, readings=read_bounds(constants, sample, *levels))
        experiment = cache.get(
            (key, "experiment", levels, settings.seed),
            lambda: Convergence(population, constants, *levels, settings.seed),
        )

        def so_far() -> SpectrumSnapshot:
            if experiment.repeats:
                self._courses = experiment.courses()
            return replace(snapshot, courses=self._courses, has_old_courses=not experiment.repeats)

        next_update = 0.0

        def show_now_and_then() -> None:
            nonlocal next_update
            if experiment.repeats < settings.repeats and monotonic() >= next_update:
                publish(so_far())
                next_update = monotonic() + 3 * SECONDS_BETWEEN_UPDATES

        show_now_and_then()
        with using_workers():
            experiment.repeat_until(settings.repeats, show_now_and_then)
        return so_far() if experiment.repeats else snapshot


def _scale(population: Population) -> float:
    return float(f"{natural_width(population.sample(1_000, (0,))):.1g}") or 1.0


def _figures(comparison: Comparison, size: int, in_rkhs: bool) -> Figures:
    empirical, true = comparison.empirical, comparison.true
    coordinates = np.zeros((len(empirical.points), 2))
    coordinates[:, :size] = (
        empirical.values[:, : comparison.size] @ comparison.mixture(True)[:, : min(size, 2)]
    )
    return Figures(
        empirical.eigenvalues[:size],
        true.eigenvalues[:size],
        tails(empirical)[:size],
        tails(true)[:size],
        comparison.reconstruction_errors[:size],
        comparison.errors(in_rkhs)[:size],
        comparison.cosines[:size, :size],
        empirical.points[:, 0],
        coordinates,
    )

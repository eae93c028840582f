"""Turn the Spectrum workspace's settings into snapshots, computing only the page on show."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from kpm_engine.basis.alignment import procrustes
from kpm_engine.basis.eigenfunctions import Basis
from kpm_engine.basis.kernels import Kernel, natural_width
from kpm_engine.runtime.cache import Cache
from kpm_engine.runtime.task import report
from kpm_engine.theory.closed_forms import ClosedForm
from kpm_engine.theory.draws import describe, draw, truth_diagnostics
from kpm_engine.theory.populations import Population, make_population
from kpm_engine.theory.settings import COMPUTED, SHOWN, SpectrumSettings
from kpm_engine.theory.truth import Truth, truth_of
from kpm_engine.workspaces.spectrum import table
from kpm_engine.workspaces.spectrum.bounds import BoundsStudy
from kpm_engine.workspaces.spectrum.eigenfunctions import draw_pictures, make_domain, page_of
from kpm_engine.workspaces.spectrum.eigenvalues import compute_figures
from kpm_engine.workspaces.spectrum.resampling import with_spread
from kpm_engine.workspaces.spectrum.snapshot import (
    Publish,
    SpectrumSnapshot,
)

AnySnapshot = SpectrumSnapshot | table.TableSnapshot
TIED = 1e-3  # the functions of eigenvalues this close, relatively, may be rotated into each other


@dataclass(frozen=True, eq=False)
class _ShownTruth:
    population: Population
    centred: bool
    computed: Truth
    aligned: Truth


class SpectrumExplorer:
    """Computes snapshots, and reuses results between requests. Use it from one thread."""

    def __init__(self) -> None:
        self.cache = Cache()
        self._bounds = BoundsStudy(self.cache)
        self._shown: _ShownTruth | None = None

    def compute(self, settings: SpectrumSettings) -> AnySnapshot:
        snapshots: list[AnySnapshot] = []
        self.run(settings, snapshots.append)
        return snapshots[-1]

    def run(self, settings: SpectrumSettings, publish: Callable[[AnySnapshot], None]) -> None:
        try:
            settings.check()
            report("Computing the spectrum", 0.0)
            if settings.is_table:
                publish(table.compute(settings, self.cache))
            else:
                self._run(settings, publish)
        finally:
            self.cache.trim()

    def _run(self, settings: SpectrumSettings, publish: Publish) -> None:
        cache, centred = self.cache, settings.centred
        population = cache(make_population, settings.law, settings.scale)
        domain = cache(make_domain, population)
        width = cache(_suitable_width, population)
        kernel = settings.make_kernel(width)
        truth = self._aligned_truth(kernel, population, centred)
        comparison = cache(draw, population, truth.basis, settings.n, settings.seed, centred)
        size = min(comparison.size, SHOWN)
        columns = page_of(settings.first, domain.page_length, size)
        snapshot = SpectrumSnapshot(
            settings,
            truth.name,
            describe(truth, comparison),
            truth_diagnostics(truth, population),
            width,
            compute_figures(comparison, size, settings.in_rkhs),
            draw_pictures(domain, comparison, columns, settings.in_rkhs),
        )
        if settings.page == "bounds":
            snapshot = self._bounds.add_to(snapshot, population, comparison, publish)
        elif settings.resample:
            snapshot = with_spread(snapshot, population, truth.basis, cache, publish)
        publish(replace(snapshot, is_finished=True))

    def _aligned_truth(self, kernel: Kernel, population: Population, centred: bool) -> Truth:
        """Return the true spectrum, with its functions matched to those shown last.

        An eigensolver's signs are arbitrary, so the functions would otherwise flip as σ is dragged.
        """
        last = self._shown
        computed = aligned = self.cache(truth_of, kernel, population, COMPUTED, centred)
        if last is not None and last.computed is computed:
            return last.aligned
        if last is not None and (last.population, last.centred) == (population, centred):
            aligned = replace(computed, basis=_align(computed.basis, last.aligned.basis))
        self._shown = _ShownTruth(population, centred, computed, aligned)
        return aligned


def _align(basis: Basis, before: Basis) -> Basis:
    """Flip and rotate the functions of `basis` to lie closest to those of `before`."""
    if isinstance(basis, ClosedForm):  # a formula has fixed signs
        return basis
    shared = min(basis.size, before.size)
    products = np.eye(basis.size) * 1e-9  # so that a function that `before` lacks stays as it is
    has_same_nodes = np.array_equal(before.points, basis.points)
    values = before.values if has_same_nodes else before.evaluate(basis.points, shared)
    products[:, :shared] += (basis.values.T * basis.weights) @ values[:, :shared]
    rotation = procrustes(products, basis.eigenvalues, TIED)
    offsets = None if basis.offsets is None else basis.offsets @ rotation
    return replace(basis, values=basis.values @ rotation, offsets=offsets)


def _suitable_width(population: Population) -> float:
    return float(f"{natural_width(population.sample(1_000, (0,))):.1g}") or 1.0

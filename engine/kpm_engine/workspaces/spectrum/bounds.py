"""Check the bound on show on this sample, and run the experiment that checks all the bounds."""

import math
from dataclasses import replace
from time import monotonic

import numpy as np

from kpm_engine.runtime.cache import Cache
from kpm_engine.runtime.messages import InputError
from kpm_engine.runtime.parallel.workers import using_workers
from kpm_engine.theory.bounds import BoundCheck, check_bounds
from kpm_engine.theory.comparison import Comparison
from kpm_engine.theory.convergence import SIZES, Convergence, ConvergenceCurve, rate_of
from kpm_engine.theory.populations import Population
from kpm_engine.theory.quantities import LawQuantities
from kpm_engine.theory.questions import ROWS, question_of
from kpm_engine.theory.settings import SpectrumSettings
from kpm_engine.theory.vacuity import BoundBySize
from kpm_engine.workspaces.spectrum.bound_plot import LEAST_SIZE, USUAL_DECADES
from kpm_engine.workspaces.spectrum.snapshot import Publish, ShownBound, SpectrumSnapshot

SECONDS_BETWEEN_UPDATES = 0.45


class BoundsStudy:
    """Runs the convergence experiment, and keeps its last curves to show until new ones exist."""

    def __init__(self, cache: Cache) -> None:
        self._cache = cache
        self._curves: list[ConvergenceCurve] | None = None

    def add_to(
        self,
        snapshot: SpectrumSnapshot,
        population: Population,
        comparison: Comparison,
        publish: Publish,
    ) -> SpectrumSnapshot:
        """Return the snapshot with its bounds. Publish it now and then as the experiment runs."""
        settings, cache = snapshot.settings, self._cache
        levels = (settings.confidence, settings.k)
        try:
            law = cache(LawQuantities, comparison.true.kernel, population, settings.d)
            sample = cache(law.measure, comparison.empirical.points)
        except InputError as error:
            return replace(snapshot, no_bounds=str(error))
        checks = check_bounds(law, sample, *levels)
        snapshot = replace(snapshot, bound=_shown_bound(settings, law, checks))
        experiment = cache(Convergence, population, law, *levels, settings.seed)

        def so_far() -> SpectrumSnapshot:
            if experiment.repeats:
                self._curves = experiment.curves()
            return replace(snapshot, curves=self._curves, has_old_curves=not experiment.repeats)

        next_update = 0.0

        def show_now_and_then() -> None:
            nonlocal next_update
            if experiment.repeats < settings.repeats and monotonic() >= next_update:
                publish(so_far())
                next_update = monotonic() + SECONDS_BETWEEN_UPDATES

        show_now_and_then()
        with using_workers():
            experiment.repeat_until(settings.repeats, show_now_and_then)
        return so_far() if experiment.repeats else snapshot


def _shown_bound(
    settings: SpectrumSettings, law: LawQuantities, checks: list[BoundCheck]
) -> ShownBound:
    """Follow the chosen bound in n, until well after it stops being vacuous."""
    answer = question_of(settings.bound)[1]
    check, observed = checks[answer.row], checks[ROWS[answer.observed_as or answer.name]].observed
    if check.value is None:
        return ShownBound(observed, None, 0, check.remark, np.array([10.0**USUAL_DECADES]))
    # A relative bound moves S/K to its right side, to be drawn over the same quantity as the rest.
    slack = law.top / settings.k if answer.observed_as else 0.0
    formula = BoundBySize(answer.bound, law, settings.confidence, settings.k)
    first = formula.informative_from()
    decades = max(USUAL_DECADES, math.ceil(math.log10(first or 1) + 0.7))
    sizes = np.geomspace(LEAST_SIZE, 10.0**decades, 60).round()
    return ShownBound(
        observed,
        check.value + slack,
        check.trivial + slack,
        check.remark,
        sizes,
        np.array([formula.value(int(n)) for n in sizes]) + slack,
        rate_of(np.array([formula.value(n) for n in SIZES]) + slack),
        first,
        formula.conditions_from(),
    )

"""What cross-validation says about a table with no test rows: of the model, and of every D."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from msgspec import structs

from kpm_engine.machine.compilation import compile_settings
from kpm_engine.machine.model import Fit
from kpm_engine.machine.selection.by_hand import FixedDimension
from kpm_engine.machine.settings import ModelSettings
from kpm_engine.results.validation import (
    Validation,
    folds_of,
    for_folds,
    load_fold,
    needs_validation,
    validate,
    validation_from,
)
from kpm_engine.runtime.arrays import Numbers
from kpm_engine.runtime.task import part_of
from kpm_engine.workspaces.explore.measures.held_out import ErrorCurves, error_curves
from kpm_engine.workspaces.explore.request import Request
from kpm_engine.workspaces.explore.snapshot import Part, Snapshot


def lacks_test_rows(snapshot: Snapshot) -> bool:
    return needs_validation(snapshot.settings.source, snapshot.sample)


def is_validated(snapshot: Snapshot) -> bool:
    """Say whether validation stands in for test rows. A preview is not validated."""
    return lacks_test_rows(snapshot) and not snapshot.is_preview


def validation_leads(snapshot: Snapshot) -> bool:
    """Say whether there is a validated error, or one is on its way."""
    is_expected = VALIDATION in snapshot.pending or snapshot.get(VALIDATION) is not None
    return is_validated(snapshot) and is_expected


def validation_of(request: Request, model: ModelSettings, result: Fit) -> Validation | None:
    return validate(request.settings.source, request.loaded, model, result, request.cache)


def _of_model_on_show(request: Request, snapshot: Snapshot) -> Iterator[Validation]:
    if is_validated(snapshot):
        kept = request.record and request.record.held_out
        found = (
            validation_from(request.loaded, kept.array, snapshot.fit)
            if isinstance(kept, Numbers)
            else None
        )
        yield from filter(
            None, [found or validation_of(request, request.settings.model, snapshot.fit)]
        )


def _along_paths(request: Request, snapshot: Snapshot) -> Iterator[ErrorCurves]:
    """Validate the machine that has one D for every class, from D = 1."""
    whole = snapshot.current(VALIDATION)
    if whole is None or not wants_validated_curve(snapshot):
        return
    settings, cache, length = request.settings, request.cache, len(snapshot.risk)
    folds, losses, risks = cache(folds_of, request.loaded), np.zeros(length), np.zeros(1)
    model = for_folds(structs.replace(settings.machine.by_rule(), dim=length), snapshot.machine)
    for done, fold in enumerate(folds):
        with part_of("Validating every D", done, len(folds)):
            sample, spec = compile_settings(model, cache(load_fold, settings.source, fold), cache)
            spec = replace(spec, selector=FixedDimension(1, 0))
            machine = request.project(spec, sample)
            arguments = (min(length, machine.basis.size), True, machine.predictor.thresholds, None)
            curves = request.slowly(error_curves, machine.problems, sample, *arguments)
        # Beyond the end of a fold's path, its last classifier stands in.
        places = np.minimum(np.arange(length), len(curves.losses) - 1)
        losses += curves.losses[places] * len(sample.x_test)
        risks = risks + curves.risks[places] * len(sample.x_test)
    size = len(whole.assessment.labels)  # a class's only row is a mistake
    yield ErrorCurves((losses + size - len(whole.rows)) / size, risks / len(whole.rows))


def wants_validated_curve(snapshot: Snapshot) -> bool:
    """Say whether the user works with D, or has asked for the curve all the same."""
    return snapshot.shows_machine or snapshot.settings.view.validated_curve


VALIDATION = Part(_of_model_on_show)
VALIDATED_CURVE = Part(_along_paths, needs=(VALIDATION,))

"""What cross-validation says about a table with no test rows: of the model, and of every D."""

from collections.abc import Iterator

import numpy as np

from kpm_engine.machine.compilation import compile_settings
from kpm_engine.machine.kpm import fit
from kpm_engine.machine.model import Fit
from kpm_engine.machine.settings import ModelSettings
from kpm_engine.results.validation import (
    Validation,
    folds_of,
    for_folds,
    load_fold,
    needs_validation,
    validate,
)
from kpm_engine.runtime.arrays import Array
from kpm_engine.runtime.task import part_of
from kpm_engine.workspaces.explore.measures.held_out import error_curves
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
        yield from filter(None, [validation_of(request, request.settings.model, snapshot.fit)])


def _along_paths(request: Request, snapshot: Snapshot) -> Iterator[Array]:
    """Validate the model that has one D for every class, from D = 1."""
    whole = snapshot.current(VALIDATION)
    if whole is None or not request.view.validated_curve:
        return
    settings, cache, length = request.settings, request.cache, len(snapshot.risk)
    folds, total = cache(folds_of, request.loaded), np.zeros(length)
    model = for_folds(settings.choosing().model, snapshot.fit)
    for done, held in enumerate(folds):
        with part_of("Validating every D", done, len(folds)):
            data = cache(load_fold, settings.source, held)
            fold = fit(*compile_settings(model, data, cache), cache)
            reach = min(length, fold.basis.size)
            arguments = (reach, True, snapshot.fit.predictor.thresholds, None)
            curves = request.slowly(error_curves, fold.problems, fold.sample, *arguments)
        # Beyond the end of a fold's path, its last classifier stands in.
        sums = curves.errors * len(fold.sample.x_test)
        total += np.pad(sums, (0, length - len(sums)), mode="edge")
    yield (total + whole.size - len(whole.rows)) / whole.size  # a class's only row is a mistake


def validation_remarks(snapshot: Snapshot) -> list[str]:
    """With equal weights the plain error may well exceed that of guessing, so give the balanced."""
    found = snapshot.current(VALIDATION)
    if found is None or found.confusion is None or not snapshot.fit.spec.loss.balanced:
        return []
    balanced, guessing = found.confusion.balanced_error, 1 - 1 / len(snapshot.sample.class_names)
    return [f"Balanced, the validated error is {balanced:.1%}, and guessing gives {guessing:.0%}."]


VALIDATION = Part(_of_model_on_show)
VALIDATED_CURVE = Part(_along_paths)

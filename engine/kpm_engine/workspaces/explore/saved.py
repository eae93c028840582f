"""Show a scene's stored model until today's fit is known to be the same, and store a new one."""

from dataclasses import replace

import numpy as np
from msgspec import structs

from kpm_engine.data.dataset import Dataset
from kpm_engine.data.sources.data_file import DataFile
from kpm_engine.machine.compilation import compile_settings
from kpm_engine.machine.fitting import fit
from kpm_engine.machine.model import Fit
from kpm_engine.machine.settings import ModelSettings
from kpm_engine.machine.spec import Spec
from kpm_engine.results.stored.method import Stored
from kpm_engine.results.stored.model import StoredModel, store
from kpm_engine.results.validation import validate
from kpm_engine.runtime.cache import Cache
from kpm_engine.runtime.messages import Diagnostic, InputError
from kpm_engine.workspaces.explore.measures.validated import VALIDATION
from kpm_engine.workspaces.explore.request import Request
from kpm_engine.workspaces.explore.settings import Settings
from kpm_engine.workspaces.explore.snapshot import Snapshot

MAX_COMPARED_ROWS = 2_000
ALIKE = 1e-3  # of the scores' spread: two machines round a learned metric differently
STORED_MODEL = "stored-model"


class StoredRequest(Request):
    """A request in which the scene's own settings give its stored model."""

    def __init__(self, settings: Settings, cache: Cache, remark: str = "") -> None:
        super().__init__(settings.changed("view", preview=False), cache)
        self.settings, self._remark = settings, remark
        stored = settings.stored
        assert stored is not None
        self._stored = structs.replace(stored, thresholds=())  # the settings have them
        self.sample = self.all_points = cache(_on_its_scale, self.sample, self._stored)

    def own_spec(self) -> Spec:
        usual, method = self.spec(self.settings.model), Stored(self._stored)
        notes = (
            (Diagnostic(STORED_MODEL, self._remark, is_doubt=False),)
            if self._remark
            else usual.notes
        )
        return replace(usual, method=method, tunings=(), may_balance=False, notes=notes)


class UndrawnRequest(Request):
    """A request whose stored model has other columns or classes than the table has today."""

    def spec(self, model: ModelSettings) -> Spec:
        spec = super().spec(model)
        message = (
            "The table is read differently today, so this is a new fit. "
            "Predictions use the stored model until you refit."
        )
        return replace(spec, notes=(Diagnostic(STORED_MODEL, message, is_doubt=False), *spec.notes))


def can_draw(stored: StoredModel, data: Dataset) -> bool:
    """Say whether today's reading of the data gives the features and classes that were stored."""
    return (stored.encoding.titles, stored.class_names) == (data.encoding.titles, data.class_names)


def difference_from_today(request: Request, stored: StoredModel) -> str:
    """Say how today's fit differs from the stored model. The answer is empty if it does not."""
    try:
        result = request.fit(request.spec(request.settings.model))
    except InputError as error:
        return f"Its settings cannot be fitted today. {error}"
    data, predictor = result.sample, stored.predictor()
    x = data.x[:: len(data.x) // MAX_COMPARED_ROWS + 1]
    now = result.predictor.scores(x)
    then = predictor.scores((data.in_units(x) - stored.offset.array) / stored.scale.array)
    spread = max(float(np.std(then)), 1e-9 * float(np.abs(then).max()))
    if (gap := np.abs(now - then).max()) <= ALIKE * spread:
        return ""
    changed = np.mean(predictor.predictions(now) != predictor.predictions(then))
    if not (data.class_names and changed):
        return f"Today's fit would differ, by up to {gap:.2g} in a row's value."
    return f"Today's fit would differ, and give {changed:.1%} of the rows another class."


def _on_its_scale(data: Dataset, stored: StoredModel) -> Dataset:
    offset, scale = stored.offset.array, stored.scale.array
    is_same = np.array_equal(data.offset, offset) and np.array_equal(data.scale, scale)
    return data if is_same else data.rescaled(offset, scale)


def model_of(settings: Settings, shown: Snapshot | None = None) -> StoredModel:
    """Return the stored model, or else store the fit on show, or else fit one."""
    if (stored := settings.stored) is not None:
        return stored
    source, model, result, validation = settings.source, settings.model, None, None
    if isinstance(source, DataFile):
        source.require_label()
    data = source.load()
    if shown is not None and _is_fit_of(shown, settings):
        result, validation = shown.fit, shown.current(VALIDATION)
    found: Fit = result or fit(*compile_settings(model, data))
    if data.is_regression and validation is None:
        validation = validate(source, data, model, found)
    return structs.replace(store(source, data, found, validation), thresholds=settings.thresholds)


def _is_fit_of(shown: Snapshot, settings: Settings) -> bool:
    own = shown.settings
    is_same = (own.source, own.model, own.stored) == (settings.source, settings.model, None)
    return is_same and not shown.is_preview and shown.is_settled

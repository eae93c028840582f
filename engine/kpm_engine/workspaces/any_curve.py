"""The stages behind the Any curve view."""

from collections.abc import Callable
from dataclasses import dataclass

from msgspec import Struct

from kpm_engine.runtime.cache import Cache
from kpm_engine.runtime.files import naming
from kpm_engine.runtime.messages import require_one_of, require_whole
from kpm_engine.selection.any_curve import METHODS, AnyCurve, Calibration
from kpm_engine.tables.model_table import as_models
from kpm_engine.tables.table import Table


class CurveSettings(Struct, frozen=True, kw_only=True):
    name: str = ""
    table: Table | None = None
    method: str = "jump"
    stretch: tuple[int, int] | None = None  # models, from 1; overrides the method
    close_up: bool = True

    @property
    def subject(self) -> str:
        return self.name


@dataclass(frozen=True, eq=False)
class CurveSnapshot:
    settings: CurveSettings
    curve: AnyCurve | None = None  # None until a table is open
    calibration: Calibration | None = None
    is_finished: bool = True


class CurveExplorer:
    def __init__(self) -> None:
        self.cache = Cache(capacity=0)

    def run(self, settings: CurveSettings, publish: Callable[[CurveSnapshot], None]) -> None:
        publish(self.compute(settings))

    def compute(self, settings: CurveSettings) -> CurveSnapshot:
        require_one_of("method", settings.method, list(METHODS))
        if (table := settings.table) is None:
            return CurveSnapshot(settings)
        with naming(settings.name):
            curve = self.cache.get(table, lambda: AnyCurve(as_models(table)))
        method = settings.method
        calibration = self.cache.get((table, method), lambda: curve.calibrate(method))
        self.cache.trim()
        if settings.stretch is not None:
            low, high = settings.stretch
            require_whole("the stretch's start", low, 1)
            require_whole("the stretch's end", high, low + 1, len(curve.table.names))
            calibration = curve.by_eye(low, high)
        return CurveSnapshot(settings, curve, calibration)

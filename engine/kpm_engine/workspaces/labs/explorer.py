"""Turn the Labs view's settings into snapshots, computing only the page on show."""

from collections.abc import Callable, Iterator

from kpm_engine.runtime.cache import Cache
from kpm_engine.workspaces.labs.noise import NoiseSnapshot, noise_snapshot
from kpm_engine.workspaces.labs.settings import LabSettings
from kpm_engine.workspaces.labs.stability import StabilityLab, StabilitySnapshot

LabSnapshot = NoiseSnapshot | StabilitySnapshot


class LabExplorer:
    """Remembers results between requests. Use it from one thread."""

    def __init__(self) -> None:
        self.cache = Cache()
        self._stability = StabilityLab(self.cache)

    def compute(self, settings: LabSettings) -> LabSnapshot:
        *_, last = self._snapshots(settings)
        return last

    def run(self, settings: LabSettings, publish: Callable[[LabSnapshot], None]) -> None:
        for snapshot in self._snapshots(settings):
            publish(snapshot)

    def _snapshots(self, settings: LabSettings) -> Iterator[LabSnapshot]:
        settings.check()
        try:
            if settings.page == "noise":
                yield noise_snapshot(settings, self.cache)
            else:
                yield from self._stability.snapshots(settings)
        finally:
            self.cache.trim()

"""One request of the Explore view: its data, and any fit of them through the cache."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import ParamSpec, TypeVar

from msgspec import structs

from kpm_engine.data.dataset import Dataset
from kpm_engine.data.sources.data_file import DataFile
from kpm_engine.machine.compilation import compile_settings, default_sigma
from kpm_engine.machine.fitting import fit
from kpm_engine.machine.kpm import ProjectionFit
from kpm_engine.machine.model import Fit
from kpm_engine.machine.settings import ModelSettings
from kpm_engine.machine.spec import Spec
from kpm_engine.results.stored.record import FitRecord
from kpm_engine.results.thresholds import with_thresholds
from kpm_engine.runtime.cache import Cache
from kpm_engine.runtime.task import announce_slow_work
from kpm_engine.workspaces.explore.picture.large_data import has_preview, subsample
from kpm_engine.workspaces.explore.settings import Settings

P = ParamSpec("P")
T = TypeVar("T")


class Request:
    is_live = True  # a window shows it, so it is sketched first, and the pointer needs more of it
    panels: Sequence[str] = ()  # the only ones that will be drawn, if they are known

    def __init__(self, settings: Settings, cache: Cache, is_preview: bool = False) -> None:
        """Load and check the data. A preview of large data is fitted on a subsample."""
        self.settings, self.view, self.cache = settings, settings.view, cache
        model, view = settings.model, settings.view
        model.check()
        settings.check_thresholds()
        self.loaded = cache(settings.source.load)
        if isinstance(settings.source, DataFile):
            settings.source.require_label()
        self.all_points = compile_settings(model, self.loaded, cache)[0]
        self.has_preview = has_preview(len(self.all_points.x), self.all_points.is_table)
        self.is_preview = (is_preview or view.preview) and self.has_preview
        self.sample = cache(subsample, self.all_points) if self.is_preview else self.all_points
        self.default_sigma = default_sigma(model, self.all_points, cache)

        # With many classes, the curves are those of one class against the rest.
        names = self.sample.class_names
        self.focus = 0
        if len(names) > 2:
            self.focus = names.index(view.focus) if view.focus in names else len(names) - 1

    @property
    def data(self) -> Dataset:
        """The sample as the two-class problem that is in focus."""
        sample, names = self.sample, self.sample.class_names
        return self.cache(sample.against_the_rest, names[self.focus]) if names[2:] else sample

    @property
    def record(self) -> FitRecord | None:
        """What the scene kept of the fit with these very settings."""
        stored = self.settings.stored
        return stored.trusted_record if stored else None

    def spec(self, model: ModelSettings) -> Spec:
        spec, record = compile_settings(model, self.loaded, self.cache)[1], self.record
        own = (self.settings.model.by_rule(), self.settings.machine.by_rule())
        if (
            record
            and record.kernel
            and structs.replace(model.by_rule(), balanced=None)
            in [structs.replace(one, balanced=None) for one in own]
        ):
            spec = record.tuned(spec, self.cache(record.kernel.kernel))
        return replace(spec, basis_size=min(spec.basis_size, len(self.sample.x)))

    def own_spec(self) -> Spec | None:
        """Return the Spec of the model on show, unless that is the projection machine."""
        return self.spec(self.settings.model) if self.settings.model.averages else None

    def overridden_average(self) -> ModelSettings | None:
        """Return the average's settings, while the user tries a D by hand in its place."""
        model = self.settings.model
        return model.by_rule() if model.is_set_by_hand and model.by_rule().averages else None

    def is_served_by_record(self, has_curve: bool) -> bool:
        """Say whether nothing need be fitted. Only beside its own curve must a projection be."""
        stored = self.settings.stored
        return bool(stored and self.record and not (stored.method == "projection" and has_curve))

    def project(self, spec: Spec, sample: Dataset | None = None) -> ProjectionFit:
        """Fit a Spec of the projection machine, for its path over D."""
        result = self.fit(spec, sample)
        assert isinstance(result, ProjectionFit)
        return result

    def fit(self, spec: Spec, sample: Dataset | None = None) -> Fit:
        result = fit(sample or self.sample, spec, self.cache)
        return with_thresholds(result, self.settings.thresholds, self.cache)

    def slowly(self, function: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        """Call through the cache. If that means waiting, let the window show what it has first."""
        if not self.cache.holds(function, *args, **kwargs):
            announce_slow_work()
        return self.cache(function, *args, **kwargs)

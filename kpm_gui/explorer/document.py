"""Hold Explore's settings, and define the edits that its controls can make."""

from typing import Any

from msgspec.structs import replace

from kpm_engine.data.sources.data_file import DataFile
from kpm_engine.data.sources.painted import Painted
from kpm_engine.data.sources.sources import Source, makes_numbers
from kpm_engine.data.sources.tabular import Tabular
from kpm_engine.machine.settings import ModelSettings
from kpm_engine.workspaces.explore.settings import Settings, opening_rule, opening_view
from kpm_gui.document import SceneDocument
from kpm_gui.history import History

CARRIED_OVER = (
    "kernel",
    "degree",
    "kernel_params",
    "learn_metric",
    "select",
    "balanced",
    "seed",
    "combine",
)


class ExploreDocument(SceneDocument[Settings]):
    def __init__(self, history: History) -> None:
        super().__init__(history, "explore")
        self.rebalanced: Source | None = None  # the data on show, if the fit chose equal weights

    @property
    def shelved(self) -> Painted | None:
        return self._history.scene.shelved

    def apply(self, settings: Settings, **other_parts: Any) -> None:
        """Record a change. A painting that other data replace stays in the scene."""
        # The program weighs classes only under a rule, so a choice by hand must keep the weights.
        model = settings.model
        if model.is_set_by_hand and model.balanced is None and settings.source == self.rebalanced:
            settings = settings.changed("model", balanced=True)
        old, shelved = self.settings.source, self.shelved
        if isinstance(settings.source, Painted):
            shelved = None if settings.source is shelved else shelved
        elif isinstance(old, Painted) and len(old.points):
            shelved = old
        super().apply(settings, shelved=shelved, **other_parts)

    def edit(self, part: str, **fields: Any) -> None:
        """Change fields of one part of the settings: source, model, view or show."""
        self.apply(self.settings.changed(part, **fields))

    def adjust_view(self, **fields: Any) -> None:
        """Make a change that follows from the window's state, and not from a choice."""
        self.restore(self.settings.changed("view", **fields))

    def open(self, source: Source) -> None:
        """Switch to other data. A table opens on the default model, whatever was set before."""
        old, rule = self.settings, opening_rule(source)
        model = ModelSettings(select=rule)
        if not isinstance(source, Tabular):
            model = _carried_over(old.model)
            if opening_rule(old.source) != rule or isinstance(source, Painted):
                model = replace(model, select=rule)
            if isinstance(old.source, Tabular):
                model = replace(model, balanced=None, learn_metric=None)
            if makes_numbers(source):
                model = replace(model, balanced=None)
        self._switch_to(source, model)

    def revise(self, source: DataFile) -> None:
        """Apply changes to how the open table is read, such as which column is the label."""
        old = self.settings
        before = old.source
        use = (source.roles, source.task, source.cut)
        if isinstance(before, DataFile) and (before.roles, before.task, before.cut) == use:
            self.apply(replace(old, source=source))
        else:  # the label may now be a number, which has no classes to weigh
            self._switch_to(source, replace(_carried_over(old.model), balanced=None))

    def choose(self, **fields: Any) -> None:
        self.apply(self.settings.choosing(**fields))

    def set_largest(self, largest: int | None) -> None:
        self.apply(self.settings.with_largest(largest))

    def show_tab(self, name: str) -> None:
        self.apply(replace(self.settings, view=self.settings.view.with_tab(name)))

    def _switch_to(self, source: Source, model: ModelSettings) -> None:
        old = self.settings
        # A tab that the user has opened stays open, unless it is one for tables only.
        view = replace(
            opening_view(source),
            aspect=old.view.aspect,
            bayes=old.view.bayes,
            study="" if old.view.study in ("columns", "bound") else old.view.study,
            validated_curve=old.view.validated_curve,
        )
        show = replace(old.show, pin=None, point=None, model=True, choice=True)
        self.apply(replace(old, source=source, model=model, thresholds=(), view=view, show=show))


def _carried_over(model: ModelSettings) -> ModelSettings:
    """Keep the kernel, the rule and the weights, and drop the values that suited the old data."""
    return ModelSettings(**{name: getattr(model, name) for name in CARRIED_OVER})

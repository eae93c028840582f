"""Explore's settings, and the edits that controls can make to them."""

from typing import Any

from msgspec.structs import replace

from kpm_engine.datasets.data_file import DataFile
from kpm_engine.datasets.painted import Painted
from kpm_engine.datasets.sources import Source
from kpm_engine.workspaces.explore.settings import Settings, View
from kpm_gui.document import Document
from kpm_gui.history import History

BY_HAND: dict[str, Any] = {"dim": None, "penalty": None, "stretch": None}
PLAIN: dict[str, Any] = {
    "known_labels": None,
    "semi_supervised": None,
    "extra_kernels": (),
    "norm_bound": None,
}


class ExploreDocument(Document):
    def __init__(self, history: History) -> None:
        super().__init__(history, "explore")

    @property
    def settings(self) -> Settings:
        return super().settings

    @property
    def shelved(self) -> Painted | None:
        return self._history.scene.shelved

    def apply(self, settings: Settings, **other_parts: Any) -> None:
        """A painting that gives way to other data stays in the scene."""
        old, shelved = self.settings.source, self.shelved
        if isinstance(settings.source, Painted):
            shelved = None if settings.source is shelved else shelved
        elif isinstance(old, Painted) and len(old.points):
            shelved = old
        super().apply(settings, shelved=shelved, **other_parts)

    def edit(self, part: str, **fields: Any) -> None:
        """Change fields of one part of the settings: source, model, view or show."""
        self.apply(self._with(part, **fields))

    def adjust_view(self, **fields: Any) -> None:
        """A change that follows from the window's state, not from a choice."""
        self.restore(self._with("view", **fields))

    def open(self, source: Source, **fields: Any) -> None:
        """Turn to other data, and forget the values that suited the old."""
        old = self.settings
        forgotten = {"sigma": None, "max_dim": None, "true_basis": False, **BY_HAND, **PLAIN}
        model = replace(old.model, **forgotten | fields)
        view = View(
            aspect=old.view.aspect, bayes=old.view.bayes, svm=old.view.svm, study=old.view.study
        )
        self.apply(
            replace(old, source=source, model=model, view=view, show=replace(old.show, pin=None))
        )

    def revise(self, source: DataFile) -> None:
        """The same table, with its columns put to other uses."""
        old = self.settings
        if isinstance(old.source, DataFile) and old.source.roles == source.roles:
            self.apply(replace(old, source=source))
        else:
            self.open(source)

    def choose(self, **fields: Any) -> None:
        """Set D, λ, the stretch or the rule, which displace each other. With none, use the rule."""
        chosen = self._with("model", **BY_HAND | fields)
        self.apply(replace(chosen, view=replace(chosen.view, first_function=None)))

    def set_largest(self, largest: int | None) -> None:
        dimension = self.settings.model.dim
        if dimension is not None and largest is not None:
            dimension = min(dimension, max(largest, 1))
        self.edit("model", max_dim=largest, dim=dimension)

    def show_study(self, study: str) -> None:
        """The SVM's tab brings its boundary, and takes it away again."""
        view = self.settings.view
        self.edit("view", study=study, svm=study == "svm" or (view.svm and view.study != "svm"))

    def show_svm(self, is_shown: bool) -> None:
        study = self.settings.view.study
        study = "svm" if is_shown else View().study if study == "svm" else study
        self.edit("view", svm=is_shown, study=study)

    def _with(self, part: str, **fields: Any) -> Settings:
        return replace(self.settings, **{part: replace(getattr(self.settings, part), **fields)})

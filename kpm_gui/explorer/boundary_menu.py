"""Choose what the main picture draws, and on which plane."""

from functools import partial

from kpm_engine.plotting.plane import Slice
from kpm_engine.workspaces.explore.picture.boundary import is_only_a_slice
from kpm_engine.workspaces.explore.picture.planes import PLANES
from kpm_engine.workspaces.explore.picture.resampled import can_resample
from kpm_engine.workspaces.explore.tabs.columns import telling_axes
from kpm_gui.explorer.session import ExploreSession
from kpm_gui.widgets.show_menu import ShowMenu

LAYERS = {
    "margins": ("Margins ±1", "Where the classifier's score is −1 and +1"),
    "mistakes": ("Mistakes", "Ring the points that get the wrong class"),
    "test_points": ("Test points", "Draw up to 2,000 of the points not used for training"),
}


class BoundaryMenu(ShowMenu):
    def __init__(self, session: ExploreSession) -> None:
        super().__init__("the main picture", self._refresh)
        self._session, document = session, session.document
        for field, (text, tooltip) in LAYERS.items():
            self.add(field, text, tooltip, partial(self._show, field))
        tooltip = "The best possible boundary under the generator's law, and its test error"
        self.add(
            "bayes", "Bayes's boundary", tooltip, lambda is_on: document.edit("view", bayes=is_on)
        )
        tooltip = "What 20 fresh samples would give at this D. They scatter as D grows"
        self.add(
            "resampled",
            "Other samples' boundaries",
            tooltip,
            lambda is_on: document.edit("view", resampled=is_on),
        )
        self.add("pin", "Pin this boundary", "Keep it, to compare later ones with it", self._pin)
        self.menu().addSeparator()
        for name, plane in PLANES.items():
            self.add(name, f"{plane.title} plane", plane.help, partial(self._set_plane, name))

    def _refresh(self) -> None:
        settings, snapshot = self._session.document.settings, self._session.snapshot
        for name in self.items:
            self.set_state(name, False, applies=False)
        if snapshot is None:
            return
        show, has_classes = settings.show, bool(snapshot.sample.class_names)
        has_margins = has_classes and not (snapshot.has_many_classes or is_only_a_slice(snapshot))
        is_slice = isinstance(snapshot.plane, Slice) and show.model
        self.set_state("margins", show.margins, has_margins)
        self.set_state("mistakes", show.mistakes, has_classes and snapshot.density is None)
        self.set_state("test_points", show.test_points, len(snapshot.sample.x_test) > 0)
        self.set_state("bayes", settings.view.bayes, is_slice and snapshot.data.law is not None)
        self.set_state("resampled", settings.view.resampled, can_resample(snapshot))
        is_pinned = show.pin is not None and snapshot.has_plane_of(show.pin)
        self.set_state("pin", is_pinned, is_slice and (has_classes or not snapshot.is_wide))
        for name, plane in PLANES.items():
            self.set_state(name, name == snapshot.plane_name, plane.is_offered(snapshot.machine))

    def _show(self, field: str, is_on: bool) -> None:
        self._session.document.edit("show", **{field: is_on})

    def _pin(self, is_on: bool) -> None:
        snapshot = self._session.snapshot
        self._session.document.edit("show", pin=snapshot.pin() if is_on and snapshot else None)

    def _set_plane(self, name: str, _: bool) -> None:
        snapshot, axes = self._session.snapshot, (0, 1)
        if name == "columns" and snapshot is not None and snapshot.is_wide:
            axes = telling_axes(snapshot)
        self._session.document.edit("view", plane=name, axes=axes)

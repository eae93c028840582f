"""Keep the plots' zooms in the scene, so that they are saved and exported as they are seen."""

from functools import partial

from kpm_engine.plotting.zoom import Zoom
from kpm_gui.history import History
from kpm_gui.widgets.workspace import Workspace


def keep_zooms(history: History, name: str, workspace: Workspace) -> None:
    views = {card.name: view for card in workspace.panels if (view := card.plot_view) is not None}

    def store(panel: str, zoom: Zoom | None) -> None:
        scene = history.scene.with_zoom(panel, zoom)
        history.amend(zooms=scene.zooms, explore=scene.explore)

    def follow() -> None:
        if history.scene.workspace == name:
            for panel, view in views.items():
                view.set_zoom(history.scene.zoom_of(panel))

    for panel, view in views.items():
        view.zoomed.connect(partial(store, panel))
    history.changed.connect(follow)
    follow()

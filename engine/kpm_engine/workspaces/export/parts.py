"""Compute the panels of a figure from a scene, with no window."""

import dataclasses
from collections.abc import Sequence
from typing import Any

from kpm_engine.data.sources.painted import Painted
from kpm_engine.plotting.marks import Gallery, Plot
from kpm_engine.plotting.panel import DrawnPanel, Panel
from kpm_engine.plotting.zoom import zoomed
from kpm_engine.runtime.messages import InputError, require_one_of
from kpm_engine.workspaces.any_curve import CurveExplorer
from kpm_engine.workspaces.explore.explorer import Explorer
from kpm_engine.workspaces.explore.panels import open_panels
from kpm_engine.workspaces.explore.picture.boundary import ALIASES, canvas_plot
from kpm_engine.workspaces.explore.settings import Settings
from kpm_engine.workspaces.explore.snapshot import OTHER_TASK
from kpm_engine.workspaces.labs.explorer import LabExplorer
from kpm_engine.workspaces.panels import PANELS_BY_WORKSPACE
from kpm_engine.workspaces.scenes.scene import Scene, with_tab_for
from kpm_engine.workspaces.scenes.worksheet import Lesson, Step
from kpm_engine.workspaces.spectrum import PANELS, TABLE_PANELS
from kpm_engine.workspaces.spectrum.explorer import SpectrumExplorer


def parts_of(
    scene: Scene, panels: Sequence[str] = (), explorer: Explorer | None = None
) -> list[DrawnPanel]:
    """Return the named panels, whichever tab they are under, or else those the scene shows."""
    kinds = PANELS_BY_WORKSPACE[scene.workspace]
    for name in panels:
        require_one_of("--panel", name, list(kinds))
    if scene.workspace == "spectrum":  # a table has panels of its own
        for name in panels:
            require_one_of(
                "--panel", name, list(TABLE_PANELS if scene.spectrum.is_table else PANELS)
            )
    settings, is_open = getattr(with_tab_for(scene, panels), scene.workspace), list(kinds.values())
    snapshot: object
    if isinstance(settings, Settings):
        if isinstance(source := settings.source, Painted) and source.missing_message:
            return [_canvas(source, settings.view.aspect, panels)]
        is_open = [*(kind for kind in is_open if not kind.page), *open_panels(settings.view)]
        snapshot = (explorer or Explorer()).compute(settings, panels)
    elif scene.workspace == "curve":
        snapshot = CurveExplorer().compute(settings)
    else:
        page = settings.shown_page if scene.workspace == "spectrum" else settings.page
        is_open = [kind for kind in is_open if kind.page in (None, page)]
        own = LabExplorer() if scene.workspace == "labs" else SpectrumExplorer()
        snapshot = own.compute(settings)

    def is_wanted(kind: Panel[Any, Any]) -> bool:
        if len(panels) == 1:
            return kind.name in panels
        is_named = kind.name in panels and not kind.page
        return is_named or (
            kind.name in (panels or kinds) and kind in is_open and kind.is_shown(snapshot)
        )

    return [drawn(kind, snapshot, scene) for kind in kinds.values() if is_wanted(kind)]


def drawn(kind: Panel[Any, Any], snapshot: object, scene: Scene) -> DrawnPanel:
    content, name, title = kind.plot(snapshot), ALIASES.get(kind.name, kind.name), kind.title
    if isinstance(content, Plot):
        if content.message in OTHER_TASK.values():
            raise InputError(f"--panel {kind.name}: {content.message}")
        content, title = zoomed(content, scene.zoom_of(name)), content.title or title
    aspect = scene.explore.view.aspect if name == "boundary" else None
    return DrawnPanel(kind.name, title, content, aspect, kind.is_wide)


def parts_of_step(
    step: Step[Scene], panels: Sequence[str] = (), explorer: Explorer | None = None
) -> list[DrawnPanel]:
    parts = parts_of(step.scene, panels or step.panels, explorer)
    for part in parts:
        if isinstance(gallery := part.content, Gallery) and step.functions:
            del gallery.plots[max(step.functions, 1) :], gallery.names[max(step.functions, 1) :]
    return parts


def parts_of_lesson(lesson: Lesson[Scene], panels: Sequence[str] = ()) -> list[DrawnPanel]:
    """Return the panel to watch in each step, under that step's title."""
    explorer, parts = Explorer(), []
    for number, step in enumerate(lesson.steps, 1):
        part = parts_of_step(step.revealed(), panels or [*filter(None, [step.watch])], explorer)[0]
        parts.append(dataclasses.replace(part, name=f"step {number}", title=step.title))
    return parts


def _canvas(painting: Painted, aspect: float, panels: Sequence[str]) -> DrawnPanel:
    if panels and "boundary" not in panels:
        raise InputError("The scene's painting has too few points or classes for that panel.")
    return DrawnPanel("boundary", "Points", canvas_plot(painting, aspect), aspect)

"""One summary of many classes: each one's error and its D."""

import numpy as np

from kpm_engine.plotting.marks import Axis, Band, Bars, Plot, Text
from kpm_engine.plotting.palette import Ink
from kpm_engine.workspaces.explore.measures.errors import held_out_errors
from kpm_engine.workspaces.explore.picture.classes import class_symbol, shown_name
from kpm_engine.workspaces.explore.settings import Settings
from kpm_engine.workspaces.explore.snapshot import ExplorePanel, Snapshot, Study, for_classes

LEAST_TOP = 10.0  # per cent


def summary_plot(snapshot: Snapshot) -> Plot:
    names, (counts, kind, opacity) = snapshot.sample.class_names, _best_counts(snapshot)
    sizes = counts.sum(axis=1)
    errors = 100 * (sizes - counts.diagonal()) / np.maximum(sizes, 1)
    top = 1.45 * max(errors.max(), LEAST_TOP)
    plot = Plot(
        Axis(-0.5, len(names) - 0.5, "class", names=tuple(map(shown_name, names))),
        Axis(0, top, "error (%)", is_whole=True, in_drag="grows"),
        note=f"{kind} error of each class" + (", and its D" if snapshot.shows_machine else ""),
        hint="click one to see it against the rest",
        keys=names,
    )
    focus = snapshot.focus_class
    plot.marks["focus"] = Band(focus - 0.5, focus + 0.5, Ink.ACCENT_WASH)
    for code, (error, look) in enumerate(zip(errors.tolist(), snapshot.class_looks, strict=True)):
        dimension = snapshot.fit.dimensions[code if snapshot.has_many_classes else 0]
        ink = class_symbol(look, 1).ink
        plot.marks[f"error of {names[code]}"] = Bars([code], [error], 0.6, ink, opacity)
        text = f"{error:.0f}%" if sizes[code] else "no rows"
        text += f", D {dimension}" if snapshot.shows_machine else ""
        plot.marks[f"D of {names[code]}"] = Text(
            code, text, Ink.TEXT, opacity, error + 0.16 * top, True, (1, top), dimension
        )
    return plot


def _best_counts(snapshot: Snapshot) -> tuple[np.ndarray, str, float]:
    """Return the held-out confusion if there is one, with its name and its opacity."""
    found, kind, part = held_out_errors(snapshot)
    confusion = found.confusion if found and snapshot.shows_held_out else None
    if confusion is None or len(confusion.counts) != len(snapshot.sample.class_names):
        return snapshot.confusion.counts, "training", 1.0
    return confusion.counts, kind, snapshot.opacity(part)


def _focus_on(settings: Settings, plot: Plot, x: float, _: float) -> Settings:
    return settings.changed("view", focus=plot.key_at(x))


PANEL = for_classes(
    ExplorePanel(
        name="classes",
        title="Classes",
        help="The share of each class's rows that are given another class, and the D of its "
        "classifier. Click a class to show it against the rest in the other panels",
        plot=summary_plot,
        page="classes",
        click=_focus_on,
        is_wide=True,
    )
)


STUDY = Study(
    name="classes",
    title="Classes",
    help="Each class's error and D",
    panels=(PANEL,),
    is_offered=lambda _, snapshot: snapshot is not None and snapshot.has_many_classes,
)

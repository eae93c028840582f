"""A sweep of D, σ or n as an animated GIF."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from msgspec import structs

from kpm_engine.plotting.figure_style import FigureStyle
from kpm_engine.plotting.marks import Axis, Plot
from kpm_engine.plotting.panel import DrawnPanel
from kpm_engine.runtime.files import replacing
from kpm_engine.runtime.messages import InputError
from kpm_engine.runtime.task import part_of
from kpm_engine.workspaces.explore.explorer import Explorer
from kpm_engine.workspaces.explore.play import FRAME_MS, SWEEPS, frames_of
from kpm_engine.workspaces.explore.snapshot import Snapshot
from kpm_engine.workspaces.export.parts import parts_of
from kpm_engine.workspaces.scenes.scene import Scene

GIF = ".gif"
PANELS = ("boundary", "risk")
DOTS_PER_INCH = 90
LAST_FRAME_MS = 1_200
COLOURS = 96


def save_animation(
    scene: Scene,
    sweep: str,
    path: Path,
    panels: Sequence[str] = (),
    style: FigureStyle | None = None,
) -> None:
    from PIL import Image

    style = style or FigureStyle()
    frames = _frames(scene, sweep, panels or PANELS, style.title)
    pictures = list(_pictures(frames, replace(style, title="")))
    # One palette for all, so that a GIF stores only what moves.
    samples = pictures[:: max(1, len(pictures) // 4)]
    sheet = Image.new("RGB", (samples[0].width, samples[0].height * len(samples)))
    for place, picture in enumerate(samples):
        sheet.paste(picture, (0, place * picture.height))
    palette = sheet.quantize(COLOURS, Image.Quantize.MAXCOVERAGE, kmeans=2)
    first, *rest = (p.quantize(palette=palette, dither=Image.Dither.NONE) for p in pictures)
    with replacing(path) as file:
        durations = [FRAME_MS] * len(rest) + [LAST_FRAME_MS]
        first.save(file, "GIF", save_all=True, append_images=rest, duration=durations, loop=0)


def _frames(
    scene: Scene, sweep: str, panels: Sequence[str], title: str
) -> Iterator[list[DrawnPanel]]:
    explorer = Explorer()
    if scene.workspace != "explore" or not isinstance(
        shown := explorer.compute(scene.explore), Snapshot
    ):
        raise InputError("A sweep needs a scene that shows a fit in Explore.")
    frames, still = frames_of(scene.explore, shown, sweep), parts_of(scene, panels, explorer)
    for done, settings in enumerate(frames):
        values = {"dim": settings.model.dim, "sigma": settings.model.sigma}
        value = values.get(sweep, getattr(settings.source, "size", None))
        with part_of("Drawing the frames", done, len(frames)):
            first, *others = parts_of(structs.replace(scene, explore=settings), panels, explorer)
            for part, usual in zip((first, *others), still, strict=False):
                if isinstance(part.content, Plot) and isinstance(usual.content, Plot):
                    plot, held = part.content, usual.content
                    plot.x, plot.y = _steady(plot.x, held.x), _steady(plot.y, held.y)
            counter = f"{title}    {SWEEPS[sweep]} = {value}".strip()
            yield [replace(first, title=counter), *others]


def _steady(axis: Axis, usual: Axis) -> Axis:
    """Keep an axis as it is in the scene, unless it now stands for something else."""
    return usual if (axis.title, axis.names) == (usual.title, usual.names) else axis


def _pictures(frames: Iterator[list[DrawnPanel]], style: FigureStyle) -> Iterator[Any]:
    """Render each frame in the first one's layout, so that the axes do not move with the labels."""
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from PIL import Image

    from kpm_engine.plotting.page import lay_out, styled

    places: list[Any] = []
    for parts in frames:
        with styled(style.font_points):
            figure = lay_out(parts, style)
            figure.set_dpi(DOTS_PER_INCH)
            if len(places) == len(figure.axes):
                figure.set_layout_engine("none")
                for axes, place in zip(figure.axes, places, strict=True):
                    axes.set_position(place)
            canvas: Any = FigureCanvasAgg(figure)
            canvas.draw()
            places = places or [axes.get_position(original=True) for axes in figure.axes]
            picture = Image.frombuffer("RGBA", canvas.get_width_height(), canvas.buffer_rgba())
        yield picture.convert("RGB")

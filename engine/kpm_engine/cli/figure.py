"""Draw a scene, a lesson or a figure of the thesis, or write the numbers behind it."""

import argparse
import sys
from functools import partial
from pathlib import Path

from kpm_engine.cli.progress import progress_bars
from kpm_engine.plotting.figure_style import FONT_POINTS, FigureStyle, inches_from
from kpm_engine.runtime.files import check_target
from kpm_engine.runtime.messages import InputError
from kpm_engine.workspaces.explore.play import SWEEPS
from kpm_engine.workspaces.export.animation import GIF, save_animation
from kpm_engine.workspaces.export.files import ENDINGS, save_parts
from kpm_engine.workspaces.export.parts import parts_of, parts_of_lesson, parts_of_step
from kpm_engine.workspaces.export.targets import check_scene_target
from kpm_engine.workspaces.scenes.archive import load_scene
from kpm_engine.workspaces.scenes.course import find_lesson, lessons, presets
from kpm_engine.workspaces.scenes.lesson import load_lesson


def configure(parser: argparse.ArgumentParser) -> None:
    add, names = parser.add_argument, ", ".join(lessons() | presets())
    add("scene", metavar="SCENE", help=f"a .kpm file, a lesson's .toml file, or one of {names}")
    add(
        "-o",
        "--output",
        type=Path,
        required=True,
        metavar="OUT",
        help=".pdf, .svg, .png, .csv or .gif",
    )
    add("--panel", metavar="NAME", help="only this one, such as boundary or risk")
    add("--step", type=int, metavar="N", help="of a lesson (one panel of each step)")
    add("--sweep", choices=list(SWEEPS), help="what a .gif runs through (dim)")
    add("--size", default="", metavar="WxH", help="in inches, such as 6x4; or 15x10cm")
    add("--font-size", type=float, default=FONT_POINTS, metavar="PT", help="in points (8)")
    add("--title", default="", metavar="TEXT", help="of a single panel, or over several")


def run(arguments: argparse.Namespace) -> None:
    out, panels = arguments.output, [arguments.panel] if arguments.panel else []
    check_target(out, [GIF] if arguments.sweep else [*ENDINGS, GIF], [Path(arguments.scene)])
    style = FigureStyle(inches_from(arguments.size), arguments.font_size, arguments.title)
    is_animation, path = out.suffix.lower() == GIF, find_lesson(arguments.scene)
    with progress_bars():
        if path is None:
            if arguments.step is not None:
                raise InputError("--step applies only to a lesson.")
            scene = load_scene(Path(arguments.scene))
            check_scene_target(out, [scene])
            draw = partial(parts_of, scene, panels)
        else:
            lesson = load_lesson(path)
            check_scene_target(out, [step.scene for step in lesson.steps])
            step = lesson.steps[lesson.index_of(arguments.step)].revealed()
            scene, is_whole = step.scene, arguments.step is None
            draw = (
                partial(parts_of_lesson, lesson, panels)
                if is_whole
                else partial(parts_of_step, step, panels)
            )
        if is_animation:
            save_animation(scene, arguments.sweep or "dim", out, panels, style)
        elif note := save_parts(draw(), out, style):
            print(f"Warning: {note}", file=sys.stderr)

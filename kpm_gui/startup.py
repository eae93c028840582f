"""Read the window's command line, and open the window on what it names."""

import argparse
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from kpm_engine.cli import data_options, options
from kpm_engine.cli.commands import COMMANDS
from kpm_engine.data.formats.model_table import ModelTableError
from kpm_engine.data.sources.data_file import DataFile
from kpm_engine.data.sources.sources import Generated
from kpm_engine.runtime.files import check_target
from kpm_engine.runtime.messages import InputError, require_one_of
from kpm_engine.runtime.version import __version__
from kpm_engine.workspaces.any_curve import CurveSettings
from kpm_engine.workspaces.explore.settings import (
    OPENING,
    OPENING_SEED,
    Settings,
    opening_rule,
    opening_view,
)
from kpm_engine.workspaces.scenes.archive import is_scene, load_scene
from kpm_engine.workspaces.scenes.course import find_lesson, is_lesson, lessons, presets
from kpm_engine.workspaces.scenes.lesson import load_lesson
from kpm_engine.workspaces.scenes.scene import Scene
from kpm_engine.workspaces.scenes.worksheet import Lesson
from kpm_gui import display
from kpm_gui.systems import NAME

WINDOW_FLAGS = ("data", "screenshot", "geometry", "theme", "lesson", "step", "json")


def open_window(argv: list[str]) -> int:
    arguments = _parser().parse_args(argv)
    if arguments.json and arguments.screenshot is None:
        raise InputError("--json needs --screenshot.")
    name = arguments.data or OPENING.source.name
    opening: tuple[Path, Callable[[], Scene]] | None = None
    if (lesson := _lesson_from(arguments)) is not None:
        _check_no_settings(arguments)
    elif is_scene(Path(name)):
        _check_no_settings(arguments)
        opening = (Path(name), partial(load_scene, Path(name)))
    elif data_options.is_file(name):
        options.model_from(arguments, Settings().source, "auto")  # a bad flag is refused at once
        opening = (Path(name), partial(_scene_from, arguments))
    scene = Scene() if opening or lesson else _scene_from(arguments)
    if arguments.screenshot is not None:
        check_target(arguments.screenshot, [".png"])
    display.prepare(needs_screen=arguments.screenshot is None)
    from kpm_gui.application import run

    look = (arguments.theme, arguments.geometry)
    return run(scene, opening, lesson, *look, arguments.screenshot, arguments.json)


def _parser() -> argparse.ArgumentParser:
    commands = "\n".join(f"  {name:<11}{module.__doc__}" for name, module in COMMANDS.items())
    parser = options.Parser(
        prog=options.PROGRAM,
        usage="%(prog)s [DATA] [options]\n       %(prog)s COMMAND ...",
        description=f"Open KPM Explorer's window, or run a command without it:\n\n{commands}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add(
        "data",
        nargs="?",
        default=None,
        metavar="DATA",
        help=data_options.DATA_HELP,
    )
    add("--version", action="version", version=f"{NAME} {__version__}")
    add("--screenshot", type=Path, metavar="OUT.png", help="save the finished window, and exit")
    add("--json", action="store_true", help="with --screenshot: print the fit on show, as fit does")
    add("--geometry", type=_geometry, metavar="WxH", help="the window's size, such as 1280x720")
    add("--theme", choices=["light", "dark"], help="(the system's)")
    add("--lesson", metavar="NAME", help=f"a .toml file, or one of {', '.join(lessons())}")
    add("--step", type=int, metavar="N", help="where the lesson begins (1)")
    data_options.add_no_label_option(parser)
    data_options.add_data_options(parser)
    options.add_model_options(parser, "auto for a table, else slope")
    return parser


def _geometry(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"([1-9]\d{2,3})[x×]([1-9]\d{2,3})", text)
    if match is None:
        raise argparse.ArgumentTypeError(f"expected a size such as 1280x720, not {text!r}")
    return int(match[1]), int(match[2])


def _lesson_from(arguments: argparse.Namespace) -> tuple[Lesson[Scene], int] | None:
    name = arguments.data if is_lesson(Path(arguments.data or "")) else arguments.lesson
    if name is None:
        if arguments.step is not None:
            raise InputError("--step applies only to a lesson.")
        return None
    if arguments.data not in (name, None):
        raise InputError("A lesson has its own data.")
    if (path := find_lesson(name)) is None:
        require_one_of("--lesson", name, [*lessons(), *presets()])
        return None
    lesson = load_lesson(path)
    return lesson, lesson.index_of(arguments.step)


def _scene_from(arguments: argparse.Namespace) -> Scene:
    source = data_options.source_from(arguments.data or OPENING.source.name, arguments)
    if isinstance(source, DataFile) and source.task == "no label":
        source.meaning()
        model = options.model_from(arguments, source, "auto")
        spectrum = replace(
            Scene().spectrum.for_table(source),
            sigma=None if model.seeks_sigma else model.sigma,
            kernel=model.kernel_name,
            degree=model.degree,
            kernel_params=model.kernel_params,
        )
        return Scene(workspace="spectrum", spectrum=spectrum)
    if isinstance(source, DataFile):
        try:
            source.meaning()
        except ModelTableError:
            return Scene(
                workspace="curve", curve=CurveSettings(name=source.name, table=source.table)
            )
    model = options.model_from(arguments, source, opening_rule(source))
    if arguments.data is None and isinstance(source, Generated) and arguments.seed is None:
        source = replace(source, seed=OPENING_SEED)
    return Scene(explore=Settings(source=source, model=model, view=opening_view(source)))


def _check_no_settings(arguments: argparse.Namespace) -> None:
    usual = vars(_parser().parse_args([])) | {
        name: getattr(arguments, name) for name in WINDOW_FLAGS
    }
    for name in (name for name, value in vars(arguments).items() if value != usual[name]):
        raise InputError(
            f"--{name.replace('_', '-')} does not apply to a scene, which has its own."
        )

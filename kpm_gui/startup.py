"""The window's command line."""

import argparse
import re
from pathlib import Path

from kpm_engine.cli import data_options, options
from kpm_engine.cli.commands import COMMANDS
from kpm_engine.core.messages import InputError
from kpm_engine.pipeline.settings import Settings
from kpm_gui import display


def open_window(argv: list[str]) -> int:
    arguments = _parser().parse_args(argv)
    source = data_options.source_from(arguments.data, arguments)
    settings = Settings(source=source, model=options.model_from(arguments, source))
    if arguments.screenshot is not None:
        _check_screenshot_path(arguments.screenshot)
    display.prepare(needs_screen=arguments.screenshot is None)
    from kpm_gui.application import run

    return run(settings, arguments.theme, arguments.geometry, arguments.screenshot)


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
        default=Settings().source.name,
        metavar="DATA",
        help=data_options.DATA_HELP,
    )
    add("--screenshot", type=Path, metavar="OUT.png", help="save the finished window, and exit")
    add("--geometry", type=_geometry, metavar="WxH", help="the window's size, such as 1280x720")
    add("--theme", choices=["light", "dark"], help="(the system's)")
    data_options.add_data_options(parser)
    options.add_model_options(parser, select=Settings().model.select)
    return parser


def _geometry(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"([1-9]\d{2,3})[x×]([1-9]\d{2,3})", text)
    if match is None:
        raise argparse.ArgumentTypeError(f"expected a size such as 1280x720, not {text!r}")
    return int(match[1]), int(match[2])


def _check_screenshot_path(path: Path) -> None:
    if path.suffix.lower() != ".png":
        raise InputError(f"The screenshot's name must end in .png, and {path.name!r} does not.")
    if not path.parent.is_dir():
        raise InputError(f"The screenshot cannot be saved: there is no folder {path.parent}.")

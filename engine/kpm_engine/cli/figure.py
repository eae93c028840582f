"""Draw a scene, whole or one panel of it, or write the numbers behind it."""

import argparse
from pathlib import Path

from kpm_engine.cli.progress import progress_bars
from kpm_engine.core.files import check_target
from kpm_engine.figures.export import ENDINGS, save_parts
from kpm_engine.figures.parts import parts_of
from kpm_engine.scenes.archive import load_scene


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("scene", type=Path, metavar="SCENE", help="a .kpm file")
    add("-o", "--output", type=Path, required=True, metavar="OUT", help=".pdf, .svg, .png or .csv")
    add("--panel", metavar="NAME", help="only this one, such as boundary or risk")


def run(arguments: argparse.Namespace) -> None:
    check_target(arguments.output, ENDINGS, [arguments.scene])
    with progress_bars():
        save_parts(parts_of(load_scene(arguments.scene), arguments.panel), arguments.output)

"""Write a PDF: a lesson's handout, a student's answers, or a study. Or list a class's marks."""

import argparse
import sys
from pathlib import Path

from msgspec.structs import replace

from kpm_engine.cli.progress import progress_bars
from kpm_engine.data.formats.writing import save_rows
from kpm_engine.data.sources.sources import find_source, is_built_in
from kpm_engine.runtime.files import check_target
from kpm_engine.runtime.messages import InputError, require_one_of
from kpm_engine.workspaces.explore.settings import opening_settings
from kpm_engine.workspaces.export.marks import class_rows
from kpm_engine.workspaces.export.report import PDF, save_report
from kpm_engine.workspaces.export.targets import check_scene_target
from kpm_engine.workspaces.scenes.archive import is_scene, load_scene
from kpm_engine.workspaces.scenes.course import find_lesson, lectures, lessons
from kpm_engine.workspaces.scenes.lesson import load_lesson, table_scene
from kpm_engine.workspaces.scenes.scene import Scene
from kpm_engine.workspaces.scenes.worksheet import Sheet, Worksheet


def configure(parser: argparse.ArgumentParser) -> None:
    add, names = parser.add_argument, ", ".join([*lectures(), *lessons()])
    text = f"a .kpm file, a lesson's .toml file, a table, or one of {names}"
    add("sources", nargs="+", metavar="SOURCE", help=text)
    text = "a .pdf; or a .csv, for the marks of a class's .kpm files"
    add("-o", "--output", type=Path, required=True, metavar="OUT", help=text)
    add("--label", metavar="COLUMN", help="table: the column to predict")
    add("--no-label", action="store_true", help="table: study its rows by kernel PCA")
    add("--compare", action="store_true", help="study: set other models beside it")
    add("--study", action="store_true", help="scene: report on its view, and not on its answers")
    add("--name", metavar="TEXT", help="the student's name, to print above the answers")


def run(arguments: argparse.Namespace) -> None:
    paths, (source, *others) = list(map(Path, arguments.sources)), arguments.sources
    check_target(arguments.output, [PDF, ".csv"], paths)
    if arguments.output.suffix.lower() == ".csv":
        _save_marks(paths, arguments.output)
        return
    if others:
        raise InputError("A PDF is of one source. Write a .csv for the marks of several scenes.")
    with progress_bars():
        scene = _scene_of(source, arguments.label, arguments.no_label)
        if arguments.study and is_scene(paths[0]):
            scene = replace(scene, worksheet=Worksheet())
        if arguments.name is not None:
            scene = replace(scene, worksheet=replace(scene.worksheet, name=arguments.name))
        if arguments.compare:
            scene = replace(scene, explore=scene.explore.changed("view", study="svm"))
        note = save_report(scene, arguments.output)
    if note:
        print(f"Warning: {note}", file=sys.stderr)


def _save_marks(paths: list[Path], output: Path) -> None:
    for path in (one for one in paths if not is_scene(one)):
        raise InputError(f"{path.name} is no scene. Marks are read from the students' .kpm files.")
    scenes = [load_scene(path) for path in paths]
    check_scene_target(output, scenes)
    save_rows(
        output,
        class_rows([(path.name, one.worksheet) for path, one in zip(paths, scenes, strict=True)]),
    )


def _scene_of(source: str, label: str | None, has_no_label: bool) -> Scene:
    lecture, lesson = lectures().get(source), find_lesson(source)
    paths = lecture.paths if lecture else [lesson] if lesson else []
    if not (paths or is_scene(Path(source)) or is_built_in(source)):
        if not Path(source).suffix and not Path(source).exists():
            require_one_of("SOURCE, unless it is a file,", source, [*lectures(), *lessons()])
        return table_scene(Path(source), label, "no label" if has_no_label else None)
    if label is not None or has_no_label:
        raise InputError("--label and --no-label apply only to a table of your own.")
    if not paths and is_built_in(source):
        return Scene(explore=opening_settings(find_source(source)))
    if not paths:
        return load_scene(Path(source))
    return Scene(worksheet=Worksheet(sheets=tuple(Sheet(load_lesson(path)) for path in paths)))

"""Read lessons and figure presets: TOML files of steps, each a scene with some text."""

import re
import tomllib
from functools import cache
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct, field
from msgspec.structs import replace

from kpm_engine.data.columns.roles import Chosen
from kpm_engine.data.columns.targets import TaskName
from kpm_engine.data.formats.opening import open_table
from kpm_engine.data.formats.table import Reading
from kpm_engine.data.sources.data_file import DataFile
from kpm_engine.data.sources.sources import find_source, is_built_in
from kpm_engine.runtime import files
from kpm_engine.runtime.arrays import Numbers
from kpm_engine.runtime.messages import InputError, require_one_of
from kpm_engine.workspaces.explore.settings import Settings, opening_settings
from kpm_engine.workspaces.labs.settings import NoiseSettings
from kpm_engine.workspaces.panels import PANELS_BY_WORKSPACE
from kpm_engine.workspaces.scenes.archive import is_scene, load_scene
from kpm_engine.workspaces.scenes.goal import Goal
from kpm_engine.workspaces.scenes.scene import Scene, name_the_plane, name_the_tab, with_tab_for
from kpm_engine.workspaces.scenes.worksheet import Lesson, Prediction, Step

VERSION = 3
MAX_BYTES = 1_000_000
QUOTES = "Put text that has TeX in it between single quotes."
# Between double quotes, TOML reads the start of \beta, \frac or \theta as a control character.
LOST_BACKSLASH = re.compile(r"(?<!\\)(\\x08|\\x0c|\\r[a-z]|\\t(heta|au|imes|ilde|ext|o\b))")
# A lesson states only what differs from the defaults, so it must keep those that it was written on.
FORMAT_1_NOISE = NoiseSettings(smoothness=4.0, n=1_000, seed=4, more_plots=True)


class _Setting(Struct, kw_only=True, forbid_unknown_fields=True):
    """What a lesson sets for all its steps, and each step can set again."""

    data: str | None = None
    file: str | None = None
    label: str | None = None
    panels: list[str] | None = None
    controls: tuple[str, ...] | None = None
    scene: dict[str, Any] = {}


class _PredictionEntry(Struct, kw_only=True, forbid_unknown_fields=True):
    question: str
    options: list[str]
    answer: int
    reveal: str = ""
    panels: list[str] | None = None
    scene: dict[str, Any] = {}


class _StepEntry(_Setting, kw_only=True):
    title: str
    text: str = ""
    formula: str = ""
    watch: str | None = None
    task: str = field(default="", name="try")
    functions: int | None = None
    predict: _PredictionEntry | None = None
    goal: Goal | None = None
    ask: str = ""


class _LessonEntry(_Setting, kw_only=True):
    title: str
    step: list[_StepEntry]
    format: int = 1


def load_lesson(path: Path) -> Lesson[Scene]:
    with files.naming(str(path)):
        return parse_lesson(read_lesson(path), path.parent)


def read_lesson(path: Path) -> str:
    with files.reading(path) as file:
        raw = file.read(MAX_BYTES + 1)
    if len(raw) > MAX_BYTES:
        raise InputError(f"A lesson has at most {MAX_BYTES // 10**6} MB.")
    try:
        return raw.decode("utf-8-sig")
    except UnicodeError:
        raise InputError("This is not a valid lesson: save it as UTF-8.") from None


def parse_lesson(text: str, folder: Path) -> Lesson[Scene]:
    """Build a lesson from its TOML. The files that it names are looked for in the folder."""
    try:
        plain = tomllib.loads(text)
        if isinstance(version := plain.get("format"), int) and version > VERSION:
            raise InputError(f"The lesson has format {version}, from a newer KPM Explorer.")
        entry = msgspec.convert(plain, _LessonEntry)
    except (tomllib.TOMLDecodeError, msgspec.ValidationError, RecursionError) as error:
        advice = f" {QUOTES}" if "escape" in str(error) or "hex" in str(error) else ""
        raise InputError(f"This is not a valid lesson: {error}.{advice}") from None
    if not entry.step:
        raise InputError("A lesson needs at least one [[step]].")
    steps, start = [], cache(_starting_scene)
    is_confined = entry.format > 1 or any(s.predict or s.goal or s.ask for s in entry.step)
    if entry.format > 1 and LOST_BACKSLASH.search(repr(entry.step)):
        raise InputError(f"A formula has lost its backslashes. {QUOTES}")
    for number, step in enumerate(entry.step, 1):
        origin = step if step.file or step.data else entry
        try:
            scene = start(folder, origin.file, origin.data, step.label or origin.label, is_confined)
            if entry.format == 1 and not origin.file:
                scene = replace(scene, labs=replace(scene.labs, noise=FORMAT_1_NOISE))
            steps.append(_step(entry, step, scene))
            steps[-1].check()
        except (InputError, msgspec.ValidationError) as error:
            raise InputError(f"Step {number}: {error}") from None
    return Lesson(_one_line(entry.title), tuple(steps))


def _starting_scene(
    folder: Path, file: str | None, data: str | None, label: str | None, is_confined: bool
) -> Scene:
    name = file or data or Settings().source.name
    is_own = bool(file) or (bool(Path(name).suffix) and not is_built_in(name))
    is_table = is_own and not is_scene(Path(name))
    # A lesson may come from anyone, and what it opens is kept with the answers that are handed in.
    is_outside = is_own and not (folder / name).resolve().is_relative_to(folder.resolve())
    if is_outside and (is_table or is_confined):
        raise InputError(f"The file {name} must be in the lesson's folder, or below it.")
    if is_table:
        try:
            return table_scene(folder / name, label)
        except InputError as error:
            raise InputError(str(error).replace("--label", "the key label")) from None
    if label is not None:
        raise InputError("label applies only to a table of your own.")
    if is_own:
        return load_scene(folder / name).view_alone()
    return Scene(explore=Settings(source=find_source(name)))


def table_scene(path: Path, label: str | None, task: TaskName | None = None) -> Scene:
    """Open a table as the window would."""
    table = open_table(path, Reading(), None, [label] if label else [])
    with files.naming(str(path)):
        roles: Chosen = ((table.find(label), "label"),) if label else ()
    source = DataFile(name=str(path), table=table, roles=roles, task=task)
    source.meaning()  # so that a label that cannot be guessed is asked for at once
    if task == "no label":
        return Scene(workspace="spectrum", spectrum=Scene().spectrum.for_table(source))
    return Scene(explore=opening_settings(source))


def _step(lesson: _LessonEntry, step: _StepEntry, start: Scene) -> Step[Scene]:
    panels = (lesson.panels or []) if step.panels is None else step.panels
    scene, predict = _changed(start, panels, step.watch, lesson.scene, step.scene), None
    if (asked := step.predict) is not None:
        after = panels if asked.panels is None else asked.panels
        predict = Prediction(
            question=_one_line(asked.question),
            options=tuple(map(_one_line, asked.options)),
            answer=asked.answer,
            reveal=_one_line(asked.reveal),
            scene=_changed(start, after, step.watch, lesson.scene, step.scene, asked.scene),
            panels=tuple(after),
        )
    if (goal := step.goal) is not None:
        if scene.workspace != "explore":
            raise InputError("A goal can be set only in Explore.")
        goal.check_data(scene.explore.source)
    return Step(
        title=_one_line(step.title),
        text=_one_line(step.text),
        formula=_one_line(step.formula).strip("$"),
        task=_one_line(step.task),
        scene=scene,
        panels=tuple(panels),
        controls=lesson.controls if step.controls is None else step.controls,
        watch=step.watch,
        functions=step.functions,
        predict=predict,
        goal=goal and replace(goal, text=_one_line(goal.text)),
        ask=_one_line(step.ask),
    )


def _changed(start: Scene, panels: list[str], watch: str | None, *changes: dict[str, Any]) -> Scene:
    """Apply a lesson's keys to a scene, and open the tab that holds the panels."""
    arrays: dict[str, Numbers] = {}
    plain = as_builtins(start, arrays)
    view = plain["explore"]["view"]
    view |= {"components": True, "svm": False}  # keys of earlier formats
    for keys in changes:
        _merge(plain, keys, "scene")
    name_the_plane(view)
    name_the_tab(view)
    scene = msgspec.convert(plain, Scene, dec_hook=lambda _, name: arrays.get(str(name)))
    scene.check()
    named = [*panels, *filter(None, [watch])]
    for name in named:
        require_one_of("A panel", name, list(PANELS_BY_WORKSPACE[scene.workspace]))
    if panels and watch:
        require_one_of("watch", watch, panels)
    return with_tab_for(scene, named)


def as_builtins(scene: Scene, arrays: dict[str, Numbers]) -> Any:
    """Convert a scene to built-in types. Each array is put in `arrays` and replaced by its key."""

    def name(numbers: Numbers) -> str:
        arrays[numbers.digest] = numbers
        return numbers.digest

    plain = msgspec.to_builtins(scene.view_alone(), enc_hook=name)
    del plain["worksheet"]
    return plain


def _merge(plain: dict[str, Any], changes: dict[str, Any], where: str) -> None:
    for key, value in changes.items():
        require_one_of(f"A key of {where}", key, list(plain))
        if isinstance(value, dict) and isinstance(plain[key], dict):
            _merge(plain[key], value, f"{where}.{key}")
        else:
            # TOML has no null.
            plain[key] = None if value == "none" else value


def _one_line(text: str) -> str:
    return " ".join(text.split())

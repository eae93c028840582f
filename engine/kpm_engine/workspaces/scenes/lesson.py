"""Read lessons and figure presets: TOML files of steps, each a scene with some text."""

import re
import tomllib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct, field
from msgspec.structs import replace

from kpm_engine.datasets.data_file import DataFile
from kpm_engine.datasets.painted import Painted
from kpm_engine.datasets.sources import find_source
from kpm_engine.runtime import files
from kpm_engine.runtime.arrays import Numbers
from kpm_engine.runtime.assets import ASSETS
from kpm_engine.runtime.messages import InputError, require_one_of, require_whole
from kpm_engine.workspaces.panels import PANELS_BY_WORKSPACE
from kpm_engine.workspaces.scenes.archive import load_scene
from kpm_engine.workspaces.scenes.scene import Scene, name_the_plane, with_tab_for

ENDING = ".toml"
VERSION = 1
MAX_BYTES = 1_000_000
LESSONS, PRESETS = ASSETS / "lessons", ASSETS / "figures"


class _Setting(Struct, kw_only=True, forbid_unknown_fields=True):
    """What a lesson sets for all its steps, and each step can set again."""

    data: str | None = None
    file: str | None = None
    panels: list[str] | None = None
    scene: dict[str, Any] = {}


class _StepEntry(_Setting, kw_only=True):
    title: str
    text: str = ""
    formula: str = ""
    watch: str | None = None
    task: str = field(default="", name="try")
    functions: int | None = None


class _LessonEntry(_Setting, kw_only=True):
    title: str
    step: list[_StepEntry]
    format: int = VERSION


@dataclass(frozen=True)
class Step:
    title: str
    text: str
    formula: str  # in TeX's notation
    task: str
    scene: Scene
    panels: tuple[str, ...]  # empty for all
    watch: str | None
    functions: int | None  # how many of a gallery a figure keeps


@dataclass(frozen=True)
class Lesson:
    title: str
    steps: tuple[Step, ...]

    def index_of(self, number: int | None) -> int:
        """Return the index of the step that --step names, or else of the first."""
        number = 1 if number is None else number
        require_whole("--step", number, 1, len(self.steps))
        return number - 1


def shipped(folder: Path) -> dict[str, Path]:
    """List a folder's lessons by name, in order. A number before the name only sets that order."""
    return {re.sub(r"^\d+-", "", path.stem): path for path in sorted(folder.glob(f"*{ENDING}"))}


def is_lesson(path: Path) -> bool:
    return path.suffix.lower() == ENDING


def find_lesson(name: str) -> Path | None:
    """Return the path of a user's TOML file, or of a built-in lesson or preset; else None."""
    if is_lesson(Path(name)):
        return Path(name)
    return (shipped(LESSONS) | shipped(PRESETS)).get(name)


def load_lesson(path: Path) -> Lesson:
    with files.naming(str(path)):
        with files.reading(path) as file:
            raw = file.read(MAX_BYTES + 1)
        if len(raw) > MAX_BYTES:
            raise InputError(f"A lesson has at most {MAX_BYTES // 10**6} MB.")
        try:
            plain = tomllib.loads(raw.decode("utf-8-sig"))
            if isinstance(version := plain.get("format"), int) and version > VERSION:
                raise InputError(f"The lesson has format {version}, from a newer KPM Explorer.")
            entry = msgspec.convert(plain, _LessonEntry)
        except (
            UnicodeError,
            tomllib.TOMLDecodeError,
            msgspec.ValidationError,
            RecursionError,
        ) as error:
            raise InputError(f"This is not a valid lesson: {error}.") from None
        if not entry.step:
            raise InputError("A lesson needs at least one [[step]].")
        steps, saved = [], cache(lambda name: load_scene(path.parent / name))
        for number, step in enumerate(entry.step, 1):
            try:
                steps.append(_step(entry, step, saved))
            except (InputError, msgspec.ValidationError) as error:
                raise InputError(f"Step {number}: {error}") from None
    return Lesson(entry.title, tuple(steps))


def as_step(scene: Scene) -> str:
    """Return the TOML of a step that shows this scene, for its author to fill in."""
    source = scene.explore.source
    lines = ["[[step]]", 'title = ""', 'text = ""', 'try = ""']
    if isinstance(source, DataFile | Painted) or scene.curve.table or scene.labs.stability.table:
        return "\n".join([*lines, 'file = "scene.kpm"  # save the scene under this name', ""])
    view = replace(scene.explore.view, aspect=Scene().explore.view.aspect, bounds=None)
    explore = replace(scene.explore, view=view, show=replace(scene.explore.show, pin=None))
    now, usual = (
        _as_builtins(replace(scene, explore=explore)),
        _as_builtins(_default_scene(source.name)),
    )
    parts = ("workspace", scene.workspace)
    changes = _changes({key: now[key] for key in parts}, usual, "scene")
    data = [f'data = "{source.name}"'] * (scene.workspace == "explore")
    return "\n".join([*lines, *data, *changes, ""])


def _step(lesson: _LessonEntry, step: _StepEntry, saved: Callable[[str], Scene]) -> Step:
    origin = step if step.file or step.data else lesson
    start = saved(origin.file) if origin.file else _default_scene(origin.data)
    arrays: dict[str, Numbers] = {}
    plain = _as_builtins(start, arrays)
    view = plain["explore"]["view"]
    view["components"] = True  # a lesson may choose its plane as the first release did
    for changes in (lesson.scene, step.scene):
        _merge(plain, changes, "scene")
    name_the_plane(view)
    scene = msgspec.convert(plain, Scene, dec_hook=lambda _, name: arrays.get(str(name)))
    scene.check()
    panels = (lesson.panels or []) if step.panels is None else step.panels
    named = [*panels, *filter(None, [step.watch])]
    for name in named:
        require_one_of("A panel", name, list(PANELS_BY_WORKSPACE[scene.workspace]))
    if panels and step.watch:
        require_one_of("watch", step.watch, panels)
    scene = with_tab_for(scene, named)
    words = (" ".join(text.split()) for text in (step.title, step.text, step.formula, step.task))
    title, text, formula, task = words
    return Step(title, text, formula, task, scene, tuple(panels), step.watch, step.functions)


def _default_scene(data: str | None) -> Scene:
    scene = Scene()
    return (
        replace(scene, explore=replace(scene.explore, source=find_source(data))) if data else scene
    )


def _as_builtins(scene: Scene, arrays: dict[str, Numbers] | None = None) -> Any:
    """Convert a scene to built-in types. Each array is put in `arrays` and replaced by its key."""

    def name(numbers: Numbers) -> str:
        ({} if arrays is None else arrays)[numbers.digest] = numbers
        return numbers.digest

    return msgspec.to_builtins(
        replace(scene, explore=scene.explore.with_stored(None)), enc_hook=name
    )


def _merge(plain: dict[str, Any], changes: dict[str, Any], where: str) -> None:
    for key, value in changes.items():
        require_one_of(f"A key of {where}", key, list(plain))
        if isinstance(value, dict) and isinstance(plain[key], dict):
            _merge(plain[key], value, f"{where}.{key}")
        else:
            # TOML has no null.
            plain[key] = None if value == "none" else value


def _changes(now: Any, usual: Any, where: str) -> list[str]:
    if isinstance(now, dict):
        usual = usual if isinstance(usual, dict) else {}
        return [
            line for key in now for line in _changes(now[key], usual.get(key), f"{where}.{key}")
        ]
    value = msgspec.json.encode("none" if now is None else now).decode()
    return [] if now == usual else [f"{where} = {value}"]

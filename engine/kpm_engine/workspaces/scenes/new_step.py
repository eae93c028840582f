"""Add a view to a lesson's file as its last step, and leave the rest of the file as it is."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from kpm_engine.runtime import files
from kpm_engine.runtime.messages import InputError
from kpm_engine.workspaces.scenes.archive import ENDING, save_scene
from kpm_engine.workspaces.scenes.lesson import VERSION, as_builtins, parse_lesson, read_lesson
from kpm_engine.workspaces.scenes.scene import Scene

RIGHT_MARK = "*"


@dataclass(frozen=True, kw_only=True)
class NewStep:
    scene: Scene
    title: str
    text: str = ""
    task: str = ""
    panels: tuple[str, ...] = ()
    question: str = ""
    options: tuple[str, ...] = ()  # which make the question a prediction; the right one is marked

    def check(self) -> None:
        if not self.title.strip():
            raise InputError("Give the step a title.")
        marked = sum(option.startswith(RIGHT_MARK) for option in self.options)
        if self.options and not self.question.strip():
            raise InputError("Options need a question.")
        if self.options and (marked != 1 or len(self.options) < 2):
            raise InputError(f"Give two options or more, with {RIGHT_MARK} before the right one.")


def add_step(path: Path, step: NewStep) -> int:
    """Add the step, and return its number. A lesson that does not exist takes its file's name."""
    step.check()
    scene, saved = _without_window(step.scene), None
    with files.naming(str(path)):
        heading = f"format = {VERSION}\n{_line('title', path.stem)}"
        text = read_lesson(path) if path.exists() else heading
        lines = [text.replace("\r\n", "\n").rstrip(), "", "[[step]]", *_words(step)]
        if scene.own_data or scene.explore.show.pin:  # too many numbers for the lesson's file
            names = (path.with_name(f"{path.stem}-{number}{ENDING}") for number in count(1))
            save_scene(scene, saved := next(name for name in names if not name.exists()))
            lines.append(_line("file", saved.name))
        else:
            lines.append(_line("data", scene.explore.source.name))
        try:
            # The step starts from whatever the lesson sets for all its steps.
            start = parse_lesson("\n".join([*lines, "panels = []"]), path.parent).steps[-1].scene
            now, usual = (as_builtins(one, {}) for one in (scene.portable(), start))
            lines += [_line("panels", step.panels), *_changes(now, usual, "scene"), ""]
            number = len(parse_lesson("\n".join(lines), path.parent).steps)
            files.write_atomically(path, "\n".join(lines).encode(errors="replace"))
        except BaseException:
            if saved is not None:
                saved.unlink(missing_ok=True)
            raise
    return number


def _without_window(scene: Scene) -> Scene:
    """Keep only the workspace on show, less what follows from the window's shape."""
    view = replace(scene.explore.view, aspect=Scene().explore.view.aspect, bounds=None)
    return replace(scene, explore=replace(scene.explore, view=view)).workspace_alone()


def _words(step: NewStep) -> Iterator[str]:
    words: dict[str, object] = {
        "title": step.title,
        "text": " ".join(step.text.split()),
        "try": step.task,
    }
    if step.options:
        marks = [option.startswith(RIGHT_MARK) for option in step.options]
        words["predict.question"] = step.question
        words["predict.options"] = [one.removeprefix(RIGHT_MARK).strip() for one in step.options]
        words["predict.answer"] = marks.index(True) + 1
    else:
        words["ask"] = step.question
    return (_line(key, value) for key, value in words.items() if value)


def _changes(now: Any, usual: Any, where: str) -> Iterator[str]:
    if isinstance(now, dict):
        for key in now:
            before = usual.get(key) if isinstance(usual, dict) else None
            yield from _changes(now[key], before, f"{where}.{key}")
    elif now != usual:
        yield _line(where, "none" if now is None else now)


def _line(key: str, value: object) -> str:
    """Write one key. JSON's strings, numbers and arrays are TOML's too, but for one character."""
    if isinstance(value, str) and value.isprintable() and "'''" not in value:
        quote = "'''" if "'" in value else "'"  # so that TeX can be typed into it as it is
        return f"{key} = {quote}{value}{quote}"
    return f"{key} = {msgspec.json.encode(value).decode()}".replace("\x7f", "")

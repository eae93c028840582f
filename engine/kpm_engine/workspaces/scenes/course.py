"""List the built-in lessons, in the order of the course, and the presets of figures."""

from functools import cache
from pathlib import Path

from msgspec import Struct, toml

from kpm_engine.runtime.folders import ASSETS

ENDING = ".toml"


class Lecture(Struct, frozen=True):
    title: str
    lessons: tuple[str, ...]

    @property
    def paths(self) -> list[Path]:
        return [ASSETS / "lessons" / f"{name}{ENDING}" for name in self.lessons]


@cache
def lectures() -> dict[str, Lecture]:
    course = toml.decode((ASSETS / "course.toml").read_bytes(), type=dict[str, list[Lecture]])
    return {f"lecture-{number}": one for number, one in enumerate(course["lecture"], 1)}


def lessons() -> dict[str, Path]:
    return {path.stem: path for lecture in lectures().values() for path in lecture.paths}


def neighbours_of(title: str) -> dict[int, Path]:
    """Return the lessons before and after a built-in one in its lecture, at −1 and 1."""
    for lecture in lectures().values():
        paths = dict(enumerate(lecture.paths))
        for here in (place for place, path in paths.items() if title_of(path) == title):
            return {by: paths[here + by] for by in (-1, 1) if here + by in paths}
    return {}


@cache
def title_of(built_in: Path) -> str:
    return toml.decode(built_in.read_bytes())["title"]


def presets() -> dict[str, Path]:
    return {path.stem: path for path in sorted((ASSETS / "figures").glob(f"*{ENDING}"))}


def is_lesson(path: Path) -> bool:
    return path.suffix.lower() == ENDING


def find_lesson(name: str) -> Path | None:
    """Return the path of a user's TOML file, or of a built-in lesson or preset; else None."""
    return Path(name) if is_lesson(Path(name)) else (lessons() | presets()).get(name)

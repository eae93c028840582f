"""The .kpm file: a zip archive of scene.json, and of the arrays that it names."""

import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace
from numpy.lib import format as npy

from kpm_engine.data.formats.archives import read_array, unpacked_size
from kpm_engine.data.sources.data_file import DataFile
from kpm_engine.data.sources.painted import Painted
from kpm_engine.results.stored.model import StoredModel
from kpm_engine.runtime import files
from kpm_engine.runtime.arrays import Numbers
from kpm_engine.runtime.messages import InputError
from kpm_engine.runtime.task import report
from kpm_engine.workspaces.explore.saved import model_of
from kpm_engine.workspaces.explore.settings import Settings
from kpm_engine.workspaces.explore.snapshot import Snapshot
from kpm_engine.workspaces.scenes.format_1 import from_format_1
from kpm_engine.workspaces.scenes.format_2 import (
    model_from_format_2,
    scene_from_format_2,
    views_from_format_2,
    with_label_of,
)
from kpm_engine.workspaces.scenes.scene import Scene, name_the_plane

ENDING = ".kpm"
FORMAT = "kpm-explorer scene"
VERSION = 3
INDEX = "scene.json"
MAX_BYTES = 8_000_000_000
MAX_INDEX_BYTES = 1_000_000_000
DEFLATED_UP_TO = 500_000  # larger arrays are stored as they are, to be saved and read quickly
NULL = msgspec.Raw(b"null")


class _Envelope(msgspec.Struct):
    format: str
    version: int
    scene: msgspec.Raw = NULL
    model: msgspec.Raw = NULL


def is_scene(path: Path) -> bool:
    return path.suffix.lower() == ENDING


def with_model(scene: Scene, shown: Snapshot | None = None) -> Scene:
    """Give the scene its model, ready to be saved. One that cannot be fitted is saved without."""
    if scene.shows_no_label and not isinstance(scene.explore.source, DataFile | Painted):
        return scene  # Explore has only the data that it opened on
    try:
        return replace(scene, explore=scene.explore.with_stored(model_of(scene.explore, shown)))
    except InputError:
        return scene


def save_scene(scene: Scene, path: Path) -> None:
    scene.check()  # or the file would not open
    if not scene.worksheet.answered:  # a lesson that was only looked at is not kept
        scene = replace(scene, worksheet=Scene().worksheet)
    _write(path, scene=scene.portable(), model=scene.explore.stored)


def save_model(model: StoredModel, path: Path) -> None:
    check_holds_no_scene(path)
    _write(path, scene=None, model=model.for_sharing())


def check_holds_no_scene(path: Path) -> None:
    """Refuse to put a model in the place of a scene, whose table and answers would be lost."""
    try:
        with zipfile.ZipFile(path) as archive:
            holds_scene = _envelope_of(archive).scene != NULL
    except (OSError, KeyError, ValueError, zipfile.BadZipFile):
        return  # there is no such file, or it is none of ours
    if holds_scene:
        raise InputError(
            f"{path.name} holds a scene, which the model alone would replace. Choose another name."
        )


def _write(path: Path, **contents: object) -> None:
    arrays: dict[str, Numbers] = {}

    def name_array(numbers: Numbers) -> str:
        arrays[name := f"arrays/{numbers.digest}.npy"] = numbers
        return name

    plain = _valid_text(msgspec.to_builtins(contents, enc_hook=name_array))
    if plain["scene"] is not None:
        del plain["scene"]["explore"]["saved"]
    index = msgspec.json.encode({"format": FORMAT, "version": VERSION, **plain})
    with files.replacing(path) as file, zipfile.ZipFile(file, "w") as archive:
        archive.writestr(_member(INDEX, 0), msgspec.json.format(index))
        for done, (name, numbers) in enumerate(arrays.items()):
            report("Saving", done / len(arrays))
            size = numbers.array.nbytes
            with archive.open(_member(name, size), "w", force_zip64=size > 10**9) as stream:
                npy.write_array(stream, numbers.array, allow_pickle=False)


def load_scene(path: Path) -> Scene:
    if (scene := load_any_scene(path)) is None:
        with files.naming(str(path)):
            raise InputError(
                "This file holds a model without its table. Use it with the command predict, "
                "or with kpm_engine.load."
            )
    return scene


def load_model(path: Path) -> StoredModel:
    """Load just the stored model. A scene that has none is fitted."""
    with _opened(path) as reader:
        model = reader.model()
    return model or model_of(_to_predict_with(load_scene(path)))


def load_any_scene(path: Path) -> Scene | None:
    """Load the scene, or return None if the file holds only a model."""
    with _opened(path) as reader:
        return reader.scene()


def _to_predict_with(scene: Scene) -> Settings:
    if scene.shows_no_label:
        raise InputError("This scene shows a table with no label, so it has no model.")
    return scene.explore


class _Refusal(InputError):
    """The file is sound, but cannot be used."""


@contextmanager
def _opened(path: Path) -> Iterator["_Reader"]:
    with files.naming(str(path)), files.reading(path) as file:
        if file.read(2) != b"PK":
            raise InputError("This is not a scene, or it is damaged.")
        try:
            with zipfile.ZipFile(file) as archive:
                yield _Reader(archive)
        except _Refusal:
            raise
        except Exception as error:  # zipfile, zlib, numpy and msgspec each have their own
            cause = " ".join(str(error).split())[:160].rstrip(".") or type(error).__name__
            raise InputError(f"The scene is damaged, and cannot be opened ({cause}).") from error


def _envelope_of(archive: zipfile.ZipFile) -> _Envelope:
    if unpacked_size(archive) > MAX_BYTES or archive.getinfo(INDEX).file_size > MAX_INDEX_BYTES:
        raise ValueError(f"it unpacks to more than the limit of {MAX_BYTES // 10**9} GB")
    return msgspec.json.decode(archive.read(INDEX), type=_Envelope)


class _Reader:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive, self._arrays = archive, dict[str, Numbers]()
        self._envelope = envelope = _envelope_of(archive)
        if envelope.format != FORMAT or envelope.version < 1:
            raise ValueError("it does not state its format")
        if envelope.version > VERSION:
            raise _Refusal(
                f"The scene has format {envelope.version}, from a newer KPM Explorer, and this one "
                f"reads up to format {VERSION}. Update the program to open it."
            )

    def model(self) -> StoredModel | None:
        if (plain := msgspec.json.decode(self._envelope.model)) is None:
            return None
        if self._envelope.version == 2:
            scene = msgspec.json.decode(self._envelope.scene)
            plain = model_from_format_2(plain, scene, partial(self._find_array, Numbers))
        model = msgspec.convert(plain, StoredModel, dec_hook=self._find_array)
        model.check()
        return model

    def scene(self) -> Scene | None:
        plain, model = msgspec.json.decode(self._envelope.scene), self.model()
        if plain is None and model is not None:
            return None
        explore = plain.get("explore", {})
        explore.pop("saved", None)
        if self._envelope.version <= 2:
            views_from_format_2(plain)
        if "components" in explore.get("view", {}):
            name_the_plane(explore["view"], bool(explore.get("show", {}).get("pin")))
        scene = msgspec.convert(plain, Scene, str_keys=True, dec_hook=self._find_array)
        scene = from_format_1(scene) if self._envelope.version == 1 else scene
        scene = scene_from_format_2(scene) if self._envelope.version <= 2 else scene
        scene = with_label_of(model, scene) if self._envelope.version == 2 else scene
        scene.check()
        return replace(scene, explore=scene.explore.with_stored(model))

    def _find_array(self, kind: type, name: Any) -> Numbers:
        if isinstance(name, Numbers):  # a conversion has made it
            return name
        if name not in self._arrays:
            member = self._archive.getinfo(name)
            with self._archive.open(member) as stream:
                self._arrays[name] = Numbers(read_array(stream, member.file_size))
        return self._arrays[name]


def _member(name: str, size: int) -> zipfile.ZipInfo:
    member = zipfile.ZipInfo(name)  # with no date, so that equal scenes give equal files
    member.compress_type = zipfile.ZIP_DEFLATED if size <= DEFLATED_UP_TO else zipfile.ZIP_STORED
    member.external_attr = 0o644 << 16
    return member


def _valid_text(value: Any) -> Any:
    """Replace what JSON cannot hold, such as bytes in a file's name that are not text."""
    if isinstance(value, str):
        return value.encode(errors="replace").decode()
    if isinstance(value, dict):
        return {key: _valid_text(item) for key, item in value.items()}
    return list(map(_valid_text, value)) if isinstance(value, list | tuple) else value

"""The .kpm file: a zip archive of scene.json, and of the arrays that it names."""

import zipfile
from pathlib import Path
from typing import Any

import msgspec
from numpy.lib import format as npy

from kpm_engine.datasets.sources import Benchmark
from kpm_engine.runtime import files
from kpm_engine.runtime.arrays import Numbers
from kpm_engine.runtime.messages import InputError
from kpm_engine.runtime.task import report
from kpm_engine.tables.archives import read_array, unpacked_size
from kpm_engine.workspaces.scenes.scene import Scene, name_the_plane

ENDING = ".kpm"
FORMAT = "kpm-explorer scene"
VERSION = 2
INDEX = "scene.json"
FORMAT_1_MAX_DIM = 50
MAX_BYTES = 8_000_000_000
MAX_INDEX_BYTES = 1_000_000_000
DEFLATED_UP_TO = 8_000_000  # larger arrays are stored as they are, so that saving stays quick


class _Envelope(msgspec.Struct):
    format: str
    version: int
    scene: msgspec.Raw = msgspec.Raw()


def is_scene(path: Path) -> bool:
    return path.suffix.lower() == ENDING


def save_scene(scene: Scene, path: Path) -> None:
    scene.check()  # or the file would not open
    arrays: dict[str, Numbers] = {}

    def name_array(numbers: Numbers) -> str:
        arrays[name := f"arrays/{numbers.digest}.npy"] = numbers
        return name

    plain = msgspec.to_builtins(scene.portable(), enc_hook=name_array)
    index = msgspec.json.encode({"format": FORMAT, "version": VERSION, "scene": _valid_text(plain)})
    with files.replacing(path) as file, zipfile.ZipFile(file, "w") as archive:
        archive.writestr(_member(INDEX, 0), msgspec.json.format(index))
        for done, (name, numbers) in enumerate(arrays.items()):
            report("Saving", done / len(arrays))
            size = numbers.array.nbytes
            with archive.open(_member(name, size), "w", force_zip64=size > 10**9) as stream:
                npy.write_array(stream, numbers.array, allow_pickle=False)


def load_scene(path: Path) -> Scene:
    with files.naming(str(path)), files.reading(path) as file:
        if file.read(2) != b"PK":
            raise InputError("This is not a scene, or it is damaged.")
        try:
            with zipfile.ZipFile(file) as archive:
                return _read(archive)
        except _NewerScene:
            raise
        except Exception as error:  # zipfile, zlib, numpy and msgspec each have their own
            cause = " ".join(str(error).split())[:160].rstrip(".") or type(error).__name__
            raise InputError(f"The scene is damaged, and cannot be opened ({cause}).") from error


class _NewerScene(InputError):
    pass


def _read(archive: zipfile.ZipFile) -> Scene:
    if unpacked_size(archive) > MAX_BYTES or archive.getinfo(INDEX).file_size > MAX_INDEX_BYTES:
        raise ValueError(f"it unpacks to more than the limit of {MAX_BYTES // 10**9} GB")
    envelope = msgspec.json.decode(archive.read(INDEX), type=_Envelope)
    if envelope.format != FORMAT or envelope.version < 1:
        raise ValueError("it does not state its format")
    if envelope.version > VERSION:
        raise _NewerScene(
            f"The scene has format {envelope.version}, from a newer KPM Explorer, and this one "
            f"reads up to format {VERSION}. Update the program to open it."
        )
    arrays: dict[str, Numbers] = {}

    def find_array(_: type, name: Any) -> Numbers:
        if name not in arrays:
            member = archive.getinfo(name)
            with archive.open(member) as stream:
                arrays[name] = Numbers(read_array(stream, member.file_size))
        return arrays[name]

    plain = msgspec.json.decode(envelope.scene)
    explore = plain.get("explore", {})
    if "components" in explore.get("view", {}):
        name_the_plane(explore["view"], bool(explore.get("show", {}).get("pin")))
    for source in (explore.get("source"), plain.get("spectrum", {}).get("law")):
        if isinstance(source, dict) and source.get("type") == "DataFile":
            source.setdefault("task", "classification")  # the only one in a scene without this key
    scene = msgspec.convert(plain, Scene, dec_hook=find_array)
    scene = _from_format_1(scene) if envelope.version == 1 else scene
    scene.check()
    return scene


def _from_format_1(scene: Scene) -> Scene:
    """Keep what the user chose, and let what was only a default follow today's defaults."""
    model = scene.explore.model
    changes: dict[str, Any] = {}
    if not model.balanced and not model.is_set_by_hand:
        changes["balanced"] = None  # format 1 could not say "not set"
    # A λ or a stretch was chosen on a curve that ended at D = 50, and gives its D only there.
    reads_curve = model.dim is None and model.is_set_by_hand and model.rule_name != "auto"
    if reads_curve and model.max_dim is None and not isinstance(scene.explore.source, Benchmark):
        changes["max_dim"] = FORMAT_1_MAX_DIM
    return msgspec.structs.replace(scene, explore=scene.explore.changed("model", **changes))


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

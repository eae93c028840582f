"""Digests that tell whether two computations have the same inputs and the same code."""

from collections.abc import Iterator
from dataclasses import fields, is_dataclass
from functools import cache
from hashlib import sha256
from pathlib import Path
from types import FunctionType

import numpy as np
from msgspec import Struct, structs


def fingerprint(*values: object) -> str:
    """Hash the contents of arrays, records and plain values, the same way in every process."""
    digest = sha256()
    for piece in _pieces(values):
        digest.update(piece)
    return digest.hexdigest()[:32]


@cache
def engine_fingerprint() -> str:
    """Hash the engine's source, since a checkout changes without a new version number."""
    root = Path(__file__).parent.parent
    names = sorted(path.relative_to(root).as_posix() for path in root.rglob("[!.]*.py"))
    return fingerprint([(name, (root / name).read_text(encoding="utf-8")) for name in names])


def _pieces(value: object) -> Iterator[bytes]:
    yield type(value).__name__.encode()
    if isinstance(value, np.ndarray):
        yield f"{value.dtype}{value.shape}".encode()
        yield repr(value.tolist()).encode() if value.dtype.hasobject else value.tobytes()
    elif isinstance(value, Struct):
        yield from _pieces(structs.astuple(value))
    elif is_dataclass(value):
        yield from _pieces([getattr(value, field.name) for field in fields(value)])
    elif isinstance(value, tuple | list):
        yield f"{len(value)}:".encode()
        for item in value:
            yield from _pieces(item)
    elif isinstance(value, FunctionType):  # its repr holds an address
        yield f"{value.__module__}.{value.__qualname__};".encode()
    else:
        yield f"{value!r};".encode()

"""Open archives, compressed files and arrays, checking sizes first and never unpickling."""

import bz2
import gzip
import lzma
import math
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import PurePosixPath
from tempfile import SpooledTemporaryFile
from typing import IO, Any, BinaryIO, cast

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from kpm_engine.data.formats.limits import check_bytes
from kpm_engine.runtime.messages import InputError, quoted_list
from kpm_engine.runtime.task import checkpoint

BLOCK = 1 << 22


UNPACKERS: dict[bytes, Callable[[BinaryIO], Any]] = {
    b"\x1f\x8b": gzip.open,
    **{b"BZh%d1AY" % level: bz2.open for level in range(1, 10)},
    b"\xfd7zXZ": lzma.open,
}
KEPT_IN_MEMORY = 64_000_000
NOT_TABLES = ("readme", "license", "licence", "index", "sample_submission")


@contextmanager
def unpacked(stream: IO[bytes]) -> Iterator[BinaryIO]:
    """Copy a stream to where it can be read again. Its stated size is not trusted."""
    with stream, SpooledTemporaryFile(KEPT_IN_MEMORY) as copy:
        while block := stream.read(BLOCK):
            checkpoint()
            copy.write(block)
            check_bytes(copy.tell(), unpacked=True)
        yield cast(BinaryIO, copy)


def tables_in(archive: zipfile.ZipFile, endings: tuple[str, ...]) -> list[str]:
    """List the members that may be tables: training rows first, and then the largest."""
    sizes = {
        member.filename: member.file_size
        for member in archive.infolist()
        if not member.is_dir()
        and not any(part.startswith((".", "__MACOSX")) for part in member.filename.split("/"))
    }
    paths = {name: PurePosixPath(name.casefold()) for name in sizes}
    names = [n for n, p in paths.items() if p.suffix[1:] in endings and p.stem not in NOT_TABLES]
    if not names and len(sizes) != 1:
        raise InputError(f"This archive holds no table, only {quoted_list([*sizes]) or 'folders'}.")
    return sorted(
        names or sizes,
        key=lambda n: ("train" not in paths[n].name, "test" in paths[n].name, -sizes[n]),
    )


def unpacked_size(archive: zipfile.ZipFile) -> int:
    """Sum the members' stated sizes. zipfile never reads more than a member's entry states."""
    return sum(member.file_size for member in archive.infolist())


def read_array(stream: IO[bytes], size: int) -> NDArray[Any]:
    """Read an array in numpy's .npy format from a stream of `size` bytes."""
    is_old = npy.read_magic(stream) == (1, 0)
    read_header = npy.read_array_header_1_0 if is_old else npy.read_array_header_2_0
    shape, is_fortran, dtype = read_header(stream)
    if dtype.hasobject:
        raise InputError(
            "An array holds Python objects, which are not safe to load. "
            "Save it as numbers, or as text with astype(str)."
        )
    length = math.prod(shape) * dtype.itemsize
    if not 0 <= length <= size or not dtype.itemsize:
        raise ValueError("an array is larger than the file that holds it")
    raw = np.empty(length, dtype=np.uint8)
    for start in range(0, length, BLOCK):
        checkpoint()
        block = stream.read(min(BLOCK, length - start))
        raw[start : start + BLOCK] = np.frombuffer(block, np.uint8).reshape(
            min(BLOCK, length - start)
        )
    stream.read(1)  # reaching the end checks the archive's checksum
    return raw.view(dtype).reshape(shape, order="F" if is_fortran else "C")

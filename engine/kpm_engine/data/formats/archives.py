"""Open archives, compressed files and arrays, checking sizes first and never unpickling."""

import bz2
import gzip
import lzma
import math
import re
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from tempfile import SpooledTemporaryFile
from typing import IO, Any, BinaryIO, cast

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from kpm_engine.data.formats.limits import check_bytes
from kpm_engine.runtime.messages import InputError
from kpm_engine.runtime.task import checkpoint

BLOCK = 1 << 22
UNPACKERS: dict[bytes, Callable[[BinaryIO], Any]] = {  # by the pattern of the first bytes
    rb"\x1f\x8b": gzip.open,
    rb"BZh[1-9]1AY": bz2.open,
    rb"\xfd7zXZ": lzma.open,
}
KEPT_IN_MEMORY = 64_000_000
_NO_DATA = re.compile(
    r"/$|(^|/)(\.[^./]|__MACOSX|(readme|licen[cs]e|index|sample_submission)(\.\w+)?$)", re.I
)


@contextmanager
def unpacked(stream: IO[bytes]) -> Iterator[BinaryIO]:
    """Copy a stream to where it can be read again. Its stated size is not trusted."""
    with stream, SpooledTemporaryFile(KEPT_IN_MEMORY) as copy:
        while block := stream.read(BLOCK):
            checkpoint()
            copy.write(block)
            check_bytes(copy.tell(), unpacked=True)
        yield cast(BinaryIO, copy)


def files_in(archive: zipfile.ZipFile) -> list[str]:
    """List the members that may hold data, the largest first."""
    members = sorted(archive.infolist(), key=lambda member: -member.file_size)
    return [member.filename for member in members if not _NO_DATA.search(member.filename)]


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
    for part in np.split(raw, range(BLOCK, length, BLOCK)):
        checkpoint()
        part[:] = np.frombuffer(stream.read(len(part)), np.uint8).reshape(len(part))
    stream.read(1)  # reaching the end checks the archive's checksum
    return raw.view(dtype).reshape(shape, order="F" if is_fortran else "C")

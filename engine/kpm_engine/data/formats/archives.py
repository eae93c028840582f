"""Open zip archives and the arrays in them, checking sizes first and never unpickling."""

import math
import zipfile
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from kpm_engine.runtime.messages import InputError
from kpm_engine.runtime.task import checkpoint

BLOCK = 1 << 22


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

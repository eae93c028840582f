"""Read the variables of a MATLAB file."""

import io
import math
import struct
import warnings
import zlib
from typing import Any, BinaryIO

import numpy as np

from kpm_engine.data.formats.arrays import Tree
from kpm_engine.data.formats.limits import check_bytes, check_shape
from kpm_engine.data.formats.matlab_hdf5 import as_variable, read_matlab_hdf5
from kpm_engine.runtime.task import checkpoint

HEADER_BYTES = 128
MATRIX, COMPRESSED = 14, 15
PLAIN_TYPES = frozenset((1, 2, 3, 4, 5, 6, 7, 9, 12, 13, 16, 17, 18))
CONTAINER_CLASSES = (1, 2, 3)  # cells, structs and objects
MAX_DEPTH = 20


def read_matlab(file: BinaryIO) -> Tree:
    from scipy.io import loadmat
    from scipy.io.matlab import matfile_version

    version = matfile_version(file)[0]
    if version == 2:
        return read_matlab_hdf5(file)
    if version == 1:
        _check_elements(file)
    file.seek(0)
    with warnings.catch_warnings(action="ignore"):
        variables = loadmat(file)
    return {name: _value(one) for name, one in variables.items() if not name.startswith("__")}


def _value(value: Any) -> Any:
    if hasattr(value, "toarray"):
        check_shape(max(value.shape), min(value.shape))
        if value.format == "csc":
            value.check_format()
        value = value.toarray()
    if value.dtype.names:  # a struct
        return {f: _value(value.flat[0][f]) for f in value.dtype.names if value.size == 1}
    return as_variable(value)


def _check_elements(file: BinaryIO) -> None:
    """Check the types and sizes that the file states. scipy trusts them, and can crash."""
    file.seek(HEADER_BYTES - 2)
    order = "<" if file.read(2) == b"IM" else ">"
    starts, total = [], 0
    while len(tag := file.read(8)) == 8:
        kind, length = struct.unpack(order + "II", tag)
        starts.append((file.tell(), kind, length))
        size = length
        if kind == COMPRESSED:
            inner = zlib.decompressobj().decompress(file.read(min(length, 4_096)), 8)
            size = struct.unpack(order + "II", inner)[1]
        total += size
        check_bytes(total, unpacked=True)
        file.seek(starts[-1][0] + length, io.SEEK_SET)
    for start, kind, length in starts:
        file.seek(start)
        body = file.read(length)
        if kind == COMPRESSED:
            body = zlib.decompressobj().decompress(body, total + 8)[8:]
        _check_matrix(memoryview(body), order, MAX_DEPTH)


def _check_matrix(body: memoryview, order: str, depth: int) -> None:
    checkpoint()
    parts, place = [], 0
    while place + 8 <= len(body):
        kind, length = struct.unpack_from(order + "II", body, place)
        is_small = kind >> 16
        start = place + (4 if is_small else 8)
        kind, length = (kind & 0xFFFF, kind >> 16) if is_small else (kind, length)
        if kind not in {*PLAIN_TYPES, MATRIX} or start + length > len(body) or not depth:
            raise ValueError("an element has an unknown type or size")
        parts.append((kind, body[start : start + length]))
        place = place + 8 if is_small else start + length + -length % 8
    if not parts:
        return
    flags = struct.unpack_from(order + "I", parts[0][1])[0]
    kind, matrices = flags & 0xFF, [part for kind, part in parts if kind == MATRIX]
    for matrix in matrices:
        _check_matrix(matrix, order, depth - 1)
    if kind in CONTAINER_CLASSES:
        shape = np.frombuffer(parts[1][1], order + "i4").tolist()
        is_valid = math.prod(shape) <= max(len(matrices), 1)
    else:
        arrays = (3 if kind == 5 else 1) + bool(flags & 0x800)  # sparse, and complex
        is_valid = kind > 15 or (not matrices and len(parts) == 3 + arrays)
    if not is_valid or len(parts[0][1]) != 8:
        raise ValueError("a variable lacks some of its parts")

"""Tell a file's format by its contents, and read it."""

import io
import zipfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from msgspec.structs import replace

from kpm_engine.runtime import files
from kpm_engine.runtime.messages import InputError, require_one_of, require_whole
from kpm_engine.tables.archives import read_array, unpacked_size
from kpm_engine.tables.arff import is_arff, read_arff
from kpm_engine.tables.arrays import table_of_arrays
from kpm_engine.tables.delimited import read_delimited, take_head
from kpm_engine.tables.libsvm import is_libsvm, read_libsvm
from kpm_engine.tables.limits import MAX_BYTES, MAX_ROWS, check_bytes
from kpm_engine.tables.matlab import read_matlab
from kpm_engine.tables.table import Reading, Table
from kpm_engine.tables.text import TextFile
from kpm_engine.tables.transcript import Transcript
from kpm_engine.tables.workbook import read_workbook

ENDINGS = ("csv", "tsv", "txt", "data", "dat", "asc", "xlsx", "arff", "tab", "libsvm", "mat", "npz")
_COMPRESSED = "This file is compressed. Unpack it first."
REFUSED = {
    b"\xd0\xcf\x11\xe0": "This is an old or encrypted Excel file. Save it as .xlsx or CSV.",
    b"%PDF-": "This is a PDF, not a table. Save the table as CSV.",
    b"PAR1": "Parquet files are not read. Save the table as CSV.",
    b"\x1f\x8b": _COMPRESSED,
    b"BZh91": _COMPRESSED,
    b"\xfd7zXZ": _COMPRESSED,
}


def read_table(
    origin: Path | bytes,
    reading: Reading | None = None,
    expected: Collection[str] = (),
    transcript: Transcript | None = None,
) -> Table:
    """Read a file or its bytes. A first row that holds `expected` names is the header."""
    reading = reading or Reading()
    if reading.decimal is not None:
        require_one_of("decimal", reading.decimal, [".", ","])
    if reading.skip is not None:
        require_whole("skip", reading.skip, 0, MAX_ROWS)
    if isinstance(origin, bytes):
        return _read(io.BytesIO(origin), "", reading, expected, transcript)
    with files.naming(str(origin)), files.reading(origin) as file:
        is_pipe = not file.seekable()
        stream = io.BytesIO(file.read(MAX_BYTES + 1)) if is_pipe else file
        return _read(stream, origin.suffix.lower(), reading, expected, transcript)


def _read(
    file: BinaryIO,
    ending: str,
    reading: Reading,
    expected: Collection[str],
    transcript: Transcript | None,
) -> Table:
    size = file.seek(0, io.SEEK_END)
    check_bytes(size)
    file.seek(0)
    start = file.read(16)
    file.seek(0)
    for magic, refusal in REFUSED.items():
        if start.startswith(magic):
            raise InputError(refusal)
    if start.startswith(b"PK\x03\x04"):
        with _reporting_corruption("a workbook or an .npz file"):
            return _read_archive(file, reading, expected, transcript)
    if start.startswith(b"\x93NUMPY"):
        with _reporting_corruption("a NumPy array"):
            return table_of_arrays(
                {"array": read_array(file, size)}, "NumPy", reading.sheet, transcript
            )
    if start.startswith((b"MATLAB 5.0 MAT", b"MATLAB 7.3 MAT")) or (
        ending == ".mat" and 0 in start
    ):
        with _reporting_corruption("a MAT file"):
            return table_of_arrays(read_matlab(file), "MATLAB", reading.sheet, transcript)

    text = TextFile(file, reading.encoding)
    table = _read_text(text, reading, expected, transcript)
    return replace(table, diagnostics=(*text.diagnostics, *table.diagnostics))


def _read_text(
    text: TextFile, reading: Reading, expected: Collection[str], transcript: Transcript | None
) -> Table:
    lines = text.lines()
    head = take_head(lines)
    lines.close()
    if is_arff(head):
        return read_arff(text, transcript)
    if reading.separator is None and is_libsvm(head):
        return read_libsvm(text, transcript)
    if (
        "".join(head[:3])
        .lstrip()
        .lower()
        .startswith(('{"', "[{", "{\n", "[\n", "<?xml", "<!doctype", "<html"))
    ):
        raise InputError("This is JSON, XML or a web page, not a table. Save the table as CSV.")
    return read_delimited(text, reading, expected, transcript)


def _read_archive(
    file: BinaryIO, reading: Reading, expected: Collection[str], transcript: Transcript | None
) -> Table:
    with zipfile.ZipFile(file) as archive:
        names = archive.namelist()
        if "scene.json" in names:
            raise InputError("This is a scene, for the window or the commands figure and predict.")
        check_bytes(unpacked_size(archive), unpacked=True)
        if "[Content_Types].xml" in names:
            return read_workbook(file, reading, expected, transcript)
        if not any(name.endswith(".npy") for name in names):
            raise InputError("This archive is neither .xlsx nor .npz. Save the table as CSV.")
        arrays = {}
        for member in archive.infolist():
            with archive.open(member) as stream:
                arrays[member.filename.removesuffix(".npy")] = read_array(stream, member.file_size)
    return table_of_arrays(arrays, "NumPy", reading.sheet, transcript)


@contextmanager
def _reporting_corruption(kind: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # the libraries raise many kinds on a damaged file
        cause = " ".join(str(error).split())[:80] or type(error).__name__
        raise InputError(f"The file is corrupt, or is not {kind} ({cause}).") from error

"""Tell a file's format by its contents, and read it."""

import io
import re
import zipfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import BinaryIO

from msgspec.structs import replace

from kpm_engine.data.formats.archives import (
    UNPACKERS,
    read_array,
    tables_in,
    unpacked,
    unpacked_size,
)
from kpm_engine.data.formats.arff import is_arff, read_arff
from kpm_engine.data.formats.arrays import table_of_arrays
from kpm_engine.data.formats.delimited import read_delimited, take_head
from kpm_engine.data.formats.json_records import is_json, read_json
from kpm_engine.data.formats.libsvm import is_libsvm, read_libsvm
from kpm_engine.data.formats.limits import MAX_BYTES, MAX_ROWS, check_bytes
from kpm_engine.data.formats.matlab import read_matlab
from kpm_engine.data.formats.table import Reading, Table
from kpm_engine.data.formats.text import TextFile
from kpm_engine.data.formats.transcript import Transcript
from kpm_engine.data.formats.typed_files import read_parquet, read_r, read_statistical
from kpm_engine.data.formats.workbook import read_workbook
from kpm_engine.runtime import files
from kpm_engine.runtime.messages import (
    Diagnostic,
    InputError,
    quoted_list,
    require_one_of,
    require_whole,
)
from kpm_engine.runtime.task import Cancelled

ENDINGS = (
    *("csv", "tsv", "txt", "data", "dat", "asc", "arff", "tab", "libsvm", "json", "jsonl"),
    *("xlsx", "xlsm", "xlsb", "xls", "ods", "parquet", "sav", "zsav", "dta", "rda", "rdata", "rds"),
    *("mat", "npz", "npy", "gz", "bz2", "xz", "zip"),
)
MAX_LAYERS = 3  # of packing, such as an .npz in a .zip
_STATA = re.compile(rb"<stata_dta>|[\x66-\x73][\x01\x02]\x01")
_R = re.compile(rb"RD[ABX][23]\n|X\n\0\0\0[\x02\x03]")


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
    reader = _Reader(reading, expected, transcript)
    if isinstance(origin, bytes):
        return reader.read(io.BytesIO(origin), "")
    with files.naming(str(origin)), files.reading(origin) as file:
        is_pipe = not file.seekable()
        return reader.read(io.BytesIO(file.read(MAX_BYTES + 1)) if is_pipe else file, origin.name)


@dataclass(frozen=True)
class _Reader:
    reading: Reading
    expected: Collection[str]
    transcript: Transcript | None
    layers: int = 0

    def read(self, file: BinaryIO, name: str) -> Table:
        size, sheet, transcript = file.seek(0, io.SEEK_END), self.reading.sheet, self.transcript
        check_bytes(size)
        file.seek(0)
        start = file.read(262)
        file.seek(0)
        if start.startswith(b"%PDF-"):
            raise InputError("This is a PDF, not a table. Save the table as CSV.")
        if start[257:] == b"ustar":
            raise InputError("This is a tar archive. Unpack it, and open the table in it.")
        for magic, unpack in UNPACKERS.items():
            if start.startswith(magic):
                with _reporting_corruption("a compressed file"), unpacked(unpack(file)) as inner:
                    return self._inside(self.reading).read(inner, PurePath(name).stem)
        if start.startswith(b"PK\x03\x04"):
            with _reporting_corruption("a workbook or a zip archive"):
                return self._read_archive(file)
        if start.startswith(b"\xd0\xcf\x11\xe0"):
            with _reporting_corruption("an Excel file without a password"):
                return self._read_workbook(file, "xls")
        if start.startswith(b"PAR1"):
            with _reporting_corruption("a Parquet file"):
                return read_parquet(file, transcript)
        if start.startswith((b"$FL2", b"$FL3")) or _STATA.match(start):
            kind = "SPSS" if start.startswith(b"$") else "Stata"
            with _reporting_corruption(f"a file of {kind}"):
                return read_statistical(file, kind, transcript)
        if _R.match(start):
            with _reporting_corruption("a file of R data"):
                return read_r(file, sheet, transcript)
        if start.startswith(b"\x93NUMPY"):
            with _reporting_corruption("a NumPy array"):
                arrays = {"array": read_array(file, size)}
                return table_of_arrays(arrays, "NumPy", sheet, transcript)
        is_bare_mat = name.lower().endswith(".mat") and 0 in start[:16]
        if start.startswith((b"MATLAB 5.0 MAT", b"MATLAB 7.3 MAT")) or is_bare_mat:
            with _reporting_corruption("a MAT file"):
                return table_of_arrays(read_matlab(file), "MATLAB", sheet, transcript)
        text = TextFile(file, self.reading.encoding, is_json([start.decode("ascii", "ignore")]))
        table = self._read_text(text)
        return replace(table, diagnostics=(*text.diagnostics, *table.diagnostics))

    def _read_text(self, text: TextFile) -> Table:
        lines = text.lines()
        head = take_head(lines)
        lines.close()
        if is_arff(head):
            return read_arff(text, self.transcript)
        if self.reading.separator is None and is_libsvm(head):
            return read_libsvm(text, self.transcript)
        if self.reading.separator is None and is_json(head):
            return read_json(text, self.transcript)
        if "".join(head[:3]).lstrip().lower().startswith(("<?xml", "<!doctype", "<html")):
            raise InputError("This is XML or a web page, not a table. Save the table as CSV.")
        return read_delimited(text, self.reading, self.expected, self.transcript)

    def _read_workbook(self, file: BinaryIO, ending: str) -> Table:
        return read_workbook(file, ending, self.reading, self.expected, self.transcript)

    def _read_archive(self, file: BinaryIO) -> Table:
        with zipfile.ZipFile(file) as archive:
            names = archive.namelist()
            if "scene.json" in names:
                raise InputError(
                    "This is a scene, for the window or the commands figure and predict."
                )
            is_arrays = all(name.endswith(".npy") for name in names)
            if not (is_arrays or "[Content_Types].xml" in names or "content.xml" in names):
                return self._read_member(archive)
            check_bytes(unpacked_size(archive), unpacked=True)
            if not is_arrays:
                excel = "xlsb" if "xl/workbook.bin" in names else "xlsx"
                return self._read_workbook(file, "ods" if "content.xml" in names else excel)
            arrays = {}
            for member in archive.infolist():
                with archive.open(member) as stream:
                    arrays[member.filename[:-4]] = read_array(stream, member.file_size)
        return table_of_arrays(arrays, "NumPy", self.reading.sheet, self.transcript)

    def _read_member(self, archive: zipfile.ZipFile) -> Table:
        """Read a table in a zip archive. If there are several, they take the place of sheets."""
        names, chosen = tables_in(archive, ENDINGS), self.reading.sheet
        if len(names) > 1 and chosen is not None and chosen not in names:
            raise InputError(f"There is no file {chosen!r} in it, only {quoted_list(names)}.")
        name = chosen if chosen in names else names[0]
        inside = self._inside(replace(self.reading, sheet=None if chosen == name else chosen))
        check_bytes(archive.getinfo(name).file_size, unpacked=True)
        with unpacked(archive.open(name)) as inner:
            table = inside.read(inner, name)
        if len(names) == 1:
            return table
        message = f"The file {name!r} in the archive is read, and not {quoted_list(names[1:])}."
        unused = (Diagnostic("unused-sheets", message),) if chosen is None else ()
        return replace(
            table,
            reading=replace(table.reading, sheet=name),
            sheets=tuple(names),
            diagnostics=unused + table.diagnostics,
        )

    def _inside(self, reading: Reading) -> "_Reader":
        if self.layers == MAX_LAYERS:
            raise InputError("This file is packed too many times over. Unpack it first.")
        return _Reader(reading, self.expected, self.transcript, self.layers + 1)


@contextmanager
def _reporting_corruption(kind: str) -> Iterator[None]:
    try:
        yield
    except (InputError, Cancelled, KeyboardInterrupt):
        raise
    except ImportError as error:  # the file is not at fault
        raise InputError(
            f"The library that reads this format cannot be loaded ({error})."
        ) from error
    except BaseException as error:  # the libraries raise many kinds, and Rust's is no Exception
        cause = " ".join(str(error).split())[:80] or type(error).__name__
        if "limit exceeded" in cause:
            raise InputError(
                "The sheet spans more than 100,000,000 cells. Delete any far from the table."
            ) from error
        raise InputError(f"The file is corrupt, or is not {kind} ({cause}).") from error

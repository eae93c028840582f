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
    files_in,
    read_array,
    unpacked,
    unpacked_size,
)
from kpm_engine.data.formats.arff import is_arff, read_arff
from kpm_engine.data.formats.arrays import Tree, table_of_arrays
from kpm_engine.data.formats.containers import choose, name_unread, ranked, with_parts
from kpm_engine.data.formats.delimited import read_delimited, take_head
from kpm_engine.data.formats.json_records import is_json, read_json
from kpm_engine.data.formats.label_files import ReadPart, with_found_labels
from kpm_engine.data.formats.libsvm import is_libsvm, read_libsvm
from kpm_engine.data.formats.limits import MAX_BYTES, MAX_ROWS, check_bytes, check_shape
from kpm_engine.data.formats.matlab import read_matlab
from kpm_engine.data.formats.table import Reading, Table
from kpm_engine.data.formats.text import SPARE_LINES, TextFile
from kpm_engine.data.formats.transcript import Transcript
from kpm_engine.data.formats.typed_files import read_parquet, read_r, read_statistical
from kpm_engine.data.formats.workbook import Workbook
from kpm_engine.runtime import files
from kpm_engine.runtime.messages import InputError, quoted_list, require_one_of, require_whole
from kpm_engine.runtime.task import Cancelled

ENDINGS = (
    *("csv", "tsv", "txt", "data", "dat", "asc", "arff", "tab", "libsvm", "json", "jsonl"),
    *("xlsx", "xlsm", "xlsb", "xls", "ods", "parquet", "sav", "zsav", "por", "dta", "xpt"),
    *("sas7bdat", "rda", "rdata", "rds", "mat", "npz", "npy", "gz", "bz2", "xz", "zip"),
)
MAX_LAYERS = 3  # of packing, such as an .npz in a .zip
# How each kind of binary file begins, with its format's name.
SIGNATURES = {
    "packed": (b"|".join(UNPACKERS), "a compressed file"),
    "zip": (rb"PK\x03\x04", "a workbook or a zip archive"),
    "xls": (rb"\xd0\xcf\x11\xe0", "an Excel file without a password"),
    "parquet": (rb"PAR1[\0-\x08\x0e-\x1e]", "Parquet"),
    "sav": (rb"\$FL[23]", "SPSS"),
    "por": (rb".{40}ASCII SPSS PORT FILE", "SPSS"),
    "dta": (rb"<stata_dta>|[\x66-\x73][\x01\x02]\x01", "Stata"),
    "xport": (rb"HEADER RECORD\*{7}LIB", "SAS"),
    "sas7bdat": (rb"\0{12}\xc2\xea\x81\x60", "SAS"),
    "r": (rb"RD[ABX][23]\n|X\n\0\0\0[\x02\x03]", "R"),
    "npy": (rb"\x93NUMPY", "NumPy"),
    "mat": (rb"MATLAB (5\.0|7\.3) MAT", "MATLAB"),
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
        return _Reader(reading, expected, transcript).read(io.BytesIO(origin), "")
    with files.naming(str(origin)):
        return read_file(origin, reading, expected, transcript)


def read_file(
    path: Path,
    reading: Reading,
    expected: Collection[str] = (),
    transcript: Transcript | None = None,
) -> Table:
    """Read a file, and leave it to the caller to name it in any error."""
    with files.reading(path) as file:
        whole = file if file.seekable() else io.BytesIO(file.read(MAX_BYTES + 1))  # as a pipe
        return _Reader(reading, expected, transcript).read(whole, path.name)


@dataclass(frozen=True)
class _Reader:
    reading: Reading
    expected: Collection[str]
    transcript: Transcript | None
    layers: int = 0

    def read(self, file: BinaryIO, name: str) -> Table:
        if self.layers > MAX_LAYERS:
            raise InputError("This file is packed too many times over. Unpack it first.")
        check_bytes(size := file.seek(0, io.SEEK_END))
        file.seek(0)
        start = file.read(262)
        file.seek(0)
        if start.startswith(b"%PDF-"):
            raise InputError("This is a PDF, not a table. Save the table as CSV.")
        if start[257:] == b"ustar":
            raise InputError("This is a tar archive. Unpack it, and open the table in it.")
        kind = next((k for k, (sign, _) in SIGNATURES.items() if re.match(sign, start, re.S)), "")
        if not kind and not (name.lower().endswith(".mat") and 0 in start[:16]):
            text = TextFile(file, self.reading.encoding)
            table = self._read_text(text)
            return replace(table, diagnostics=(*text.diagnostics, *table.diagnostics))
        title = SIGNATURES[kind or "mat"][1]  # MATLAB's version 4 has no signature
        with _reporting_failure(title):
            match kind:
                case "packed":
                    unpack = next(one for sign, one in UNPACKERS.items() if re.match(sign, start))
                    with unpacked(unpack(file)) as inner:
                        inside = self._inside(self.reading, True)
                        return inside.read(inner, PurePath(name).stem)
                case "zip":
                    return self._read_archive(file)
                case "xls":
                    return self._read_workbook(file, kind)
                case "parquet":
                    return read_parquet(file, self.transcript)
                case "r":
                    return self._read_tree(read_r(file), title)
                case "npy":
                    return self._read_tree({"array": read_array(file, size)}, title)
                case "mat" | "":
                    return self._read_tree(read_matlab(file), title)
            return read_statistical(file, kind, title, self.transcript)

    def _read_text(self, text: TextFile) -> Table:
        start = next(text.blocks(), "")[:1_000].lstrip()
        if self.reading.separator is None and is_json(start):
            return self._read_tree(read_json(text), "JSON")
        if start.lower().startswith(("<?xml", "<!doctype", "<html")):
            raise InputError("This is XML or a web page, not a table. Save the table as CSV.")
        check_shape(text.line_count - SPARE_LINES, 1)
        head = take_head(text.lines())
        if is_arff(head):
            return read_arff(text, self.transcript)
        if self.reading.separator is None and is_libsvm(head):
            return read_libsvm(text, self.transcript)
        return read_delimited(text, self.reading, self.expected, self.transcript)

    def _read_tree(self, tree: Tree, kind: str) -> Table:
        return table_of_arrays(tree, kind, self.reading.sheet, self.transcript)

    def _read_workbook(self, file: BinaryIO, ending: str) -> Table:
        book = Workbook(file, ending)
        tables, names = book.sheets(self.reading.sheet)
        name = choose(tables, self.reading.sheet)
        table = book.read(name, self.reading, self.expected, self.transcript)
        return self._with_other_parts(table, tables, names, book.read)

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
        return self._read_tree(arrays, "NumPy")

    def _read_member(self, archive: zipfile.ZipFile) -> Table:
        """Read a table in a zip archive. If there are several, they take the place of sheets."""

        def read(name: str, reading: Reading, is_main: bool = False) -> Table:
            check_bytes(archive.getinfo(name).file_size, unpacked=True)
            with unpacked(archive.open(name)) as inner:
                return self._inside(reading, is_main).read(inner, name)

        names, chosen = files_in(archive) or archive.namelist(), self.reading.sheet
        tables = ranked([name for name in names if name.lower().rpartition(".")[2] in ENDINGS])
        if not tables and len(names) > 1:
            raise InputError(f"This archive holds no table, only {quoted_list(names)}.")
        if len(tables) > 1 or chosen in tables:
            table = read(choose(tables, chosen), replace(self.reading, sheet=None), True)
            return self._with_other_parts(table, tables, names, read)
        name = (tables or names)[0]
        table = read(name, self.reading, True)  # which may have sheets of its own
        unread = name_unread(name, [other for other in names if other != name], "unused-sheets")
        return replace(table, diagnostics=(*unread, *table.diagnostics))

    def _with_other_parts(
        self, table: Table, tables: list[str], names: list[str], read: ReadPart
    ) -> Table:
        name = choose(tables, self.reading.sheet)
        table, labels = with_found_labels(table, name, names, read, self.expected)
        unread = [other for other in names if other not in (name, labels)]
        return with_parts(table, tables, unread, self.reading.sheet, "unused-sheets")

    def _inside(self, reading: Reading, is_main: bool) -> "_Reader":
        wanted = (self.expected, self.transcript) if is_main else ((), None)
        return _Reader(reading, *wanted, self.layers + 1)


@contextmanager
def _reporting_failure(kind: str) -> Iterator[None]:
    try:
        yield
    except (InputError, Cancelled, KeyboardInterrupt):
        raise
    except MemoryError:
        raise InputError("There is not enough memory to read this file.") from None
    except ImportError as error:
        raise InputError(
            f"The library that reads this format cannot be loaded ({error})."
        ) from error
    except BaseException as error:  # the libraries raise many kinds, and Rust's is no Exception
        cause = " ".join(str(error).split())[:80] or type(error).__name__
        raise InputError(
            f"The file cannot be read as {kind} ({cause}). "
            "It may be damaged, or of a kind that is not supported."
        ) from error

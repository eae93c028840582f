"""Skim a sheet's XML for what calamine does not tell, and refuse a sheet that is too large."""

import re
import zipfile
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import BinaryIO
from xml.etree import ElementTree

from kpm_engine.data.formats.limits import check_bytes
from kpm_engine.runtime.messages import InputError
from kpm_engine.runtime.task import checkpoint

Merge = tuple[tuple[int, int], tuple[int, int]]  # the first and the last (row, column), from 0

BLOCK = 1 << 22
MAX_SHEET_CELLS = 100_000_000
MAX_SPARSE_CELLS, MIN_FILLED = 5_000_000, 0.05  # an empty cell takes 32 bytes too
TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_CELL = r'<(?:\w+:)?c\b[^>]*? r="([A-Z]+)(\d+)"[^>]*(?<!/)>'
_HIDDEN = r'row\b(?=[^>]* hidden="[1t])[^>]* r="(\d+)"'
_SHARED = r't="s"[^>]*>\s*<(?:\w+:)?v>(\d+)'
# A formula that gives empty text is saved, with the type of text.
_UNSAVED = r'<c r="([A-Z]+)\d+"(?![^>]*"str")[^>]*><f[^>]*>(?:[^<]*</f>)?(?:<v ?/>|<v></v>)?</c>'


@dataclass
class Outline:
    hidden: list[int] = field(default_factory=list)  # rows, from 1
    unsaved: set[int] = field(default_factory=set)  # columns, from 1, of formulas with no value
    merges: list[Merge] = field(default_factory=list)


def outline_xlsx(file: BinaryIO, sheet: str) -> Outline:
    from openpyxl.utils import column_index_from_string as number_of

    outline, columns, rows, filled = Outline(), set[str](), 0, 0
    uses: Counter[str] = Counter()
    with zipfile.ZipFile(file) as archive:
        paths = {name.lower(): name for name in archive.namelist()}
        with archive.open(paths[_path_of(archive, sheet).lower()]) as stream:
            rest = b""
            while block := stream.read(BLOCK):
                checkpoint()
                whole, _, rest = (rest + block).rpartition(b"row>")
                xml = whole.decode(errors="replace")
                cells = re.findall(_CELL, xml)
                columns.update(letters for letters, _ in cells)
                rows, filled = max([rows, *(int(row) for _, row in cells)]), filled + len(cells)
                _check_extent(sheet, rows, max(map(number_of, columns), default=0), filled)
                uses.update(re.findall(_SHARED, xml))
                outline.hidden += map(int, re.findall(_HIDDEN, xml))
                outline.unsaved.update(map(number_of, set(re.findall(_UNSAVED, xml))))
        shared = paths.get("xl/sharedstrings.xml")
        texts = re.split(rb"<(?:\w+:)?si\b", archive.read(shared))[1:] if shared else []
    check_bytes(sum(len(text) * uses[str(k)] for k, text in enumerate(texts)), unpacked=True)
    return outline


def _path_of(archive: zipfile.ZipFile, sheet: str) -> str:
    book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    entry = next(one for one in book.iterfind("{*}sheets/*") if one.get("name") == sheet)
    key = next(value for name, value in entry.items() if name.endswith("}id"))
    target = next(link.attrib["Target"] for link in links if link.get("Id") == key)
    return f"xl/{target.lstrip('/').removeprefix('xl/')}"


def outlines_in_ods(file: BinaryIO) -> dict[str, Outline]:
    outlines = defaultdict[str, Outline](Outline)
    sheet, row, width, filled, size = "", 0, 0, 0, 0
    with zipfile.ZipFile(file) as archive, archive.open("content.xml") as stream:
        for event, node in ElementTree.iterparse(stream, ("start", "end")):
            if (event, node.tag) == ("start", f"{TABLE}table"):
                sheet, row, width, filled = node.get(f"{TABLE}name", ""), 0, 0, 0
            if (event, node.tag) != ("end", f"{TABLE}table-row"):
                continue
            checkpoint()
            column, height, before = 0, _count(node, "rows-repeated"), filled
            for cell in node:
                if (span := _count(cell, "rows-spanned")) > 1:
                    outlines[sheet].merges.append(((row, column), (row + span - 1, column)))
                column += (count := _count(cell, "columns-repeated"))
                if len(cell) or any(key.endswith("}value-type") for key in cell.attrib):
                    width, filled = max(width, column), filled + count * height
                    size += count * height * sum(map(len, cell.itertext()))
            row += height
            if filled > before:
                _check_extent(sheet, row, width, filled)
                check_bytes(size, unpacked=True)
                if node.get(f"{TABLE}visibility", "visible") != "visible":
                    outlines[sheet].hidden += range(row - height + 1, row + 1)
            node.clear()
    return outlines


def _count(element: ElementTree.Element, what: str) -> int:
    return int(element.get(f"{TABLE}number-{what}", 1))


def _check_extent(sheet: str, rows: int, columns: int, filled: int) -> None:
    from openpyxl.utils import get_column_letter

    is_sparse = filled < MIN_FILLED * rows * columns
    if rows * columns > (most := MAX_SPARSE_CELLS if is_sparse else MAX_SHEET_CELLS):
        raise InputError(
            f"The sheet {sheet!r} reaches as far as {get_column_letter(columns)}{rows}, and the "
            f"limit is {most:,} cells{' if most are empty' if is_sparse else ''}. "
            "Delete any cell far from the table."
        )

"""Find an .ods sheet's merged cells, which calamine reports only for Excel."""

import re
import zipfile
from typing import BinaryIO
from xml.etree import ElementTree

TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
Merge = tuple[tuple[int, int], tuple[int, int]]  # the first and the last (row, column), from 0


def merges_in_ods(file: BinaryIO, sheet: str) -> list[Merge]:
    with zipfile.ZipFile(file) as archive:
        content = archive.read("content.xml")
    if re.search(rb'rows-spanned="(?!1")', content) is None:
        return []
    tables = ElementTree.fromstring(content).iter(f"{TABLE}table")
    table, merges, row = next(t for t in tables if t.get(f"{TABLE}name") == sheet), [], 0
    for cells in table.iter(f"{TABLE}table-row"):
        column = 0
        for cell in cells:
            if (span := _count(cell, "rows-spanned")) > 1:
                merges.append(((row, column), (row + span - 1, column)))
            column += _count(cell, "columns-repeated")
        row += _count(cells, "rows-repeated")
    return merges


def _count(element: ElementTree.Element, what: str) -> int:
    return int(element.get(f"{TABLE}number-{what}", 1))

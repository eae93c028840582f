"""A file that is too large is refused by the limit's name, before it is unpacked into memory."""

import gzip
import json
import zipfile

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import python_calamine
from openpyxl import Workbook

from kpm_engine.data.formats import json_records, limits, text
from kpm_engine.data.formats.reading import read_table
from kpm_engine.runtime.messages import InputError


@pytest.mark.parametrize(
    "contents",
    [
        json.dumps([{"a": 1, "y": 0}] * 150),
        json.dumps({"a": [1] * 150, "y": [0] * 150}),
        json.dumps({"set": {"X": [[1, 2]] * 150}}),
        "[1, 0]\n" * 150,
    ],
    ids=["records", "columns", "nested", "lines"],
)
def test_rows_of_json_are_counted_before_it_is_parsed(monkeypatch, contents):
    monkeypatch.setattr(limits, "MAX_ROWS", 100)
    monkeypatch.setattr(json_records, "_parse", None)
    with pytest.raises(InputError, match="150 rows or more, and the limit is 100"):
        read_table(gzip.compress(contents.encode()))


def test_neither_line_breaks_nor_quoted_marks_count_as_rows_of_json(monkeypatch):
    monkeypatch.setattr(limits, "MAX_ROWS", 5)
    monkeypatch.setattr(text, "BLOCK", 7)
    note = '\\"],[,,,,,,,,,,,,{\\'
    table = read_table(json.dumps([{"a": 1, "note": note}] * 5, indent=1).encode())
    assert table.texts(1, slice(None)) == [note] * 5


def test_a_repeated_text_counts_each_time(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_BYTES", 500_000)
    texts = ["long " * 1_000] * 200
    pq.write_table(pa.table({"in": [{"text": one} for one in texts]}), tmp_path / "t.parquet")
    book = Workbook()
    for one in texts:
        book.active.append([one])
    book.save(tmp_path / "t.xlsx")
    for name in ("t.parquet", "t.xlsx"):
        with pytest.raises(InputError, match="unpacks to 1 MB"):
            read_table(tmp_path / name)


def test_a_far_cell_of_an_ods_file_is_named_before_the_sheet_is_laid_out(tmp_path, monkeypatch):
    monkeypatch.setattr(python_calamine, "CalamineWorkbook", None)
    with zipfile.ZipFile(tmp_path / "t.ods", "w") as book:
        book.writestr(
            "content.xml",
            '<t:table xmlns:t="urn:oasis:names:tc:opendocument:xmlns:table:1.0" t:name="s">'
            '<t:table-row t:number-rows-repeated="899999"/><t:table-row>'
            '<t:table-cell t:number-columns-repeated="25"/><t:table-cell><p>far</p></t:table-cell>'
            "</t:table-row></t:table>",
        )
    with pytest.raises(InputError, match="'s' reaches as far as Z900000"):
        read_table(tmp_path / "t.ods")


def test_a_lack_of_memory_is_not_blamed_on_the_file(monkeypatch):
    def exhausted(_):
        raise MemoryError

    monkeypatch.setattr(json_records, "_parse", exhausted)
    with pytest.raises(InputError, match=r"^There is not enough memory"):
        read_table(gzip.compress(b"[[1, 2]]"))

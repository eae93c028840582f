"""Read Weka's ARFF, dense or sparse, and KEEL's dialect of it."""

import re
from collections.abc import Iterator
from itertools import islice

from msgspec.structs import replace

from kpm_engine.data.formats.collector import Collector
from kpm_engine.data.formats.delimited import collect, split_rows, take_head, written_rows
from kpm_engine.data.formats.dialect import Dialect, find_dialect
from kpm_engine.data.formats.layout import Layout, Row
from kpm_engine.data.formats.limits import check_shape
from kpm_engine.data.formats.spelling import as_number
from kpm_engine.data.formats.table import Reading, Table
from kpm_engine.data.formats.text import SPARE_LINES, TextFile
from kpm_engine.data.formats.transcript import Transcript
from kpm_engine.runtime.messages import Diagnostic, InputError

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.*)", re.IGNORECASE)
_VALUE = re.compile(rf"{_QUOTED}|[^,\s{{}}][^,{{}}]*")
_ENTRY = re.compile(rf"(\d{{1,9}})\s+({_QUOTED}|[^,}}]+)")
_TRAILER = re.compile(r"""(,\s*\{[\d.]+\})?(\s%[^'"\n]*)?[ \t]*$""")  # a weight, or a comment
_SPARSE_TRAILER = re.compile(r"\}\s*(,?\s*\{[\d.eE+-]+\}\s*)?(%.*)?$")
_WEIGHT = re.compile(r"[,}]\s*\{([\d.eE+-]+)\}\s*(%.*)?$")
_NUMERIC = ("real", "numeric", "integer")


def is_arff(head: list[str]) -> bool:
    first = next((line for line in map(str.strip, head) if line and line[0] not in "%#"), "")
    return re.match(r"@(relation|attribute)\s", first, re.IGNORECASE) is not None


def read_arff(text: TextFile, transcript: Transcript | None) -> Table:
    lines = text.lines()
    layout, zeros = _read_header(lines)
    check_shape(text.line_count - SPARE_LINES - layout.width, layout.width)
    head = take_head(lines)
    reading = Reading(encoding=text.encoding, decimal=".")
    if any(line.lstrip().startswith("{") for line in head):
        lines.close()
        collector = Collector(layout, [], reading)
        rows = _sparse_rows(text, layout.first_line, zeros)
        while batch := list(islice(rows, collector.batch_size)):
            text.report()
            collector.add(batch, is_last=False)
        written = _sparse_rows(text, layout.first_line, zeros)
    else:
        found = find_dialect(head, None if layout.width > 1 and "," not in "".join(head) else ",")
        dialect = Dialect(found.separator, found.quote, skips_spaces=True, escape="\\", trim=_trim)
        collector = Collector(layout, split_rows(dialect, head, lines, layout.first_line), reading)
        lines.close()
        collect(collector, dialect, text)
        written = written_rows(dialect, text, layout.first_line)
    table = collector.finish("ARFF")
    table = replace(table, diagnostics=(*table.diagnostics, *_lost_weights(text, layout)))
    if transcript is not None:
        data = set(table.lines.array.tolist())  # ARFF has no empty rows, only spacing
        transcript.fill(layout.headings, (row for row in written if row[0] in data))
    return table


def _trim(line: str) -> str:
    return _TRAILER.sub("", line, 1) if "%" in line or "{" in line else line


def _lost_weights(text: TextFile, layout: Layout) -> Iterator[Diagnostic]:
    lines = islice(text.lines(), layout.first_line - 1, None)
    found = (_WEIGHT.search(line) for line in lines if "{" in line and line.lstrip()[0] != "%")
    if count := sum(as_number(weight[1]) != 1 for weight in found if weight):
        message = f"The weights on {count:,} of the rows are not used: every row counts once."
        yield Diagnostic("unused-weights", message)


def _read_header(lines: Iterator[str]) -> tuple[Layout, list[str]]:
    """Return the layout, and each attribute's value where a sparse row leaves it out."""
    names: list[str] = []
    kinds: list[str] = []
    output = None
    for number, line in enumerate(map(str.strip, lines), 1):
        keyword = line.split(maxsplit=1)[0].lower() if line else ""
        if kinds and kinds[-1].lower() == "relational":  # its own attributes follow, up to @end
            if keyword == "@end":
                kinds[-1] += " ended"
        elif keyword == "@attribute":
            if (match := _ATTRIBUTE.fullmatch(line)) is None:
                raise InputError(f"The attribute on line {number} has no name.")
            names.append(_unquoted(match[1]))
            kinds.append(match[2])
            check_shape(1, len(names))
        elif keyword in ("@output", "@outputs"):
            output = _unquoted(line[len(keyword) :])
        elif keyword == "@data" and names:
            break
    else:
        raise InputError("The file begins like ARFF, but lacks its attributes or its @data line.")
    is_numeric = [kind.lower().startswith(_NUMERIC) for kind in kinds]
    layout = Layout(names, is_numeric, len(names), number + 1)
    zeros = ["0"] * len(names)
    for index, kind in enumerate(kinds):
        if kind.lower().startswith("relational"):
            layout.declared[index] = "ignored"
        if kind.startswith("{"):
            layout.declared[index] = "text"
            layout.levels[index] = [
                level for level in map(_unquoted, _VALUE.findall(kind)) if level != "?"
            ]
            zeros[index] = next(iter(layout.levels[index]), "")
    if output in names:
        layout.declared[names.index(output)] = "label"
    elif kinds[-1].startswith("{") and not any(name.lower() == "class" for name in names):
        layout.declared[len(names) - 1] = "label"  # as Weka assumes
    return layout, zeros


def _sparse_rows(text: TextFile, first: int, zeros: list[str]) -> Iterator[Row]:
    for number, line in enumerate(map(str.strip, islice(text.lines(), first - 1, None)), first):
        if not line or line.startswith("%"):
            continue
        line = _SPARSE_TRAILER.sub("}", line, count=1)
        entries = _ENTRY.findall(line)
        is_whole = re.fullmatch(r"\{[\s,]*\}", _ENTRY.sub("", line))
        if not is_whole or any(int(index) >= len(zeros) for index, _ in entries):
            raise InputError(f"Line {number} is not a sparse row of these attributes.")
        cells = [*zeros]
        for index, value in entries:
            cells[int(index)] = _unquoted(value)
        yield number, cells


def _unquoted(text: str) -> str:
    text = text.strip()
    return re.sub(r"\\(.)", r"\1", text[1:-1]) if re.fullmatch(_QUOTED, text) else text

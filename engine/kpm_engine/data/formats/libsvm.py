"""Read libsvm's sparse format: a label, then index:value for each feature that is not zero."""

import re
from collections.abc import Iterator

import numpy as np

from kpm_engine.data.formats.layout import Row
from kpm_engine.data.formats.limits import check_shape
from kpm_engine.data.formats.table import Column, Table
from kpm_engine.data.formats.text import TextFile
from kpm_engine.data.formats.transcript import Transcript
from kpm_engine.runtime.arrays import Numbers
from kpm_engine.runtime.messages import InputError

_ROW = re.compile(r"\s*[-+\d.eE]+(\s+qid:\d+)?(\s+\d+:[^\s:,;]+)*\s*")


def is_libsvm(head: list[str]) -> bool:
    rows = [row for line in head if (row := line.partition("#")[0].strip())]
    return any(":" in row for row in rows) and 2 * sum(bool(_ROW.fullmatch(r)) for r in rows) > len(
        rows
    )


class _Lines:
    """A file-like object for scikit-learn. It records line numbers for error messages."""

    def __init__(self, text: TextFile) -> None:
        self.numbers: list[int] = []
        self._text = text

    def read(self) -> bytes:
        return b"".join(self)

    def __iter__(self) -> Iterator[bytes]:
        for number, line in enumerate(self._text.lines(), 1):
            if number % 256 == 0:
                self._text.report()
            if row := line.partition("#")[0].strip():
                self.numbers.append(number)
                yield row.encode() + b"\n"


def read_libsvm(text: TextFile, transcript: Transcript | None) -> Table:
    from sklearn.datasets import load_svmlight_file

    lines = _Lines(text)
    try:
        # Indices stay as written, so that a second file's columns match by name.
        matrix, labels = load_svmlight_file(lines, zero_based=True)
    except (ValueError, OverflowError) as error:
        raise InputError(f"Line {lines.numbers[-1]} is not valid libsvm ({error}).") from error
    first = int(matrix.indices.min(initial=1) > 0)
    check_shape(matrix.shape[0], matrix.shape[1] - first + 1)
    features = [
        Column(heading=f"feature {index}", number=index - first + 2, declared="number")
        for index in range(first, matrix.shape[1])
    ]
    cells = np.zeros((1 + len(features), len(labels)))
    cells[0] = labels
    matrix[:, first:].T.toarray(out=cells[1:])
    if transcript is not None:
        headings = ["column 1", *(column.heading for column in features)]
        transcript.fill(headings, _written_rows(text, range(first, matrix.shape[1])))
    return Table(
        columns=(Column(heading="", number=1, declared="label"), *features),
        cells=Numbers(cells),
        lines=Numbers(np.array(lines.numbers, dtype=np.int32)),
        format="libsvm",
        is_sparse=True,
    )


def _written_rows(text: TextFile, indices: range) -> Iterator[Row]:
    lines = _Lines(text)
    for line in lines:
        label, *entries = line.decode().split()
        pairs = (entry.split(":") for entry in entries if not entry.startswith("qid"))
        values = {int(index): value for index, value in pairs}
        yield lines.numbers[-1], [label, *(values.get(index, "0") for index in indices)]

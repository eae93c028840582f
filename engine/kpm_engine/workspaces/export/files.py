"""Save panels or data in the format that the name's ending says."""

from collections.abc import Iterator
from pathlib import Path

from kpm_engine.datasets.dataset import Dataset
from kpm_engine.plotting.numbers import number_rows
from kpm_engine.plotting.panel import DrawnPanel
from kpm_engine.runtime.arrays import row_blocks
from kpm_engine.runtime.files import write_atomically
from kpm_engine.tables.writing import Cell, save_rows

PICTURES = {".pdf": "PDF", ".svg": "SVG", ".png": "PNG"}
ENDINGS = (*PICTURES, ".csv")
SIGNIFICANT_DIGITS = 15  # one fewer than a float has, which hides the rounding of the scaling


def picture(parts: list[DrawnPanel], kind: str) -> bytes:
    from kpm_engine.plotting.page import render  # matplotlib takes half a second to import

    return render(parts, kind)


def save_parts(parts: list[DrawnPanel], path: Path) -> None:
    if (ending := path.suffix.lower()) in PICTURES:
        write_atomically(path, picture(parts, ending[1:]))
    else:
        save_rows(path, number_rows(parts))


def save_data(data: Dataset, path: Path) -> None:
    """In the user's units, after encoding and imputation. The file opens again as a table."""
    save_rows(path, _data_rows(data))


def _data_rows(data: Dataset) -> Iterator[list[Cell]]:
    has_parts = len(data.x_test) > 0
    yield [*["part"] * has_parts, *data.feature_names, "label"]
    for part, x, labels in (
        ("train", data.x, data.labels),
        ("test", data.x_test, data.labels_test),
        ("unlabelled", data.x_unlabelled, None),
    ):
        for rows in row_blocks(*x.shape):
            values = data.in_units(x[rows])
            # What is below the rounding of its column was a zero.
            values[abs(values) < 1e-14 * abs(data.offset)] = 0
            for row, point in enumerate(values.tolist(), rows.start):
                label = None if labels is None else data.class_names[labels[row]]
                cells = (f"{value:.{SIGNIFICANT_DIGITS}g}" for value in point)
                yield [*[part] * has_parts, *cells, label]

"""Refuse to write over a file that a scene was made from.

A scene names no folder, so such a file is known by its name or by its contents, wherever it is.
"""

import csv
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from kpm_engine.data.formats.origins import Candidate
from kpm_engine.data.formats.table import Table
from kpm_engine.data.formats.writing import FILE_ENCODING
from kpm_engine.data.sources.data_file import DataFile
from kpm_engine.data.sources.painted import Painted
from kpm_engine.plotting.numbers import HEADER
from kpm_engine.results.stored.prediction import ADDED_COLUMNS
from kpm_engine.runtime.files import check_not_input, overwrite_error
from kpm_engine.runtime.messages import InputError
from kpm_engine.workspaces.labs.table import CurveTable, read_curve_table
from kpm_engine.workspaces.scenes.scene import Scene

Input = tuple[str, Table | CurveTable | None]  # a painting keeps only its source's name


def check_scene_target(path: Path, scenes: Iterable[Scene], is_data_export: bool = False) -> None:
    """Raise `InputError` if the file is an input of these scenes. This may read the whole file.

    When exporting data, equal rows do not count: an earlier export has the same rows as the input.
    """
    if not os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises on a long name)
        return
    inputs = dict.fromkeys(found for scene in scenes for found in _inputs(scene))
    located = [Path(name) for name, _ in inputs if Path(name).is_absolute()]
    check_not_input(path, located)
    names, candidate = {path.name.casefold(), path.resolve().name.casefold()}, Candidate(path)
    output_headings = _output_headings(path)
    for name, table in inputs:
        if output_headings and not (
            isinstance(table, Table) and output_headings <= set(table.names)
        ):
            continue  # an earlier output, and this table was not read from one
        is_elsewhere = Path(name) in located and os.path.isfile(name)  # noqa: PTH113
        is_input = not is_elsewhere and Path(name).name.casefold() in names
        if isinstance(table, Table):
            is_input = is_input or candidate.holds_labels_of(table)
            is_input = is_input or (not is_data_export and candidate.holds_rows_of(table))
        elif table is not None:
            with suppress(InputError):
                is_input = is_input or read_curve_table(path).rows == table.rows
        if is_input:
            raise overwrite_error(path)


def _inputs(scene: Scene) -> Iterator[Input]:
    for inner in scene.worksheet.scenes():
        yield from _inputs(inner)
    for source in (scene.explore.source, scene.shelved, scene.spectrum.law):
        if isinstance(source, DataFile):
            yield source.name, source.table
            if source.test_table is not None:
                yield source.test_name, source.test_table
        elif isinstance(source, Painted):
            yield source.name.removesuffix(", painted"), None
    if scene.curve.table is not None:
        yield scene.curve.name, scene.curve.table
    if (curves := scene.labs.stability.table) is not None:
        yield curves.name, curves


def _output_headings(path: Path) -> set[str]:
    """Return the headings that show the file to be predictions or a figure's numbers, if any."""
    with suppress(OSError, csv.Error), path.open(encoding=FILE_ENCODING, errors="replace") as file:
        headings = set(next(csv.reader(file), []))
        return next(filter(headings.issuperset, [{*HEADER}, *ADDED_COLUMNS]), set())
    return set()

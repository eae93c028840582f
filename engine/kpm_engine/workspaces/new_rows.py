"""Answer for new rows from a scene with no model: with their coordinates, or with curves."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from kpm_engine.basis.kernels import Gaussian
from kpm_engine.data.dataset import count_rows
from kpm_engine.data.formats.reading import read_table
from kpm_engine.data.formats.table import Reading, Table
from kpm_engine.data.formats.transcript import Transcript
from kpm_engine.data.formats.writing import Cell
from kpm_engine.data.new_rows import prepare
from kpm_engine.results.stored.prediction import diagnose_filled, with_columns
from kpm_engine.runtime.arrays import Array, Mask
from kpm_engine.runtime.cache import Cache
from kpm_engine.runtime.files import naming
from kpm_engine.runtime.messages import Diagnostic, InputError
from kpm_engine.theory.labs.ridge import best_penalty
from kpm_engine.theory.labs.stability import Experiment
from kpm_engine.workspaces.labs.curve_data import load_curves
from kpm_engine.workspaces.scenes.scene import Scene
from kpm_engine.workspaces.spectrum import table


@dataclass(frozen=True, eq=False)
class Extension:
    """A table's rows, each with several numbers."""

    key: str  # in the JSON: "coordinates" or "curves"
    transcript: Transcript
    names: Sequence[str]
    values: list[list[float] | None]  # for each row of the transcript
    diagnostics: list[Diagnostic]

    def rows(self) -> Iterator[list[Cell]]:
        columns = {
            name: [row and row[k] for row in self.values] for k, name in enumerate(self.names)
        }
        return with_columns(self.transcript, columns)


def answers_without_model(scene: Scene) -> bool:
    is_on_curves = scene.workspace == "labs" and scene.labs.page in ("stability", "generalisation")
    return scene.shows_no_label or (is_on_curves and scene.labs.stability.table is not None)


def answers_for(scene: Scene, path: Path, reading: Reading | None = None) -> Extension:
    return (_coordinates if scene.shows_no_label else _curves)(scene, path, reading)


def _coordinates(scene: Scene, path: Path, reading: Reading | None) -> Extension:
    found = table.compute(scene.spectrum, Cache())
    data, transcript = found.data, Transcript()
    rows = read_table(path, reading, data.encoding.headings, transcript)
    with naming(str(path)):
        new = prepare(data.encoding, rows)
    values = _in_place(
        found.spectrum.project((new.x - data.offset) / data.scale), ~new.is_empty, rows, transcript
    )
    warnings = [*rows.diagnostics, *new.diagnostics, *diagnose_filled(new)]
    return Extension("coordinates", transcript, found.component_names, values, warnings)


def _curves(scene: Scene, path: Path, reading: Reading | None) -> Extension:
    lab, transcript = scene.labs.stability, Transcript()
    assert lab.table is not None
    data = load_curves(lab, Cache())
    rows = read_table(path, reading, data.input_names, transcript)
    with naming(str(path)):
        if not rows.has_header and len(rows.columns) < len(data.input_names):
            raise InputError(
                f"The curves depend on {len(data.input_names)} inputs, and it has fewer columns."
            )
        is_named = rows.has_header and not data.input_names[0].startswith("column ")
        columns = map(rows.find, data.input_names) if is_named else range(len(data.input_names))
        x = (np.column_stack([rows.numbers(k) for k in columns]) - data.origins) / data.spans
    ridge = Experiment(data.law, Gaussian(lab.sigma), lab.operator, lab.seed).ridge(
        len(lab.table.rows)
    )
    fit, is_known = (
        ridge.fit(lab.penalty or best_penalty(ridge.left_out_risks())),
        np.asarray(np.isfinite(x).all(axis=1)),
    )
    values = _in_place(fit(np.nan_to_num(x)) + data.mean_curve, is_known, rows, transcript)
    warnings = list(rows.diagnostics)
    for is_marked, code, fact in (
        (~is_known, "missing-values", "an input is missing: there is no curve"),
        (
            np.abs(x - 0.5).max(axis=1) > 0.5 + lab.sigma,
            "far-rows",
            "an input lies beyond the examples'",
        ),
    ):
        if is_marked.any():
            warnings.append(Diagnostic(code, f"In {count_rows(is_marked.sum())} {fact}."))
    return Extension(
        "curves", transcript, [f"y({one:g})" for one in data.positions], values, warnings
    )


def _in_place(
    values: Array, is_known: Mask, rows: Table, transcript: Transcript
) -> list[list[float] | None]:
    by_line = dict(zip(rows.lines.array[is_known].tolist(), values[is_known].tolist(), strict=True))
    return [by_line.get(line) for line in transcript.lines]

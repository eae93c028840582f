"""Predict for the rows of a file: a label, kernel coordinates, or a curve."""

import argparse
import json
import sys
from pathlib import Path
from typing import Any

from kpm_engine.cli.data_options import add_reading_options, reading_from
from kpm_engine.cli.progress import progress_bars
from kpm_engine.data.formats.writing import save_rows, write_rows
from kpm_engine.results.stored.prediction import Prediction, predict
from kpm_engine.runtime.files import check_target
from kpm_engine.workspaces.export.targets import check_scene_target
from kpm_engine.workspaces.new_rows import Extension, answers_for, answers_without_model
from kpm_engine.workspaces.scenes.archive import load_any_scene, load_model


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("scene", type=Path, metavar="SCENE", help="a .kpm file")
    add("file", type=Path, metavar="FILE", help="new rows, with the columns that the model uses")
    add(
        "-o",
        "--output",
        type=Path,
        metavar="OUT.csv",
        help="save the table, instead of printing it",
    )
    add("--json", action="store_true", help="print the predictions as JSON")
    add_reading_options(parser)


def run(arguments: argparse.Namespace) -> None:
    if arguments.output is not None:
        check_target(arguments.output, [".csv"], [arguments.scene, arguments.file])
    with progress_bars():
        scene, reading = load_any_scene(arguments.scene), reading_from(arguments)
        if arguments.output is not None and scene is not None:
            check_scene_target(arguments.output, [scene])
        result: Extension | Prediction
        if scene is not None and answers_without_model(scene):
            result = answers_for(scene, arguments.file, reading)
        else:
            result = predict(load_model(arguments.scene), arguments.file, reading)
        if arguments.output is not None:
            save_rows(arguments.output, result.rows())
    if arguments.json:
        answer = _as_dict(result) | {"warnings": [one.as_dict() for one in result.diagnostics]}
        print(json.dumps(answer))
        return
    if arguments.output is None:
        write_rows(sys.stdout, result.rows())
    for diagnostic in result.diagnostics:
        print(f"Warning: {diagnostic.message}", file=sys.stderr)
    if isinstance(result, Prediction) and result.error is not None:
        print(result.error_sentence, file=sys.stderr)


def _as_dict(result: Extension | Prediction) -> dict[str, Any]:
    if isinstance(result, Extension):
        return {result.key: result.values, "names": result.names}
    return {
        "predictions": result.predictions,
        "scores": result.scores,
        "classes": result.task.names,
        "probabilities": result.probabilities,
        "far": result.far,
        "filled": result.filled,
        "intervals": result.intervals,
        "error": result.error if result.task.names else None,
        "rmse": None if result.task.names else result.error,
    }

"""Label the rows of a file with a scene's model."""

import argparse
import json
import sys
from pathlib import Path

from kpm_engine.cli.data_options import add_reading_options, reading_from
from kpm_engine.cli.progress import progress_bars
from kpm_engine.data.formats.writing import save_rows, write_rows
from kpm_engine.results.stored.prediction import predict
from kpm_engine.runtime.files import check_target
from kpm_engine.workspaces.export.targets import check_scene_target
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
        if arguments.output is not None and (scene := load_any_scene(arguments.scene)):
            check_scene_target(arguments.output, [scene])
        result = predict(load_model(arguments.scene), arguments.file, reading_from(arguments))
        if arguments.output is not None:
            save_rows(arguments.output, result.rows())
    if arguments.json:
        answer = {
            "predictions": result.predictions,
            "scores": result.scores,
            "classes": result.task.names,
            "probabilities": result.probabilities,
            "far": result.far,
            "filled": result.filled,
            "intervals": result.intervals,
            "error": result.error if result.task.names else None,
            "rmse": None if result.task.names else result.error,
            "warnings": [diagnostic.as_dict() for diagnostic in result.diagnostics],
        }
        print(json.dumps(answer))
        return
    if arguments.output is None:
        write_rows(sys.stdout, result.rows())
    for diagnostic in result.diagnostics:
        print(f"Warning: {diagnostic.message}", file=sys.stderr)
    if result.error is not None:
        print(result.error_sentence, file=sys.stderr)

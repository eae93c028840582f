"""Fit one data set and report the chosen dimension and its errors."""

import argparse
import json
import sys
from pathlib import Path
from typing import Any

import numpy as np
from msgspec.structs import replace

from kpm_engine.cli import data_options, options
from kpm_engine.cli.progress import add_worker_options, progress_bars, workers_from
from kpm_engine.data.dataset import Dataset
from kpm_engine.data.sources.sources import Source
from kpm_engine.machine.compilation import compile_settings
from kpm_engine.machine.fitting import fit
from kpm_engine.machine.model import Fit
from kpm_engine.machine.settings import ModelSettings
from kpm_engine.results import description
from kpm_engine.results.assessment import Assessment, on_test_rows
from kpm_engine.results.comparison import ModelComparison, compare
from kpm_engine.results.report import all_diagnostics, measures_of, report_of
from kpm_engine.results.stored.model import store
from kpm_engine.results.thresholds import thresholds_at, with_thresholds
from kpm_engine.results.validation import needs_validation, validate
from kpm_engine.runtime.cache import Cache
from kpm_engine.runtime.files import check_target
from kpm_engine.runtime.messages import Diagnostic, InputError
from kpm_engine.workspaces.explore.settings import Settings, opening_view
from kpm_engine.workspaces.scenes.archive import (
    ENDING,
    check_holds_no_scene,
    save_model,
    save_scene,
)
from kpm_engine.workspaces.scenes.scene import Scene


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", metavar="DATA", help=data_options.DATA_HELP)
    parser.add_argument("--json", action="store_true", help="print the result as JSON")
    parser.add_argument("--save", type=Path, metavar="SCENE.kpm", help="also write a scene")
    text = "also write the model alone, without the table, for sharing"
    parser.add_argument("--save-model", type=Path, metavar="MODEL.kpm", help=text)
    text = "skip the cross-validation of a table that has no test rows"
    parser.add_argument("--no-validation", action="store_true", help=text)
    text = "also try the other method, a linear model, an SVM and gradient boosting"
    parser.add_argument("--compare", action="store_true", help=text)
    text = "of two classes, predict the event from this probability on"
    parser.add_argument("--threshold", type=float, metavar="P", help=text)
    data_options.add_data_options(parser)
    options.add_model_options(parser)
    add_worker_options(parser)


def run(arguments: argparse.Namespace) -> None:
    inputs = [arguments.data, arguments.labels, arguments.test_file, arguments.test_labels]
    targets = [path for path in (arguments.save, arguments.save_model) if path is not None]
    if len({path.resolve() for path in targets}) < len(targets):
        raise InputError("--save and --save-model need different files.")
    for path in targets:
        check_target(path, [ENDING], [Path(name) for name in inputs if name])
    if arguments.save_model is not None:
        check_holds_no_scene(arguments.save_model)
    with workers_from(arguments), progress_bars():
        source = data_options.source_from(arguments.data, arguments)
        settings = options.model_from(arguments, source, "auto")
        data = source.load()
        result = fit(*compile_settings(settings, data))
        thresholds = (
            () if arguments.threshold is None else thresholds_at(result, arguments.threshold)
        )
        result = with_thresholds(result, thresholds, Cache())
        validation = None if arguments.no_validation else validate(source, data, settings, result)
        held_out = validation.assessment if validation else on_test_rows(result)
        report = report_of(result, settings, validation, with_risk=arguments.json)
        compared = (
            _compared(source, data, settings, result, held_out) if arguments.compare else None
        )
        report |= {"comparison": compared.as_list()} if compared else {}
        stored = (
            replace(store(source, data, result, validation), thresholds=thresholds)
            if targets
            else None
        )
        if arguments.save is not None:
            explore = Settings(
                source=source, model=settings, thresholds=thresholds, view=opening_view(source)
            )
            save_scene(Scene(explore=explore.with_stored(stored)), arguments.save)
        if stored is not None and arguments.save_model is not None:
            save_model(stored, arguments.save_model)
    if stored is not None and arguments.save_model is not None:
        print(f"Note: {stored.sharing_note}", file=sys.stderr)
    if arguments.json:
        print(json.dumps(report))
        return
    if needs_validation(source, result.sample) and not arguments.no_validation:
        print(*description.of_validation(validation), sep="\n")
    print(*_describe(result, settings, report), sep="\n")
    if (measures := measures_of(result, held_out)) is not None:
        print(*description.of_measures(measures, report["threshold"]), sep="\n")
    if compared is not None:
        print(*description.aligned(compared.table()), compared.conclusion(), sep="\n")
    for one in all_diagnostics(result, held_out):
        print(f"{one.sentence}{_advice(one)}")


def _describe(result: Fit, asked: ModelSettings, report: dict[str, Any]) -> list[str]:
    data = result.sample
    lines = [*description.of_data(data), *description.of_model(result, asked)]
    lines += [*description.of_errors(report), *description.of_importances(report)]
    return lines + (_describe_confusion(data, report) if data.class_names else [])


def _compared(
    source: Source, data: Dataset, settings: ModelSettings, result: Fit, held: Assessment | None
) -> ModelComparison:
    if held is None:
        raise InputError("--compare needs rows that are held out: a test set, or the validation.")
    *_, complete = compare(source, data, settings, result, held, Cache(capacity=0))
    return complete


def _describe_confusion(data: Dataset, report: dict[str, Any]) -> list[str]:
    kind = next(one for one in ("test", "validation", "train") if report[f"{one}_confusion"])
    counts, names = (
        report[f"{kind}_confusion"],
        {"test": "Test", "validation": "Validated", "train": "Training"},
    )
    digits = max(len(str(np.max(counts))), 3)
    lines = [f"{names[kind]} points, by predicted class:"]
    for name, row in zip(data.class_names, counts, strict=True):
        lines.append("".join(f"{count:>{digits + 2}}" for count in row) + f"   of class {name!r}")
    return lines


def _advice(diagnostic: Diagnostic) -> str:
    flags = [
        "--class-weight balanced"
        if remedy.setting == "balanced"
        else f"--{remedy.setting.replace('_', '-')} {remedy.value}"
        for remedy in diagnostic.remedies
    ]
    return f" Try {' or '.join(flags)}." if flags else ""

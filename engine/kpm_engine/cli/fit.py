"""Fit one data set and report the chosen dimension and its errors."""

import argparse
import json
import sys
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np

from kpm_engine.cli import data_options, options
from kpm_engine.cli.progress import progress_bars
from kpm_engine.cli.workers import add_worker_options, workers_from
from kpm_engine.compilation import compile_settings
from kpm_engine.datasets.dataset import Dataset
from kpm_engine.kpm import fit
from kpm_engine.model import Fit
from kpm_engine.report import report_of
from kpm_engine.runtime.files import check_target
from kpm_engine.runtime.messages import Diagnostic, InputError, quoted_list
from kpm_engine.settings import ModelSettings
from kpm_engine.stored.model import store
from kpm_engine.validation import Validation, baseline_error, needs_validation, validate
from kpm_engine.workspaces.explore.settings import Settings, opening_view
from kpm_engine.workspaces.scenes.archive import ENDING, save_model, save_scene
from kpm_engine.workspaces.scenes.scene import Scene

COLUMNS_NAMED = 5


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", metavar="DATA", help=data_options.DATA_HELP)
    parser.add_argument("--json", action="store_true", help="print the result as JSON")
    parser.add_argument("--save", type=Path, metavar="SCENE.kpm", help="also write a scene")
    text = "also write the model alone, without the table, for sharing"
    parser.add_argument("--save-model", type=Path, metavar="MODEL.kpm", help=text)
    text = "skip the cross-validation of a table that has no test rows"
    parser.add_argument("--no-validation", action="store_true", help=text)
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
    with workers_from(arguments), progress_bars():
        source = data_options.source_from(arguments.data, arguments)
        settings = options.model_from(arguments, source, "auto")
        data = source.load()
        result = fit(*compile_settings(settings, data))
        validation = None if arguments.no_validation else validate(source, data, settings, result)
        report = report_of(result, settings, validation, with_risk=arguments.json)
        stored = store(source, data, result, validation) if targets else None
        if arguments.save is not None:
            explore = Settings(source=source, model=settings, view=opening_view(source))
            save_scene(Scene(explore=explore.with_stored(stored)), arguments.save)
        if stored is not None and arguments.save_model is not None:
            save_model(stored, arguments.save_model)
    if stored is not None and arguments.save_model is not None:
        print(f"Note: {stored.sharing_note}", file=sys.stderr)
    if arguments.json:
        print(json.dumps(report))
        return
    if validation is not None:
        print(_describe_validation(validation, baseline_error(result.sample)))
    elif needs_validation(source, result.sample) and not arguments.no_validation:
        print("No validated error: too few rows are left when a fold is held out")
    print(_describe(result, settings, report))


def _describe_validation(validation: Validation, baseline: float) -> str:
    low, high = validation.interval
    how = (
        f"{validation.folds} folds"
        if validation.folds > 1
        else f"{validation.size:,} rows held out"
    )
    if validation.confusion is None:
        return (
            f"Validated RMSE {validation.error:.4g} (95% interval {low:.3g} to {high:.3g}; {how})\n"
            f"Always guessing the mean gives {baseline:.4g}"
        )
    return (
        f"Validated error {validation.error:.2%} (95% interval {low:.1%} to {high:.1%}; {how}), "
        f"balanced {validation.confusion.balanced_error:.2%}\n"
        f"Always guessing the largest class gives {baseline:.2%}"
    )


def _describe(result: Fit, asked: ModelSettings, report: dict[str, Any]) -> str:
    data = result.sample
    left_out = f"; left out: {quoted_list(data.left_out)}" if data.left_out else ""
    width = "" if report["sigma"] is None else f", σ = {report['sigma']:.4g}"
    lines = [
        f"{data.title}: {len(data.x):,} points for training and {len(data.x_test):,} for testing",
        _describe_label(data),
        f"Features: {data.x.shape[1]:,}{left_out}",
        f"{result.kernel.title} kernel{width}" + ", on a learned metric" * result.has_metric,
    ]
    if variants := asked.variant_names():
        lines.append(f"Variant: {', '.join(variants)}")
    lines += result.spec.basis.describe(data, result.tau_bounds())
    if len(result.choices) == 1 or result.choices[0].vote:
        lines.append(result.choices[0].summary)
    else:
        for name, choice in zip(data.class_names, result.choices, strict=True):
            lines.append(f"{name} against the rest: {choice.summary}")
    for part, name in (("train", "Training"), ("test", "Test")):
        if (error := report[f"{part}_error"]) is not None:
            balanced = report[f"{part}_balanced_error"]
            lines.append(f"{name} error {error:.2%}, balanced {balanced:.2%}")
        elif (error := report[f"{part}_rmse"]) is not None:
            lines.append(f"{name} RMSE {error:.4g}")
    if len(report["importances"]) > 2:
        leading = Counter(report["importances"]).most_common(COLUMNS_NAMED)
        lines.append("Relies most on " + ", ".join(f"{n!r} ({s:.0%})" for n, s in leading))
    if not data.is_regression:
        lines += _describe_confusion(data, report)
    for one in result.diagnostics:
        lines.append(f"{'Warning' if one.is_doubt else 'Note'}: {one.message}{_advice(one)}")
    return "\n".join(lines)


def _describe_label(data: Dataset) -> str:
    origin = f" in column {data.label_column!r}" if data.label_column else ""
    if data.is_regression:
        return (
            f"Regression on a number{origin}, from {data.labels.min():g} to {data.labels.max():g}"
        )
    counts = np.bincount(data.labels, minlength=len(data.class_names))
    classes = ", ".join(f"{n!r} ({c:,})" for n, c in zip(data.class_names, counts, strict=True))
    return f"Classes{origin}: {classes}"


def _describe_confusion(data: Dataset, report: dict[str, Any]) -> list[str]:
    counts = report["test_confusion"] or report["train_confusion"]
    digits = max(len(str(np.max(counts))), 3)
    lines = [f"{'Test' if report['test_confusion'] else 'Training'} points, by predicted class:"]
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

"""Describe a fit in lines of text, for the command `fit` and for a report."""

from collections import Counter
from typing import Any

import numpy as np

from kpm_engine.data.dataset import Dataset
from kpm_engine.machine.model import Fit
from kpm_engine.machine.settings import ModelSettings
from kpm_engine.results.validation import Validation, baseline_error
from kpm_engine.runtime.messages import quoted_list

COLUMNS_NAMED = 5


def of_validation(validation: Validation | None, data: Dataset) -> list[str]:
    if validation is None:
        return ["No validated error: too few rows are left when a fold is held out"]
    (low, high), baseline = validation.interval, baseline_error(data)
    how = (
        f"{validation.folds} folds"
        if validation.folds > 1
        else f"{validation.size:,} rows held out"
    )
    if validation.confusion is None:
        return [
            f"Validated RMSE {validation.error:.4g} (95% interval {low:.3g} to {high:.3g}; {how})",
            f"Always guessing the mean gives {baseline:.4g}",
        ]
    return [
        f"Validated error {validation.error:.2%} (95% interval {low:.1%} to {high:.1%}; {how}), "
        f"balanced {validation.confusion.balanced_error:.2%}",
        f"Always guessing the largest class gives {baseline:.2%}",
    ]


def of_data(data: Dataset) -> list[str]:
    return [
        f"{data.title}: {len(data.x):,} points for training and {len(data.x_test):,} for testing",
        _of_label(data),
        of_features(data),
    ]


def of_features(data: Dataset) -> str:
    left_out = f"; left out: {quoted_list(data.left_out)}" if data.left_out else ""
    return f"Features: {data.x.shape[1]:,}{left_out}"


def of_model(result: Fit, asked: ModelSettings) -> list[str]:
    data, kernel = result.sample, result.kernel
    width = "" if kernel.width is None else f", σ = {kernel.width:.4g}"
    lines = [f"{kernel.title} kernel{width}" + ", on a learned metric" * result.has_metric]
    if variants := asked.variant_names():
        lines.append(f"Variant: {', '.join(variants)}")
    lines += result.spec.basis.describe(data, result.tau_bounds())
    if len(result.choices) == 1 or result.choices[0].vote:
        return [*lines, result.choices[0].summary]
    pairs = zip(data.class_names, result.choices, strict=True)
    return lines + [f"{name} against the rest: {choice.summary}" for name, choice in pairs]


def of_errors(report: dict[str, Any]) -> list[str]:
    lines = []
    for part, name in (("train", "Training"), ("test", "Test")):
        if (error := report[f"{part}_error"]) is not None:
            balanced = report[f"{part}_balanced_error"]
            lines.append(f"{name} error {error:.2%}, balanced {balanced:.2%}")
        elif (error := report[f"{part}_rmse"]) is not None:
            lines.append(f"{name} RMSE {error:.4g}")
    return lines


def of_importances(report: dict[str, Any]) -> list[str]:
    leading = Counter(report["importances"]).most_common(COLUMNS_NAMED)
    named = ", ".join(f"{name!r} ({share:.0%})" for name, share in leading)
    return [f"Relies most on {named}"] * (len(leading) > 2)


def _of_label(data: Dataset) -> str:
    origin = f" in column {data.label_column!r}" if data.label_column else ""
    if data.is_regression:
        return (
            f"Regression on a number{origin}, from {data.labels.min():g} to {data.labels.max():g}"
        )
    counts = np.bincount(data.labels, minlength=len(data.class_names))
    classes = ", ".join(f"{n!r} ({c:,})" for n, c in zip(data.class_names, counts, strict=True))
    return f"Classes{origin}: {classes}"

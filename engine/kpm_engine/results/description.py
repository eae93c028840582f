"""Describe a fit in lines of text, for the command `fit` and for a report."""

from collections import Counter
from typing import Any

import numpy as np

from kpm_engine.data.dataset import Dataset
from kpm_engine.data.task import amount_text
from kpm_engine.machine.model import Fit
from kpm_engine.machine.settings import ModelSettings
from kpm_engine.results.measures import Measures
from kpm_engine.results.validation import Validation
from kpm_engine.runtime.messages import quoted_list

COLUMNS_NAMED = 5


def of_validation(validation: Validation | None) -> list[str]:
    if validation is None:
        return ["No validated error: too few rows are left when a fold is held out"]
    found, task = validation.assessment, validation.assessment.task
    (low, high), guessing = map(task.text, found.interval), task.error(found.labels, found.guessed)
    lines = [
        f"Validated {task.error_name} {task.text(found.error, 1)} "
        f"(95% interval {low} to {high}; {validation.how})",
        f"Always guessing {task.guess_name} gives {task.text(guessing, 1)}",
    ]
    if found.confusion is not None:
        lines[0] += f", balanced {task.text(found.confusion.balanced_error, 1)}"
    if found.is_balanced:
        lines[1] += f", balanced {task.text(found.judged[1], 1)}"
    return lines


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
    kernel, lines = result.kernel, []
    if not result.kernel_shares or asked.extra_kernels:
        width = "" if kernel.width is None else f", σ = {kernel.width:.4g}"
        metric = ", on a learned metric" if kernel.has_metric else ""
        lines.append(f"{kernel.title} kernel{width}{metric}")
    if variants := asked.variant_names():
        lines.append(f"Variant: {', '.join(variants)}")
    return (
        lines + result.spec.basis.describe(result.sample, result.tau_bounds()) + result.describe()
    )


def of_errors(report: dict[str, Any]) -> list[str]:
    lines = []
    for part, name in (("train", "Training"), ("test", "Test")):
        if (error := report[f"{part}_error"]) is not None:
            balanced = report[f"{part}_balanced_error"]
            lines.append(f"{name} error {error:.2%}, balanced {balanced:.2%}")
        elif (error := report[f"{part}_rmse"]) is not None:
            lines.append(f"{name} RMSE {amount_text(error, 4)}")
    return lines


def of_measures(measures: Measures, threshold: float | None) -> list[str]:
    """Give the figures from held-out rows that the lines on the errors leave out."""
    rows = measures.table()[2 if measures.confusion else 1 :]
    words = [
        f"{name if name[1].isupper() or len(name) < 3 else name[0].lower() + name[1:]} {value}"
        + (f" (95% interval {ends})" if ends else "")
        for name, value, ends in rows
    ]
    lines = [f"On rows held out: {'; '.join(words)}"] if words else []
    return lines + (
        []
        if threshold is None
        else [f"{measures.event!r} is given from a probability of {threshold:.3g}"]
    )


def aligned(rows: list[list[str]]) -> list[str]:
    """Set a table in plain text, with its first column on the left."""
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    return [
        "  ".join([name.ljust(first), *map(str.rjust, cells, widths)]).rstrip()
        for name, *cells in rows
    ]


def of_importances(report: dict[str, Any]) -> list[str]:
    leading = Counter(report["importances"]).most_common(COLUMNS_NAMED)
    named = ", ".join(f"{name!r} ({share:.0%})" for name, share in leading)
    return [f"Relies most on {named}"] if len(leading) > 2 else []


def _of_label(data: Dataset) -> str:
    origin = f" in column {data.label_column!r}" if data.label_column else ""
    if not data.class_names:
        low, high = (amount_text(end, 6) for end in (data.labels.min(), data.labels.max()))
        return f"Regression on a number{origin}, from {low} to {high}"
    counts = np.bincount(data.labels, minlength=len(data.class_names))
    classes = ", ".join(f"{n!r} ({c:,})" for n, c in zip(data.class_names, counts, strict=True))
    return f"Classes{origin}: {classes}"

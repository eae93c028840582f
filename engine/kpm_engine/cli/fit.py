"""Fit one data set and report the chosen dimension and its errors."""

import argparse
import json
from pathlib import Path
from typing import Any

import numpy as np

from kpm_engine.benchmark.plan import variant_names
from kpm_engine.cli import data_options, options
from kpm_engine.cli.progress import progress_bars
from kpm_engine.cli.workers import add_worker_options, workers_from
from kpm_engine.datasets.dataset import Dataset
from kpm_engine.model.confusion import Confusion
from kpm_engine.model.fitted import Model
from kpm_engine.model.fitting import fit_model
from kpm_engine.model.unlabelled import LEVEL, tau_bound, with_known_labels
from kpm_engine.runtime.arrays import Array, Indices
from kpm_engine.runtime.files import check_target
from kpm_engine.runtime.messages import Diagnostic, quoted_list
from kpm_engine.settings import ModelSettings
from kpm_engine.workspaces.explore.settings import Settings
from kpm_engine.workspaces.scenes.archive import ENDING, save_scene
from kpm_engine.workspaces.scenes.scene import Scene


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", metavar="DATA", help=data_options.DATA_HELP)
    parser.add_argument("--json", action="store_true", help="print the result as JSON")
    parser.add_argument("--save", type=Path, metavar="SCENE.kpm", help="also write a scene")
    data_options.add_data_options(parser)
    options.add_model_options(parser, select="auto")
    add_worker_options(parser)


def run(arguments: argparse.Namespace) -> None:
    if arguments.save is not None:
        check_target(arguments.save, [ENDING], [Path(arguments.data)])
    with workers_from(arguments), progress_bars():
        source = data_options.source_from(arguments.data, arguments)
        settings = options.model_from(arguments, source)
        data = with_known_labels(source.load(), settings.known_labels)
        model = fit_model(data, settings)
        result = _result(data, model, with_risk=arguments.json)
        if arguments.save is not None:
            save_scene(Scene(explore=Settings(source=source, model=settings)), arguments.save)
    print(json.dumps(result) if arguments.json else _describe(data, settings, model, result))


def _result(data: Dataset, model: Model, with_risk: bool) -> dict[str, Any]:
    def per_class(values: list[Any]) -> Any:
        return values[0] if len(values) == 1 else values

    def confusion(x: Array, labels: Indices) -> Confusion | None:
        return Confusion.of(labels, model.predict(x), len(data.class_names)) if len(x) else None

    parts = {
        "train": confusion(data.x, data.labels),
        "test": confusion(data.x_test, data.labels_test),
    }
    has_width = "sigma" in model.settings.make_kernel().parameters()
    taus = [tau_bound(model.basis, d.classifier.dimension) for d in model.decisions]
    return {
        "n_train": len(data.x),
        "n_test": len(data.x_test),
        "n_unlabelled": len(data.x_unlabelled),
        "n_features": data.x.shape[1],
        "classes": data.class_names,
        "kernel": model.settings.kernel,
        "sigma": model.settings.sigma if has_width else None,
        "select": model.settings.select,
        "eigenvalues": model.eigenvalues.tolist(),
        "risk": per_class([risk.tolist() for risk in model.risks()] if with_risk else []),
        "penalty": per_class([decision.penalty for decision in model.decisions]),
        "dimension": per_class([decision.dimension for decision in model.decisions]),
        "tau_bound": per_class([tau if np.isfinite(tau) else None for tau in taus]),
        **{f"{part}_error": c and c.error for part, c in parts.items()},
        **{f"{part}_balanced_error": c and c.balanced_error for part, c in parts.items()},
        **{f"{part}_confusion": c and c.counts.tolist() for part, c in parts.items()},
        "warnings": [diagnostic.as_dict() for diagnostic in model.diagnostics],
    }


def _describe(data: Dataset, asked: ModelSettings, model: Model, result: dict[str, Any]) -> str:
    counts = np.bincount(data.labels, minlength=len(data.class_names))
    classes = ", ".join(f"{n!r} ({c:,})" for n, c in zip(data.class_names, counts, strict=True))
    origin = f" in column {data.label_column!r}" if data.label_column else ""
    left_out = f"; left out: {quoted_list(data.left_out)}" if data.left_out else ""
    width = "" if result["sigma"] is None else f", σ = {result['sigma']:.4g}"
    kernel = model.settings.make_kernel()
    lines = [
        f"{data.title}: {len(data.x):,} points for training and {len(data.x_test):,} for testing",
        f"Classes{origin}: {classes}",
        f"Features: {data.x.shape[1]:,}{left_out}",
        f"{kernel.title} kernel{width}" + ", true basis" * asked.true_basis,
    ]
    if asked.chooses_kernel:
        lines[-1] += f", chosen among {1 + len(asked.extra_kernels)}"
    if variants := variant_names(model.settings):
        lines.append(f"Variant: {', '.join(variants)}")
    if asked.semi_supervised:
        tau = result["tau_bound"]
        bound = f"; τ_D ≤ {tau:.3g} with probability {LEVEL:.0%}" if isinstance(tau, float) else ""
        lines.append(f"Unlabelled points: {len(data.x_unlabelled):,}{bound}")
    if len(model.decisions) == 1:
        lines.append(model.decisions[0].choice.summary)
    else:
        for name, decision in zip(data.class_names, model.decisions, strict=True):
            lines.append(f"{name} against the rest: {decision.choice.summary}")
    for part, name in (("train", "Training"), ("test", "Test")):
        if (error := result[f"{part}_error"]) is not None:
            lines.append(
                f"{name} error {error:.2%}, balanced {result[f'{part}_balanced_error']:.2%}"
            )
    counts = result["test_confusion"] or result["train_confusion"]
    digits = max(len(str(np.max(counts))), 3)
    lines.append(
        f"{'Test' if result['test_confusion'] else 'Training'} points, by predicted class:"
    )
    for name, row in zip(data.class_names, counts, strict=True):
        lines.append("".join(f"{count:>{digits + 2}}" for count in row) + f"   of class {name!r}")
    lines += [
        f"Warning: {diagnostic.message}{_advice(diagnostic)}" for diagnostic in model.diagnostics
    ]
    return "\n".join(lines)


def _advice(diagnostic: Diagnostic) -> str:
    flags = [
        "--class-weight balanced"
        if remedy.setting == "balanced"
        else f"--{remedy.setting.replace('_', '-')} {remedy.value}"
        for remedy in diagnostic.remedies
    ]
    return f" Try {' or '.join(flags)}." if flags else ""

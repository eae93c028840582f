"""A fit as the JSON object that `fit` and `--screenshot` print."""

import math
from typing import Any

from kpm_engine.basis.registry import kernel_name
from kpm_engine.machine.model import Fit
from kpm_engine.machine.settings import ModelSettings
from kpm_engine.results.calibration import calibration_of
from kpm_engine.results.importance import column_importances
from kpm_engine.results.validation import Validation, baseline_error

# Both tasks have every key, and those of the other task are null.
MEASURES = (
    *(
        f"{part}_{name}"
        for part in ("validation", "train", "test")
        for name in ("error", "balanced_error", "rmse")
    ),
    "validation_interval",
    "baseline_error",
    "baseline_rmse",
    "train_confusion",
    "test_confusion",
)


def report_of(
    result: Fit, settings: ModelSettings, validation: Validation | None, with_risk: bool = True
) -> dict[str, Any]:
    """Describe a fit of these settings. Solving the risk curve can take longer than the fit."""
    sample, choices = result.sample, result.choices
    taus = result.tau_bounds()
    risks = result.risks() if with_risk else []
    return {
        "task": "regression" if sample.is_regression else "classification",
        **dict.fromkeys(MEASURES),
        **(_of_numbers if sample.is_regression else _of_classes)(result, validation),
        "n_train": len(sample.x),
        "n_test": len(sample.x_test),
        "n_unlabelled": len(sample.x_unlabelled),
        "n_features": sample.x.shape[1],
        "classes": sample.class_names,
        "kernel": kernel_name(result.kernel),
        "sigma": result.kernel.width,
        "learn_metric": result.has_metric,
        "select": settings.rule_name,
        "eigenvalues": result.eigenvalues.tolist(),
        "risk": _per_class([risk.tolist() for risk in risks]),
        "penalty": _per_class([choice.penalty for choice in choices]),
        "dimension": _per_class([choice.dimension for choice in choices]),
        "tau_bound": _per_class([tau if math.isfinite(tau) else None for tau in taus]),
        "importances": column_importances(sample, result.predictor, calibration_of(result)),
        "warnings": [diagnostic.as_dict() for diagnostic in result.diagnostics],
    }


def _of_classes(result: Fit, validation: Validation | None) -> dict[str, Any]:
    held = validation.confusion if validation else None
    parts = {"train": result.train_confusion(), "test": result.test_confusion()}
    return {
        **{f"{part}_error": c and c.error for part, c in (parts | {"validation": held}).items()},
        **{f"{part}_balanced_error": c and c.balanced_error for part, c in parts.items()},
        **{f"{part}_confusion": c and c.counts.tolist() for part, c in parts.items()},
        "validation_balanced_error": held and held.balanced_error,
        "validation_interval": validation and validation.interval,
        "baseline_error": baseline_error(result.sample),
    }


def _of_numbers(result: Fit, validation: Validation | None) -> dict[str, Any]:
    sample = result.sample
    return {
        "train_rmse": result.train_error(),
        "test_rmse": result.predictor.test_error(sample) if len(sample.x_test) else None,
        "validation_rmse": validation and validation.error,
        "validation_interval": validation and validation.interval,
        "baseline_rmse": baseline_error(sample),
    }


def _per_class(values: list[Any]) -> Any:
    return values[0] if len(values) == 1 else values

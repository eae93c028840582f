"""A fit as the JSON object that `fit` and `--screenshot` print."""

import math
from typing import Any

from kpm_engine.basis.registry import kernel_name
from kpm_engine.calibration import Calibration
from kpm_engine.importance import column_importances
from kpm_engine.model import Fit
from kpm_engine.settings import ModelSettings
from kpm_engine.validation import Validation, baseline_error


def report_of(
    result: Fit, settings: ModelSettings, validation: Validation | None, with_risk: bool = True
) -> dict[str, Any]:
    """Describe a fit of these settings. Solving the risk curve can take longer than the fit."""
    sample, choices = result.sample, result.choices
    parts = {"train": result.train_confusion(), "test": result.test_confusion()}
    taus = result.tau_bounds()
    risks = result.risks() if with_risk else []
    return {
        "validation_error": validation and validation.error,
        "validation_interval": validation and validation.interval,
        "validation_balanced_error": validation and validation.confusion.balanced_error,
        "baseline_error": baseline_error(sample),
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
        **{f"{part}_error": c and c.error for part, c in parts.items()},
        **{f"{part}_balanced_error": c and c.balanced_error for part, c in parts.items()},
        **{f"{part}_confusion": c and c.counts.tolist() for part, c in parts.items()},
        "importances": column_importances(sample, result.predictor, Calibration.of(result)),
        "warnings": [diagnostic.as_dict() for diagnostic in result.diagnostics],
    }


def _per_class(values: list[Any]) -> Any:
    return values[0] if len(values) == 1 else values

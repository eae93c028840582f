"""A fit as the JSON object that `fit` and `--screenshot` print."""

import math
from typing import Any

from kpm_engine.basis.registry import kernel_name
from kpm_engine.machine.curves import curves_of
from kpm_engine.machine.model import Fit
from kpm_engine.machine.settings import ModelSettings
from kpm_engine.results.assessment import Assessment, baseline_error, on_test_rows
from kpm_engine.results.importance import column_importances
from kpm_engine.results.measures import KEYS, Measures
from kpm_engine.results.thresholds import event_of, threshold_probability
from kpm_engine.results.validation import Validation
from kpm_engine.runtime.messages import Diagnostic

# Both tasks have every key, and those of the other task are null.
MEASURES = (
    *(
        f"{part}_{name}"
        for part in ("validation", "train", "test")
        for name in ("error", "balanced_error", "rmse", "confusion")
    ),
    "validation_interval",
    "baseline_error",
    "baseline_rmse",
)


def report_of(
    result: Fit, settings: ModelSettings, validation: Validation | None, with_risk: bool = True
) -> dict[str, Any]:
    """Describe a fit of these settings. Solving the risk curve can take longer than the fit."""
    sample, curves = result.sample, curves_of(result) if with_risk else None
    test, held = on_test_rows(result), validation.assessment if validation else None
    calibration = result.calibration()
    return {
        "task": sample.task.name,
        "method": result.method,
        **dict.fromkeys(MEASURES),
        **_errors(result, test, held),
        **(
            measures.as_dict()
            if (measures := measures_of(result, held or test))
            else dict.fromkeys(KEYS)
        ),
        "threshold": threshold_probability(result, calibration),
        "validation_scheme": sample.scheme.name,
        "n_train": len(sample.x),
        "n_test": len(sample.x_test),
        "n_unlabelled": len(sample.x_unlabelled),
        "n_features": sample.x.shape[1],
        "classes": sample.class_names,
        "kernel": kernel_name(result.kernel),
        "sigma": result.kernel.width,
        "learn_metric": result.kernel.has_metric,
        "kernel_shares": result.kernel_shares,
        "select": settings.rule_name,
        "eigenvalues": curves and curves.eigenvalues.tolist(),
        "risk": curves and _per_class([risk.tolist() for risk in curves.risks]),
        "penalty": _per_class(result.penalties),
        "dimension": _per_class(result.dimensions),
        "tau_bound": _per_class([t if math.isfinite(t) else None for t in result.tau_bounds()]),
        "importances": column_importances(sample, result.predictor, calibration),
        "warnings": [one.as_dict() for one in all_diagnostics(result, held or test)],
    }


def all_diagnostics(result: Fit, held_out: Assessment | None) -> tuple[Diagnostic, ...]:
    """Add to a fit's own warnings what a table's held-out rows say."""
    return result.diagnostics + (held_out.diagnose() if held_out and result.sample.is_table else ())


def measures_of(result: Fit, held: Assessment | None) -> Measures | None:
    return Measures.of(held, event_of(result.sample)) if held else None


def _errors(result: Fit, test: Assessment | None, held: Assessment | None) -> dict[str, Any]:
    sample, key = result.sample, result.sample.task.error_key
    training = Assessment(sample.task, sample.labels, result.predicted, sample.labels, None, False)
    errors: dict[str, Any] = {f"baseline_{key}": baseline_error(sample)}
    for part, found in {"train": training, "test": test, "validation": held}.items():
        errors[f"{part}_{key}"] = found and found.error
        if found and found.confusion:
            errors[f"{part}_balanced_error"] = found.confusion.balanced_error
            errors[f"{part}_confusion"] = found.confusion.counts.tolist()
    if held is not None:
        errors["validation_interval"] = held.interval
        errors[f"baseline_{key}"] = sample.task.error(held.labels, held.guessed)
    return errors


def _per_class(values: list[Any]) -> Any:
    return values[0] if len(values) == 1 else values

"""A few lines of Python that load the model on show and fit it again, with their two files."""

import io
from pathlib import Path
from typing import Any

import numpy as np
from msgspec.structs import replace

from kpm_engine.basis.registry import KERNELS
from kpm_engine.data.schemes import ByGroup
from kpm_engine.runtime.files import write_atomically
from kpm_engine.runtime.messages import InputError
from kpm_engine.workspaces.explore.saved import model_of
from kpm_engine.workspaces.explore.snapshot import Snapshot
from kpm_engine.workspaces.scenes.archive import ENDING, save_model

LOADING = """\
from pathlib import Path

import numpy as np

from kpm_engine import {estimator}, load

# The model that was on show. It takes raw rows, as in stored.predict("new-rows.csv").
stored = load(Path(__file__).with_name({name!a}))
print(stored)
"""
SCRIPT = """\

# The same fit again, to experiment with.
# The points as the kernel sees them. In your own units they are X * scale + offset.
data = np.load(Path(__file__).with_name({name!a}))
{names}

model = {estimator}({arguments}).fit(X, y{groups})
print("D:", model.dim_)
"""
ERRORS = """\
print("training error:", 1 - model.score(X, y))
print("test error:", 1 - model.score(data["X_test"], data["y_test"]))
"""
SQUARED_ERRORS = """\
print("training RMSE:", np.nanmean((model.predict(X) - y) ** 2) ** 0.5)
print("test RMSE:", np.mean((model.predict(data["X_test"]) - data["y_test"]) ** 2) ** 0.5)
"""
ERRORS_WITH_THRESHOLDS = """\


def error(X, y):
    scores = model.decision_function(X[y >= 0]) - {thresholds}  # your thresholds
    return np.mean((scores >= 0 if scores.ndim == 1 else scores.argmax(axis=1)) != y[y >= 0])


print("training error:", error(X, y))
print("test error:", error(data["X_test"], data["y_test"]))
"""


def save_script(snapshot: Snapshot, path: Path) -> Path:
    """Write the script, its model and its points. Return the last, named after its contents."""
    data, file = snapshot.sample, io.BytesIO()
    arguments = ", ".join(f"{name}={value!r}" for name, value in _arguments(snapshot).items())
    points = path.with_name(f"{path.stem}-{data.digest[:8]}.npz")
    others = snapshot.fit.spec.basis.unlabelled_points(data)
    is_grouped = isinstance(data.scheme, ByGroup)
    groups = data.scheme.groups if is_grouped else None
    groups = np.arange(len(data.x)) if groups is None else groups
    np.savez(
        file,
        X=np.concatenate([data.x, others]),
        y=np.concatenate([data.labels, np.full(len(others), np.nan if data.is_regression else -1)]),
        X_test=data.x_test,
        y_test=data.labels_test,
        classes=np.array(data.class_names),
        features=np.array(data.feature_names),
        offset=data.offset,
        scale=data.scale,
        groups=np.append(groups, np.full(len(others), -1)),
    )
    write_atomically(points, file.getvalue())
    stored = model_of(snapshot.settings, snapshot)
    model_file = path.with_name(f"{path.stem}-{stored.coefficients[0].digest[:8]}{ENDING}")
    save_model(stored, model_file)
    estimator, names = "KPMClassifier", 'X, y, classes = data["X"], data["y"], data["classes"]'
    if data.is_regression:
        estimator, names = "KPMRegressor", 'X, y = data["X"], data["y"]'
    arguments = arguments.replace("'", '"')
    text = LOADING.format(estimator=estimator, name=model_file.name)
    text += SCRIPT.format(
        estimator=estimator,
        name=points.name,
        names=names,
        arguments=arguments,
        groups=', groups=data["groups"]' if is_grouped else "",
    )
    thresholds = snapshot.fit.predictor.thresholds.tolist()
    errors = ERRORS_WITH_THRESHOLDS.format(thresholds=thresholds) if any(thresholds) else ERRORS
    lines = (SQUARED_ERRORS if data.is_regression else errors).splitlines(keepends=True)
    write_atomically(path, "".join([text, *(lines if len(data.x_test) else lines[:-1])]).encode())
    return points


def _arguments(snapshot: Snapshot) -> dict[str, Any]:
    model, data = snapshot.model, snapshot.sample
    seed = data.seed if model.seed is None else model.seed
    selector = snapshot.machine.spec.selector
    is_open = selector.is_open_ended or model.dim or not snapshot.shows_machine
    largest = model.max_dim or (None if is_open else selector.max_dim)
    uses_folds = replace(model, max_dim=largest).uses_folds
    if model.true_basis:
        raise InputError("KPMClassifier cannot use the true eigenfunctions. Untick them first.")
    parameters = {
        name for one in model.for_each_kernel() for name in KERNELS[one.kernel_name].parameters()
    }
    # The estimator always shuffles its folds, and an official split's are consecutive.
    has_fixed_folds = uses_folds and seed is None and not model.is_set_by_hand
    is_left_open = snapshot.settings.model.adds_kernels(data.sigma is not None)
    arguments = {
        "kernel": model.kernel,
        "sigma": model.sigma if "sigma" in parameters and not is_left_open else None,
        "learn_metric": None if is_left_open else model.learn_metric or None,
        "degree": model.degree if "degree" in parameters else None,
        "kernel_params": dict(model.kernel_params) or None,
        "select": None if has_fixed_folds or model.dim else model.select,
        "dim": snapshot.dimension if has_fixed_folds else model.dim,
        "penalty": model.penalty,
        "stretch": model.stretch,
        "max_dim": largest,
        "class_weight": "balanced" if model.balanced else None,
        **model.variant_arguments(),
        "random_state": seed if uses_folds else None,
    }
    return {name: value for name, value in arguments.items() if value is not None}

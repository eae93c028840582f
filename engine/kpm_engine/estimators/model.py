"""A stored model, which predicts from raw rows."""

import os
import warnings
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.metrics import accuracy_score, r2_score
from sklearn.utils import ClassifierTags, RegressorTags, Tags
from sklearn.utils.metaestimators import available_if

from kpm_engine.data.formats.frames import table_of_rows
from kpm_engine.data.formats.spelling import as_number
from kpm_engine.results.stored.model import StoredModel
from kpm_engine.results.stored.prediction import Scored, read_rows, score_rows
from kpm_engine.runtime.arrays import Array
from kpm_engine.runtime.files import naming
from kpm_engine.workspaces.scenes.archive import load_model, save_model


def load(path: str | os.PathLike[str]) -> "Model":
    """Load the model in a .kpm file. Nothing is fitted, unless the file holds no model."""
    return Model(load_model(Path(path)))


def _has_classes(model: "Model") -> bool:
    if not model.stored.class_names:
        raise AttributeError("This model predicts a number, so it has no classes.")
    return True


class Model(BaseEstimator):
    """A fitted model with its columns' encoding, its calibration and its thresholds.

    Each method takes raw rows: the path of a table, a pandas or Polars frame with the columns that
    the model was trained on, or a matrix with those columns in order. It works wherever
    a fitted scikit-learn estimator does.
    """

    def __init__(self, stored: StoredModel) -> None:
        self.stored = stored

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        if self.stored.class_names:
            tags.estimator_type, tags.classifier_tags = "classifier", ClassifierTags()
        else:
            tags.estimator_type, tags.regressor_tags = "regressor", RegressorTags()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def __sklearn_clone__(self) -> "Model":
        return self  # it never changes

    def __repr__(self, N_CHAR_MAX: int = 0) -> str:
        classes = ", ".join(self.stored.class_names) or "a number"
        return f"<KPM model of {self.stored.encoding.label.name!r} ({classes}), D = {self.dim_}>"

    @property
    def feature_names_in_(self) -> NDArray[Any]:
        return np.array(self.stored.encoding.names, dtype=object)

    @property
    def n_features_in_(self) -> int:
        return len(self.stored.encoding.names)

    @property
    def dim_(self) -> int | list[int]:
        dimensions = self.stored.dimensions
        return list(dimensions) if dimensions[1:] else dimensions[0]

    @property
    def classes_(self) -> NDArray[Any]:
        """The classes, as numbers or truth values if all of them are that, and else as text."""
        _has_classes(self)
        names = self.stored.class_names
        if {name.casefold() for name in names} == {"false", "true"}:
            return np.array([name.casefold() == "true" for name in names])
        numbers = np.array([as_number(name) for name in names], dtype=float)
        if not np.isfinite(numbers).all():
            return np.array(names, dtype=object)
        return numbers.astype(int) if (numbers == numbers.round()).all() else numbers

    def fit(self, rows: Any, y: Any = None) -> "Model":
        """Do nothing, as scikit-learn's `FrozenEstimator` does. The model is fitted already."""
        return self

    def score(self, rows: Any, y: Any, sample_weight: Any = None) -> float:
        """Give the accuracy, or for a number R²."""
        measure = accuracy_score if self.stored.class_names else r2_score
        return float(measure(y, self.predict(rows), sample_weight=sample_weight))

    def predict(self, rows: Any) -> NDArray[Any]:
        """Predict each row's class or number. A row with no feature at all gets None or NaN."""
        scored = self._score(rows)
        if not self.stored.class_names:
            return scored.predictions
        classes, is_empty = self.classes_[scored.predictions], scored.rows.is_empty
        return np.where(is_empty, np.array(None), classes) if is_empty.any() else classes

    @available_if(_has_classes)  # type: ignore[untyped-decorator]
    def predict_proba(self, rows: Any) -> Array:
        """Give each class's probability, with a column for each of `classes_`."""
        assert self.stored.calibration is not None
        return self.stored.calibration(self._score(rows).scores)

    @available_if(_has_classes)  # type: ignore[untyped-decorator]
    def decision_function(self, rows: Any) -> Array:
        """Score each row, as `KPMClassifier` does. The thresholds are not taken off."""
        return self._score(rows).scores

    def predict_interval(self, rows: Any) -> Array:
        """Give the lower and the upper end of each row's 90% interval, as two columns."""
        if self.stored.interval is None:
            raise AttributeError("This model predicts classes, so it has no intervals.")
        return self.stored.interval.around(self._score(rows).scores)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Save the model without the training table. It still holds some rows' feature values."""
        save_model(self.stored, Path(path))

    def _score(self, rows: Any) -> Scored:
        if isinstance(rows, str | os.PathLike):
            table = read_rows(self.stored, Path(rows))
            with naming(os.fspath(rows)):
                scored = score_rows(self.stored, table)
        else:
            scored = score_rows(self.stored, table_of_rows(rows))
        for diagnostic in scored.diagnostics:
            # A matrix has no names, so its order needs no warning.
            if diagnostic.code != "columns-by-order" or not isinstance(rows, np.ndarray | list):
                warnings.warn(diagnostic.message, stacklevel=3)
        scored.scores[scored.rows.is_empty] = np.nan
        return scored

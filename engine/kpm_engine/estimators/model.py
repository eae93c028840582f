"""A stored model, which predicts from raw rows."""

import os
import warnings
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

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


class Model:
    """A fitted model with its columns' encoding, its calibration and its thresholds.

    Each method takes raw rows: the path of a table, a pandas or Polars frame with the columns that
    the model was trained on, or a matrix with those columns in order.
    """

    def __init__(self, stored: StoredModel) -> None:
        self._stored = stored

    def __repr__(self) -> str:
        classes = ", ".join(self._stored.class_names) or "a number"
        return f"<KPM model of {self._stored.encoding.label.name!r} ({classes}), D = {self.dim_}>"

    @property
    def feature_names_in_(self) -> NDArray[Any]:
        return np.array(self._stored.encoding.names, dtype=object)

    @property
    def dim_(self) -> int | list[int]:
        dimensions = self._stored.dimensions
        return list(dimensions) if dimensions[1:] else dimensions[0]

    @property
    def classes_(self) -> NDArray[Any]:
        """The classes, as numbers or truth values if all of them are that, and else as text."""
        self._require_classes()
        names = self._stored.class_names
        if {name.casefold() for name in names} == {"false", "true"}:
            return np.array([name.casefold() == "true" for name in names])
        numbers = np.array([as_number(name) for name in names], dtype=float)
        if not np.isfinite(numbers).all():
            return np.array(names, dtype=object)
        return numbers.astype(int) if (numbers == numbers.round()).all() else numbers

    def predict(self, rows: Any) -> NDArray[Any]:
        """Predict each row's class or number. A row with no feature at all gets None or NaN."""
        scored = self._score(rows)
        if not self._stored.class_names:
            return scored.predictions
        classes, is_empty = self.classes_[scored.predictions], scored.rows.is_empty
        return np.where(is_empty, np.array(None), classes) if is_empty.any() else classes

    def predict_proba(self, rows: Any) -> Array:
        """Give each class's probability, with a column for each of `classes_`."""
        self._require_classes()
        assert self._stored.calibration is not None
        return self._stored.calibration(self._score(rows).scores)

    def decision_function(self, rows: Any) -> Array:
        """Score each row, as `KPMClassifier` does. The thresholds are not taken off."""
        self._require_classes()
        return self._score(rows).scores

    def predict_interval(self, rows: Any) -> Array:
        """Give the lower and the upper end of each row's 90% interval, as two columns."""
        if self._stored.interval is None:
            raise AttributeError("This model predicts classes, so it has no intervals.")
        return self._stored.interval.around(self._score(rows).scores)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Save the model without the training table. It still holds some rows' feature values."""
        save_model(self._stored, Path(path))

    def _require_classes(self) -> None:
        if not self._stored.class_names:
            raise AttributeError("This model predicts a number, so it has no classes.")

    def _score(self, rows: Any) -> Scored:
        if isinstance(rows, str | os.PathLike):
            table = read_rows(self._stored, Path(rows))
            with naming(os.fspath(rows)):
                scored = score_rows(self._stored, table)
        else:
            scored = score_rows(self._stored, table_of_rows(rows))
        for diagnostic in scored.diagnostics:
            # A matrix has no names, so its order needs no warning.
            if diagnostic.code != "columns-by-order" or not isinstance(rows, np.ndarray | list):
                warnings.warn(diagnostic.message, stacklevel=3)
        scored.scores[scored.rows.is_empty] = np.nan
        return scored

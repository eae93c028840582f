"""Everything that turns a raw row into a prediction. The fields are keys of the scene file.

A stored model must give the same answers in every later release. So a change to what a field
means, or to a kernel's formula, needs a new field or a new kernel.
"""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from kpm_engine.data.columns.encoding import Encoding
from kpm_engine.data.dataset import Dataset, Groups
from kpm_engine.data.far_rows import Coverage, coverage_of
from kpm_engine.data.formats.table import Reading
from kpm_engine.data.sources.data_file import DataFile
from kpm_engine.data.sources.sources import Source
from kpm_engine.machine.model import Fit, Predictor
from kpm_engine.machine.solvers.classifier import Classifier, Regressor
from kpm_engine.results.calibration import Calibration, Interval, calibration_of
from kpm_engine.results.stored.kernels import StoredKernel, restore_kernel, store_kernels
from kpm_engine.results.thresholds import Thresholds, threshold_values
from kpm_engine.results.validation import Validation
from kpm_engine.runtime.arrays import Array, Numbers

MIN_HELD_OUT = 20  # test rows, for an interval


class StoredModel(Struct, frozen=True, kw_only=True):
    # From a row to a point.
    reading: Reading | None = None  # how the training file was read, if there was one
    encoding: Encoding
    offset: Numbers
    scale: Numbers
    coverage: Coverage
    # From a point to its scores.
    kernels: tuple[StoredKernel, ...]
    anchors: Numbers
    expansion: Numbers
    eigenvalues: Numbers
    coefficients: tuple[Numbers, ...]
    dimensions: tuple[int, ...]  # as chosen; an average may use more functions
    # From the scores to an answer.
    class_names: tuple[str, ...]  # empty for regression
    class_sizes: tuple[int, ...]
    members: Groups = ()  # the file's own classes that make up each class
    cut: float | None = None
    thresholds: Thresholds = ()
    calibration: Calibration | None = None
    interval: Interval | None = None

    @classmethod
    def of(
        cls,
        data: Dataset,
        predictor: Predictor,
        eigenvalues: Array,
        dimensions: Sequence[int],
        calibration: Calibration | Interval,
    ) -> "StoredModel":
        return cls(
            encoding=data.encoding,
            offset=Numbers(data.offset.copy()),
            scale=Numbers(data.scale.copy()),
            coverage=coverage_of(data),
            kernels=store_kernels(predictor.kernel, len(predictor.anchors)),
            anchors=Numbers(predictor.anchors.copy()),
            expansion=Numbers(predictor.expansion.copy()),
            eigenvalues=Numbers(eigenvalues[: predictor.expansion.shape[1]].copy()),
            coefficients=tuple(Numbers(one.coefficients.copy()) for one in predictor.classifiers),
            dimensions=tuple(map(int, dimensions)),
            class_names=data.class_names,
            class_sizes=tuple(predictor.class_sizes.tolist()),
            members=data.members,
            calibration=calibration if isinstance(calibration, Calibration) else None,
            interval=calibration if isinstance(calibration, Interval) else None,
        )

    @property
    def is_regression(self) -> bool:
        return not self.class_names

    @property
    def sharing_note(self) -> str:
        rows = max(len(self.coverage.known), *(kernel.anchors for kernel in self.kernels))
        return (
            "The model's file has no table, ids or unused columns. But a kernel model is built "
            f"from rows, so the feature values of at least {rows:,} of them can be read from it."
        )

    def predictor(self) -> Predictor:
        function = Regressor if self.is_regression else Classifier
        thresholds = threshold_values(self.thresholds, self.class_names) or (0.0,)
        return Predictor(
            restore_kernel(self.kernels),
            self.anchors.array,
            self.expansion.array,
            tuple(function(one.array) for one in self.coefficients),
            np.array(self.class_sizes),
            np.array(thresholds),
        )

    def check(self) -> None:
        """Raise `ValueError` unless the parts fit together, as they do unless a file is damaged."""
        width, classes = len(self.encoding.titles), len(self.class_names)
        self.anchors.check("f", sum(kernel.anchors for kernel in self.kernels), width)
        self.expansion.check("f", len(self.anchors), len(self.eigenvalues))
        self.coverage.check(width)
        for numbers in (self.offset, self.scale):
            numbers.check("f", width)
        counts = {len(self.coefficients), len(self.dimensions), classes if classes > 2 else 1}
        if len(counts) > 1 or (self.calibration if classes else self.interval) is None:
            raise ValueError("the model lacks some of its parts")
        predictor = self.predictor()
        if not np.isfinite(predictor.predictions(predictor.scores(self.anchors.array[:1]))).all():
            raise ValueError("the model gives no numbers")


def store(source: Source, data: Dataset, result: Fit, validation: Validation | None) -> StoredModel:
    """Store a fit of the source's `data`. A regression takes its interval from held-out rows.

    Failing those, residuals with one row left out serve. They are a little too small, since the
    metric and D were chosen with that row.
    """
    calibration: Calibration | Interval
    if data.is_regression and validation is not None:
        calibration = Interval.of(validation.scores, data.labels[validation.rows])
    elif data.is_regression and len(data.x_test) >= MIN_HELD_OUT:
        calibration = Interval.of(result.predictor.scores(data.x_test), data.labels_test)
    else:
        calibration = calibration_of(result)
    dimensions = [choice.dimension for choice in result.choices]
    model = StoredModel.of(
        data, result.predictor, result.basis.eigenvalues, dimensions, calibration
    )
    if not isinstance(source, DataFile):
        return model
    read = source.table.reading
    how = Reading(separator=read.separator, decimal=read.decimal, header=source.table.has_header)
    return replace(model, reading=how, cut=source.cut)

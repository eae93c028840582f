"""Everything that turns a raw row into a prediction. The fields are keys of the scene file.

A stored model must give the same answers in every later release. So a change to what a field
means, or to a kernel's formula, needs a new field or a new kernel.
"""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from kpm_engine.basis.expansion import Expansion
from kpm_engine.basis.kernels import Linear
from kpm_engine.data.columns.encoding import Encoding
from kpm_engine.data.dataset import Dataset
from kpm_engine.data.far_rows import Coverage, coverage_of, indicators_of
from kpm_engine.data.formats.table import Reading
from kpm_engine.data.sources.data_file import DataFile
from kpm_engine.data.sources.sources import Source
from kpm_engine.data.task import Amounts, Classes, Groups, Task
from kpm_engine.machine.calibration import Calibration, Interval
from kpm_engine.machine.model import Fit
from kpm_engine.machine.predictor import Link, Predictor
from kpm_engine.machine.solvers.classifier import Classifier
from kpm_engine.results.stored.kernels import StoredKernel, restore_kernel
from kpm_engine.results.stored.record import FitRecord
from kpm_engine.results.thresholds import Thresholds, threshold_values
from kpm_engine.results.validation import Validation
from kpm_engine.runtime.arrays import Array, Numbers
from kpm_engine.runtime.version import __version__

MIN_HELD_OUT = 20  # test rows, for an interval


class StoredModel(Struct, frozen=True, kw_only=True):
    # From a row to a point.
    reading: Reading | None = None  # how the training file was read, if there was one
    encoding: Encoding
    offset: Numbers
    scale: Numbers
    coverage: Coverage
    known_rows: Numbers | None = None  # that `coverage` measures from, if not from the anchors
    # From a point to its scores.
    kernels: tuple[StoredKernel, ...]
    anchors: Numbers
    expansion: Numbers
    coefficients: tuple[Numbers, ...]
    dimensions: tuple[int, ...]  # as chosen, or the effective one of an average
    method: str = "projection"
    # From the scores to an answer.
    class_names: tuple[str, ...]  # empty for regression
    class_sizes: tuple[int, ...]
    members: Groups = ()  # the file's own classes that make up each class
    cut: float | None = None
    thresholds: Thresholds = ()
    link: Link | None = None
    calibration: Calibration | None = None
    interval: Interval | None = None

    record: FitRecord | None = None

    @classmethod
    def of(
        cls,
        data: Dataset,
        predictor: Predictor,
        method: str,
        dimensions: Sequence[int],
        calibration: Calibration | Interval,
    ) -> "StoredModel":
        used = np.eye(max(one.dimension for one in predictor.classifiers))
        functions = _for_storing([part.combined(used) for part in predictor.functions.parts()])
        known = _rows_among(functions, data.offset, data.scale)
        return cls(
            encoding=data.encoding,
            offset=Numbers(data.offset.copy()),
            scale=Numbers(data.scale.copy()),
            coverage=coverage_of(data, known),
            kernels=tuple(StoredKernel.of(p.kernel, len(p.anchors)) for p in functions.parts()),
            anchors=Numbers(functions.anchors),
            expansion=Numbers(functions.coefficients),
            coefficients=tuple(Numbers(one.coefficients.copy()) for one in predictor.classifiers),
            dimensions=tuple(map(int, dimensions)),
            method=method,
            class_names=data.class_names,
            class_sizes=tuple(predictor.class_sizes.tolist()),
            members=data.members,
            link=predictor.link,
            calibration=calibration if isinstance(calibration, Calibration) else None,
            interval=calibration if isinstance(calibration, Interval) else None,
        )

    @property
    def task(self) -> Task:
        return Classes(self.class_names, self.members) if self.class_names else Amounts()

    @property
    def trusted_record(self) -> FitRecord | None:
        return self.record if self.record and self.record.release == __version__ else None

    @property
    def functions(self) -> Expansion:
        return Expansion(restore_kernel(self.kernels), self.anchors.array, self.expansion.array)

    @property
    def known(self) -> Array:
        """The rows from which a new one's distance is measured, in the user's units."""
        if self.known_rows is not None:
            return self.known_rows.array
        return _rows_among(self.functions, self.offset.array, self.scale.array)

    def for_sharing(self) -> "StoredModel":
        """Drop the record, and from format 2 the rows beside the anchors and their order."""
        if self.known_rows is None:
            return replace(self, record=None)
        functions = _for_storing(self.functions.parts())
        anchors, expansion = Numbers(functions.anchors), Numbers(functions.coefficients)
        shared = replace(self, known_rows=None, anchors=anchors, expansion=expansion)
        coverage = Coverage.of(self.known, shared.known, indicators_of(self.encoding))
        return replace(shared, coverage=coverage)

    @property
    def sharing_note(self) -> str:
        note = "The model's file has no table, ids or unused columns."
        if not (rows := max((k.anchors for k in self.kernels if k.name != "linear"), default=0)):
            return note
        return (
            f"{note} But a kernel model is built from rows, so the feature values of at least "
            f"{rows:,} of them can be read from it."
        )

    def predictor(self) -> Predictor:
        classifiers = tuple(Classifier(one.array) for one in self.coefficients)
        thresholds = np.array(threshold_values(self.thresholds, self.class_names) or (0.0,))
        sizes = np.array(self.class_sizes, np.intp)
        return Predictor(self.functions, classifiers, sizes, self.link, thresholds)

    def check(self) -> None:
        """Raise `ValueError` unless the parts fit together, as they do unless a file is damaged."""
        width, classes = len(self.encoding.titles), len(self.class_names)
        self.anchors.check("f", sum(kernel.anchors for kernel in self.kernels), width)
        self.expansion.check("f", len(self.anchors), max(map(len, self.coefficients)) - 1)
        self.coverage.check(width)
        if self.known_rows is not None:
            self.known_rows.check("f", None, width)
        for numbers in (self.offset, self.scale):
            numbers.check("f", width)
        counts = {len(self.coefficients), len(self.dimensions), classes if classes > 2 else 1}
        can_answer = all(
            [self.calibration, self.class_sizes, not self.link]
            if classes
            else [self.interval and self.interval.margins, self.link]
        )
        lengths = [(len(one.fills), len(one.titles)) for one in self.encoding.features]
        by_class = (self.class_sizes, self.members, self.calibration and self.calibration.offsets)
        lengths += [(len(part), classes) for part in by_class if part and classes]
        if (interval := self.interval) is not None:
            lengths.append((len(interval.margins), len(interval.predictions)))
        if len(counts) > 1 or not can_answer or any(own != due for own, due in lengths):
            raise ValueError("the model lacks some of its parts")
        predictor = self.predictor()
        if not np.isfinite(predictor.predictions(predictor.scores(self.anchors.array[:1]))).all():
            raise ValueError("the model gives no numbers")


def _for_storing(parts: list[Expansion]) -> Expansion:
    """Sort each kernel's anchors by their values, so that their order tells nothing."""
    orders = (np.lexsort(part.anchors.T[::-1]) for part in parts)
    pairs = zip(parts, orders, strict=True)
    return Expansion.side_by_side(
        [Expansion(p.kernel, p.anchors[o], p.coefficients[o]) for p, o in pairs]
    )


def _rows_among(functions: Expansion, offset: Array, scale: Array) -> Array:
    """Return the anchors that are rows, in the user's units. A linear kernel's are none."""
    rows = [part.anchors for part in functions.parts() if not isinstance(part.kernel, Linear)]
    return np.vstack([np.empty((0, len(scale))), *rows]) * scale + offset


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
        calibration = result.calibration()
    model = StoredModel.of(data, result.predictor, result.method, result.dimensions, calibration)
    model = replace(model, record=FitRecord.of(result, validation.scores if validation else None))
    if not isinstance(source, DataFile):
        return model
    read = source.table.reading
    how = Reading(separator=read.separator, decimal=read.decimal, header=source.table.has_header)
    return replace(model, reading=how, cut=source.cut)

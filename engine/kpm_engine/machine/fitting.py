"""The one path to a model. The estimators, the commands, the benchmarks and the window take it."""

from dataclasses import replace

import numpy as np

from kpm_engine.data.dataset import Dataset
from kpm_engine.machine.model import Fit
from kpm_engine.machine.solvers.loss import HingeLoss
from kpm_engine.machine.spec import Spec
from kpm_engine.runtime.cache import Cache, Memo
from kpm_engine.runtime.messages import Diagnostic

MIN_FOUND = 0.1  # of the rows outside the largest class, or the classes are weighed


def fit(sample: Dataset, spec: Spec, memo: Memo | None = None) -> Fit:
    """Fit the Spec's method to the sample's training rows.

    Each costly step goes through `memo`. The window passes its cache, so that a new D reuses the
    basis and the path. Without one, nothing is remembered beyond this call.
    """
    memo = memo or Cache()
    result = spec.method.fit(sample, tuned(sample, spec, memo), memo)
    if not (spec.may_balance and (largest := _dominant_class(result))):
        return result
    message = (
        f"The classes are weighed equally, or nearly every row would get the class {largest!r}."
    )
    notes = (*spec.notes, Diagnostic("classes-balanced", message, is_doubt=False))
    assert isinstance(spec.loss, HingeLoss)
    loss = replace(spec.loss, balanced=True)
    weighed = fit(sample, replace(spec, loss=loss, may_balance=False, notes=notes), memo)
    return weighed if np.ptp(weighed.predicted) else result  # or nothing parts the classes


def tuned(sample: Dataset, spec: Spec, memo: Memo) -> Spec:
    """Settle what the Spec leaves to the data, such as the metric and the kernel's width."""
    while spec.tunings:
        spec = spec.tunings[0].tune(sample, replace(spec, tunings=spec.tunings[1:]), memo)
    return spec


def _dominant_class(result: Fit) -> str:
    """Name the largest of unbalanced classes, if the fit gives it to nearly every row."""
    confusion = result.train_confusion()
    sizes, given = confusion.counts.sum(axis=1), confusion.counts.sum(axis=0)
    largest = sizes.argmax()
    is_dominant = given.sum() - given[largest] < MIN_FOUND * (sizes.sum() - sizes[largest])
    return result.sample.class_names[largest] if is_dominant and confusion.is_unbalanced else ""

"""Weigh the classes equally where the plain fit would give every row the largest class."""

from dataclasses import dataclass, replace

import numpy as np

from kpm_engine.data.dataset import Dataset
from kpm_engine.machine.kpm import fit
from kpm_engine.machine.solvers.loss import HingeLoss
from kpm_engine.machine.spec import Spec
from kpm_engine.runtime.cache import Memo
from kpm_engine.runtime.messages import Diagnostic


@dataclass(frozen=True)
class ClassBalance:
    def tune(self, sample: Dataset, spec: Spec, memo: Memo) -> Spec:
        assert isinstance(spec.loss, HingeLoss)
        plain = fit(sample, spec, memo)
        if np.ptp(plain.predicted) > 0 or not plain.train_confusion().is_unbalanced:
            return plain.spec
        name = sample.class_names[plain.predicted[0]]
        message = f"The classes are weighed equally, or every row would get the class {name!r}."
        note = Diagnostic("classes-balanced", message, is_doubt=False)
        return replace(spec, loss=replace(spec.loss, balanced=True), notes=(*spec.notes, note))

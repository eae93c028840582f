"""A stored model as the third method: it fits nothing, and gives what was saved."""

from dataclasses import dataclass, replace
from typing import ClassVar

from kpm_engine.data.dataset import Dataset
from kpm_engine.machine.calibration import Calibration, Interval
from kpm_engine.machine.diagnostics import diagnose
from kpm_engine.machine.model import Fit
from kpm_engine.machine.spec import Spec
from kpm_engine.results.stored.model import StoredModel
from kpm_engine.runtime.cache import Memo


@dataclass(frozen=True)
class Stored:
    model: StoredModel  # the sample must be on its scale

    suits_threads: ClassVar[bool] = True

    def fit(self, sample: Dataset, spec: Spec, memo: Memo) -> "StoredFit":
        predictor = memo(self.model.predictor)
        result = StoredFit(
            sample=sample,
            spec=spec,
            predictor=predictor,
            values=memo(predictor.functions, sample.x),
            dimensions=list(self.model.dimensions),
            model=self.model,
        )
        record = self.model.trusted_record
        found = record.diagnostics if record else diagnose(result, memo, checks_width=False)
        return replace(result, diagnostics=found)


@dataclass(frozen=True, eq=False, kw_only=True)
class StoredFit(Fit):
    model: StoredModel

    @property
    def title(self) -> str:
        return record.title if (record := self.model.trusted_record) else "stored model"

    @property
    def kernel_shares(self) -> dict[str, float]:
        return dict(record.kernel_shares) if (record := self.model.trusted_record) else {}

    @property
    def method(self) -> str:
        return self.model.method

    def describe(self) -> list[str]:
        record = self.model.trusted_record
        return list(record.description) if record else ["This is the stored model."]

    def calibration(self) -> Calibration | Interval:
        found = self.model.calibration or self.model.interval
        assert found is not None
        return found

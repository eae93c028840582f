"""Set the model beside four others, on the same rows and with the same preparation.

Each starts again from the table in every fold, so nothing has seen the labels that judge it.
All are judged at their usual threshold.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from msgspec import structs

from kpm_engine.data.dataset import Dataset
from kpm_engine.data.sources.sources import Source
from kpm_engine.machine.compilation import compile_settings
from kpm_engine.machine.fitting import fit
from kpm_engine.machine.model import Fit
from kpm_engine.machine.settings import ModelSettings
from kpm_engine.results import rivals
from kpm_engine.results.assessment import Assessment
from kpm_engine.results.validation import folds_of, for_folds, load_fold
from kpm_engine.runtime.arrays import Labels
from kpm_engine.runtime.cache import Memo
from kpm_engine.runtime.task import announce_slow_work, part_of

RULE_OF = {"projection": "slope"}
TITLES = {
    "average": "The average",
    "projection": "The projection machine",
    "linear": "A linear model",
    "svm": "A tuned SVM",
    "boosting": "Gradient boosting",
}
RIVALS = {"linear": rivals.linear, "svm": rivals.svm, "boosting": rivals.boosting}


@dataclass(frozen=True, eq=False)
class ModelComparison:
    own: str  # the name of the model on show
    assessments: dict[str, Assessment]  # as far as they are known

    def difference(self, name: str) -> tuple[float, float, float]:
        """Give a model's error less that of the one on show, and the ends of its 95% interval."""
        gap, radius = self.assessments[name].difference_from(self.assessments[self.own].predicted)
        return gap, gap - radius, gap + radius

    def as_list(self) -> list[dict[str, Any]]:
        return [
            {
                "model": name,
                "error": one.error,
                "balanced_error": one.confusion.balanced_error if one.confusion else None,
                "difference": self.difference(name)[0],
                "difference_interval": self.difference(name)[1:],
            }
            for name in TITLES
            if (one := self.assessments.get(name))
        ]

    def table(self) -> list[list[str]]:
        held = self.assessments[self.own]
        rows = [["Model", held.measure, "difference", "95% interval"]]
        for name in filter(self.assessments.__contains__, TITLES):
            gap, low, high = map(self.signed, self.difference(name))
            compared = ["", ""] if name == self.own else [gap, f"{low} to {high}"]
            rows.append([TITLES[name], held.task.text(self.assessments[name].judged[0]), *compared])
        return rows

    def signed(self, gap: float) -> str:
        return ("−" if gap < 0 else "+") + self.assessments[self.own].task.text(abs(gap))

    def conclusion(self) -> str:
        """Say plainly whether another model does better, or a simpler one as well."""
        others = {name: self.difference(name) for name in self.assessments if name != self.own}
        sentences = [
            f"{TITLES[name]} does clearly better." for name, gap in others.items() if gap[2] < 0
        ]
        if "linear" in others and others["linear"][1] <= 0 <= others["linear"][2]:
            sentences.append("A linear model does as well, within chance, and is simpler.")
        elif "linear" in others and others["linear"][1] > 0:
            sentences.append("A linear model does clearly worse.")
        if len(others) == len(TITLES) - 1 and all(gap[2] >= 0 for gap in others.values()):
            sentences.append("No other model is clearly better.")
        return " ".join(sentences)


def compare(
    source: Source,
    data: Dataset,
    settings: ModelSettings,
    result: Fit,
    held: Assessment,
    memo: Memo,
) -> Iterator[ModelComparison]:
    """Add one model at a time to `held`, which is how the fit of the source's `data` did."""

    def assessed(predicted: Labels) -> Assessment:
        """A class's only row comes last, and is a mistake for every model."""
        return replace(held, predicted=np.append(predicted, held.predicted[len(predicted) :]))

    assert held.scores is not None
    unmoved = replace(result.predictor, thresholds=0 * result.predictor.thresholds)
    found, is_weighed = (
        {result.method: assessed(unmoved.predictions(held.scores))},
        result.spec.loss.balanced,
    )
    yield ModelComparison(result.method, {**found})
    parts = (
        [data]
        if len(data.x_test)
        else [memo(load_fold, source, fold) for fold in memo(folds_of, data)]
    )
    plain = structs.replace(for_folds(settings, result).by_rule(), norm_bound=None)
    names = [
        name for name in ("linear", "average", "projection", "boosting", "svm") if name not in found
    ]
    for done, name in enumerate(names):
        predicted, own = [], structs.replace(plain, select=RULE_OF.get(name, "auto"))
        for step, part in enumerate(parts):
            with part_of("Comparing", done * len(parts) + step, len(names) * len(parts)):
                sample, spec = compile_settings(own, part, memo)
                if name in RIVALS:
                    announce_slow_work()
                    predicted.append(memo(RIVALS[name], sample, is_weighed))
                else:
                    predicted.append(memo(fit(sample, spec, memo).predictor.predict, sample.x_test))
        found[name] = assessed(np.concatenate(predicted))
        yield ModelComparison(result.method, {**found})

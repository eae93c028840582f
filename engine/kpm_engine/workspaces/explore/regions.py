"""With more than two classes: where each one wins."""

from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from kpm_engine.model.confusion import Confusion
from kpm_engine.model.decision import decide
from kpm_engine.model.fitted import TIE_BREAK, Model
from kpm_engine.plotting.field import Contours
from kpm_engine.runtime.arrays import Array, Indices
from kpm_engine.runtime.task import checkpoint, part_of
from kpm_engine.solvers.classifier import Classifier
from kpm_engine.workspaces.explore.snapshot import Regions
from kpm_engine.workspaces.explore.stages import Stages


@dataclass(frozen=True, eq=False)
class Contest:
    """Every class against the rest."""

    stages: Stages
    model: Model
    key: tuple[object, ...]

    @classmethod
    def of(cls, stages: Stages, dimension: int | None) -> "Contest":
        """At one dimension for all, or else as the settings decide for each."""
        settings, names = stages.model, stages.whole.class_names
        if dimension is not None:
            settings = replace(settings, dim=dimension, max_dim=dimension)
        sides, decisions = [stages.for_class(name) for name in names], []
        for done, side in enumerate(sides):
            with part_of("Fitting each class", done, len(sides)):
                choice = None if settings.is_set_by_hand else side.choice_for(settings)
                decisions.append(decide(side.problem, settings, choice))
            if side.path is not stages.path:
                side.path.release_solver()
        model = Model(settings, stages.basis, tuple(decisions), tuple(s.path for s in sides), ())
        keys = (s.classifier_key(d.classifier) for s, d in zip(sides, decisions, strict=True))
        return cls(stages, model, tuple(keys))

    def regions(self) -> Regions:
        stages = self.stages
        return stages.cache.get(("regions", self.key, stages.plane_key, stages.bounds), self._draw)

    def on_test_rows(self) -> Confusion:
        data = self.stages.whole
        predicted = self._predicted("test", data.x_test)
        return Confusion.of(data.labels_test, predicted, len(data.class_names))

    def _predicted(self, part: str, x: Array) -> Indices:
        return self.stages.cache.get((part, self.key), lambda: self.model.predict(x))

    def _draw(self) -> Regions:
        fields = np.array([self._field(decision.classifier) for decision in self.model.decisions])
        second, first = np.sort(fields, axis=0)[-2:]
        winners, lines = fields.argmax(axis=0), []
        for code in np.unique(winners):
            checkpoint()
            lead = fields[code] - np.where(winners == code, second, first)
            lines.append(Contours(self.stages.grid, lead).at(0.0))
        predicted = self._predicted("training", self.stages.whole.x)
        return Regions(winners.astype(np.uint8), np.concatenate(lines), predicted)

    def _field(self, classifier: Classifier) -> Array:
        surface = self.stages.surface(classifier.dimension)
        if classifier.weights is None:
            return surface.field(classifier)
        unclipped = surface.field(Classifier(classifier.mean_coefficients[:, None], None))
        return surface.field(classifier) + TIE_BREAK * np.arcsinh(unclipped)

"""A fitted model, which scores and labels new points."""

from dataclasses import dataclass

import numpy as np

from kpm_engine.basis.eigenfunctions import Basis
from kpm_engine.model.decision import Decision
from kpm_engine.runtime.arrays import Array, Indices, row_blocks
from kpm_engine.runtime.messages import Diagnostic
from kpm_engine.selection.rule import DEFAULT_MAX_DIM
from kpm_engine.settings import ModelSettings
from kpm_engine.solvers.classifier import member_scores
from kpm_engine.solvers.path import HingePath
from kpm_engine.solvers.risks import predicted_signs

TIE_BREAK = 1e-9


@dataclass(frozen=True, eq=False)
class Model:
    settings: ModelSettings  # resolved, and with only the winner of a choice among kernels
    basis: Basis
    decisions: tuple[Decision, ...]  # one for two classes, else one for each against the rest
    paths: tuple[HingePath, ...]  # likewise
    diagnostics: tuple[Diagnostic, ...]

    @property
    def eigenvalues(self) -> Array:
        longest = max(max(len(d.risk), d.dimension) for d in self.decisions)
        return self.basis.eigenvalues[: max(longest, DEFAULT_MAX_DIM)]

    def risks(self) -> list[Array]:
        """Each J(D), to at least the chosen D. A vote needs none of it, so this can be slow."""
        curves = []
        for decision, path in zip(self.decisions, self.paths, strict=True):
            count = max(len(decision.risk), decision.dimension)
            path.extend(count)
            path.release_solver()
            curves.append(path.risk(count))
        return curves

    def scores(self, x: Array) -> Array:
        """Shape (points,) for two classes, else (points, classes)."""
        count = max(decision.classifier.dimension for decision in self.decisions)
        scores = np.empty((len(x), len(self.decisions)))
        for rows in row_blocks(len(x), count):
            functions = self.basis.evaluate(x[rows], count)
            for column, decision in enumerate(self.decisions):
                classifier = decision.classifier
                scores[rows, column] = classifier.scores(functions)
                if classifier.weights is not None and len(self.decisions) > 1:
                    # Clipped votes tie at ±1; the unclipped ones then say which class is nearer.
                    unclipped = member_scores(functions, classifier.coefficients)
                    scores[rows, column] += TIE_BREAK * np.arcsinh(unclipped @ classifier.weights)
        return scores[:, 0] if len(self.decisions) == 1 else scores

    def predict(self, x: Array) -> Indices:
        return self.classes_of(self.scores(x))

    @staticmethod
    def classes_of(scores: Array) -> Indices:
        if scores.ndim == 1:
            return (predicted_signs(scores) > 0).astype(np.intp)
        return scores.round(11).argmax(axis=1)  # rounding errors must not settle a tie

    def error(self, x: Array, labels: Indices) -> float:
        return float((self.predict(x) != labels).mean())

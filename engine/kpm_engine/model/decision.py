"""Settle one two-class problem: how far to solve its path, and which classifier to take."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from kpm_engine.core.arrays import Array
from kpm_engine.core.messages import Notice
from kpm_engine.machine.classifier import Classifier
from kpm_engine.machine.losses import predicted_signs
from kpm_engine.machine.path import HingePath
from kpm_engine.model.settings import ModelSettings
from kpm_engine.selection.rule import Choice
from kpm_engine.selection.staircase import best_dimension


@dataclass(frozen=True, eq=False)
class Decision:
    risk: Array  # clipped, from D = 1
    rule_extent: int  # how much of it the rule read; a D set by hand can lie beyond
    choice: Choice  # the rule's own, even where the user overrode it
    dimension: int
    penalty: float | None  # None if D was set by hand
    classifier: Classifier
    summary: str
    follows_rule: bool
    notices: tuple[Notice, ...]


def rule_extent(path: HingePath, settings: ModelSettings) -> int:
    """How much of the curve the rule reads, as far as the steps solved so far can tell."""
    n = len(path.signs)
    if settings.max_dim is not None:
        return min(settings.max_dim, path.basis.size)
    ceiling = min(settings.rule.ceiling(n), path.basis.size)
    return settings.rule.enough_at(path.risk(ceiling), n) or ceiling


def extent(path: HingePath, settings: ModelSettings) -> int:
    return max(rule_extent(path, settings), min(settings.dim or 1, path.basis.size))


def solve(path: HingePath, settings: ModelSettings) -> Iterator[int]:
    """Solve what the settings need, yielding each new dimension."""
    while len(path) < extent(path, settings):
        path.extend(len(path) + 1)
        yield len(path)


def decide(path: HingePath, settings: ModelSettings) -> Decision:
    for _ in solve(path, settings):
        pass
    risk = path.risk(extent(path, settings))
    ruled = risk[: rule_extent(path, settings)]
    choice = settings.rule.choose(ruled, len(path.signs))
    follows_rule = settings.dim is None and settings.penalty is None

    if settings.dim is not None:
        dimension, penalty = min(settings.dim, len(risk)), None
        summary = f"D = {dimension} is set by hand."
    elif settings.penalty is not None:
        dimension, penalty = best_dimension(ruled, settings.penalty), settings.penalty
        summary = f"λ = {penalty:.3g} is set by hand, and gives D = {dimension}."
    else:
        dimension, penalty, summary = choice.dimension, choice.penalty, choice.summary

    if follows_rule and choice.weights is not None:
        classifier = Classifier.averaged(path, choice.weights)
    else:
        classifier = Classifier.at(path, dimension)
    notices = (
        *_classifier_notices(path, classifier, dimension, len(risk)),
        *(choice.notices if follows_rule else ()),
    )
    return Decision(
        risk, len(ruled), choice, dimension, penalty, classifier, summary, follows_rule, notices
    )


def _classifier_notices(
    path: HingePath, classifier: Classifier, dimension: int, solved: int
) -> Iterator[Notice]:
    if np.ptp(predicted_signs(classifier.scores(path.basis.values))) == 0:
        remedy = "a larger D" if dimension < path.basis.size else "another kernel or width"
        yield Notice(
            "no-boundary",
            "There is no boundary: every training point gets the same class. "
            f"Try {remedy}, or weigh the classes equally.",
        )
    if path.basis.splits_eigenspace(dimension):
        yield Notice(
            "repeated-eigenvalue",
            f"Eigenvalues {dimension} and {dimension + 1} are equal, "
            f"so the space of D = {dimension} is not unique.",
        )
    unproved = [index + 1 for index, step in enumerate(path.steps[:solved]) if not step.is_optimal]
    # A few, far from the chosen D, hardly move the curve.
    if dimension in unproved or len(unproved) > solved / 10:
        yield Notice(
            "not-optimal",
            f"The programme is ill-conditioned at {len(unproved)} of the dimensions, from "
            f"D = {unproved[0]}, so the risk there may be too high. Try a larger σ.",
        )

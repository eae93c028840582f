"""Slower looks at the choice of D and σ. Each yields its result again and again as it fills in.

Every step is cached, so an interrupted study goes on from where it was.
"""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

import numpy as np
from msgspec.structs import replace

from kpm_engine.model.bases import basis_recipe, make_basis
from kpm_engine.model.decision import USUAL_COST, ask_rule, classifier_of, reach
from kpm_engine.model.fitting import resolve, start_path
from kpm_engine.runtime.arrays import Array
from kpm_engine.runtime.cache import Cache
from kpm_engine.runtime.task import part_of
from kpm_engine.selection.diagnostics import MAX_DIMENSIONS_OFFERED
from kpm_engine.selection.folds import FOLDS, held_rows
from kpm_engine.selection.problem import Problem
from kpm_engine.selection.rule import DEFAULT_MAX_DIM
from kpm_engine.selection.rules import RULES
from kpm_engine.selection.staircase import penalised_risk
from kpm_engine.settings import ModelSettings
from kpm_engine.workspaces.explore.bound_map import bound_map
from kpm_engine.workspaces.explore.findings import Finding, Firmness, RuleChoices, Verdict, WidthMap
from kpm_engine.workspaces.explore.held_out import error_of
from kpm_engine.workspaces.explore.stages import Stages

T = TypeVar("T")

MAX_CUTS = 50
ROUNDS = 6  # of five resamples, each without a fifth of the rows
OCTAVES = np.linspace(-4, 3, 15)  # the map's widths, from the data's own


@dataclass(frozen=True)
class _Steps:
    cache: Cache
    activity: str
    total: int

    def take(self, done: int, key: Hashable, compute: Callable[[], T]) -> T:
        with part_of(self.activity, done, self.total):
            return self.cache.get((self.activity, key), compute, is_slow=True)


def firmness(stages: Stages) -> Iterator[Finding]:
    """The rule's D for other largest D, up to twice the present one, then for resamples."""
    model, path = _by_rule(stages.model), stages.problem.longest_path
    present = reach(path, model)
    farthest = max(present, min(2 * present, MAX_DIMENSIONS_OFFERED, len(path.signs) // 2))
    longer_key, longer = stages.problem_for(replace(model, max_dim=farthest))
    farthest = min(farthest, longer.longest_path.basis.size)
    stride = -(-farthest // MAX_CUTS)
    cuts = sorted({*range(stride, farthest, stride), present, farthest})
    seed = model.seed or 0
    draws = [held for k in range(ROUNDS) for held in held_rows(path.signs, FOLDS, seed + k)]
    steps = _Steps(stages.cache, "Testing the choice", len(cuts) + len(draws))
    by_cut: list[int] = []
    by_draw: list[int] = []

    def at_cut(cut: int) -> int:
        return ask_rule(longer, replace(model, max_dim=cut)).dimension

    def at_draw(index: int) -> int:
        return ask_rule(stages.problem.without(draws[index]), model).dimension

    def so_far() -> Firmness:
        return Firmness(present, farthest, cuts[: len(by_cut)], [*by_cut], [*by_draw])

    yield so_far()
    # Side by side, so that neither plot waits for the other.
    for index in range(max(len(cuts), len(draws))):
        done = len(by_cut) + len(by_draw)
        if index < len(cuts):
            key: Hashable = (longer_key, model.select, model.seed, cuts[index])
            by_cut.append(steps.take(done, key, partial(at_cut, cuts[index])))
        if index < len(draws):
            key = (stages.path_key, model, index)
            by_draw.append(steps.take(done, key, partial(at_draw, index)))
        yield so_far()


def rule_choices(stages: Stages) -> Iterator[Finding]:
    """What each rule would choose, the quick ones first."""
    steps, data = _Steps(stages.cache, "Trying every rule", len(RULES)), stages.data
    verdicts: dict[str, Verdict] = {}

    def judge(model: ModelSettings) -> Verdict:
        path, choice = stages.problem_for(model)[1].path, stages.choice_for(model)
        error = (
            error_of(stages, path.basis, classifier_of(choice, path)) if len(data.x_test) else None
        )
        return Verdict(choice.dimension, bool(choice.diagnostics), error)

    yield RuleChoices({})
    for name in sorted(RULES, key=lambda name: RULES[name].is_slow):
        asked = replace(stages.asked, select=name, sigma=stages.model.sigma)
        model = resolve(_by_rule(asked), data, stages.default_sigma)
        verdicts[name] = steps.take(len(verdicts), (data.digest, model), partial(judge, model))
        yield RuleChoices(dict(verdicts))


def width_map(stages: Stages) -> Iterator[Finding]:
    """The penalised risk at each σ and D under one penalty, never on the true basis.

    It is the first kernel's width that varies.
    """
    model, data = replace(stages.model, true_basis=False), stages.data
    model = model.for_each_kernel()[0] if model.chooses_kernel else model
    largest = min(model.max_dim or DEFAULT_MAX_DIM, len(data.x))
    has_width = "sigma" in model.make_kernel().parameters()
    widths = stages.default_sigma * 2**OCTAVES if has_width else np.empty(0)
    penalty = USUAL_COST / len(data.x) if model.penalty is None else model.penalty
    values = np.full((len(widths), largest), np.nan)
    steps = _Steps(stages.cache, "Mapping widths", len(widths))

    def curve(sigma: float) -> Array:
        basis = make_basis(replace(model, sigma=sigma), data, largest)
        return Problem(start_path(basis, data.labels, 1, model)).risk(largest)

    yield WidthMap(widths, values.copy(), penalty)
    for done, row in enumerate(sorted(range(len(widths)), key=lambda row: (row % 2, -row))):
        sigma = float(widths[row])
        recipe = basis_recipe(replace(model, sigma=sigma))
        key = (data.digest, recipe, model.balanced, model.norm_bound, largest)
        risk = steps.take(done, key, partial(curve, sigma))
        values[row, : len(risk)] = penalised_risk(risk, penalty)
        yield WidthMap(widths, values.copy(), penalty)


def _by_rule(model: ModelSettings) -> ModelSettings:
    return replace(model, dim=None, penalty=None, stretch=None)


STUDIES: dict[str, Callable[[Stages], Iterator[Finding | None]]] = {
    "firmness": firmness,
    "rules": rule_choices,
    "width": width_map,
    "bound": bound_map,
}

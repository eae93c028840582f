"""The stability lab's snapshots: the fit at once, and then each slow study as it ends."""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from kpm_engine.basis.kernels import Gaussian
from kpm_engine.runtime.arrays import Array
from kpm_engine.runtime.cache import Cache
from kpm_engine.runtime.messages import Diagnostic
from kpm_engine.theory.labs.guarantees import Guarantees
from kpm_engine.theory.labs.laws import Waves
from kpm_engine.theory.labs.ridge import PENALTIES, Ridge, best_penalty
from kpm_engine.theory.labs.stability import Experiment
from kpm_engine.workspaces.labs.curve_data import load_curves
from kpm_engine.workspaces.labs.settings import LabSettings
from kpm_engine.workspaces.labs.swap import SwapEffect, swap_effect
from kpm_engine.workspaces.labs.wording import figure


@dataclass(frozen=True, eq=False)
class Validation:
    """The arrays of risks run along `PENALTIES`. A table's true risk is not known."""

    training_risks: Array
    left_out_risks: Array
    true_risks: Array | None
    training_risk: float
    left_out_risk: float
    true_risk: float | None
    fitted_curve: Array  # at the chosen example
    left_out_curve: Array


@dataclass(frozen=True, eq=False)
class StabilitySnapshot:
    settings: LabSettings
    summary: str
    diagnostics: tuple[Diagnostic, ...]
    penalty: float
    guarantees: Guarantees
    effect: SwapEffect
    validation: Validation | None  # on the page that shows it
    studies: dict[str, Array] = field(default_factory=dict)
    pending: frozenset[str] = frozenset()  # these studies are absent, or of earlier settings

    @property
    def is_finished(self) -> bool:
        return not self.pending


class StabilityLab:
    def __init__(self, cache: Cache) -> None:
        self._cache = cache
        self._studies: dict[str, Array] = {}

    def snapshots(self, settings: LabSettings) -> Iterator[StabilitySnapshot]:
        lab, cache = settings.stability, self._cache
        source = lab.table or (lab.noise, lab.grid_points)
        data = cache.get(("curves", source), lambda: load_curves(lab))
        m = len(lab.table.rows) if lab.table else lab.m
        experiment = Experiment(data.law, Gaussian(lab.sigma), lab.operator, lab.seed)
        key = (source, lab.sigma, lab.operator, lab.seed)
        ridge = cache.get(("ridge", key, m), lambda: experiment.ridge(m))
        penalty = lab.penalty or best_penalty(cache.get(("left out", key, m), ridge.left_out_risks))
        effect = swap_effect(lab, data, experiment, ridge, penalty)

        wanted: dict[str, tuple[Hashable, Callable[[], Array]]]
        if settings.page == "stability":
            guarantees, validation = Guarantees(effect.largest_norm, m, penalty), None
            summary = _swap_summary(effect, guarantees)
            wanted = {
                "size": (penalty, lambda: experiment.stability_by_size(penalty)),
                "penalty": (m, lambda: experiment.stability_by_penalty(m)),
                "grid": ((m, penalty), lambda: experiment.stability_by_grid(m, penalty)),
            }
        else:
            guarantees = Guarantees(data.law.largest_norm, m, penalty)
            validation = self._validate((key, m), experiment, ridge, penalty, effect.row)
            summary = _validation_summary(validation, guarantees, lab.penalty is None)
            wanted = {"gap": (penalty, lambda: experiment.gaps(penalty))}
        diagnostics = _edge_diagnostics(penalty) if lab.penalty is None else ()
        snapshot = StabilitySnapshot(
            settings, summary, diagnostics, penalty, guarantees, effect, validation
        )

        keys = {name: (name, key, own) for name, (own, _) in wanted.items()}
        for name in sorted(wanted, key=lambda name: keys[name] not in cache):
            pending = frozenset(other for other in wanted if keys[other] not in cache)
            if name in pending:
                yield replace(snapshot, studies=dict(self._studies), pending=pending)
            self._studies[name] = cache.get(keys[name], wanted[name][1])
        yield replace(snapshot, studies=dict(self._studies))

    def _validate(
        self,
        key: tuple[Hashable, int],
        experiment: Experiment,
        ridge: Ridge,
        penalty: float,
        row: int,
    ) -> Validation:
        cache, law, fit = self._cache, experiment.law, ridge.fit(penalty)
        true_risks = None
        if isinstance(law, Waves):
            true_risks = cache.get(
                ("true", *key), lambda: np.array([law.risk(ridge.fit(p)) for p in PENALTIES])
            )
        return Validation(
            training_risks=np.array([ridge.training_risk(other) for other in PENALTIES]),
            left_out_risks=cache.get(("left out", *key), ridge.left_out_risks),
            true_risks=true_risks,
            training_risk=ridge.training_risk(penalty),
            left_out_risk=ridge.left_out_risk(penalty),
            true_risk=None if true_risks is None else law.risk(fit),
            fitted_curve=fit(ridge.examples.x[row : row + 1])[0],
            left_out_curve=ridge.examples.y[row] - ridge.left_out_residuals(penalty)[row],
        )


def _swap_summary(effect: SwapEffect, guarantees: Guarantees) -> str:
    promise = f"The theorem allows β = {figure(guarantees.beta)}"
    if not effect.is_swapped:
        return f"Drag or replace example {effect.row + 1} to see how far the fit moves. {promise}."
    return (
        f"Changing 1 example of {guarantees.m} moves a predicted curve by up to "
        f"{figure(effect.largest_move)}, and a loss by up to {figure(effect.loss_change)}. "
        f"{promise}, which falls as 1/m."
    )


def _validation_summary(validation: Validation, guarantees: Guarantees, is_chosen: bool) -> str:
    choice = f"Leave-one-out picks λ = {figure(best_penalty(validation.left_out_risks))}."
    place = "There" if is_chosen else f"At your λ = {figure(guarantees.penalty)}"
    risks = (
        f"{place} it estimates a risk of {figure(validation.left_out_risk)}, "
        f"where training shows {figure(validation.training_risk)}"
    )
    if validation.true_risk is not None:
        risks += f" and the true risk is {figure(validation.true_risk)}"
    return f"{choice} {risks}. The bound allows a gap of {figure(guarantees.gap)}."


def _edge_diagnostics(penalty: float) -> tuple[Diagnostic, ...]:
    if penalty == PENALTIES[0]:
        message = (
            "This λ is the smallest tried: the curves have next to no noise, or σ is too wide."
        )
    elif penalty == PENALTIES[-1]:
        message = "This λ is the largest tried: at this σ the inputs do not predict the curves."
    else:
        return ()
    return (Diagnostic("penalty-at-edge", message),)

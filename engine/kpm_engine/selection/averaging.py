"""Averaging along the path: every D votes, with weight exp(−(n·J(D) + 2.5·D)/16)."""

import numpy as np

from kpm_engine.core.arrays import Array
from kpm_engine.selection.rule import Choice, Rule
from kpm_engine.selection.staircase import best_dimension, penalised_risk

COST_PER_DIMENSION = 2.5
TEMPERATURE = 16.0
STOP_ABOVE_MINIMUM = 64.0
SHORTEST_PATH = 20
LONGEST_PATH = 300


class Averaging(Rule):
    title = "Automatic (averaging)"
    description = "Lets every D vote, with most weight where the penalised risk is low."
    needs_max_dim = False

    def ceiling(self, n: int) -> int:
        return max(SHORTEST_PATH, min(n // 2, LONGEST_PATH))

    def enough_at(self, risk: Array, n: int) -> int | None:
        cost = _cost(risk, n)
        hopeless = cost >= np.minimum.accumulate(cost) + STOP_ABOVE_MINIMUM
        hopeless[: SHORTEST_PATH - 1] = False
        return int(hopeless.argmax()) + 1 if hopeless.any() else None

    def choose(self, risk: Array, n: int) -> Choice:
        cost = _cost(risk, n)
        weights = np.exp((cost.min() - cost) / TEMPERATURE)
        weights /= weights.sum()
        penalty = COST_PER_DIMENSION / n
        dimension = best_dimension(risk, penalty)
        low, high = np.searchsorted(np.cumsum(weights), [0.05, 0.95]) + 1
        return Choice(
            dimension,
            penalty,
            summary=f"The automatic rule averages over D, with most weight at D = {dimension}.",
            evidence=f"Nine tenths of the weight lie from D = {low} to {high}.",
            weights=weights,
            bulk=(int(low), int(high)),
        )


def _cost(risk: Array, n: int) -> Array:
    return n * penalised_risk(risk, COST_PER_DIMENSION / n)

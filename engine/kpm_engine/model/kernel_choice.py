"""Choose the pair (kernel, D)."""

from collections.abc import Sequence

import numpy as np

from kpm_engine.model.decision import ask_rule, decide
from kpm_engine.selection.contenders import Contenders
from kpm_engine.selection.problem import Problem
from kpm_engine.settings import ModelSettings


def winning_kernel(problems: Sequence[Problem], settings: ModelSettings) -> int:
    """Of one problem for each kernel. The settings are resolved."""
    if settings.rule.votes and not settings.is_set_by_hand:
        winner = np.argmin([_cost_of_vote(problem, settings) for problem in problems])
    else:
        longest = int(np.argmax([problem.path.basis.size for problem in problems]))
        field = Contenders(problems, longest)
        winner = field.winners(decide(field, settings, None).dimension)[-1]
    for problem in problems:
        problem.path.release_solver()
    return int(winner)


def _cost_of_vote(problem: Problem, settings: ModelSettings) -> float:
    """The voters' mean left-out error, with the rule's one penalty on their dimensions."""
    choice = ask_rule(problem, settings)
    assert choice.vote is not None
    assert choice.penalty is not None
    vote = choice.vote
    return float(vote.weights @ (vote.errors + choice.penalty * vote.dimensions))

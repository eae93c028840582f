"""The slope heuristic: twice the penalty at which the selected dimension jumps."""

from kpm_engine.core.arrays import Array
from kpm_engine.core.messages import Notice
from kpm_engine.selection.rule import Choice, Rule
from kpm_engine.selection.staircase import Jump, best_dimension, staircase

# Where a dimension only fits noise, it lowers the summed loss by about 1.2.
HEALTHY_FALL = (0.5, 2.2)
SHORTEST_STRETCH = 5


class SlopeHeuristic(Rule):
    title = "Slope heuristic"
    description = (
        "Measures how fast the risk falls once only noise is left, and charges twice that."
    )

    def choose(self, risk: Array, n: int) -> Choice:
        jump = staircase(risk).longest_jump()
        if jump is None:
            notice = Notice(
                "no-slope", "The risk never falls with D, so there is no slope to measure."
            )
            return Choice(1, 0.0, "The slope heuristic stays at D = 1.", notices=(notice,))
        penalty = 2 * jump.slope
        dimension = best_dimension(risk, penalty)
        return Choice(
            dimension,
            penalty,
            summary=f"The slope heuristic picks D = {dimension}.",
            evidence=(
                f"It rests on the jump from {jump.high} to {jump.low}, "
                "where the risk falls as it does when only noise is left."
            ),
            notices=_doubts(jump, n),
            jump=jump,
        )


def _doubts(jump: Jump, n: int) -> tuple[Notice, ...]:
    stretch = f"from D = {jump.low} to {jump.high}"
    if jump.high - jump.low < SHORTEST_STRETCH:
        code, reason = "short-jump", f"the stretch {stretch} is too short to give a slope"
    elif n * jump.slope > HEALTHY_FALL[1]:
        code, reason = "steep-slope", f"the risk falls too fast {stretch}, so D may be too small"
    elif n * jump.slope < HEALTHY_FALL[0]:
        code, reason = "shallow-slope", f"the risk hardly falls {stretch}, so D may be too large"
    else:
        return ()
    return (Notice(code, f"The choice is doubtful: {reason}."),)

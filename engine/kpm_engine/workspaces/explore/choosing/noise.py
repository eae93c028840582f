"""The noise that the slope implies: beyond the signal, each dimension lowers the risk by s²/n."""

import math
from collections.abc import Iterator

from kpm_engine.data.task import amount_text
from kpm_engine.machine.selection.selector import Choice
from kpm_engine.workspaces.explore.choosing.dimension_axis import shown_decision, shown_stretch
from kpm_engine.workspaces.explore.request import Request
from kpm_engine.workspaces.explore.snapshot import DECISION, Part, Snapshot


def _by_the_slope(request: Request, snapshot: Snapshot) -> Iterator[Choice]:
    """Measure the slope, if the rule in force does not."""
    decision = snapshot.current(DECISION)
    if snapshot.sample.is_regression and decision and shown_stretch(decision) is None:
        yield request.project(
            request.spec(request.settings.choosing(select="slope").model)
        ).choices[0]


SLOPE = Part(_by_the_slope)


def measured_slope(snapshot: Snapshot) -> Choice | None:
    """Return a choice that has a straight stretch: the one in force, if it has."""
    if (decision := shown_decision(snapshot)) is None:
        return None
    choices = (decision.choice, decision.rule_choice, snapshot.get(SLOPE))
    return next((one for one in choices if one and one.stretch), None)


def noise_caption(snapshot: Snapshot) -> str:
    measured, function = measured_slope(snapshot), snapshot.sample.function
    if measured is None or measured.stretch is None:
        return ""
    noise = math.sqrt(max(measured.stretch.slope, 0) * len(snapshot.sample.x))
    slope = "a doubtful slope" if measured.diagnostics else "the slope"
    truth = "" if function is None else f"; the true noise is {function.noise:g}"
    return f"{slope} implies noise {amount_text(noise)}{truth}"

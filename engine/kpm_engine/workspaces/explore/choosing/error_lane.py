"""The lane under the risk: the error along D, and as a level line that of a model off the curve."""

from dataclasses import replace

import numpy as np

from kpm_engine.machine.selection.staircase import dimensions
from kpm_engine.plotting.marks import Axis, Line, Plot, Stroke, Text
from kpm_engine.plotting.palette import Ink
from kpm_engine.plotting.risk_marks import CRITERION
from kpm_engine.workspaces.explore.choosing.dimension_axis import TEST_ERROR, shown_decision
from kpm_engine.workspaces.explore.measures.average import AVERAGE
from kpm_engine.workspaces.explore.measures.errors import held_out_errors
from kpm_engine.workspaces.explore.measures.held_out import TEST_CURVES, ErrorCurves
from kpm_engine.workspaces.explore.measures.validated import (
    VALIDATED_CURVE,
    VALIDATION,
    is_validated,
    wants_validated_curve,
)
from kpm_engine.workspaces.explore.snapshot import DECISION, Snapshot

LEVEL = Stroke(Ink.ACCENT, 1.6, "dashed")
VALIDATE = "drag D to validate every D"


def held_out_curves(snapshot: Snapshot) -> tuple[ErrorCurves | None, str, float]:
    """Return the machine's curves on unseen rows, with their name and their opacity."""
    _, kind, part = held_out_errors(snapshot)
    along = VALIDATED_CURVE if part is VALIDATION else TEST_CURVES
    return snapshot.get(along), kind, snapshot.opacity(along)


def error_lane(snapshot: Snapshot, x: Axis, start: int, held: Axis | None) -> Plot | None:
    """Draw the errors. Their axis covers their valley, and them from D = `start` on."""
    task, decision = snapshot.sample.task, shown_decision(snapshot)
    lane = Plot(x, Axis(0, 1, task.error_name, is_percent=bool(task.names)))
    has_held_out = snapshot.shows_held_out and (
        len(snapshot.sample.x_test) or is_validated(snapshot)
    )
    if has_held_out:
        _add_held_out(lane, snapshot)
    own = decision.advice if decision else None
    if own and own.criterion and own.penalty is None:  # the rule read these errors
        errors = task.error_of(own.criterion[0])
        # The lane's other errors are over all the classes.
        name = "this class" if snapshot.has_many_classes else own.criterion[1]
        lane.marks["penalised"] = Line(
            dimensions(errors), errors, CRITERION, name, snapshot.opacity(DECISION)
        )
    elif not has_held_out:
        return None
    tails = [np.ravel(line.y)[min(start, np.size(line.y)) - 1 :] for line in lane.named_lines()]
    if tails:
        values = np.concatenate(tails)
        least = min(float(np.min(line.y)) for line in lane.named_lines())
        # Where a model has gone wild, its errors would flatten the valley.
        needed = [2.5 * least, *(1.2 * tail.min() for tail in tails), 0.03 if task.names else 0]
        if decision is not None:
            needed += [tail[0] for tail in tails]
        top = min(float(values.max()), max(needed))
        margin = max(0.12 * (top - least), 0.08 * least) or 0.01
        lane.y = replace(lane.y, low=least - margin, high=top + margin)
    if held is not None and tails:
        lane.y = replace(lane.y, low=min(held.low, least), high=max(held.high, least + margin))
    if has_held_out and held_out_curves(snapshot)[0] is None:
        is_coming = not is_validated(snapshot) or wants_validated_curve(snapshot)
        hint = "computing…" if is_coming else VALIDATE
        lane.marks["hint"] = Text(x.high, hint, Ink.MUTED, y=lane.y.value_at(0.85))
    return lane


def _add_held_out(lane: Plot, snapshot: Snapshot) -> None:
    (curves, kind, opacity), task = held_out_curves(snapshot), snapshot.sample.task
    if curves is not None:
        errors = task.error_of(curves.losses)
        lane.marks[kind] = Line(dimensions(errors), errors, TEST_ERROR, kind, opacity)
    found, _, part = held_out_errors(snapshot)
    title = "on show" if snapshot.shows_machine else snapshot.fit.title.split()[0]
    if (average := snapshot.get(AVERAGE)) is not None:
        found, part, title = average, AVERAGE, "average"
    if found is not None and (average is not None or not snapshot.is_on_path):
        places = np.arange(1, snapshot.longest_curve + 1)
        level = np.full(len(places), found.error)
        lane.marks["model"] = Line(places, level, LEVEL, title, snapshot.opacity(part))

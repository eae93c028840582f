"""What the plots along D share: their axes, their marks, and the drag that sets D."""

from typing import Literal

from kpm_engine.plotting.marks import Axis, Plot, Stroke, Symbol
from kpm_engine.plotting.palette import Ink
from kpm_engine.workspaces.explore.settings import Settings
from kpm_engine.workspaces.explore.snapshot import DECISION, Decision, Snapshot

WAITING = "Computing…"
RULE_POINT = Symbol(Ink.ACCENT, 13, is_hollow=True)
NOW = Symbol(Ink.TEXT, 9, has_halo=True)
LEAST = Symbol(Ink.TEXT, 13, is_hollow=True)
TEST_ERROR = Stroke(Ink.GOOD, 1.6)
TEST_RISK = Stroke(Ink.GOOD, 1.4, "dashed")


def dimension_axis(snapshot: Snapshot, title: str = "dimension D", last: int | None = None) -> Axis:
    """Make an axis of D. In a drag it holds still, unless the largest D is what may be dragged."""
    high = 1.02 * (last or snapshot.longest_curve) + 0.2
    in_drag: Literal["grows", "holds"] = "grows" if snapshot.settings.model.max_dim else "holds"
    return Axis(0, high, title, is_whole=True, in_drag=in_drag)


def dimension_at(plot: Plot, x: float) -> int:
    """Round a place on a `dimension_axis` to the nearest D that is on it."""
    return min(max(round(x), 1), round((plot.x.high - 0.2) / 1.02))


def drag_dimension(settings: Settings, plot: Plot, x: float, _: float) -> Settings:
    return settings.choosing(dim=dimension_at(plot, x))


def rounded(value: float) -> float:
    return float(f"{value:.3g}")


def shown_decision(snapshot: Snapshot) -> Decision | None:
    """Return the decision, unless it is hidden so that a class can guess it."""
    return snapshot.get(DECISION) if snapshot.show.choice else None

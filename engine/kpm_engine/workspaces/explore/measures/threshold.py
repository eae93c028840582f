"""The event's threshold as a probability, with what it finds and what it misses."""

from dataclasses import dataclass

from kpm_engine.machine.calibration import Calibration
from kpm_engine.results.thresholds import as_probability, as_threshold
from kpm_engine.runtime.messages import quoted_list
from kpm_engine.workspaces.explore.measures.errors import current_errors
from kpm_engine.workspaces.explore.measures.row_scores import fitted_scores
from kpm_engine.workspaces.explore.picture.classes import shown_name
from kpm_engine.workspaces.explore.settings import Settings
from kpm_engine.workspaces.explore.snapshot import Snapshot
from kpm_engine.workspaces.row_list import one_line

MAX_NAME_LETTERS = 14


@dataclass(frozen=True)
class ThresholdScale:
    """Converts between the probability that the user sees and the score that is kept."""

    calibration: Calibration
    classes: int
    code: int
    key: str  # the class under which the score is kept
    title: str

    @classmethod
    def of(cls, snapshot: Snapshot) -> "ThresholdScale | None":
        scores, names, code = (
            fitted_scores(snapshot),
            snapshot.sample.class_names,
            snapshot.event_class,
        )
        if scores is None or not isinstance(scores.calibration, Calibration):
            return None
        title = f"P({one_line(shown_name(names[code]))[:MAX_NAME_LETTERS]})"
        return cls(scores.calibration, len(names), code, snapshot.focus_name, title)

    def probability(self, settings: Settings) -> float:
        threshold = dict(settings.thresholds).get(self.key, 0.0)
        return float(f"{as_probability(self.calibration, self.classes, self.code, threshold):.3g}")

    def set(self, settings: Settings, probability: float | None) -> Settings:
        if probability is None:
            return settings.with_threshold(self.key, None)
        return settings.with_threshold(
            self.key, as_threshold(self.calibration, self.classes, self.code, probability)
        )


def rates_note(snapshot: Snapshot) -> str:
    """Give the sensitivity and the specificity on the held-out rows."""
    held = current_errors(snapshot) if snapshot.shows_held_out else None
    if held is None or held.confusion is None:
        return ""
    is_own, is_given = held.labels == snapshot.event_class, held.predicted == snapshot.event_class
    if is_own.all() or not is_own.any():
        return ""
    found, false_alarms = is_given[is_own].mean(), is_given[~is_own].mean()
    return f"sensitivity {found:.0%}, specificity {1 - false_alarms:.0%}"


def threshold_remarks(snapshot: Snapshot) -> list[str]:
    names, thresholds = snapshot.sample.class_names, snapshot.fit.predictor.thresholds
    if len(thresholds) == 1 and thresholds[0] and (scale := ThresholdScale.of(snapshot)):
        return [
            f"The threshold is moved to {scale.title} = {scale.probability(snapshot.settings)}."
        ]
    moved = [name for name, one in zip(names[-len(thresholds) :], thresholds, strict=False) if one]
    return [f"The threshold is moved for {quoted_list(moved)}."] if moved else []

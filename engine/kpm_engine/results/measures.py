"""The figures that a paper gives, from rows that were held out.

Of two classes they speak of the event. Of more, they are means over each class against the rest.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from kpm_engine.machine.calibration import of_each_class
from kpm_engine.results.assessment import Assessment, wilson_interval
from kpm_engine.runtime.arrays import Array, Indices


@dataclass(frozen=True)
class Measures:
    """Those of the other task are None, as are any that these rows cannot give."""

    held: Assessment
    event: str | None = None
    auc: float | None = None
    auc_interval: tuple[float, float] | None = None
    sensitivity: float | None = None
    specificity: float | None = None
    precision: float | None = None
    confusion: list[list[int]] | None = None
    r2: float | None = None
    mae: float | None = None

    @classmethod
    def of(cls, held: Assessment, event: int) -> "Measures":
        if held.confusion is None:
            residuals, spread = held.labels - held.predicted, float(np.std(held.labels))
            r2 = 1 - (held.error / spread) ** 2 if spread else None
            return cls(held, r2=r2, mae=float(np.abs(residuals).mean()))
        counts, names = held.confusion.counts, held.task.names
        codes = [event] if len(names) == 2 else list(range(len(names)))
        hits, true, given = (
            one[codes] for one in (counts.diagonal(), counts.sum(axis=1), counts.sum(axis=0))
        )
        others = counts.sum() - true
        return cls(
            held,
            names[event] if len(names) == 2 else None,
            *_auc(held, codes),
            sensitivity=_mean_share(hits, true),
            specificity=_mean_share(others - (given - hits), others),
            precision=_mean_share(hits, given),
            confusion=counts.tolist(),
        )

    def as_dict(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "held"}

    def table(self) -> list[list[str]]:
        """Give the name, the value and the 95% interval of each figure."""
        held, text = self.held, self.held.task.text
        name = held.task.error_name
        rows = [
            [name[0].upper() + name[1:], text(held.error), " to ".join(map(text, held.interval))]
        ]
        if held.confusion is not None:
            rows.append(["Balanced error", text(held.confusion.balanced_error), ""])
        if self.auc is not None and self.auc_interval is not None:
            rows.append(["AUC", f"{self.auc:.3f}", "{:.3f} to {:.3f}".format(*self.auc_interval)])
        whose = f" for {self.event}" if self.event else ", mean"
        shares = {
            "Sensitivity": self.sensitivity,
            "Specificity": self.specificity,
            "Precision": self.precision,
        }
        rows += [[name + whose, text(one), ""] for name, one in shares.items() if one is not None]
        rows += [["R²", f"{self.r2:.3f}", ""]] if self.r2 is not None else []
        return rows + (
            [["Mean absolute error", text(self.mae), ""]] if self.mae is not None else []
        )


KEYS = tuple(name for name in Measures.__annotations__ if name != "held")


def _mean_share(parts: Indices, wholes: Indices) -> float | None:
    is_known = wholes > 0
    return float(np.mean(parts[is_known] / wholes[is_known])) if is_known.any() else None


def _auc(held: Assessment, codes: list[int]) -> tuple[float | None, tuple[float, float] | None]:
    """Take the variance from each row's place among the other side (DeLong and others, 1988)."""
    if held.scores is None:
        return None, None
    labels, scores = held.labels[: len(held.scores)], of_each_class(held.scores)
    areas, pulls = [], np.zeros(len(labels))
    for code in codes:
        if (is_own := labels == code).all() or not is_own.any():
            continue
        lead = scores[:, code] - np.delete(scores, code, axis=1).max(axis=1)
        lead = lead.round(9)  # or rounding errors would rank the rows that tie
        above, below = (
            _placements(lead[is_own], lead[~is_own]),
            1 - _placements(lead[~is_own], lead[is_own]),
        )
        areas.append(above.mean())
        pulls[is_own] += (above - areas[-1]) / len(above)
        pulls[~is_own] += (below - areas[-1]) / len(below)
    if not areas:
        return None, None
    area, fewest = float(np.mean(areas)), np.unique(labels, return_counts=True)[1].min()
    variance = held.spread_of(pulls / len(areas)) ** 2
    # Wilson's interval, for as many rows as would give that variance, stays within 0 and 1.
    return area, wilson_interval(area, area * (1 - area) / variance if variance else 2.0 * fewest)


def _placements(scores: Array, others: Array) -> Array:
    """Give the share of the others that lie below each score. A tie counts half."""
    ordered = np.sort(others)
    return (ordered.searchsorted(scores, "left") + ordered.searchsorted(scores, "right")) / (
        2 * len(others)
    )

"""One row of figures for each set and method, with the published ones beside ours."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np

from kpm_engine.data.sources.benchmarks import BENCHMARKS
from kpm_engine.data.sources.sources import Source
from kpm_engine.results.benchmark.methods import Method, Outcome
from kpm_engine.results.benchmark.plan import Plan, Results, set_name, set_title
from kpm_engine.results.benchmark.thesis import SETS, TABLES, published_error, published_wins


@dataclass(frozen=True)
class Row:
    source: Source
    title: str  # of the set, with any setting that is not its default
    method: Method
    outcomes: tuple[Outcome, ...]
    published: tuple[float, float] | None = None  # the mean and the standard deviation
    wins: int | None = None
    published_wins: int | None = None

    @property
    def errors(self) -> list[float]:
        return [outcome.error for outcome in self.outcomes]

    @property
    def mean(self) -> float:
        return float(np.mean(self.errors))

    @property
    def deviation(self) -> float:
        return float(np.std(self.errors, ddof=1)) if len(self.errors) > 1 else 0.0

    @property
    def balanced_error(self) -> float:
        return float(np.mean([outcome.balanced_error for outcome in self.outcomes]))

    @property
    def auc(self) -> float | None:
        known = [outcome.auc for outcome in self.outcomes if outcome.auc is not None]
        return float(np.mean(known)) if known else None

    @property
    def difference(self) -> float | None:
        """The mean error minus the published one, once all the published splits have been run."""
        if self.published is None or len(self.outcomes) < BENCHMARKS[self.source.name].splits:
            return None
        return self.mean - self.published[0]

    @property
    def warned(self) -> int:
        return sum(bool(outcome.warnings) for outcome in self.outcomes)

    @property
    def median_dimension(self) -> int | None:
        chosen = sorted(o.dimension for o in self.outcomes if o.dimension is not None)
        return chosen[(len(chosen) - 1) // 2] if chosen else None

    def as_dict(self) -> dict[str, Any]:
        codes = Counter(code for outcome in self.outcomes for code in sorted(set(outcome.warnings)))
        result = {
            "dataset": set_name(self.source),
            "select": self.method.name,
            "splits": len(self.outcomes),
            "mean": self.mean,
            "std": self.deviation,
            "balanced_error": self.balanced_error,
            "auc": self.auc,
            "warned": self.warned,
            "warning_counts": dict(codes),
            "median_dimension": self.median_dimension,
            "errors": self.errors,
        }
        if self.published is not None:
            result["published_mean"], result["published_std"] = self.published
        if self.wins is not None:
            result |= {"wins": self.wins, "published_wins": self.published_wins}
        return result


def summarise(plan: Plan, results: Results) -> list[Row]:
    """Also the rows that have no outcome yet."""
    return [
        _row(plan, results, source, method) for source in plan.sources for method in plan.methods
    ]


def conclusion(plan: Plan, rows: list[Row]) -> tuple[bool, str]:
    """Say whether every split has been run, and word the outcome in a sentence."""
    done = sum(len(row.outcomes) for row in rows)
    total = sum(plan.expected_splits(row.source) for row in rows)
    if done < total:
        return (
            False,
            f"{done:,} of {total:,} fits are done. Run does the rest, and can be cancelled.",
        )
    if plan.table is not None and plan.splits and plan.splits < BENCHMARKS[SETS[0]].splits:
        return True, "The published figures are over all the splits, so run them all to compare."
    if gaps := [abs(row.difference) for row in rows if row.difference is not None]:
        return True, f"Our means are within {100 * max(gaps):.2f} points of the thesis's."
    if rows[0].wins is not None:
        return (
            True,
            "A split is won by the lower test error in hindsight. A tie counts for neither.",
        )
    means = {m.title: np.mean([row.mean for row in rows if row.method == m]) for m in plan.methods}
    best = min(means, key=means.__getitem__)
    claim = "the lowest mean test error:" if len(means) > 1 else "a mean test error of"
    return True, f"{best} has {claim} {means[best]:.2%}."


def _row(plan: Plan, results: Results, source: Source, method: Method) -> Row:
    outcomes, title = plan.outcomes(results, source, method), set_title(source, plan.model(source))
    if plan.table is None:
        return Row(source, title, method, outcomes)
    if not TABLES[plan.table].counts_wins:
        return Row(source, title, method, outcomes, published_error(source.name, method))
    (rival,) = (other for other in plan.methods if other != method)
    pairs = zip(outcomes, plan.outcomes(results, source, rival), strict=False)
    wins = sum(own.error < other.error for own, other in pairs)
    return Row(source, title, method, outcomes, None, wins, published_wins(source.name, method))

"""The tables of Zwald's thesis: which methods they ran, and the figures that it prints."""

from dataclasses import dataclass

from kpm_engine.results.benchmark.methods import (
    METHODS,
    THESIS_COSTS,
    BestDimension,
    MedianDimension,
    Method,
    PublishedDimension,
    SupportVectors,
)

SETS = ("banana", "breast-cancer", "diabetis", "flare-solar", "german", "heart")

_GRID = tuple(THESIS_COSTS.tolist())
_FIXED_D = PublishedDimension("published-dim", "KPM, published D")
_MEDIAN_D = MedianDimension("median-dim", "KPM, our median D")
_BEST_D = BestDimension("best-dim", "KPM, best D")
_FIXED_C = SupportVectors("svm-published", "SVM, published C", (1.0,), are_relative=True)
_VALIDATED_C = SupportVectors("svm-grid", "SVM, cross-validated", _GRID, are_relative=True)
_BEST_C = SupportVectors("svm-best", "SVM, best C", _GRID, are_relative=True, in_hindsight=True)


@dataclass(frozen=True)
class ThesisTable:
    subject: str
    methods: tuple[Method, ...]
    counts_wins: bool = False  # between its two methods, split by split


TABLES: dict[str, ThesisTable] = {
    "5.1": ThesisTable("one D for all splits", (_FIXED_D, _MEDIAN_D, _FIXED_C)),
    "5.2": ThesisTable(
        "cross-validation", (METHODS["cv-dim"], METHODS["cv-penalty"], _VALIDATED_C)
    ),
    "5.3": ThesisTable("hold-out", (METHODS["holdout"],)),
    "5.4": ThesisTable("the penalty λD²", (METHODS["cv-squared"],)),
    "6.1": ThesisTable("wins in hindsight", (_BEST_D, _BEST_C), counts_wins=True),
    "6.2": ThesisTable("cross-validation on λ", (METHODS["cv-penalty"], _VALIDATED_C)),
    "6.3": ThesisTable("the slope heuristic", (METHODS["slope"],)),
}

# Test errors in percent, in the order of SETS: the means, then the standard deviations.
_ERRORS = {
    "published-dim": (
        (10.73, 26.51, 23.37, 32.43, 23.59, 16.89),
        (0.42, 4.75, 1.92, 1.85, 2.15, 3.53),
    ),
    "svm-published": (
        (11.53, 26.04, 23.53, 32.43, 23.61, 15.95),
        (0.66, 4.74, 1.73, 1.82, 2.07, 3.26),
    ),
    "cv-penalty": (
        (10.91, 28.73, 23.77, 32.52, 24.09, 17.35),
        (0.57, 4.42, 1.69, 1.78, 2.38, 3.54),
    ),
    "svm-grid": ((10.69, 26.68, 23.79, 32.62, 23.79, 16.23), (0.67, 5.23, 2.01, 1.86, 2.12, 3.18)),
    "holdout": ((11.09, 27.45, 24.53, 33.31, 24.30, 17.69), (0.94, 4.79, 2.14, 2.73, 2.23, 3.69)),
    "cv-squared": (
        (10.90, 27.45, 23.67, 32.50, 23.97, 17.25),
        (0.48, 4.86, 1.71, 1.77, 2.38, 3.56),
    ),
    "slope": ((10.89, 28.40, 23.70, 32.60, 23.88, 17.62), (0.53, 4.43, 1.68, 1.82, 2.27, 3.59)),
}
_WINS = {"best-dim": (31, 44, 55, 19, 43, 27), "svm-best": (67, 50, 42, 63, 49, 64)}


def published_error(name: str, method: Method) -> tuple[float, float] | None:
    """Return the published mean and standard deviation of the error, as fractions."""
    if method.name not in _ERRORS:
        return None
    mean, deviation = (round(row[SETS.index(name)] / 100, 4) for row in _ERRORS[method.name])
    return mean, deviation


def published_wins(name: str, method: Method) -> int:
    return _WINS[method.name][SETS.index(name)]

"""The rules on offer. The window, the command line and the estimator all read this table."""

from kpm_engine.machine.selection.selector import Rule
from kpm_engine.machine.selection.slope import SlopeHeuristic, SlopeRegression
from kpm_engine.machine.selection.validation import (
    DimensionValidation,
    HoldOut,
    PenaltyValidation,
    SquaredPenaltyValidation,
)

RULES: dict[str, type[Rule]] = {
    "slope": SlopeHeuristic,
    "regression": SlopeRegression,
    "cv-dim": DimensionValidation,
    "cv-penalty": PenaltyValidation,
    "cv-squared": SquaredPenaltyValidation,
    "holdout": HoldOut,
}

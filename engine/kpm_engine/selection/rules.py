"""The rules on offer. The window, the command line and the estimator all read this table."""

from kpm_engine.selection.averaging import Averaging
from kpm_engine.selection.rule import Rule
from kpm_engine.selection.slope import SlopeHeuristic

RULES: dict[str, Rule] = {"slope": SlopeHeuristic(), "auto": Averaging()}

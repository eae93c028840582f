"""The labs' plots. `PANELS` gives each page's, by name, with their titles."""

from collections.abc import Callable
from typing import Any

from kpm_engine.plots.labs import bounds, examples, noise, validation
from kpm_engine.plots.marks import Plot

PANELS: dict[str, dict[str, tuple[str, Callable[[Any], Plot]]]] = {
    "noise": {
        "signal": ("Signal and estimates", noise.signal_plot),
        "errors": ("Their errors", noise.error_plot),
        "filters": ("Filters", noise.filter_plot),
        "projection": ("Projection", noise.projection_plot),
        "tikhonov": ("Tikhonov", noise.tikhonov_plot),
        "winner": ("Who wins", noise.winner_plot),
        "rates": ("Rates", noise.rate_plot),
    },
    "stability": {
        "examples": ("Move one example", examples.cut_plot),
        "curves": ("Its curve", examples.curve_plot),
        "by-size": ("More examples", bounds.size_plot),
        "by-penalty": ("More penalty", bounds.penalty_plot),
        "by-grid": ("A finer grid", bounds.grid_plot),
    },
    "generalisation": {
        "risks": ("Risk by penalty", validation.risk_plot),
        "left-out": ("One example left out", examples.left_out_plot),
        "gap": ("Generalisation gap", bounds.gap_plot),
    },
}

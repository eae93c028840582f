"""Apply the slope heuristic to a table of models from any method."""

import argparse
import json
from pathlib import Path
from typing import Any

from kpm_engine.data.formats.model_table import read_model_table
from kpm_engine.machine.selection.any_curve import METHODS, AnyCurve, Calibration
from kpm_engine.runtime.messages import SettingError, require_one_of


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", type=Path, metavar="FILE", help="columns: name, penalty shape, complexity, risk")
    add("--method", choices=list(METHODS), default="jump", help="how the slope is found (jump)")
    add("--stretch", nargs=2, metavar="NAME", help="fit the slope between these two models")
    add("--json", action="store_true", help="print the result as JSON")


def run(arguments: argparse.Namespace) -> None:
    curve = AnyCurve(read_model_table(arguments.file))
    if arguments.stretch is None:
        method, calibration = arguments.method, curve.calibrate(arguments.method)
    else:
        method, calibration = "stretch", curve.by_eye(*_ends(curve, arguments.stretch))
    result = _result(curve, method, calibration)
    print(json.dumps(result) if arguments.json else _describe(result))


def _ends(curve: AnyCurve, ends: list[str]) -> list[int]:
    for name in ends:
        require_one_of("--stretch", name, list(curve.table.names))
    if ends[0] == ends[1]:
        raise SettingError("--stretch", "must name two different models.")
    return sorted(curve.table.names.index(name) + 1 for name in ends)


def _result(curve: AnyCurve, method: str, calibration: Calibration) -> dict[str, Any]:
    names, stretch = curve.table.names, calibration.stretch
    return {
        "method": method,
        "models": len(names),
        "selected": names[calibration.selected - 1],
        "constant": stretch.slope,
        "constant_range": calibration.slope_range,
        "stretch": [names[stretch.low - 1], names[stretch.high - 1]],
        "warnings": [diagnostic.as_dict() for diagnostic in calibration.diagnostics],
    }


def _describe(result: dict[str, Any]) -> str:
    (low, high), slopes = result["stretch"], result["constant_range"]
    lines = [
        f"{METHODS.get(result['method'], 'Your stretch')} selects {result['selected']}, "
        f"of {result['models']:,} models.",
        f"The slope from {low} to {high} is {result['constant']:z.7g}"
        + ("; the penalty is twice that." if result["constant"] > 0 else "."),
    ]
    if slopes is not None:
        lines.append(f"Slopes from {slopes[0]:.7g} to {slopes[1]:.7g} give the same choice.")
    return "\n".join(
        lines + [f"Warning: {diagnostic['message']}" for diagnostic in result["warnings"]]
    )

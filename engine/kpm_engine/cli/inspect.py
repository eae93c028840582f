"""Say how a file is read: its label, its classes and its features."""

import argparse
import json
from typing import Any

import numpy as np

from kpm_engine.cli.data_options import add_column_options, add_no_label_option, file_from
from kpm_engine.cli.progress import progress_bars
from kpm_engine.data.columns.cells import numbers_in
from kpm_engine.data.columns.levels import NO_LEVEL
from kpm_engine.data.columns.structure import scheme_of
from kpm_engine.data.formats.spelling import plain_class
from kpm_engine.data.schemes import Scheme
from kpm_engine.data.sources.data_file import DataFile, InterpretedTable

MAX_LISTED = 60


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="a table in any format that fit reads")
    parser.add_argument("--json", action="store_true", help="print the result as JSON")
    add_column_options(parser)
    add_no_label_option(parser)


def run(arguments: argparse.Namespace) -> None:
    with progress_bars():
        source = file_from(arguments.file, arguments)
        result = _result(source, source.meaning())
    print(json.dumps(result) if arguments.json else _describe(source, result))


def _result(source: DataFile, meaning: InterpretedTable) -> dict[str, Any]:
    table, classes, roles = source.table, meaning.classes, meaning.roles
    counts = np.bincount(classes.codes - NO_LEVEL).tolist()

    def feature(index: int) -> dict[str, Any]:
        numbers = numbers_in(table, index)
        known = numbers[numbers == meaning.cleanings.get(index, np.asarray)(numbers)]
        is_text = roles.roles[index] == "text" and table.has_word(index, gaps_too=False).any()
        return {
            "name": table.columns[index].name,
            "missing": meaning.missing[index],
            "mean": None if is_text or not len(known) else float((known / len(known)).sum()),
            "kind": roles.roles[index],
        }

    names = table.names
    scheme = scheme_of(table, meaning.group, meaning.time, np.flatnonzero(classes.codes >= 0))
    diagnostics = (*meaning.diagnostics, *(scheme.diagnose() if scheme else ()))
    return {
        "rows": table.height,
        "label": None if meaning.label is None else names[meaning.label],
        "task": "classification" if meaning.amounts is None else roles.task,
        "classes": dict(zip(map(plain_class, classes.names), counts[1:], strict=False)),
        "features": [feature(index) for index in roles.features],
        "unlabelled": counts[0],
        "rows_with_missing": int(meaning.is_incomplete.sum()),
        "left_out": [
            {"name": names[index], "reason": roles.reasons.get(index, "as you asked")}
            for index, role in enumerate(roles.roles)
            if role == "ignored"
        ],
        "validation_scheme": (scheme or Scheme).name,
        "format": table.format,
        "warnings": [diagnostic.as_dict() for diagnostic in diagnostics],
    }


def _describe(source: DataFile, result: dict[str, Any]) -> str:
    classes = ", ".join(f"{name!r} ({count:,})" for name, count in result["classes"].items())
    features = result["features"][:MAX_LISTED]
    width = max(len(feature["name"]) for feature in features)
    where = f"in column {result['label']!r}"
    label = f"Classes {where}: {classes}" if classes else f"Numbers to predict {where}"
    lines = [
        f"{source.title}: {result['rows']:,} rows; {source.table.how_read}",
        "No label" if result["label"] is None else label,
        f"Rows without a label: {result['unlabelled']:,}",
        f"Rows with a missing value: {result['rows_with_missing']:,}",
        f"Features: {len(result['features']):,}",
    ]
    for feature in features:
        kind = "text" if feature["kind"] == "text" else f"mean {feature['mean'] or 0:.6g}"
        missing = f", {feature['missing']:,} missing" if feature["missing"] else ""
        lines.append(f"  {feature['name']:<{width}}  {kind}{missing}")
    if len(result["features"]) > MAX_LISTED:
        lines.append("  …")
    lines += [f"Left out: {c['name']!r} ({c['reason']})" for c in result["left_out"][:MAX_LISTED]]
    return "\n".join(
        lines + [f"Warning: {diagnostic['message']}" for diagnostic in result["warnings"]]
    )

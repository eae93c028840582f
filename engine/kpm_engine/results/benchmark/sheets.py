"""The summary as a table of text, and that table as CSV, Markdown or LaTeX."""

import csv
import io
import re
from collections.abc import Callable
from pathlib import Path

from kpm_engine.data.formats.origins import Candidate
from kpm_engine.data.formats.writing import FILE_ENCODING, escape_formula
from kpm_engine.data.sources.data_file import DataFile
from kpm_engine.results.benchmark.plan import Plan
from kpm_engine.results.benchmark.summary import Row
from kpm_engine.runtime.files import check_target, overwrite_error, write_atomically

NAME_COLUMNS = 2  # the others hold numbers
_LATEX = {
    **{mark: f"\\{mark}" for mark in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "*": "{*}",
    "±": r"$\pm$",
    "λ": r"$\lambda$",
    "σ": r"$\sigma$",
    "≤": r"$\le$",
    "²": r"$^2$",
}


def cells(rows: list[Row], by_name: bool = False) -> list[list[str]]:
    """Lay out a header and a line for each row. `by_name` names methods as the commands do."""
    has_published = any(row.published for row in rows)
    has_wins = any(row.wins is not None for row in rows)
    header = ["data set", "rule", "splits", "test error (%)"]
    is_own = not (has_published or has_wins)  # the thesis's tables have only the error
    if is_own:
        header += ["balanced (%)", "AUC"]
    if has_published:
        header += ["published", "difference"]
    if has_wins:
        header += ["wins", "published, of 100"]
    lines = [[*header, "median D", "warned"]]
    for row in rows:
        is_run = bool(row.outcomes)
        line = [row.title, row.method.name if by_name else row.method.title]
        deviation = row.deviation if len(row.outcomes) > 1 else None
        line += [str(len(row.outcomes)), _percent(row.mean, deviation) if is_run else ""]
        if is_own:
            line.append(f"{100 * row.balanced_error:.2f}" if is_run else "")
            line.append("" if row.auc is None else f"{row.auc:.3f}")
        if has_published:
            published = row.published
            line.append(_percent(*published) if published else "")
            line.append("" if row.difference is None else f"{100 * row.difference:+z.2f}")
        if has_wins:
            line += [str(row.wins) if is_run else "", str(row.published_wins)]
        is_kpm = row.median_dimension is not None
        lines.append(
            [*line, *((str(row.median_dimension), str(row.warned)) if is_kpm else ("", ""))]
        )
    return lines


def as_text(plan: Plan, rows: list[Row]) -> str:
    lines = cells(rows, by_name=True)
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    text = [
        "   ".join(
            cell.ljust(width) if index < NAME_COLUMNS else cell.rjust(width)
            for index, (cell, width) in enumerate(zip(line, widths, strict=True))
        ).rstrip()
        for line in lines
    ]
    return "\n".join(text if plan.table is None else [plan.title, *text])


def as_csv(plan: Plan, rows: list[Row]) -> str:
    """Numbers only, as fractions, under the keys of the JSON."""
    records = [row.as_dict() for row in rows]
    keys = dict.fromkeys(key for record in records for key in record)
    columns = [key for key in keys if key not in ("errors", "warning_counts")]
    text = io.StringIO()
    writer = csv.DictWriter(text, columns, extrasaction="ignore", lineterminator="\n")
    writer.writeheader()
    for record in records:
        writer.writerow(record | {"dataset": escape_formula(record["dataset"])})
    return text.getvalue()


def as_markdown(plan: Plan, rows: list[Row]) -> str:
    header, *body = (
        [re.sub(r"[\\`*_\[\]<>|$&~]", r"\\\g<0>", " ".join(cell.split())) for cell in line]
        for line in cells(rows)
    )
    rule = ["---" if index < NAME_COLUMNS else "---:" for index in range(len(header))]
    table = [f"| {' | '.join(line)} |" for line in (header, rule, *body)]
    return "\n".join([plan.title, "", *table, ""])


def as_latex(plan: Plan, rows: list[Row]) -> str:
    def escape(text: str) -> str:
        return "".join(_LATEX.get(mark, mark) for mark in " ".join(text.split()))

    lines = cells(rows)
    header, *body = (" & ".join(map(escape, line)) + r" \\" for line in lines)
    layout = "l" * NAME_COLUMNS + "r" * (len(lines[0]) - NAME_COLUMNS)
    table = [rf"\begin{{tabular}}{{{layout}}}", r"\hline", header, r"\hline", *body, r"\hline"]
    opening = [r"\begin{table}", r"\centering", rf"\caption{{{escape(plan.title)}}}"]
    return "\n".join([*opening, *table, r"\end{tabular}", r"\end{table}", ""])


FORMATS: dict[str, tuple[str, Callable[[Plan, list[Row]], str]]] = {
    ".csv": ("CSV", as_csv),
    ".md": ("Markdown", as_markdown),
    ".tex": ("LaTeX", as_latex),
}


def check_export(plan: Plan, path: Path) -> None:
    files = [source for source in plan.sources if isinstance(source, DataFile)]
    check_target(path, FORMATS, [Path(source.name) for source in files])
    if path.is_file() and any(Candidate(path).holds_labels_of(one.table) for one in files):
        raise overwrite_error(path)


def export(plan: Plan, rows: list[Row], path: Path) -> None:
    """Write the rows that have been run, in the format that the name's ending says."""
    check_export(plan, path)
    text = FORMATS[path.suffix.lower()][1](plan, [row for row in rows if row.outcomes])
    encoding = FILE_ENCODING if path.suffix.lower() == ".csv" else "utf-8"
    write_atomically(path, text.encode(encoding, errors="replace"))


def _percent(mean: float, deviation: float | None) -> str:
    return f"{100 * mean:.2f}" + ("" if deviation is None else f" ± {100 * deviation:.2f}")

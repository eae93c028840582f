"""Run the official splits of Rätsch's benchmarks and report the mean test error."""

import argparse
import json
from typing import Any

import numpy as np

from kpm_engine.cli.progress import progress_bars
from kpm_engine.core.messages import require_one_of, require_whole
from kpm_engine.data import benchmark_file
from kpm_engine.data.benchmarks import BENCHMARKS, read_benchmark
from kpm_engine.data.sources import Benchmark
from kpm_engine.model.fitting import fit_model
from kpm_engine.model.settings import ModelSettings
from kpm_engine.selection.rules import RULES


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("sets", nargs="*", metavar="SET", help=f"any of {', '.join(BENCHMARKS)} (all)")
    add("--select", choices=list(RULES), default="auto", help="how D is chosen (auto)")
    add("--splits", type=int, metavar="N", help="run only the first N splits of each set")
    add("--json", action="store_true", help="print the result as JSON")


def run(arguments: argparse.Namespace) -> None:
    from tqdm import tqdm

    names = list(dict.fromkeys(arguments.sets or BENCHMARKS))
    for name in names:
        require_one_of("SET", name, list(BENCHMARKS))
    if arguments.splits is not None:
        require_whole("--splits", arguments.splits, 1)
    with progress_bars():
        path = benchmark_file.locate()
    # Reading every set first reports a damaged file at once, not minutes in.
    counts = {name: len(read_benchmark(path, name).train[: arguments.splits]) for name in names}

    rows = []
    with tqdm(total=sum(counts.values()), unit="split", leave=False, mininterval=0.5) as bar:
        for name, count in counts.items():
            bar.set_description(name)
            errors, warned = [], 0
            for split in range(1, count + 1):
                data = Benchmark(name=name, split=split).load()
                model = fit_model(data, ModelSettings(select=arguments.select))
                errors.append(model.error(data.x_test, data.labels_test))
                warned += bool(model.notices)
                bar.update()
            rows.append(_summary(name, arguments.select, errors, warned))
    print(json.dumps(rows) if arguments.json else _table(rows))


def _summary(name: str, select: str, errors: list[float], warned: int) -> dict[str, Any]:
    return {
        "dataset": name,
        "select": select,
        "splits": len(errors),
        "mean": float(np.mean(errors)),
        "std": float(np.std(errors, ddof=1)) if len(errors) > 1 else 0.0,
        "warned": warned,
    }


def _table(rows: list[dict[str, Any]]) -> str:
    lines = [f"{'data set':<15}{'rule':<8}{'splits':>6}{'test error (%)':>18}{'warned':>9}"]
    for row in rows:
        error = f"{100 * row['mean']:.2f} ± {100 * row['std']:.2f}"
        lines.append(
            f"{row['dataset']:<15}{row['select']:<8}{row['splits']:>6}{error:>18}{row['warned']:>9}"
        )
    return "\n".join(lines)

"""Run many splits of Rätsch's benchmarks, or of other data, and report the test error."""

import argparse
import json
import sys
from pathlib import Path

from kpm_engine.cli import data_options, options
from kpm_engine.cli.progress import add_worker_options, progress_bars, workers_from
from kpm_engine.data.sources.benchmarks import BENCHMARKS
from kpm_engine.data.sources.sources import Source
from kpm_engine.machine.settings import ModelSettings
from kpm_engine.results.benchmark import sheets
from kpm_engine.results.benchmark.methods import METHODS
from kpm_engine.results.benchmark.plan import DRAWN_SPLITS, Plan, Results, set_name
from kpm_engine.results.benchmark.run import Run
from kpm_engine.results.benchmark.summary import summarise
from kpm_engine.results.benchmark.thesis import TABLES
from kpm_engine.runtime.messages import InputError, require_one_of, require_whole


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("sets", nargs="*", metavar="SET", help=f"{data_options.DATA_HELP} (all the benchmarks)")
    add("--select", metavar="RULES", help=f"any of {', '.join(METHODS)}, joined by commas (auto)")
    add("--table", choices=list(TABLES), help="run a table of the thesis, beside its figures")
    add("--splits", type=int, metavar="N", help=f"the first N (all; other data {DRAWN_SPLITS})")
    add("--json", action="store_true", help="print the result as JSON")
    add("--export", type=Path, metavar="FILE", help="also save it as .csv, .md or .tex")
    data_options.add_data_options(parser, for_one_split=False)
    options.add_kernel_options(parser.add_argument_group("model"))
    add_worker_options(parser)


def run(arguments: argparse.Namespace) -> None:
    plan = _plan(arguments)
    if arguments.export is not None:
        sheets.check_export(plan, arguments.export)
    with workers_from(arguments):
        results = _results(plan)
    rows = summarise(plan, results)
    print(json.dumps([r.as_dict() for r in rows]) if arguments.json else sheets.as_text(plan, rows))
    if arguments.export is not None:
        sheets.export(plan, rows, arguments.export)


def _results(plan: Plan) -> Results:
    from tqdm import tqdm

    results: Results = {}
    with progress_bars():
        fits = Run(plan, results)
        fits.resume(tell=lambda message: tqdm.write(message, sys.stderr))
    with tqdm(total=fits.total, initial=fits.done, unit="fit", leave=False, mininterval=0.5) as bar:

        def advance(source: Source, count: int) -> None:
            bar.set_description(set_name(source), refresh=False)
            bar.update(count)

        fits.finish(advance)
    return results


def _plan(arguments: argparse.Namespace) -> Plan:
    if arguments.splits is not None:
        require_whole("--splits", arguments.splits, 1)
    if arguments.test_share == 0:
        raise InputError("--test-share must be above 0, as the errors are measured on those rows.")
    names, model = list(dict.fromkeys(arguments.sets)), options.kernel_from(arguments)
    sources = tuple(data_options.source_from(name, arguments) for name in names or BENCHMARKS)
    if arguments.table is not None:
        if arguments.select is not None or model != ModelSettings():
            raise InputError("--table fixes the rules and the model, so it takes no flag for them.")
        return Plan.of_table(arguments.table, names, arguments.splits)
    rules = dict.fromkeys(rule.strip() for rule in (arguments.select or "auto").split(","))
    for rule in rules:
        require_one_of("--select", rule, list(METHODS))
    methods = tuple(METHODS[rule] for rule in rules)
    return Plan(sources, methods, arguments.splits, dict.fromkeys(sources, model))

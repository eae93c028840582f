"""Compare a sample's spectrum with the true one, and with the bounds that link them."""

import argparse
import json
from pathlib import Path
from typing import Any

from kpm_engine.cli import table_spectrum
from kpm_engine.cli.data_options import add_no_label_option, source_from
from kpm_engine.cli.options import add_kernel_parameters, kernel_parameters_from
from kpm_engine.cli.progress import add_worker_options, progress_bars, workers_from
from kpm_engine.data.sources.data_file import DataFile
from kpm_engine.data.sources.sources import Source
from kpm_engine.runtime.messages import Diagnostic, InputError
from kpm_engine.theory.bounds import check_bounds
from kpm_engine.theory.comparison import Comparison, tails
from kpm_engine.theory.convergence import SIZES, Convergence
from kpm_engine.theory.draws import describe, draw, truth_diagnostics
from kpm_engine.theory.populations import LAWS, SCALED_LAWS, Population, make_population
from kpm_engine.theory.quantities import LawQuantities
from kpm_engine.theory.questions import question_of
from kpm_engine.theory.settings import ALL_KERNELS, COMPUTED, SHOWN, SpectrumSettings
from kpm_engine.theory.truth import truth_of
from kpm_engine.theory.vacuity import BoundBySize

PLAIN_FLAGS = ("scale", "n", "seed", "kernel", "sigma", "degree", "order", "confidence", "repeats")


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--law", default="gaussian", help=f"{', '.join(LAWS)}, or any data of fit (gaussian)")
    add("--scale", type=float, help="the law's standard deviation, or half its bumps' distance (1)")
    add("--label", metavar="COL", help="file: the label column, which is left out")
    add("--ignore", nargs="+", metavar="COL", help="file: leave these columns out")
    add_no_label_option(parser)
    text = "a file with no label: save its rows with their components"
    add("--coordinates", type=Path, metavar="OUT.csv", help=text)
    add(
        "--no-standardize",
        dest="standardize",
        action="store_const",
        const=False,
        help="file: keep its units",
    )
    add("--n", type=int, help="the sample's size (500)")
    add("--seed", type=int, help="(1)")
    add("--kernel", choices=list(ALL_KERNELS), help="(gaussian)")
    add("--sigma", type=float, help="the kernel's width (3)")
    add("--degree", type=int, help="of the polynomial kernel (3)")
    add_kernel_parameters(parser)
    add("--order", type=int, help="of the Sobolev kernel: 1, 2 or 3 (1)")
    add("--centered", action="store_true", help="centre the features, as KernelPCA does")
    add("--normalization", choices=["l2", "rkhs"], default="l2", help="of the functions (l2)")
    add("--dim", type=int, default=2, metavar="D", help="the dimension that the bounds are for (2)")
    add("--confidence", type=float, metavar="P", help="of the bounds (0.95)")
    add("--repeats", type=int, metavar="R", help="run the convergence experiment R times (0)")
    add("--json", action="store_true", help="print the result as JSON")
    add_worker_options(parser)


def run(arguments: argparse.Namespace) -> None:
    if arguments.scale is not None and arguments.law not in SCALED_LAWS:
        raise InputError(f"--scale does not apply to {arguments.law}.")
    settings = SpectrumSettings(
        law=_law(arguments),
        centred=arguments.centered,
        in_rkhs=arguments.normalization == "rkhs",
        d=arguments.dim,
        kernel_params=kernel_parameters_from(arguments),
        **{name: value for name in PLAIN_FLAGS if (value := getattr(arguments, name)) is not None},
    )
    settings.check()
    if settings.is_table:
        table_spectrum.run(settings, arguments)
        return
    if arguments.coordinates is not None:
        raise InputError("--coordinates needs a file with no label. Add --no-label.")
    with workers_from(arguments), progress_bars():
        population = make_population(settings.law, settings.scale)
        truth = truth_of(settings.make_kernel(), population, COMPUTED, settings.centred)
        comparison = draw(population, truth.basis, settings.n, settings.seed, settings.centred)
        diagnostics, size = list(truth_diagnostics(truth, population)), min(comparison.size, SHOWN)
        try:
            bounds = _bounds(settings, population, comparison)
        except InputError as error:
            bounds = []
            diagnostics.append(Diagnostic("rank", f"There are no bounds: {error}"))
    result = {
        "empirical": comparison.empirical.eigenvalues[:size].tolist(),
        "true": truth.basis.eigenvalues[:size].tolist(),
        "errors": comparison.errors(settings.in_rkhs)[:size].tolist(),
        "truth": f"{truth.name}, {truth.origin}",
        "empirical_tails": tails(comparison.empirical)[:size].tolist(),
        "true_tails": tails(truth.basis)[:size].tolist(),
        "reconstruction_errors": comparison.reconstruction_errors[:size].tolist(),
        "bounds": bounds,
        "warnings": [diagnostic.as_dict() for diagnostic in diagnostics],
    }
    text = "\n".join([describe(truth, comparison), *_describe(result, settings, truth.name)])
    print(json.dumps(result) if arguments.json else text)


def _law(arguments: argparse.Namespace) -> str | Source:
    if arguments.law in LAWS:
        return str(arguments.law)
    try:
        source = source_from(arguments.law, argparse.Namespace(**vars(arguments) | {"seed": None}))
    except InputError as error:
        raise InputError(f"{error} The laws are {', '.join(LAWS)}.") from None
    return table_spectrum.as_unlabelled(source) if isinstance(source, DataFile) else source


def _bounds(
    settings: SpectrumSettings, population: Population, comparison: Comparison
) -> list[dict[str, Any]]:
    law = LawQuantities(comparison.true.kernel, population, settings.d)
    sample = law.measure(comparison.empirical.points)
    levels = (settings.confidence, settings.k)
    rows: list[dict[str, Any]] = [
        {
            "name": check.bound.name,
            "statement": check.bound.statement,
            "value": check.value,
            "observed": check.observed,
            "vacuous": check.is_vacuous,
            "remark": check.remark,
            "question": question_of(index)[0].text,
            "informative_from": None
            if check.value is None
            else BoundBySize(check.bound, law, *levels).informative_from(),
        }
        for index, check in enumerate(check_bounds(law, sample, *levels))
    ]
    if settings.repeats:
        experiment = Convergence(population, law, *levels, settings.seed)
        experiment.repeat_until(settings.repeats)
        for row, curve in zip(rows, experiment.curves(), strict=True):
            row["convergence"] = {
                "n": SIZES,
                "observed": curve.observed.tolist(),
                "values": None if curve.values is None else curve.values.tolist(),
                "observed_rate": curve.observed_rate,
                "bound_rate": curve.bound_rate,
                "coverage": curve.coverage,
            }
    return rows


def _describe(result: dict[str, Any], settings: SpectrumSettings, name: str) -> list[str]:
    def number(value: float | None) -> str:
        return f"{'' if value is None else format(value, '.4g'):>12}"

    lines = ["", f"{'j':>3}{'empirical':>12}{name:>12}{'L2 error':>12}"]
    for j, values in enumerate(
        zip(*(result[k] for k in ("empirical", "true", "errors")), strict=True)
    ):
        lines.append(f"{j + 1:>3}" + "".join(map(number, values)))
    extra = ("observed_rate", "bound_rate", "coverage") if settings.repeats else ()
    if result["bounds"]:
        headings = ["bound", "observed", *("rate seen", "its rate", "coverage")[: len(extra)]]
        lines += ["", f"At d = {settings.d}, with confidence {settings.confidence:g}:"]
        lines.append(f"{'theorem':<13}" + "".join(f"{heading:>12}" for heading in headings))
    for row in result["bounds"]:
        values = (row["value"], row["observed"], *(row["convergence"][key] for key in extra))
        first = row["informative_from"]
        vacuous = "vacuous at every n" if first is None else f"vacuous until n = {first:,}"
        remark = "; ".join(filter(None, [vacuous * row["vacuous"], row["remark"]]))
        lines.append(f"{row['name']:<13}{''.join(map(number, values))}  {remark}".rstrip())
    return lines + [f"Warning: {diagnostic['message']}" for diagnostic in result["warnings"]]

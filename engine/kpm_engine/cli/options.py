"""The flags that describe data and a model. `fit` and the window share them."""

import argparse
from typing import Any, NoReturn

from msgspec.structs import replace

from kpm_engine.core.messages import InputError
from kpm_engine.data.sources import Source, Table, find_source
from kpm_engine.model.settings import ModelSettings
from kpm_engine.selection.rules import RULES
from kpm_engine.spectrum.kernels import KERNELS

PROGRAM = "kpm-explorer"
DATA_HELP = "a generator, a bundled set, a benchmark or a CSV file"
SOURCE_FIELDS = ("size", "noise", "balance", "split", "label", "classes", "test_share")


class Parser(argparse.ArgumentParser):
    """Reports a mistake in one line. Abbreviations are off, as a new flag could break them."""

    def __init__(self, **options: Any) -> None:
        super().__init__(allow_abbrev=False, **options)

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message[0].upper()}{message[1:]}. See {self.prog} --help.")


def add_data_options(parser: argparse.ArgumentParser, for_one_split: bool = True) -> None:
    add = parser.add_argument_group("data").add_argument
    add("--size", "--n", type=int, metavar="N", help="generator: training points (400)")
    add("--noise", type=float, help="generator: standard deviation of the noise")
    add("--balance", type=float, metavar="P", help="generator: probability of class +1 (0.5)")
    if for_one_split:
        add("--seed", type=int, help="seed of the sample, the held-out rows and the folds (1)")
        add("--split", type=int, metavar="K", help="benchmark: which official split, from 1")
    add("--label", metavar="COL", help="file: the label column's name, or its number from 1")
    add("--classes", nargs="+", metavar="NAME", help="two classes, or one against the rest")
    share = "files 0, bundled sets 0.3" if for_one_split else "0.3"
    add("--test-share", type=float, metavar="P", help=f"rows held out ({share})")
    add(
        "--standardize",
        action=argparse.BooleanOptionalAction,
        help="file or bundled set: scale each feature by its training rows",
    )


def add_kernel_options(group: Any) -> None:
    """Those that leave the choice of D alone."""
    add = group.add_argument
    add("--kernel", choices=list(KERNELS), default="gaussian", help="(gaussian)")
    add(
        "--sigma",
        type=_sigma,
        help="the kernel's width, or auto to search for it (published, else from the variances)",
    )
    add("--degree", type=int, default=3, help="of the polynomial kernel (3)")
    add("--max-dim", type=int, metavar="D", help="the largest D considered")
    add("--class-weight", choices=["balanced"], help="give both classes the same total weight")


def add_model_options(parser: argparse.ArgumentParser, select: str) -> None:
    group = parser.add_argument_group("model")
    add_kernel_options(group)
    add = group.add_argument
    add("--select", choices=list(RULES), default=select, help=f"how D is chosen ({select})")
    add("--dim", type=int, metavar="D", help="use this D")
    add("--penalty", type=float, metavar="LAMBDA", help="choose D with this penalty")
    add("--true-basis", action="store_true", help="2-D generator: use its true eigenfunctions")
    add("--stretch", type=int, nargs=2, metavar="D", help="measure the slope between these two")


def source_from(data: str, arguments: argparse.Namespace) -> Source:
    source = find_source(data)
    for name in SOURCE_FIELDS:
        value = getattr(arguments, name, None)
        if value is None:
            continue
        if not hasattr(source, name):
            raise InputError(f"--{name.replace('_', '-')} does not apply to {data}.")
        source = replace(source, **{name: tuple(value) if name == "classes" else value})
    if getattr(arguments, "seed", None) is not None and hasattr(source, "seed"):
        source = replace(source, seed=arguments.seed)
    if isinstance(source, Table) and arguments.standardize is not None:
        source = replace(source, standardize=arguments.standardize)
    elif arguments.standardize:
        raise InputError(f"--standardize does not apply to {data}: it is never rescaled.")
    return source


def kernel_from(arguments: argparse.Namespace) -> ModelSettings:
    model = ModelSettings(
        kernel=arguments.kernel,
        sigma=arguments.sigma,
        degree=arguments.degree,
        max_dim=arguments.max_dim,
        balanced=arguments.class_weight == "balanced",
    )
    model.check()
    return model


def model_from(arguments: argparse.Namespace, source: Source) -> ModelSettings:
    # Data with a seed of their own pass it on to the folds.
    seed = None if hasattr(source, "seed") else arguments.seed
    model = replace(
        kernel_from(arguments),
        select=arguments.select,
        dim=arguments.dim,
        true_basis=arguments.true_basis,
        penalty=arguments.penalty,
        stretch=arguments.stretch and tuple(arguments.stretch),
        seed=None
        if seed is not None and seed < 0 and not RULES[arguments.select].resamples
        else seed,
    )
    model.check()
    return model


def _sigma(text: str) -> float | str:
    try:
        return text if text == "auto" else float(text)
    except ValueError:
        raise argparse.ArgumentTypeError(f"expected a number or auto, not {text!r}") from None

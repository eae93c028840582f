"""The parser, and the flags that describe a model. `fit` and the window share them."""

import argparse
from typing import Any, NoReturn

from msgspec.structs import replace

from kpm_engine.basis.registry import KERNELS
from kpm_engine.data.sources.sources import Source
from kpm_engine.machine.settings import (
    COMBINATIONS,
    SEMI_SUPERVISED,
    WAYS,
    ModelSettings,
    kernel_parameters,
)
from kpm_engine.machine.variants.extra_kernels import entry_of
from kpm_engine.runtime.messages import InputError

PROGRAM = "kpm-explorer"


class Parser(argparse.ArgumentParser):
    """Reports a mistake in one line. Abbreviations are off, as a new flag could break them."""

    def __init__(self, **options: Any) -> None:
        super().__init__(allow_abbrev=False, **options)

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message[0].upper()}{message[1:]}. See {self.prog} --help.")


def add_kernel_parameters(group: Any) -> None:
    """Add a flag for each parameter that a kernel has of its own."""
    for name, kind in kernel_parameters().items():
        group.add_argument(f"--{name}", type=float, help=f"{kind.help} ({kind.default:g})")


def kernel_parameters_from(arguments: argparse.Namespace) -> tuple[tuple[str, float], ...]:
    given = ((name, getattr(arguments, name)) for name in kernel_parameters())
    return tuple((name, value) for name, value in given if value is not None)


def add_kernel_options(group: Any) -> None:
    """Add the model's flags that leave the choice of D alone."""
    add = group.add_argument
    add("--kernel", choices=list(KERNELS), help="(gaussian; the average adds two others)")
    add(
        "--sigma",
        type=_sigma,
        help="the kernel's width, or auto to search for it (published, else from the variances)",
    )
    add("--degree", type=int, default=3, help="of the polynomial kernel (3)")
    add_kernel_parameters(group)
    text = "learn from the labels how much each column counts (under auto, if no σ is given)"
    add("--learn-metric", action=argparse.BooleanOptionalAction, help=text)
    add("--max-dim", type=int, metavar="D", help="the largest D considered")
    text = "give every class the same total weight, or never (a table gets that if it needs it)"
    add("--class-weight", choices=["balanced", "none"], help=text)


def add_model_options(parser: argparse.ArgumentParser, usual_rule: str = "auto") -> None:
    group = parser.add_argument_group("model")
    add_kernel_options(group)
    add = group.add_argument
    add("--select", choices=list(WAYS), help=f"how D is chosen ({usual_rule})")
    add("--dim", type=int, metavar="D", help="use this D")
    add("--penalty", type=float, metavar="LAMBDA", help="choose D with this penalty")
    add("--true-basis", action="store_true", help="2-D generator: use its true eigenfunctions")
    add("--stretch", type=int, nargs=2, metavar="D", help="measure the slope between these two")
    _add_variant_options(parser)


def _add_variant_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("variants").add_argument
    add("--known-labels", type=int, metavar="N", help="hide all the training labels but N")
    text = "take the basis from the unlabelled points, alone or pooled with the labelled"
    add("--semi-supervised", choices=SEMI_SUPERVISED, help=text)
    text = "further kernels, each a width, a name or name:width"
    add("--extra-kernels", type=entry_of, nargs="+", default=(), metavar="KERNEL", help=text)
    text = "join the kernels in one span, or choose one together with D (join)"
    add("--combine", choices=COMBINATIONS, help=text)
    add("--norm-bound", type=float, metavar="R", help="the classifier's largest RKHS norm")


def kernel_from(arguments: argparse.Namespace) -> ModelSettings:
    model = ModelSettings(
        kernel=arguments.kernel,
        sigma=arguments.sigma,
        degree=arguments.degree,
        kernel_params=kernel_parameters_from(arguments),
        learn_metric=arguments.learn_metric,
        max_dim=arguments.max_dim,
        balanced=arguments.class_weight and arguments.class_weight == "balanced",
    )
    model.check()
    return model


def model_from(arguments: argparse.Namespace, source: Source, usual_rule: str) -> ModelSettings:
    """Read the model's flags. `usual_rule` stands in for a missing --select."""
    if arguments.combine and not arguments.extra_kernels:
        raise InputError("--combine needs --extra-kernels.")
    # Data with a seed of their own pass it on to the folds.
    seed = None if hasattr(source, "seed") else arguments.seed
    model = replace(
        kernel_from(arguments),
        select=arguments.select or usual_rule,
        dim=arguments.dim,
        true_basis=arguments.true_basis,
        known_labels=arguments.known_labels,
        semi_supervised=arguments.semi_supervised,
        extra_kernels=tuple(arguments.extra_kernels),
        combine=arguments.combine or ModelSettings().combine,
        norm_bound=arguments.norm_bound,
        penalty=arguments.penalty,
        stretch=arguments.stretch and tuple(arguments.stretch),
    )
    if seed is not None and (seed >= 0 or model.uses_folds):
        model = replace(model, seed=seed)
    model.check()
    return model


def _sigma(text: str) -> float | str:
    try:
        return text if text == "auto" else float(text)
    except ValueError:
        raise argparse.ArgumentTypeError(f"expected a number or auto, not {text!r}") from None

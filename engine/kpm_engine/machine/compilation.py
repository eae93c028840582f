"""Compile the user's settings into a Spec. Nothing below this module reads a setting."""

import numpy as np
from msgspec.structs import replace

from kpm_engine.basis.kernels import natural_width
from kpm_engine.data.dataset import Dataset
from kpm_engine.machine.average import Average
from kpm_engine.machine.diagnostics import check_training
from kpm_engine.machine.kpm import Projection
from kpm_engine.machine.selection.by_hand import FixedDimension, FixedPenalty, FixedStretch
from kpm_engine.machine.selection.selector import DEFAULT_MAX_DIM, Selector
from kpm_engine.machine.settings import SIGMA_RANGE, ModelSettings
from kpm_engine.machine.solvers.loss import HingeLoss, Loss, SquaredLoss
from kpm_engine.machine.spec import (
    BASIS_SIZES,
    BasisSpec,
    KernelPCA,
    Method,
    Spec,
    Tuning,
    basis_size_for,
)
from kpm_engine.machine.tuning.curve_length import CurveLength
from kpm_engine.machine.tuning.metric_learning import MetricLearning
from kpm_engine.machine.tuning.width import WidthSearch
from kpm_engine.machine.variants.extra_kernels import JoinedKernels
from kpm_engine.machine.variants.kernel_selection import KernelSelection
from kpm_engine.machine.variants.norm_bound import NormConstrainedLoss
from kpm_engine.machine.variants.semi_supervised import FromUnlabelled, with_known_labels
from kpm_engine.machine.variants.true_basis import TrueBasis
from kpm_engine.runtime.arrays import Numbers
from kpm_engine.runtime.cache import Cache, Memo
from kpm_engine.runtime.messages import Diagnostic, InputError

MANY_ROWS = 80_000  # beyond these, a regression keeps fewer functions, to save memory


def compile_settings(
    settings: ModelSettings,
    data: Dataset,
    memo: Memo | None = None,
    class_weights: tuple[float, ...] | None = None,
    row_weights: Numbers | None = None,
) -> tuple[Dataset, Spec]:
    """Check the settings and the data, and return the sample and the Spec that `fit` takes."""
    memo = memo or Cache()
    settings.check()
    _check_task(settings, data)
    sample = data
    if settings.known_labels is not None:
        sample = memo(with_known_labels, data, settings.known_labels)
    sigma = default_sigma(settings, sample, memo)
    if settings.seeks_sigma:
        sigma = memo(_scale, sample, False)  # the search ignores a published width
    elif settings.sigma is not None:
        sigma = float(settings.sigma)
    selector, has_sigma = _selector(settings, sample), sample.sigma is not None
    method: Method = Projection()
    if settings.averages:
        method = Average(
            settings.adds_kernels(has_sigma), settings.chooses_kernel, settings.max_dim
        )
    loss: Loss = SquaredLoss(row_weights)
    if data.class_names:
        loss = _loss(settings, sample, class_weights, row_weights)
    is_free = settings.balanced is None and not settings.is_set_by_hand
    return sample, Spec(
        method=method,
        basis=_basis(replace(settings, sigma=sigma)),
        basis_size=basis_size_for(selector.max_dim, len(sample.x)),
        loss=loss,
        selector=selector,
        sigma=sigma,
        tunings=_tunings(settings, sample),
        may_balance=is_free and sample.is_table and bool(sample.class_names),
        notes=_notes(settings),
    )


def _check_task(settings: ModelSettings, data: Dataset) -> None:
    for is_set, what in (
        (settings.balanced, "Weighing the classes equally"),
        (settings.norm_bound, "A bound on the norm"),
        (settings.true_basis, "The true basis"),
    ):
        if is_set and data.is_regression:
            raise InputError(f"{what} applies only to classes, and this target is a number.")
    if settings.chooses_kernel and data.class_names[2:]:
        raise InputError(
            "Only binary classification is supported when choosing among kernels. Pick two "
            "classes, or join the kernels in one span."
        )


def default_sigma(settings: ModelSettings, sample: Dataset, memo: Memo) -> float:
    """Check that the sample can be fitted, and return the width that comes with it or suits it."""
    memo(check_training, sample)
    return sample.sigma or memo(_scale, sample, settings.semi_supervised is not None)


def _scale(sample: Dataset, with_unlabelled: bool) -> float:
    points = np.concatenate([sample.x, sample.x_unlabelled]) if with_unlabelled else sample.x
    return float(np.clip(natural_width(points), *SIGMA_RANGE))


def _basis(settings: ModelSettings) -> BasisSpec:
    if settings.extra_kernels:
        return JoinedKernels(tuple(map(_basis, settings.for_each_kernel())))
    kernel = settings.make_kernel()
    if settings.semi_supervised is not None:
        return FromUnlabelled(kernel, is_pooled=settings.semi_supervised == "pooled")
    return TrueBasis(kernel) if settings.true_basis else KernelPCA(kernel)


def _loss(
    settings: ModelSettings,
    sample: Dataset,
    class_weights: tuple[float, ...] | None,
    row_weights: Numbers | None,
) -> HingeLoss:
    weights = (bool(settings.balanced), class_weights, row_weights)
    if settings.norm_bound is None:
        # With a largest D that is set or published, the curve is exactly the thesis's.
        return HingeLoss(
            *weights, skips=not (settings.max_dim or sample.max_dim or sample.is_official)
        )
    return NormConstrainedLoss(*weights, bound=settings.norm_bound)


def _selector(settings: ModelSettings, sample: Dataset) -> Selector:
    if settings.dim is not None:
        return FixedDimension(settings.dim, max(settings.dim, settings.max_dim or 1))
    # On an official split the rules are exactly the thesis's, so their curve never grows.
    published = sample.max_dim or (DEFAULT_MAX_DIM if sample.is_official else None)
    seed = sample.seed if settings.seed is None else settings.seed
    rule = settings.rule.of(settings.max_dim, published, seed)
    if sample.is_regression and rule.is_open_ended and len(sample.x) > MANY_ROWS:
        rule = rule.with_max_dim(min(rule.max_dim, BASIS_SIZES[1] - 1))
    if settings.penalty is not None:
        return FixedPenalty(settings.penalty, rule)
    return rule if settings.stretch is None else FixedStretch(*settings.stretch, rule)


def _tunings(settings: ModelSettings, sample: Dataset) -> tuple[Tuning, ...]:
    tunings: list[Tuning] = []
    if settings.learns_metric(sample.sigma is not None):
        tunings.append(MetricLearning(sets_width=settings.sigma is None))
    if settings.seeks_sigma:
        tunings.append(WidthSearch())
    if not settings.averages:
        tunings.append(KernelSelection() if settings.chooses_kernel else CurveLength())
    return tuple(tunings)


def _notes(settings: ModelSettings) -> tuple[Diagnostic, ...]:
    if settings.rule_name == settings.select or settings.is_set_by_hand:
        return ()
    message = "Cross-validation chooses D, because the average cannot keep to a norm bound."
    return (Diagnostic("rule-changed", message, is_doubt=False),)

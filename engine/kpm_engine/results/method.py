"""Word how a model was made and judged, in sentences that could go into a paper."""

import numpy as np

from kpm_engine.data.dataset import Dataset, count_rows
from kpm_engine.machine.model import Fit
from kpm_engine.machine.settings import ModelSettings
from kpm_engine.results.validation import Validation

THESIS = (
    "Zwald, Statistical performances of learning algorithm: Kernel Projection Machine and Kernel "
    "Principal Component Analysis, 2005"
)


def method_paragraph(result: Fit, asked: ModelSettings) -> str:
    data, kernel = result.sample, result.kernel
    scaled = np.any(data.scale != 1)
    sentences = [
        f"The model was fitted to {count_rows(len(data.x))} with {data.x.shape[1]:,} features."
    ]
    if data.is_table:
        steps = [
            "text columns were coded as indicators",
            "missing values were replaced by the training mean",
        ]
        steps += ["each feature was standardised on the training rows"] if scaled else []
        sentences.append(f"Where needed, {', '.join(steps[:-1])}, and {steps[-1]}.")
    width = f" of width σ = {kernel.width:.3g}" if kernel.width else ""
    metric = ", on a metric learned from the training labels" if kernel.has_metric else ""
    own = f"a {kernel.title} kernel{width}{metric}"
    if result.method == "average":
        kernels = (
            f"{own}, for a rough kernel and for a linear one"
            if "rough" in result.kernel_shares
            else own
        )
        sentences.append(
            f"Kernel principal components were computed for {kernels}. Ridge regressions on the "
            "first components were averaged over their dimension and penalty, with weights that "
            "fall exponentially with the exact leave-one-out error, and the kernels were then "
            "stacked on those left-out predictions."
        )
    else:
        loss = "hinge loss, by linear programming" if data.class_names else "squared error"
        sentences.append(
            f"It is a Kernel Projection Machine ({THESIS}) with {own}. For each dimension D, it "
            f"minimises the {loss}, over the span of the first D kernel principal components."
        )
    if variants := asked.variant_names():
        sentences.append(f"The variant is: {', '.join(variants)}.")
    if result.spec.loss.balanced:
        sentences.append("The classes were given equal total weight.")
    return " ".join([*sentences, *result.describe()])


def how_held_out(data: Dataset, validation: Validation | None) -> str:
    if validation is not None:
        return (
            f"The errors were measured by cross-validation ({validation.how}). The filling of "
            "gaps, the scaling, the tuning and the fit were repeated within each fold, without the "
            "rows on which it was judged. Which columns to use, which codes mean a missing value "
            "and whether to weigh the classes were decided once, on the whole table."
        )
    if not len(data.x_test):
        return "No rows were held out."
    rows, scheme = count_rows(len(data.x_test)), data.scheme.describe()
    how = f" ({scheme})" if scheme else ""
    return f"The errors were measured on {rows} that took no part in the fit{how}."

"""Choose λ by exact leave-one-out, and plot the generalisation gap beside its bound."""

from dataclasses import replace
from functools import partial

import numpy as np

from kpm_engine.plotting.marks import (
    Area,
    Line,
    Plot,
    Points,
    Stroke,
    Symbol,
    Text,
    VerticalLine,
    stale_opacity,
)
from kpm_engine.plotting.palette import Ink
from kpm_engine.runtime.arrays import Array
from kpm_engine.runtime.cache import Cache
from kpm_engine.runtime.messages import Diagnostic
from kpm_engine.theory.labs.guarantees import CONFIDENCE, Guarantees
from kpm_engine.theory.labs.laws import CurveLaw, Waves
from kpm_engine.theory.labs.ridge import PENALTIES, Ridge, best_penalty
from kpm_engine.theory.labs.stability import (
    SIZES,
    Experiment,
)
from kpm_engine.workspaces.labs.drawing import (
    HERE,
    decades,
    figure,
    log_span,
)
from kpm_engine.workspaces.labs.snapshot import (
    RidgeRisks,
    StabilityPanel,
    StabilitySnapshot,
    Study,
)
from kpm_engine.workspaces.labs.stability import (
    BOUND,
    SIZE_AXIS,
    drag_penalty,
    measured_marks,
    slope_text,
    trivial_line,
)
from kpm_engine.workspaces.labs.swap import AFTER, BEFORE, CHOSEN, all_curves_plot

LEFT_OUT = Stroke(Ink.ACCENT, 2.4)
TRAINING = Stroke(Ink.TEXT, 1.4)
TRUE = Stroke(Ink.GOOD, 1.8, "dashed")


def validate(law: CurveLaw, ridge: Ridge, penalty: float, row: int, cache: Cache) -> RidgeRisks:
    """Return the risks along λ, and the predictions with and without the example in `row`."""
    fit = ridge.fit(penalty)
    true_risks = cache(_true_risks, law, ridge) if isinstance(law, Waves) else None
    return RidgeRisks(
        training_risks=np.array([ridge.training_risk(other) for other in PENALTIES]),
        left_out_risks=cache(ridge.left_out_risks),
        true_risks=true_risks,
        training_risk=ridge.training_risk(penalty),
        left_out_risk=ridge.left_out_risk(penalty),
        true_risk=None if true_risks is None else law.risk(fit),
        fitted_curve=fit(ridge.examples.x[row : row + 1])[0],
        left_out_curve=ridge.examples.y[row] - ridge.left_out_residuals(penalty)[row],
    )


def _true_risks(law: Waves, ridge: Ridge) -> Array:
    return np.array([law.risk(ridge.fit(penalty)) for penalty in PENALTIES])


def generalisation_studies(experiment: Experiment, penalty: float) -> dict[str, Study]:
    """Return the slow measurements that this module plots, by name."""
    return {"gap": partial(experiment.gaps, penalty)}


def validation_summary(validation: RidgeRisks, guarantees: Guarantees, is_chosen: bool) -> str:
    choice = f"Leave-one-out picks λ = {figure(best_penalty(validation.left_out_risks))}."
    place = "There" if is_chosen else f"At your λ = {figure(guarantees.penalty)}"
    risks = (
        f"{place} it estimates a risk of {figure(validation.left_out_risk)}, "
        f"where training shows {figure(validation.training_risk)}"
    )
    if validation.true_risk is not None:
        risks += f" and the true risk is {figure(validation.true_risk)}"
    return f"{choice} {risks}. The bound allows a gap of {figure(guarantees.gap)}."


def edge_diagnostics(penalty: float) -> tuple[Diagnostic, ...]:
    """Return a warning if leave-one-out chose the smallest or the largest λ on its grid."""
    if penalty == PENALTIES[0]:
        message = (
            "This λ is the smallest tried: the curves have next to no noise, or σ is too wide."
        )
    elif penalty == PENALTIES[-1]:
        message = "This λ is the largest tried: at this σ the inputs do not predict the curves."
    else:
        return ()
    return (Diagnostic("penalty-at-edge", message),)


def risk_plot(snapshot: StabilitySnapshot) -> Plot:
    validation = snapshot.validation
    assert validation is not None
    risks, best = validation.left_out_risks, best_penalty(validation.left_out_risks)
    dot = Symbol(LEFT_OUT.ink, 10, has_halo=True)
    plot = Plot(
        log_span(PENALTIES[0], PENALTIES[-1], "penalty λ"),
        log_span(
            risks.min() / 12, 3 * max(risks[-1], validation.left_out_risk), "mean squared error"
        ),
        {
            "training": Line(PENALTIES, validation.training_risks, TRAINING),
            "left out": Line(PENALTIES, risks, LEFT_OUT),
            "chosen": VerticalLine(best, Stroke(LEFT_OUT.ink, 1, "dashed")),
            "here": VerticalLine(snapshot.penalty, Stroke(LEFT_OUT.ink, 1.5)),
            "dot": Points([snapshot.penalty], [validation.left_out_risk], (dot,)),
        },
        note="drag the line to set λ",
        legend=[(LEFT_OUT, "leave-one-out"), (TRAINING, "training")],
        legend_side="right",
        headline=Text(best, f"leave-one-out picks {figure(best)}", LEFT_OUT.ink),
    )
    if validation.true_risks is not None:
        plot.marks = {"true": Line(PENALTIES, validation.true_risks, TRUE), **plot.marks}
        plot.legend.insert(1, (TRUE, "true risk"))
    return plot


def left_out_plot(snapshot: StabilitySnapshot) -> Plot:
    effect, validation = snapshot.effect, snapshot.validation
    assert validation is not None
    plot, t, curve = all_curves_plot(effect), effect.positions, effect.curves[effect.row]
    without, fitted = (
        one + effect.mean_curve for one in (validation.left_out_curve, validation.fitted_curve)
    )
    plot.marks |= {
        "miss": Area(t, curve, without, Ink.ACCENT_SOFT, 0.5),
        "example": Line(t, curve, CHOSEN, "example"),
        "without": Line(t, without, AFTER, "fit without"),
        "with": Line(t, fitted, BEFORE, "fit with it"),
    }
    plot.note = f"example {effect.row + 1} of {len(effect.curves)}"
    return plot


def gap_plot(snapshot: StabilitySnapshot) -> Plot:
    sizes = SIZES.astype(float)
    guarantees = replace(snapshot.guarantees, m=sizes)
    gaps = snapshot.studies.get("gap", np.zeros((1, 0)))
    x, means = np.resize(sizes, gaps.size), gaps.mean(axis=0)
    opacity = stale_opacity("gap", snapshot.pending)
    title = f"|training − {'table' if snapshot.settings.stability.table else 'true'} risk|"
    return Plot(
        SIZE_AXIS,
        decades(guarantees.gap, guarantees.largest_loss, means / 3, title=title),
        {
            "here": VerticalLine(float(snapshot.guarantees.m), HERE),
            "trivial": trivial_line(sizes, guarantees),
            "bound": Line(sizes, guarantees.gap, BOUND, f"{CONFIDENCE:.0%} bound"),
            "samples": Points(x, gaps.ravel(), (Symbol(Ink.ACCENT_SOFT, 5),), opacity=opacity),
            **measured_marks(snapshot, "gap", sizes, means),
        },
        note=f"slope {slope_text(means)}; bound: {slope_text(guarantees.gap)}" if gaps.size else "",
    )


PANELS = (
    StabilityPanel(
        name="risks",
        title="Risk by penalty",
        help="Leave-one-out predicts each example from all the others, exactly. Drag to set λ",
        plot=risk_plot,
        page="generalisation",
        drag=drag_penalty,
    ),
    StabilityPanel(
        name="left-out",
        title="One example left out",
        help="One curve, and its prediction with and without it among the examples",
        plot=left_out_plot,
        page="generalisation",
        has_side_labels=True,
    ),
    StabilityPanel(
        name="gap",
        title="Generalisation gap",
        help="How far the training risk is from the true one, on independent samples of each size",
        plot=gap_plot,
        page="generalisation",
        has_side_labels=True,
    ),
)

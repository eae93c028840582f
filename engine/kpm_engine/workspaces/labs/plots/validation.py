"""Choose λ by exact leave-one-out."""

from kpm_engine.plotting.marks import Line, Plot, Points, Rule, Stroke, Symbol, Text
from kpm_engine.plotting.palette import Ink
from kpm_engine.theory.labs.ridge import PENALTIES, best_penalty
from kpm_engine.workspaces.labs.plots.axes import log_span
from kpm_engine.workspaces.labs.stability import StabilitySnapshot
from kpm_engine.workspaces.labs.wording import figure

LEFT_OUT = Stroke(Ink.ACCENT, 2.4)
TRAINING = Stroke(Ink.TEXT, 1.4)
TRUE = Stroke(Ink.GOOD, 1.8, "dashed")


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
            "chosen": Rule(best, Stroke(LEFT_OUT.ink, 1, "dashed")),
            "here": Rule(snapshot.penalty, Stroke(LEFT_OUT.ink, 1.5)),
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

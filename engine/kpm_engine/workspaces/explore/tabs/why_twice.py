"""Why the slope is doubled: an experiment on the conjectures of the thesis's section 6.4.3.

Let f be the fit with D eigenfunctions, and g the best function of those same eigenfunctions under
the law. The ideal penalty is what f gains over g on the training points, plus what it loses to g on
new ones. The slope measures the first part, and the heuristic takes the second to be the same.
"""

from collections.abc import Iterator

import numpy as np
from msgspec import structs

from kpm_engine.basis.eigenfunctions import Basis
from kpm_engine.data.dataset import Dataset
from kpm_engine.data.sources.sources import Generated
from kpm_engine.machine.compilation import compile_settings
from kpm_engine.machine.kpm import build_basis, problems_of
from kpm_engine.machine.selection.staircase import first_lowest
from kpm_engine.machine.solvers.classifier import clipped_risks, member_scores
from kpm_engine.machine.spec import Spec
from kpm_engine.plotting.marks import Axis, Line, Mark, Plot, Stroke
from kpm_engine.plotting.palette import Ink
from kpm_engine.runtime.arrays import Array, Labels
from kpm_engine.runtime.cache import Cache
from kpm_engine.runtime.task import part_of
from kpm_engine.workspaces.explore.choosing.dimension_axis import (
    WAITING,
    dimension_axis,
    drag_dimension,
    shown_decision,
)
from kpm_engine.workspaces.explore.measures.held_out import TEST_CURVES
from kpm_engine.workspaces.explore.picture.resampled import fresh_sample
from kpm_engine.workspaces.explore.request import Request
from kpm_engine.workspaces.explore.settings import Settings
from kpm_engine.workspaces.explore.snapshot import DECISION, ExplorePanel, Part, Snapshot, Study

SAMPLES = 12
FRESH_POINTS = 6_000  # on which g is fitted; a finite number makes both parts a little too small
MOST_DIMENSIONS = 50
MAX_POINTS = 2_000  # a larger sample comes too near to the fresh one
GAIN, LOSS = Stroke(Ink.NEGATIVE, 2), Stroke(Ink.POSITIVE, 2)
SUM, CHARGE = Stroke(Ink.TEXT, 2), Stroke(Ink.ACCENT, 1.8, "dashed")
NOT_OFFERED = (
    f"This needs a generator of two classes or a number, and at most {MAX_POINTS:,} points."
)


def applies(settings: Settings, snapshot: Snapshot | None) -> bool:
    source = settings.source
    return (
        isinstance(source, Generated)
        and source.size <= MAX_POINTS
        and not (snapshot and snapshot.has_many_classes)
    )


def _experiment(request: Request, snapshot: Snapshot) -> Iterator[Array]:
    """Yield the two parts as [sample, gain or loss, D − 1]. The sample on show comes first."""
    if not applies(request.settings, snapshot):
        return
    count, rows = min(len(snapshot.risk), MOST_DIMENSIONS), list[Array]()
    model = structs.replace(snapshot.machine_model.by_rule(), dim=1, max_dim=count)
    for number in range(SAMPLES):
        with part_of("Resampling", number, SAMPLES):
            loaded = fresh_sample(request, number) if number else request.loaded
            sample, spec = compile_settings(model, loaded, request.cache)
            fresh = fresh_sample(request, SAMPLES + number, FRESH_POINTS)
            rows.append(request.slowly(gain_and_loss, sample, spec, fresh, count))
        yield np.array(rows)


def gain_and_loss(sample: Dataset, spec: Spec, fresh: Dataset, count: int) -> Array:
    """Measure the two parts for D from 1 to `count`. They are NaN beyond the sample's rank."""
    memo, task = Cache(), sample.task
    basis = build_basis(sample, spec, memo)
    solved = min(count, basis.size)
    weights, values = np.full(len(fresh.x), 1 / len(fresh.x)), basis.evaluate(fresh.x, solved)
    at_fresh = Basis(basis.kernel, fresh.x, weights, basis.eigenvalues[:solved], values)
    paths = [
        problems_of(*one, spec.loss, memo)[0].path for one in ((sample, basis), (fresh, at_fresh))
    ]
    for path in paths:
        path.extend(solved)

    def excess(functions: Array, labels: Labels) -> Array:
        """Take the risk of g from that of f."""
        own, best = (member_scores(functions, path.coefficients(solved)) for path in paths)
        if not task.names:
            return (task.losses(labels[:, None], own) - task.losses(labels[:, None], best)).mean(
                axis=0
            )
        return clipped_risks(own, 2.0 * labels - 1) - clipped_risks(best, 2.0 * labels - 1)

    parts = (
        -excess(basis.values, sample.labels),
        excess(basis.evaluate(sample.x_test, solved), sample.labels_test),
    )
    return np.pad(parts, ((0, 0), (0, count - solved)), constant_values=np.nan)


EXPERIMENT = Part(_experiment)


def why_twice_plot(snapshot: Snapshot) -> Plot:
    found, decision = snapshot.get(EXPERIMENT), shown_decision(snapshot)
    if found is None:
        message = WAITING if applies(snapshot.settings, snapshot) else NOT_OFFERED
        return Plot(Axis(0, 1), Axis(0, 1), message=message)
    opacity, places = snapshot.opacity(EXPERIMENT), np.arange(1, found.shape[2] + 1)
    gain, loss = found.mean(axis=0)
    marks: dict[str, Mark] = {"zero": Line(places[[0, -1]], [0, 0], Stroke(Ink.BORDER))}
    for name, own, mean, stroke in (
        ("gain", found[0, 0], gain, GAIN),
        ("loss", found[0, 1], loss, LOSS),
    ):
        marks[f"this sample's {name}"] = Line(
            places, own, Stroke(stroke.ink), opacity=0.5 * opacity
        )
        marks[name] = Line(places, mean, stroke, name, opacity)
    marks["sum"] = Line(places, gain + loss, SUM, "sum", opacity)
    top = float(np.nanmedian((gain + loss)[-5:]))
    if decision is not None and decision.penalty:
        marks["penalty"] = Line(
            places, decision.penalty * places, CHARGE, "λD", snapshot.opacity(DECISION)
        )
        top = min(max(top, decision.penalty * len(places)), 2 * top)
    top = max(top, 1e-12)
    plot = Plot(
        dimension_axis(snapshot, last=len(places)), Axis(-0.1 * top, 1.1 * top, "risk"), marks
    )
    plot.note = f"thick: mean of {len(found)} samples    thin: this sample"
    return plot


def why_twice_remarks(snapshot: Snapshot) -> list[str]:
    """Say what the experiment shows, for the first and the second half of the dimensions."""
    found, curves = snapshot.current(EXPERIMENT), snapshot.current(TEST_CURVES)
    if found is None or len(found) < 3 or found.shape[2] < 8:
        return []
    middle = found.shape[2] // 2
    small, large = (np.nanmean(half, axis=(0, 2)) for half in np.split(found, [middle], axis=2))
    if min(small[0], large[0]) <= 0:
        return ["The fit gains nothing from noise here, so there is no slope to double."]
    remarks = [
        f"Up to D = {middle}, the fit loses {small[1] / small[0]:.0%} as much on new points as it "
        f"gains on its own, and beyond that {large[1] / large[0]:.0%}. Twice the slope assumes "
        "100%."
    ]
    if (decision := shown_decision(snapshot)) is not None and decision.penalty:
        share = np.nanmean(found.sum(axis=1)) / (decision.penalty * (found.shape[2] + 1) / 2)
        remarks.append(f"Their sum is {share:.0%} of λD.")
    if curves is not None and snapshot.sample.class_names and snapshot.shows_held_out:
        risk, error = first_lowest(curves.risks[:, 0]), first_lowest(curves.losses)
        remarks.append(f"The test risk is least at D = {risk}, and the test error at {error}.")
    return remarks


STUDY = Study(
    name="why-twice",
    title="Why twice?",
    help="What the fit gains on its own points and loses on new ones",
    is_offered=applies,
    panels=(
        ExplorePanel(
            name="why-twice",
            title="Gain and loss by D",
            help="The fit is compared with the best function of the same D eigenfunctions. By "
            "fitting noise it gains on the training points, which the slope measures, and it loses "
            "on new points. A fair penalty is the sum: twice the slope, if the two are equal",
            plot=why_twice_plot,
            page="why-twice",
            parts=(EXPERIMENT,),
            drag=drag_dimension,
            has_side_labels=True,
        ),
    ),
)

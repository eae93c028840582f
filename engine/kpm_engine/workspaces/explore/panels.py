"""Everything that Explore shows. A new tab is one module, and one line in `STUDIES`."""

from collections.abc import Sequence
from typing import Any

from kpm_engine.workspaces.explore.choosing import risk
from kpm_engine.workspaces.explore.lower import class_summary, eigenfunctions, large_function, rows
from kpm_engine.workspaces.explore.measures import held_out, row_scores, validated
from kpm_engine.workspaces.explore.measures.average import AVERAGE
from kpm_engine.workspaces.explore.picture import boundary, overlays
from kpm_engine.workspaces.explore.settings import View
from kpm_engine.workspaces.explore.snapshot import ExplorePanel, Part
from kpm_engine.workspaces.explore.tabs import (
    columns,
    compare,
    confusion,
    gram,
    trust,
    why_twice,
    width_map,
)
from kpm_engine.workspaces.explore.variants import VARIANTS

STUDIES = {
    study.name: study
    for study in (
        rows.STUDY,
        columns.STUDY,
        class_summary.STUDY,
        eigenfunctions.STUDY,
        trust.STUDY,
        why_twice.STUDY,
        width_map.STUDY,
        compare.STUDY,
        confusion.STUDY,
        gram.STUDY,
        *(study for variant in VARIANTS for study in variant.studies),
    )
}
# An eigenfunction beside its truth takes the room of the two main panels.
MAIN_PANELS = tuple(map(large_function.making_way, (boundary.PANEL, risk.PANEL)))
PANELS = {
    panel.name: panel
    for panel in (
        *MAIN_PANELS,
        boundary.RESAMPLED_PANEL,
        *large_function.PANELS,
        *(panel for study in STUDIES.values() for panel in study.panels),
    )
}

# The quick parts; those about the model on show; and those that wait for the whole curve.
EARLY_PARTS: list[Part[Any]] = [
    held_out.TEST,
    *(variant.part for variant in VARIANTS),
    large_function.LARGE,
    overlays.BAYES,
]
MODEL_PARTS: list[Part[Any]] = [
    row_scores.FITTED_SCORES,
    validated.VALIDATION,
    row_scores.VALIDATED_SCORES,
]
CURVE_PARTS: list[Part[Any]] = [
    held_out.TEST_CURVES,
    validated.VALIDATED_CURVE,
    AVERAGE,
]


def open_panels(view: View) -> list[ExplorePanel]:
    """List the panels of the lower area. Some of them may not apply to the data."""
    return [PANELS[name] for name in view.panels] or list(STUDIES[view.tab].panels)


def reads_curve(names: Sequence[str]) -> bool:
    """Say whether any of those panels, or of all if none is named, needs the path over D."""
    of_the_model = (rows.STUDY, columns.STUDY, class_summary.STUDY, confusion.STUDY)
    free = {
        "boundary",
        "resampled",
        "comparison",
        *(p.name for one in of_the_model for p in one.panels),
    }
    return not (names and free.issuperset(names))

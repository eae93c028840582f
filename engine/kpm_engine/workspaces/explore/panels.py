"""Everything that Explore shows. A new tab is one module, and one line in `STUDIES`."""

from typing import Any

from kpm_engine.workspaces.explore.choosing import noise, risk
from kpm_engine.workspaces.explore.lower import class_summary, eigenfunctions, rows
from kpm_engine.workspaces.explore.measures import held_out, row_scores, validated
from kpm_engine.workspaces.explore.picture import boundary, overlays
from kpm_engine.workspaces.explore.snapshot import Part
from kpm_engine.workspaces.explore.tabs import (
    baseline,
    columns,
    confusion,
    every_rule,
    firmness,
    gram,
    penalty,
    width_map,
)
from kpm_engine.workspaces.explore.variants import VARIANTS

STUDIES = {
    study.name: study
    for study in (
        columns.STUDY,
        penalty.STUDY,
        gram.STUDY,
        firmness.STUDY,
        every_rule.STUDY,
        width_map.STUDY,
        baseline.STUDY,
        confusion.STUDY,
        *(study for variant in VARIANTS for study in variant.studies),
    )
}
PANELS = {
    panel.name: panel
    for panel in (
        boundary.PANEL,
        risk.PANEL,
        *(panel for study in STUDIES.values() for panel in study.panels),
        rows.PANEL,
        class_summary.PANEL,
        eigenfunctions.PANEL,
    )
}

# The quick parts; those about the model on show; and those that wait for the whole curve.
EARLY_PARTS: list[Part[Any]] = [
    held_out.TEST,
    *(variant.part for variant in VARIANTS),
    eigenfunctions.TRUE_FUNCTIONS,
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
    baseline.BASELINE,
    noise.SLOPE,
]

"""Everything that Explore shows. A new tab is one module, and one line in `STUDIES`."""

from typing import Any

from kpm_engine.workspaces.explore.choosing import noise, risk
from kpm_engine.workspaces.explore.lower import class_summary, eigenfunctions, rows
from kpm_engine.workspaces.explore.measures import held_out, row_scores, validated
from kpm_engine.workspaces.explore.picture import boundary, overlays
from kpm_engine.workspaces.explore.snapshot import Part
from kpm_engine.workspaces.explore.tabs import (
    columns,
    confusion,
    every_rule,
    firmness,
    gram,
    penalty,
    ridge,
    svm_baseline,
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
        svm_baseline.STUDY,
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

# In the order in which they are computed. The late ones wait for the rule and the whole curve.
EARLY_PARTS: list[Part[Any]] = [
    held_out.TEST_CONFUSION,
    held_out.TEST_RMSE,
    *(variant.part for variant in VARIANTS),
    eigenfunctions.TRUE_FUNCTIONS,
    overlays.BAYES,
]
LATE_PARTS: list[Part[Any]] = [
    held_out.TEST_CURVES,
    row_scores.FITTED_SCORES,
    validated.VALIDATION,
    row_scores.VALIDATED_SCORES,
    validated.VALIDATED_CURVE,
    svm_baseline.SVM,
    ridge.RIDGE,
    noise.SLOPE,
]
# After even the open tab's, because nobody is waiting for them.
LAST_PARTS: list[Part[Any]] = [every_rule.SLOPE_CHOICE]

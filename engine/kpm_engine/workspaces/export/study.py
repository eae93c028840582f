"""Set a study on paper: the finding, its figures, the pictures, and how it was reached."""

from collections.abc import Iterator
from datetime import date

from msgspec.structs import replace

from kpm_engine.data.dataset import Dataset
from kpm_engine.data.sources.painted import Painted
from kpm_engine.plotting.blocks import Block, Panels, Paragraph, Section, SideBySide, Tabulated
from kpm_engine.plotting.marks import Listing
from kpm_engine.results.assessment import Assessment
from kpm_engine.results.drivers import drivers_of
from kpm_engine.results.measures import Measures
from kpm_engine.results.method import how_held_out, method_paragraph
from kpm_engine.results.report import all_diagnostics
from kpm_engine.runtime.cache import Cache
from kpm_engine.runtime.messages import quoted_list
from kpm_engine.runtime.version import __version__
from kpm_engine.theory.table_spectrum import RESAMPLES
from kpm_engine.workspaces.explore.explorer import Explorer
from kpm_engine.workspaces.explore.lower.rows import rows_listing
from kpm_engine.workspaces.explore.measures.errors import (
    current_errors,
    held_out_errors,
    model_name,
)
from kpm_engine.workspaces.explore.measures.threshold import threshold_remarks
from kpm_engine.workspaces.explore.measures.validated import VALIDATION
from kpm_engine.workspaces.explore.panels import PANELS
from kpm_engine.workspaces.explore.picture.classes import shown_name
from kpm_engine.workspaces.explore.snapshot import Snapshot
from kpm_engine.workspaces.explore.tabs.compare import COMPARISON, conclusion_of
from kpm_engine.workspaces.export.captions import caption_of, kernel_of
from kpm_engine.workspaces.export.parts import drawn, parts_of
from kpm_engine.workspaces.row_list import identities, one_line
from kpm_engine.workspaces.scenes.scene import Scene
from kpm_engine.workspaces.spectrum import table

WORST_ROWS = 8
MOST_CLASSES = 6  # in a table of the confusion
MOST_NAMES = 60


def study(scene: Scene, explorer: Explorer) -> list[Section]:
    if scene.shows_no_label:
        return _without_label(scene)
    source = scene.explore.source
    if scene.workspace != "explore" or (isinstance(source, Painted) and source.missing_message):
        parts = parts_of(scene, explorer=explorer)
        return [
            [
                Paragraph(parts[0].title, "title"),
                Panels(parts),
                Paragraph(caption_of(scene, None), "caption"),
                _imprint(),
            ]
        ]
    is_compared = scene.explore.view.study == "svm"
    names = (
        "importance",
        "dependence",
        "roc",
        "calibration",
        "residuals",
        "rows",
        *["comparison"] * is_compared,
    )
    view = replace(
        scene.explore.view, panels=names, error_panel="roc", compares=False, preview=False
    )
    show = replace(scene.explore.show, test_error=True, model=True, choice=True)
    snapshot = explorer.compute(replace(scene.explore, view=view, show=show))
    scene, held = replace(scene, explore=snapshot.settings), current_errors(snapshot)

    def panels(*names: str, height: float = 2.3) -> Panels:
        return Panels(
            [
                drawn(PANELS[one], snapshot, scene)
                for one in names
                if PANELS[one].is_shown(snapshot)
            ],
            height,
        )

    sections: list[Section] = [
        [
            Paragraph(snapshot.sample.title, "title"),
            Paragraph(_finding(snapshot, held), "finding"),
            *_figures(snapshot, held),
        ],
        [
            Paragraph("The model, and the choice of D", "heading"),
            panels("boundary", "risk", height=3.3),
            Paragraph(_on_pictures(snapshot), "caption"),
        ],
    ]
    if (compared := snapshot.current(COMPARISON)) is not None:
        table, text = Tabulated(compared.table()), conclusion_of(snapshot, compared)
        sections.append([Paragraph("Other models", "heading"), table, Paragraph(text)])
    if snapshot.lists_rows:
        sections.append(
            [Paragraph("The columns that matter", "heading"), panels("importance", "dependence")]
        )
    if held is not None:
        sections.append(
            [
                Paragraph("On rows that it had not seen", "heading"),
                panels("roc", "calibration", "residuals"),
            ]
        )
    if snapshot.lists_rows:
        sections.append([Paragraph("The worst rows", "heading"), *_worst_rows(snapshot)])
    warnings = [one.message for one in all_diagnostics(snapshot.fit, held)]
    method = method_paragraph(snapshot.fit, snapshot.settings.model)
    holding_out = how_held_out(snapshot.sample, snapshot.current(VALIDATION))
    return [
        *sections,
        *_ending([method, holding_out, *threshold_remarks(snapshot)], snapshot.sample, warnings),
    ]


def _finding(snapshot: Snapshot, held: Assessment | None) -> str:
    sample, name = snapshot.sample, model_name(snapshot)
    subject = (
        f"The projection machine with {snapshot.fit.title}"
        if snapshot.shows_machine
        else name.capitalize()
    )
    target = f"“{sample.label_column}”" if sample.label_column else "the label"
    if held is None:
        return f"{subject} was fitted to {target}, but no rows were held out to judge it."
    own, guessing, low, high = map(sample.task.text, (*held.judged, *held.judged_interval))
    doubt = " That is not clearly better." if held.diagnose() else ""
    return (
        f"{subject} predicts {target} with a {held_out_errors(snapshot)[1]} {held.measure} of "
        f"{own} (95% interval {low} to {high}), where always "
        f"guessing {sample.task.guess_name} gives {guessing}.{doubt}"
    )


def _figures(snapshot: Snapshot, held: Assessment | None) -> Iterator[Block]:
    if held is None:
        return
    task = held.task
    rows = [
        ["On rows held out", "value", "95% interval"],
        *Measures.of(held, snapshot.event_class).table(),
    ]
    rows.append([f"Training {task.error_name}", task.text(snapshot.fit.train_error()), ""])
    if held.confusion is None or len(task.names) > MOST_CLASSES:
        yield SideBySide([[Tabulated(rows)], []])
        return
    names = [one_line(shown_name(name)) for name in task.names]
    counts = [
        [name, *(f"{count:,}" for count in row)]
        for name, row in zip(names, held.confusion.counts, strict=True)
    ]
    confusion = Tabulated([["true ↓  predicted →", *names], *counts])
    yield from (
        [SideBySide([[Tabulated(rows)], [confusion]])]
        if len(names) < 4
        else [Tabulated(rows), confusion]
    )


def _on_pictures(snapshot: Snapshot) -> str:
    choice = snapshot.machine.choices[snapshot.focus]
    whose = "" if snapshot.shows_machine else ", which is shown for comparison"
    return (
        f"Left: the model on its training rows. Right: the risk of the projection machine at each "
        f"dimension D{whose}. {choice.summary} {choice.evidence}"
    )


def _worst_rows(snapshot: Snapshot) -> Iterator[Block]:
    """List them by their place in the file. A report is passed on, so it has no ids or cells."""
    listing = rows_listing(snapshot)
    if isinstance(listing, Listing):
        first = len(identities(snapshot.sample))
        places = 2 if len(snapshot.sample.origins) > 1 else 1  # the line, after any file
        rows = [
            [*row[:places], *row[first : listing.results]]
            for row in (listing.header, *listing.texts(WORST_ROWS))
        ]
        yield Tabulated(rows, widths=(1,) * len(rows[0]))
        yield Paragraph(listing.note.replace("    ", "; "), "caption")


def _without_label(scene: Scene) -> list[Section]:
    found = table.compute(scene.spectrum, Cache())
    data, spectrum = found.data, found.spectrum
    shares = spectrum.eigenvalues / spectrum.trace
    rows = [["Component", "driven by", "share of the variance", "span turns by"]]
    for j, name in enumerate(found.component_names[:6]):
        rows.append(
            [
                name,
                ", ".join(drivers_of(data, spectrum.coordinates[:, j])),
                f"{shares[j]:.1%}",
                f"{spectrum.angles[j]:.0f}°",
            ]
        )
    method = (
        f"The rows were studied by kernel principal component analysis. "
        f"{kernel_of(found.settings, found.suitable_width)}. They were resampled {RESAMPLES} "
        "times, to measure how far the span of the first components turns."
    )
    parts = [drawn(one, found, scene) for one in table.PANELS if one.name != "table-rows"]
    return [
        [
            Paragraph(data.title, "title"),
            Paragraph(found.summary, "finding"),
            Tabulated(rows, 2, (0, 1, 0, 0)),
        ],
        [Panels(parts, 2.4)],
        *_ending([method], data, [one.message for one in data.diagnostics]),
    ]


def _ending(method: list[str], data: Dataset, warnings: list[str]) -> list[Section]:
    columns = [f"Used: {quoted_list(data.encoding.names, MOST_NAMES)}."]
    if data.left_out:
        columns.append(f"Left out: {quoted_list(data.left_out, MOST_NAMES)}.")
    texts = {"Method": method, "Columns": columns, "Warnings": warnings or ["There are none."]}
    sections: list[Section] = [
        [Paragraph(name, "heading"), *map(Paragraph, lines)] for name, lines in texts.items()
    ]
    sections[-1].append(_imprint())
    return sections


def _imprint() -> Paragraph:
    return Paragraph(
        f"\nMade with KPM Explorer {__version__} on {date.today().isoformat()}.", "caption"
    )

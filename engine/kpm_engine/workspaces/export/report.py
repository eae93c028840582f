"""Write a PDF of lessons with a student's answers, or of the study of a table."""

from collections.abc import Iterator
from pathlib import Path
from string import ascii_uppercase

from msgspec.structs import replace

from kpm_engine.plotting.blocks import Block, Panels, Paragraph, Ruled, Section
from kpm_engine.plotting.marks import Listing
from kpm_engine.plotting.panel import DrawnPanel
from kpm_engine.results import description
from kpm_engine.results.report import all_diagnostics
from kpm_engine.runtime.cache import Cache
from kpm_engine.runtime.files import write_atomically
from kpm_engine.runtime.task import part_of
from kpm_engine.workspaces.explore.choosing.verdict import threshold_remarks
from kpm_engine.workspaces.explore.explorer import Explorer
from kpm_engine.workspaces.explore.measures.errors import current_errors, report_on
from kpm_engine.workspaces.explore.measures.validated import VALIDATION, lacks_test_rows
from kpm_engine.workspaces.explore.panels import PANELS
from kpm_engine.workspaces.explore.snapshot import Snapshot
from kpm_engine.workspaces.export.captions import caption_of, kernel_of
from kpm_engine.workspaces.export.parts import parts_of, parts_of_step
from kpm_engine.workspaces.scenes.scene import Scene
from kpm_engine.workspaces.scenes.worksheet import Answer, Sheet, Step
from kpm_engine.workspaces.spectrum import table

PDF = ".pdf"
LINES_FOR = {"ask": 4, "goal": 1}


def save_report(scene: Scene, path: Path) -> None:
    """Report on the scene's lessons, or on its view if it has none.

    One report never has both, so that a table is not handed in with the answers.
    """
    from kpm_engine.plotting.document import render_document  # matplotlib is slow to import

    worksheet, explorer = scene.worksheet, Explorer()
    sections = [*_lessons(worksheet.sheets, worksheet.name, explorer)] or _study(scene, explorer)
    title = sections[0][0]
    assert isinstance(title, Paragraph)
    write_atomically(path, render_document(title.text, sections))


def _lessons(sheets: tuple[Sheet[Scene], ...], name: str, explorer: Explorer) -> Iterator[Section]:
    total, done = sum(len(sheet.lesson.steps) for sheet in sheets), 0
    for sheet in sheets:
        opening: Section = [Paragraph(sheet.lesson.title, "title")]
        if sheet.answers:
            asked = sum(bool(step.question) for step in sheet.lesson.steps)
            count = f"{len(sheet.answers)} of {asked} exercises done."
            opening.append(Paragraph(f"{name}: {count}" if name else count, "answer"))
        for index in range(len(sheet.lesson.steps)):
            with part_of("Drawing the steps", done, total):
                section = [*opening, *_step(sheet, index, explorer)]
            opening, done = [], done + 1
            yield section


def _step(sheet: Sheet[Scene], index: int, explorer: Explorer) -> Iterator[Block]:
    step, answer, scene = sheet.lesson.steps[index], sheet.answers.get(index), sheet.scene_at(index)
    yield Paragraph(f"{index + 1}. {step.title}", "heading")
    yield Paragraph(step.text, has_formulas=True)
    yield Paragraph(step.formula, "formula")
    yield from _exercise(step, answer)
    if step.task and (answer or not step.predict):
        yield Paragraph(f"Try: {step.task}", "task", has_formulas=True)
    step = sheet.step_as_seen(index)
    if scene.workspace != step.scene.workspace:  # the student answered from another one
        step = replace(step, panels=(), functions=None)
    yield Panels(parts_of_step(replace(step, scene=scene), explorer=explorer))
    whose = "The student's view. " if answer and answer.scene else ""
    yield Paragraph(whose + caption_of(scene, explorer.latest), "caption")


def _exercise(step: Step[Scene], answer: Answer[Scene] | None) -> Iterator[Block]:
    """Set the exercise. What a prediction reveals is left out until it has been made."""
    if step.question:
        yield Paragraph(step.exercise, "task", has_formulas=True)
    if (predict := step.predict) is not None:
        options = zip(ascii_uppercase, predict.options, strict=False)
        listed = "\n".join(f"{letter}.  {option}" for letter, option in options)
        yield Paragraph(listed, has_formulas=True)
        if answer is not None:
            yield Paragraph(predict.outcome(answer.text), "answer", has_formulas=True)
            yield Paragraph(predict.reveal, has_formulas=True)
    elif answer is not None:
        yield Paragraph(f"✓ Reached: {answer.text}" if step.goal else answer.text, "answer")
    elif step.question:
        yield Ruled(LINES_FOR["goal" if step.goal else "ask"])


def _study(scene: Scene, explorer: Explorer) -> list[Section]:
    """Describe the view. Its list of rows is left out, since a report is made to be passed on."""
    parts = [p for p in parts_of(scene, explorer=explorer) if not isinstance(p.content, Listing)]
    snapshot = explorer.latest if scene.workspace == "explore" else None
    figures: Section = [Panels(parts), Paragraph(caption_of(scene, snapshot), "caption")]
    title, findings = parts[0].title, dict[str, list[str]]()
    if snapshot is not None:
        title, findings = snapshot.sample.title, _findings(snapshot)
        if scene.explore.view.study != "errors":
            figures.insert(1, Panels(_error_panels(scene, explorer)))
    elif scene.shows_no_label:
        found = table.compute(scene.spectrum, Cache())
        title, findings, figures = found.data.title, _without_label(found), figures[:1]
    sections: list[Section] = [[Paragraph(title, "title")]]
    for heading, lines in findings.items():
        sections.append([Paragraph(heading, "heading"), Paragraph("\n".join(lines))])
    return [*sections[:-1], sections[-1] + figures]


def _error_panels(scene: Scene, explorer: Explorer) -> list[DrawnPanel]:
    errors = replace(scene, explore=scene.explore.changed("view", study="errors", panels=()))
    return [part for part in parts_of(errors, explorer=explorer) if PANELS[part.name].page]


def _without_label(found: table.TableSnapshot) -> dict[str, list[str]]:
    data, settings = found.data, found.settings
    return {
        "The data": [f"{len(data.x):,} rows with no label", description.of_features(data)],
        "The model": [f"{kernel_of(settings, found.suitable_width)}.", found.summary],
        "Warnings": [one.sentence for one in data.diagnostics] or ["There are none."],
    }


def _findings(snapshot: Snapshot) -> dict[str, list[str]]:
    result, report = snapshot.fit, report_on(snapshot)
    errors = description.of_errors(report)
    if lacks_test_rows(snapshot):
        errors = description.of_validation(snapshot.current(VALIDATION)) + errors
    warnings = [one.sentence for one in all_diagnostics(result, current_errors(snapshot))]
    return {
        "The data": description.of_data(result.sample),
        "The model": description.of_model(result, snapshot.settings.model)
        + threshold_remarks(snapshot),
        "Its error": errors + description.of_importances(report),
        "Warnings": warnings or ["There are none."],
    }

"""Set lessons on paper: as a handout with every step, or as a student's answers to hand in."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date
from string import ascii_uppercase

from kpm_engine.plotting.blocks import (
    Block,
    Panels,
    Paragraph,
    Ruled,
    Section,
    SideBySide,
    Tabulated,
)
from kpm_engine.runtime.task import part_of
from kpm_engine.workspaces.explore.explorer import Explorer
from kpm_engine.workspaces.export.captions import caption_of
from kpm_engine.workspaces.export.marks import exercises_of
from kpm_engine.workspaces.export.parts import parts_of, parts_of_step
from kpm_engine.workspaces.scenes.scene import Scene
from kpm_engine.workspaces.scenes.worksheet import Sheet, Step, Worksheet

LINES_FOR = {"ask": 4, "goal": 1}
TO_MARK = "to mark"


def handout(sheets: Sequence[Sheet[Scene]], explorer: Explorer) -> Iterator[Section]:
    total, done = sum(len(sheet.lesson.steps) for sheet in sheets), 0
    for sheet in sheets:
        opening: Section = [Paragraph(sheet.lesson.title, "title")]
        for number, step in enumerate(sheet.lesson.steps, 1):
            with part_of("Drawing the steps", done, total):
                section = [*opening, *_step(number, step, explorer)]
            opening, done = [], done + 1
            yield section


def _step(number: int, step: Step[Scene], explorer: Explorer) -> Iterator[Block]:
    """Set a step. What a prediction reveals is left out."""
    yield Paragraph(f"{number}. {step.title}", "heading")
    yield Paragraph(step.text, has_formulas=True)
    yield Paragraph(step.formula, "formula")
    if step.question:
        yield Paragraph(step.exercise, "task", has_formulas=True)
    if step.predict is not None:
        options = zip(ascii_uppercase, step.predict.options, strict=False)
        yield Paragraph(
            "\n".join(f"{letter}.  {text}" for letter, text in options), has_formulas=True
        )
    elif step.question:
        yield Ruled(LINES_FOR["goal" if step.goal else "ask"])
    if step.task and not step.predict:
        yield Paragraph(f"Try: {step.task}", "task", has_formulas=True)
    yield Panels(parts_of_step(step, explorer=explorer), 2.6)
    yield Paragraph(caption_of(step.scene, explorer.latest), "caption")


def hand_in(worksheet: Worksheet[Scene], explorer: Explorer) -> Iterator[Section]:
    """Give all the answers and marks first, and then the views that go with them."""
    exercises = exercises_of(worksheet)
    rows: list[list[str | Paragraph]] = [["", "Exercise", "Answer", "Mark"]]
    for number, one in enumerate(exercises, 1):
        question = Paragraph(f"{one.title}\n{one.step.question}", has_formulas=True)
        answer = Paragraph(
            one.answer.text if one.answer else "–", "answer", has_formulas=bool(one.step.predict)
        )
        mark = f"{one.mark}" if one.mark is not None else TO_MARK if one.answer else "–"
        rows.append([f"{number}", question, answer, mark])
    marks = [one.mark for one in exercises if one.mark is not None]
    written = [one.answer for one in exercises if one.mark is None]
    summary = f"{sum(marks)} of {len(marks)} for predictions and goals."
    if written:
        summary += f" Written answers to mark: {sum(map(bool, written))} of {len(written)}."
    yield [
        Paragraph(f"Answers of {worksheet.name}" if worksheet.name else "Answers", "title"),
        Paragraph(date.today().isoformat(), "caption"),
        Paragraph(summary, "finding"),
        Tabulated(rows, text_columns=3, widths=(0, 1, 1, 0)),
    ]
    views: list[list[Block]] = []
    for number, one in enumerate(exercises, 1):
        if one.answer is not None and (scene := one.answer.scene) is not None:
            with part_of("Drawing the views", number - 1, len(exercises)):
                watched = (
                    [one.step.watch]
                    if one.step.watch and scene.workspace == one.step.scene.workspace
                    else []
                )
                part = parts_of(scene, watched, explorer)[0]
            part = replace(part, title=f"{number}. {part.title}")
            views.append(
                [Panels([part], 2.5), Paragraph(caption_of(scene, explorer.latest), "caption")]
            )
    heading: Section = [Paragraph("The student's views", "heading")]
    yield from [[]] if views else []
    for first in range(0, len(views), 2):
        yield [*(() if first else heading), SideBySide([*views, []][first : first + 2])]

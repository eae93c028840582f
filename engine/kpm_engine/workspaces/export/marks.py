"""Mark the answers in a worksheet, and make one table of a class's."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from kpm_engine.data.formats.writing import Cell
from kpm_engine.workspaces.scenes.scene import Scene
from kpm_engine.workspaces.scenes.worksheet import Answer, Step, Worksheet


@dataclass(frozen=True)
class Exercise:
    title: str  # of its lesson and its step
    step: Step[Scene]
    answer: Answer[Scene] | None

    @property
    def mark(self) -> int | None:
        """1 for a right prediction or a goal that was reached. A written answer has no mark."""
        if (predict := self.step.predict) is not None:
            return int(self.answer is not None and self.answer.text == predict.right_option)
        return int(self.answer is not None) if self.step.goal else None


def exercises_of(worksheet: Worksheet[Scene]) -> list[Exercise]:
    """List every exercise of the lessons in which something was answered."""
    return [
        Exercise(f"{sheet.lesson.title}: {step.title}", step, sheet.answers.get(index))
        for sheet in worksheet.answered
        for index, step in enumerate(sheet.lesson.steps)
        if step.question
    ]


def class_rows(worksheets: Sequence[tuple[str, Worksheet[Scene]]]) -> Iterator[list[Cell]]:
    """Yield a header, and a row for each file: the marks, and the words of written answers."""
    done = [{one.title: one for one in exercises_of(worksheet)} for _, worksheet in worksheets]
    set_work = {title: one for own in done for title, one in own.items()}
    most = sum(one.mark is not None for one in set_work.values())
    yield ["file", "name", "marks", "out of", *set_work]
    for (file, worksheet), own in zip(worksheets, done, strict=True):
        cells: list[Cell] = []
        for one in map(own.get, set_work):
            cells.append(
                None
                if one is None or one.answer is None
                else one.answer.text
                if one.mark is None
                else one.mark
            )
        yield [file, worksheet.name, sum(one.mark or 0 for one in own.values()), most, *cells]

"""Lessons as values, and a student's answers to them.

A worksheet holds whole lessons, so a saved one needs neither their files nor the release that they
came with. A scene holds a worksheet, which holds scenes: hence the type variable `S`.
"""

from collections.abc import Callable, Iterator
from typing import Generic, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from kpm_engine.runtime.messages import InputError, require_whole
from kpm_engine.workspaces.scenes.goal import Goal

S = TypeVar("S")
MAX_OPTIONS = 5


class Prediction(Struct, Generic[S], frozen=True, kw_only=True):
    question: str
    options: tuple[str, ...]
    answer: int  # the right option, counted from 1
    reveal: str  # the text once an option has been chosen
    scene: S  # and the scene
    panels: tuple[str, ...]

    def check(self) -> None:
        if not 2 <= len(set(self.options)) == len(self.options) <= MAX_OPTIONS:
            raise InputError(f"A prediction needs from 2 to {MAX_OPTIONS} different options.")
        require_whole("predict.answer", self.answer, 1, len(self.options))

    @property
    def right_option(self) -> str:
        return self.options[self.answer - 1]

    def outcome(self, chosen: str) -> str:
        if chosen == self.right_option:
            return f"✓ Right: “{chosen}”"
        return f"✗ You chose “{chosen}”. The answer is “{self.right_option}”."


class Step(Struct, Generic[S], frozen=True, kw_only=True):
    title: str
    scene: S
    text: str = ""
    formula: str = ""  # in TeX's notation
    task: str = ""
    panels: tuple[str, ...] = ()  # empty for all
    controls: tuple[str, ...] | None = None  # by their labels in the window; None for all
    watch: str | None = None
    functions: int | None = None  # how many of a gallery a figure keeps
    # At most one of these three is set.
    predict: Prediction[S] | None = None
    goal: Goal | None = None
    ask: str = ""

    @property
    def question(self) -> str:
        return self.predict.question if self.predict else self.goal.text if self.goal else self.ask

    @property
    def exercise(self) -> str:
        """The question, after a word that says what kind of answer is wanted."""
        return (
            f"{'Predict' if self.predict else 'Goal' if self.goal else 'Question'}: {self.question}"
        )

    @property
    def demand(self) -> object:
        """What an answer must fit: a prediction's options, a goal's limits, or just any words."""
        if self.goal is not None:
            return self.goal.below, self.goal.above
        return self.predict.options if self.predict else bool(self.ask)

    def check(self) -> None:
        if sum(map(bool, (self.predict, self.goal, self.ask))) > 1:
            raise InputError("A step takes only one of predict, goal and ask.")
        if (exercise := self.predict or self.goal) is not None:
            exercise.check()

    def revealed(self) -> "Step[S]":
        """Return the step as it is once any prediction has been made."""
        if (predict := self.predict) is None:
            return self
        return replace(
            self, text=predict.reveal or self.text, scene=predict.scene, panels=predict.panels
        )

    def with_scenes(self, change: Callable[[S], S]) -> "Step[S]":
        predict = self.predict and replace(self.predict, scene=change(self.predict.scene))
        return replace(self, scene=change(self.scene), predict=predict)


class Lesson(Struct, Generic[S], frozen=True):
    title: str
    steps: tuple[Step[S], ...]

    def index_of(self, number: int | None) -> int:
        """Return the index of the step that --step names, or else of the first."""
        number = 1 if number is None else number
        require_whole("--step", number, 1, len(self.steps))
        return number - 1

    def place_of(self, step: Step[S]) -> int | None:
        """Find a step of another copy of this lesson, whose title or question may be reworded."""
        alike = [k for k, own in enumerate(self.steps) if own.demand == step.demand]
        for names in (("title", "question"), ("question",), ("title",)):
            for index in alike:
                if all(getattr(self.steps[index], name) == getattr(step, name) for name in names):
                    return index
        return None


class Answer(Struct, Generic[S], frozen=True):
    text: str  # what was written, the option that was chosen, or the figures that met the goal
    scene: S | None = None  # the student's own view, for a written answer or a goal


class Sheet(Struct, Generic[S], frozen=True):
    lesson: Lesson[S]
    answers: dict[int, Answer[S]] = {}  # by the index of the step
    step: int | None = None  # the index of the one on show, while this lesson is open

    def step_as_seen(self, index: int) -> Step[S]:
        step = self.lesson.steps[index]
        return step.revealed() if index in self.answers else step

    def scene_at(self, index: int) -> S:
        """Return the view that goes with the step's answer, or else the step's own."""
        answer = self.answers.get(index)
        return (answer and answer.scene) or self.step_as_seen(index).scene


class Worksheet(Struct, Generic[S], frozen=True, kw_only=True):
    name: str = ""  # the student's
    sheets: tuple[Sheet[S], ...] = ()

    @property
    def open_sheet(self) -> Sheet[S] | None:
        return next((sheet for sheet in self.sheets if sheet.step is not None), None)

    @property
    def answered(self) -> list[Sheet[S]]:
        return [replace(sheet, step=None) for sheet in self.sheets if sheet.answers]

    @property
    def work(self) -> list[object]:
        """What would be lost if this were not saved."""
        sheets = [(sheet.lesson.title, sheet.answers) for sheet in self.answered]
        return [self.name, *sheets] if sheets else []

    def at(self, lesson: Lesson[S], step: int) -> "Worksheet[S]":
        """Open a lesson at a step, with the answers given to it or to an earlier copy of it.

        An answer that fits none of its steps stays with the copy that it was given to.
        """
        sheets, answers, place = list[Sheet[S]](), dict[int, Answer[S]](), None
        for sheet in self.answered:
            left = dict(sheet.answers)
            for index in sorted(sheet.answers) if sheet.lesson.title == lesson.title else ():
                own = (
                    index if sheet.lesson is lesson else lesson.place_of(sheet.lesson.steps[index])
                )
                if own is not None and own not in answers:
                    answers[own], place = left.pop(index), len(sheets)
            if left:
                sheets.append(Sheet(sheet.lesson, left))
        sheets.insert(len(sheets) if place is None else place, Sheet(lesson, answers, step))
        return replace(self, sheets=tuple(sheets))

    def closed(self) -> "Worksheet[S]":
        return replace(self, sheets=tuple(self.answered))

    def progress(self, title: str) -> str:
        """Say how many of a lesson's exercises are answered, if any are."""
        for sheet in self.answered:
            if sheet.lesson.title == title:
                done = len(sheet.answers)
                total = sum(bool(step.question) for step in sheet.lesson.steps)
                return "✓" if done >= total else f"{done} of {total}"
        return ""

    def with_answer(self, answer: Answer[S] | None) -> "Worksheet[S]":
        """Give, change or withdraw the answer to the step on show."""

        def change(sheet: Sheet[S]) -> Sheet[S]:
            if sheet.step is None:
                return sheet
            answers = {**sheet.answers, sheet.step: answer}
            return replace(sheet, answers={k: one for k, one in answers.items() if one})

        return replace(self, sheets=tuple(map(change, self.sheets)))

    def scenes(self) -> Iterator[S]:
        for sheet in self.sheets:
            for step in sheet.lesson.steps:
                yield from (step.scene, step.revealed().scene)
            yield from (one.scene for one in sheet.answers.values() if one.scene is not None)

    def with_scenes(self, change: Callable[[S], S]) -> "Worksheet[S]":
        def changed(sheet: Sheet[S]) -> Sheet[S]:
            steps = tuple(step.with_scenes(change) for step in sheet.lesson.steps)
            answers = {
                index: replace(one, scene=one.scene and change(one.scene))
                for index, one in sheet.answers.items()
            }
            return Sheet(Lesson(sheet.lesson.title, steps), answers, sheet.step)

        return replace(self, sheets=tuple(map(changed, self.sheets)))

    def check(self) -> None:
        for sheet in self.sheets:
            for index in (*sheet.answers, sheet.step or 0):
                require_whole("The index of a step", index, 0, len(sheet.lesson.steps) - 1)
            for step in sheet.lesson.steps:
                step.check()

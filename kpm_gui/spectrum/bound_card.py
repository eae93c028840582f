"""Show one bound at a time, under the questions that the bounds answer."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QGridLayout, QSizePolicy

from kpm_engine.workspaces.spectrum import (
    PANELS,
    QUESTIONS,
    REPEATS_AT_A_TIME,
    SpectrumSettings,
    question_of,
)
from kpm_engine.workspaces.spectrum.snapshot import SpectrumSnapshot
from kpm_gui.widgets.inputs import push_button
from kpm_gui.widgets.labels import ElidedLabel
from kpm_gui.widgets.panel_card import PanelCard
from kpm_gui.widgets.tabs import Tabs

QUESTION_ROWS = 2


class BoundCard(PanelCard[SpectrumSnapshot, SpectrumSettings]):
    chosen = Signal(int)  # the bound's index
    more_clicked = Signal()

    def __init__(self) -> None:
        super().__init__(PANELS["convergence"], None, label_room="trivial bound  ")
        self._buttons, grid = {}, QGridLayout()
        grid.setContentsMargins(6, 2, 2, 6)
        grid.setSpacing(5)
        for place, question in enumerate(QUESTIONS):
            choose = partial(self.chosen.emit, question.answers[0].row)
            button = push_button(question.text, f"Bound {question.quantity}", choose)
            button.setCheckable(True)
            button.setAutoExclusive(True)
            button.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
            grid.addWidget(button, place % QUESTION_ROWS, place // QUESTION_ROWS)
            self._buttons[question] = button
        self.body.insertLayout(0, grid)

        answers = {
            str(answer.row): (f"{answer.title} ({answer.theorem})", answer.explanation)
            for question in QUESTIONS
            for answer in question.answers
        }
        self._theorems = Tabs("titles", "Theorem", answers)
        self._theorems.chosen.connect(lambda row: self.chosen.emit(int(row)))
        self.heading.hide()
        self.add_to_title(self._theorems)

        tooltip = f"Draw {REPEATS_AT_A_TIME} more samples of each size"
        run_button = push_button("Run more", tooltip, self.more_clicked.emit)
        run_button.setObjectName("slim")
        self.add_to_header(run_button, gap=8)
        self._statement = ElidedLabel("statement", lines=2)
        self._statement.setContentsMargins(8, 0, 0, 0)
        self.body.addWidget(self._statement)
        self.follow(SpectrumSettings())  # or the tabs of all the theorems would widen the window

    def follow(self, settings: SpectrumSettings) -> None:
        question, answer = question_of(settings.bound)
        self._buttons[question].setChecked(True)
        self._theorems.show_only([str(each.row) for each in question.answers])
        self._theorems.set_value(str(answer.row))
        self._statement.set_text(answer.explanation)

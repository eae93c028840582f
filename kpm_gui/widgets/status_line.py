"""Show a light, a sentence, and up to two buttons that help."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QHBoxLayout, QPushButton

from kpm_engine.runtime.messages import InputError
from kpm_gui.widgets.labels import SentenceLabel, plain_label, restyle

MAX_BUTTONS = 2
_FLAGS = re.compile(r", with --[^.:]*")  # advice on flags, which the window does not need


class Light(StrEnum):
    """Names the states of the status light, as the style sheet knows them."""

    GOOD = "good"
    DOUBT = "doubt"
    BAD = "bad"
    BUSY = "busy"
    NO_VERDICT = "no verdict"  # idle, with nothing to judge; as neutral in colour as BUSY


@dataclass(frozen=True)
class Offer:
    """Holds the text of a button in the status line, and what a click on it does."""

    text: str
    act: Callable[[], None]


class StatusLine(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.offers: Sequence[Offer] = ()
        self._light = plain_label("", "light")
        self._light.setFixedSize(12, 12)
        self._light.setAccessibleName("Status light")
        self._verdict = SentenceLabel("verdict")
        self._buttons = [QPushButton() for _ in range(MAX_BUTTONS)]
        self.activity = plain_label("", "note")
        self.activity.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.activity.setMinimumWidth(84)

        self.setObjectName("status")
        self.setAccessibleName("Status")
        self.row = QHBoxLayout(self)
        self.row.setContentsMargins(18, 2, 18, 2)
        self.row.setSpacing(9)
        self.row.addWidget(self._light)
        self.row.addWidget(self._verdict, stretch=1)
        for index, button in enumerate(self._buttons):
            button.setObjectName("remedy")
            button.clicked.connect(partial(self._accept, index))
            button.hide()
            self.row.addWidget(button)
        self.row.addWidget(self.activity)

    def say(self, state: Light, text: str, offers: Sequence[Offer] = ()) -> None:
        restyle(self._light, "state", state.value)
        self._light.setAccessibleDescription(state.value)
        self._verdict.set_text(text)
        self.offers = offers
        for index, button in enumerate(self._buttons):
            button.setVisible(index < len(offers))
            button.setText(offers[index].text if index < len(offers) else "")

    def _accept(self, index: int, _checked: bool = False) -> None:
        if index < len(self.offers):
            self.setFocus()  # or it would jump to the top of the window as the button goes
            self.offers[index].act()


def explain(error: Exception) -> str:
    """Return the sentence that tells the user about an error."""
    is_expected = isinstance(error, InputError)
    return (
        _FLAGS.sub("", str(error))
        if is_expected
        else f"The computation failed unexpectedly: {error!r}"
    )

"""Find a control as a screen reader does: by its accessible name, or a button by its text."""

from PySide6.QtWidgets import QAbstractButton, QLabel, QScrollArea, QWidget

from kpm_gui.widgets.labels import ElidedLabel, PhraseLabel, TitleLabel
from kpm_gui.widgets.number_control import NumberControl


def find(parent, name, kind=QWidget):
    """Return the one visible widget of that name and kind inside `parent`."""
    found = find_all(parent, name, kind)
    assert len(found) == 1, f"{len(found)} visible controls are named {name!r}"
    return found[0]


def find_all(parent, name, kind=QWidget):
    """Return the visible widgets of that name and kind inside `parent`.

    A number's field and slider share a name, and count as one: their `NumberControl`.
    """
    named = (w for w in visible(parent, QWidget) if _name(w) == name)
    found = dict.fromkeys(_control(one) for one in named if not isinstance(one, TitleLabel))
    return [one for one in found if isinstance(one, kind)]


def visible(parent, kind):
    return [widget for widget in parent.findChildren(kind) if widget.isVisible()]


def texts(parent):
    """Return the whole text of each visible label, even where it is shortened to fit."""
    return [label.accessibleName() or label.text() for label in visible(parent, QLabel)]


def sentence(parent):
    """Return the sentence beside the light of a status line or a dialog."""
    return parent.findChild(QLabel, "verdict").accessibleName()


def _name(widget):
    text = widget.text() if isinstance(widget, QAbstractButton) else ""
    return widget.accessibleName() or text


def _control(widget):
    parent = widget.parentWidget()
    is_part = isinstance(parent, NumberControl) and widget in (parent.field, parent.slider)
    return parent if is_part else widget


def cut_off(parent):
    """List the visible texts that have less room than they need."""
    found = []
    for widget in visible(parent, QWidget):
        if isinstance(widget, PhraseLabel):  # it drops whole phrases, by design
            continue
        if isinstance(widget, TitleLabel):  # which may keep only what follows its colon
            is_cut, text = widget.text().endswith("…"), widget.full_text
        elif isinstance(widget, ElidedLabel):
            is_cut, text = widget.text() != widget.full_text, widget.full_text
        elif isinstance(widget, QLabel) and widget.wordWrap():
            is_cut, text = widget.heightForWidth(widget.width()) > widget.height(), _name(widget)
        elif isinstance(widget, QLabel | QAbstractButton) and widget.text():
            is_cut, text = widget.sizeHint().width() > widget.width() + 2, widget.text()
        elif isinstance(widget, QScrollArea):
            is_cut, text = widget.widget().width() > widget.viewport().width(), "the controls"
        else:
            continue
        if is_cut:
            found.append(text)
    return found

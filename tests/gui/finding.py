"""Find a control as a screen reader does: by its accessible name, or a button by its text."""

from PySide6.QtWidgets import QAbstractButton, QWidget

from kpm_gui.widgets.number_control import NumberControl


def find(parent, name, kind=QWidget):
    """Return the one visible widget of that name and kind inside `parent`.

    A number's field and slider share a name, and count as one: their `NumberControl`.
    """
    named = (w for w in parent.findChildren(QWidget) if w.isVisible() and _name(w) == name)
    found = {control for control in map(_control, named) if isinstance(control, kind)}
    assert len(found) == 1, f"{len(found)} visible controls are named {name!r}"
    return found.pop()


def _name(widget):
    text = widget.text() if isinstance(widget, QAbstractButton) else ""
    return widget.accessibleName() or text


def _control(widget):
    parent = widget.parentWidget()
    is_part = isinstance(parent, NumberControl) and widget in (parent.field, parent.slider)
    return parent if is_part else widget

"""The errors of the model on show, in the words of the header and as the JSON of `fit`."""

from typing import Any

from kpm_engine.results.assessment import Assessment, has_rare_class
from kpm_engine.results.report import report_of
from kpm_engine.workspaces.explore.measures.held_out import TEST
from kpm_engine.workspaces.explore.measures.validated import VALIDATION, validation_leads
from kpm_engine.workspaces.explore.snapshot import Part, Snapshot


def held_out_errors(snapshot: Snapshot) -> tuple[Assessment | None, str, Part[Any]]:
    """Return the errors on unseen rows, which may be stale, with their name and their part."""
    if not validation_leads(snapshot):
        return snapshot.get(TEST), "test", TEST
    found = snapshot.get(VALIDATION)
    return found.assessment if found else None, "validated", VALIDATION


def current_errors(snapshot: Snapshot) -> Assessment | None:
    found, _, part = held_out_errors(snapshot)
    return None if part in snapshot.pending else found


def errors_note(snapshot: Snapshot) -> str:
    """Word the training and test errors, or the validated one beside that of guessing."""
    task, found = snapshot.sample.task, current_errors(snapshot)
    is_balanced = has_rare_class(snapshot.fit)
    measure = "balanced error" if is_balanced else task.error_name
    own, guessing = map(task.text, found.judged) if found else ("…", "…")
    if validation_leads(snapshot):
        return f"{measure}: validated {own}, guessing {guessing}"
    training = snapshot.confusion.balanced_error if is_balanced else snapshot.fit.train_error()
    if not (snapshot.show.test_error and len(snapshot.sample.x_test)):
        return f"{measure}: training {task.text(training)}"
    if is_balanced:
        return f"{measure}: test {own}, guessing {guessing}"
    return f"{measure}: training {task.text(training)}, test {own}"


def model_name(snapshot: Snapshot) -> str:
    title = snapshot.fit.title
    return f"projection, {title}" if title.startswith("D =") else f"the {title}"


def training_note(snapshot: Snapshot) -> str:
    """Give what the header has no room for: the training error beside a validated one."""
    task = snapshot.sample.task
    text = f"training {task.error_name} {task.text(snapshot.fit.train_error())}"
    return text if validation_leads(snapshot) else ""


def interval_sentence(snapshot: Snapshot) -> str:
    found, kind, _ = held_out_errors(snapshot)
    if found is None or found is not current_errors(snapshot) or not snapshot.shows_held_out:
        return ""
    (low, high), scheme = (
        map(found.task.text, found.judged_interval),
        snapshot.sample.scheme.describe(),
    )
    return (
        f"Its {kind} {found.measure} has a 95% interval of {low} to {high}"
        f"{f' ({scheme})' if scheme else ''}."
    )


def report_on(snapshot: Snapshot) -> dict[str, Any]:
    return report_of(snapshot.fit, snapshot.settings.model, snapshot.current(VALIDATION))

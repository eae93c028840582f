"""Whether D can be trusted: what other penalties, largest Ds, samples and rules would choose."""

from collections.abc import Callable, Sequence

from kpm_engine.machine.selection.rules import RULES
from kpm_engine.workspaces.explore.snapshot import Snapshot, Study
from kpm_engine.workspaces.explore.tabs import every_rule, firmness, penalty
from kpm_engine.workspaces.explore.tabs.every_rule import VERDICTS_BY_RULE
from kpm_engine.workspaces.explore.tabs.firmness import FIRMNESS


def trust_remarks(snapshot: Snapshot) -> list[str]:
    """Answer the tab's question, once its panels are complete."""
    found, verdicts = snapshot.current(FIRMNESS), snapshot.current(VERDICTS_BY_RULE)
    if found is None or snapshot.filling is FIRMNESS:
        return []
    low, *_, high = sorted([*found.usual, found.chosen])
    answer = "is firm" if high <= max(2 * low, low + 3) else "is not firm"
    remarks = [
        f"The rule's D = {found.chosen} {answer}: eight resamples in ten pick {_span(found.usual)}."
    ]
    if verdicts and snapshot.filling is not VERDICTS_BY_RULE:
        rules = [one for name, one in verdicts.items() if name in RULES]
        errors = [
            error for one in rules if (error := one.error) is not None and snapshot.shows_held_out
        ]
        task = snapshot.sample.task
        text = f"The rules pick {_span([one.dimension for one in rules])}"
        cost = f", with {task.error_name} {_span(errors, task.text)}" if errors else ""
        remarks.append(f"{text}{cost}.")
    return remarks


def _span(values: Sequence[float], text: Callable[[float], str] = str) -> str:
    return " to ".join(dict.fromkeys(map(text, (min(values), max(values)))))


STUDY = Study(
    name="trust",
    title="Can I trust this D?",
    help="The D that other penalties, largest Ds, samples and rules would give",
    panels=(penalty.PANEL, *firmness.PANELS, every_rule.PANEL),
)

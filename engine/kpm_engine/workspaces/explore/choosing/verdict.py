"""The status line's sentence: what was chosen, whether to trust it, and what would help."""

from dataclasses import dataclass

from kpm_engine.results.assessment import NO_BETTER
from kpm_engine.results.report import all_diagnostics
from kpm_engine.runtime.messages import Diagnostic, Remedy
from kpm_engine.workspaces.explore.measures.errors import current_errors, interval_sentence
from kpm_engine.workspaces.explore.measures.threshold import threshold_remarks
from kpm_engine.workspaces.explore.snapshot import DECISION, Snapshot
from kpm_engine.workspaces.explore.tabs.baseline import diagnose_baseline
from kpm_engine.workspaces.explore.tabs.compare import comparison_remarks
from kpm_engine.workspaces.explore.tabs.firmness import diagnose_firmness
from kpm_engine.workspaces.explore.tabs.trust import trust_remarks
from kpm_engine.workspaces.explore.tabs.why_twice import why_twice_remarks
from kpm_engine.workspaces.explore.variants import VARIANTS

# Of the warnings about a file, these say most about the result.
WEIGHTY = ("label-leak", "stray-values", "repeated-rows", "far-rows")


@dataclass(frozen=True)
class Judgement:
    text: str
    is_doubted: bool
    remedies: tuple[Remedy, ...]


def judge(snapshot: Snapshot) -> Judgement:
    """Judge the model on show, over all its classes."""
    result, held = snapshot.fit, current_errors(snapshot) if snapshot.shows_held_out else None
    # How a file was read comes last: it is seen in the preview, and casts no doubt on D.
    on_file = sorted(result.sample.diagnostics, key=lambda one: one.code not in WEIGHTY)
    found = all_diagnostics(result, held)
    doubts = [one for one in found[::-1] if one.code == NO_BETTER]
    doubts += [one for one in found if one.is_doubt and one not in (*on_file, *doubts)]
    doubts += [*diagnose_firmness(snapshot), *diagnose_baseline(snapshot)]
    remarks = [*threshold_remarks(snapshot), *(one.message for one in result.spec.notes)]
    remarks += [*_one_of_each_kind(doubts), *_variant_remarks(snapshot)]
    # An open tab's answer comes first, where a narrow window does not cut it off.
    answers = [
        *trust_remarks(snapshot),
        *why_twice_remarks(snapshot),
        *comparison_remarks(snapshot),
    ]
    if not (answers or remarks) and snapshot.shows_machine and not snapshot.has_many_classes:
        remarks = [snapshot.machine.choices[0].evidence]
    if result.sample.is_table and not any(one.code == NO_BETTER for one in doubts):
        remarks.append(interval_sentence(snapshot))
    notes = [one.message for one in on_file if one.is_doubt]
    remarks += [*notes[:1], "The button Columns… has more notes." if notes[1:] else ""]
    remedies = [remedy for one in doubts for remedy in one.remedies]
    if not snapshot.shows_machine and (decision := snapshot.current(DECISION)) is not None:
        # Where the slope is in doubt, validation chooses, and may not have been run yet.
        is_open = any(one.is_doubt for one in decision.choice.diagnostics)
        own = "" if snapshot.has_many_classes or is_open else f"'s D = {decision.choice.dimension}"
        whose = "projection" if decision.penalty is None or is_open else "slope"
        remedies.insert(0, Remedy(f"Use the {whose}{own}", "select", "slope"))
    text = " ".join(filter(None, [*answers, summary(snapshot), *remarks]))
    return Judgement(text, bool(doubts), tuple(dict.fromkeys(remedies)))


def summary(snapshot: Snapshot) -> str:
    """Say what was chosen, for the class in focus and for the others."""
    choices, focus = snapshot.machine.choices, snapshot.focus
    if not (snapshot.has_many_classes and snapshot.shows_machine):
        return snapshot.fit.describe()[0]
    if snapshot.settings.model.dim is not None:
        return f"D = {snapshot.dimension} is set by hand, for every class."
    others = sorted(one.dimension for code, one in enumerate(choices) if code != focus)
    span = f"{others[0]}" if others[0] == others[-1] else f"{others[0]} to {others[-1]}"
    subject = f"{snapshot.focus_name} against the rest:"
    return f"{subject} {choices[focus].summary} The other classes have D = {span}."


def _variant_remarks(snapshot: Snapshot) -> list[str]:
    current = (one for one in VARIANTS if one.part not in snapshot.pending)
    remarks = (one.remark(snapshot, found) for one in current for found in one.values(snapshot))
    return list(filter(None, remarks))


def _one_of_each_kind(doubts: list[Diagnostic]) -> list[str]:
    """Give the first message of each code, and count the classes that share it."""
    by_code: dict[str, list[str]] = {}
    for one in doubts:
        by_code.setdefault(one.code, []).append(one.message)
    return [
        f"{first} (So for {len(rest)} more.)" if rest and first.startswith("Class ") else first
        for first, *rest in by_code.values()
    ]

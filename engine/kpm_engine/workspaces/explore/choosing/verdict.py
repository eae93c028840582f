"""The status line's sentence: what was chosen, whether to trust it, and what would help."""

from dataclasses import dataclass

from kpm_engine.runtime.messages import Diagnostic, Remedy
from kpm_engine.workspaces.explore.measures.validated import validation_remarks
from kpm_engine.workspaces.explore.snapshot import DECISION, Snapshot
from kpm_engine.workspaces.explore.tabs.every_rule import SLOPE_CHOICE
from kpm_engine.workspaces.explore.tabs.firmness import diagnose_firmness
from kpm_engine.workspaces.explore.tabs.svm_baseline import diagnose_svm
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
    result, choice = snapshot.fit, snapshot.fit.choices[snapshot.focus]
    # How a file was read comes last: it is seen in the preview, and casts no doubt on D.
    on_file = sorted(result.sample.diagnostics, key=lambda one: one.code not in WEIGHTY)
    doubts = [one for one in result.diagnostics if one.is_doubt and one not in on_file]
    doubts += [*diagnose_firmness(snapshot), *diagnose_svm(snapshot)]
    remarks = [*_one_of_each_kind(doubts), *_variant_remarks(snapshot)]
    remarks = [one.message for one in result.spec.notes] + validation_remarks(snapshot) + remarks
    remarks = threshold_remarks(snapshot) + remarks
    if not remarks and (snapshot.is_average or not snapshot.has_many_classes):
        remarks = [choice.evidence]
    remarks += [one.message for one in on_file[:1]]
    remarks += ["The button Columns… has more notes."] * (len(on_file) > 1)
    remedies = [remedy for one in doubts for remedy in one.remedies]
    slope, decision = snapshot.current(SLOPE_CHOICE), snapshot.current(DECISION)
    if slope is not None and decision is not None and decision.follows_rule:
        text = "Use the slope" + f"'s D = {slope}" * (not snapshot.has_many_classes)
        remedies.insert(0, Remedy(text, "select", "slope"))
    text = " ".join(filter(None, [summary(snapshot), *remarks]))
    return Judgement(text, bool(doubts), tuple(dict.fromkeys(remedies)))


def summary(snapshot: Snapshot) -> str:
    """Say what was chosen, for the class in focus and for the others."""
    choices, focus = snapshot.fit.choices, snapshot.focus
    if not snapshot.has_many_classes or snapshot.is_average:
        return choices[0].summary
    if snapshot.settings.model.dim is not None:
        return f"D = {snapshot.dimension} is set by hand, for every class."
    others = sorted(one.dimension for code, one in enumerate(choices) if code != focus)
    span = f"{others[0]}" if others[0] == others[-1] else f"{others[0]} to {others[-1]}"
    subject = f"{snapshot.focus_name} against the rest:"
    return f"{subject} {choices[focus].summary} The other classes have D = {span}."


def threshold_remarks(snapshot: Snapshot) -> list[str]:
    names, thresholds = snapshot.sample.class_names, snapshot.fit.predictor.thresholds
    pairs = zip(names[-len(thresholds) :], thresholds, strict=False)
    moved = ", ".join(f"{threshold:.3g} for {name}" for name, threshold in pairs if threshold)
    return [f"You have moved the threshold to {moved}."] * bool(moved)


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
        first + f" (So for {len(rest)} more.)" * (bool(rest) and first.startswith("Class "))
        for first, *rest in by_code.values()
    ]

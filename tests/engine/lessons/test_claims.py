"""Whatever a lesson says, the engine must bear out.

Each lesson has a function in `claims.py` or `theory_claims.py`. It takes the snapshots of the
lesson's steps, and yields each step's claims: a phrase built from the results, or a phrase with the
condition under which it is true. No number in a step's text may lie outside a claim. A prediction
counts as two steps, and its right option is a claim too.
"""

import re

import pytest

from kpm_engine.workspaces.explore.explorer import Explorer
from kpm_engine.workspaces.labs.explorer import LabExplorer
from kpm_engine.workspaces.scenes.course import lessons
from kpm_engine.workspaces.scenes.lesson import load_lesson
from kpm_engine.workspaces.spectrum.explorer import SpectrumExplorer
from tests.engine.lessons import claims, theory_claims

EXPLORERS = {"explore": Explorer, "spectrum": SpectrumExplorer, "labs": LabExplorer}
CLAIMS = vars(claims) | vars(theory_claims)
# A setting that meets each lesson's goal.
SOLUTIONS = {"regulariser": {"dim": 7, "sigma": 0.4}, "failure": {"dim": 10}}


@pytest.mark.parametrize("name", lessons())
def test_every_claim_holds(name):
    views, explorers = [], {workspace: kind() for workspace, kind in EXPLORERS.items()}
    for step in load_lesson(lessons()[name]).steps:
        views.append((step, ""))
        if step.predict:
            views.append((step.revealed(), step.predict.right_option))
    snapshots = [
        explorers[step.scene.workspace].compute(getattr(step.scene, step.scene.workspace))
        for step, _ in views
    ]
    every_claim = CLAIMS[name.replace("-", "_")](*snapshots)
    untrue = []
    for (step, option), snapshot, made in zip(views, snapshots, every_claim, strict=True):
        unchecked = text = f"{step.text} {option}"
        for claim in made:
            phrase, holds = (claim, True) if isinstance(claim, str) else claim
            if not (holds and phrase in text):
                untrue.append(phrase)
            unchecked = unchecked.replace(phrase, "")
        if re.search(r"\d", unchecked) or (option and unchecked.endswith(option)):
            untrue.append(unchecked)
        if step.goal:
            settings = step.scene.explore
            solved = explorers["explore"].compute(settings.choosing(**SOLUTIONS[name]))
            verdicts = [step.goal.assess(one, settings.source)[0] for one in (snapshot, solved)]
            assert verdicts == [False, True]
    assert not untrue, "\n".join(untrue)

"""Write a PDF: a lesson's handout, a student's answers, or a study."""

from pathlib import Path

from kpm_engine.runtime.files import write_atomically
from kpm_engine.workspaces.explore.explorer import Explorer
from kpm_engine.workspaces.export.handout import hand_in, handout
from kpm_engine.workspaces.export.study import study
from kpm_engine.workspaces.scenes.scene import Scene

PDF = ".pdf"


def save_report(scene: Scene, path: Path) -> str:
    """Report on the scene's lessons, or on its view if it has none. Return any note for the user.

    One report never has both, so that a table is not handed in with the answers.
    """
    # matplotlib is slow to import.
    from kpm_engine.plotting.document import render_document
    from kpm_engine.plotting.scripts import missing_note

    worksheet, explorer = scene.worksheet, Explorer()
    if worksheet.answered:
        sections = list(hand_in(worksheet, explorer))
    elif worksheet.sheets:
        sections = list(handout(worksheet.sheets, explorer))
    else:
        sections = study(scene, explorer)
    pages, missing = render_document(sections)
    write_atomically(path, pages)
    return missing_note(missing)

"""5,000 random changes in the real window, with its memory read after each 500."""

import gc

import psutil

from kpm_engine.runtime.memory import release_free_memory
from kpm_engine.workspaces.explore.settings import Settings
from tests.support import needs_qt

ROUNDS, CHANGES = 10, 500
WARM_UP = 2  # rounds, in which libraries load and the cache and the undo steps fill


@needs_qt
def test_five_thousand_changes(qtbot, caplog, show):
    from tests.gui.storm import Storm
    from tests.gui.user import User

    with User(qtbot) as user:
        storm, sizes = Storm(user, seed=1), []
        for _ in range(ROUNDS):
            for _ in range(CHANGES // 50):
                storm.blow(50)
                gc.collect()  # the application's timer does this
            user.window.document.open(Settings().source)
            user.window.document.edit("model", select="slope", kernel="gaussian")
            user.window.document.show_tab("eigenfunctions")
            user.settle()
            release_free_memory()
            sizes.append(psutil.Process().memory_info().rss)
        storm.blow(20)
        storm.check_final_picture()
    show("MB after each 500 changes:", *(round(size / 1e6) for size in sizes))
    assert not caplog.records
    growth = max(sizes[WARM_UP:]) / max(sizes[:WARM_UP])
    show(f"the peak over that of the first rounds: {growth:.2f}")
    assert growth <= 1.2  # fragmentation alone moves it up and down by a few percent

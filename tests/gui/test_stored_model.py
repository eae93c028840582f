"""A saved model in the window, and the window inside somebody else's program."""

import sys

import numpy as np

import kpm_engine
from kpm_engine.workspaces.scenes.archive import load_scene, save_scene
from kpm_engine.workspaces.scenes.scene import Scene
from tests.support import ROOT, run

EXPLORING = """
import gc
import pandas as pd
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication
import kpm_gui
from kpm_engine import make_data

def choose_and_close():
    for window in filter(lambda w: hasattr(w, "session") and w.isVisible(), app.topLevelWidgets()):
        window.document.choose(dim=dim)
        window.close()

app, (x, y) = QApplication([]), make_data("moons", 60)
(timer := QTimer(interval=300)).timeout.connect(choose_and_close)
timer.start()
frame = pd.DataFrame(x, columns=["a", "b"]).assign(side=y)
for dim, rows, labels in (4, x, y), (6, frame, "side"):
    model = kpm_gui.explore(rows, labels)
    print(model.dim_, (model.predict(rows) == y).mean() > 0.7, gc.isenabled())
"""


def test_a_saved_model_stays_on_show_until_it_is_refitted(user, tmp_path, choose_file):
    choose_file(path := tmp_path / "s.kpm")
    first = user.press("Ctrl+S")
    x, explore = first.sample.x, load_scene(path).explore
    scores = first.fit.predictor.scores(x)
    np.testing.assert_allclose(kpm_engine.load(path).decision_function(x), scores, atol=1e-10)

    # As if a later release fitted these settings in another way.
    older = explore.stored.for_sharing()
    save_scene(Scene(explore=explore.changed("model", sigma=3).with_stored(older)), path)
    shown = user.choose("File", "Open")
    np.testing.assert_allclose(shown.fit.predictor.scores(x), scores)
    assert (user.verdict.count("Today's fit would differ"), user.offers) == (1, ["Refit"])
    choose_file(tmp_path / "model.kpm")
    user.choose("Export", "The model alone", settles=False)
    assert "feature values of at least 400" in user.answer()
    np.testing.assert_allclose(kpm_engine.load(tmp_path / "model.kpm").decision_function(x), scores)

    assert user.click("Refit").fit.spec.sigma == 3
    np.testing.assert_allclose(user.press("Ctrl+Z").fit.predictor.scores(x), scores)
    assert user.type("Dimension D", "5").fit.spec.sigma == 3


def test_explore_gives_back_the_model_that_was_settled_on():
    paths = f"import sys; sys.path[:0] = {[str(ROOT), str(ROOT / 'engine')]}"
    finished = run(sys.executable, "-c", paths + EXPLORING)
    assert (finished.returncode, finished.stdout) == (0, "4 True True\n6 True True\n")

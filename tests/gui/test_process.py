"""The window as a whole process: how it starts, fails and ends."""

import json
import sys

import pytest
from PySide6.QtGui import QImage

from tests.gui.tables import assert_same_model, write_clouds
from tests.support import SOURCES, model_rows, run, run_main, write_models

NO_SCREEN = {"DISPLAY": None, "WAYLAND_DISPLAY": None, "QT_QPA_PLATFORM": None}
linux_only = pytest.mark.skipif(
    sys.platform != "linux", reason="other systems always have a screen"
)

CLOSE_AFTER = """
import sys
from PySide6.QtCore import QTimer
from kpm_gui import launch
from kpm_gui import window

show = window.MainWindow.show
def show_briefly(self):
    show(self)
    QTimer.singleShot(int(sys.argv[1]), self.close)
window.MainWindow.show = show_briefly
sys.exit(launch.main(sys.argv[2:]))
"""


def test_a_screenshot_needs_no_screen(tmp_path, command):
    path = tmp_path / "shot é.png"
    finished = run_main(
        "moons", "--screenshot", path, "--geometry", "1280x720", "--json", **NO_SCREEN
    )
    assert (finished.returncode, finished.stderr) == (0, "")
    expected = command("fit", "moons", "--select", "slope") | {"picture_agreement": 1}
    assert_same_model(json.loads(finished.stdout), expected)
    image = QImage(str(path))
    assert image.width() * 720 == image.height() * 1280
    assert len({image.pixel(x, 300) for x in range(300, 800)}) > 50


def test_a_table_on_the_command_line_opens_on_the_model_of_fit(tmp_path, command):
    table = write_clouds(tmp_path / "two.csv", no=(45, 0), yes=(35, 2))
    finished = run_main(table, "--screenshot", tmp_path / "shot.png", "--json")
    assert (finished.returncode, finished.stderr) == (0, "")
    assert_same_model(json.loads(finished.stdout), command("fit", table) | {"picture_agreement": 1})


def test_a_table_with_no_label_opens_with_its_spectrum(tmp_path):
    table = write_clouds(tmp_path / "two.csv", no=(45, 0), yes=(35, 2))
    finished = run_main(table, "--no-label", "--screenshot", tmp_path / "shot.png")
    assert (finished.returncode, finished.stderr) == (0, "")


def test_json_is_refused_without_a_screenshot_or_a_fit(tmp_path, command):
    assert "--json needs --screenshot" in command("moons")
    models = write_models(tmp_path / "models.csv", model_rows())
    finished = run_main(models, "--screenshot", tmp_path / "shot.png", "--json")
    assert (finished.returncode, finished.stdout, finished.stderr.count("\n")) == (2, "", 1)
    assert "needs a fit on show" in finished.stderr
    assert list(tmp_path.iterdir()) == [models]


def test_a_screenshot_of_a_bad_file_is_an_error(tmp_path):
    finished = run_main(tmp_path / "absent.csv", "--screenshot", tmp_path / "shot.png")
    assert (finished.returncode, finished.stderr.count("\n")) == (2, 1)
    assert list(tmp_path.iterdir()) == []


@linux_only
@pytest.mark.parametrize(
    ("platform", "advice"),
    [(None, "no display"), ("xcb", "ssh -X|apt install"), ("nonsense", "QT_QPA_PLATFORM")],
)
def test_without_a_display_it_says_what_to_do(platform, advice):
    finished = run_main(**{**NO_SCREEN, "QT_QPA_PLATFORM": platform})
    assert (finished.returncode, finished.stderr.count("\n")) == (2, 1)
    assert any(words in finished.stderr for words in advice.split("|"))


def test_a_missing_system_library_is_named_and_spares_the_commands(tmp_path):
    (tmp_path / "PySide6").mkdir()
    failure = "raise ImportError('libEGL.so.1: cannot open shared object file')"
    (tmp_path / "PySide6" / "__init__.py").write_text(failure)
    finished = run_main(PYTHONPATH=tmp_path)
    assert (finished.returncode, finished.stderr.count("\n")) == (2, 1)
    assert "libEGL.so.1" in finished.stderr
    assert "apt install" in finished.stderr
    assert run_main("fit", "moons", PYTHONPATH=tmp_path).returncode == 0


@pytest.mark.parametrize(
    ("milliseconds", "arguments"),
    [(0, ""), (150, ""), (700, "wdbc"), (1500, "moons --size 4000 --kernel laplacian")],
)
def test_closing_is_clean_at_any_moment(milliseconds, arguments):
    command = [sys.executable, "-X", "faulthandler", "-c", CLOSE_AFTER, milliseconds]
    finished = run(*command, *arguments.split(), PYTHONPATH=SOURCES)
    complaints = [
        line for line in finished.stderr.splitlines() if "This plugin does not" not in line
    ]
    assert (finished.returncode, complaints) == (0, [])

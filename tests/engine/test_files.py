"""Saving and printing, where systems differ and where a process is killed."""

import errno
import subprocess
import sys
from pathlib import Path

import pytest

from kpm_engine.cli.commands import _is_closed_pipe
from kpm_engine.data.formats.writing import save_rows
from kpm_engine.runtime import folders
from kpm_engine.runtime.files import replacing, write_atomically
from kpm_engine.runtime.messages import InputError
from tests.support import ROOT, SOURCES, run

KILLED_SAVE = """
import os, pathlib, sys
from kpm_engine.runtime.files import replacing
with replacing(pathlib.Path(sys.argv[1])) as file:
    file.write(b"half")
    os._exit(9)
"""


def test_the_next_run_removes_what_a_killed_save_left(tmp_path, command):
    target, other = tmp_path / "study.kpm", tmp_path / ".mine.part"
    for path in (target, other):
        path.write_bytes(b"old")
    assert run(sys.executable, "-c", KILLED_SAVE, target, PYTHONPATH=SOURCES).returncode == 9
    assert len(list(tmp_path.iterdir())) == 3
    assert "no-such-data" in command("fit", "no-such-data")
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == {
        target: b"old",
        other: b"old",
    }
    assert not list((folders.state_folder() / "saving").iterdir())


def test_a_save_that_is_still_running_is_left_alone(tmp_path):
    with replacing(tmp_path / "slow") as file:
        write_atomically(tmp_path / "quick", b"1")
        file.write(b"2")
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {
        "quick": b"1",
        "slow": b"2",
    }


def test_saving_needs_no_state_folder(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setattr(folders, "state_folder", lambda: tmp_path / "file")
    write_atomically(tmp_path / "out", b"1")
    assert (tmp_path / "out").read_bytes() == b"1"


def test_a_file_that_another_program_holds_is_kept_and_the_advice_is_to_close_it(
    tmp_path, monkeypatch
):
    def refuse(part, target):
        raise PermissionError(errno.EACCES, "Access is denied", str(part), None, str(target))

    if sys.platform != "win32":  # there the open file is refused in earnest
        monkeypatch.setattr(sys, "platform", "win32")
        monkeypatch.setattr("kpm_engine.runtime.part_files._lock", lambda file: None)
        monkeypatch.setattr(Path, "replace", refuse)
    target = tmp_path / "out.csv"
    target.write_bytes(b"old")
    with target.open("rb"), pytest.raises(InputError, match=r"open in Excel .* close it"):
        write_atomically(target, b"new")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]


def test_csv_files_tell_excel_their_encoding(tmp_path, command):
    save_rows(tmp_path / "rows.csv", [["durée", 1.5]])
    assert (tmp_path / "rows.csv").read_bytes() == b"\xef\xbb\xbfdur\xc3\xa9e,1.5\n"
    for ending, is_marked in ((".csv", True), (".tex", False)):
        path = tmp_path / f"table{ending}"
        command("benchmark", "moons", "--splits", 1, "--select", "slope", "--export", path)
        assert path.read_bytes().startswith(b"\xef\xbb\xbf") == is_marked


@pytest.mark.parametrize(
    ("system", "error", "is_closed"),
    [
        ("linux", BrokenPipeError(), True),
        ("linux", OSError(errno.EINVAL, "Invalid argument"), False),
        ("win32", OSError(errno.EINVAL, "Invalid argument"), True),
        ("win32", OSError(errno.EINVAL, "Invalid argument", "a?b.csv"), False),
    ],
)
def test_a_closed_pipe_is_known_on_each_system(monkeypatch, system, error, is_closed):
    monkeypatch.setattr(sys, "platform", system)
    assert _is_closed_pipe(error) == is_closed


def test_a_reader_that_leaves_early_gets_no_traceback():
    command = [sys.executable, str(ROOT / "main.py"), "spectrum", "--n", "50"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 1)

"""main.py's first run, on a toy project whose one dependency is a wheel made here."""

import shutil
import sys
import zipfile

import pytest

import main
from tests.support import ROOT, run

PROJECT = """
[project]
dependencies = ["kpm-toy>=1.2"]
optional-dependencies = { test = [] }
"""
LAUNCH = """
import sys, kpm_toy
def main(arguments):
    sys.stdout.reconfigure(encoding="utf-8")
    print(sys.prefix, *arguments, sep="|")
    return 7
"""


@pytest.fixture
def checkout(tmp_path):
    folder = tmp_path / "my checkout"
    (folder / "kpm_gui").mkdir(parents=True)
    shutil.copy(ROOT / "main.py", folder)
    (folder / "pyproject.toml").write_text(PROJECT)
    (folder / "kpm_gui" / "__init__.py").touch()
    (folder / "engine" / "kpm_engine" / "runtime").mkdir(parents=True)
    for name in ("__init__.py", "runtime/extras.py"):
        (folder / "engine" / "kpm_engine" / name).touch()
    (folder / "kpm_gui" / "launch.py").write_text(LAUNCH)
    return folder.resolve()


@pytest.fixture
def wheels(tmp_path):
    folder = tmp_path / "wheels"
    folder.mkdir()
    with zipfile.ZipFile(folder / "kpm_toy-1.10-py3-none-any.whl", "w") as wheel:
        info = "kpm_toy-1.10.dist-info"
        wheel.writestr("kpm_toy.py", "")
        wheel.writestr(f"{info}/METADATA", "Metadata-Version: 2.1\nName: kpm-toy\nVersion: 1.10\n")
        wheel.writestr(
            f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
        )
        wheel.writestr(f"{info}/RECORD", "")
    return folder


def start(checkout, wheels, **variables):
    offline = {"PIP_NO_INDEX": 1, "PIP_FIND_LINKS": wheels.as_uri()}
    return run(
        sys.executable, checkout / "main.py", "a b", cwd=checkout.parent, **offline, **variables
    )


def test_the_first_run_sets_up_a_venv_and_later_runs_recover_or_just_start(checkout, wheels):
    expected = (7, f"{checkout / '.venv'}|a b\n")
    failed = start(checkout, checkout / "kpm_gui")
    assert failed.returncode == 2
    assert "missing: kpm-toy" in failed.stderr
    assert "offers nothing at all" in failed.stderr
    assert "run the same command again" in failed.stderr

    diversion = wheels / "pip.conf"
    diversion.write_text(f"[install]\ntarget = {wheels / 'elsewhere'}\n")
    assert "install.target" in start(checkout, wheels, PIP_CONFIG_FILE=diversion).stderr
    elsewhere = wheels / "elsewhere"
    first = start(checkout, wheels, PIP_USER=1, PIP_TARGET=elsewhere, PIP_PYTHON=elsewhere)
    assert not elsewhere.exists()
    assert (first.returncode, first.stdout) == expected
    assert main.missing(["kpm-toy>=1"]) == ["kpm-toy"]  # this Python is untouched
    again = start(checkout, wheels)
    assert (again.returncode, again.stdout, again.stderr) == (*expected, "")

    # Killed half-way through a package: it is listed as installed, but its code is not there.
    next((checkout / ".venv").rglob("kpm_toy.py")).unlink()
    (checkout / ".venv" / main.UNFINISHED.name).touch()
    mended = start(checkout, wheels)
    assert (mended.returncode, mended.stdout) == expected
    assert "interrupted" in mended.stderr


def test_a_venv_cut_off_before_it_had_a_python_is_made_again(checkout, wheels):
    (checkout / ".venv" / "lib").mkdir(parents=True)
    assert start(checkout, wheels).returncode == 7


def test_where_the_packages_are_present_it_just_runs(checkout, wheels):
    finished = start(checkout, wheels, PYTHONPATH=next(wheels.iterdir()))
    assert (finished.returncode, finished.stdout, finished.stderr) == (7, f"{sys.prefix}|a b\n", "")
    assert not (checkout / ".venv").exists()


def test_a_package_that_is_too_old_counts_as_missing():
    assert main.missing([*main.requirements(with_tests=True), "numpy>=999.0"]) == ["numpy"]


@pytest.mark.parametrize(
    ("output", "system", "advice"),
    [
        ("HINT: ... does not have Windows Long Path support enabled", "win32", r"C:\kpm"),
        (f"[Errno 2] No such file or directory: 'C:{'a' * 260}'", "win32", "too long"),
        ("Retrying (Retry(total=0, ...\n[Errno 28] No space left on device", "linux", "disk"),
        ("[WinError 32] The process cannot access the file", "win32", "Close any other"),
        ("Retrying (Retry(total=0 CERTIFICATE_VERIFY_FAILED", "darwin", "Certificates.command"),
        ("Retrying (Retry(total=0, ...\nNo matching distribution found for a", "linux", "network"),
        ("Retrying (Retry(total=4, ...\nFailed to build h5py", "darwin", "no build for Python"),
        ("Collecting a\nNo matching distribution found for b>=1", "win32", "no b>=1 for Python"),
        ("Collecting a\nERROR: something new\n\n", "linux", "'ERROR: something new'"),
    ],
)
def test_a_failure_of_pip_is_put_down_to_its_cause(output, system, advice):
    assert advice in main.pip_advice(output, system)


def test_only_debian_is_sent_to_apt():
    assert "sudo apt install python3.12-venv" in main.venv_advice(
        "apt install python3.12-venv", "linux"
    )
    for system in ("linux", "win32", "darwin"):
        advice = main.venv_advice("ensurepip returned 1", system)
        assert "ensurepip returned 1" in advice
        assert "apt" not in advice


def test_progress_follows_pips_output():
    output = "Collecting numpy\n  Downloading numpy-2.3.5-cp311-win.whl.metadata (62 kB)\n"
    assert main.pip_progress(output, 0) == "Looking up the packages. 1 found so far."
    output += "Downloading numpy-2.3.5-cp311-win.whl (13.1 MB)\n"
    assert main.pip_progress(output, 0) == "Downloading numpy (13.1 MB)."
    output += "Installing collected packages: numpy, scipy, tqdm\n"
    assert main.pip_progress(output, 2) == "Installing 3 packages. 2 done."


def test_the_layout_of_a_venv_on_each_system():
    assert main.venv_python("win32").parts[-2:] == ("Scripts", "python.exe")
    assert main.venv_python("darwin").parts[-2:] == ("bin", "python")

"""`kpm-explorer`, installed from a wheel and from a git URL, works far from the checkout."""

import json
import shutil
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from tests.support import QT_PROBLEM, ROOT, run


def succeed(*command, **options):
    finished = run(*command, **options)
    assert finished.returncode == 0, finished.stderr
    return finished.stdout


def as_wheel(project):
    succeed(sys.executable, "-m", "hatchling", "build", "-t", "wheel", cwd=project)
    return next((project / "dist").glob("*.whl"))


def as_git_url(project):
    if shutil.which("git") is None:
        pytest.skip("needs git")
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for command in (["init"], ["add", "."], [*identity, "commit", "--no-gpg-sign", "-m", "All"]):
        succeed("git", *command, cwd=project)
    return f"git+{project.as_uri()}"


@pytest.mark.parametrize("package", [as_wheel, as_git_url])
def test_the_installed_command(tmp_path, package):
    project, home, elsewhere = tmp_path / "project", tmp_path / "env", tmp_path / "elsewhere"
    for name in ("kpm_gui", "engine", "assets"):
        shutil.copytree(ROOT / name, project / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, project)
    elsewhere.mkdir()

    # The new environment borrows this one's libraries, so nothing is downloaded.
    venv.create(home, symlinks=sys.platform != "win32")
    paths = sysconfig.get_paths("venv", vars={"base": str(home), "platbase": str(home)})
    packages, scripts = Path(paths["purelib"]), Path(paths["scripts"])
    borrowed = [entry for entry in sys.path if entry.endswith(("site-packages", "dist-packages"))]
    (packages / "borrowed.pth").write_text("\n".join(borrowed), encoding="utf-8")
    offline = ["--no-index", "--no-deps", "--no-build-isolation", "--ignore-installed"]
    succeed(scripts / "python", "-m", "pip", "install", *offline, package(project))
    project.rename(tmp_path / "moved away")

    assert {path.name for path in packages.iterdir() if not path.suffix} == {
        "kpm_engine",
        "kpm_gui",
    }
    command = scripts / "kpm-explorer"
    succeed(command, "figure", "regulariser", "--step", "2", "-o", "l.csv", cwd=elsewhere)
    if package is as_git_url:  # pip builds the same wheel from it
        return
    fitted = succeed(command, "fit", "moons", "--json", "--save", "s.kpm", cwd=elsewhere)
    assert json.loads(fitted)["n_train"] == 400
    where = "import kpm_engine as k; print(k.load('s.kpm').predict([[0, 0]]), k.__file__)"
    assert str(packages) in succeed(scripts / "python", "-c", where, cwd=elsewhere)
    if not QT_PROBLEM:
        succeed(scripts / "kpm-explorer-window", "--screenshot", "shot.png", cwd=elsewhere)
        assert (elsewhere / "shot.png").read_bytes().startswith(b"\x89PNG")

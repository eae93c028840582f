"""Start KPM Explorer from a checkout, installing what it needs into .venv if necessary.

    python main.py [ARGS]       the same as kpm-explorer [ARGS]
    python main.py test [ARGS]  run the tests

Until the dependencies are there, this file can use the standard library only.
"""

from __future__ import annotations

import os
import re
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
# Present from the start of a set-up to its end, so the next run knows of an interruption.
UNFINISHED = VENV / "set-up-unfinished"
EXTRAS = ROOT / ".extras"
OLDEST_PYTHON = (3, 11)


class SetUpError(Exception):
    pass


def main(arguments: list[str]) -> int:
    if sys.version_info < OLDEST_PYTHON:
        say(f"Python 3.11 or later is needed, and this is {sys.version.split()[0]}.")
        return 2
    is_test = arguments[:1] == ["test"]
    needed = requirements(is_test)
    is_in_venv = Path(sys.prefix).resolve() == VENV.resolve()
    if missing(needed) or (is_in_venv and UNFINISHED.exists()):
        try:
            prepare_venv(needed)
        except SetUpError as error:
            say(str(error))
            return 2
        except KeyboardInterrupt:
            say("The set-up was interrupted. Run the same command again to finish it.")
            return 130
        if not is_in_venv:
            return hand_over([str(venv_python()), str(ROOT / "main.py"), *arguments])

    if is_in_venv:
        link_checkout()
    if is_test:
        os.chdir(ROOT)
        return hand_over([sys.executable, "-m", "pytest", *arguments[1:]])
    sys.path[:0] = [str(ROOT), str(ROOT / "engine")]
    from kpm_engine.runtime import extras
    from kpm_gui.launch import main as launch

    extras.installer = install_extra
    return launch(arguments)


def say(message: str) -> None:
    print(f"kpm-explorer: {message}", file=sys.stderr, flush=True)


def link_checkout() -> None:
    """Let scripts and notebooks that run under .venv import the program from this checkout."""
    import contextlib
    import sysconfig

    link = Path(sysconfig.get_path("purelib"), "kpm-explorer-checkout.pth")
    # The paths are relative, so that the checkout can be moved and its name can have any letters.
    root = Path(os.path.relpath(ROOT, link.parent.resolve()))
    text = f"{root}\n{root / 'engine'}\n"
    with contextlib.suppress(OSError):  # the program itself does not need it
        if not link.exists() or link.read_text() != text:
            link.write_text(text)


def read_project() -> dict[str, Any]:
    import tomllib

    return tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]


def requirements(with_tests: bool) -> list[str]:
    project = read_project()
    return project["dependencies"] + (
        project["optional-dependencies"]["test"] if with_tests else []
    )


def missing(needed: list[str], folders: list[str] | None = None) -> list[str]:
    """Those of the "name>=version" requirements that are absent or too old."""
    from importlib.metadata import distributions

    def numbers(version: str) -> list[int]:
        return [int(part) for part in re.findall(r"\d+", version)]

    absent = []
    for requirement in needed:
        name, oldest = requirement.split(">=")
        found = next(iter(distributions(name=name, path=folders or sys.path)), None)
        metadata = found and found.read_text("METADATA")
        version = re.search(r"^Version: (.+)", metadata or "", re.MULTILINE)
        if version is None or numbers(version[1]) < numbers(oldest):
            absent.append(name)
    return absent


def venv_python(platform: str = sys.platform) -> Path:
    return VENV / "Scripts" / "python.exe" if platform == "win32" else VENV / "bin" / "python"


def ask_venv(code: str) -> str | None:
    """What the code prints in .venv, or None if that Python is absent or broken."""
    try:
        command = [str(venv_python()), "-I", "-X", "utf8", "-c", code]
        result = subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace")
    except OSError:
        return None
    return result.stdout.strip() if result.returncode == 0 else None


def venv_packages() -> str | None:
    """The folder of the packages in .venv, if it is a working environment of its own."""
    return ask_venv(
        f"import sys, sysconfig; assert sys.prefix != sys.base_prefix and "
        f"sys.version_info >= {OLDEST_PYTHON}; print(sysconfig.get_path('purelib'))"
    )


def prepare_venv(needed: list[str]) -> None:
    was_interrupted = UNFINISHED.exists()
    packages = venv_packages()
    absent = missing(needed, [packages or str(VENV)])
    if packages and not absent and not was_interrupted:
        return
    if was_interrupted:
        say(f"Finishing the interrupted set-up of {VENV}.")
    else:
        say(f"Some packages are missing: {', '.join(absent)}.")
        say(f"Installing them into {VENV}. This happens once, and leaves your Python as it is.")

    try:
        VENV.mkdir(exist_ok=True)
        UNFINISHED.touch()
    except OSError as error:
        raise SetUpError(
            f"{VENV} cannot be written ({error.strerror}). Move the checkout to a folder of yours."
        ) from error
    if packages is None or ask_venv("import pip._internal.cli.main") is None:
        create_venv(clear=packages is None or was_interrupted)
    # A package that was cut off half-way can look installed, so then all are laid down again.
    options = ["--ignore-installed"] if was_interrupted else []
    install = [str(venv_python()), "-m", "pip", "install", "--disable-pip-version-check"]
    if subprocess.call(
        [*install, "--no-user", "--quiet", *options, *needed],
        stdout=sys.stderr,
        env=pip_environment(),
    ):
        raise SetUpError(
            "The packages could not be installed; pip's reason is above. "
            "Check the network, then run the same command again."
        )
    absent = missing(needed, [venv_packages() or str(VENV)])
    if absent:
        raise SetUpError(f"pip finished, but {VENV} still lacks {', '.join(absent)}.")
    UNFINISHED.unlink()
    say("The set-up is done.")


def install_extra(name: str, while_waiting: Callable[[], None]) -> None:
    """Put an extra's packages within reach, from a folder of their own, which is filled once."""
    import tempfile
    from importlib.metadata import version

    folder = EXTRAS / f"{name}-{sys.implementation.cache_tag}"
    needed = read_project()["optional-dependencies"][name]
    if not folder.exists():
        say(f"Installing {', '.join(needed)} into {folder}. This happens once.")
        EXTRAS.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(dir=EXTRAS) as work:
            install = [sys.executable, "-m", "pip", "install", "--disable-pip-version-check"]
            options = ["--no-user", "--quiet", "--no-warn-conflicts", "--target", f"{work}/new"]
            # These packages will get the numpy that is running already.
            command = [*install, *options, *needed, f"numpy=={version('numpy')}"]
            with subprocess.Popen(command, stdout=subprocess.DEVNULL) as pip:
                try:
                    while pip.poll() is None:
                        while_waiting()
                        time.sleep(0.1)
                finally:
                    pip.kill()
            if pip.returncode:
                raise OSError("pip failed. Check the network, then open the file again.")
            Path(work, "new").rename(folder)
    sys.path.append(str(folder))


def pip_environment() -> dict[str, str]:
    """The user's own, less what would make pip look or install outside .venv."""
    diversions = ("PIP_TARGET", "PIP_PREFIX", "PIP_ROOT", "PYTHONPATH")
    environment = {name: value for name, value in os.environ.items() if name not in diversions}
    command = [str(venv_python()), "-m", "pip", "config", "list"]
    listing = subprocess.run(command, capture_output=True, errors="replace", env=environment).stdout
    found = re.search(r"^(global|install)\.(target|prefix|root)(?==)", listing, re.MULTILINE)
    if found:
        raise SetUpError(
            f"Your pip configuration sets {found[0]}, which would install outside {VENV}. "
            "Unset it, then run the same command again."
        )
    return environment


def create_venv(clear: bool) -> None:
    # Not sys.executable, which may be the very interpreter that is about to be replaced.
    python = getattr(sys, "_base_executable", sys.executable)
    command = [python, "-m", "venv", *(["--clear"] if clear else []), str(VENV)]
    if subprocess.call(command, stdout=sys.stderr):
        raise SetUpError(
            f"Python could not create {VENV}. On Debian or Ubuntu, run "
            "'sudo apt install python3-venv', then the same command again."
        )
    UNFINISHED.touch()


def hand_over(command: list[str]) -> int:
    if sys.platform != "win32":
        os.execv(command[0], command)
    # Windows has no true exec: the shell would take the prompt back at once.
    try:
        return subprocess.call(command)
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))

"""Start KPM Explorer from a checkout, installing what it needs into .venv if necessary.

    python main.py [ARGS]       the same as kpm-explorer [ARGS]
    python main.py test [ARGS]  run the tests on all cores, or pass ARGS to pytest

Until the dependencies are there, this file can use the standard library only.
"""

from __future__ import annotations

import io
import os
import re
import signal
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
OTHER_PYTHON = "Use a 64-bit Python from 3.11 to 3.14, and delete the folder .venv."
SECONDS_BETWEEN_LINES, SECONDS_OF_SILENCE = 2, 10
# Each process takes up to a gigabyte, and the longest file leaves little to gain beyond eight.
ON_ALL_CORES = ["--numprocesses=auto", "--maxprocesses=8", "--dist=loadfile"]


class SetUpError(Exception):
    pass


def main(arguments: list[str]) -> int:
    if isinstance(sys.stderr, io.TextIOWrapper):  # as the program does, for a pipe on Windows
        sys.stderr.reconfigure(encoding="utf-8", errors="backslashreplace")
    if sys.version_info < OLDEST_PYTHON:
        version = sys.version.split()[0]
        say(f"Python 3.11 or later is needed, and this is {version}. Get one from python.org.")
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
        return hand_over([sys.executable, "-m", "pytest", *(arguments[1:] or ON_ALL_CORES)])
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
    folder = Path(venv_packages() or VENV)
    try:
        run_pip(venv_python(), [*options, *needed], folder, VENV / "pip.log", pip_environment())
    except SetUpError as error:
        raise SetUpError(f"{error} Then run the same command again.") from None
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
            # These packages will get the numpy that is running already.
            packages = [*needed, f"numpy=={version('numpy')}"]
            options = ["--no-warn-conflicts", "--target", f"{work}/new", *packages]
            try:
                run_pip(
                    Path(sys.executable), options, None, EXTRAS / "pip.log", None, while_waiting
                )
            except SetUpError as error:
                raise OSError(f"{error} Then open the file again.") from None
            Path(work, "new").rename(folder)
    sys.path.append(str(folder))


def run_pip(
    python: Path,
    arguments: list[str],
    folder: Path | None,
    log: Path,
    environment: dict[str, str] | None,
    while_waiting: Callable[[], None] = lambda: None,
) -> None:
    """Install with pip, and say how far it has come. `folder` is where the packages will appear."""
    install = [str(python), "-u", "-X", "utf8", "-m", "pip", "install", "--no-user", "--no-input"]
    options = ["--disable-pip-version-check", "--prefer-binary", "--progress-bar", "off"]
    command = [*install, *options, *arguments]
    # With this variable set, pip would install for another Python.
    environment = {k: v for k, v in (environment or os.environ).items() if k != "PIP_PYTHON"}
    began = last_said = time.time()
    said = ""
    with (
        log.open("wb") as file,
        subprocess.Popen(command, stdout=file, stderr=file, env=environment) as pip,
    ):
        try:
            while pip.poll() is None:
                while_waiting()
                time.sleep(0.1)
                done = sum(date >= began for date in dates_of_packages(folder)) if folder else 0
                state = pip_progress(log.read_text("utf-8", "replace"), done)
                waited = time.time() - last_said
                if waited > (SECONDS_OF_SILENCE if state == said else SECONDS_BETWEEN_LINES):
                    say(f"[{time.time() - began:3.0f} s] {state}")
                    said, last_said = state, time.time()
        finally:
            pip.kill()
    if pip.returncode:
        output = log.read_text("utf-8", "replace")
        raise SetUpError(f"pip failed, and its output is in {log}. {pip_advice(output)}")


def dates_of_packages(folder: Path) -> list[float]:
    try:
        return [record.stat().st_mtime for record in folder.glob("*.dist-info/RECORD")]
    except OSError:  # pip is moving one
        return []


def pip_progress(output: str, installed: int) -> str:
    if names := re.search(r"^Installing collected packages: (.+)", output, re.MULTILINE):
        count = len(names[1].split(","))
        done = f" {min(installed, count)} done." if installed else ""
        return f"Installing {count} packages.{done}"
    files = re.findall(r"Downloading (?:\S*/)?([^-/\s]+)-\S+\.(?:whl|gz) \((.+?)\)", output)
    if files:
        return f"Downloading {files[-1][0]} ({files[-1][1]})."
    if "Retrying" in output and "Collecting" not in output:
        return "The package index does not answer. Trying again."
    return f"Looking up the packages. {output.count('Collecting ')} found so far."


def pip_advice(output: str, platform: str = sys.platform) -> str:
    """Name the cause of a failure from pip's output, and say what to do about it on this system."""
    certificates = {
        "darwin": "With Python from python.org, run 'Install Certificates.command' in its folder "
        "under Applications. Behind a proxy, set PIP_CERT to the proxy's certificate."
    }.get(platform, "Behind a proxy, set PIP_CERT to the proxy's certificate.")
    in_use = {"win32": "Close any other KPM Explorer, and keep this folder out of OneDrive."}.get(
        platform, "Move this folder to a place of your own."
    )
    short = {"win32": r"C:\kpm"}.get(platform, "~/kpm")
    python = f"Python {sys.version_info[0]}.{sys.version_info[1]}"
    # The network comes late, because pip also reports the retries that succeeded.
    for signs, advice in (
        (r"No space left|WinError 112\b|quota exceeded", "The disk is full. Free about 2 GB."),
        (
            r"Long Path|WinError 206\b|name too long|No such file or directory: '[^']{255}",
            f"This folder's path is too long. Move it to a shorter one, such as {short}.",
        ),
        (r"Permission denied|WinError (5|32)\b", f"A file cannot be written. {in_use}"),
        (
            r"ssl module in Python is not available",
            "This Python cannot use HTTPS. With Anaconda, start from the Anaconda Prompt.",
        ),
        (r"CERTIFICATE_VERIFY_FAILED", f"The index's certificate was refused. {certificates}"),
        (
            r"Failed (to build|building)|subprocess-exited-with-error|ResolutionImpossible",
            f"A package has no build for {python} on this system. {OTHER_PYTHON}",
        ),
        (
            r"Retry\(total=0|(Protocol|ReadTimeout)Error:|incomplete-download|MATCH THE HASHES",
            "The package index cannot be reached, or a download was cut off. Check the network, "
            "and set HTTPS_PROXY if you use a proxy.",
        ),
        (
            r"\A(?![\s\S]*Collecting )[\s\S]*from versions: none",
            "The package index offers nothing at all. It may be down, or a proxy may be refusing "
            "it. Check the network, and pip's index-url.",
        ),
        (
            r"No matching distribution found for (\S+)",
            f"The index has no {{}} for {python} on this system. {OTHER_PYTHON}",
        ),
    ):
        if found := re.search(signs, output):
            return advice.format(*found.groups())
    last = [line for line in output.splitlines() if line.strip()][-1:]
    return f"Its last words were {''.join(last).strip()!r}. Mend that."


def pip_environment() -> dict[str, str]:
    """The user's own, less what would make pip look or install outside .venv."""
    diversions = ("PIP_TARGET", "PIP_PREFIX", "PIP_ROOT", "PIP_PYTHON", "PYTHONPATH")
    environment = {name: value for name, value in os.environ.items() if name not in diversions}
    command = [str(venv_python()), "-m", "pip", "config", "list"]
    listing = subprocess.run(command, capture_output=True, errors="replace", env=environment).stdout
    found = re.search(r"^(global|install)\.(target|prefix|root|python)(?==)", listing, re.MULTILINE)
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
    say("Making the environment.")
    made = subprocess.run(command, capture_output=True, errors="replace")
    if made.returncode:
        cause = " ".join((made.stdout + made.stderr).split())
        raise SetUpError(f"Python could not create {VENV}. {venv_advice(cause)}")
    UNFINISHED.touch()


def venv_advice(cause: str, platform: str = sys.platform) -> str:
    if package := re.search(r"apt install (python[\d.]+-venv)", cause):  # only Debian's says so
        return f"Run 'sudo apt install {package[1]}', then the same command again."
    advice = {
        "win32": r"Move this folder to a short path of your own, such as C:\kpm, or install "
        "Python from python.org.",
        "darwin": "Install Python from python.org, and run this with its python3.",
    }.get(platform, "Move this folder to a place of your own, or use another Python.")
    return f"It said {cause!r}. {advice}"


def hand_over(command: list[str]) -> int:
    if sys.platform != "win32":
        os.execv(command[0], command)
    # Windows has no true exec: the shell would take the prompt back at once.
    # Ctrl+C reaches the child too, which must be left to keep its unsaved work and end itself.
    signal.signal(signal.SIGINT, lambda *_: None)
    return subprocess.call(command)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))

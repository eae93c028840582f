"""Find benchmarks.mat: in KPM_DATA, in the cache, or by one download."""

import os
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from platformdirs import user_cache_path

from kpm_engine.datasets.benchmarks import BENCHMARKS, BenchmarksUnavailable, read_benchmark
from kpm_engine.runtime.messages import InputError
from kpm_engine.runtime.task import report

FILE_NAME = "benchmarks.mat"
URL = (
    "https://github.com/tdiethe/gunnar_raetsch_benchmark_datasets/raw/"
    "66aa4e766b60bf031dfd27b9cbe97307cdf7242e/benchmarks.mat"
)
SHA256 = "47c19e4bc4716edc4077cfa5ea61edf4d02af4ec51a0ecfe035626ae8b561c75"
TIMEOUT_SECONDS = 10

# A copy that the user picked comes before KPM_DATA's for this run, in case that one is damaged.
_adopted: list[Path] = []


def cache_folder() -> Path:
    return user_cache_path("kpm-explorer", appauthor=False)


def locate() -> Path:
    folder = os.environ.get("KPM_DATA")
    named = [Path(folder).expanduser() / FILE_NAME] if folder else []
    for path in (*_adopted, *named, cache_folder() / FILE_NAME):
        if path.is_file():
            return path
    return _download(f"KPM_DATA ({folder}) holds no {FILE_NAME}. " if folder else "")


def adopt(copy: Path) -> None:
    """Check the user's own copy, and keep it in the cache. It may have any checksum."""
    for done, name in enumerate(BENCHMARKS):
        report("Checking your copy", done / len(BENCHMARKS))
        read_benchmark(copy, name)
    folder = cache_folder()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=folder) as scratch:
            shutil.copyfile(copy, Path(scratch, FILE_NAME)).replace(folder / FILE_NAME)
    except OSError as error:
        raise InputError(
            f"The copy cannot be kept in {folder} ({error.strerror}). Set KPM_DATA to its folder."
        ) from error
    _adopted[:] = [folder / FILE_NAME]


def _download(preamble: str) -> Path:
    import pooch

    pooch.get_logger().setLevel("ERROR")
    report(_Progress.ACTIVITY, 0.0)
    downloader = pooch.HTTPDownloader(
        progressbar=_Progress(), chunk_size=1 << 16, timeout=TIMEOUT_SECONDS
    )
    try:
        return Path(
            pooch.retrieve(
                URL, f"sha256:{SHA256}", FILE_NAME, cache_folder(), downloader=downloader
            )
        )
    except OSError as error:  # network errors are of this kind too, but have no file name
        if error.filename is None:
            cause = "the server cannot be reached; you may be offline"
        else:
            cause = f"{cache_folder()} cannot be written"
    except ValueError:
        cause = "the file that arrived has the wrong checksum"
    raise BenchmarksUnavailable(f"{preamble}The benchmarks could not be downloaded: {cause}.")


class _Progress:
    """The part of tqdm's interface that pooch calls."""

    ACTIVITY = "Downloading the benchmarks"

    def __init__(self) -> None:
        self.total = 0
        self._received = 0

    def update(self, size: int) -> None:
        self._received += size
        report(self.ACTIVITY, min(self._received / self.total, 1.0) if self.total else 0.0)

    def reset(self) -> None:
        self._received = 0

    def close(self) -> None:
        pass

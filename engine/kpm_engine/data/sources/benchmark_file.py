"""Find benchmarks.mat: in KPM_DATA, in the cache, or by one download."""

import os
import shutil
from http import HTTPStatus
from pathlib import Path
from tempfile import TemporaryDirectory

from platformdirs import user_cache_path

from kpm_engine.data.sources.benchmarks import BENCHMARKS, BenchmarksUnavailable, read_benchmark
from kpm_engine.runtime.messages import InputError
from kpm_engine.runtime.task import report

FILE_NAME = "benchmarks.mat"
URL = (
    "https://github.com/tdiethe/gunnar_raetsch_benchmark_datasets/raw/"
    "66aa4e766b60bf031dfd27b9cbe97307cdf7242e/benchmarks.mat"
)
SHA256 = "47c19e4bc4716edc4077cfa5ea61edf4d02af4ec51a0ecfe035626ae8b561c75"
TIMEOUT_SECONDS = 10
RETRIES = 2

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

    def attempt(url: str, file: str, fetcher: object) -> None:
        options = {"chunk_size": 1 << 16, "timeout": TIMEOUT_SECONDS}
        pooch.HTTPDownloader(progressbar=_Progress(), **options)(url, file, fetcher)

    folder, registry = cache_folder(), {FILE_NAME: f"sha256:{SHA256}"}
    try:
        folder.mkdir(parents=True, exist_ok=True)
        fetcher = pooch.Pooch(folder, "", registry, {FILE_NAME: URL}, retry_if_failed=RETRIES)
        return Path(fetcher.fetch(FILE_NAME, downloader=attempt))
    except (OSError, ValueError) as error:
        cause = _cause_of(error)
    raise BenchmarksUnavailable(f"{preamble}The benchmarks could not be downloaded: {cause}.")


def _cause_of(error: OSError | ValueError) -> str:
    from requests import exceptions  # pooch's own library, whose errors it passes on

    match error:
        case exceptions.HTTPError(response=response) if response is not None:
            status = response.status_code
            if status == HTTPStatus.TOO_MANY_REQUESTS or status >= HTTPStatus.INTERNAL_SERVER_ERROR:
                return f"the server is busy (HTTP {status}); try again in a few minutes"
            if status in (HTTPStatus.NOT_FOUND, HTTPStatus.GONE):
                return f"the server no longer has the file (HTTP {status})"
            return f"the server or a proxy refused the request (HTTP {status})"
        case exceptions.SSLError():
            return "the server's certificate was not accepted; a proxy may be replacing it"
        case exceptions.ProxyError():
            return "your proxy cannot be reached"
        case exceptions.ChunkedEncodingError():
            return "the transfer was cut off; try again"
        case exceptions.ReadTimeout():
            return f"the server did not answer for {TIMEOUT_SECONDS} seconds; try again"
        case exceptions.RequestException():
            return "the server cannot be reached; you may be offline"
        case OSError():
            return f"{cache_folder()} cannot be written ({error.strerror or 'access is denied'})"
    return "the file that arrived has the wrong checksum"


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

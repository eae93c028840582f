"""The finished fits of a run, one JSON object a line, from which an interrupted run resumes."""

import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

import msgspec

from kpm_engine.data.sources import benchmark_file
from kpm_engine.results.benchmark.methods import Method, Outcome, Split
from kpm_engine.runtime.identity import engine_fingerprint, fingerprint

LIBRARIES = ("highspy", "numpy", "scikit-learn", "scipy")
MAX_JOURNALS = 20
MAX_DAYS = 30


class _Entry(msgspec.Struct):
    key: str
    outcome: Outcome


def keys_of(split: Split, methods: list[Method]) -> list[str]:
    """Make keys that cover all that an outcome depends on, so that none is found stale."""
    shared = fingerprint(engine_fingerprint(), _library_versions(), split)
    return [fingerprint(shared, method) for method in methods]


class Journal:
    """A failure to read or write it costs only the chance to resume."""

    def __init__(self, name: str, tell: Callable[[str], None]) -> None:
        self._path = benchmark_file.cache_folder() / "journals" / f"{name}.jsonl"
        self._tell, self._is_writable = tell, True
        _prune(self._path.parent)
        self._unclaimed = {entry.key: entry.outcome for entry in _read(self._path)}

    @property
    def has_unclaimed(self) -> bool:
        return bool(self._unclaimed)

    def claim(self, key: str) -> Outcome | None:
        return self._unclaimed.pop(key, None)

    def add(self, outcomes: dict[str, Outcome]) -> None:
        if not self._is_writable:
            return
        # The line break comes first, to part an entry from a torn one before it.
        lines = b"".join(
            b"\n" + msgspec.json.encode(_Entry(*pair), enc_hook=lambda number: number.item())
            for pair in outcomes.items()
        )
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with self._path.open("ab") as file:
                file.write(lines)
        except OSError as error:
            self._is_writable = False
            self._tell(
                f"{self._path.parent} cannot be written ({error.strerror}), "
                "so this run cannot resume if it is interrupted."
            )

    def retire(self) -> None:
        """After a whole run. It stays if a longer run still has fits in it."""
        if not self._unclaimed:
            with suppress(OSError):
                self._path.unlink()


def _read(path: Path) -> Iterator[_Entry]:
    with suppress(OSError):
        for line in path.read_bytes().splitlines():
            with suppress(ValueError, msgspec.DecodeError):
                yield msgspec.json.decode(line, type=_Entry)


def _prune(folder: Path) -> None:
    oldest = time.time() - MAX_DAYS * 86_400
    with suppress(OSError):
        dated = sorted(((p.stat().st_mtime, p) for p in folder.glob("*.jsonl")), reverse=True)
        for rank, (written, path) in enumerate(dated):
            if rank >= MAX_JOURNALS or written < oldest:
                path.unlink()


@cache
def _library_versions() -> list[str]:
    from importlib.metadata import version

    return [version(name) for name in LIBRARIES]

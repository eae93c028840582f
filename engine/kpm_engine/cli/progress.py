"""Progress bars on standard error."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from kpm_engine.runtime.task import Watcher, watching

SECONDS_BEFORE_BAR = 1.0


class _Bars(Watcher):
    def __init__(self) -> None:
        self._activity = ""
        self._bar: Any = None

    def progress(self, activity: str, fraction: float) -> None:
        from tqdm import tqdm

        if activity != self._activity:
            self.close()
            self._activity = activity
            layout = "{desc}: {percentage:3.0f}%|{bar}|"
            self._bar = tqdm(
                desc=activity,
                total=1,
                initial=fraction,
                bar_format=layout,
                delay=SECONDS_BEFORE_BAR,
                mininterval=0.5,
                miniters=0,
                leave=False,
            )
        self._bar.update(fraction - self._bar.n)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()


@contextmanager
def progress_bars() -> Iterator[None]:
    """Show a progress bar for each slow activity, if standard error is a terminal."""
    bars = _Bars()
    try:
        with watching(bars if sys.stderr.isatty() else Watcher()):
            yield
    finally:
        bars.close()

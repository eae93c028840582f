"""The real window's memory, and its frames during a drag."""

import json
import os
import sys

import pytest

from tests.support import ROOT, needs_qt, run


@needs_qt
@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak memory from /proc")
def test_memory_and_frames(capsys):
    path = os.pathsep.join([str(ROOT), str(ROOT / "engine")])
    finished = run(sys.executable, ROOT / "tests/benchmarks/drive_window.py", PYTHONPATH=path)
    assert finished.returncode == 0, finished.stderr
    result = json.loads(finished.stdout)
    with capsys.disabled():
        print(f"\nWindow at 1440×900 on Qt's {result['platform']} platform")
        for name in ("D", "σ"):
            fps, stall = result[name]["fps"], result[name]["stall_ms"]
            print(
                f"dragging {name}: {fps:.0f} new boundaries a second, longest stall {stall:.0f} ms"
            )
        print(
            f"memory: {result['opening_mb']:.0f} MB at opening, {result['peak_mb']:.0f} MB at most"
        )
    assert result["peak_mb"] < 400
